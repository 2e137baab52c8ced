"""`sync-upstream`: fetch, vendor, render, write and lock, all or nothing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Thread
from typing import TYPE_CHECKING

from pstack_sync.port import Pin, Spec
from pstack_sync.records import dump_journal, read_records
from pstack_sync.snapshot import Snapshot, read_snapshot
from pstack_sync.spec import load_settings, load_spec
from pstack_sync.sync.plan import Options, Plan, plan
from pstack_sync.values import paths
from pstack_sync.values.errors import ConfigError, PortError
from pstack_sync.values.files import Overlay, Writes
from pstack_sync.values.findings import Code, Finding, plural
from pstack_sync.values.memo import Memo
from pstack_sync.workspace import Folder
from pstack_sync.workspace.transaction import Change, commit, exclusive, save

if TYPE_CHECKING:
    from pstack_sync.git.upstream import Upstream

__all__ = ["Options", "Plan", "Source", "settle", "sync"]

_CHANGED_MEANWHILE = "The files in deltas/ changed during this run. Nothing was written. Run it again."


@dataclass(frozen=True)
class Source:
    """Where to read upstream, if not at the port's `url`."""

    mirror: str | None = None
    progress: Callable[[str], None] = lambda _: None

    def open(self, url: str, folder: Folder) -> "Upstream":
        from pstack_sync.git.upstream import Upstream  # a sync with a valid snapshot runs no git

        return Upstream(self.mirror or url, folder.root, self.progress)


def sync(folder: Folder, source: Source, options: Options) -> Plan:
    memo = Memo()
    pin = load_settings(folder, memo).pin
    # An authentic snapshot in vendor/ needs no network.
    stored, faults = read_snapshot(pin, folder, memo)
    snapshot = stored or _fetch(pin, folder, source, memo)
    spec = load_spec(folder, memo)
    if spec.pin != pin:
        raise PortError(_CHANGED_MEANWHILE)
    return settle(folder, spec, snapshot, options, memo, vendored=not faults)


def _fetch(pin: Pin, folder: Folder, source: Source, memo: Memo) -> Snapshot:
    """The delta files are parsed into `memo` while git works. A mistake in them is reported before a failed fetch."""
    upstream = source.open(pin.url, folder)

    def parse() -> None:
        with suppress(PortError, OSError):
            load_spec(folder, memo)

    parser = Thread(target=parse, daemon=True)
    parser.start()
    try:
        return upstream.snapshot(pin.rev, pin.paths)
    except (PortError, OSError):
        load_spec(folder, Memo())
        raise
    finally:
        parser.join()


def settle(
    folder: Folder,
    spec: Spec,
    snapshot: Snapshot,
    options: Options,
    memo: Memo,
    declarations: Writes | None = None,
    vendored: bool = False,
) -> Plan:
    """Bring the port to what `spec` renders. `declarations` are files of the maintainer's to write with it.

    `vendored` says that this run has just found exactly `snapshot` on disk. A run that writes still looks again.
    """
    folder.refuse_links(paths.DELTAS, paths.SNAPSHOT, paths.BASELINES, spec.output)
    _refuse_unknown(spec, options.accept)
    written = declarations or {}
    first = plan(folder, spec, snapshot, options, memo, written, vendored)
    if first.findings or options.dry_run or not (first.changes or first.journal_is_open):
        return first
    del first
    with exclusive(folder) as current:
        # Planned again, since the fetch or the wait for the lock may have been long.
        if load_spec(Overlay(current, written), memo).digest != spec.digest:
            raise PortError(_CHANGED_MEANWHILE)
        final = plan(current, spec, snapshot, options, memo, written)
        return final if final.findings else _write(current, final, memo)


def _refuse_unknown(spec: Spec, accept: Sequence[str]) -> None:
    baselined = [delta.id for delta in spec.deltas if delta.baselined]
    for delta_id in accept:
        if delta_id not in baselined:
            raise ConfigError(f"--accept {delta_id} names no span or override. Take the id from the finding.")


def _write(folder: Folder, planned: Plan, memo: Memo) -> Plan:
    notices = list(planned.notices)
    if planned.displaced:
        place = save(folder, planned.displaced)
        message = f"{plural(len(planned.displaced), 'file')} changed by hand had to go. Copies are in {place}/."
        notices.append(Finding(Code.SAVED, place, message, detail="\n".join(list(planned.displaced)[:20])))
    # The journal first vouches for both the old and the new, so that a killed run leaves no "hand edit" behind.
    records = read_records(folder, memo)
    both = {path: list(seen) for path, seen in records.journal.items()}
    for change in planned.changes:
        if change.new and change.path in planned.journal:
            both.setdefault(change.path, []).append(change.new.fingerprint)
    opened, closed = dump_journal(both | {paths.JOURNAL: []}), dump_journal(planned.journal)
    commit(
        folder,
        [
            Change(paths.JOURNAL, folder.read(paths.JOURNAL), opened),
            *planned.changes,
            Change(paths.JOURNAL, opened, closed),
        ],
    )
    return replace(planned, notices=(*notices, *_hidden_from_git(folder, planned)))


def _hidden_from_git(folder: Folder, planned: Plan) -> list[Finding]:
    """A shipped or vendored `.gitignore` can keep the port's own files out of its commits."""
    ignore_files = tuple(path for path in planned.journal if path.endswith("/.gitignore") or path == ".gitignore")
    if not ignore_files:
        return []
    from pstack_sync.git.working_copy import ignored

    output = planned.spec.output
    return [
        Finding(
            Code.GIT_IGNORED,
            paths.below(path, paths.SNAPSHOT if paths.is_reserved(path) else output),
            f"{source} hides {path} from git. Commit it with `git add --force`, or a clone will not verify.",
        )
        for path, source in ignored(folder.root, planned.journal).items()
        if source.endswith(tuple(f"/{name}" for name in ignore_files)) or source in ignore_files
    ]
