"""Edits shared out among their authors, so that each delta gets the reason for which its edit was made."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

from pstack_sync._core.provenance import text_of, with_text
from pstack_sync._core.reconcile.draft import Label
from pstack_sync._text.diff import follow, in_one_sentence, inverse, word_diff
from pstack_sync._text.edits import BOM, Edit, splice
from pstack_sync._values.files import File, Tree


class Authors(Protocol):
    """Knows who made the port's edits. Paths are output paths, and `undo` are edits of the text that ships."""

    def of_text(self, path: str, undo: Sequence[Edit]) -> Label:
        """Return the label for the edits of one sentence."""

    def of_file(self, path: str, was: File) -> Label:
        """Return the label for what is no edit of words: a mode, line endings, or the bytes of a binary file."""


def form_of(file: File) -> tuple[object, ...]:
    """Return all of a file but the text that deltas edit."""
    if file.text() is None:
        return file.mode, file.data
    return file.mode, b"\r\n" in file.data, file.data.startswith(BOM.encode())


def undone(before: str, after: str, shipped: str) -> list[Edit]:
    """Return the edits that turn `after` back into `before`, each at its place in `shipped`, a later version."""
    later = word_diff(after, shipped)
    return [Edit(*follow(later, *edit[:2]), edit.text) for edit in inverse(before, word_diff(before, after))]


def by_author(
    now: Tree, wanted: Tree, shipped: Tree, whole: Collection[str], authors: Authors
) -> Iterator[tuple[Label, Tree]]:
    """Yield each label in the order of the topic files, with the files as they are once its edits are made.

    `shipped` is `wanted` after the rules. The files in `whole` get an override, which has one author.
    """
    shares = {
        path: _Shares(path, now[path], file, shipped[path], path in whole, authors) for path, file in wanted.items()
    }
    labels = dict.fromkeys(label for file in shares.values() for label in file.labels)
    done: set[Label] = set()
    for label in sorted(labels, key=lambda label: label.first_topic or ""):
        done.add(label)
        yield label, {path: file.after(done) for path, file in shares.items() if label in file.labels}


class _Shares:
    """One file's edits, each with its label."""

    def __init__(self, path: str, now: File, wanted: File, shipped: File, is_whole: bool, authors: Authors) -> None:
        self._now, self._wanted = now, wanted
        old, new = text_of(now), text_of(wanted)
        self._edits: dict[Edit, Label] = {}
        if old is not None and new is not None:
            undo = dict(zip(edits := word_diff(old, new), undone(old, new, text_of(shipped) or ""), strict=True))
            for run in [edits] if is_whole and edits else _sentences(old, edits):
                self._edits |= dict.fromkeys(run, authors.of_text(path, [undo[edit] for edit in run]))
        is_reformed = form_of(now) != form_of(wanted) or not self._edits
        self._form = authors.of_file(path, now) if is_reformed else None
        self.labels = dict.fromkeys([*self._edits.values(), *([self._form] if self._form else [])])

    def after(self, done: Collection[Label]) -> File:
        if all(label in done for label in self.labels):
            return self._wanted
        text = splice(text_of(self._now) or "", [edit for edit, label in self._edits.items() if label in done])
        return with_text(self._wanted if self._form in done else self._now, text)


def _sentences(text: str, edits: Sequence[Edit]) -> list[list[Edit]]:
    runs: list[list[Edit]] = []
    for edit in edits:
        if runs and in_one_sentence(text, runs[-1][-1].end, edit.start):
            runs[-1].append(edit)
        else:
            runs.append([edit])
    return runs
