"""`verify-sync`: is everything on disk explained by the pin and the deltas? Offline and read-only."""

from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.declarations import load_own, load_spec
from pstack_sync._adapters.declarations.base import read_base
from pstack_sync._adapters.workspace import open_port
from pstack_sync._commands.untracked import as_committed
from pstack_sync._core.classify import Entry, count_classes
from pstack_sync._core.snapshot import OF_BASE
from pstack_sync._core.verdict import Verdict, judge, untraceable
from pstack_sync._values.files import Reader
from pstack_sync._values.memo import Memo
from pstack_sync._values.result import Result


@dataclass(frozen=True, kw_only=True)
class VerifyResult(Result):
    rev: str
    files: tuple[Entry, ...]
    deltas: tuple[str, ...]

    @property
    def counts(self) -> dict[str, int]:
        return count_classes(self.files)

    def _fields(self) -> dict[str, object]:
        return {"files": [entry.as_json() for entry in self.files], "counts": self.counts}


def verify_sync(start: Path, tracked: bool = False) -> VerifyResult:
    folder, memo = open_port(start), Memo()
    reader, left_out = as_committed(folder, tracked, memo)
    verdict = verify(reader, memo)
    return VerifyResult(
        findings=verdict.findings,
        notices=(*folder.notices(), *left_out, *verdict.notices),
        root=folder.root,
        output=verdict.spec.output,
        rev=verdict.spec.pin.rev,
        files=verdict.entries,
        deltas=tuple(delta.id for delta in verdict.spec.deltas),
    )


def verify(reader: Reader, memo: Memo) -> Verdict:
    own = load_own(reader, memo)
    if not own.extends:
        return judge(own, reader, memo)
    base, tampering = read_base(own.extends.pin, reader, memo)
    if base is None:
        return untraceable(own, OF_BASE, tampering, reader, memo)
    verdict = judge(load_spec(reader, memo), reader, memo)
    return verdict._replace(findings=(*tampering, *verdict.findings))
