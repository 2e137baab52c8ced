"""A record, as the list of its steps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.stage import Stage
from pstack_sync._commands.record.choice import choose
from pstack_sync._commands.record.declarations import declarations_for
from pstack_sync._commands.record.refusals import conflict_markers
from pstack_sync._commands.record.reshape import Shape, reshaped
from pstack_sync._commands.sync_upstream.settle import carry_out, plan_sync
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core.classify import Difference
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Recorded:
    spec: Spec
    findings: Sequence[Finding] = ()
    notices: Sequence[Finding] = ()
    files: Sequence[str] = ()
    deltas: Sequence[str] = ()
    plan: Plan | None = None


def record(folder: Folder, start: Path, reason: str, typed: Sequence[str], dry_run: bool = False) -> Recorded:
    if not reason.strip():
        raise ConfigError("--reason is empty. Say why the port needs this edit.")
    memo, again = Memo(), Stage(folder).is_in_use()

    def decide(disk: Folder) -> tuple[Plan, Recorded]:
        done = _decide(disk, start, reason, typed, again, memo)
        return done.plan or Plan(done.spec, (), tuple(done.findings), (), (), {}, {}, False), done

    planned, done = carry_out(folder, decide, dry_run, memo)
    said = {notice.path for notice in done.notices}
    notices = (*done.notices, *[notice for notice in planned.notices if notice.path not in said])
    return replace(done, findings=planned.findings, notices=notices, plan=planned if done.plan else None)


def _decide(disk: Folder, start: Path, reason: str, typed: Sequence[str], again: bool, memo: Memo) -> Recorded:
    verdict = verify(disk, memo)
    spec, snapshot, rendered = verdict.spec, verdict.snapshot, verdict.rendered
    if snapshot is None or rendered is None:
        return Recorded(spec, verdict.findings)
    if rendered.findings:
        return Recorded(spec, rendered.findings)
    records = read_records(disk, memo)
    choice = choose(disk, start, spec, rendered, records, typed, again)
    if choice.refusals or not (choice.edits or paths.JOURNAL in records.journal):
        return Recorded(spec, choice.refusals, choice.notices)

    shape = reshaped(Shape(disk, snapshot, memo, spec, rendered, choice.edits), choice.renames)
    if conflicts := list(conflict_markers(shape.edits)):
        return Recorded(spec, conflicts, choice.notices)
    added, ids = declarations_for(shape.edits, reason, Overlay(disk, shape.written), shape.spec, shape.rendered)
    written = {**shape.written, **added}
    after = load_spec(Overlay(disk, written), memo)
    _refuse_inexact(choice.edits, render_once(after, snapshot, memo))
    # The maintainer has seen what the new deltas hide, and what the others hid before.
    unseen = {finding.delta for finding in verdict.findings if finding.code is Code.STALE_BASELINE}
    accept = [delta.id for delta in after.deltas if delta.baselined and delta.id not in unseen]
    planned = plan_sync(disk, after, snapshot, Options(accept=accept, spare=True), memo, written)
    planned = replace(planned, displaced={**planned.displaced, **_losing_words(planned, spec, ids)})
    return Recorded(after, planned.findings, choice.notices, [edit.path for edit in choice.edits], ids, planned)


def _refuse_inexact(edits: Sequence[Difference], after: Rendered) -> None:
    for edit in edits:
        item = after.files.get(edit.path)
        if item and item.file != edit.found:
            raise PortError(f"{edit.path} cannot be recorded exactly. Nothing was written. Declare this edit by hand.")


def _losing_words(planned: Plan, before: Spec, new: Sequence[str]) -> Tree:
    """The delta files that lose a delta, and the sources that lose a word, as they are now."""
    staying = {delta.id for delta in planned.spec.deltas}.difference(new)
    topics = {delta.place.file for delta in before.deltas if delta.id not in staying}
    sources = {path for delta in before.deltas for path in delta.sources}

    def loses(path: str, old: File, now: File | None) -> bool:
        if path not in sources:
            return path in topics
        return now is None or not Counter(old.data.split()) <= Counter(now.data.split())

    return {it.path: it.old for it in planned.changes if it.old and loses(it.path, it.old, it.new)}
