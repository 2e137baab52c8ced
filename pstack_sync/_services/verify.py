"""Verifying a port with its base, as it is on disk or as git would commit it."""

from pstack_sync._adapters.declarations.layer import PORT_FILES, load_own, load_settings
from pstack_sync._adapters.declarations.load import load_spec, read_base
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.lock import read_records
from pstack_sync._core.proof import OF_BASE
from pstack_sync._core.verify import Verdict, untraceable, verify_spec
from pstack_sync._values import paths
from pstack_sync._values.files import Overlay, Reader
from pstack_sync._values.findings import Code, Finding, plural
from pstack_sync._values.memo import Memo


def verify(reader: Reader, memo: Memo) -> Verdict:
    own = load_own(reader, memo)
    if not own.extends:
        return verify_spec(own, reader, memo)
    base, tampering = read_base(own.extends, reader, memo)
    if base is None:
        return untraceable(own, OF_BASE, tampering, reader, memo)
    verdict = verify_spec(load_spec(reader, memo), reader, memo)
    return verdict._replace(findings=(*tampering, *verdict.findings))


def as_committed(folder: Folder, tracked: bool, memo: Memo) -> tuple[Reader, list[Finding]]:
    """Hide the files that git does not track, with a notice.

    Locked files stay, since a port need not commit its output.
    """
    if not tracked:
        return folder, []
    from pstack_sync._adapters.git.working_copy import untracked  # a plain check runs no git

    lock = read_records(folder, memo).lock
    known = {*PORT_FILES, paths.PROOF, paths.BASE_PROOF, *([*lock.fingerprints, *lock.blobs] if lock else ())}
    tops = untracked(folder.root, [paths.DELTAS, paths.SNAPSHOT, load_settings(folder, memo).output])
    found = [path for top in tops for path in folder.walk(top, paths.is_clutter)]
    drafts = [path for path in found if path not in known and not paths.within(path, paths.BASELINES)]
    message = f"This check leaves out {plural(len(drafts), 'file')} that git does not track. `git add` includes a file."
    notice = Finding(Code.UNCHECKED, None, message, detail="\n".join(drafts[:20]))
    return Overlay(folder, dict.fromkeys(drafts)), [notice] if drafts else []
