"""What a record did."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.workspace import open_port
from pstack_sync._commands.record.edits import record
from pstack_sync._commands.record.naming import naming_from
from pstack_sync._values.changes import Change
from pstack_sync._values.result import Result


@dataclass(frozen=True, kw_only=True)
class RecordResult(Result):
    dry_run: bool
    recorded: tuple[str, ...]
    deltas: tuple[str, ...]
    changes: tuple[Change, ...]

    def _fields(self) -> dict[str, object]:
        return {"recorded": self.recorded, "deltas": self.deltas, "changes": [it.as_json() for it in self.changes]}


def record_edits(
    start: Path,
    reason: str,
    typed: Sequence[str],
    dry_run: bool,
    purpose: str | None,
    delta_id: str | None,
    to: str | None,
) -> RecordResult:
    folder = open_port(start)
    done = record(folder, start, reason, typed, dry_run, naming_from(purpose, delta_id, to))
    changes = done.plan.changes if done.plan and not done.findings else ()
    return RecordResult(
        findings=tuple(done.findings),
        notices=tuple(done.notices),
        root=folder.root,
        output=done.spec.output,
        dry_run=dry_run,
        recorded=tuple(done.files) if changes else (),
        deltas=tuple(done.deltas) if changes else (),
        changes=changes,
    )
