"""How many of upstream's words each edit takes and adds, and which edits a human should read."""

import re
from collections import Counter
from collections.abc import Iterator

from pstack_sync._commands.parity_report.model import Flag, Words
from pstack_sync._core import provenance
from pstack_sync._core.derive.anchors import words_after, words_before
from pstack_sync._core.render import Shipped
from pstack_sync._text.diff import word_changes
from pstack_sync._text.edits import edited_range, excerpt

_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot)\b|\wn['\u2019]t\b", re.I)
# A number stands at the start of a word, so the digits in a model's name are none.
_NUMBER = re.compile(
    r"(?<![\w.-])-?v?\d+(?:[.,-]\d+)*|\b(?:zero|two|three|four|five|six|seven|eight|nine|ten|twice)\b", re.I
)


def file_words(item: Shipped) -> Words | None:
    """None for what is not upstream's text."""
    old = item.original.text() if item.original else None
    return None if old is None else Words(*word_changes(old, item.file.text() or ""))


def edits(item: Shipped) -> Iterator[tuple[str, Words, Flag | None]]:
    for delta, text, made in provenance.history(item):
        for edit in made:
            # Whole words, since an edit can turn "can" into "can't" from inside.
            start, end = words_before(text, edit.start, 0, inside=True), words_after(text, edit.end, 0, inside=True)
            old, new = text[start:end], edited_range(text, edit, start, end)
            what = " and ".join(_risks(old, new))
            flag = Flag(item.path, delta, what, excerpt(old, 0, len(old)), excerpt(new, 0, len(new))) if what else None
            yield delta, Words(*word_changes(old, new)), flag


def _risks(old: str, new: str) -> Iterator[str]:
    if more := len(_NEGATION.findall(new)) - len(_NEGATION.findall(old)):
        yield "adds a negation" if more > 0 else "drops a negation"
    before, after = (Counter(_NUMBER.findall(side.lower())) for side in (old, new))
    if before != after:
        yield (
            "changes a number"
            if before - after and after - before
            else f"{'adds' if after - before else 'drops'} a number"
        )
