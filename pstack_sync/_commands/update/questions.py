"""An update's findings, each with the three texts that it is about and a proposed answer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pstack_sync._commands.update import fixes, passages
from pstack_sync._commands.update.files import FileChange
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.merge.proposed import Proposed
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_ILLUSTRATED = 200  # each costs a diff of its file, and nobody answers more in one round
_ILLUSTRATED_BYTES = 8_000_000


def explained(
    findings: Sequence[Finding], sides: Sides, files: Sequence[FileChange], proposed: Proposed | None = None
) -> list[Finding]:
    origins = {file.upstream: file.moved_from for file in files if file.moved_from}
    moved = {old: new for new, old in origins.items()}
    proposed = proposed or fixes.propose(sides, moved, (), Memo())
    questions: list[Finding] = []
    budget = _ILLUSTRATED_BYTES
    for finding in (part for whole in findings for part in _by_file(whole, sides, moved)):
        item = sides.after.files.get(finding.path or "")
        named = (item.upstream if item else finding.path) or ""
        old, new = origins.get(named, named), moved.get(named, named)
        if len(questions) < _ILLUSTRATED and budget > 0:
            budget -= len(item.file.data) if item else 0
            finding = _with_answer(finding, sides, old, new, moved, proposed)
        questions.append(finding)
    return questions


def _by_file(finding: Finding, sides: Sides, moved: dict[str, str]) -> Iterator[Finding]:
    """A question about a delta as a whole is asked at the files where its hits changed."""
    differing = []
    if finding.path is None and finding.delta in sides.after.matches and finding.delta:
        before, after = sides.before.matches.get(finding.delta, {}), sides.after.matches[finding.delta]
        before = {moved.get(path, path): hits for path, hits in before.items()}
        differing = [path for path in sorted({*before, *after}) if before.get(path) != after.get(path)]
    for path in differing:
        item = sides.shipped_after.get(path)
        yield replace(finding, path=item.path if item else path)
    if not differing:
        yield finding


def _with_answer(
    finding: Finding, sides: Sides, old: str, new: str, moved: dict[str, str], proposed: Proposed
) -> Finding:
    if finding.code is Code.UNMAPPED:
        origins = {path: origin for origin, path in moved.items()}
        return replace(
            finding, fix=fixes.for_homeless(sides, finding.detail.split("\n") if finding.detail else [new], origins)
        )
    if finding.code is Code.PIISM and finding.path and new in sides.shipped_after and finding.line and finding.column:
        text = finding.message.removesuffix(f" ({finding.family})")
        detail = passages.of_line(sides, finding.path, old, finding.line, finding.column) or finding.detail
        return replace(finding, detail=detail, fix=fixes.for_piism(new, text, finding.rule or ""))
    delta = next((it for it in sides.spec.own() if (it.id, it.place) == (finding.delta, finding.declared)), None)
    if delta is None or finding.code in (Code.COLLISION, Code.PLACEHOLDER):
        return finding
    detail = passages.of_delta(sides, delta.id, old, new) if old and not delta.drops_files else None
    if old != new:
        detail = f"moved: {old} -> {new}\n{detail or ''}".strip()
    if finding.code is Code.STALE_BASELINE:
        source = next(iter(delta.sources), f"the text at {delta.place}")
        return replace(finding, detail=detail, fix=f"# Bring what you want of it into {source}, then add --accept.")
    return replace(finding, detail=detail, fix=fixes.for_delta(sides, delta, moved, proposed))
