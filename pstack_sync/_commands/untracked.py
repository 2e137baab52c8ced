"""`--tracked`: the port without the files that git has not been told of, as a commit hook should see it."""

from pstack_sync._adapters.declarations import PORT_FILES, load_settings
from pstack_sync._adapters.workspace import Folder
from pstack_sync._core.last_sync import read_records
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.files import Reader
from pstack_sync._values.findings import Code, Finding, plural
from pstack_sync._values.memo import Memo


def as_committed(folder: Folder, tracked: bool, memo: Memo) -> tuple[Reader, list[Finding]]:
    """With a notice of what is left out. What the lock lists stays, since a port need not commit what it builds."""
    if not tracked:
        return folder, []
    from pstack_sync._adapters.git.working_copy import untracked  # a plain check runs no git

    lock = read_records(folder, memo).lock
    known = {*PORT_FILES, paths.PROOF, paths.BASE_PROOF, *([*lock.fingerprints, *lock.blobs] if lock else ())}
    tops = untracked(folder.root, [paths.DELTAS, paths.SNAPSHOT, load_settings(folder, memo).output])
    found = [path for top in tops for path in folder.walk(top, paths.is_clutter)]
    drafts = [path for path in found if path not in known and not paths.within(path, paths.BASELINES)]
    message = f"This check leaves out {plural(len(drafts), 'file')} that git does not track. `git add` brings one in."
    notice = Finding(Code.UNCHECKED, None, message, detail="\n".join(drafts[:20]))
    return Overlay(folder, dict.fromkeys(drafts)), [notice] * bool(drafts)
