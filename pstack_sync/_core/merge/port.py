"""A whole port's merge: which files a new pin disturbs, and the text that each file should get."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import Rule
from pstack_sync._core.merge.hits import Hit, Translation, lost_hits, new_hits, translation
from pstack_sync._core.merge.hunks import ConflictCause, Hunk, Range, TextMerge
from pstack_sync._core.merge.kept import (
    Kept,
    MatchSwaps,
    OwnedPassages,
    Passage,
    apart,
    outside_conflicts,
    overlaps,
    without_changes,
)
from pstack_sync._core.merge.texts import EditRules, merge
from pstack_sync._core.provenance import (
    Intents,
    Stage,
    TracedChange,
    apply_delta,
    run_chain,
    stage_changes,
    text_of,
    translated,
)
from pstack_sync._core.render import Rendered, chains_of, exclusions, translate
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import follow, sentence_bounds, word_diff
from pstack_sync._text.edits import BOM, Edit, splice
from pstack_sync._values.files import File, Tree
from pstack_sync._values.memo import Memo


class MergeInput(NamedTuple):
    """A move of the pin, with the declarations for each side of it."""

    before: Spec
    after: Spec
    old: Tree
    new: Tree
    moved: Mapping[str, str]
    fresh: Collection[str] = ()
    """The deltas that were written for the new text. They apply to it as they are."""
    flagged: Sequence[Rule] = ()
    """The host's rules and the `forbid` rules, whose matches are masked when upstream's texts are compared."""
    asked: Collection[str] = ()
    """The deltas that got `on_change: keep` in answer to this very merge. The key counts from the next merge on."""

    def owned_by(self, delta: Delta) -> bool:
        return delta.owns_passage and delta.id not in self.asked


class EditedFile(NamedTuple):
    """A file that deltas edit, and that the step may disturb."""

    old_path: str | None
    """None if the file is new to the port."""
    path: str | None
    """None if upstream no longer has a text at this path."""
    old: str
    new: str
    stages: Sequence[Stage]
    """What each delta did to the old text."""
    chain: Sequence[Delta]
    """The deltas for the new text."""
    intents: Intents
    """The deltas whose edits are merged. The others apply to both of upstream's texts as they are."""
    old_chain: Sequence[Delta] = ()
    """The deltas for the old text, with each rule whose matches a named delta took before the rule's turn."""


class RefitFile(NamedTuple):
    """One text whose named deltas `reconcile` may rewrite in their places."""

    path: str
    text: str
    """Upstream's text, as the first delta receives it."""
    chain: Sequence[Delta]
    intents: Intents
    wanted: str
    like: Delta | None = None
    """If the rewritten deltas fall short, one more delta follows, with this delta's reason and purpose."""


class Refit(NamedTuple):
    """The text under some named deltas has changed, through a new pin or a new rule."""

    spec: Spec
    rendered: Rendered
    """The render of `spec`, whose deltas have not been rewritten yet."""
    files: Sequence[RefitFile]
    frozen: Collection[str]
    """The ids of the deltas that stay exactly as they are."""
    released: Sequence[tuple[str, str]] = ()
    """Each delta that must leave an upstream path, though the delta changes that file."""
    held: Sequence[tuple[str, str]] = ()
    """Each delta that must keep an upstream path, though the delta does nothing there."""


def may_go_unasked(delta: Delta) -> bool:
    """Tell whether a delta may be retired with its text. Only a reviewed translation may."""
    return delta.purpose == "host" and delta.is_reviewed and not delta.owns_passage


def edited_files(step: MergeInput, memo: Memo) -> Iterator[EditedFile]:
    before, after = _chains(step.before, step.old, memo), _chains(step.after, step.new, memo)
    for old_path, chain in before.items():
        if file := _continued(step, old_path, chain, after):
            yield file
    continued = {step.moved.get(path, path) for path in before}
    for path, chain in after.items():
        if path not in continued and chain and (new := text_of(step.new[path])):
            yield EditedFile(None, path, "", new, (), chain, {})


def _continued(
    step: MergeInput, old_path: str, chain: Sequence[Delta], after: Mapping[str, Sequence[Delta]]
) -> EditedFile | None:
    """Return what becomes of one old file, or None if the file has no text to merge."""
    path = step.moved.get(old_path, old_path)
    # The base's deltas count even where an override voids them, since the override stands for their result.
    had, has = _of_the_base(step.before, old_path), _of_the_base(step.after, path)
    has_same_deltas = _identities(*had, *chain) == _identities(*has, *after.get(path, ()))
    copies_binary = any(text_of(file) is None for delta in chain for file in delta.copied.values())
    if copies_binary or (has_same_deltas and step.old[old_path] == step.new.get(path)):
        return None
    old, new = text_of(step.old[old_path]), text_of(step.new[path]) if path in after else None
    if old is None:
        return EditedFile(None, path, "", new, (), after[path], {}) if new else None
    stages = run_chain(old, acting(old, chain))
    if new is None:
        gone = {stage.delta.id: stage for stage in stages if _is_merged(stage, old, None, step.fresh)}
        return EditedFile(old_path, None, old, "", stages, [], gone, [stage.delta for stage in stages])
    file = EditedFile(old_path, path, old, new, stages, after[path], {}, chain)
    return file._replace(intents=_intents(file, translated(old, had), translated(new, has), step.fresh))


def _intents(file: EditedFile, old: str, new: str, fresh: Collection[str]) -> Intents:
    """Return what each merged delta did to the old text. `old` and `new` are the texts after the base's deltas."""
    now = {delta.id: delta for delta in file.chain}
    merged = [stage for stage in file.stages if stage.delta.id in now and _is_merged(stage, old, new, fresh)]
    stages = [stage._replace(delta=now[stage.delta.id]) for stage in merged]
    return {stage.delta.id: stage for stage in stages if not _covers_the_new_text(stage, file)}


def redundant_endings(step: MergeInput, memo: Memo) -> Iterator[tuple[str, str]]:
    """Yield the id and the new path of each delta that only added CRLF endings or a BOM, which upstream now has too."""
    origins = {new: old for old, new in step.moved.items()}
    for path, chain in _chains(step.after, step.new, memo).items():
        old, new = step.old.get(origins.get(path, path)), step.new[path]
        if old and _form(old) != _form(new):
            for delta in [delta for delta in chain if delta.anchored and not delta.is_fixed]:
                probe = apply_delta(delta, "\n")
                if probe.hits and probe.after == "\n" and text_of(translate(new, [delta])[0]) != text_of(new):
                    yield delta.id, path


def keeps_its_hits(delta: Delta, old: str, new: str) -> bool:
    """Tell whether a delta edits the old text, and in the new text still edits each of those sentences."""
    before, after = (translation(text, [apply_delta(delta, text)], {delta.id}) for text in (old, new))
    return bool(before.hits and after.hits) and not lost_hits(before, after)


def _identities(*deltas: Delta) -> list[str]:
    return [delta.identity for delta in deltas]


def _of_the_base(spec: Spec, path: str) -> list[Delta]:
    return [delta for delta in spec.reaching(path) if delta.inherited] if spec.base else []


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
    return new is None or not delta.follows(old, new) or apply_delta(delta, new).hits < apply_delta(delta, old).hits


def _covers_the_new_text(was: Stage, file: EditedFile) -> bool:
    """Tell whether a pattern with no count still finds its old sentences. Such a pattern stays a pattern."""
    if not (was.delta.takes_every_match and file.path):
        return False
    rules = [delta for delta in file.chain[: file.chain.index(was.delta)] if delta.is_fixed]
    old, new = translated(file.old, rules), translated(file.new, rules)
    return apply_delta(was.delta, old).hits == was.hits and keeps_its_hits(was.delta, old, new)


class FileMerge:
    """One file's three texts, and their merge."""

    def __init__(self, file: EditedFile, step: MergeInput) -> None:
        self.file, self._step = file, step
        old, new = _unmerged_deltas(file, step)
        self._rules = {
            delta.id: delta
            for delta in (*old, *new)
            if not delta.inherited and (delta.is_rule or (delta.takes_every_match and delta.id not in step.fresh))
        }
        self.old: Translation = translation(file.old, run_chain(file.old, acting(file.old, old)), self._rules)
        self.new: Translation = translation(file.new, run_chain(file.new, acting(file.new, new)), self._rules)
        self._lost = lost_hits(self.old, self.new)
        self._texts = TextMerge(self.old.text, file.stages[-1].after if file.stages else file.old, self.new.text, ())
        self.kept: Sequence[Kept] = self._kept(old, new) if file.path and self._texts.ours != file.old else ()
        """The changes of upstream's that do not ship."""
        self.lost_hits, self._guarded = self._lost_outside(self.kept), self._guards(self.kept)
        self.new_hits = [
            hit
            for hit in new_hits(self.old, self.new)
            if not any(overlaps(hit.after, change.theirs) for change in self.kept)
        ]
        self.needs_merging = bool(file.intents or self._guarded or self.kept)

    def rule(self, hit: Hit) -> Delta:
        return self._rules[hit.delta]

    @cached_property
    def override(self) -> Delta | None:
        """The override with which the port owns the whole file."""
        whole = [was.delta for was in self.file.intents.values() if was.delta.replaces_whole]
        return next(filter(self._step.owned_by, whole), None)

    @cached_property
    def texts(self) -> TextMerge:
        """The merge. In its old and new text, each kept change is taken away."""
        if self.file.path:
            return self._merged(self.kept)
        base, ours = self._texts[:2]
        whole = Hunk((0, len(base)), (0, len(ours)), (0, 0))
        may_go = self.override or (not self._guarded and self._may_retire(whole.ours))
        return TextMerge(base, ours, "", [whole._replace(conflict=None if may_go else ConflictCause.DELETED)])

    def _merged(self, kept: Sequence[Kept]) -> TextMerge:
        in_base, in_theirs = without_changes(self._texts, kept)
        base, ours, theirs = splice(self.old.text, in_base), self._texts.ours, splice(self.new.text, in_theirs)
        path, guarded = self.file.path or "", [hit.after for hit in self._guards(kept)]
        edits = EditRules(self._may_retire, self._is_policy, guarded)
        merged = merge(path, base, ours, theirs, edits)
        if guarded and not merged.conflicts():  # A line that a rule deleted has come back elsewhere.
            return merge(path, base, ours, theirs, edits._replace(guarded=[(-1, len(base) + 1)]))
        return merged

    def _lost_outside(self, kept: Sequence[Kept]) -> list[Hit]:
        return [hit for hit in self._lost if not any(overlaps(hit.after, change.base) for change in kept)]

    def _guards(self, kept: Sequence[Kept]) -> list[Hit]:
        """Return the lost hits of policy rules, each with its place in the old text of the merge."""
        edits = without_changes(self._texts, kept)[0]
        lost = [hit for hit in self._lost_outside(kept) if self.rule(hit).purpose == "policy"]
        return [hit._replace(after=follow(edits, *hit.after)) for hit in lost]

    def _kept(self, old: Sequence[Delta], new: Sequence[Delta]) -> list[Kept]:
        """Return the changes to keep out. `old` and `new` are the deltas that apply as they are."""
        base, ours, theirs, _ = self._texts
        if base == theirs:
            return []
        if self.override:
            return [Kept((0, len(base)), (0, len(ours)), (0, len(theirs)), ours, base, theirs, self.override)]
        owned, swaps = list(self._in_owned_passages(False)), list(self._swaps(old, new)) if self._step.flagged else []
        chosen = [change for change, is_inside in owned if is_inside]
        # The rest of a passage's sentence, and then of its line, is kept out only where it does not merge.
        for wider in (owned, (pair for pair in self._in_owned_passages(True) if pair[1])) if self._passages else ():
            conflicts = self._merged(self._clear_of_conflicts(apart([*chosen, *swaps]))).conflicts()
            chosen[:0] = [change for change, _ in wider if any(overlaps(change.ours, hunk.ours) for hunk in conflicts)]
        return self._clear_of_conflicts(apart([*chosen, *swaps]))

    @cached_property
    def _finder(self) -> OwnedPassages:
        return OwnedPassages(self.file.path or "", self._texts)

    @cached_property
    def _passages(self) -> list[Passage]:
        owned_by = self._step.owned_by
        named = [
            passage for was in self.file.intents.values() if owned_by(was.delta) for passage in self._finder.of(was)
        ]
        return [*named, *[Passage(self.rule(hit), hit.after) for hit in self._lost if owned_by(self.rule(hit))]]

    def _in_owned_passages(self, by_lines: bool) -> Iterator[tuple[Kept, bool]]:
        for change, is_inside in self._finder.changes(self._passages, by_lines):
            if all(map(self._step.owned_by, self._writers(change.ours, touching=False))):
                yield change, is_inside

    def _swaps(self, old: Sequence[Delta], new: Sequence[Delta]) -> Iterator[Kept]:
        """Yield the swaps of matches. What the base or a corrected delta makes of a match is no swap."""
        before = translated(self.file.old, [delta for delta in old if delta.inherited])
        settled = [delta for delta in new if delta.inherited or (delta.id in self._step.fresh and not delta.is_rule)]
        return MatchSwaps(before, translated(self.file.new, settled), self._texts).unshipped(self._step.flagged)

    def _clear_of_conflicts(self, kept: list[Kept]) -> list[Kept]:
        while kept and len(clear := outside_conflicts(self._merged(kept), kept)) < len(kept):
            kept = clear
        return kept

    def owners(self, hunk: Hunk) -> list[Delta]:
        """Return the deltas whose edits a conflict is about."""
        start, end = hunk.base
        rules = {hit.delta: self.rule(hit) for hit in self._guarded if hit.after[0] <= end and start <= hit.after[1]}
        return [*rules.values(), *self.authors(hunk.ours)] or [self.rule(self._guarded[0])]

    def first_owner(self) -> Delta:
        """Return the delta whose reason and purpose a new delta takes, if the merged text needs one."""
        if conflicts := self.texts.conflicts():
            return self.owners(conflicts[0])[0]
        in_kept = [hit for hit in self._lost if hit not in self.lost_hits]
        named = [was.delta for was in self.file.intents.values()]
        return [*map(self.rule, in_kept), *named, *self._rules.values(), *self.file.chain][0]

    def authors(self, ours: Range) -> list[Delta]:
        """Return the named deltas that wrote in a range of the port's text, or all of them if none did."""
        return self._writers(ours, touching=True) or [was.delta for was in self.file.intents.values()]

    def _writers(self, ours: Range, touching: bool) -> list[Delta]:
        first = bisect_left(self._changes, ours[0], key=lambda change: change.end)
        last = bisect_right(self._changes, ours[1], key=lambda change: change.start)
        near = [change for change in self._changes[first:last] if touching or overlaps(change[2:4], ours)]
        names = {name for change in near for name in change.deltas}
        return [was.delta for was in self.file.intents.values() if was.delta.id in names]

    @cached_property
    def _changes(self) -> list[TracedChange]:
        return stage_changes(self.file.stages)

    def _is_policy(self, ours: Range) -> bool:
        return any(delta.purpose == "policy" for delta in self.authors(ours))

    def _may_retire(self, ours: Range) -> bool:
        return all(map(may_go_unasked, self.authors(ours)))


def _unmerged_deltas(file: EditedFile, step: MergeInput) -> tuple[list[Delta], list[Delta]]:
    """Return the deltas that translate the old and the new text, and that are applied as they are."""
    old, new = list(file.old_chain), list(file.chain)
    if any(stage.delta.replaces_whole for stage in file.intents.values()):
        old, new = _rules_under_override(file, step)
    before, after = ([delta for delta in side if delta.id not in file.intents] for side in (old, new))
    return before, after


def _rules_under_override(file: EditedFile, step: MergeInput) -> tuple[list[Delta], list[Delta]]:
    """Return the rules that an override stands for. The override has a rule's words only if its author wrote them."""
    old, new = (
        [delta for delta in spec.reaching(path or "") if delta.is_fixed]
        for spec, path in ((step.before, file.old_path), (step.after, file.path))
    )
    voided = {delta.id for delta in old if not delta.inherited} - {stage.delta.id for stage in file.stages}
    unused = {delta.id for delta in old if delta.id in voided and apply_delta(delta, file.stages[-1].after).hits}
    return [delta for delta in old if delta.id not in unused], [delta for delta in new if delta.id not in unused]


def for_the_old_text(spec: Spec, fresh: Collection[str]) -> Spec:
    """Leave out what was written for the new text. A new rule goes last, where it takes no other delta's anchor."""
    settled = [delta for delta in spec.deltas if delta.inherited or delta.id not in fresh]
    rules = [delta for delta in spec.own() if delta.id in fresh and delta.is_rule and not delta.drops_files]
    return spec.with_deltas([*settled, *rules])


class PortMerge:
    def __init__(self, step: MergeInput, rendered: Rendered, unsure: Collection[str], memo: Memo) -> None:
        """`rendered` is the new text with the deltas as they are. `unsure` are old paths that may have been renamed."""
        self.step, self._rendered = step, rendered
        # Whoever has just excluded a file has decided about its edits.
        dropped = {path for path, name in rendered.excluded.items() if name in step.fresh}
        left = {*unsure, *[path for path in step.old if step.moved.get(path, path) in dropped]}
        self.translated = [FileMerge(file, step) for file in edited_files(step, memo) if file.old_path not in left]
        """Every text that changes and that deltas reach."""
        self.files = [file for file in self.translated if file.needs_merging]
        self.doubled = list(redundant_endings(step, memo))
        self.unmerged = list(self._unmerged({*unsure, *[file.file.old_path for file in self.files]}))
        """Each override, with its old path, of a file that is not text and that upstream has changed or deleted."""

    def _unmerged(self, merged_paths: Collection[str | None]) -> Iterator[tuple[Delta, str]]:
        step = self.step
        for delta in [delta for delta in step.before.own() if delta.replaces_whole]:
            new = step.new.get(step.moved.get(path := delta.files.named()[0], path))
            differs = new.data != delta.copied[delta.top].data if new else not may_go_unasked(delta)
            if path not in merged_paths and path in step.old and (new and new.data) != step.old[path].data and differs:
                yield delta, path

    def owned_files(self) -> Iterator[tuple[Delta, str]]:
        """Yield each override with `on_change: keep` whose file upstream has deleted, with the old path."""
        for file in self.files:
            if file.override and file.file.old_path and not file.file.path:
                yield file.override, file.file.old_path
        for delta, path in self.unmerged:
            if self.step.owned_by(delta) and self.step.moved.get(path, path) not in self.step.new:
                yield delta, path

    def text(self, file: FileMerge) -> str:
        """Return the merged text, with the port's side in conflicts.

        New deltas that match only the port's text apply last.
        """
        fresh = [delta for delta in file.file.chain if delta.id in self.step.fresh and not delta.is_rule]
        own = run_chain(file.file.new, [delta for delta in file.file.chain if delta.id not in file.file.intents])
        late = [stage.delta for stage in own if stage.delta in fresh and not stage.hits] if fresh else []
        return translated(file.texts.text(), late)

    def refit(self, wanted: Mapping[str, str]) -> Refit:
        """Return what `reconcile` needs. `wanted` has the maintainer's text for some files, by upstream path."""
        files = [
            RefitFile(
                path,
                file.file.new,
                file.file.chain,
                file.file.intents,
                wanted.get(path, self.text(file)),
                file.first_owner(),
            )
            for file in self.files
            if (path := file.file.path)
        ]
        moved = [(delta, self.step.moved.get(path, path)) for delta, path in self.unmerged]
        held = [(delta.id, path) for delta, path in moved if path in self.step.new or not self.step.owned_by(delta)]
        return Refit(self.step.after, self._rendered, files, self.step.fresh, self.doubled, held)


def edits_within_deltas(file: FileMerge, edited: str) -> str:
    """Return the merged text with the person's edits that lie in a conflict, or in a sentence that a delta edits."""
    if any(was.delta.replaces_whole for was in file.file.intents.values()):
        return edited
    text = file.texts.text()
    ranges: Sequence[tuple[int, int]] = [
        *file.texts.places(),
        *[
            sentence_bounds(text, edit.start, edit.end)
            for edit in word_diff(text, file.new.text)
            if edit.start < edit.end
        ],
    ]
    edits = word_diff(text, edited)
    return splice(text, [edit for edit in edits if any(_reaches(text, edit, *bounds) for bounds in ranges)])


def _reaches(text: str, edit: Edit, start: int, end: int) -> bool:
    """Tell whether an edit touches a range.

    An insertion may slide where the text beside it repeats the inserted text.
    """
    if edit.start < edit.end:
        return edit.start < end and start < edit.end
    before, after = text[end : edit.start], text[edit.start : start]
    return (before + edit.text).endswith(before) and (edit.text + after).startswith(after)
