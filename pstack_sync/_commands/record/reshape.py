"""The edits that need no new delta: a rename is a mount, and what was taken back loses its delta."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pstack_sync._adapters.declarations import load_spec, port_file
from pstack_sync._adapters.declarations.revisions import with_keys
from pstack_sync._adapters.declarations.rewrite_settings import with_mounts
from pstack_sync._commands.record.retire import leaving
from pstack_sync._core.classify import Difference
from pstack_sync._core.derive import derive
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.derive.mounts import mounts_for, own_mounts
from pstack_sync._core.derive.undone import undone
from pstack_sync._core.renames import closeness
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.render.translate import translate
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import Reader, Writes
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Shape:
    """The port with `written` in place, and the edits that its render still lacks."""

    disk: Reader
    snapshot: Snapshot
    memo: Memo
    spec: Spec
    rendered: Rendered
    edits: Sequence[Difference]
    written: Writes = field(default_factory=dict)

    @property
    def reader(self) -> Reader:
        return Overlay(self.disk, self.written)

    def with_files(self, files: Writes) -> "Shape":
        if not files:
            return self
        spec = load_spec(Overlay(self.reader, files), self.memo).knowing(self.snapshot.files)
        rendered = render_once(spec, self.snapshot, self.memo)
        wanted = {path: item.file for path, item in rendered.files.items()}
        edits = [it._replace(wanted=wanted.get(it.path)) for it in self.edits if wanted.get(it.path) != it.found]
        return replace(self, spec=spec, rendered=rendered, edits=edits, written={**self.written, **files})


def reshaped(shape: Shape, renames: Mapping[str, str]) -> Shape:
    if renames:
        path, file = port_file(shape.reader)
        mounts = own_mounts(shape.spec, mounts_for(shape.spec, shape.rendered, renames))
        shape = shape.with_files({path: with_mounts(path, file, mounts)})
        if found := shape.rendered.findings:
            raise PortError(f"A renamed file cannot be given a mount: {found[0].message} Nothing was written.")
    for taken_back in (_brought_back, _undone, _restored):
        keys = {
            name: leaving(shape.spec.delta(name), shape.rendered, files) for name, files in taken_back(shape).items()
        }
        # A copy of the base's edit would no longer follow the base. The edit stays then, and a new delta follows it.
        copied = [it.id for it in shape.spec.deltas if it.inherited and not it.drops_files and keys.get(it.id)]
        keys = {name: changed for name, changed in keys.items() if name not in copied}
        simpler = shape.with_files(with_keys(shape.reader, shape.spec, keys))
        # Another delta may count on this one. Then it stays, and a new delta follows it.
        shape = shape if simpler.rendered.findings else simpler
    return shape


def _brought_back(shape: Shape) -> dict[str, set[str]]:
    """The exclusions of files that are in their place again."""
    new = {edit.path: edit.found for edit in shape.edits if edit.found and not edit.wanted}
    found: dict[str, set[str]] = {}
    for upstream, delta in shape.rendered.excluded.items():
        file = new.get(place := shape.spec.mounted(upstream) or "")
        if file and closeness(shape.rendered.added.get(upstream) or shape.snapshot.files[upstream], file):
            found.setdefault(delta, set()).add(upstream)
            del new[place]
    return found


def _undone(shape: Shape) -> dict[str, set[str]]:
    items = [(shape.rendered.files.get(edit.path), edit.found) for edit in shape.edits]
    edited = {item.upstream: file for item, file in items if item and item.upstream and file and file.mode.regular}
    return undone(shape.spec, shape.rendered, edited)


def _restored(shape: Shape) -> dict[str, set[str]]:
    """The rules over a file that is upstream's again, where no text delta can undo them. An override would be idle."""
    found: dict[str, set[str]] = {}
    for edit in shape.edits:
        item, file = shape.rendered.files.get(edit.path), edit.found
        if not (item and item.upstream and item.original and file and file.data == item.original.data):
            continue
        overridden = any(shape.spec.delta(name).replaces_whole for name in item.deltas())
        if file.mode.regular and (overridden or derive({item.upstream: (item.file, file)}, Draft(""), {item.upstream})):
            for delta in shape.spec.deltas:
                reaches = delta.edits_content and delta.files.matches(item.upstream)
                if reaches and (delta.id in item.deltas() or translate(item.original, [delta])[1]):
                    found.setdefault(delta.id, set()).add(item.upstream)
    return found
