"""One YAML file as plain values that know their lines, checked against the file's schema."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pstack_sync._text import yaml_nodes
from pstack_sync._values.errors import FORMAT, PORT_FORMAT, ConfigError, PortError, refuse_newer
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place

DATA = Path(__file__).parents[2] / "data"

_TAG = "tag:yaml.org,2002:"
_TEXT = f"{_TAG}str"
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Map(dict[str, Any]):
    def __init__(self, file: str, line: int) -> None:
        super().__init__()
        self.file = file
        self.line = line
        self.lines: dict[str, int] = {}

    def place(self, key: str = "") -> Place:
        return Place(self.file, self.lines.get(key, self.line))


def read_nodes(path: str, file: File) -> yaml.Node | None:
    if not file.mode.regular:
        raise ConfigError(f"{path} is {file.mode.noun}. Put the file itself there.")
    try:
        return yaml_nodes.compose(file.data, path)
    except yaml.YAMLError as error:
        line, cause = yaml_nodes.problem(error)
        conflict = re.search(rb"^<{7} ", file.data, re.M)
        step = "Resolve the merge conflict." if conflict else "If a value holds one of * ! & { : # \\, quote it with '."
        raise ConfigError(f"{path}:{line}: this is not valid YAML: {cause}. {step}") from None


def read_document(path: str, file: File) -> Any:
    root = read_nodes(path, file)
    value = None if root is None else _plain_value(path, root, "")
    return Map(path, 1) if value is None else value


def _mistake(path: str, node: yaml.Node, what: str) -> ConfigError:
    return ConfigError(f"{path}:{node.start_mark.line + 1}: {what}")


def _plain_value(path: str, node: yaml.Node, key: str) -> Any:
    expected = key_types().get(key)
    if node.tag == _TEXT and not expected and isinstance(node, yaml.ScalarNode):
        return node.value
    if not node.tag.startswith(_TAG) or node.tag.startswith(f"{_TAG}python"):
        raise _mistake(path, node, f"YAML reads {node.tag} as a tag. If it is text, quote it.")
    if isinstance(node, yaml.SequenceNode):
        return [_plain_value(path, item, "") for item in node.value]
    if isinstance(node, yaml.MappingNode):
        result = Map(path, node.start_mark.line + 1)
        for name, (name_node, value) in pairs(path, node).items():
            result.lines[name] = name_node.start_mark.line + 1
            if expected == "yaml":
                result[name] = yaml_nodes.pair(name, value)
            else:
                result[name] = _plain_value(path, value, "" if expected == "names" else name)
        return result
    if node.tag == f"{_TAG}null" and (not node.value or key in ("deltas", "forbid", "allow", "capabilities")):
        return None
    if expected == "integer" and re.fullmatch(r"[0-9]{1,18}", node.value):
        return int(node.value)
    return _WORDS.get(node.value.lower(), node.value) if expected == "boolean" else node.value


def pairs(path: str, node: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """Return a map's keys, with the keys that `<<` merges in."""
    own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for name, value in node.value:
        if not isinstance(name, yaml.ScalarNode):
            raise _mistake(path, name, "YAML reads these braces as a map. If they are text, quote it.")
        if name.tag == f"{_TAG}merge":
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise _mistake(path, name, "<< merges maps only. Point it at a map's anchor.")
                merged = pairs(path, source) | merged
        elif name.value in own:
            raise _mistake(path, name, f"duplicate key {name.value}. Delete one of the two.")
        else:
            own[name.value] = (name, value)
    return merged | own


SCHEMAS = ("port", "deltas", "host")


def schema_text(name: str) -> str:
    return (DATA / "schemas" / f"{name}.json").read_text("utf-8")


@cache
def _validator(name: str) -> Callable[[Any], object]:
    """Return a schema's validator. A wheel has the validator compiled already; a source checkout compiles it here."""
    validator: Callable[[Any], object]
    try:
        validator = import_module(f"{__package__}._compiled_{name}").validate
    except ModuleNotFoundError:
        import fastjsonschema

        validator = fastjsonschema.compile(json.loads(schema_text(name)), detailed_exceptions=False)
    return validator


def is_valid(document: Any, schema: str) -> bool:
    try:
        _validator(schema)(document)
    except ValueError:
        return False
    return True


@cache
def key_types() -> dict[str, str]:
    """Return the type of each key whose value is not plain text or a list of texts.

    The types are `integer`, `boolean`, `names` (a map with keys of the maintainer's choice) and `yaml` (any map).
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


class Mistake(NamedTuple):
    place: Place
    error: PortError
    inside: tuple[str | int, ...] = ()
    """The keys and indexes that lead to the value which breaks the schema."""


class Mistakes(list[Mistake]):
    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """Note the error that the block raises, and continue after the block."""
        try:
            yield
        except PortError as error:
            self.append(Mistake(place, error))

    def invalid_keys(self) -> set[tuple[str | int, ...]]:
        """Return the keys of every value that breaks the schema, or that holds such a value."""
        return {mistake.inside[:depth] for mistake in self for depth in range(1, len(mistake.inside) + 1)}

    def refuse(self) -> None:
        errors = [
            mistake.error for mistake in sorted(self, key=lambda mistake: (mistake.place.file, mistake.place.line or 0))
        ]
        if errors:
            raise type(errors[0])(*dict.fromkeys(message for error in errors for message in error.messages))


def read_checked(path: str, file: File, schema: str) -> tuple[Any, Mistakes]:
    """Return a document, with every place where the document breaks its schema."""
    document = read_document(path, file)
    if isinstance(document, Map):
        refuse_newer(document.get("format"), path, PORT_FORMAT if schema == "port" else FORMAT)
    return document, mistakes_in(document, path, schema)


def mistakes_in(document: Any, path: str, schema: str) -> Mistakes:
    if is_valid(document, schema):
        return Mistakes()
    # jsonschema takes about as long to import as a whole verify takes to run.
    from pstack_sync._adapters.declarations.explanation import violations

    found = violations(path, document, json.loads(schema_text(schema)))
    return Mistakes(Mistake(place, ConfigError(f"{place}: {what}"), inside) for place, what, inside in found)
