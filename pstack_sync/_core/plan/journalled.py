"""A plan's changes between two states of the journal, so that a killed run leaves no "hand edit" behind."""

from pstack_sync._core.last_sync import dump_journal, read_records
from pstack_sync._core.plan.decide import Plan
from pstack_sync._values import paths
from pstack_sync._values.changes import Change, Overlay
from pstack_sync._values.memo import Memo


def journalled(planned: Plan, memo: Memo) -> list[Change]:
    """The journal first vouches for both the old and the new, and last for the new alone."""
    before = read_records(Overlay(None, planned.stored), memo).journal
    both = {path: list(seen) for path, seen in before.items()}
    for change in planned.changes:
        if change.new and change.path in planned.journal:
            both.setdefault(change.path, []).append(change.new.fingerprint)
    opened, closed = dump_journal(both | {paths.JOURNAL: []}), dump_journal(planned.journal)
    return [
        Change(paths.JOURNAL, planned.stored[paths.JOURNAL], opened),
        *planned.changes,
        Change(paths.JOURNAL, opened, closed),
    ]
