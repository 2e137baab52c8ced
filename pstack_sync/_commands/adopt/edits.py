"""The deltas for the files that a hand-edited port has changed: first the rules, then what they leave."""

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._commands.record.reshape import Shape
from pstack_sync._commands.tidy.passes import Passes
from pstack_sync._core.derive import derive
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.derive.proposals import Pairs, by_sentences, overridden
from pstack_sync._core.derive.rules import learn
from pstack_sync._core.merge.stages import text_of
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._values.changes import Overlay
from pstack_sync._values.files import File, Tree
from pstack_sync._values.memo import Memo


class Edits:
    def __init__(self, rendered: Rendered, port: Tree) -> None:
        """`rendered` is without any of them."""
        self._port, self._shipped = port, rendered.by_upstream()
        self._pairs = self._differing(rendered)
        self._whole = overridden(self._pairs, [path for path in self._pairs if self._shipped[path].steps])

    def declare_rules(self, draft: Draft, reason: str) -> None:
        upstream, texts, wanted = {}, {}, {}
        for path, item in self._shipped.items():
            if path not in self._whole and item.file.mode.regular and (text := text_of(item.file)):
                texts[path], wanted[path] = text, text_of(self._port[item.path]) or ""
                upstream[path] = text_of(item.original) or ""
        for rule in learn(upstream, texts, wanted):
            draft.declare(rule.name, rule.keys(), reason)

    def declare_rest(self, rendered: Rendered, draft: Draft, literal: bool) -> None:
        """`rendered` is with the rules."""
        pairs = {**self._differing(rendered), **{path: self._pairs[path] for path in self._whole}}
        derive(pairs, draft, pairs.keys() - self._whole, None if literal else by_sentences)

    def _differing(self, rendered: Rendered) -> Pairs:
        pairs = {path: (item.file, self._port[item.path]) for path, item in rendered.by_upstream().items()}
        return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


def tidied(files: Tree, snapshot: Snapshot, memo: Memo) -> dict[str, File]:
    """The new port's files, with nothing left for `tidy` to do."""
    spec = load_spec(disk := Overlay(None, files), memo).knowing(snapshot.files)
    rendered = render_once(spec, snapshot, memo)
    today = {path: item.file for path, item in rendered.files.items()}
    written = Passes(Shape(disk, snapshot, memo, spec, rendered, ()), today).run(()).written
    return {path: file for path, file in {**files, **written}.items() if file}
