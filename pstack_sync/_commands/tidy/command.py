"""Whether a port can be tidied, and what a tidy did."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.workspace import Folder, open_port
from pstack_sync._commands.record.reshape import Shape
from pstack_sync._commands.sync_upstream.settle import carry_out, no_plan, plan_sync
from pstack_sync._commands.tidy.passes import Passes
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.lock import Lock
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.plan.displaced import losing_words
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Change
from pstack_sync._values.files import File, Tree
from pstack_sync._values.memo import Memo
from pstack_sync._values.result import Result


@dataclass(frozen=True, kw_only=True)
class TidyResult(Result):
    dry_run: bool
    before: tuple[str, ...]
    deltas: tuple[str, ...]
    """The ids, as they were and as they are."""
    changes: tuple[Change, ...]

    def _fields(self) -> dict[str, object]:
        return {"before": self.before, "deltas": self.deltas, "changes": [it.as_json() for it in self.changes]}


def tidy(start: Path, dry_run: bool) -> TidyResult:
    folder, memo = open_port(start), Memo()
    planned, before = carry_out(folder, lambda disk: _decide(disk, memo), dry_run, memo)
    return TidyResult(
        findings=planned.findings,
        notices=planned.notices,
        root=folder.root,
        output=before.output,
        dry_run=dry_run,
        before=tuple(delta.id for delta in before.own()),
        deltas=tuple(delta.id for delta in planned.spec.own()),
        changes=planned.changes,
    )


def _decide(disk: Folder, memo: Memo) -> tuple[Plan, Spec]:
    verdict, lock = verify(disk, memo), read_records(disk, memo).lock
    spec, snapshot, rendered = verdict.spec, verdict.snapshot, verdict.rendered
    if not (snapshot and rendered and lock):
        return no_plan(spec, verdict.findings), spec
    fresh = [delta for delta in spec.deltas if lock.deltas.get(delta.id, [None])[0] != delta.digest]
    today = dict(_as_locked(disk, spec, rendered, lock))
    # A port that fails for another cause than a new rule has no output that is known to be right.
    only_rules = fresh and all(it.is_rule and not it.drops_files for it in fresh) and lock.followed == spec.followed.rev
    if verdict.findings and not (only_rules and _waits_for_tidy(today, rendered, lock)):
        return no_plan(spec, verdict.findings), spec

    passes = Passes(Shape(disk, snapshot, memo, spec, rendered, ()), today)
    shape = passes.run([delta.id for delta in fresh])
    known = {delta.identity for delta in spec.deltas}
    new = [delta.id for delta in shape.spec.deltas if delta.identity not in known]
    # The output lacks the same words of upstream's as before, whichever delta now hides them.
    accept = [delta.id for delta in shape.spec.deltas if delta.baselined]
    planned = plan_sync(disk, shape.spec, snapshot, Options(accept=accept), memo, shape.written)
    if planned.findings:
        return no_plan(spec, planned.findings), spec
    displaced = {**planned.displaced, **losing_words(planned, spec, new)}
    return replace(planned, displaced=displaced, notices=tuple(passes.notices())), spec


def _as_locked(disk: Folder, spec: Spec, rendered: Rendered, lock: Lock) -> Iterator[tuple[str, File]]:
    """The output files that are as the last sync wrote them."""
    for path in rendered.files:
        file = disk.read(at := paths.join(spec.output, path))
        if file and file.fingerprint == lock.fingerprints.get(at):
            yield path, file


def _waits_for_tidy(today: Tree, rendered: Rendered, lock: Lock) -> bool:
    """Where every delta fits, a new rule that changes the output only needs a sync."""
    is_whole = len(today) == len(rendered.files) == len(lock.fingerprints)
    differing = [item for path, item in rendered.files.items() if item.file != today.get(path)]
    return is_whole and all(item.upstream for item in differing) and bool(rendered.findings or not differing)
