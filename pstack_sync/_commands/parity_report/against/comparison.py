"""Everything that differs from another commit's port, as far as that can be read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pstack_sync._commands.parity_report.against.declarations import Redeclared, check_changes, delta_changes, reordered
from pstack_sync._commands.parity_report.against.earlier import Earlier, Side
from pstack_sync._commands.parity_report.against.files import ChangedFile, by_the_base, changed_files
from pstack_sync._commands.parity_report.changes import Cause, Change, Diff
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._core.spec import Spec
from pstack_sync._values.errors import PortError


@dataclass(frozen=True)
class Comparison:
    commit: str
    files: Sequence[ChangedFile]
    deltas: Sequence[Redeclared] | None
    checks: Sequence[Redeclared] | None
    """Both are None if the other commit's declarations cannot be read."""
    unknown: str | None = None
    """What could not be compared, and why. `files` is then only what the two locks say."""
    bases: tuple[str, str] | None = None
    """The base's old and new commit, if it moved."""

    @cached_property
    def changes(self) -> list[Change]:
        return [change for file in self.files for change in file.changes]

    @cached_property
    def causes(self) -> list[Cause]:
        found = {cause for file in self.files for cause in file.causes}
        return [cause for cause in Cause if cause in found]

    def as_json(self) -> dict[str, object]:
        deltas, checks = (
            rows if rows is None else [it.as_json() for it in rows] for rows in (self.deltas, self.checks)
        )
        files = [it.as_json() for it in self.files]
        base = dict(zip(("from", "to"), self.bases, strict=True)) if self.bases else None
        listed = {"checks": checks, "delta_edits": deltas, "files": files}
        return {"commit": self.commit, "unknown": self.unknown, "base": base, **listed}


def compare(
    earlier: Earlier, today: Side, source: Source, translations: Mapping[str, Diff], locked: Sequence[ChangedFile]
) -> Comparison:
    """`locked` stands in for the files where the earlier ones cannot be rendered."""
    try:
        spec = earlier.spec(source)
    except PortError as error:
        why = f"The changed words, deltas and checks are unknown, since {earlier.commit[:7]} has no valid port: {error}"
        return Comparison(earlier.commit, locked, None, None, why)
    old, unknown = spec or today.spec.with_deltas(()), None
    left_out: dict[str, list[str]] = defaultdict(list)
    try:
        before = earlier.side(spec, today, source) if spec else earlier.before_any_port(today)
    except PortError as error:
        files = locked
        unknown = f"The changed words are unknown, since the port at {old.pin.rev[:7]} cannot be rendered: {error}"
    else:
        files = list(changed_files(before, today, _acting_otherwise(old, today.spec), translations))
        for path in sorted(today.excluded.keys() - before.excluded.keys()):
            left_out[today.excluded[path]].append(path)
    rows = [*check_changes(spec, today.spec), *delta_changes(old, today.spec, left_out)]
    checks = sorted((it for it in rows if it.topic != "delta"), key=lambda it: not it.weakens)
    bases = (old.followed.rev, today.spec.followed.rev)
    moved = bases if old.base and today.spec.base and bases[0] != bases[1] else None
    files = [by_the_base(file, old, today) for file in files] if moved else files
    return Comparison(earlier.commit, files, [it for it in rows if it.topic == "delta"], checks, unknown, moved)


def _acting_otherwise(old: Spec, new: Spec) -> set[str]:
    was, now = ({(delta.id, delta.digest) for delta in spec.deltas} for spec in (old, new))
    return {name for name, _ in was ^ now} | reordered(old, new)
