"""The rewrites of a tidy, one after another. Each counts only if the port then renders as it did."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from pstack_sync._adapters.declarations.revisions import with_keys, with_rewrites
from pstack_sync._commands.record.edits import declared
from pstack_sync._commands.record.naming import Naming
from pstack_sync._commands.record.reshape import Shape
from pstack_sync._commands.record.retire import without
from pstack_sync._core.classify import Difference
from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._core.merge.stages import text_of
from pstack_sync._core.render.chains import chains_of
from pstack_sync._core.tidy.fold import Fold, groups
from pstack_sync._core.tidy.idle import idle
from pstack_sync._core.tidy.taken import refitted
from pstack_sync._text.word_diff import word_diff
from pstack_sync._values.files import Tree, Writes
from pstack_sync._values.findings import Code, Finding, plural

_KEEPS = f"{UNREVIEWED} This keeps text that a new rule would change. Delete it to let the rule apply."
_ROUNDS = 10
_NAMED = 12


class Passes:
    def __init__(self, shape: Shape, today: Tree) -> None:
        """`today` is the output."""
        self._shape, self._today, self._first = shape, today, shape.spec
        self._said: list[Finding] = []

    def run(self, fresh: Collection[str]) -> Shape:
        """`fresh` are the rules that were added since the last sync."""
        if fresh:
            self._make_way_for(fresh)
        for _ in range(_ROUNDS):
            before = self._shape
            self._drop_idle()
            for group in groups(self._shape.spec):
                self._fold(group)
            if self._shape is before:
                break
        return self._shape

    def notices(self) -> Iterator[Finding]:
        yield from self._said
        before, after = ({delta.identity: delta for delta in it.deltas} for it in (self._first, self._shape.spec))
        told, matches = {notice.delta for notice in self._said}, self._shape.rendered.matches
        gone = [delta.id for key, delta in before.items() if key not in after and delta.id not in told]
        new = [delta for key, delta in after.items() if key not in before and delta.reason != _KEEPS]
        old_rules = {(delta.id, delta.files) for delta in before.values()}  # one may have a new count
        if gone:
            words = f"- {_listed(gone)}\n+ {_listed([delta.id for delta in new])}"
            yield Finding(Code.MERGED, None, f"Folded {plural(len(gone), 'delta')} into {len(new):,}.", detail=words)
        for delta in new:
            if delta.is_rule and (delta.id, delta.files) not in old_rules:
                hits = matches[delta.id]
                what = f"is a new rule, with {plural(sum(hits.values()), 'hit')} in {plural(len(hits), 'file')}."
                words = "\n".join(f"{key}: {delta.entry[key]}" for key in ("regex", "with") if key in delta.entry)
                yield replace(delta.finding(Code.RULE, None, what), detail=words)

    def _chains(self) -> dict[str, list[Delta]]:
        return chains_of(self._shape.spec, sorted(self._shape.rendered.by_upstream()), self._shape.memo)

    def _try(self, files: Writes) -> bool:
        tried, had = self._shape.with_files(files), {(it.code, it.delta) for it in self._shape.rendered.findings}
        same = {path: item.file for path, item in tried.rendered.files.items()} == self._today
        if fits := bool(files) and same and {(it.code, it.delta) for it in tried.rendered.findings} <= had:
            self._shape = tried
        return fits

    def _make_way_for(self, fresh: Collection[str]) -> None:
        shape = self._shape
        rewrites = refitted(shape.spec, self._chains(), shape.rendered, fresh, self._today)
        for delta in shape.spec.deltas:
            if (now := rewrites.get(delta.id, [delta])) != [delta]:
                what = f"{delta.id} is {'rewritten' if now else 'retired'}: a new rule takes its text."
                self._said.append(Finding(Code.RULE if now else Code.RETIRED, None, what, delta=delta.id))
        shape = shape.with_files(with_rewrites(shape.reader, shape.spec, rewrites))
        pairs = [(path, item.file, self._today[path]) for path, item in shape.rendered.files.items()]
        if edits := [Difference(Code.EDITED, path, "", now, file) for path, now, file in pairs if now != file]:
            shape, ids = declared(replace(shape, edits=edits), _KEEPS, Naming())
            for edit in edits:
                upstream = shape.rendered.files[edit.path].upstream or ""
                mine = [name for name in ids if shape.spec.delta(name).files.matches(upstream)]
                what = f"A new rule would change this file too. To let it, delete {_listed(mine)}, and sync."
                words = word_diff(text_of(edit.found) or "", text_of(edit.wanted) or "", 5)
                self._said.append(Finding(Code.RULE, edit.path, what, detail="\n".join(words)))
        self._shape = shape

    def _drop_idle(self) -> None:
        shape = self._shape
        found = idle(self._chains(), shape.rendered, shape.spec.base_ids())
        keys = {name: without(shape.spec.delta(name), shape.rendered, files) for name, files in found.items()}
        if self._try(with_keys(shape.reader, shape.spec, keys)):
            for name in [delta.id for delta in shape.spec.deltas if delta.id in found]:
                where = "" if keys[name] is None else f" for {_listed(sorted(found[name]))}"
                what = f"{name} is retired{where}: other deltas undo its edit, or make it too."
                self._said.append(Finding(Code.RETIRED, None, what, delta=name))

    def _fold(self, group: list[str]) -> None:
        shape = self._shape
        if not (group := [name for name in group if shape.spec.delta(name).reason != _KEEPS]):
            return
        rewrites = Fold(shape.spec, self._chains(), shape.rendered, group).rewrites()
        self._try(with_rewrites(shape.reader, shape.spec, rewrites))


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
