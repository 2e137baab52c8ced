"""The result of any command that ends in a sync."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pstack_sync._core.classify import count_classes
from pstack_sync._core.plan import Plan
from pstack_sync._values.changes import Change
from pstack_sync._values.result import Result


@dataclass(frozen=True, kw_only=True)
class SyncResult(Result):
    rev: str
    dry_run: bool
    changes: tuple[Change, ...]
    """What was written, or in a dry run would be. With a finding, nothing is."""
    counts: Mapping[str, int]

    @classmethod
    def of(cls, planned: Plan, root: Path, dry_run: bool, **more: Any) -> Self:
        return cls(
            findings=planned.findings,
            notices=planned.notices,
            root=root,
            output=planned.spec.output,
            rev=planned.spec.pin.rev,
            dry_run=dry_run,
            changes=() if planned.findings else planned.changes,
            counts=count_classes(planned.entries),
            **more,
        )

    def _fields(self) -> dict[str, object]:
        return {"changes": [change.as_json() for change in self.changes], "counts": self.counts}
