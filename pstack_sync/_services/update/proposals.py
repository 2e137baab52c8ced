"""Plain `update`: each change that a merge would make to the deltas, as a question with a proposed answer."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.merge.port import FileMerge
from pstack_sync._core.piisms import stale_allowance
from pstack_sync._core.plan import Options, Plan
from pstack_sync._services.sync import plan_sync
from pstack_sync._services.update import bases
from pstack_sync._services.update.attempt import IN_THE_TEXT, Attempt
from pstack_sync._services.update.merged import three_texts
from pstack_sync._services.update.move import PinMove
from pstack_sync._services.update.questions import fix_for_delta, fix_for_piism, fix_for_unmapped, unless_only_moved
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_USE_MERGE = "# Settle that in the text, with update --merge."


def with_questions(disk: Folder, tried: Attempt, accept: Collection[str], memo: Memo) -> Plan:
    """Return the merge's plan if that changes no declaration but the pin. Otherwise the plan has questions."""
    move, planned = tried.move, tried.plan
    if tried.is_blocked:
        return planned
    baselined = [delta.id for delta in move.spec.deltas if delta.baselined and delta.id in accept]
    unmerged = plan_sync(disk, move.spec, move.new, Options(accept=baselined), memo, move.settings)
    misfits = unless_only_moved(unmerged.findings, move, move.after)
    questions = [
        *_about_folders(move),
        *_about_deltas(tried, misfits),
        *_about_allowances(tried),
        *[_with_fix(finding, tried) for finding in planned.findings if not _is_a_deltas_conflict(finding, move)],
        *bases.clashes(move, accept),
    ]
    rewritten = {change.path for change in planned.changes if paths.within(change.path, paths.DELTAS)}
    if not questions and (others := sorted(rewritten - move.settings.keys())):
        questions = [
            Finding(Code.STALE_DELTA, others[0], "The new text needs one more delta. Add --merge to write it.")
        ]
    # No delta follows a file or is retired, and nothing is merged unless the update is written.
    unsaid = (Code.MOVED, Code.MERGED, Code.RETIRED) if questions else (Code.MOVED,)
    counts = [notice for notice in unmerged.notices if notice.code is Code.COUNT]
    notices = [*[notice for notice in planned.notices if notice.code not in unsaid], *counts]
    return replace(planned, findings=tuple(questions), notices=tuple(notices))


def _is_a_deltas_conflict(finding: Finding, move: PinMove) -> bool:
    return finding.code is Code.CONFLICT and any(delta.id == finding.delta for delta in move.spec.own())


def _about_folders(move: PinMove) -> Iterator[Finding]:
    """Ask about renamed folders, since `port.yaml` is a declaration too."""
    for old, new in move.renames.items() if move.renames_settings else ():
        message = f"Upstream renamed {old} to {new}. Write the new name in deltas/port.yaml and in the deltas."
        yield Finding(Code.UNMAPPED, new, message, fix="# update --merge does that for you.")


def _about_deltas(tried: Attempt, misfits: Sequence[Finding]) -> Iterator[Finding]:
    """Ask about each delta that must change. `misfits` are the unchanged deltas' findings, which give the codes."""
    conflicts = [finding for finding in tried.plan.findings if finding.code is Code.CONFLICT]
    unsettled = {name for file in tried.merge.files if file.texts.conflicts() for name in file.file.intents}
    for delta in tried.move.spec.own():
        rewritten = tried.done.rewrites.get(delta.id, [delta])
        misfit = next((finding for finding in misfits if finding.delta == delta.id), None)
        asked = [finding for finding in conflicts if finding.delta == delta.id]
        for conflict in {conflict.path: conflict for conflict in reversed(asked)}.values():
            yield _instead_of_markers(conflict, delta, misfit)
        if not asked and [new.identity for new in rewritten] != [delta.identity]:
            question = _located(misfit or _still_fits(delta), delta, tried)
            yield replace(question, fix=_proposal(delta, rewritten, delta.id in unsettled))


def _proposal(delta: Delta, rewritten: Sequence[Delta], has_conflict: bool) -> str:
    if has_conflict:
        return f"# A file that {delta.id} edits has a conflict.\n{_USE_MERGE}"
    if delta.copied and rewritten and rewritten[0].copied != delta.copied:
        return f"# Bring what you want of the new text into {delta.top}, then add --accept."
    return fix_for_delta(delta, rewritten)


def _still_fits(delta: Delta) -> Finding:
    what = f"still applies, but no longer makes the same edit. Correct it; if it is right, pass --accept {delta.id}."
    return delta.finding(Code.STALE_DELTA, None, what)


def _instead_of_markers(conflict: Finding, delta: Delta, misfit: Finding | None) -> Finding:
    code = misfit.code if misfit else Code.STALE_DELTA
    if conflict.line is None:  # It has no markers, and says itself how to answer.
        return replace(conflict, code=code, declared=delta.place)
    question = replace(misfit or _still_fits(delta), path=conflict.path, detail=conflict.detail)
    return replace(question, fix=f"# This conflicts with the new text, so there is no proposal.\n{_USE_MERGE}")


def _located(question: Finding, delta: Delta, tried: Attempt) -> Finding:
    """Give a question the file where upstream has disturbed the delta, and the nearest lines that changed."""
    move = tried.move
    had, has = (side.matches.get(delta.id, {}) for side in (move.before, move.after))
    if old := next((old for old in had if old in move.moved and not delta.files.matches(move.moved[old])), None):
        return replace(question, path=move.place_of(move.moved[old]), detail=f"moved: {old} -> {move.moved[old]}")
    if files := [file for file in tried.merge.files if delta.id in file.file.intents and file.file.path]:
        file = min(files, key=lambda file: had.get(file.file.old_path or "") == has.get(file.file.path or ""))
        return replace(question, path=move.place_of(file.file.path or ""), detail=_nearest_changes(file, delta, move))
    differing = [path for path in sorted({*had, *has}) if had.get(path) != has.get(path)] or delta.files.named()
    return replace(question, path=question.path or next(map(move.place_of, differing), None))


def _nearest_changes(file: FileMerge, delta: Delta, move: PinMove) -> str | None:
    base, _, theirs, every = file.texts
    hunks = [hunk for hunk in every if base[slice(*hunk.base)] != theirs[slice(*hunk.theirs)]]
    near = [hunk for hunk in hunks if delta in file.authors(hunk.ours)] or ([] if file.kept else hunks)
    return "\n\n".join(three_texts(file, hunk, move.whose) for hunk in near[:3]) or None


def _about_allowances(tried: Attempt) -> Iterator[Finding]:
    yield from map(stale_allowance, tried.idle)
    for was, now in zip(tried.move.spec.allow, tried.done.port.spec.allow, strict=True):
        if was.files != now.files and now not in tried.idle:
            fix = f"# The file has moved. The allowance's files are now: {', '.join(now.files.patterns)}"
            yield replace(stale_allowance(was), fix=fix)


def _with_fix(finding: Finding, tried: Attempt) -> Finding:
    move, item = tried.move, tried.done.port.rendered.files.get(finding.path or "")
    if finding.code in IN_THE_TEXT and finding.line and item and item.upstream:
        return replace(finding, fix=fix_for_piism(item.upstream, finding.text or "", finding.rule or ""))
    if finding.code is Code.UNMAPPED:
        return replace(finding, fix=fix_for_unmapped(move, finding))
    return finding
