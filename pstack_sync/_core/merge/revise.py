"""The declarations after a merge: paths that follow their files, new counts, and nothing that has lost its work."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from pstack_sync._core.deltas import Delta
from pstack_sync._core.derive.draft import Draft, drafted, short_name, slug
from pstack_sync._core.merge.stages import Rewrites, Stage
from pstack_sync._core.renames import under_new_name
from pstack_sync._core.render import Rendered
from pstack_sync._core.render.translate import translate
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.files import File, Tree
from pstack_sync._values.globs import Globs, escape

Hits = dict[str, dict[str, int]]
"""By id, the files that a delta works on as it is, with its hits in each."""


def renamed(
    globs: Globs, moved: Mapping[str, str], follows: Collection[str], folders: Mapping[str, str]
) -> tuple[str, ...]:
    """The patterns with each new name. The files in `follows` are added where a wildcard would lose them."""
    names = {escape(old): escape(new) for old, new in {**folders, **moved}.items()}
    signed = (("!", glob[1:]) if glob.startswith("!") else ("", glob) for glob in globs.patterns)
    now = Globs(tuple(sign + under_new_name(glob, names) for sign, glob in signed))
    return (*now.patterns, *[escape(moved[old]) for old in follows if not now.matches(moved[old])])


def acting_on(spec: Spec, path: str, file: File) -> list[Delta]:
    """Return the delta that excludes a file, or else the deltas that change the file."""
    chain = {delta.id: delta for delta in spec.deltas if delta.files.matches(path)}
    dropping = [delta for delta in chain.values() if delta.drops_files]
    return dropping[:1] or [chain[step.delta] for step in translate(file, list(chain.values()))[1] if step.changed]


def following(
    spec: Spec, earlier: Spec, old: Tree, moved: Mapping[str, str], folders: Mapping[str, str], staying: Collection[str]
) -> Spec:
    """Put each delta on the new path of every file that the delta acted on in `earlier`."""
    if not moved:
        return spec
    acted = {path: {delta.id for delta in acting_on(earlier, path, old[path])} for path in moved}

    def follow(delta: Delta) -> Delta:
        files = renamed(delta.files, moved, [path for path in moved if delta.id in acted[path]], folders)
        stays = files == delta.files.patterns or delta.id in staying or delta.inherited
        return delta if stays else delta.changed({"files": files})

    return spec.with_deltas(map(follow, spec.deltas))


class Revision:
    """Collects what each file needs of the deltas, and then says what becomes of each."""

    def __init__(self, spec: Spec, rendered: Rendered, draft: Draft) -> None:
        self._spec, self._draft = spec, draft
        self._hits: Hits = {delta.id: {} for delta in spec.deltas}
        self._own: dict[str, dict[str, Sequence[Delta]]] = {delta.id: {} for delta in spec.deltas}
        for path, name in rendered.excluded.items():
            self._hits[name][path] = 1
        for path, item in rendered.by_upstream().items():
            for step in item.steps:
                if step.changed or step.misfit:
                    self._hits[step.delta][path] = step.hits

    def hold(self, name: str, path: str) -> None:
        """The delta keeps this file, though it does nothing there."""
        self._hits[name].setdefault(path, 0)

    def release(self, name: str, path: str) -> None:
        """The delta leaves this file, though it does something there."""
        self._hits[name].pop(path, None)

    def rewrite(self, path: str, chain: Sequence[Delta], rewrites: Rewrites, stages: Sequence[Stage]) -> None:
        """`stages` are those of the rewritten chain."""
        for delta in chain:
            self._hits[delta.id].pop(path, None)
            mine = [it for it in stages if it.delta.id == delta.id and (it.hits or it.misfit)]
            if list(rewrites.get(delta.id, [delta])) == [delta]:
                self._hits[delta.id] |= {path: mine[0].hits} if mine else {}
            elif mine:
                self._own[delta.id][path] = [_counting(it.delta, it.hits) for it in mine]

    def rewrites(self, fresh: Collection[str] = ()) -> dict[str, list[Delta]]:
        return {it.id: list(self._of(it)) for it in self._spec.own() if not it.adds_files and it.id not in fresh}

    def _of(self, delta: Delta) -> Iterator[Delta]:
        hits = self._hits[delta.id]
        if hits:
            idle = {escape(path) for path in delta.files.named() if path not in hits}
            files = tuple(glob for glob in delta.files.patterns if glob not in idle)
            yield _counting(delta.changed({"files": files}) if idle else delta, sum(hits.values()))
        first = not hits
        for path, own in self._own[delta.id].items():
            stem = delta.id if len(delta.files.patterns) == 1 else f"{delta.id}-{slug(short_name(path))}"
            for each in own:
                keys = {"id": delta.id if first else self._draft.free_id(stem), "files": (escape(path),)}
                yield self._with_own_source(each.changed(keys | ({"count": None} if first and not delta.count else {})))
                first = False

    def _with_own_source(self, delta: Delta) -> Delta:
        """A source that another delta copies too must stay as it is."""
        if not any(other.id != delta.id and delta.top in other.sources for other in self._spec.deltas):
            return delta
        name = self._draft.store(delta.files.named()[0], file := delta.sources[delta.top])
        return drafted({**delta.entry, "from": name}, delta.place, {f"{paths.DELTAS}/{name}": file})


def _counting(delta: Delta, hits: int) -> Delta:
    return delta.changed({"count": hits}) if delta.count and hits and delta.count != hits else delta
