"""The JSON Schemas of the declaration files, and the quick pass that a valid file takes."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any

import fastjsonschema

from pstack_sync._adapters.package_data import DATA

SCHEMAS = ("port", "deltas", "host")


def schema_text(name: str) -> str:
    return (DATA / "schemas" / f"{name}.json").read_text("utf-8")


@cache
def _validator(name: str) -> Callable[[Any], object]:
    """A wheel has it compiled already."""
    validator: Callable[[Any], object]
    try:
        validator = import_module(f"{__package__}._compiled_{name}").validate
    except ModuleNotFoundError:
        validator = fastjsonschema.compile(json.loads(schema_text(name)), detailed_exceptions=False)
    return validator


def is_valid(document: Any, schema: str) -> bool:
    try:
        _validator(schema)(document)
    except fastjsonschema.JsonSchemaValueException:
        return False
    return True


@cache
def key_types() -> dict[str, str]:
    """The keys whose values are not plain text or lists of it, wherever they stand.

    Each is an `integer`, a `boolean`, `names` (a map with keys of the maintainer's choice) or `yaml` (a map of
    anything).
    """
    return {key: kind for name in SCHEMAS for key, kind in _typed_keys(json.loads(schema_text(name)))}


def _typed_keys(schema: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, rule in schema.get("properties", {}).items():
        if rule.get("type") in ("integer", "boolean"):
            yield key, rule["type"]
        elif "object" in rule.get("type", ()) and "properties" not in rule:
            yield key, "names" if "additionalProperties" in rule else "yaml"
    for inner in (*schema.get("properties", {}).values(), *schema.get("definitions", {}).values()):
        yield from _typed_keys(inner.get("items", inner))
