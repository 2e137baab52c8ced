"""The YAML editor: change some values of a file, and leave every other byte alone, in block style and in flow style."""

import copy
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, pairwise
from typing import Any, TypeGuard

import yaml

from pstack_sync._adapters.declarations.document import pairs, read_document
from pstack_sync._text.edits import BOM, Edit, line_bounds, splice
from pstack_sync._text.yaml_writer import bare, quoted, to_yaml
from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File

Steps = tuple[str | int, ...]
"""The keys and indexes that lead to a value. Indexes count in the file as it is before the edit."""
_Changes = Mapping[Steps, Mapping[Any, Any]]
"""For each map or list, what happens at some of its keys or indexes."""
_DASH = re.compile(r"^[ \t]*-(?=\s)", re.M)


def edit_yaml(
    path: str, file: File, what: str, put: Mapping[Steps, object], insert: Mapping[Steps, Sequence[object]] = {}
) -> File:
    """Put new values in a file, and insert items after items of a list. A value of None removes the key or the item.

    The result is read back, and refused unless it holds exactly the wanted values. `what` names the edit in that error.
    """
    insertions = _by_parent({steps: items for steps, items in insert.items() if items})
    if insertions:
        file = _checked(path, file, what, {}, insertions)
    shifted = {_after_insertions(steps, insertions): value for steps, value in put.items()}
    return _checked(path, file, what, _by_parent(shifted), {}) if put else file


SHARED = "why"
"""The name of the anchor with which a topic file states one reason for many deltas."""


def with_shared_reason(path: str, file: File) -> File:
    """State a topic file's most common reason once, as an anchor, and put an alias in place of each other copy."""
    document = read_document(path, file)
    reasons = Counter(entry["reason"] for entry in document.get("deltas") or ())
    for reason, copies in reasons.most_common(1):
        text = _YamlText(path, file.data)
        with suppress(ConfigError, yaml.YAMLError):
            result = File(text.edited(text.sharing("reason", reason)), file.mode) if copies > 1 else file
            return result if read_document(path, result) == document else file
    return file


def _by_parent(values: Mapping[Steps, object]) -> _Changes:
    changes: dict[Steps, dict[str | int, object]] = {}
    for steps, value in values.items():
        changes.setdefault(steps[:-1], {})[steps[-1]] = value
    return changes


def _after_insertions(steps: Steps, insertions: _Changes) -> Steps:
    def shifted(depth: int, index: int) -> int:
        return index + sum(len(items) for at, items in insertions.get(steps[:depth], {}).items() if at < index)

    return tuple(shifted(depth, step) if isinstance(step, int) else step for depth, step in enumerate(steps))


def _checked(path: str, file: File, what: str, puts: _Changes, insertions: _Changes) -> File:
    """Make the edits. If an alias spreads an edit to another place, write the nearest aliases out, and then all."""
    expected = _expected(read_document(path, file), (), puts, insertions)
    text = _YamlText(path, file.data)
    changed = [(*steps, key) for steps, keys in {**puts, **insertions}.items() for key in keys]
    for inlining in ([], changed, [()]):
        text = _YamlText(path, text.inlined(inlining)) if inlining else text
        with suppress(ConfigError, yaml.YAMLError):
            result = File(text.edited(text.edits(puts, insertions)), file.mode)
            if _without_empty_lists(read_document(path, result)) == _without_empty_lists(expected):
                return result
    raise ConfigError(f"{path}: cannot safely {what} in this file's layout. Do that by hand, and run it again.")


def _expected(value: Any, at: Steps, puts: _Changes, insertions: _Changes) -> Any:
    own = puts.get(at, {})
    if isinstance(value, dict):
        kept = {key: _expected(member, (*at, key), puts, insertions) for key, member in value.items() if key not in own}
        return kept | {key: _in_shape_of(value.get(key), new) for key, new in own.items() if new is not None}
    if not isinstance(value, list):
        return value
    items = []
    for index, item in enumerate(value):
        if index not in own:
            items.append(_expected(item, (*at, index), puts, insertions))
        items += insertions.get(at, {}).get(index, ())
    return items


def _in_shape_of(old: object, new: object) -> object:
    """Keep a list a list, even when only one text is left."""
    return [new] if isinstance(old, list) and isinstance(new, str) else new


def _without_empty_lists(document: Mapping[str, Any]) -> dict[str, Any]:
    """Replace empty lists with None, since a block list that loses its last item reads as nothing."""
    return {key: None if value == [] else value for key, value in document.items()}


class _YamlText:
    """A node that an alias stands for has the place of its anchor, so edit near aliases only after `inlined`."""

    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._encoding = str(yaml.reader.Reader(data).encoding)
        whole = data.decode(self._encoding)
        self.text = whole.removeprefix(BOM)
        self._mark = whole[: len(whole) - len(self.text)]
        self.root: Any = yaml.compose(self.text, Loader=yaml.CSafeLoader)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        return (self._mark + splice(self.text, sorted(set(edits)))).encode(self._encoding)

    def edits(self, puts: _Changes, insertions: _Changes) -> Iterator[Edit]:
        if not isinstance(self.root, yaml.MappingNode):  # the file has only comments
            yield self._block_at(len(self.text), 0, to_yaml(puts[()]))
            return
        for steps, items in insertions.items():
            yield from (self.inserting(self._node(steps), index, new) for index, new in items.items())
        for steps, values in puts.items():
            parent = self._node(steps)
            yield from (
                self._in_map(parent, values) if isinstance(parent, yaml.MappingNode) else self.removing(parent, values)
            )

    def _node(self, steps: Steps) -> Any:
        node = self.root
        for step in steps:
            node = node.value[step] if isinstance(step, int) else pairs(self._path, node)[step][1]
        return node

    def _in_map(self, mapping: yaml.MappingNode, values: Mapping[str, object]) -> Iterator[Edit]:
        """Set and remove keys of a map. A new key takes the line of a key that is removed."""
        held = pairs(self._path, mapping)
        going = [key for key in held if values.get(key, "") is None]
        coming = [key for key, value in values.items() if key not in held and value is not None]
        for old, new in zip(going, coming, strict=False):
            yield self._instead(held[old][0], new)
            yield from self.replacing(mapping, *held[old], values[new])
        for key in held.keys() & values.keys() - set(going):
            yield from self.replacing(mapping, *held[key], _in_shape_of(held[key][1].value, values[key]))
        removed, added = going[len(coming) :], coming[len(going) :]
        yield from self.removing(
            mapping, {index for index, (name, _) in enumerate(mapping.value) if name.value in removed}
        )
        if added:
            yield self.adding(mapping, {key: values[key] for key in added})

    def replacing(self, mapping: yaml.MappingNode, name: yaml.Node, old: yaml.Node, value: object) -> Iterator[Edit]:
        if isinstance(old, yaml.SequenceNode) and isinstance(value, list) and (edits := self._in_list(old, value)):
            yield from edits
        elif _is_entries(value) and not mapping.flow_style:
            yield Edit(name.end_mark.index, self._end(old), ":")
            yield self._lines_after(old, name.start_mark.column + 2, to_yaml(value))
        else:
            yield self._in_quotes(old, value) or Edit(
                name.end_mark.index, self._end(old), f": {self._like(old, value)}"
            )

    def _in_list(self, old: yaml.SequenceNode, value: list[object]) -> list[Edit]:
        """Edit a list of texts item by item, if the list only loses, gains or changes items."""
        had = [item.value for item in old.value]
        if value == had:
            return [Edit(0, 0, "")]
        if [item for item in had if item in value] == value:
            return list(self.removing(old, {index for index, item in enumerate(had) if item not in value}))
        if len(had) == len(value):
            return [self._instead(item, new) for item, new in zip(old.value, value, strict=True) if item.value != new]
        return [self.inserting(old, len(had) - 1, value[len(had) :])] if had and had == value[: len(had)] else []

    def _in_quotes(self, old: yaml.Node, value: object) -> Edit | None:
        """Change only the characters of a text such as a commit id, and keep its quotes and its anchor."""
        if not (
            isinstance(old, yaml.ScalarNode)
            and isinstance(value, str)
            and re.fullmatch(r"\w+ \w+", f"{old.value} {value}")
        ):
            return None
        start = self.text.rfind(old.value, old.start_mark.index, old.end_mark.index)
        fits = start >= 0 and (old.style or yaml.safe_load(value) == value)
        return Edit(start, start + len(old.value), value) if fits else None

    def adding(self, mapping: yaml.MappingNode, values: Mapping[str, object]) -> Edit:
        """Add keys after the last key of a map."""
        if mapping.flow_style:
            end = self._end(mapping.value[-1][1]) if mapping.value else mapping.end_mark.index - 1
            return Edit(end, end, (", " if mapping.value else "") + quoted(values)[1:-1])
        name, last = mapping.value[-1]
        rows = (
            to_yaml({key: new}) if _is_entries(new) or isinstance(new, dict) else f"{bare(key)}: {bare(new)}\n"
            for key, new in values.items()
        )
        return self._lines_after(last, name.start_mark.column, "".join(rows))

    def inserting(self, listed: yaml.SequenceNode, index: int, items: Sequence[object]) -> Edit:
        """Insert items after an item of a list."""
        if listed.flow_style:
            end = self._end(listed.value[index])
            return Edit(end, end, "".join(f", {quoted(item)}" for item in items))
        first = _DASH.search(self.text, line_bounds(self.text, *[listed.start_mark.index] * 2)[0])
        return self._lines_after(listed.value[index], len(first[0]) - 1 if first else 0, to_yaml(items))

    def _lines_after(self, node: yaml.Node, column: int, block: str) -> Edit:
        """Insert lines after a node. The blank lines that end a `

        +` text belong to that text.
        """
        end = line_bounds(self.text, *[self._end(node)] * 2)[1]
        if getattr(last := _last(node), "style", None) in ("|", ">") and last.value.endswith("\n\n"):
            end = last.end_mark.index
        return self._block_at(end, column, block)

    def _block_at(self, end: int, column: int, block: str) -> Edit:
        block = re.sub(r"(?m)^(?=.)", " " * column, block)
        if end and not self.text.endswith("\n", 0, end):
            block = f"\n{block}"
        return Edit(end, end, block.replace("\n", "\r\n") if "\r\n" in self.text else block)

    def _instead(self, old: yaml.Node, value: object) -> Edit:
        return Edit(old.start_mark.index, self._end(old), self._like(old, value))

    def _like(self, old: yaml.Node, value: object) -> str:
        return quoted(value) if getattr(old, "style", '"') == '"' else bare(value)

    def removing(self, collection: yaml.CollectionNode, indexes: Collection[int]) -> Iterator[Edit]:
        """Remove items of a list, or keys of a map."""
        is_list = isinstance(collection, yaml.SequenceNode)
        items = [(item, item) if is_list else item for item in collection.value]
        starts, ends = [first.start_mark.index for first, _ in items], [self._end(last) for _, last in items]
        kept = [index for index in range(len(items)) if index not in indexes]
        remove = self._remove_from_flow if collection.flow_style else self._remove_from_block
        return (remove(collection, starts, ends, kept, index) for index in indexes)

    def _remove_from_flow(
        self, node: yaml.Node, starts: list[int], ends: list[int], kept: list[int], index: int
    ) -> Edit:
        if not kept:
            return Edit(starts[0], node.end_mark.index - 1, "")
        return Edit(starts[index], starts[index + 1], "") if index < kept[-1] else Edit(ends[kept[-1]], ends[-1], "")

    def _remove_from_block(
        self, node: yaml.Node, starts: list[int], ends: list[int], kept: list[int], index: int
    ) -> Edit:
        start = starts[index]
        if isinstance(node, yaml.SequenceNode):
            after = ends[index - 1] if index else line_bounds(self.text, *[node.start_mark.index] * 2)[0]
            start = dash.start() if (dash := _DASH.search(self.text, after, start)) else start
        elif kept and index < kept[0] and self._follows_a_dash(starts[0]):
            return Edit(start, starts[index + 1], "")
        return Edit(*line_bounds(self.text, start, ends[index]), "")

    def inlined(self, changed: Sequence[Steps]) -> bytes:
        """Write out the value of each alias that stands in a changed entry, or whose anchor stands in one."""
        entries = [self._node(steps[:2] if steps[1:] and isinstance(steps[1], int) else ()) for steps in changed]

        def affected(at: int) -> bool:
            return any(entry.start_mark.index <= at < entry.end_mark.index for entry in entries)

        flat: list[Any] = []
        opened: list[int] = []
        anchored: dict[str, list[Any]] = {}
        edits = []
        parsed: Iterable[Any] = yaml.parse(self.text, Loader=yaml.CSafeLoader)
        for event in parsed:
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, yaml.AliasEvent):
                flat += (events := anchored[str(event.anchor)])
                if affected(start) or affected(events[0].start_mark.index):
                    edits.append(Edit(start, end, _flow(events)))
                continue
            flat.append(event)
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append(len(flat) - 1)
                continue
            first = opened.pop() if isinstance(event, yaml.CollectionEndEvent) else len(flat) - 1
            if anchor := getattr(flat[first], "anchor", None):
                anchored[anchor] = flat[first:]
        return self.edited(edits)

    def sharing(self, key: str, value: str) -> Iterator[Edit]:
        """Give the first of a key's equal values an anchor, unless it has one, and make the others its aliases."""
        events: list[Any] = list(yaml.parse(self.text, Loader=yaml.CSafeLoader))
        copies = [
            event
            for name, event in pairwise(events)
            if isinstance(name, yaml.ScalarEvent) and name.value == key and getattr(event, "value", None) == value
        ]
        taken = {getattr(event, "anchor", None) for event in events}
        for first in copies[:1]:
            anchor = first.anchor or next(
                name for at in count(1) if (name := f"{SHARED}{at if at > 1 else ''}") not in taken
            )
            yield Edit(first.start_mark.index, first.start_mark.index, "" if first.anchor else f"&{anchor} ")
            for event in copies[1:]:
                start = event.start_mark.index
                yield Edit(start, start + len(self.text[start : event.end_mark.index].rstrip()), f"*{anchor}")

    def _follows_a_dash(self, at: int) -> bool:
        return bool(self.text[line_bounds(self.text, at, at)[0] : at].strip())

    def _end(self, node: yaml.Node) -> int:
        """Return where a node's text ends. A block's end mark lies at the next token, past any comments."""
        node = _last(node)
        start = int(node.start_mark.index)
        return start + len(self.text[start : node.end_mark.index].rstrip())


def _last(node: yaml.Node) -> yaml.Node:
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return node


def _flow(events: Iterable[Any]) -> str:
    body = []
    for event in map(copy.copy, events):
        event.anchor, event.flow_style = None, True
        if isinstance(event, yaml.ScalarEvent) and not event.tag:
            event.implicit, event.style = (event.implicit[0], True), '"' if event.style or "\n" in event.value else None
        body.append(event)
    start = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        yaml.SequenceStartEvent(None, None, True, flow_style=True),
    ]
    end = [yaml.SequenceEndEvent(), yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text: str = yaml.emit([*start, *body, *end], allow_unicode=True, width=limits.YAML_BYTES)
    return text.strip()[1:-1]


def _is_entries(value: object) -> TypeGuard[list[object]]:
    """Tell whether a value is a list of maps, which reads best as a block."""
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
