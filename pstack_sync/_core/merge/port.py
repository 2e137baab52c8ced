"""A whole port's merge: the text that each file should get, and the deltas that give it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from pstack_sync._core.deltas import Delta
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.merge.files import Step, doubled, edited_files, may_go_unasked
from pstack_sync._core.merge.merged import Merged
from pstack_sync._core.merge.refit import refit
from pstack_sync._core.merge.revise import Revision
from pstack_sync._core.merge.stages import result, rewritten, trace
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._text.edits import Edit, splice
from pstack_sync._text.rewording import rewording, sentence_bounds
from pstack_sync._values.memo import Memo


def for_the_old_text(spec: Spec, fresh: Collection[str]) -> Spec:
    """Leave out what was written for the new text. A new rule goes last, where it takes no other delta's anchor."""
    settled = [delta for delta in spec.deltas if delta.inherited or delta.id not in fresh]
    rules = [delta for delta in spec.own() if delta.id in fresh and delta.is_rule and not delta.drops_files]
    return spec.with_deltas([*settled, *rules])


class PortMerge:
    def __init__(self, step: Step, rendered: Rendered, unsure: Collection[str], memo: Memo) -> None:
        """`rendered` is the new text with the deltas as they are. `unsure` are old paths that may have been renamed."""
        self.step, self._rendered = step, rendered
        # Whoever has just excluded a file has decided about its edits.
        dropped = {path for path, name in rendered.excluded.items() if name in step.fresh}
        left = {*unsure, *[path for path in step.old if step.moved.get(path, path) in dropped]}
        self.translated = [Merged(file, step) for file in edited_files(step, memo) if file.old_path not in left]
        """Every text that changes and that deltas reach."""
        self.files = [file for file in self.translated if file.needs_merging]
        self.doubled = list(doubled(step, memo))
        self.unmerged = list(self._unmerged({*unsure, *[file.file.old_path for file in self.files]}))
        """Each override, with its old path, of a file that is not text and that upstream has changed or deleted."""

    def _unmerged(self, merged_paths: Collection[str | None]) -> Iterator[tuple[Delta, str]]:
        step = self.step
        for delta in [delta for delta in step.before.own() if delta.replaces_whole]:
            new = step.new.get(step.moved.get(path := delta.files.named()[0], path))
            differs = new.data != delta.sources[delta.top].data if new else not may_go_unasked(delta)
            if path not in merged_paths and path in step.old and (new and new.data) != step.old[path].data and differs:
                yield delta, path

    def text(self, file: Merged) -> str:
        """With our side of each conflict. A new delta that needs our words has its turn last."""
        fresh = [delta for delta in file.file.chain if delta.id in self.step.fresh and not delta.is_rule]
        own = trace(file.file.new, [delta for delta in file.file.chain if delta.id not in file.file.meant])
        late = [it.delta for it in own if it.delta in fresh and not it.hits] if fresh else []
        return result(file.texts.text(), late)

    def rewrites(self, wanted: Mapping[str, str], draft: Draft) -> dict[str, list[Delta]]:
        """`wanted` has the maintainer's text for some files, by upstream path."""
        revision = Revision(self.step.after, self._rendered, draft)
        for each in self.files:
            if path := (file := each.file).path:
                found = refit(file.new, file.chain, file.meant, wanted[path] if path in wanted else self.text(each))
                revision.rewrite(path, file.chain, found, trace(file.new, rewritten(file.chain, found)))
        for name, path in self.doubled:
            revision.release(name, path)
        for delta, path in self.unmerged:
            revision.hold(delta.id, self.step.moved.get(path, path))
        return revision.rewrites(self.step.fresh)


def share_of_the_deltas(file: Merged, edited: str) -> str:
    """The merged text with those of a person's edits that lie in a conflict, or in a sentence that a delta edits."""
    if any(was.delta.replaces_whole for was in file.file.meant.values()):
        return edited
    text = file.texts.text()
    ranges: Sequence[tuple[int, int]] = [
        *file.texts.places(),
        *[sentence_bounds(text, it.start, it.end) for it in rewording(text, file.new.text) if it.start < it.end],
    ]
    edits = rewording(text, edited)
    return splice(text, [it for it in edits if any(_reaches(text, it, *bounds) for bounds in ranges)])


def _reaches(text: str, edit: Edit, start: int, end: int) -> bool:
    """An insertion may as well stand further on or back, where the text between repeats its own."""
    if edit.start < edit.end:
        return edit.start < end and start < edit.end
    before, after = text[end : edit.start], text[edit.start : start]
    return (before + edit.text).endswith(before) and (edit.text + after).startswith(after)
