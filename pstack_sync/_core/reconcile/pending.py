"""A port whose declarations have been changed in memory, and not yet written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple, Protocol

from pstack_sync._core.deltas.delta import Delta, Entry
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.provenance import Rewrites, rewritten
from pstack_sync._core.render import Rendered, chains_of, render_once
from pstack_sync._core.spec import Spec
from pstack_sync._values.files import File, Overlay, Reader, Writes
from pstack_sync._values.memo import Memo


class Revision(NamedTuple):
    """One change of the declarations."""

    rewrites: Rewrites = MappingProxyType({})
    files: Writes = MappingProxyType({})
    """Files under `deltas/` that deltas copy."""
    entries: Sequence[Entry] = ()
    """New deltas, which go at the end of `topic`."""
    topic: str = ""
    topic_is_fixed: bool = False
    """Whether the maintainer has named the topic file, so that no other file will do."""
    mounts: Mapping[str, str] | None = None


class Declarations(Protocol):
    """The format of the files under `deltas/`, which the core does not know."""

    def load(self, reader: Reader, memo: Memo) -> Spec: ...

    def write(self, reader: Reader, spec: Spec, revision: Revision) -> Writes: ...


@dataclass(frozen=True)
class PendingPort:
    """`spec` and `rendered` are read back from the changed files, so they are what the next command will see."""

    declarations: Declarations
    disk: Reader
    snapshot: Snapshot
    memo: Memo
    spec: Spec
    rendered: Rendered
    written: Writes

    @classmethod
    def of(
        cls, declarations: Declarations, disk: Reader, snapshot: Snapshot, memo: Memo, written: Writes
    ) -> "PendingPort":
        spec = declarations.load(Overlay(disk, written), memo).with_file_mounts(snapshot.files)
        return cls(declarations, disk, snapshot, memo, spec, render_once(spec, snapshot, memo), written)

    @property
    def reader(self) -> Reader:
        return Overlay(self.disk, self.written)

    def with_files(self, files: Writes) -> "PendingPort":
        if not files:
            return self
        return self.of(self.declarations, self.disk, self.snapshot, self.memo, {**self.written, **files})

    def revised(self, revision: Revision) -> "PendingPort":
        return self.with_files(self.declarations.write(self.reader, self.spec, revision))

    def rewritten(self, rewrites: Rewrites) -> "PendingPort":
        """Replace deltas, and the files under `deltas/` that they copy."""
        before, after = (
            {path: file for delta in deltas for path, file in delta.copied.items()}
            for deltas in (self.spec.own(), rewritten(self.spec.own(), rewrites))
        )
        copies = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
        return self.revised(Revision(rewrites, copies))

    def output(self) -> dict[str, File]:
        return {path: item.file for path, item in self.rendered.files.items()}

    def differing(self, wanted: Writes) -> dict[str, File | None]:
        """Return the wanted files that the render does not give, by output path."""
        output = self.output()
        return {path: file for path, file in wanted.items() if output.get(path) != file}

    def chains(self) -> dict[str, list[Delta]]:
        return chains_of(self.spec, sorted(self.rendered.by_upstream()), self.memo)
