"""One try at a merge: a plan that finishes it, or one that leaves it open with the output to edit."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pstack_sync._adapters.declarations.revisions import with_allowances
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream.settle import plan_sync
from pstack_sync._commands.update import asking, bases, fixes
from pstack_sync._commands.update.merging.by_hand import hand_edits, resolved
from pstack_sync._commands.update.merging.carry import Carried, carry, place_of
from pstack_sync._commands.update.merging.decisions import decisions, retired_allowance
from pstack_sync._commands.update.merging.showing import finishing, opening, showing
from pstack_sync._commands.update.move import Updated
from pstack_sync._commands.update.new_piisms import new_piisms
from pstack_sync._commands.update.news import changed_words, news
from pstack_sync._commands.update.target import Move
from pstack_sync._core.merge.open_merge import OpenMerge
from pstack_sync._core.merge.port import PortMerge, step_of
from pstack_sync._core.piisms import stale_allowance
from pstack_sync._core.plan import Options
from pstack_sync._core.plan.displaced import losing_words
from pstack_sync._core.render import render_once
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_IN_THE_WAY = (Code.EDITED, Code.MODE, Code.UNDECLARED)


def attempt(disk: Folder, move: Move, state: OpenMerge, reason: str | None, memo: Memo) -> Updated:
    """`move.sides.disk` has the output as it was before the merge, and the declarations as they are."""
    sides = move.sides
    fresh = {delta.id for delta in sides.spec.own() if delta.identity not in state.settled}
    step = step_of(sides.spec, sides.old_files, sides.new_files, move.moved, fresh, sides.earlier)
    merge = PortMerge(step, render_once(step.after, sides.new, memo), memo)
    done = draft = carry(move, merge, {}, memo)
    found: list[Finding] = []
    if edits := hand_edits(disk, state.written, draft):
        done, found = resolved(move, merge, draft, edits, reason, memo)
    shown = showing(move, done)
    if blocked := [finding for finding in shown.findings if finding.code in _IN_THE_WAY]:
        return Updated.of(move, replace(shown, findings=tuple(blocked), notices=(), changes=()))

    piisms, inherited = bases.own_piisms(new_piisms(sides, move.files, shown, memo), sides, memo)
    stale = {finding.message for finding in piisms if finding.code is Code.STALE_ALLOW}
    # An allowance that the maintainer has just written, or that waits for a mount, is not upstream's to retire.
    waits = any(finding.code is Code.UNMAPPED for finding in done.shape.rendered.findings)
    idle = [it for it in done.shape.spec.allow if stale_allowance(it).message in stale and not waits]
    shape = done.shape.with_files(with_allowances(done.shape.reader, done.shape.spec, dict.fromkeys(idle)))

    # The merge has shown every word that a rewritten delta hides. It has not read a rule's, or a binary file's.
    unread = fresh | {delta.id for delta, _ in merge.unmerged}
    hiding = [delta for delta in shape.spec.deltas if delta.baselined]
    accept = [it.id for it in hiding if it.id in state.accept or not (it.is_fixed or it.id in unread)]
    restored = {path: state.before.get(path) for path in state.written}
    planned = plan_sync(disk, shape.spec, sides.new, Options(accept=accept), memo, shape.written, as_if=restored)
    findings = (
        *[finding for listed in done.conflicts.values() for _, finding in listed],
        *found,
        *_about_declarations(asking.unless_only_moved(planned.findings, move, shape.rendered), move, merge),
        *_outside_conflicts(piisms, done, found),
    )
    notices = (
        *decisions(move, merge, done.rewrites),
        *map(retired_allowance, idle),
        *inherited,
        *news(move, shape.rendered),
        *[it for it in planned.notices if it.code is not Code.COUNT],
    )
    planned = replace(planned, findings=findings, notices=notices)
    if findings:
        planned = opening(disk, planned, state, shown, draft)
    else:
        lost = losing_words(planned, sides.spec, _cut_down(move, merge, edits))
        planned = replace(planned, displaced={**planned.displaced, **lost})
        planned = finishing(disk, planned, state, edits)
    return Updated.of(move, planned, changed_words(move, shape.rendered))


def _cut_down(move: Move, merge: PortMerge, edited: Collection[str]) -> list[str]:
    """The deltas that may keep their ids and lose some of their own words."""
    by_hand = [name for file in merge.files if place_of(file, move) in edited for name in file.file.meant]
    return by_hand + [delta.id for file in merge.files for deltas in file.owners.values() for delta in deltas]


def _about_declarations(findings: Sequence[Finding], move: Move, merge: PortMerge) -> Iterator[Finding]:
    """They name the lines of the files on disk, which an open merge leaves as they are."""
    sides, origins = move.sides, {new: old for old, new in move.moved.items()}
    homeless = {finding.path for finding in findings if finding.code is Code.UNMAPPED}
    declared, unmerged = {it.id: it for it in sides.spec.own()}, {delta.id for delta, _ in merge.unmerged}
    for finding in asking.by_folder(findings, sides):
        delta = declared.get(finding.delta or "")
        if delta and finding.declared:
            message = finding.message.replace(str(finding.declared), str(delta.place), 1)
            finding = replace(finding, message=message, declared=delta.place)
        if finding.code is Code.UNMAPPED:
            files = finding.detail.split("\n") if finding.detail else [finding.path or ""]
            yield replace(finding, fix=fixes.for_homeless(sides, files, origins, mount=True))
        elif delta and delta.id in unmerged:
            stays = finding.code is Code.STALE_BASELINE
            step = f"Keep or replace {delta.top}, then pass --accept {delta.id}." if stays else "Delete the delta."
            what = f"replaces a file that is not text, and that upstream {'changed' if stays else 'deleted'}. {step}"
            yield delta.finding(Code.CONFLICT, finding.path, what)
        elif finding.path not in homeless and finding.code not in _IN_THE_WAY:
            yield finding


def _outside_conflicts(piisms: Sequence[Finding], done: Carried, others: Sequence[Finding]) -> Iterator[Finding]:
    unresolved = {finding.path for finding in others if finding.code is Code.CONFLICT}
    for finding in piisms:
        inside = any(finding.line in lines for lines, _ in done.conflicts.get(finding.path or "", ()))
        # The merge retires an allowance. A rule in `provides` belongs to the ledger, which is the maintainer's.
        unused = finding.code is Code.STALE_ALLOW and finding.rule
        if unused or (finding.code is Code.PIISM and not inside and finding.path not in unresolved):
            yield finding
