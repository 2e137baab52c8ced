"""One file of the port, merged: the rules translate the old and the new text, and the named edits follow."""

from bisect import bisect_left, bisect_right
from functools import cached_property

from pstack_sync._core.deltas import Delta
from pstack_sync._core.merge.files import Edited, Step, acting, may_go_unasked
from pstack_sync._core.merge.hits import Hit, Translation, lost_hits, new_hits, translation
from pstack_sync._core.merge.hunks import Cause, Hunk, TextMerge
from pstack_sync._core.merge.stages import marks, stage, trace
from pstack_sync._core.merge.texts import Edits, merge
from pstack_sync._core.merge.words import Range
from pstack_sync._core.provenance import Change


class Merged:
    """One file's three texts, and their merge."""

    def __init__(self, file: Edited, step: Step) -> None:
        self.file = file
        old, new = _unmerged_deltas(file, step)
        self._rules = {
            delta.id: delta
            for delta in (*old, *new)
            if not delta.inherited and (delta.is_rule or (delta.takes_every_match and delta.id not in step.fresh))
        }
        self.old: Translation = translation(file.old, trace(file.old, acting(file.old, old)), self._rules)
        self.new: Translation = translation(file.new, trace(file.new, acting(file.new, new)), self._rules)
        self.new_hits, self.lost_hits = new_hits(self.old, self.new), lost_hits(self.old, self.new)
        self._guarded = [hit for hit in self.lost_hits if self.rule(hit).purpose == "policy"]
        self.needs_merging = bool(file.meant or self._guarded)

    def rule(self, hit: Hit) -> Delta:
        return self._rules[hit.delta]

    @cached_property
    def texts(self) -> TextMerge:
        return self._merged()

    def _merged(self) -> TextMerge:
        base, ours = self.old.text, self.file.stages[-1].after
        if path := self.file.path:
            edits = Edits(self._may_retire, self._is_policy, [hit.after for hit in self._guarded])
            merged = merge(path, base, ours, self.new.text, edits)
            if self._guarded and not merged.conflicts():  # A line that a rule deleted has come back elsewhere.
                return merge(path, base, ours, self.new.text, edits._replace(guarded=[(-1, len(base) + 1)]))
            return merged
        whole = Hunk((0, len(base)), (0, len(ours)), (0, 0))
        may_go = not self._guarded and self._may_retire(whole.ours)
        return TextMerge(base, ours, "", [whole._replace(conflict=None if may_go else Cause.DELETED)])

    def owners(self, hunk: Hunk) -> list[Delta]:
        """Return the deltas whose edits a conflict is about."""
        start, end = hunk.base
        rules = {hit.delta: self.rule(hit) for hit in self._guarded if hit.after[0] <= end and start <= hit.after[1]}
        return [*rules.values(), *self.authors(hunk.ours)] or [self.rule(self._guarded[0])]

    def first_owner(self) -> Delta:
        """Return the delta whose reason and purpose a new delta takes, if the merged text needs one."""
        conflicts = self.texts.conflicts()
        return self.owners(conflicts[0])[0] if conflicts else next(iter(self.file.meant.values())).delta

    def authors(self, ours: Range) -> list[Delta]:
        """Return the named deltas that wrote in a range of the port's text, or all of them if none did."""
        first = bisect_left(self._changes, ours[0], key=lambda change: change.end)
        last = bisect_right(self._changes, ours[1], key=lambda change: change.start)
        near = {name for change in self._changes[first:last] for name in change.deltas}
        everyone = [was.delta for was in self.file.meant.values()]
        return [delta for delta in everyone if delta.id in near] or everyone

    @cached_property
    def _changes(self) -> list[Change]:
        return marks(self.file.stages)

    def _is_policy(self, ours: Range) -> bool:
        return any(delta.purpose == "policy" for delta in self.authors(ours))

    def _may_retire(self, ours: Range) -> bool:
        return all(map(may_go_unasked, self.authors(ours)))


def _unmerged_deltas(file: Edited, step: Step) -> tuple[list[Delta], list[Delta]]:
    """Return the deltas that translate the old and the new text. Under an override, the rules that it voids."""
    old, new = [was.delta for was in file.stages], list(file.chain)
    if any(was.delta.replaces_whole for was in file.meant.values()):
        old = [delta for delta in step.before.deltas if delta.is_fixed and delta.files.matches(file.old_path or "")]
        new = [delta for delta in step.after.deltas if delta.is_fixed and delta.files.matches(file.path or "")]
        voided = {delta.id for delta in old if not delta.inherited} - {was.delta.id for was in file.stages}
        # The source has a voided rule's words only if its author wrote them.
        unused = {delta.id for delta in old if delta.id in voided and stage(delta, file.stages[-1].after).hits}
        old, new = ([delta for delta in side if delta.id not in unused] for side in (old, new))
    before, after = ([delta for delta in side if delta.id not in file.meant] for side in (old, new))
    return before, after
