"""The merge as a plain update uses it: it rewrites only a delta that no longer fits, and settles no conflict."""

from collections.abc import Collection, Sequence
from functools import partial

from pstack_sync._core.deltas import Delta
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.merge.doubts import TAKEN_OVER, doubt
from pstack_sync._core.merge.files import Step, doubled, edited_files
from pstack_sync._core.merge.refit import fitted, replay
from pstack_sync._core.merge.revise import Revision
from pstack_sync._core.merge.stages import Stage, rewritten, stage, trace
from pstack_sync._core.merge.texts import Fate, by_words, merged
from pstack_sync._core.render import Rendered
from pstack_sync._values.memo import Memo


class Proposed:
    def __init__(self, step: Step, rendered: Rendered, answered: Collection[str], memo: Memo) -> None:
        """`rendered` is that of `step.after`. Nothing is doubted of the deltas in `answered`."""
        self._answered = answered
        self.doubts: dict[tuple[str, str], str] = {}
        """By id and new upstream path."""
        self.conflicts: set[str] = set()
        """The deltas whose rewrite would drop words of upstream's, with no baseline to show that."""
        revision = Revision(step.after, rendered, Draft("", [delta.id for delta in step.after.deltas]))
        for file in edited_files(step, memo):
            if file.path:
                found = replay(file.new, file.chain, file.meant, partial(self._choose, file.path))[0]
                revision.rewrite(file.path, file.chain, found, trace(file.new, rewritten(file.chain, found)))
        for name, path in [it for it in doubled(step, memo) if it[0] not in answered]:
            self.doubts[name, path] = TAKEN_OVER
            revision.release(name, path)
        self.rewrites = revision.rewrites()

    def _choose(self, path: str, was: Stage, text: str) -> Sequence[Delta]:
        delta, now = was.delta, stage(was.delta, text)
        if why := delta.id not in self._answered and doubt(was, now):
            self.doubts[delta.id, path] = why
        # An anchor that was written for one place must not spread to upstream's new uses of its words.
        elif delta.replaces_whole or (now.hits and not (delta.count == 1 and now.hits > 1)):
            return (delta,)
        spots = by_words(was.before, was.after, text, False)
        found = fitted(was, text, merged(text, spots))
        if any(spot.fate is Fate.CONFLICT for spot in spots) and (
            why or not found or not all(it.baselined for it in found)
        ):
            self.conflicts.add(delta.id)
        return found
