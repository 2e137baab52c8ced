"""Edits to the text of a YAML file that leave its other bytes alone, in block style and in flow style."""

import copy
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import yaml

from pstack_sync._text.edits import BOM, Edit, line_bounds, splice
from pstack_sync._text.yaml_values import bare, quoted, to_yaml
from pstack_sync._values import limits

_DASH = re.compile(r"^[ \t]*-(?=\s)", re.M)


class YamlText:
    """A node that an alias stands for has the place of its anchor, so edit near aliases only after `inlined`."""

    def __init__(self, data: bytes) -> None:
        self._encoding = str(yaml.reader.Reader(data).encoding)
        whole = data.decode(self._encoding)
        self.text = whole.removeprefix(BOM)
        self._mark = whole[: len(whole) - len(self.text)]
        self.root: Any = yaml.compose(self.text, Loader=yaml.CSafeLoader)

    def edited(self, edits: Iterable[Edit]) -> bytes:
        return (self._mark + splice(self.text, sorted(set(edits)))).encode(self._encoding)

    def replacing(self, name: yaml.Node, old: yaml.Node, value: object) -> Iterator[Edit]:
        """Of a list that only loses or changes items, the others keep their bytes."""
        if isinstance(old, yaml.SequenceNode) and isinstance(value, list):
            had = [item.value for item in old.value]
            if [item for item in had if item in value] == value:
                return self.removing(old, {index for index, item in enumerate(had) if item not in value})
            if len(had) == len(value):
                return (self._instead(it, new) for it, new in zip(old.value, value, strict=True) if it.value != new)
        return iter([Edit(name.end_mark.index, self._end(old), f": {self._like(old, value)}")])

    def renaming(self, name: yaml.Node, new: str) -> Edit:
        return self._instead(name, new)

    def adding(self, mapping: yaml.MappingNode, pairs: Iterable[tuple[str, object]]) -> Edit:
        """After the last pair, which must exist."""
        name, last = mapping.value[-1]
        if mapping.flow_style:
            end = self._end(last)
            return Edit(end, end, "".join(f", {quoted(key)}: {quoted(value)}" for key, value in pairs))
        lines = "".join(f"{bare(key)}: {bare(value)}\n" for key, value in pairs)
        return self._lines_after(last, name.start_mark.column, lines)

    def inserting(self, listed: yaml.SequenceNode, index: int, items: Sequence[object]) -> Edit:
        """After an item of a list."""
        if listed.flow_style:
            end = self._end(listed.value[index])
            return Edit(end, end, "".join(f", {quoted(item)}" for item in items))
        first = _DASH.search(self.text, line_bounds(self.text, *[listed.start_mark.index] * 2)[0])
        return self._lines_after(listed.value[index], len(first[0]) - 1 if first else 0, to_yaml(items))

    def _lines_after(self, node: yaml.Node, column: int, block: str) -> Edit:
        """The blank lines that end a `|+` text are part of it."""
        end = line_bounds(self.text, *[self._end(node)] * 2)[1]
        if getattr(last := _last(node), "style", None) in ("|", ">") and last.value.endswith("\n\n"):
            end = last.end_mark.index
        block = re.sub(r"(?m)^(?=.)", " " * column, block)
        block = "\n" * (bool(block) and not self.text.endswith("\n", 0, end)) + block
        return Edit(end, end, block.replace("\n", "\r\n") if "\r\n" in self.text else block)

    def _instead(self, old: yaml.Node, value: object) -> Edit:
        return Edit(old.start_mark.index, self._end(old), self._like(old, value))

    def _like(self, old: yaml.Node, value: object) -> str:
        return quoted(value) if getattr(old, "style", '"') == '"' else bare(value)

    def removing(self, collection: yaml.CollectionNode, indexes: Collection[int]) -> Iterator[Edit]:
        """Items of a list, or pairs of a map."""
        is_list = isinstance(collection, yaml.SequenceNode)
        items = [(item, item) if is_list else item for item in collection.value]
        starts, ends = [it[0].start_mark.index for it in items], [self._end(it[1]) for it in items]
        kept = [index for index in range(len(items)) if index not in indexes]
        for index in indexes:
            if (
                not collection.flow_style
                and not is_list
                and kept
                and index < kept[0]
                and self._follows_a_dash(starts[0])
            ):
                yield Edit(starts[index], starts[index + 1], "")
            elif not collection.flow_style:
                after = ends[index - 1] if index else line_bounds(self.text, *[collection.start_mark.index] * 2)[0]
                dash = _DASH.search(self.text, after, starts[index]) if is_list else None
                yield Edit(*line_bounds(self.text, dash.start() if dash else starts[index], ends[index]), "")
            elif not kept:
                yield Edit(starts[0], collection.end_mark.index - 1, "")
            elif index < kept[-1]:
                yield Edit(starts[index], starts[index + 1], "")
            else:
                yield Edit(ends[kept[-1]], ends[-1], "")

    def inlined(self, affected: Callable[[int], bool]) -> bytes:
        """With the value written out for each alias that is at an affected offset, or whose anchor is."""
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

    def _follows_a_dash(self, at: int) -> bool:
        return bool(self.text[line_bounds(self.text, at, at)[0] : at].strip())

    def _end(self, node: yaml.Node) -> int:
        """A block's own end mark lies at the next token, past any comments."""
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
