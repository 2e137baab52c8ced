"""The output on disk against the render: every file's class, and every difference."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from pstack_sync._core.last_sync import Records
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._core.spelling import exact
from pstack_sync._text.diff import short_diff
from pstack_sync._values import paths
from pstack_sync._values.files import File, Mode, Reader
from pstack_sync._values.findings import Code, FileClass, Finding

Skip = Callable[[str], bool]

_KEEP_OR_DROP = "Keep it with `record --reason TEXT`, or drop it with `sync-upstream --force`."


class Entry(NamedTuple):
    path: str
    upstream: str | None
    file_class: FileClass
    deltas: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        return {
            "path": self.path,
            "upstream": self.upstream,
            "class": self.file_class,
            "deltas": list(self.deltas),
        }


class Difference(NamedTuple):
    code: Code
    path: str
    at: str
    """The same path, from the port's root."""
    wanted: File | None
    found: File | None

    def finding(self) -> Finding:
        if self.code is Code.EDITED and self.wanted and self.found:
            return _edited(self.path, self.wanted, self.found)
        if self.code is Code.MODE and self.wanted and self.found:
            message = f"This is {self.found.mode.noun} and should be {self.wanted.mode.noun}. {_KEEP_OR_DROP}"
            return Finding(self.code, self.path, message)
        return Finding(self.code, self.path, _MESSAGES[self.code])


_MESSAGES = {
    Code.MISSING: "This file is missing. Run sync-upstream to restore it, or `record` to exclude it.",
    Code.OUTDATED: "This file is as an earlier sync left it, and not as one would now. Run sync-upstream.",
    Code.UNDECLARED: "This file has no source. Declare it with `record` or an add delta, or move it away.",
    Code.EDITED: "This file was edited by hand and is no longer shipped. "
    "Move it away, or drop it with `sync-upstream --force`.",
}


class Survey(NamedTuple):
    entries: tuple[Entry, ...]
    differences: tuple[Difference, ...]
    idle_adds: tuple[Finding, ...]
    """Declarations of hand-kept files that match none."""


def count_classes(entries: Iterable[Entry]) -> dict[str, int]:
    counts = Counter(entry.file_class for entry in entries)
    return {name: counts[name] for name in FileClass}


def present(spec: Spec, reader: Reader, skip: Skip | None = None) -> set[str]:
    """The output paths on disk that the port answers for. `skip` stands in for the port's own choice."""
    owned = {path for top in spec.owned() for path in _walk(spec, reader, top, skip)}
    return owned.union(kept_by_hand(spec, reader, skip))


def kept_by_hand(spec: Spec, reader: Reader, skip: Skip | None = None) -> dict[str, list[str]]:
    """Each hand-kept file, with the deltas that declare it."""
    kept: dict[str, list[str]] = {}
    for add in spec.adds():
        for top in add.kept.tops():
            for path in add.kept.select(_walk(spec, reader, top, skip)):
                kept.setdefault(path, []).append(add.id)
    return kept


def _walk(spec: Spec, reader: Reader, top: str, skip: Skip | None) -> list[str]:
    return [paths.below(path, spec.output) for path in reader.walk(paths.join(spec.output, top), skip or spec.skips)]


def survey(spec: Spec, rendered: Rendered, records: Records, reader: Reader) -> Survey:
    wanted = {paths.join(spec.output, path): item for path, item in rendered.files.items()}
    earlier = records.outputs()
    others = {paths.join(spec.output, path) for path in present(spec, reader)}.union(earlier).difference(wanted)
    reader = exact(reader, wanted, others, earlier)
    entries, differences = [], []
    for at, item in wanted.items():
        path = item.path
        found = reader.read(at)
        same = found == item.file
        if not same:
            differences.append(Difference(_code(at, item.file, found, records), path, at, item.file, found))
        file_class = item.file_class() if same else FileClass.UNEXPLAINED
        entries.append(Entry(path, item.from_upstream, file_class, item.deltas()))

    kept = kept_by_hand(spec, reader)
    entries += [
        Entry(path, None, FileClass.PI_ONLY, tuple(ids)) for path, ids in kept.items() if path not in rendered.files
    ]
    for at in sorted(others - {paths.join(spec.output, path) for path in kept}):
        found = reader.read(at)
        if found is None or found.mode is Mode.FOLDER:
            continue
        code = _code(at, None, found, records) if at in earlier else Code.UNDECLARED
        # What lies outside the output is from before the output folder was changed.
        path = paths.below(at, spec.output) if paths.within(at, spec.output) else at
        differences.append(Difference(code, path, at, None, found))
        entries.append(Entry(path, None, FileClass.UNEXPLAINED))

    entries += [Entry(path, path, FileClass.EXCLUDED, (delta,)) for path, delta in rendered.excluded.items()]
    used = {delta for ids in kept.values() for delta in ids}
    idle = [
        add.finding(Code.STALE_DELTA, add.path, "keeps files by hand, and none matches. Create one or delete it.")
        for add in spec.adds()
        if add.kept.patterns and add.id not in used
    ]
    return Survey(tuple(sorted(entries, key=lambda entry: entry.path)), tuple(differences), tuple(idle))


def _code(at: str, wanted: File | None, found: File | None, records: Records) -> Code:
    if found is None:
        return Code.MISSING
    if records.written(at, found):
        return Code.OUTDATED
    if wanted and (found.data == wanted.data or _type(found) != _type(wanted)):
        return Code.MODE
    return Code.EDITED


def _type(file: File) -> Mode:
    return Mode.FILE if file.mode.regular else file.mode


def _edited(path: str, wanted: File, found: File) -> Finding:
    old, new = wanted.text(), found.text()
    if old is None or new is None:
        return Finding(Code.EDITED, path, f"This file was edited by hand, and is not text. {_KEEP_OR_DROP}")
    if old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        message = (
            "Only the line endings differ. If git's core.autocrlf did that, mark the port -text in "
            ".gitattributes; then run `sync-upstream --force`."
        )
        return Finding(Code.EDITED, path, message)
    line, diff = short_diff(old, new)
    return Finding(Code.EDITED, path, f"This file was edited by hand. {_KEEP_OR_DROP}", line, detail=diff)
