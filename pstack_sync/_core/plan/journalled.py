"""The journal around a sync, so that a killed run leaves no "hand edit" behind."""

from collections.abc import Iterable, Sequence

from pstack_sync._core.last_sync import Journal, Records, dump_journal
from pstack_sync._core.render import Rendered
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Change
from pstack_sync._values.files import File


def journal_after(
    spec: Spec, snapshot: Snapshot, rendered: Rendered, records: Records, spared: Iterable[str]
) -> Journal:
    """A file that the sync leaves as it is keeps its entry, since that says what its hand edit began from."""
    journal = {paths.join(spec.output, path): [item.file.fingerprint] for path, item in rendered.files.items()}
    for path in spared:
        journal[path] = records.written_here(path)
    journal |= {f"{paths.SNAPSHOT}/{path}": [file.fingerprint] for path, file in snapshot.files.items()}
    return {path: seen for path, seen in journal.items() if seen}


def journalled(changes: Sequence[Change], stored: File | None, before: Journal, after: Journal) -> list[Change]:
    """The changes between two states of the journal: it first vouches for the old and the new, and last for the new."""
    both = {path: list(seen) for path, seen in before.items()}
    for change in changes:
        if change.new and change.path in after:
            both.setdefault(change.path, []).append(change.new.fingerprint)
    opened = dump_journal(both | {paths.JOURNAL: []})
    return [Change(paths.JOURNAL, stored, opened), *changes, Change(paths.JOURNAL, opened, dump_journal(after))]
