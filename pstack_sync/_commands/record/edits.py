"""A record, as the list of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.stage import Stage
from pstack_sync._commands.record.choice import choose
from pstack_sync._commands.record.declarations import declarations_for
from pstack_sync._commands.record.naming import Naming
from pstack_sync._commands.record.reshape import Shape, reshaped
from pstack_sync._commands.sync_upstream.settle import carry_out, no_plan, plan_sync
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.merge import markers
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.plan.displaced import losing_words
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Change
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_ATTRIBUTES = f"{paths.BASELINES}/.gitattributes"


@dataclass(frozen=True)
class Recorded:
    spec: Spec
    findings: Sequence[Finding] = ()
    notices: Sequence[Finding] = ()
    files: Sequence[str] = ()
    deltas: Sequence[str] = ()
    plan: Plan | None = None


def record(
    folder: Folder, start: Path, reason: str, typed: Sequence[str], dry_run: bool = False, naming: Naming | None = None
) -> Recorded:
    if not reason.strip():
        raise ConfigError("--reason is empty. Say why the port needs this edit.")
    memo, again = Memo(), Stage(folder).is_in_use()

    def decide(disk: Folder) -> tuple[Plan, Recorded]:
        done = _decide(disk, start, reason, typed, naming or Naming(), again, memo)
        return done.plan or no_plan(done.spec, done.findings), done

    planned, done = carry_out(folder, decide, dry_run, memo)
    said = {notice.path for notice in done.notices}
    notices = (*done.notices, *[notice for notice in planned.notices if notice.path not in said])
    return replace(done, findings=planned.findings, notices=notices, plan=planned if done.plan else None)


def _decide(
    disk: Folder, start: Path, reason: str, typed: Sequence[str], naming: Naming, again: bool, memo: Memo
) -> Recorded:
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
    if conflicts := list(markers.left_in(shape.edits)):
        return Recorded(spec, conflicts, choice.notices)
    shape, ids = declared(shape, reason, naming)
    after, written = shape.spec, shape.written
    # The maintainer has seen what the new deltas hide, and what the others hid before.
    unseen = {finding.delta for finding in verdict.findings if finding.code is Code.STALE_BASELINE}
    accept = [delta.id for delta in after.deltas if delta.baselined and delta.id not in unseen]
    planned = plan_sync(disk, after, snapshot, Options(accept=accept, spare=True), memo, written)
    displaced = {**planned.displaced, **losing_words(planned, spec, ids)}
    planned = replace(planned, changes=(*_merge_attribute(disk, planned), *planned.changes), displaced=displaced)
    return Recorded(after, planned.findings, choice.notices, [edit.path for edit in choice.edits], ids, planned)


def declared(shape: Shape, reason: str, naming: Naming) -> tuple[Shape, list[str]]:
    """With deltas for all of its edits, and their ids."""
    added, ids = declarations_for(shape.edits, reason, shape.reader, shape.spec, shape.rendered, naming)
    after = shape.with_files(added)
    inexact = [
        it.path
        for it in shape.edits
        if it.path in after.rendered.files and after.rendered.files[it.path].file != it.found
    ]
    if naming.to and (inexact or after.rendered.findings):
        raise ConfigError(f"Deltas that are read after {naming.to} need the same text. Name a later file with --to.")
    if inexact:
        raise PortError(f"{inexact[0]} cannot be recorded exactly. Nothing was written. Declare this edit by hand.")
    return after, ids


def _merge_attribute(disk: Folder, planned: Plan) -> list[Change]:
    """Two branches add their baselines at the same line. Git is told to keep both."""
    needed = any(it.path == paths.ACCEPTED and it.old for it in planned.changes) and not disk.read(_ATTRIBUTES)
    return [Change(_ATTRIBUTES, None, File(b"accepted.json merge=union\n"))] if needed else []
