"""Changes to the keys of Markdown frontmatter. Format 1 fixes the bytes that these functions write."""

import re
from functools import lru_cache
from textwrap import indent
from typing import NamedTuple

import yaml

from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import line_bounds
from pstack_sync._text.markdown import header_bounds

_compose = lru_cache(maxsize=64)(yaml_nodes.compose)  # one edit looks at the same header several times


class MisfitError(Exception):
    """The header cannot take this change. The arguments are the problem and the advice."""


class _Key(NamedTuple):
    """A top-level key, and the whole lines that the key stands on."""

    name: yaml.Node
    value: yaml.Node
    start: int
    end: int


def values_of(text: str) -> dict[str, yaml_nodes.Pair]:
    """Return the keys of a text's frontmatter. Frontmatter that is not YAML has no keys."""
    start, end = header_bounds(text) or (0, 0)
    try:
        return {name: yaml_nodes.pair(name, key.value) for name, key in parse_keys(text[start:end]).items()}
    except yaml.YAMLError:
        return {}


def text_value(text: str, name: str) -> str | None:
    """Return the value of one key of a text's frontmatter, unless the value is a list or a map."""
    start, end = header_bounds(text) or (0, 0)
    try:
        key = _find(text[start:end], name)
    except yaml.YAMLError:
        return None
    return str(key.value.value) if key and isinstance(key.value, yaml.ScalarNode) else None


def is_true(value: str | None) -> bool:
    return value is not None and value.strip().lower() in ("true", "yes", "on", "1")


def parse_keys(header: str) -> dict[str, _Key]:
    root = _compose(header, "The frontmatter")
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        raise yaml.YAMLError("it does not have one key on each line")
    keys: dict[str, _Key] = {}
    starts = [*[_line_start(header, name) for name, _ in root.value], len(header)]
    for index, (name, value) in enumerate(root.value):
        if str(name.value) in keys:
            raise yaml.YAMLError(f"it has {name.value} twice")
        start, stop = starts[index : index + 2]
        # Blank lines and unindented comments before the next key are not this key's.
        own = re.sub(r"(?m)^(?:#.*\n|\n)+\Z", "", header[start:stop])
        keys[str(name.value)] = _Key(name, value, start, start + len(own))
    return keys


def _line_start(header: str, node: yaml.Node) -> int:
    return line_bounds(header, node.start_mark.index, node.start_mark.index)[0]


def _find(header: str, name: str) -> _Key | None:
    """Find a key. The header is parsed only if the name occurs, so that a wildcard skips headers that are not YAML."""
    return parse_keys(header).get(name) if name in header else None


def put(header: str, name: str, lines: str) -> str:
    key = _find(header, name)
    return header[: key.start] + lines + header[key.end :] if key else header + lines


def with_value(header: str, name: str, line: str) -> str:
    key = _find(header, name)
    same = key and _plain(key.value) == _plain(parse_keys(str(line))[name].value)
    return header if same else put(header, name, line)


def _plain(node: yaml.Node) -> object:
    """Return a node's meaning, whatever its quoting and layout."""
    if isinstance(node, yaml.MappingNode):
        return [(_plain(name), _plain(value)) for name, value in node.value]
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    return node.tag, node.value


def renamed(header: str, names: tuple[str, str]) -> str:
    old, new = names
    key = _find(header, old)
    if not key:
        return header
    if _find(header, new):
        raise MisfitError(f"would rename {old} to {new}, which is there already.", "Remove either key first.")
    written = yaml_nodes.serialize(yaml_nodes.scalar(new)).partition("\n")[0]
    return header[: key.name.start_mark.index] + written + header[key.name.end_mark.index :]


def in_metadata(header: str, name: str) -> str:
    key = _find(header, name)
    if not key:
        return header
    moved = header[key.start : key.end]
    header = put(header, name, "")
    metadata = _find(header, "metadata")
    if not metadata or not metadata.value.value:
        return put(header, "metadata", "metadata:\n" + indent(moved, "  "))
    if not isinstance(metadata.value, yaml.MappingNode):
        raise MisfitError(f"cannot move {name}: metadata is not a map.", "Remove or rename metadata first.")
    if any(held.value == name for held, _ in metadata.value.value):
        raise MisfitError(f"cannot move {name}: metadata has it already.", "Remove either key first.")
    first = metadata.value.value[0][0].start_mark
    if metadata.value.flow_style:
        pair = yaml_nodes.serialize(yaml.MappingNode(metadata.value.tag, [(key.name, key.value)], flow_style=True))
        return f"{header[: first.index]}{pair.strip()[1:-1]}, {header[first.index :]}"
    return header[: metadata.end] + indent(moved, " " * first.column) + header[metadata.end :]
