"""The reasons for a hand-made port's edits, from the commits that made the edits."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from pstack_sync._adapters.git.objects import Commit, FileStep, file_steps, read_objects
from pstack_sync._core.deltas.delta import UNREVIEWED, WHY
from pstack_sync._core.merge.kept import overlaps
from pstack_sync._core.provenance import text_of
from pstack_sync._core.reconcile.authors import form_of
from pstack_sync._core.reconcile.draft import Label, slug
from pstack_sync._text.diff import inverse, word_diff
from pstack_sync._text.edits import Edit
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File, Mode, Tree

_RULES = Label(
    f"{UNREVIEWED} The port had this edit in several files when it was adopted.", first_topic="deltas/25-rules.yaml"
)

_BYTES = Label(
    f"{UNREVIEWED} The port had these modes, line endings and binary files when it was adopted.",
    first_topic="deltas/23-bytes.yaml",
)

OTHER_EDITS = "deltas/30-edits.yaml"

_Version = tuple[Mode, str] | None


class History:
    """The `Authors` of a port's edits. An edit that no commit made goes by its skill."""

    def __init__(self, root: Path, files: Tree, edited: Collection[str]) -> None:
        """`files` are the port's files as they are now. Only the `edited` files are read in older commits."""
        self._files, self._steps, self._blobs = files, dict[str, list[FileStep]](), dict[str, bytes]()
        self._edited = edited
        try:
            steps = file_steps(root, limits.ADOPT_COMMITS)
            by_file = _by_current_path(steps)
            versions = (side for path in edited for step in by_file.get(path, ()) for side in (step.before, step.after))
            self._blobs = read_objects(root, {version[1] for version in versions if version}, bare=False)
            self._steps = by_file
        except PortError:  # no repository, no commit yet, or a partial clone that lacks the old files
            steps = []
        self._numbers = {commit: at for at, commit in enumerate(dict.fromkeys(step.commit for step in steps[::-1]), 1)}
        self._compared = cache(self._compare)

    def of_text(self, path: str, undo: Sequence[Edit]) -> Label:
        return self._label(self._credits(path, undo)) or self._by_skill(path)

    def of_rule(self, undo: Mapping[str, Sequence[Edit]]) -> Label:
        label = self._label(sum((self._credits(path, edits) for path, edits in undo.items()), Counter()))
        return _RULES._replace(reason=label.reason) if label else _RULES

    def of_file(self, path: str, was: File) -> Label:
        wanted = form_of(self._files[path])
        for step in self._steps.get(path, ()):
            before, after = (form_of(self._file(version) or was) for version in (step.before, step.after))
            if before != after == wanted:
                return self._of_commit(step.commit)
        return _BYTES

    def of_presence(self, listed: Iterable[str]) -> Label | None:
        """Return the label of the commit that added most of these files, or deleted them if the port lacks them."""
        credits: Counter[Commit | None] = Counter()
        for path in listed:
            exists = path in self._files
            steps = (step for step in self._steps.get(path, ()) if (step.before if exists else step.after) is None)
            credits[next((step.commit for step in steps), None)] += 1
        return self._label(credits)

    def _credits(self, path: str, undo: Sequence[Edit]) -> Counter[Commit | None]:
        """Count how much of the edits each commit made. None stands for the changes that are not committed."""
        steps = self._steps.get(path, [])
        credits: Counter[Commit | None] = Counter({None: self._missing(path, steps[0].after if steps else None, undo)})
        for step in steps:
            credits[step.commit] += self._missing(path, step.before, undo) - self._missing(path, step.after, undo)
        return +credits

    def _missing(self, path: str, version: _Version, undo: Sequence[Edit]) -> int:
        """Count the characters of the edits that an older version of the file does not have yet."""
        text, differences = self._compared(path, version)
        total = 0
        for edit in undo:
            # A deletion has no one place: two diffs may put it before or after the same blank line.
            reach = (edit.start, edit.end) if edit.start < edit.end else _between_words(text, edit.start)
            for other in [other for other in differences if overlaps(other[:2], reach)]:
                if other.start < edit.start and edit.end < other.end:
                    total += edit.end - edit.start + len(edit.text)
                else:
                    still_there = Counter(edit.text.split()) & Counter(other.text.split())
                    total += max(0, min(edit.end, other.end) - max(edit.start, other.start))
                    total += len(" ".join(still_there.elements())) or (edit == other)
        return total

    def _compare(self, path: str, version: _Version) -> tuple[str, list[Edit]]:
        """Return today's text, and the edits that turn it into an older version."""
        now, old = text_of(self._files[path]) or "", text_of(self._file(version))
        return now, [Edit(-1, len(now) + 1, "")] if old is None else inverse(old, word_diff(old, now))

    def _file(self, version: _Version) -> File | None:
        return File(self._blobs[version[1]], version[0]) if version and version[1] in self._blobs else None

    def _label(self, credits: Counter[Commit | None]) -> Label | None:
        """Return the label of the commit with most credit, and among equals of the newest."""
        best = max(credits, key=lambda commit: (credits[commit], self._numbers[commit] if commit else 0), default=None)
        return self._of_commit(best) if best else None

    def _of_commit(self, commit: Commit) -> Label:
        subject = " ".join(commit.subject.replace(WHY, WHY.lower()).split())  # or it would count as a placeholder
        number = str(self._numbers[commit]).zfill(len(str(len(self._numbers))))
        name = "-".join(filter(None, ("21", number, slug(subject))))
        return Label(" ".join(filter(None, (UNREVIEWED, subject, f"({commit.id})"))), first_topic=f"deltas/{name}.yaml")

    def _by_skill(self, path: str) -> Label:
        skill = next((folder for folder in paths.parents(path) if f"{folder}/SKILL.md" in self._files), None)
        folder = skill or path.rpartition("/")[0]
        where, name = folder or "its root folder", slug(folder.rpartition("/")[2]) or "edits"
        reason = f"{UNREVIEWED} The port had these edits in {where} when it was adopted."
        # One edited file gives no topics to tell apart, and no rule that its deltas must precede.
        return Label(reason, first_topic=f"deltas/22-{name}.yaml" if len(self._edited) > 1 else OTHER_EDITS)


def _by_current_path(steps: Iterable[FileStep]) -> dict[str, list[FileStep]]:
    """Follow renames back. The steps come newest first, and stay so."""
    found: dict[str, list[FileStep]] = {}
    names: dict[str, str] = {}
    for step in steps:
        names[step.old_path] = current = names.get(step.path, step.path)
        found.setdefault(current, []).append(step)
    return found


def _between_words(text: str, at: int) -> tuple[int, int]:
    """Return the spaces around a place."""
    return len(text[:at].rstrip()), len(text) - len(text[at:].lstrip())
