"""One topic file: its deltas, forbid rules, allowances and capabilities."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import regex

from pstack_sync._adapters.declarations.document import Map
from pstack_sync._adapters.declarations.mistakes import Mistakes, read_checked
from pstack_sync._adapters.declarations.settings import globs, relative
from pstack_sync._core.deltas import KINDS, Delta
from pstack_sync._core.host_rules import ForbidRule
from pstack_sync._core.piisms import Allowance
from pstack_sync._core.spec import Capability
from pstack_sync._text.edits import view
from pstack_sync._text.patterns import compile_pattern
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import Globs

T = TypeVar("T")


class Topic(NamedTuple):
    """The entries that have no mistake, and the mistakes of the others."""

    deltas: list[Delta]
    forbid: list[ForbidRule]
    allow: list[Allowance]
    capabilities: list[Capability]
    ids: list[tuple[str, str, Place]]
    """The section, id and place of every entry that has an id."""
    mistakes: Mistakes


def read_topic(path: str, file: File, sources: Tree) -> Topic:
    document, mistakes, ids = None, Mistakes(), []
    with mistakes.at(Place(path)):
        document, mistakes = read_checked(path, file, "deltas")
    spoilt = mistakes.spoilt()

    def section(key: str, read: Callable[[Map], T]) -> list[T]:
        entries = document.get(key) if isinstance(document, Map) else None
        sound = []
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if isinstance(entry, Map) and isinstance(entry.get("id"), str):
                ids.append((key, entry["id"], entry.place()))
            if (key, index) not in spoilt:
                with mistakes.at(entry.place()):
                    sound.append(read(entry))
        return sound

    return Topic(
        section("deltas", lambda entry: _delta(entry, sources)),
        section("forbid", _forbid),
        section("allow", _allowance),
        section("capabilities", _capability),
        ids,
        mistakes,
    )


def _delta(entry: Map, sources: Tree) -> Delta:
    keys: dict[str, Any] = dict(entry)
    if "files" in keys:
        keys["files"] = globs(keys["files"])
    if "path" in keys:
        keys["path"] = relative(keys["path"], entry.place("path"))
    return KINDS[keys["kind"]](keys, entry.place(), sources)


def _forbid(entry: Map) -> ForbidRule:
    pattern = compile_pattern(entry["regex"], f"{entry.place()}: {entry['id']}", regex.MULTILINE)
    return ForbidRule(entry["id"], entry.get("hint", "Reword it."), entry.get("example"), pattern, entry.place())


def _capability(row: Map) -> Capability:
    words = {key: row[key].strip() for key in row if key != "provides"}
    return Capability(**words, place=row.place(), provides=tuple(row.get("provides", ())))


def _allowance(row: Map) -> Allowance:
    return Allowance(Globs(globs(row["files"])), view(row["text"]), row["reason"].strip(), row.place(), row.get("rule"))
