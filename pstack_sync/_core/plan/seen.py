"""Whether the author of a new baseline can have seen the text that it hides."""

from pstack_sync._core.baselines import Accepted, Hidden
from pstack_sync._core.last_sync import Records
from pstack_sync._core.lock import Lock
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths


def may_record_itself(
    entry: Hidden, spec: Spec, rendered: Rendered, records: Records, accepted: Accepted | None
) -> bool:
    """Only for a change of the deltas that was made on top of a sync at this pin. `accepted` is None if it is missing.

    The lock alone does not show that: a git merge can take it from one side, and the deltas from the other.
    """
    if spec.delta(entry.delta).inherited:
        return False
    here, original = records.journal.get(f"{paths.SNAPSHOT}/{entry.upstream}"), rendered.files[entry.path].original
    if here and original and original.fingerprint not in here:
        return False
    if accepted is None and records.lock_bytes is None:
        return True
    if records.lock is None or records.lock.followed != spec.followed.rev:
        return False
    return _follows_on(records.lock, entry.upstream, spec, rendered, accepted or frozenset())


def _follows_on(lock: Lock, upstream: str, spec: Spec, rendered: Rendered, accepted: Accepted) -> bool:
    """Whether a file's baselines are those of the lock's sync, and its deltas have changed since."""
    before = [(name, digest) for name, (digest, matches) in lock.deltas.items() if upstream in matches]
    now = [(delta.id, delta.digest) for delta in spec.deltas if upstream in rendered.matches[delta.id]]
    recorded = sum(path == upstream for path, _ in accepted)
    return before != now and recorded <= sum(name in lock.baselined for name, _ in before)
