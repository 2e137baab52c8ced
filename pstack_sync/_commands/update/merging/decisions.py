"""What a merge decided by itself, each as a notice that shows the words."""

from collections.abc import Iterator, Sequence

from pstack_sync._adapters.declarations.revisions import entry_of
from pstack_sync._commands.update.merging.carry import place_of
from pstack_sync._commands.update.target import Move
from pstack_sync._core.deltas import Delta
from pstack_sync._core.merge.merged import Merged
from pstack_sync._core.merge.port import PortMerge
from pstack_sync._core.merge.stages import Rewrites
from pstack_sync._core.merge.words import Fate
from pstack_sync._core.piisms import Allowance
from pstack_sync._text.edits import Edit, excerpt, splice
from pstack_sync._text.word_diff import word_diff
from pstack_sync._text.yaml_values import bare
from pstack_sync._values.findings import Code, Finding

_WHY = {Fate.MADE: "has made this edit itself", Fate.DELETED: "deleted the passage that it edited"}


def decisions(move: Move, merge: PortMerge, rewrites: Rewrites, asked: Sequence[Finding]) -> Iterator[Finding]:
    """Nothing is decided yet about a file or a delta that is `asked` about."""
    told = set()
    waiting = {finding.path for finding in asked}
    for file in merge.files:
        for finding in _lost_edits(file, move):
            told.add((finding.delta, file.file.old_path))
            yield finding
    undecided = {old for old in move.sides.old_files if old in waiting}
    undecided |= {old for old, candidates in move.maybe_moved.items() if move.place_of(candidates[0]) in waiting}
    undecided |= {file.file.old_path or "" for file in merge.files if place_of(file, move) in waiting}
    for delta in move.sides.spec.own():
        told |= {(delta.id, path) for path in undecided}
        yield from _retired(delta, rewrites.get(delta.id, [delta]), move, told)
    for old, new in move.renames.items() if move.renames_settings else ():
        yield Finding(Code.MOVED, new, f"Upstream renamed {old} to {new}. deltas/port.yaml and the deltas follow.")
    for old, new in move.moved.items():
        followers = [
            it.id
            for it in merge.step.after.own()
            if it.files.matches(new) and old in move.sides.before.matches.get(it.id, ())
        ]
        if place := move.sides.spec.mounted(new):
            message = (
                f"{move.sides.whose.capitalize()} moved {old} to {new}."
                + f" It takes along: {', '.join(followers)}." * bool(followers)
            )
            yield Finding(Code.MOVED, place, message)
    for file in merge.files:
        if file.file.path and file.old.text != file.new.text and place_of(file, move) not in waiting:
            yield _merged(file, move, rewrites)


def _lost_edits(file: Merged, move: Move) -> Iterator[Finding]:
    base, ours, _, hunks = file.texts
    for fate, (start, end), in_ours in [edit for hunk in hunks for edit in hunk.retired]:
        detail = "\n".join(word_diff(base, splice(base, [Edit(start, end, ours[slice(*in_ours)])]), 5))
        for delta in file.authors(in_ours):
            message = f"An edit of {delta.id} is retired: {move.sides.whose} {_WHY[fate]}."
            yield Finding(Code.RETIRED, place_of(file, move), message, delta=delta.id, detail=detail)


def _retired(
    delta: Delta, now: Sequence[Delta], move: Move, told: set[tuple[str | None, str | None]]
) -> Iterator[Finding]:
    had = move.sides.before.matches.get(delta.id, {})
    lost = [path for path in had if not any(it.files.matches(move.moved.get(path, path)) for it in now)]
    if untold := [path for path in lost if (delta.id, path) not in told] if not delta.adds_files else []:
        gone = all(move.moved.get(path, path) not in move.sides.new_files for path in untold)
        why = f"{move.sides.whose} deleted what it was for" if gone else "it has nothing left to change"
        message = f"{delta.id} is retired{f' for {untold[0]}' * bool(now)}: {why}."
        place = move.sides.spec.mounted(untold[0]) if not delta.drops_files else None
        yield Finding(Code.RETIRED, place or untold[0], message, delta=delta.id, detail=_keys(delta))


def retired_allowance(allowance: Allowance) -> Finding:
    message = f"The allowance at {allowance.place} is retired: the text that it allowed is gone."
    return Finding(
        Code.RETIRED, next(iter(allowance.files.named()), None), message, detail=f"{allowance.text}\n{allowance.reason}"
    )


def _merged(file: Merged, move: Move, rewrites: Rewrites) -> Finding:
    path = file.file.path or ""
    refitted = [
        name
        for name, was in file.file.meant.items()
        if any(
            _keys(it) != _keys(was.delta) or it.sources != was.delta.sources
            for it in rewrites[name]
            if it.files.matches(path)
        )
    ]
    message = f"{move.sides.whose.capitalize()}'s changes are merged with the port's edits."
    message += f" Rewritten: {', '.join(refitted)}." * bool(refitted)
    detail = "\n".join(word_diff(file.old.text, file.new.text, 10))
    return Finding(
        Code.MERGED, move.sides.spec.mounted(path) or path, message, delta=next(iter(refitted), None), detail=detail
    )


def _keys(delta: Delta) -> str:
    shown = {key: value for key, value in entry_of(delta).items() if key not in ("id", "kind", "files", "reason")}
    return (
        "\n".join(f"{key}: {excerpt(text := bare(value), 0, len(text))}" for key, value in shown.items())
        or delta.reason
    )
