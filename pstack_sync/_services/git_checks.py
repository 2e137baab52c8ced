"""What a sync asks git: whether a clone will verify, and whether a delta is older than the pin."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pstack_sync._adapters.declarations.document import read_document
from pstack_sync._adapters.declarations.layer import PORT_FILES
from pstack_sync._adapters.git import working_copy
from pstack_sync._adapters.git.working_copy import IgnoreRule, versions
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core import baselines
from pstack_sync._core.lock import Journal, read_records
from pstack_sync._core.plan import Plan
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Code, Finding, plural
from pstack_sync._values.memo import Memo

_ANY_FILE = "pstack-sync-any-file"
_CONVERTING = ("text", "crlf", "eol", "ident", "filter", "working-tree-encoding")


def clone_notices(disk: Folder, planned: Plan) -> list[Finding]:
    spec = planned.spec
    sources = [path for delta in spec.deltas for path in delta.copied]
    topics = [delta.place.file for delta in spec.deltas]
    base = spec.base.files if spec.base else {}
    written = {**planned.journal, **{path: [file.fingerprint] for path, file in base.items()}}
    compared = sorted({*written, *sources})
    hidden, wholesale = hidden_from_git(disk.root, spec, {*compared, *topics, paths.LOCK, paths.ACCEPTED})
    index = working_copy.tracked(disk.root) if hidden or disk.executables is not None else {}
    notices = [_ignored(spec, path, rule) for path, rule in sorted(hidden.items()) if path not in index]
    committed = [path for path in compared if path not in wholesale]
    if disk.executables is not None:
        notices += _lost_modes(spec, written, committed, index)
    if planned.changes or any(path.rpartition("/")[2] == ".gitattributes" for path in planned.journal):
        notices += _converted(disk, spec, committed, written)
    if planned.changes and (why := working_copy.refusal(disk.root)):
        notices.append(Finding(Code.UNCHECKED, None, f"What a clone would lose was not fully checked. {why}"))
    return notices


def hidden_from_git(root: Path, spec: Spec, files: Collection[str]) -> tuple[dict[str, IgnoreRule], set[str]]:
    """Return the files that an ignore rule singles out, and the files of a snapshot or output that is ignored whole.

    A folder is ignored whole if the rule also matches a new file of any name there. Tracked files are not told apart.
    """
    tops = [
        "",
        paths.SNAPSHOT,
        *[pin.copy.folder for pin in spec.sources if pin.name],
        *([paths.BASE] if spec.base else []),
        *[paths.join(spec.output, top) for top in spec.owned()],
    ]
    rules = working_copy.ignore_rules(root, [*files, *[paths.join(top, _ANY_FILE) for top in tops]])
    shipped = tuple(f"/{path}" for path in files if path.rpartition("/")[2] == ".gitignore" and "/" in path)
    whole = {rules.pop(paths.join(top, _ANY_FILE), None) for top in tops}
    whole = {rule for rule in whole if rule and not f"/{rule.file}".endswith(shipped)}
    return (
        {path: rule for path, rule in rules.items() if rule not in whole},
        {path for path, rule in rules.items() if rule in whole},
    )


def _shown(spec: Spec, path: str) -> str:
    if paths.within(path, paths.SOURCES):
        return paths.unvendored(path)
    top = paths.SNAPSHOT if spec.reserves(path) else spec.output
    return paths.below(path, top) if paths.within(path, top) else path


def _ignored(spec: Spec, path: str, rule: IgnoreRule) -> Finding:
    message = f"{rule.file} hides {path} from git. Commit it with `git add --force`, or a clone will not verify."
    return Finding(Code.GIT_IGNORED, _shown(spec, path), message)


def _lost_modes(
    spec: Spec, written: Journal, committed: Collection[str], index: Mapping[str, tuple[str, str]]
) -> Iterator[Finding]:
    for path in committed:
        executable = any(seen.startswith(Mode.EXECUTABLE) for seen in written.get(path, ()))
        if executable and index.get(path, ("",))[0] != Mode.EXECUTABLE:
            message = f"Git cannot see here that {path} is executable. Add it with `git add --chmod=+x`"
            yield Finding(Code.GIT_ATTRIBUTES, _shown(spec, path), f"{message}, or a clone will not verify.")


def _converted(disk: Folder, spec: Spec, committed: Collection[str], written: Collection[str]) -> Iterator[Finding]:
    culprits: dict[str, list[str]] = {}
    for path, attributes in working_copy.attributes(disk.root, committed, _CONVERTING).items():
        nearest = (paths.join(folder, ".gitattributes") for folder in (*paths.parents(path), ""))
        theirs = next((at for at in nearest if at in written), "")
        if attributes != {"text": "unset"} and (file := disk.read(path)) and _converts(attributes, file, bool(theirs)):
            culprits.setdefault(theirs, []).append(path)
    for theirs, files in culprits.items():
        if not theirs:
            cause, step = "The repository's attributes make", "Unset them for these files."
        elif spec.reserves(theirs):
            cause, step = f"{theirs} makes", "Run sync-upstream in each clone, or keep the snapshot out of git."
        else:
            cause, step = f"{theirs} makes", "Exclude it, or edit it with a delta."
        message = f"{cause} git convert {plural(len(files), 'file')}, so a clone may not verify. {step}"
        shown = _shown(spec, theirs) if theirs else ".gitattributes"
        yield Finding(Code.GIT_ATTRIBUTES, shown, message, detail="\n".join(files[:20]))


def _converts(attributes: Mapping[str, str], file: File, outranks: bool) -> bool:
    """Tell whether git converts a file, by gitattributes(5).

    A rule that `outranks` `-text` exposes LF to core.autocrlf.
    """
    given = {name for name, value in attributes.items() if value != "unset"}
    if not file.mode.regular or not file.data:
        return False
    if given & {"filter", "working-tree-encoding"} or ("ident" in given and b"$Id" in file.data):
        return True
    text = attributes.get("text") or attributes.get("crlf") or ("set" if "eol" in given else "unset")
    if text == "unset" or (text == "auto" and b"\0" in file.data):
        return False
    crlfs = file.data.count(b"\r\n")
    if attributes.get("eol") == "crlf":
        return file.data.count(b"\n") > crlfs
    return crlfs > 0 or (outranks and "eol" not in given and b"\n" in file.data)


_Entries = list[dict[str, Any]]


def written_at_another_pin(disk: Folder, planned: Plan, snapshot: Snapshot, memo: Memo) -> Iterator[Finding]:
    spec, lock = planned.spec, read_records(disk, memo).lock

    @cache
    def elsewhere(topic: str, rev: str) -> list[tuple[_Entries, bytes]]:
        """Return the topic's deltas and the lock, in each commit of the topic that has another pin."""
        return [
            (_entries(topic, text), old_lock)
            for text, old_lock, *settings in versions(disk.root, topic, [paths.LOCK, *PORT_FILES])
            if any(settings) and rev.encode() not in b"".join(settings).lower()
        ]

    @cache
    def today(topic: str) -> dict[str, dict[str, Any]]:
        return {entry["id"]: _acting(entry) for entry in _entries(topic, (disk.read(topic) or File(b"")).data)}

    for entry in planned.auto_accepted:
        # Under a base, the same file of upstream's does not mean the same text.
        delta, blob = spec.delta(entry.delta), None if spec.base else snapshot.files[entry.upstream].blob.encode()
        digest, matches = lock.deltas.get(delta.id, ("", {})) if lock else ("", {})
        if digest == delta.digest and entry.upstream in matches:
            continue  # it was synced at this pin, and only what comes before it has changed
        for entries, old_lock in elsewhere(delta.place.file, spec.pin_of(entry.upstream).rev):
            is_same = today(delta.place.file).get(delta.id, {}) in map(_acting, entries)
            if is_same and not (blob and blob in old_lock):
                yield baselines.unaccepted(spec, entry)
                break


def _entries(topic: str, data: bytes) -> _Entries:
    with suppress(PortError, TypeError, KeyError, ValueError):  # an old version need not be valid
        return [dict(entry) for entry in read_document(topic, File(data))["deltas"]]
    return []


def _acting(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in ("id", "reason", "purpose")}
