"""How many of upstream's words each file and each edit takes and adds."""

from collections.abc import Iterator

from pstack_sync._commands.parity_report.figures import Words
from pstack_sync._core import provenance
from pstack_sync._core.derive.anchors import words_after, words_before
from pstack_sync._core.render import Shipped
from pstack_sync._text.diff import word_changes
from pstack_sync._text.edits import edited_range


def file_words(item: Shipped) -> Words | None:
    """None for what is not upstream's text."""
    old = item.original.text() if item.original else None
    return None if old is None else Words(*word_changes(old, item.file.text() or ""))


def edited_words(item: Shipped) -> Iterator[tuple[str, str, str]]:
    """Each edit's delta, and the whole words that it found and left."""
    for delta, text, made in provenance.history(item):
        for edit in made:
            start, end = words_before(text, edit.start, 0, inside=True), words_after(text, edit.end, 0, inside=True)
            yield delta, text[start:end], edited_range(text, edit, start, end)
