"""`verify-sync`: is everything on disk explained by the pin and the deltas? Offline and read-only."""

from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.workspace.folder import open_port
from pstack_sync._core.verify import ClassifiedFile, count_classes
from pstack_sync._services.verify import verify
from pstack_sync._values.files import Reader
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
    folder = open_port(start)
    if tracked:
        from pstack_sync._services.committed import check_committed  # a plain check runs no git

        result = check_committed(folder, _verified)
    else:
        result = _verified(folder, Memo())
    return replace(result, root=folder.root, notices=(*folder.notices(), *result.notices))


def _verified(reader: Reader, memo: Memo) -> VerifyResult:
    verdict = verify(reader, memo)
    return VerifyResult(
        findings=verdict.findings,
        notices=tuple(verdict.notices),
        output=verdict.spec.output,
        rev=verdict.spec.upstream.rev,
        files=verdict.entries,
        deltas=tuple(delta.id for delta in verdict.spec.deltas),
    )
