"""The words that differ between two texts, marked as `git diff --word-diff` marks them."""

from pstack_sync._text.diff import joined
from pstack_sync._text.edits import Edit, line_bounds, view
from pstack_sync._text.rewording import rewording

_CONTEXT = 30
_LONGEST = 400


def word_diff(old: str, new: str, most: int = 20) -> list[str]:
    """One line for each change, with a little of the text around it."""
    old, new = view(old), view(new)
    edits = joined(old, rewording(old, new), 1)
    more = [f"… and {len(edits) - most:,} more"] if len(edits) > most else []
    return [*[_marked(old, edit) for edit in edits[:most]], *more]


def _marked(text: str, edit: Edit) -> str:
    gone = text[edit.start : edit.end]
    first, last = line_bounds(text, edit.start, edit.start)[0], line_bounds(text, edit.end, edit.end)[1]
    last = edit.end if first == edit.start and (edit.text or gone).endswith("\n") else last
    before, after = text[max(first, edit.start - _CONTEXT) : edit.start], text[edit.end : last][:_CONTEXT].rstrip("\n")
    change = (f"[-{_short(gone)}-]" if gone else "") + (f"{{+{_short(edit.text)}+}}" if edit.text else "")
    return "…" * (edit.start - _CONTEXT > first) + before + change + after + "…" * (edit.end + _CONTEXT + 1 < last)


def _short(words: str) -> str:
    words = (words.strip("\n") or words).replace("\n", "¶")
    return words if len(words) <= _LONGEST else f"{words[: _LONGEST // 2]} … {words[-_LONGEST // 2 :]}"
