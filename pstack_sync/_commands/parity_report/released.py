"""What release a1b921b's report offered and today's does not use. Only `_moved` leads here."""

from collections.abc import Iterator
from typing import NamedTuple

from pstack_sync._commands.parity_report.changes import translation
from pstack_sync._commands.parity_report.fidelity import edited_words
from pstack_sync._commands.parity_report.figures import Words
from pstack_sync._commands.parity_report.model import Flag, Since
from pstack_sync._commands.parity_report.risks import risk
from pstack_sync._core.render import Shipped
from pstack_sync._text.diff import word_changes
from pstack_sync._text.edits import excerpt


class Piece(NamedTuple):
    text: str
    folded: str = ""
    old: str = ""
    deltas: tuple[str, ...] = ()


def pieces(item: Shipped) -> Iterator[Piece]:
    diff = translation(item)
    (old, new), at = diff.texts(), 0
    if item.original and diff.changes:
        for it in diff.changes:
            yield Piece(new[at : it.start])
            yield Piece(new[it.start : it.end], "", old[it.old_start : it.old_end], it.deltas)
            at = it.end
        yield Piece(new[at:])


def edits(item: Shipped) -> Iterator[tuple[str, Words, Flag | None]]:
    for delta, old, new in edited_words(item):
        found = risk(old, new, 0, len(new))
        flag = found and Flag(item.path, delta, found.what, excerpt(old, 0, len(old)), excerpt(new, 0, len(new)))
        yield delta, Words(*word_changes(old, new)), flag


def since_lines(since: Since) -> list[str]:
    lines = [f"The pin moved from {(since.pin[0] or 'nothing')[:7]} to {since.pin[1][:7]}."] if since.pin else []
    lines += [f"Delta {action}: {name}" for action, names in since.deltas.items() for name in names]
    lines += [f"{path}: was {old or 'absent'}, is {new or 'absent'}" for path, old, new in since.classes]
    lines += [f"{path}: same class, other content" for path in since.rewritten]
    return lines or ["Nothing in the lock has changed."]
