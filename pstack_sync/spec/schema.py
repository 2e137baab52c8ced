"""A document against its JSON Schema, with the fault put in the maintainer's terms."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

# jsonschema takes longer to import than a whole verify takes to run.
import fastjsonschema

from pstack_sync.spec.document import Map, read_document
from pstack_sync.values.errors import ConfigError, refuse_newer
from pstack_sync.values.files import File
from pstack_sync.values.findings import Place

_TYPES = {
    "string": "text (quote it; empty text is '')",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a map of keys",
}


def schema_text(name: str) -> str:
    return (Path(__file__).parents[1] / "schemas" / f"{name}.json").read_text("utf-8")


@cache
def _validator(name: str, detailed: bool) -> Callable[[Any], object]:
    """One that can say what is wrong takes three times as long to build."""
    schema = json.loads(schema_text(name))
    validator: Callable[[Any], object] = fastjsonschema.compile(schema, detailed_exceptions=detailed)
    return validator


def read_valid(path: str, file: File, schema: str) -> Map:
    document: Map = read_document(path, file)
    if isinstance(document, Map):
        refuse_newer(document.get("format"), path)
    with suppress(fastjsonschema.JsonSchemaValueException):
        _validator(schema, False)(document)
        return document
    try:
        _validator(schema, True)(document)
    except fastjsonschema.JsonSchemaValueException as error:
        raise ConfigError(_explain(path, document, error)) from None
    return document


def _explain(path: str, document: Any, error: Any) -> str:
    place, name = _locate(path, document, error.path[1:])
    value, definition = error.value, error.definition
    if error.rule in ("required", "additionalProperties"):
        return _explain_keys(value, definition)
    if error.rule == "enum":
        return f"{place}: {name} cannot be {value}. {_nearest(str(value), map(str, definition['enum']))}"
    if error.rule == "type":
        types = [definition["type"]] if isinstance(definition["type"], str) else definition["type"]
        return f"{place}: {name} must be {' or '.join(_TYPES[kind] for kind in types if kind in _TYPES)}."
    if error.rule == "pattern":
        return f"{place}: {name} must be {definition['description']}."
    if error.rule == "minimum":
        return f"{place}: {name} must be at least {definition['minimum']}."
    return f"{place}: {name} is empty. Give it a value."


def _explain_keys(value: Map, definition: Any) -> str:
    known = definition["properties"]
    missing = [key for key in definition.get("required", ()) if key not in value]
    unknown = [key for key in value if key not in known]
    if definition.get("additionalProperties") is not False:
        # The other keys depend on the kind, so only a misspelling of that can be told.
        unknown = get_close_matches(missing[0], unknown, n=1, cutoff=0.7)
    if unknown:
        return f"{value.place(unknown[0])}: unknown key {unknown[0]}. {_nearest(unknown[0], known)}"
    return f"{value.place()}: {value.get('id', 'this entry')} needs {' and '.join(missing)}. Add it."


def _locate(path: str, node: Any, steps: list[str]) -> tuple[Place, str]:
    place, name = Place(path, 1), "the file"
    for step in steps:
        if isinstance(node, Map) and step in node:
            place, name, node = node.place(step), step, node[step]
        elif isinstance(node, list):
            name, node = f"each item of {name}", node[int(step)]
        else:
            return place, f"each value of {name}"
    return place, name


def _nearest(typed: str, valid: Iterable[str]) -> str:
    names = list(valid)
    close = get_close_matches(typed.lower(), names, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(names)}."
