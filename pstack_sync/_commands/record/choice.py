"""Which differences of the output are edits that the maintainer means to keep."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.git.working_copy import IgnoreRule, ignore_rules, tracked
from pstack_sync._adapters.workspace import Folder, output_paths
from pstack_sync._commands.record.refusals import Origins
from pstack_sync._commands.sync_upstream.clones import hidden_from_git
from pstack_sync._core.classify import Difference, survey
from pstack_sync._core.derive.draft import RECORDED
from pstack_sync._core.last_sync import Records
from pstack_sync._core.renames import find_renames
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Code, Finding

_NOT_AN_EDIT = "This file has no hand edit; it is only behind the deltas. Run sync-upstream."


class Choice(NamedTuple):
    edits: Sequence[Difference]
    renames: Mapping[str, str]
    """The new output path of each of upstream's files that was moved."""
    refusals: Sequence[Finding]
    notices: Sequence[Finding]


def choose(
    disk: Folder, start: Path, spec: Spec, rendered: Rendered, records: Records, typed: Sequence[str], again: bool
) -> Choice:
    """`again` says that an interrupted run came before, so a typed path may be recorded already."""
    found = {
        it.path: it for it in survey(spec, rendered, records, disk).differences if paths.within(it.at, spec.output)
    }
    chosen = dict(found) if not typed else {}
    for given in typed:
        chosen |= _meant(disk, start, spec, rendered, found, given, again)
    found |= chosen
    origins = Origins(disk, spec, rendered, records)
    ignored = dict(ignored_by_git(disk, spec, [it for it in found.values() if it.code is Code.UNDECLARED]))
    edited = {path: it for path, it in found.items() if path not in ignored and origins.is_edit(it)}

    gone = {
        path: it.wanted for path, it in edited.items() if it.wanted and not it.found and rendered.files[path].upstream
    }
    appeared = {path: it.found for path, it in edited.items() if it.found and it.code is Code.UNDECLARED}
    renames = find_renames(gone, appeared).likely
    moved = {old: new for old, new in renames.items() if old in chosen or new in chosen}
    taken = {*chosen, *moved, *moved.values()}
    edits = [it for path, it in edited.items() if path in taken]

    refusals = [refusal for edit in edits if (refusal := origins.refusal(edit))]
    if typed or not (edits or paths.JOURNAL in records.journal):
        behind = [path for path in chosen if path not in edited and path not in ignored]
        refusals += [Finding(Code.OUTDATED, path, _NOT_AN_EDIT) for path in behind]
    left_out = [_left_out(path, rule) for path, rule in ignored.items() if path in chosen]
    named = {path for given in typed for path in output_paths(disk, spec.output, start, given)}
    refusals += [notice for notice in left_out if notice.path in named]
    return Choice(edits, moved, refusals, [notice for notice in left_out if notice.path not in named])


def _meant(
    disk: Folder, start: Path, spec: Spec, rendered: Rendered, found: Mapping[str, Difference], given: str, again: bool
) -> dict[str, Difference]:
    for path in output_paths(disk, spec.output, start, given):
        at = paths.join(spec.output, path)
        inside = {it.path: it for it in found.values() if paths.within(it.at, at)}
        file = disk.read(at)
        # With `output: .` a file outside the mounts is nobody's until it is named.
        if file and file.mode.regular and not inside and path not in rendered.files and not spec.claims(path):
            return {path: Difference(Code.UNDECLARED, path, at, None, file)}
        if inside or file:
            return inside
    if again:
        return {}
    raise ConfigError(f"{given} is not in the output. Give a path from the output or from the working folder.")


def ignored_by_git(disk: Folder, spec: Spec, new: Sequence[Difference]) -> Iterator[tuple[str, IgnoreRule]]:
    """Where git ignores the whole output, it is asked about the output alone, and about the would-be source."""
    if not new:
        return
    places = {it.at: it.path for it in new}
    sources = {f"{paths.DELTAS}/{RECORDED}/{it.path}": it.at for it in new}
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
