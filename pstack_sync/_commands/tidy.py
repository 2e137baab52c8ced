"""`tidy`: rewrite the deltas as fewer and more general deltas that render the same bytes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import rules_for
from pstack_sync._adapters.declarations.write import DeltaFiles
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.lock import Lock, read_records
from pstack_sync._core.plan import Options, Plan, with_backups
from pstack_sync._core.provenance import text_of
from pstack_sync._core.reconcile.decisions import restate
from pstack_sync._core.reconcile.draft import KEEPS_TEXT, REJECTED, Label
from pstack_sync._core.reconcile.engine import Policy, Reconciled, reconcile
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.reconcile.refit import refit_for_rules
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._core.verify import Verdict
from pstack_sync._services.sync import apply_plan, no_plan, plan_sync
from pstack_sync._services.verify import verify
from pstack_sync._text.diff import marked_words
from pstack_sync._values import paths
from pstack_sync._values.files import Change, File, Tree
from pstack_sync._values.findings import Code, Finding, Result, plural
from pstack_sync._values.memo import Memo

_MOST_NAMED = 12


@dataclass(frozen=True, kw_only=True)
class TidyResult(Result):
    dry_run: bool
    before: tuple[str, ...]
    deltas: tuple[str, ...]
    """The ids, as they were and as they are."""
    changes: tuple[Change, ...]

    def _fields(self) -> dict[str, object]:
        return {"before": self.before, "deltas": self.deltas, "changes": [change.as_json() for change in self.changes]}


def tidy(start: Path, dry_run: bool) -> TidyResult:
    folder, memo = open_port(start), Memo()

    def decide(disk: Folder) -> tuple[Plan, TidyResult]:
        verdict = verify(disk, memo)
        planned = _plan(disk, verdict, memo)
        return planned, TidyResult(
            findings=planned.findings,
            notices=planned.notices,
            root=folder.root,
            output=verdict.spec.output,
            dry_run=dry_run,
            before=tuple(delta.id for delta in verdict.spec.own()),
            deltas=tuple(delta.id for delta in planned.spec.own()),
            changes=planned.changes,
        )

    return apply_plan(folder, decide, dry_run, memo)


def _plan(disk: Folder, verdict: Verdict, memo: Memo) -> Plan:
    spec, snapshot, rendered, lock = verdict.spec, verdict.snapshot, verdict.rendered, read_records(disk, memo).lock
    if not (snapshot and rendered and lock):
        return no_plan(spec, verdict.findings)
    fresh = [delta for delta in spec.deltas if lock.deltas.get(delta.id, [None])[0] != delta.digest]
    output, known = dict(_as_locked(disk, spec, rendered, lock)), {*spec.top.drop, *[delta.id for delta in spec.deltas]}
    deleted = [name for name, (_, hits) in lock.deltas.items() if name not in known and sum(hits.values()) > 1]
    if deleted and not fresh and _is_only_behind(output, rendered, lock) and not lock.moved_pin(spec):
        return _plan_restating(disk, spec, PendingPort.of(DeltaFiles(), disk, snapshot, memo, {}), output, deleted)
    # A port that fails for another cause than a new rule has no output that is known to be right.
    if verdict.findings and not (_are_new_rules(fresh, spec, lock) and _waits_for_tidy(output, rendered, lock)):
        return no_plan(spec, verdict.findings)
    port = PendingPort.of(DeltaFiles(), disk, snapshot, memo, {})
    refit = refit_for_rules(port, [delta.id for delta in fresh], output) if fresh else None
    done = reconcile(port, output, Policy(refit, label=Label(KEEPS_TEXT), simplify=True, flagged=rules_for(spec)))
    return _plan_rewrite(disk, spec, done)


def _plan_rewrite(disk: Folder, before: Spec, done: Reconciled) -> Plan:
    decided = list(_decisions(before, done))
    return _planned(
        disk, before, done.port, [*decided, *_folds(before, done.port, {notice.delta for notice in decided})]
    )


def _plan_restating(disk: Folder, before: Spec, port: PendingPort, output: Tree, deleted: Sequence[str]) -> Plan:
    """Plan named deltas for the edits of the rules that were deleted by hand since the last sync."""
    port = restate(port, output, deleted[0])
    new = [delta.id for delta in port.spec.deltas if delta.id.startswith(REJECTED + deleted[0])]
    message = (
        f"{_listed(deleted)} is deleted, and tidy never changes the output, so {plural(len(new), 'named delta')} "
        "took over. To drop the edits too, use `review --revert`."
    )
    return _planned(disk, before, port, [Finding(Code.RULE, None, message, detail=_listed(new) or None)])


def _planned(disk: Folder, before: Spec, port: PendingPort, notices: Sequence[Finding]) -> Plan:
    known = {delta.identity for delta in before.deltas}
    # The output lacks the same words of upstream's as before, whichever delta now hides those words.
    accept = [delta.id for delta in port.spec.deltas if delta.baselined]
    planned = plan_sync(disk, port.spec, port.snapshot, Options(accept=accept), port.memo, port.written)
    if planned.findings:
        return no_plan(before, planned.findings)
    planned = with_backups(planned, before, [delta.id for delta in port.spec.deltas if delta.identity not in known])
    return replace(planned, notices=tuple(notices))


def _are_new_rules(fresh: Sequence[Delta], spec: Spec, lock: Lock) -> bool:
    only_rules = all(delta.is_rule and not delta.drops_files for delta in fresh)
    return bool(fresh) and only_rules and not lock.moved_pin(spec)


def _as_locked(disk: Folder, spec: Spec, rendered: Rendered, lock: Lock) -> Iterator[tuple[str, File]]:
    """Yield the output files that are as the last sync wrote them."""
    for path in rendered.files:
        file = disk.read(at := paths.join(spec.output, path))
        if file and file.fingerprint == lock.fingerprints.get(at):
            yield path, file


def _is_only_behind(output: Tree, rendered: Rendered, lock: Lock) -> bool:
    """Tell whether the output is as the last sync wrote it, and differs from the render only in upstream's files."""
    is_whole = len(output) == len(rendered.files) == len(lock.fingerprints)
    return is_whole and all(item.upstream for path, item in rendered.files.items() if item.file != output.get(path))


def _waits_for_tidy(output: Tree, rendered: Rendered, lock: Lock) -> bool:
    """Tell whether only new rules keep the port from verifying. If every delta fits, a sync is all that is needed."""
    differs = any(item.file != output.get(path) for path, item in rendered.files.items())
    return _is_only_behind(output, rendered, lock) and bool(rendered.findings or not differs)


def _decisions(before: Spec, done: Reconciled) -> Iterator[Finding]:
    """Yield a notice for each delta that was rewritten or retired, and for each text that is kept from a new rule."""
    for delta in before.deltas:
        if (now := done.rewrites.get(delta.id, [delta])) != [delta]:
            message = f"{delta.id} is {'rewritten' if now else 'retired'}: a new rule takes its text."
            yield Finding(Code.RULE if now else Code.RETIRED, None, message, delta=delta.id)
    for path, (with_rule, kept) in done.declared.items():
        ids = [name for name in done.port.rendered.files[path].deltas() if name in done.new_ids]
        message = f"A new rule would change this file too. To let it, delete {_listed(ids)}, and sync."
        words = marked_words(text_of(kept) or "", text_of(with_rule) or "", 5)
        yield Finding(Code.RULE, path, message, detail="\n".join(words))
    for name, files in done.idle:
        where = f" for {_listed(list(files))}" if files else ""
        message = f"{name} is retired{where}: other deltas undo its edit, or make it too."
        yield Finding(Code.RETIRED, None, message, delta=name)


def _folds(before: Spec, port: PendingPort, mentioned: Collection[str | None]) -> Iterator[Finding]:
    old, now = ({delta.identity: delta for delta in spec.deltas} for spec in (before, port.spec))
    gone = [delta.id for key, delta in old.items() if key not in now and delta.id not in mentioned]
    new = [delta for key, delta in now.items() if key not in old and delta.reason != KEEPS_TEXT]
    if gone:
        ids = f"- {_listed(gone)}\n+ {_listed([delta.id for delta in new])}"
        yield Finding(Code.MERGED, None, f"Folded {plural(len(gone), 'delta')} into {len(new):,}.", detail=ids)
    old_rules = {(delta.id, delta.files) for delta in before.deltas}  # an old rule may only have a new count
    yield from (_new_rule(delta, port) for delta in new if delta.is_rule and (delta.id, delta.files) not in old_rules)


def _new_rule(rule: Delta, port: PendingPort) -> Finding:
    hits = port.rendered.matches[rule.id]
    what = f"is a new rule, with {plural(sum(hits.values()), 'hit')} in {plural(len(hits), 'file')}."
    keys = "\n".join(f"{key}: {rule.entry[key]}" for key in ("regex", "with") if key in rule.entry)
    return replace(rule.finding(Code.RULE, None, what), detail=keys)


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMED])
    return f"{shown} and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else shown
