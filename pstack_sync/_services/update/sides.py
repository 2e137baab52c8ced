"""`--ours` and `--theirs`: one side of each conflict in some files of an open merge."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pstack_sync._adapters.declarations.write import DeltaFiles, at_format_3
from pstack_sync._adapters.workspace.folder import Folder, output_paths
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.merge.hunks import Settle, take_ours, take_theirs
from pstack_sync._core.merge.kept import overlaps
from pstack_sync._core.merge.open_merge import OpenMerge, changes_to, record_changes
from pstack_sync._core.merge.port import FileMerge
from pstack_sync._core.merge.sentences import Side
from pstack_sync._core.plan import Plan
from pstack_sync._core.provenance import text_of, with_text
from pstack_sync._core.reconcile.pending import Revision
from pstack_sync._services.sync import no_plan
from pstack_sync._services.update.attempt import Attempt
from pstack_sync._services.update.merged import place_of
from pstack_sync._services.update.move import Sides
from pstack_sync._services.update.notices import changed_sentences
from pstack_sync._text.edits import Edit, line_starts, splice
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Writes
from pstack_sync._values.findings import Code, Finding


def plan_settling(
    disk: Folder, start: Path, tried: Attempt, state: OpenMerge, sides: Sides
) -> tuple[Plan, tuple[str, ...]]:
    """Return the plan that writes the chosen sides, and the output paths that it settles."""
    spec = tried.move.spec
    files = {
        place: file
        for file in tried.merge.files
        if (place := place_of(file, tried.move)) in tried.draft.conflicts and place
    }
    ours, theirs = (_named(disk, start, tried, files, typed) for typed in (sides.ours, sides.theirs))
    for path in sorted(set(ours) & set(theirs)):
        raise ConfigError(f"{path} is named for both --ours and --theirs. Choose one side.")
    settled, displaced = dict[str, File | None](), {}
    for path, side in (dict.fromkeys(ours, take_ours) | dict.fromkeys(theirs, take_theirs)).items():
        at, found = paths.join(spec.output, path), disk.read(paths.join(spec.output, path))
        settled[at], overwrites = _with_side(files[path], path, tried, side)
        if overwrites and found and found != settled[at]:
            displaced[at] = found
    owners = {delta.id: delta for path in ours for delta in _owners(files[path]) if sides.always}
    state = state._replace(
        written={
            **state.written,
            **{paths.join(spec.output, path): tried.draft.shown[path] for path in (*ours, *theirs)},
        },
        sided=[*state.sided, *[(at, file.fingerprint) for at, file in settled.items() if file]],
        always=[*state.always, *owners],
    )
    waiting = [
        finding
        for finding in tried.plan.findings
        if finding.path not in (*ours, *theirs) or finding.code is not Code.CONFLICT
    ]
    changes = (
        *record_changes(disk, state),
        *changes_to(disk, {**_keeping(disk, tried, list(owners.values())), **settled}),
    )
    notices = (
        *[notice for path in ours for notice in _kept_out(files[path], path, tried, sides.always)],
        *[finding for finding in waiting if finding.code is Code.CONFLICT],
    )
    planned = replace(no_plan(spec), changes=changes, displaced=displaced, notices=notices, opens_or_aborts_merge=True)
    return planned, (*ours, *theirs)


def _named(disk: Folder, start: Path, tried: Attempt, files: Collection[str], typed: Sequence[str]) -> list[str]:
    found: dict[str, None] = {}
    for given in typed:
        tops = output_paths(disk, tried.move.spec.output, start, given)
        held = next((inside for top in tops if (inside := [path for path in files if paths.within(path, top)])), None)
        if held is None:
            asked = (finding for finding in tried.plan.findings if finding.code is Code.CONFLICT)
            advice = next((finding.message for finding in asked if finding.path in tops), None)
            advice = advice or f"These files have conflicts: {', '.join(sorted(files)[:20]) or 'none'}."
            raise ConfigError(f"{given} has no conflict with two sides in this merge. {advice}")
        found |= dict.fromkeys(held)
    return list(found)


def _with_side(file: FileMerge, path: str, tried: Attempt, side: Settle) -> tuple[File | None, bool]:
    """Return the file with one side of each conflict, and whether that overwrites an edit of the maintainer's.

    The maintainer's edits outside the conflicts stay.
    """
    shown, texts = tried.draft.shown[path], file.texts
    found = tried.edits.get(path, shown) or shown
    marked, edited = text_of(shown) or "", text_of(found)
    is_a_side = edited in (marked, texts.text(take_ours), texts.text(take_theirs))
    if not file.file.path and side is take_theirs:
        return None, not is_a_side
    starts = line_starts(marked)
    conflicts = [
        Edit(starts[lines.start - 1], starts[lines.stop - 1], texts.lines_of(hunk, side))
        for (lines, _), hunk in zip(tried.draft.conflicts[path], texts.conflicts(), strict=True)
    ]
    by_hand = [] if is_a_side or edited is None else Side(marked, edited).edits
    outside = [edit for edit in by_hand if not any(overlaps(edit[:2], conflict[:2]) for conflict in conflicts)]
    text = splice(marked, sorted([*conflicts, *outside]))
    return File(
        with_text(shown, text).data, found.mode if found.mode.regular else shown.mode
    ), edited is None or outside != by_hand


def _owners(file: FileMerge) -> list[Delta]:
    """Return the deltas behind a file's conflicts. A file that upstream has deleted becomes the port's own anyway."""
    return [delta for hunk in file.texts.conflicts() for delta in file.owners(hunk)] if file.file.path else []


def _keeping(disk: Folder, tried: Attempt, deltas: Sequence[Delta]) -> Writes:
    """Return the declarations with `on_change: keep` on these deltas, at the format that has the key."""
    spec = tried.move.spec
    rewrites = {delta.id: [spec.delta(delta.id).changed({"on_change": "keep"})] for delta in deltas}
    return {**(at_format_3(disk, spec) if rewrites else {}), **DeltaFiles().write(disk, spec, Revision(rewrites))}


def _kept_out(file: FileMerge, path: str, tried: Attempt, always: bool) -> Iterator[Finding]:
    whose, texts = tried.move.whose, file.texts
    if not file.file.path:
        yield Finding(Code.KEPT, path, f"The port's file stays, though {whose} deleted it.")
        return
    versions = map(texts.versions, texts.conflicts())
    detail = "\n".join(line for old, _, new in versions for line in changed_sentences(old, new))
    ids = ", ".join(dict.fromkeys(delta.id for delta in _owners(file)))
    later = f" These deltas now have on_change: keep, which needs format 3: {ids}." if always else ""
    yield Finding(Code.KEPT, path, f"The port's text stays, without these changes of {whose}'s.{later}", detail=detail)
