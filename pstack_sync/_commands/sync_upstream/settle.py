"""The end of every command that changes a port: plan, and write the plan."""

from collections.abc import Sequence
from dataclasses import replace

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.transaction import commit, exclusive, save
from pstack_sync._core.plan import Options, Plan, plan
from pstack_sync._core.plan.journalled import journalled
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Mode, Reader, Writes
from pstack_sync._values.findings import Code, Finding, plural
from pstack_sync._values.memo import Memo

CHANGED_MEANWHILE = "The files in deltas/ changed during this run. Nothing was written. Run it again."


def settle(
    folder: Folder,
    spec: Spec,
    snapshot: Snapshot,
    options: Options,
    memo: Memo,
    declarations: Writes | None = None,
    vendored: bool = False,
) -> Plan:
    """Bring the port to what `spec` renders. `declarations` are files of the maintainer's to write with it.

    `vendored` says that this run has just found exactly `snapshot` on disk.
    """
    folder.refuse_links(paths.DELTAS, paths.SNAPSHOT, paths.BASELINES, spec.output)
    _refuse_unknown(spec, options.accept)
    written = declarations or {}
    planned = plan(folder, spec, snapshot, options, memo, written, vendored)
    if options.dry_run or not (planned.findings or planned.changes or planned.journal_is_open):
        return planned
    # What another run writes while this one reads can look like a stray file, so such a refusal is not final.
    if planned.findings and not _overtaken(folder.fresh(), planned):
        return planned
    # Taking the lock creates files, so a run that writes nothing must not. The wait for it may be long.
    with exclusive(folder) as current:
        if load_spec(Overlay(current, written), memo).digest != spec.digest:
            raise PortError(CHANGED_MEANWHILE)
        if planned.findings or _overtaken(current, planned):
            planned = plan(current, spec, snapshot, options, memo, written)
        return planned if planned.findings else _write(current, planned, memo)


def _refuse_unknown(spec: Spec, accept: Sequence[str]) -> None:
    baselined = [delta.id for delta in spec.deltas if delta.baselined]
    for delta_id in accept:
        if delta_id not in baselined:
            raise ConfigError(f"--accept {delta_id} names no span or override. Take the id from the finding.")


def _overtaken(disk: Reader, planned: Plan) -> bool:
    """Whether another run, or a person, has changed a record or a file that the plan replaces."""

    def differs(found: File | None, seen: File | None) -> bool:
        return found != seen and not (seen is None and found and found.mode is Mode.FOLDER)

    seen = {change.path: change.old for change in planned.changes} | dict(planned.stored)
    return any(differs(disk.read(path), file) for path, file in seen.items())


def _write(folder: Folder, planned: Plan, memo: Memo) -> Plan:
    notices = list(planned.notices)
    if planned.displaced:
        place = save(folder, planned.displaced)
        message = f"{plural(len(planned.displaced), 'file')} changed by hand had to go. Copies are in {place}/."
        notices.append(Finding(Code.SAVED, place, message, detail="\n".join(list(planned.displaced)[:20])))
    commit(folder, journalled(planned, memo))
    return replace(planned, notices=(*notices, *_hidden_from_git(folder, planned)))


def _hidden_from_git(folder: Folder, planned: Plan) -> list[Finding]:
    """A shipped or vendored `.gitignore` can keep the port's own files out of its commits."""
    ignore_files = tuple(path for path in planned.journal if path.endswith("/.gitignore") or path == ".gitignore")
    if not ignore_files:
        return []
    from pstack_sync._adapters.git.working_copy import ignored

    output = planned.spec.output
    return [
        Finding(
            Code.GIT_IGNORED,
            paths.below(path, paths.SNAPSHOT if paths.is_reserved(path) else output),
            f"{source} hides {path} from git. Commit it with `git add --force`, or a clone will not verify.",
        )
        for path, source in ignored(folder.root, planned.journal).items()
        if source.endswith(tuple(f"/{name}" for name in ignore_files)) or source in ignore_files
    ]
