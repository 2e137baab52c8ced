"""What a sync or a verify mentions without failing."""

from pstack_sync._core import lock
from pstack_sync._core.last_sync import Records
from pstack_sync._core.render import Rendered
from pstack_sync._core.render.layout import dangling
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


def notices(spec: Spec, snapshot: Snapshot, rendered: Rendered, records: Records, memo: Memo) -> tuple[Finding, ...]:
    def compute() -> tuple[Finding, ...]:
        held = {folder for path in (*snapshot.files, *rendered.added) for folder in (path, *paths.parents(path), "")}
        unused = [
            Finding(Code.UNUSED_MOUNT, source, "This is mounted, and the snapshot has nothing there.")
            for source in (spec.extends or spec).mounts
            if source not in held
        ]
        return (
            *snapshot.notices(),
            *unused,
            *dangling(spec, rendered.files),
            *(lock.drift(records.lock, spec, rendered) if records.lock else ()),
        )

    return memo.of(("notices", spec.digest, records.lock_bytes), compute)
