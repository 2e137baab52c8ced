"""Declared text, as the kinds look for it and put it in."""

from collections.abc import Iterator, Mapping
from typing import Any

from pstack_sync._text.edits import view


def typed(entry: Mapping[str, Any], key: str) -> str:
    """Text from a declaration, with the line endings that deltas see. A BOM typed here is text."""
    return view(f" {entry[key]}")[1:]


def whole_lines(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"


def occurrences(text: str, anchor: str) -> list[int]:
    """Where `anchor` starts, left to right, without overlaps."""
    return list(each_occurrence(text, anchor))


def each_occurrence(text: str, anchor: str) -> Iterator[int]:
    at = text.find(anchor)
    while at >= 0:
        yield at
        at = text.find(anchor, at + len(anchor))
