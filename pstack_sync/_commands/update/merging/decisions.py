"""What a merge decided by itself, each as a notice that shows the words."""

from collections.abc import Iterator, Sequence

from pstack_sync._adapters.declarations.revisions import entry_of
from pstack_sync._commands.update.target import Move
from pstack_sync._core.deltas import Delta
from pstack_sync._core.merge.files import Merged
from pstack_sync._core.merge.port import PortMerge
from pstack_sync._core.merge.stages import Rewrites
from pstack_sync._core.merge.texts import Fate
from pstack_sync._core.piisms import Allowance
from pstack_sync._text.edits import Edit, excerpt, splice
from pstack_sync._text.word_diff import word_diff
from pstack_sync._text.yaml_values import bare
from pstack_sync._values.findings import Code, Finding

_WHY = {Fate.MADE: "has made this edit itself", Fate.DELETED: "deleted the passage that it edited"}


def decisions(move: Move, merge: PortMerge, rewrites: Rewrites) -> Iterator[Finding]:
    told = set()
    for file in merge.files:
        for finding in _lost_edits(file, move):
            told.add((finding.delta, file.file.old_path))
            yield finding
    for delta in move.sides.spec.own():
        yield from _retired(delta, rewrites.get(delta.id, [delta]), move, told)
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
        if file.file.path and file.base != file.theirs:
            yield _merged(file, move, rewrites)


def _lost_edits(file: Merged, move: Move) -> Iterator[Finding]:
    place = move.sides.spec.mounted(file.file.path or file.file.old_path)
    for spot, deltas in file.owners.items():
        for delta in deltas if spot.fate in _WHY and file.file.path else ():
            (start, end), ours = spot.base, file.ours[slice(*spot.ours)]
            edited = splice(file.base, [Edit(start, end, ours)])
            words = word_diff(excerpt(file.base, start, end), excerpt(edited, start, start + len(ours)), 5)
            message = f"An edit of {delta.id} is retired: {move.sides.whose} {_WHY[spot.fate]}."
            yield Finding(Code.RETIRED, place, message, delta=delta.id, detail="\n".join(words))


def _retired(delta: Delta, now: Sequence[Delta], move: Move, told: set[tuple[str | None, str]]) -> Iterator[Finding]:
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
    return Finding(Code.RETIRED, next(iter(allowance.files.named()), None), message, detail=allowance.text)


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
    detail = "\n".join(word_diff(file.base, file.theirs, 10))
    return Finding(
        Code.MERGED, move.sides.spec.mounted(path) or path, message, delta=next(iter(refitted), None), detail=detail
    )


def _keys(delta: Delta) -> str:
    shown = {key: value for key, value in entry_of(delta).items() if key not in ("id", "kind", "files", "reason")}
    return (
        "\n".join(f"{key}: {excerpt(text := bare(value), 0, len(text))}" for key, value in shown.items())
        or delta.reason
    )
