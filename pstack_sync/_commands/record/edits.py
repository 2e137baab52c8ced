"""The hand edits that can be recorded, and the sync that writes them down."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.workspace import Folder, output_paths
from pstack_sync._commands.record.declarations import declarations_for
from pstack_sync._commands.sync_upstream.settle import settle
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core.classify import Difference, survey
from pstack_sync._core.last_sync import Records, read_records
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Recorded:
    spec: Spec
    findings: Sequence[Finding] = ()
    notices: Sequence[Finding] = ()
    files: Sequence[str] = ()
    deltas: Sequence[str] = ()
    plan: Plan | None = None


def record(folder: Folder, start: Path, reason: str, typed: Sequence[str], dry_run: bool = False) -> Recorded:
    if not reason.strip():
        raise ConfigError("--reason is empty. Say why the port needs this edit.")
    memo = Memo()
    verdict = verify(folder, memo)
    spec, snapshot, rendered = verdict.spec, verdict.snapshot, verdict.rendered
    if snapshot is None or rendered is None:
        return Recorded(spec, verdict.findings)
    if rendered.findings:
        return Recorded(spec, rendered.findings)

    records = read_records(folder, memo)
    chosen = _chosen(folder, start, spec, rendered, survey(spec, rendered, records, folder).differences, typed)
    known = records.outputs()
    unedited = [difference for difference in chosen if _is_unedited(difference, known)]
    edits = [difference for difference in chosen if not _is_unedited(difference, known)]
    refusals = [refusal for edit in edits if (refusal := _refusal(edit, spec, rendered, records, known))]
    if typed or not edits:
        refusals += [Finding(Code.OUTDATED, difference.path, _NOT_AN_EDIT) for difference in unedited]
    if refusals or not edits:
        return Recorded(spec, refusals)

    written, ids = declarations_for(edits, reason, folder, spec, rendered)
    after = load_spec(Overlay(folder, written), memo)
    _refuse_inexact(edits, render_once(after, snapshot, memo))
    baselined = [delta.id for delta in after.deltas if delta.id in ids and delta.baselined]
    planned = settle(folder, after, snapshot, Options(dry_run, accept=baselined, spare=True), memo, written)
    notices = [Finding(Code.OUTDATED, edit.path, _OLDER_BASE) for edit in edits if _began_elsewhere(edit, records)]
    return Recorded(after, planned.findings, (*notices, *planned.notices), [edit.path for edit in edits], ids, planned)


_NOT_AN_EDIT = "This file has no hand edit; it is only behind the deltas. Run sync-upstream."
_OLDER_BASE = (
    "The last sync here wrote another version of this file. If the edit began from that one, "
    "the recorded deltas also undo what came since: read them."
)


def _chosen(
    folder: Folder, start: Path, spec: Spec, rendered: Rendered, differences: Sequence[Difference], typed: Sequence[str]
) -> list[Difference]:
    if not typed:
        return [difference for difference in differences if paths.within(difference.at, spec.output)]
    chosen: dict[str, Difference] = {}
    for given in typed:
        for path in output_paths(folder, spec.output, start, given):
            at = paths.join(spec.output, path)
            inside = {it.path: it for it in differences if paths.within(it.at, at)}
            found = folder.read(at)
            # With `output: .` a file outside the mounts is nobody's until it is named.
            if found and found.mode.regular and not inside and path not in rendered.files and not spec.claims(path):
                inside = {path: Difference(Code.UNDECLARED, path, at, None, found)}
            if inside or found:
                chosen |= inside
                break
        else:
            raise ConfigError(f"{given} is not in the output. Give a path from the output or from the working folder.")
    return list(chosen.values())


def _is_unedited(difference: Difference, known: set[str]) -> bool:
    if difference.code is Code.MISSING:
        # A file that no sync wrote here was not deleted by hand.
        return difference.at not in known
    return difference.code is Code.OUTDATED


def _began_elsewhere(edit: Difference, records: Records) -> bool:
    seen = records.journal.get(edit.at)
    return bool(edit.wanted and edit.found and seen and edit.wanted.fingerprint not in seen)


def _refusal(edit: Difference, spec: Spec, rendered: Rendered, records: Records, known: set[str]) -> Finding | None:
    item = rendered.files.get(edit.path)
    if item and item.source and spec.delta(item.steps[0].delta).template:
        message = (
            f"This file is filled in from a template. Make the edit in {item.source}, then run `sync-upstream --force`."
        )
        return Finding(edit.code, edit.path, message, delta=item.steps[0].delta)
    if item and edit.found and edit.at in known and not records.written(edit.at, item.file):
        message = (
            "This file was edited by hand, and its deltas changed since the last sync, so recording would undo that "
            "change. Take the change back and record first, or run `sync-upstream --force` and edit again."
        )
        return Finding(Code.OUTDATED, edit.path, message)
    return None


def _refuse_inexact(edits: Sequence[Difference], after: Rendered) -> None:
    for edit in edits:
        item = after.files.get(edit.path)
        if item and item.file != edit.found:
            raise PortError(f"{edit.path} cannot be recorded exactly. Nothing was written. Declare this edit by hand.")
