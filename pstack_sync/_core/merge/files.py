"""The files that a move of the pin disturbs, and for each file the deltas whose edits must be merged."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from pstack_sync._core.deltas import Delta
from pstack_sync._core.merge.hits import lost_hits, translation
from pstack_sync._core.merge.refit import Meant
from pstack_sync._core.merge.stages import Stage, result, stage, text_of, trace
from pstack_sync._core.render.chains import chains_of
from pstack_sync._core.render.pipeline import exclusions
from pstack_sync._core.render.translate import translate
from pstack_sync._core.spec import Spec
from pstack_sync._text.edits import BOM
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
    """A file that deltas edit, and that the step may disturb."""

    old_path: str | None
    """None if the file is new to the port."""
    path: str | None
    """None if upstream has no text for it any more."""
    old: str
    new: str
    stages: Sequence[Stage]
    """Of the old text."""
    chain: Sequence[Delta]
    """For the new text."""
    meant: Meant
    """The deltas whose edits are merged. The others apply to both of upstream's texts as they are."""


def may_go_unasked(delta: Delta) -> bool:
    """A translation has nothing left to translate. A policy, or an edit that nobody has explained, may still matter."""
    return delta.purpose == "host" and delta.is_reviewed


def edited_files(step: Step, memo: Memo) -> Iterator[Edited]:
    before, after = _chains(step.before, step.old, memo), _chains(step.after, step.new, memo)
    for old_path, chain in before.items():
        path = step.moved.get(old_path, old_path)
        # The base's deltas count even where an override voids them, since it stands for their result.
        had, has = _of_the_base(step.before, old_path), _of_the_base(step.after, path)
        is_unchanged = step.old[old_path] == step.new.get(path)
        if is_unchanged and _identities(*had, *chain) == _identities(*has, *after.get(path, ())):
            continue
        old, new = text_of(step.old[old_path]), text_of(step.new[path]) if path in after else None
        if any(text_of(file) is None for delta in chain for file in delta.sources.values()):
            continue
        if old is None:
            yield from [Edited(None, path, "", new, (), after[path], {})] if new else ()
            continue
        stages = trace(old, acting(old, chain))
        now = {delta.id: delta for delta in after.get(path, ()) if new is not None}
        inherited = result(old, had), None if new is None else result(new, has)
        meant = {
            was.delta.id: was._replace(delta=now.get(was.delta.id, was.delta))
            for was in stages
            if _is_merged(was, *inherited, step.fresh) and (new is None or was.delta.id in now)
        }
        file = Edited(old_path, None if new is None else path, old, new or "", stages, list(now.values()), meant)
        yield file._replace(meant={name: was for name, was in meant.items() if not _covers_the_new_text(was, file)})
    continued = {step.moved.get(path, path) for path in before}
    for path, chain in after.items():
        if path not in continued and chain and (new := text_of(step.new[path])):
            yield Edited(None, path, "", new, (), chain, {})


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


def keeps_its_hits(delta: Delta, old: str, new: str) -> bool:
    """Tell whether a delta edits the old text, and in the new text still edits each of those sentences."""
    before, after = (translation(text, [stage(delta, text)], {delta.id}) for text in (old, new))
    return bool(before.hits and after.hits) and not lost_hits(before, after)


def _identities(*deltas: Delta) -> list[str]:
    return [delta.identity for delta in deltas]


def _of_the_base(spec: Spec, path: str) -> list[Delta]:
    return [delta for delta in spec.deltas if delta.inherited and delta.files.matches(path)] if spec.base else []


def _form(file: File) -> tuple[bool, bool]:
    return b"\r\n" in file.data, file.data.startswith(BOM.encode())


def _chains(spec: Spec, files: Tree, memo: Memo) -> dict[str, list[Delta]]:
    excluded = exclusions(spec, listed := sorted(files))
    chains = chains_of(spec, [path for path in listed if path not in excluded], memo)
    return {path: [delta for delta in chain if delta.edits_content] for path, chain in chains.items()}


def acting(text: str, chain: Sequence[Delta]) -> list[Delta]:
    """Leave out the rules that find nothing, which in most files are nearly all."""
    acted = {step.delta for step in translate(File(text.encode()), chain)[1]}
    return [delta for delta in chain if delta.id in acted or not delta.is_fixed]


def _is_merged(was: Stage, old: str, new: str | None, fresh: Collection[str]) -> bool:
    delta = was.delta
    if delta.is_fixed or delta.id in fresh or was.before == was.after:
        return False
    return new is None or not delta.follows(old, new) or stage(delta, new).hits < stage(delta, old).hits


def _covers_the_new_text(was: Stage, file: Edited) -> bool:
    """A pattern with no count was written for every match, so it stays a pattern while it finds its old sentences."""
    if not (was.delta.takes_every_match and file.path):
        return False
    rules = [delta for delta in file.chain[: file.chain.index(was.delta)] if delta.is_fixed]
    old, new = result(file.old, rules), result(file.new, rules)
    return stage(was.delta, old).hits == was.hits and keeps_its_hits(was.delta, old, new)
