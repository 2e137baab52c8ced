"""The port as another commit has it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from pstack_sync._adapters.declarations import PORT_FILES, load_own, load_spec
from pstack_sync._adapters.git.history import files_at
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.parity_report.kept import hand_kept
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._core.classify import kept_by_hand
from pstack_sync._core.render import Shipped, render
from pstack_sync._core.snapshot import Snapshot, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Side:
    spec: Spec
    snapshot: Snapshot
    files: Mapping[str, Shipped]
    """What it ships, with the files that are kept by hand."""
    excluded: Mapping[str, str]


@dataclass(frozen=True)
class Earlier:
    folder: Folder
    commit: str
    memo: Memo

    def spec(self, source: Source) -> Spec | None:
        """None if the commit has no port."""
        declared = Overlay(None, files_at(self.folder.root, self.commit, lambda path: paths.within(path, paths.DELTAS)))
        if not declared.files.keys() & PORT_FILES:
            return None
        if extends := load_own(declared, self.memo).extends:
            vendored = Overlay(None, files_at(self.folder.root, self.commit, paths.in_base))
            source.fetch_base(extends.pin, self.folder, self.memo, vendored)
        return load_spec(declared, self.memo)

    def side(self, spec: Spec, today: Side, source: Source) -> Side:
        """Rendered, since a port need not commit its output."""
        snapshot = self._snapshot(spec, today, source)
        spec = spec.knowing(snapshot.files)
        rendered = render(spec, snapshot, self.memo)
        kept = self._output(spec, lambda path: path not in rendered.files and spec.keeps(path))
        by_hand, _ = hand_kept(kept, spec.output, kept_by_hand(spec, kept))
        return Side(spec, snapshot, {**by_hand, **rendered.files}, rendered.excluded)

    def before_any_port(self, today: Side) -> Side:
        """What the commit holds where the output is now: nothing, or the files that `adopt` took over."""
        spec = today.spec
        held = self._output(spec, lambda path: spec.keeps(path) or spec.owns(path))
        found = [paths.below(at, spec.output) for at in held.walk(spec.output, spec.skips)]
        files, _ = hand_kept(held, spec.output, dict.fromkeys(found, ()))
        return Side(spec.with_deltas(()), today.snapshot._replace(files={}), files, {})

    def _output(self, spec: Spec, wanted: Callable[[str], bool]) -> Overlay:
        def is_wanted(at: str) -> bool:
            return paths.within(at, spec.output) and not spec.skips(at) and wanted(paths.below(at, spec.output))

        return Overlay(None, files_at(self.folder.root, self.commit, is_wanted))

    def _snapshot(self, spec: Spec, today: Side, source: Source) -> Snapshot:
        """Upstream is asked last, so that most reports need no network."""
        pin = spec.pin
        if (pin.rev, pin.paths) == (today.spec.pin.rev, today.spec.pin.paths):
            return today.snapshot
        vendored = files_at(self.folder.root, self.commit, lambda at: at.startswith(paths.SNAPSHOT))
        if snapshot := read_snapshot(pin, Overlay(None, vendored), self.memo)[0]:
            return snapshot
        if pin.url != today.spec.pin.url:
            with suppress(UpstreamError):
                return source.upstream_of(today.spec, self.folder).snapshot(pin.rev, pin.paths)
        return source.upstream_of(spec, self.folder).snapshot(pin.rev, pin.paths)
