"""Differences from upstream that nobody is likely to have meant."""

from collections.abc import Iterator, Mapping

from pstack_sync._core.render import Shipped
from pstack_sync._text.edits import BOM
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Code, Finding


def accidents(item: Shipped, found: File, other_versions: Mapping[str, str]) -> Iterator[Finding]:
    for what in _oddities(item.file, found, other_versions.get(item.upstream or "")):
        yield Finding(Code.ACCIDENT, item.path, f"{what} It is declared as it stands; undo it if it was an accident.")


def _oddities(upstream: File, found: File, other_commit: str | None) -> Iterator[str]:
    if upstream.mode != found.mode:
        lost = upstream.mode is Mode.EXECUTABLE and found.mode is Mode.FILE
        yield "This file lost its executable bit." if lost else f"This is {found.mode.noun}, unlike upstream's."
    if other_commit:
        yield f"This file is upstream's version from {other_commit[:7]}, and not the base's."
    if upstream.data and not found.data:
        yield "This file is empty."
    old, new = upstream.text(), found.text()
    if old and new:
        if ("\r\n" in old) != ("\r\n" in new):
            yield "This file has other line endings than upstream's."
        if new.startswith(BOM) and not old.startswith(BOM):
            yield "This file gained a BOM."
        if old.endswith("\n") and not new.endswith("\n"):
            yield "This file lost its last newline."
        if "\n<<<<<<< " in new and "\n<<<<<<< " not in old:
            yield "This file has merge-conflict markers."
