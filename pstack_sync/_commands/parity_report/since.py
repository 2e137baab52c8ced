"""What changed since another commit: what the two locks say, and the comparison in full."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from deepdiff import DeepDiff

from pstack_sync._adapters.git.history import commit_of, file_at
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.parity_report.against.comparison import compare
from pstack_sync._commands.parity_report.against.earlier import Earlier, Side
from pstack_sync._commands.parity_report.against.files import ChangedFile
from pstack_sync._commands.parity_report.changes import Diff
from pstack_sync._commands.parity_report.model import Since
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._core.lock import DamagedError, dump, load_record
from pstack_sync._core.render import Shipped
from pstack_sync._core.verdict import Verdict
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import FileClass
from pstack_sync._values.memo import Memo


def _facts(data: bytes | None, where: str) -> dict[str, Any]:
    if data is None:
        return {"pin": {}, "class": {}, "bytes": {}, "deltas": {}}
    try:
        lock = load_record(data, where)
        return {
            "pin": {"commit": lock["commit"]},
            "class": {row["path"]: row["class"] for row in lock["files"]},
            "bytes": {row["path"]: f"{row.get('mode')} {row.get('sha256')}" for row in lock["files"]},
            "deltas": {row["id"]: f"{row['purpose']} {row['digest']}" for row in lock["deltas"]},
        }
    except (DamagedError, KeyError, TypeError):
        raise ConfigError(f"{where} is damaged. Name another commit with --against.") from None


def since(ref: str, old_lock: bytes | None, new_lock: bytes) -> Since:
    """A commit without a lock had no port, so everything is new."""
    old, new = _facts(old_lock, f"{paths.LOCK} at {ref}"), _facts(new_lock, paths.LOCK)
    found = DeepDiff(old, new, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False)
    changed: dict[str, list[str]] = {topic: [] for topic in new}
    for level in (level for levels in found.values() for level in levels):
        topic, key = level.path(output_format="list")
        changed[topic].append(key)
    deltas = sorted(changed["deltas"])
    return Since(
        ref,
        (old["pin"].get("commit"), new["pin"]["commit"]) if changed["pin"] else None,
        [(path, old["class"].get(path), new["class"].get(path)) for path in sorted(changed["class"])],
        sorted(set(changed["bytes"]) - set(changed["class"])),
        {
            "added": [name for name in deltas if name not in old["deltas"]],
            "changed": [name for name in deltas if name in old["deltas"] and name in new["deltas"]],
            "removed": [name for name in deltas if name not in new["deltas"]],
        },
    )


def since_commit(
    folder: Folder,
    ref: str,
    verdict: Verdict,
    shipped: Mapping[str, Shipped],
    translations: Mapping[str, Diff],
    source: Source,
    memo: Memo,
) -> Since | None:
    """None while the snapshot is not authentic."""
    commit = commit_of(folder.root, ref)
    spec, snapshot, rendered = verdict.spec, verdict.snapshot, verdict.rendered
    if snapshot is None or rendered is None:
        return None
    locks = since(ref, file_at(folder.root, commit, paths.LOCK), dump(spec, snapshot, rendered))
    today = Side(spec, snapshot, shipped, rendered.excluded)
    return replace(locks, comparison=compare(Earlier(folder, commit, memo), today, source, translations, _files(locks)))


def _files(locks: Since) -> list[ChangedFile]:
    actions = dict.fromkeys(locks.rewritten, "changed")
    for path, *classes in locks.classes:
        was, now = (name not in (None, FileClass.EXCLUDED) for name in classes)
        if was or now:
            actions[path] = "changed" if was and now else "added" if now else "removed"
    return [ChangedFile(path, action) for path, action in sorted(actions.items())]
