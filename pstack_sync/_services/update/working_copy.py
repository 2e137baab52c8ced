"""An open merge in the working copy: what the merge writes, and what git has changed since."""

import hashlib
import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from pstack_sync._adapters.git import working_copy
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.lock import read_records
from pstack_sync._core.merge.hunks import with_our_side
from pstack_sync._core.merge.open_merge import OpenMerge, changes_to, record_changes
from pstack_sync._core.plan import Options, Plan, decide, observe
from pstack_sync._core.provenance import text_of
from pstack_sync._core.render import Shipped
from pstack_sync._core.verify import owned_paths
from pstack_sync._services.update.merged import MergedPort
from pstack_sync._services.update.move import PinMove
from pstack_sync._values import paths
from pstack_sync._values.files import Change, File, Mode, Tree, Writes
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


def plan_markers(move: PinMove, done: MergedPort) -> Plan:
    """Plan a sync as if the render gave the output that the merge shows, with its markers."""
    port, memo = done.port, Memo()
    spec, known = port.spec.with_file_mounts(port.snapshot.files), port.rendered.files
    files = {path: known.get(path, Shipped(path, file))._replace(file=file) for path, file in done.shown.items()}
    rendered = port.rendered._replace(files=files, findings=())
    observed = observe(move.disk, spec, port.snapshot, rendered, memo, port.written, True)
    return decide(observed, spec, port.snapshot, rendered, Options(), memo)


def plan_opening(disk: Folder, planned: Plan, state: OpenMerge, shown: Plan, draft: MergedPort) -> Plan:
    """Plan to leave the merge open. `draft` lacks the maintainer's edits, which must still count as edits next time."""
    spec = planned.spec
    output = _output_after(shown, state)
    written = dict.fromkeys(output) | {paths.join(spec.output, path): file for path, file in draft.shown.items()}
    others = [paths.join(spec.output, path) for path in owned_paths(spec, disk)] if not state.before else []
    declarations = disk.walk(paths.DELTAS, paths.is_clutter) if not state.before else []
    before = {**{path: disk.read(path) for path in (*declarations, *others, *written)}, **state.before}
    before = {
        path: file if file and (file.mode.regular or file.mode is Mode.LINK) else None for path, file in before.items()
    }
    changes = _ordered(changes_to(disk, output))
    record = record_changes(disk, state._replace(before=before, written=written))
    displaced = _by_hand(
        [change for change in changes if written[change.path] is None or change.path not in state.written], state
    )
    return replace(planned, changes=(*record, *changes), displaced=displaced, opens_or_aborts_merge=True)


def plan_finishing(disk: Folder, planned: Plan, state: OpenMerge, taken: Collection[str]) -> Plan:
    """Plan to finish a merge.

    `planned` assumes the old output, and `taken` are the output files whose edits are kept.
    """
    if not state.written:
        return planned
    output = _ordered(changes_to(disk, _output_after(planned, state)))
    *first, last = [change for change in planned.changes if planned.spec.reserves(change.path)]
    kept = {paths.join(planned.spec.output, path) for path in taken}
    lost = _by_hand([change for change in output if change.path not in kept], state)
    changes = (*first, *output, last, *record_changes(disk, None))
    return replace(planned, changes=changes, displaced={**planned.displaced, **lost})


def plan_abort(disk: Folder, state: OpenMerge, untouchable: Collection[str]) -> tuple[list[Change], Tree]:
    """Return the changes that undo a merge, and the files in which they overwrite the maintainer's edits."""
    new = dict.fromkeys(disk.walk(paths.DELTAS, paths.is_clutter))
    restored = {path: file for path, file in {**new, **state.before}.items() if path not in untouchable}
    changes = _ordered(changes_to(disk, restored))
    return [*changes, *record_changes(disk, None)], _by_hand(changes, state)


def _output_after(planned: Plan, state: OpenMerge) -> Writes:
    restored = {path: state.before.get(path) for path in state.written}
    return restored | {change.path: change.new for change in planned.changes if not planned.spec.reserves(change.path)}


def _ordered(changes: list[Change]) -> list[Change]:
    """Put removals first, since a file may have to make way for a folder of the same name."""
    return sorted(changes, key=lambda change: change.new is not None)


def _by_hand(changes: list[Change], state: OpenMerge) -> Tree:
    known = [
        change
        for change in changes
        if change.path in state.written or change.path in state.before or paths.is_reserved(change.path)
    ]
    return {change.path: change.old for change in known if change.old and change.old != state.written.get(change.path)}


_WAYS_OUT = "Bring the merge back, as with `git stash pop`, or run update --abort and merge again."


def lock_hash(disk: Folder) -> str:
    return hashlib.sha256(read_records(disk, Memo()).lock_bytes or b"").hexdigest()


class GitChanges:
    def __init__(self, disk: Folder, state: OpenMerge) -> None:
        self._disk, self._state = disk, state
        self._committed = working_copy.committed(disk.root)
        self.has_other_port = state.lock not in (None, lock_hash(disk))
        """Whether git has brought another state of the port, as a pull or a switch of branch does."""

    def findings(self, output: str, accept: Collection[str]) -> Iterator[Finding]:
        """Yield what keeps `--continue` from taking the output for the maintainer's."""
        if self.has_other_port:
            message = f"Git has changed the port since the merge began. {_WAYS_OUT}"
            yield Finding(Code.CONFLICT, paths.LOCK, message)
            return
        for path in [paths.below(path, output) for path in self.put_back]:
            if path not in accept:
                message = (
                    f"Git seems to have taken the merged text of this file away. {_WAYS_OUT} "
                    f"If this is your resolution, pass --accept {shlex.quote(path)}."
                )
                yield Finding(Code.CONFLICT, path, message)

    def untouchable(self) -> set[str]:
        """Return the files that `--abort` must leave alone. Empty unless git has changed something."""
        state = self._state
        declarations = {*self._disk.walk(paths.DELTAS, paths.is_clutter), *state.before} - state.written.keys()
        brought = any(
            self._is_committed(path) and self._disk.read(path) != state.before.get(path) for path in declarations
        )
        if not (self.has_other_port or brought or self.put_back):
            return set()
        unwritten = {path for path, file in state.written.items() if file == state.before.get(path)}
        # A commit of the open merge itself holds what the merge wrote. With another lock, the same bytes are git's.
        gits = {
            path
            for path, file in state.written.items()
            if self._is_committed(path) and (self.has_other_port or self._disk.read(path) != file)
        }
        return declarations | unwritten | gits

    @cached_property
    def put_back(self) -> list[str]:
        """The files from which git may have taken the merged text away."""
        if not self._committed:
            return []
        state = self._state
        written = {path: file for path, file in state.written.items() if file != state.before.get(path)}
        found = {path: self._disk.read(path) for path in written}
        new = [path for path in written if not state.before.get(path) and path not in self._committed]
        # `git clean` and `git stash -u` remove every new file.
        cleaned = [] if any(found[path] for path in new) or working_copy.ignored(self._disk.root, new) else new
        sided = {(path, fingerprint) for path, fingerprint in state.sided}
        changed = [
            (path, file)
            for path, file in found.items()
            if file and file != written[path] and (path, file.fingerprint) not in sided
        ]
        return sorted([*cleaned, *[path for path, file in changed if self._is_from_git(path, file)]])

    def _is_from_git(self, path: str, found: File) -> bool:
        if path not in self._committed:
            return False
        before, written = self._state.before.get(path), text_of(self._state.written[path]) or ""
        text = text_of(found) or ""
        if found != before and self._is_committed(path):
            return True
        # Taking the port's side may give the very bytes that git has. The index then tells who saved the file.
        if found == before and (path not in self._saved or text != with_our_side(written)):
            return True
        new_lines = set(written.splitlines()) - set((text_of(before) or "").splitlines())
        return self._head_was_reset and bool(new_lines) and new_lines.isdisjoint(text.splitlines())

    def _is_committed(self, path: str) -> bool:
        file = self._disk.read(path)
        return bool(file) and self._committed.get(path) in _blobs(file)

    @cached_property
    def _saved(self) -> set[str]:
        return working_copy.saved_since_git_looked(self._disk.root)

    @cached_property
    def _head_was_reset(self) -> bool:
        return self._state.reflog not in (None, working_copy.reflog_length(self._disk.root))


def _blobs(file: File | None) -> list[str]:
    """Return a file's blob id, and its id with LF endings, since git may have converted the endings."""
    return [file.blob, File(file.data.replace(b"\r\n", b"\n")).blob] if file else []
