"""Each file that both sides changed, merged: what a rule translates is applied to all three texts first."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._core.merge.refit import Meant
from pstack_sync._core.merge.stages import Stage, marks, result, stage, text_of, trace
from pstack_sync._core.merge.texts import Fate, Spot, merge
from pstack_sync._core.render.chains import chains_of
from pstack_sync._core.render.pipeline import exclusions
from pstack_sync._core.render.translate import translate
from pstack_sync._core.spec import Spec
from pstack_sync._text.edits import BOM, Edit
from pstack_sync._values.files import File, Tree
from pstack_sync._values.memo import Memo


class Step(NamedTuple):
    """A move of the pin, with the declarations for each side of it."""

    before: Spec
    after: Spec
    old: Tree
    new: Tree
    moved: Mapping[str, str]
    fresh: Collection[str] = ()
    """The deltas that were written for the new text. They apply to it as they are."""


class Edited(NamedTuple):
    """A file that named deltas edit, and that the step may disturb."""

    old_path: str
    path: str | None
    """None if upstream has no text for it any more."""
    old: str
    new: str
    stages: Sequence[Stage]
    """Of the old text."""
    chain: Sequence[Delta]
    """For the new text."""
    meant: Meant


class Merged(NamedTuple):
    file: Edited
    base: str
    ours: str
    theirs: str
    spots: Sequence[Spot]
    owners: Mapping[Spot, Sequence[Delta]]
    """For each spot that is not simply carried over, the deltas that made it."""

    def conflicts(self) -> list[Spot]:
        return [spot for spot in self.spots if spot.fate is Fate.CONFLICT]


def may_go_unasked(delta: Delta) -> bool:
    """A translation has nothing left to translate. A policy, or an edit that nobody has explained, may still matter."""
    return delta.purpose == "host" and not delta.reason.startswith(UNREVIEWED)


def edited_files(step: Step, memo: Memo) -> Iterator[Edited]:
    before, after = _chains(step.before, step.old, memo), _chains(step.after, step.new, memo)
    for old_path, chain in before.items():
        path = step.moved.get(old_path, old_path)
        if all(delta.is_fixed for delta in chain):
            continue
        # The base's deltas count even where an override voids them, since it stands for their result.
        had, has = _of_the_base(step.before, old_path), _of_the_base(step.after, path)
        same_deltas = [it.identity for it in (*had, *chain)] == [it.identity for it in (*has, *after.get(path, ()))]
        if same_deltas and step.old[old_path] == step.new.get(path):
            continue
        old, new = text_of(step.old[old_path]), text_of(step.new[path]) if path in after else None
        if old is None or any(text_of(file) is None for delta in chain for file in delta.sources.values()):
            continue
        stages = trace(old, chain)
        now = {delta.id: delta for delta in after.get(path, ()) if new is not None}
        inherited = result(old, had), None if new is None else result(new, has)
        meant = {
            it.delta.id: it._replace(delta=now.get(it.delta.id, it.delta))
            for it in stages
            if _is_merged(it, *inherited, step.fresh) and (new is None or it.delta.id in now)
        }
        if meant:
            yield Edited(old_path, None if new is None else path, old, new or "", stages, list(now.values()), meant)


def doubled(step: Step, memo: Memo) -> Iterator[tuple[str, str]]:
    """By id and new path: each delta that gave a file only CRLF endings or a BOM, which upstream has now done too."""
    origins = {new: old for old, new in step.moved.items()}
    for path, chain in _chains(step.after, step.new, memo).items():
        old, new = step.old.get(origins.get(path, path)), step.new[path]
        if old and _form(old) != _form(new):
            for delta in [delta for delta in chain if delta.anchored and not delta.is_fixed]:
                probe = stage(delta, "\n")
                if probe.hits and probe.after == "\n" and text_of(translate(new, [delta])[0]) != text_of(new):
                    yield delta.id, path


def _of_the_base(spec: Spec, path: str) -> list[Delta]:
    return [delta for delta in spec.deltas if delta.inherited and delta.files.matches(path)] if spec.base else []


def _form(file: File) -> tuple[bool, bool]:
    return b"\r\n" in file.data, file.data.startswith(BOM.encode())


def _chains(spec: Spec, files: Tree, memo: Memo) -> dict[str, list[Delta]]:
    excluded = exclusions(spec, listed := sorted(files))
    chains = chains_of(spec, [path for path in listed if path not in excluded], memo)
    return {path: [delta for delta in chain if delta.edits_content] for path, chain in chains.items()}


def _is_merged(was: Stage, old: str, new: str | None, fresh: Collection[str]) -> bool:
    delta = was.delta
    if delta.is_fixed or delta.id in fresh or was.before == was.after:
        return False
    return new is None or not delta.follows(old, new)


def merged_file(file: Edited, step: Step) -> Merged:
    ours = file.stages[-1].after
    if file.path is None:
        base = theirs = ""
        spots = [Spot(Fate.DELETED, (0, 0), (0, len(ours)), Edit(0, 0, ours))]
    else:
        base, theirs = _translated(file, step)
        spots = merge(base, ours, theirs)
    changes = marks(file.stages) if any(spot.fate is not Fate.CARRIED for spot in spots) else []
    starts, ends = [it.start for it in changes], [it.end for it in changes]
    settled, owners = [], {}
    for spot in spots:
        reached = changes[bisect_left(ends, spot.ours[0]) : bisect_right(starts, spot.ours[1])]
        near = {name for it in reached for name in it.deltas}
        everyone = [was.delta for was in file.meant.values()]
        deltas = [delta for delta in everyone if delta.id in near] or everyone
        if spot.fate is Fate.DELETED and not all(map(may_go_unasked, deltas)):
            spot = spot._replace(fate=Fate.CONFLICT)
        settled.append(spot)
        if spot.fate is not Fate.CARRIED:
            owners[spot] = deltas
    return Merged(file, base, ours, theirs, settled, owners)


def _translated(file: Edited, step: Step) -> tuple[str, str]:
    """The old and the new text without the named edits. Under an override, that takes the rules which it voids."""
    old, new = [it.delta for it in file.stages], list(file.chain)
    if any(was.delta.replaces_whole for was in file.meant.values()):
        old = [it for it in step.before.deltas if it.is_fixed and it.files.matches(file.old_path)]
        new = [it for it in step.after.deltas if it.is_fixed and it.files.matches(file.path or "")]
        voided = {it.id for it in old if not it.inherited} - {it.delta.id for it in file.stages}
        # The source has a voided rule's words only if its author wrote them.
        unused = {it.id for it in old if it.id in voided and stage(it, file.stages[-1].after).hits}
        old, new = ([delta for delta in side if delta.id not in unused] for side in (old, new))
    sides = ((file.old, old), (file.new, new))
    base, theirs = (result(text, [it for it in chain if it.id not in file.meant]) for text, chain in sides)
    return base, theirs
