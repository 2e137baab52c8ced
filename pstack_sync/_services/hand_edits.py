"""Which differences of the output are hand edits, and which hand edits must not become deltas."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.git.working_copy import IgnoreRule, checked_out, ignore_rules, ignored, tracked
from pstack_sync._adapters.workspace.folder import Folder, output_paths
from pstack_sync._core.lock import Records
from pstack_sync._core.reconcile.draft import RECORDED
from pstack_sync._core.renames import find_renames
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._core.verify import Difference, survey
from pstack_sync._services.git_checks import hidden_from_git
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Writes, object_id
from pstack_sync._values.findings import Code, Finding

_NOT_AN_EDIT = "This file has no hand edit; it is only behind the deltas. Run sync-upstream."


class HandEdits(NamedTuple):
    files: Writes
    """The edited files as they are on disk, by output path."""
    renames: Mapping[str, str]
    """The new output path of each of upstream's files that was moved."""
    refusals: Sequence[Finding]
    notices: Sequence[Finding]


def choose_edits(
    disk: Folder, start: Path, spec: Spec, rendered: Rendered, records: Records, typed: Sequence[str], is_retry: bool
) -> HandEdits:
    """Return the hand edits at the `typed` paths, or all. After an interrupted run, a path may be recorded already."""
    found, chosen = _differences(disk, start, spec, rendered, records, typed, is_retry)
    origins = Origins(disk, spec, rendered, records)
    ignored = dict(ignored_by_git(disk, spec, [edit for edit in found.values() if edit.code is Code.UNDECLARED]))
    edited = {path: edit for path, edit in found.items() if path not in ignored and origins.is_edit(edit)}
    moved = _renames(edited, rendered, chosen)
    taken = {*chosen, *moved, *moved.values()}
    files = {path: edit.found for path, edit in edited.items() if path in taken}
    refusals = [refusal for path in files if (refusal := origins.refusal(edited[path]))]
    if typed or not (files or paths.JOURNAL in records.journal):
        refusals += [
            Finding(Code.OUTDATED, path, _NOT_AN_EDIT) for path in chosen if path not in edited and path not in ignored
        ]
    named = {path for given in typed for path in output_paths(disk, spec.output, start, given)}
    refused, mentioned = _ignored_files(ignored, chosen, named)
    return HandEdits(files, moved, [*refusals, *refused], mentioned)


def _differences(
    disk: Folder, start: Path, spec: Spec, rendered: Rendered, records: Records, typed: Sequence[str], is_retry: bool
) -> tuple[Mapping[str, Difference], Collection[str]]:
    """Return every difference of the output by its path, and the paths that the maintainer has chosen."""
    differences = survey(spec, rendered, records, disk).differences
    found = {edit.path: edit for edit in differences if paths.within(edit.at, spec.output)}
    chosen = {} if typed else found
    for given in typed:
        chosen |= _edits_at(disk, start, spec, rendered, found, given, is_retry)
    return found | chosen, chosen


def _renames(edited: Mapping[str, Difference], rendered: Rendered, chosen: Collection[str]) -> dict[str, str]:
    gone = {path: edit.wanted for path, edit in edited.items() if edit.wanted and not edit.found}
    appeared = {path: edit.found for path, edit in edited.items() if edit.found and edit.code is Code.UNDECLARED}
    moved = find_renames({path: file for path, file in gone.items() if rendered.files[path].upstream}, appeared).likely
    return {old: new for old, new in moved.items() if old in chosen or new in chosen}


def _ignored_files(
    ignored: Mapping[str, IgnoreRule], chosen: Collection[str], named: Collection[str]
) -> tuple[list[Finding], list[Finding]]:
    """Return a finding for each ignored file that was named, and a notice for each that was only in a chosen folder."""
    left_out = [_left_out(path, rule) for path, rule in ignored.items() if path in chosen]
    return [notice for notice in left_out if notice.path in named], [
        notice for notice in left_out if notice.path not in named
    ]


def _edits_at(
    disk: Folder,
    start: Path,
    spec: Spec,
    rendered: Rendered,
    found: Mapping[str, Difference],
    given: str,
    is_retry: bool,
) -> dict[str, Difference]:
    for path in output_paths(disk, spec.output, start, given):
        at = paths.join(spec.output, path)
        inside = {difference.path: difference for difference in found.values() if paths.within(difference.at, at)}
        file = disk.read(at)
        # With `output: .` a file outside the mounts is nobody's until it is named.
        if file and file.mode.regular and not inside and path not in rendered.files and not spec.claims(path):
            return {path: Difference(Code.UNDECLARED, path, at, None, file)}
        if inside or file:
            return inside
    if is_retry:
        return {}
    raise ConfigError(f"{given} is not in the output. Give a path from the output or from the working folder.")


def ignored_by_git(disk: Folder, spec: Spec, new: Sequence[Difference]) -> Iterator[tuple[str, IgnoreRule]]:
    """Yield the new files that git ignores.

    If git ignores the whole output, ask about the output alone, and the copy.
    """
    if not new:
        return
    places = {difference.at: difference.path for difference in new}
    sources = {f"{paths.DELTAS}/{RECORDED}/{difference.path}": difference.at for difference in new}
    hidden, wholesale = hidden_from_git(disk.root, spec, [*places, *sources])
    known = tracked(disk.root) if hidden else {}
    yield from ((places[at], rule) for at, rule in hidden.items() if at in places and at not in known)
    yield from ((places[sources[at]], rule) for at, rule in hidden.items() if sources.get(at) in wholesale)
    if unasked := [path for at, path in places.items() if at in wholesale and spec.output]:
        yield from ignore_rules(disk.root / spec.output, unasked, alone=True).items()


def _left_out(path: str, rule: IgnoreRule) -> Finding:
    message = (
        f"Git ignores this file ({rule.pattern} in {rule.file}), so it is not recorded. "
        "Delete it, list it under ignore in deltas/port.yaml, or have git keep it."
    )
    return Finding(Code.GIT_IGNORED, path, message)


_CHANGED = "its deltas or its source changed since the last sync here, so recording would undo that change."


class Origins:
    """The lock travels with a pull, so it does not show what this working copy had. The journal and git do."""

    def __init__(self, disk: Folder, spec: Spec, rendered: Rendered, records: Records) -> None:
        self._root, self._spec, self._rendered, self._records = disk.root, spec, rendered, records

    def is_edit(self, difference: Difference) -> bool:
        """Tell whether a person made a difference. A file that was never here was not deleted by hand."""
        at = difference.at
        if difference.code is not Code.MISSING:
            return difference.code is not Code.OUTDATED
        if self._records.journal:
            return at in self._records.journal or at in self._in_git
        return at in self._in_git or (bool(self._records.written_here(at)) and at not in self._not_committed)

    def refusal(self, edit: Difference) -> Finding | None:
        item = self._rendered.files.get(edit.path)
        if item and item.source and self._spec.delta(item.steps[0].delta).template:
            step = f"Make the edit in {item.source}, then run `sync-upstream --force`."
            return Finding(
                edit.code, edit.path, f"This file is filled in from a template. {step}", delta=item.steps[0].delta
            )
        if item is None or self._began_from(edit.at, item):
            return None
        if edit.found is None:
            return Finding(Code.OUTDATED, edit.path, f"This file is gone, and {_CHANGED} Run sync-upstream first.")
        step = "Undo that change and record first, or run `sync-upstream --force` and edit again."
        return Finding(Code.OUTDATED, edit.path, f"This file was edited by hand, and {_CHANGED} {step}")

    def _began_from(self, at: str, item: Shipped) -> bool:
        """Tell whether the file, before the edit, was what the deltas give today."""
        records = self._records
        if item.file.fingerprint in records.written_here(at):
            return True
        # A committed file travels with the lock.
        blobs = {item.file.blob, object_id("blob", item.file.data, "sha256")}
        if at in self._in_git and (records.written(at, item.file) if records.lock else blobs & self._in_git[at]):
            return True
        # With no record of any sync there is no telling, and that will do where no source is at stake.
        copies = any(self._spec.delta(step.delta).copied for step in item.steps)
        return not (records.lock or records.journal or copies)

    @cached_property
    def _in_git(self) -> dict[str, set[str]]:
        return checked_out(self._root)

    @cached_property
    def _not_committed(self) -> dict[str, str]:
        return ignored(self._root, self._records.outputs())
