"""`verify-sync`: is everything on disk explained by the pin and the deltas? Offline and read-only."""

from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.workspace.folder import open_port
from pstack_sync._core.verify import ClassifiedFile, count_classes
from pstack_sync._services.verify import as_committed, verify
from pstack_sync._values.findings import Result
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class VerifyResult(Result):
    rev: str
    files: tuple[ClassifiedFile, ...]
    deltas: tuple[str, ...]

    @property
    def counts(self) -> dict[str, int]:
        return count_classes(self.files)

    def _fields(self) -> dict[str, object]:
        return {"files": [entry.as_json() for entry in self.files], "counts": self.counts}


def verify_sync(start: Path, tracked: bool) -> VerifyResult:
    folder, memo = open_port(start), Memo()
    reader, left_out = as_committed(folder, tracked, memo)
    verdict = verify(reader, memo)
    return VerifyResult(
        findings=verdict.findings,
        notices=(*folder.notices(), *left_out, *verdict.notices),
        root=folder.root,
        output=verdict.spec.output,
        rev=verdict.spec.upstream.rev,
        files=verdict.entries,
        deltas=tuple(delta.id for delta in verdict.spec.deltas),
    )
