"""One attempt at a merge, in memory: what the port would become, and what a person must decide first."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from pstack_sync._adapters.declarations.hosts import rules_for
from pstack_sync._adapters.declarations.write import with_allowances
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.host import Allowance
from pstack_sync._core.merge.moved import follow_moved_files
from pstack_sync._core.merge.open_merge import OpenMerge
from pstack_sync._core.merge.port import MergeInput, PortMerge, for_the_old_text
from pstack_sync._core.plan import Options, Plan, with_backups
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.render import render, render_once
from pstack_sync._services.sync import plan_sync
from pstack_sync._services.update import bases
from pstack_sync._services.update.loading import new_load_faults
from pstack_sync._services.update.merged import MergedPort, hand_edits, merge_port, place_of, resolved
from pstack_sync._services.update.move import PinMove, UpdateRequest, UpdateResult, changed_powers, file_changes
from pstack_sync._services.update.notices import (
    changed_words,
    decisions,
    kept_changes,
    lost_hit_notices,
    new_hit_findings,
    retired_allowance,
    swallowed_words,
    update_notices,
)
from pstack_sync._services.update.questions import (
    changed_counts,
    fix_for_unmapped,
    follow_questions,
    new_faults,
    new_piisms,
    unless_only_moved,
    unmapped_by_folder,
)
from pstack_sync._services.update.working_copy import plan_finishing, plan_markers, plan_opening
from pstack_sync._values.files import Writes
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

IN_THE_TEXT = (Code.PIISM, Code.HIDDEN_TEXT)
_IN_THE_WAY = (Code.EDITED, Code.MODE, Code.UNDECLARED)


@dataclass(frozen=True)
class Attempt:
    move: PinMove
    merge: PortMerge
    draft: MergedPort
    """The merge without the maintainer's edits of the output."""
    done: MergedPort
    edits: Writes
    shown: Plan
    """Writes the output with its markers."""
    plan: Plan
    """Finishes the merge, unless it has findings."""
    idle: Sequence[Allowance] = ()
    """The allowances that the merge retires."""
    is_blocked: bool = False
    """Hand edits from before the merge stand in its way."""

    def described(self, request: UpdateRequest, planned: Plan) -> tuple[Plan, UpdateResult]:
        """Describe the update that `planned` makes, with one status for each file."""
        move, rendered = self.move, self.done.port.rendered
        merged = [file.file.path for file in self.merge.files if file.old.text != file.new.text]
        asked = {finding.path for finding in planned.findings}
        files = file_changes(replace(move, after=rendered), merged, asked)
        notices = () if self.is_blocked else (*planned.notices, *update_notices(move, rendered, files))
        stopping = {finding.text for finding in planned.findings if finding.code is Code.PIISM}
        notices = tuple(
            notice for notice in notices if notice.code is not Code.NEW_VOCABULARY or notice.text not in stopping
        )
        result = request.result_of(move, replace(planned, notices=notices), files, changed_words(move, rendered))
        return planned, replace(result, can_run=tuple(changed_powers(move, rendered)))


def attempt(
    disk: Folder, move: PinMove, state: OpenMerge, reason: str | None, memo: Memo, staying: Collection[str] = ()
) -> Attempt:
    """Merge in memory.

    `move.disk` has the output from before the merge. The deltas in `staying` follow no moved file.
    """
    step = _merge_input(move, state, staying, memo)
    merge = PortMerge(step, render_once(step.after, move.new, memo), move.maybe_moved, memo)
    done = draft = merge_port(move, merge, {}, memo)
    unresolved: list[Finding] = []
    if edits := hand_edits(disk, state.written, draft):
        done, unresolved = resolved(move, merge, draft, edits, reason, memo)
    shown = plan_markers(move, done)
    # A sync only mentions a file with no source, but a finished merge must verify.
    if blocked := tuple(finding for finding in (*shown.findings, *shown.notices) if finding.code in _IN_THE_WAY):
        return Attempt(move, merge, draft, done, edits, shown, replace(shown, findings=blocked), is_blocked=True)

    scanned, unread = new_piisms(move, shown, memo)
    piisms, inherited = bases.own_piisms(scanned, move, memo)
    idle = _idle_allowances(done.port, piisms)
    port = done.port.with_files(with_allowances(done.port.reader, done.port.spec, dict.fromkeys(idle)))
    planned = _sync(disk, port, merge, state, memo)
    unconfirmed, confirmed = new_hit_findings(move, merge, state.accept, edits)
    broken, broken_by_hand = new_faults(merge, draft, done, state.accept)
    findings = (
        *[finding for listed in done.conflicts.values() for _, finding in listed],
        *unresolved,
        *broken,
        *follow_questions(move, merge, done, state.accept, edits),
        *unconfirmed,
        *_about_declarations(unless_only_moved(planned.findings, move, port.rendered), move, merge),
        *_outside_conflicts(piisms, done, unresolved),
        *[fault for fault in new_load_faults(move, port.rendered, state.accept) if fault.path not in done.conflicts],
    )
    in_conflict = [finding for finding in findings if finding.code is Code.CONFLICT]
    notices = (
        *broken_by_hand,
        *kept_changes(move, merge),
        *decisions(move, merge, done.rewrites, in_conflict),
        *map(retired_allowance, idle),
        *lost_hit_notices(move, merge),
        *swallowed_words(move, merge, port.rendered, {finding.path for finding in in_conflict}),
        *confirmed,
        *changed_counts(move),
        *inherited,
        *unread,
        *[notice for notice in planned.notices if notice.code is not Code.COUNT],
    )
    return Attempt(move, merge, draft, done, edits, shown, replace(planned, findings=findings, notices=notices), idle)


def finished_or_open(disk: Folder, tried: Attempt, state: OpenMerge) -> Plan:
    """Return the plan that finishes the merge, or else the plan that leaves it open with the output to edit."""
    planned, before = tried.plan, tried.move.spec
    if tried.is_blocked:
        return planned
    if planned.findings:
        return plan_opening(disk, planned, state, tried.shown, tried.draft)
    topics = {allowance.place.file for allowance in tried.idle}
    lost = {change.path: change.old for change in planned.changes if change.old and change.path in topics}
    planned = with_backups(planned, before, list(_cut_down(tried)))
    return plan_finishing(disk, replace(planned, displaced={**planned.displaced, **lost}), state, tried.edits)


def _merge_input(move: PinMove, state: OpenMerge, staying: Collection[str], memo: Memo) -> MergeInput:
    known = {identity.partition(" ")[2] for identity in state.settled}
    changed = [delta for delta in move.spec.own() if delta.identity not in state.settled]
    # A rule that was only corrected keeps its turn on the old text, where later deltas may need its words.
    fresh = {delta.id for delta in changed if not (delta.is_rule and delta.id in known and not delta.drops_files)}
    earlier = for_the_old_text(move.earlier or move.spec, fresh)
    if any(delta.is_rule and delta.id not in fresh for delta in changed):
        # Its correction may have taken the anchor of a named delta, which is then the maintainer's to correct too.
        edits = earlier.with_deltas(delta for delta in earlier.deltas if not delta.template or delta.inherited)
        stale = {
            finding.delta for finding in render(edits, move.old, memo).findings if finding.code is Code.STALE_DELTA
        }
        fresh |= {delta.id for delta in earlier.own() if delta.id in stale and not delta.is_rule}
    files = move.old_files, move.new_files, move.moved
    step = MergeInput(earlier, move.spec, *files, fresh, rules_for(move.spec), state.always)
    return follow_moved_files(step, move.renames, {*fresh, *staying})


def _idle_allowances(port: PendingPort, piisms: Sequence[Finding]) -> list[Allowance]:
    """Return the allowances to retire. An allowance that is new, or that waits for a mount, stays."""
    stale = {(finding.declared, finding.text) for finding in piisms if finding.code is Code.STALE_ALLOW}
    waits = any(finding.code is Code.UNMAPPED for finding in port.rendered.findings)
    return [allowance for allowance in port.spec.allow if (allowance.place, allowance.text) in stale and not waits]


def _sync(disk: Folder, port: PendingPort, merge: PortMerge, state: OpenMerge, memo: Memo) -> Plan:
    """Plan the sync. The merge has shown what rewritten deltas hide, but not what a rule or a binary override hides."""
    unread = {*merge.step.fresh, *[delta.id for delta, _ in merge.unmerged]}
    hiding = [delta for delta in port.spec.deltas if delta.baselined]
    answered = {*state.accept, *[delta.id for delta in hiding if delta.owns_passage and not delta.inherited]}
    accept = [delta.id for delta in hiding if delta.id in answered or not (delta.is_fixed or delta.id in unread)]
    restored = {path: state.before.get(path) for path in state.written}
    return plan_sync(disk, port.spec, port.snapshot, Options(accept=accept), memo, port.written, as_if=restored)


def _cut_down(tried: Attempt) -> Iterator[str]:
    """Yield the deltas that keep their ids and may lose words of their own, or become less general."""
    for file in tried.merge.files:
        if place_of(file, tried.move) in tried.edits:
            yield from file.file.intents
        for hunk in file.texts.hunks:
            yield from (delta.id for _, _, in_ours in hunk.retired for delta in file.authors(in_ours))
    for delta in tried.move.spec.own():
        rewritten = tried.done.rewrites.get(delta.id, [delta])
        if delta.by_shape and any({**new.entry, "files": ()} != {**delta.entry, "files": ()} for new in rewritten):
            yield delta.id


def _about_declarations(findings: Sequence[Finding], move: PinMove, merge: PortMerge) -> Iterator[Finding]:
    """Point findings at the lines of the topic files on disk, which an open merge leaves unchanged."""
    unmounted = {finding.path for finding in findings if finding.code is Code.UNMAPPED}
    declared, unmerged = {delta.id: delta for delta in move.spec.own()}, {delta.id for delta, _ in merge.unmerged}
    for finding in unmapped_by_folder(findings, move):
        delta = declared.get(finding.delta or "")
        if delta and finding.declared:
            finding = finding.declared_at(delta.place)
        if finding.code is Code.UNMAPPED:
            yield replace(finding, fix=fix_for_unmapped(move, finding, mount=True))
        elif delta and delta.id in unmerged:
            stays = finding.code is Code.STALE_BASELINE
            step = f"Keep or replace {delta.top}, then pass --accept {delta.id}." if stays else "Delete the delta."
            what = f"replaces a file that is not text, and that upstream {'changed' if stays else 'deleted'}. {step}"
            yield delta.finding(Code.CONFLICT, finding.path, what)
        elif finding.path not in unmounted and finding.code not in _IN_THE_WAY:
            yield finding


def _outside_conflicts(piisms: Sequence[Finding], done: MergedPort, others: Sequence[Finding]) -> Iterator[Finding]:
    unresolved = {finding.path for finding in others if finding.code is Code.CONFLICT}
    for finding in piisms:
        inside = any(finding.line in lines for lines, _ in done.conflicts.get(finding.path or "", ()))
        # The merge retires an allowance. A rule in `provides` belongs to the ledger, which is the maintainer's.
        unused = finding.code is Code.STALE_ALLOW and finding.rule
        if unused or (finding.code in IN_THE_TEXT and not inside and finding.path not in unresolved):
            yield finding
