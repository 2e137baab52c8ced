"""`frontmatter`: keys of a file's YAML header. What is not named keeps its bytes."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise
from textwrap import indent
from typing import NamedTuple

import yaml

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry
from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import Edit, line_bounds
from pstack_sync._text.markdown import header_bounds
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.findings import Code

_compose = lru_cache(maxsize=64)(yaml_nodes.compose)  # one edit looks at the same header several times


class _MisfitError(Exception):
    """The header cannot take this change."""


class _Key(NamedTuple):
    """One top-level key, and the whole lines that it stands on."""

    name: yaml.Node
    value: yaml.Node
    start: int
    end: int


class Frontmatter(Delta):
    kind = "frontmatter"

    def normalised(self, entry: Entry) -> Entry:
        """The order of `set` decides that of new keys, and the digest would sort a map."""
        return {**entry, "set": list(dict(entry["set"]).items())} if "set" in entry else entry

    def declaration(self) -> Entry:
        if "set" not in self.entry:
            return self.entry
        return {**self.entry, "set": yaml.safe_load("".join(line for _, line in self.entry["set"]))}

    def configure(self, entry: Entry, available: Tree) -> None:
        if not any(entry.get(key) for key in ("rename", "remove", "to_metadata", "set")):
            raise ConfigError(f"{self.where} needs at least one of set, rename, remove and to_metadata.")

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None:
            return NOTHING
        bounds = header_bounds(text)
        start, end = bounds or (0, 0)
        try:
            header, hits = self._rewrite(text[start:end])
        except yaml.YAMLError as error:
            cause = yaml_nodes.problem(error)[1]
            why = f"cannot edit the frontmatter as YAML: {cause}. Use a replace delta for this file."
            return Effect(misfit=(Code.STALE_DELTA, why))
        except _MisfitError as error:
            return Effect(misfit=(Code.STALE_DELTA, str(error)))
        if not hits:
            return NOTHING
        return Effect(hits, (Edit(start, end, header if bounds else f"---\n{header}---\n"),))

    def carried(self, old: str, new: str) -> list[Edit]:
        """It finds keys by name, so there is no anchor to move."""
        return []

    def with_other_result(self, word: str) -> Entry:
        return {"set": {word: "x"}}

    def _rewrite(self, header: str) -> tuple[str, int]:
        entry = self.entry
        renames = list(entry.get("rename", {}).items())
        try:  # format 1 fixes the bytes that the order by name gives
            versions = list(accumulate(sorted(renames), _rename, initial=header))
        except _MisfitError:
            versions = list(accumulate(renames, _rename, initial=header))
        for name in entry.get("remove", ()):
            versions.append(_put(versions[-1], name, ""))
        for name in entry.get("to_metadata", ()):
            versions.append(_to_metadata(versions[-1], name))
        for name, line in entry.get("set", ()):
            versions.append(_set(versions[-1], name, line))
        hits = sum(before != after for before, after in pairwise(versions))
        if hits:
            _keys(versions[-1])  # an edit can break YAML, as by removing an anchor that an alias needs
        return versions[-1], hits


def _keys(header: str) -> dict[str, _Key]:
    root = _compose(header, "The frontmatter")
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        raise yaml.YAMLError("it is not one key a line")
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
    """Parses only where the name occurs, so that a wildcard passes over headers that are not YAML."""
    return _keys(header).get(name) if name in header else None


def _put(header: str, name: str, lines: str) -> str:
    key = _find(header, name)
    return header[: key.start] + lines + header[key.end :] if key else header + lines


def _set(header: str, name: str, line: str) -> str:
    key = _find(header, name)
    same = key and _plain(key.value) == _plain(_keys(line)[name].value)
    return header if same else _put(header, name, line)


def _plain(node: yaml.Node) -> object:
    """A node's meaning, whatever its quoting and layout."""
    if isinstance(node, yaml.MappingNode):
        return [(_plain(name), _plain(value)) for name, value in node.value]
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    return node.tag, node.value


def _rename(header: str, names: tuple[str, str]) -> str:
    old, new = names
    key = _find(header, old)
    if not key:
        return header
    if _find(header, new):
        raise _MisfitError(f"would rename {old} to {new}, which is there already. Remove one of them first.")
    written = yaml_nodes.serialize(yaml_nodes.scalar(new)).partition("\n")[0]
    return header[: key.name.start_mark.index] + written + header[key.name.end_mark.index :]


def _to_metadata(header: str, name: str) -> str:
    key = _find(header, name)
    if not key:
        return header
    moved = header[key.start : key.end]
    header = _put(header, name, "")
    metadata = _find(header, "metadata")
    if not metadata or not metadata.value.value:
        return _put(header, "metadata", "metadata:\n" + indent(moved, "  "))
    if not isinstance(metadata.value, yaml.MappingNode):
        raise _MisfitError(f"cannot move {name}: metadata is not a map. Remove or rename metadata first.")
    if any(held.value == name for held, _ in metadata.value.value):
        raise _MisfitError(f"cannot move {name}: metadata has it already. Remove one of them first.")
    first = metadata.value.value[0][0].start_mark
    if metadata.value.flow_style:
        pair = yaml_nodes.serialize(yaml.MappingNode(metadata.value.tag, [(key.name, key.value)], flow_style=True))
        return f"{header[: first.index]}{pair.strip()[1:-1]}, {header[first.index :]}"
    return header[: metadata.end] + indent(moved, " " * first.column) + header[metadata.end :]
