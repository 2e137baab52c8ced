"""Changed deltas, allowances and settings, as the files to write under `deltas/`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pstack_sync._adapters.declarations.document import SCHEMAS, read_document, schema_text
from pstack_sync._adapters.declarations.editor import SHARED, Steps, edit_yaml, with_shared_reason
from pstack_sync._adapters.declarations.layer import GLOB_KEYS, is_topic, mount_source, port_file, relative
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._core.deltas.delta import INTENT_KEYS, Delta, Entry
from pstack_sync._core.host import Allowance
from pstack_sync._core.proof import Source
from pstack_sync._core.provenance import Rewrites
from pstack_sync._core.reconcile.pending import Revision
from pstack_sync._core.spec import Spec
from pstack_sync._text import yaml_nodes
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, LimitError, PortError
from pstack_sync._values.files import File, Overlay, Reader, Writes
from pstack_sync._values.memo import Memo

SCHEMA_POINTER = "# yaml-language-server: $schema=schemas/{}.json\n"
_REPLACING = "deltas/00-recorded-replacements.yaml"
_FIRST, _LAST = ("id", "kind", "files"), ("count", *INTENT_KEYS)


class DeltaFiles:
    """The `Declarations` with which `reconcile` tries each of its steps."""

    def load(self, reader: Reader, memo: Memo) -> Spec:
        return load_spec(reader, memo)

    def write(self, reader: Reader, spec: Spec, revision: Revision) -> Writes:
        files = {**_with_rewrites(reader, spec, revision.rewrites), **revision.files}
        if revision.mounts is not None:
            path, file = port_file(reader)
            files[path] = with_mounts(path, file, revision.mounts)
        if revision.entries:
            files |= _appended(Overlay(reader, dict(files)), revision.topic, revision.entries, revision.topic_is_fixed)
        # An edit writes out the aliases of a reason that was stated once.
        for path, edited in files.items():
            if edited and is_topic(path) and _shares_one_reason(path, reader.read(path)):
                files[path] = with_shared_reason(path, edited)
        return files


def _shares_one_reason(path: str, file: File | None) -> bool:
    if file is None or f"*{SHARED}".encode() not in file.data:
        return False
    return len({entry["reason"] for entry in read_document(path, file).get("deltas") or ()}) == 1


def entry_of(delta: Delta) -> dict[str, Any]:
    """Return a delta's keys as a maintainer would write them."""
    globs = {key: delta.entry[key] for key in GLOB_KEYS if delta.entry.get(key)}
    keys = {**delta.declaration(), **{key: list(held) if len(held) > 1 else held[0] for key, held in globs.items()}}
    return {key: keys[key] for key in (*_FIRST, *[key for key in keys if key not in _LAST], *_LAST) if key in keys}


def _with_rewrites(disk: Reader, spec: Spec, rewrites: Rewrites) -> Writes:
    """Replace each delta with the deltas under its id."""
    changed = [delta for delta in spec.deltas if list(rewrites.get(delta.id, [delta])) != [delta]]
    keys = {delta.id: _differing_keys(delta, rewrites[delta.id]) for delta in changed}
    added = {name: [entry_of(new) for new in rewrites[name][0 if keys[name] is None else 1 :]] for name in keys}
    return with_keys(disk, spec, keys, added)


def _differing_keys(delta: Delta, rewrite: Sequence[Delta]) -> Entry | None:
    """Return None if the entry goes. The entry stays if the first new delta has the same id."""
    if not rewrite or rewrite[0].id != delta.id:
        return None
    old, new = entry_of(delta), entry_of(rewrite[0])
    return {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}


def with_keys(
    disk: Reader, spec: Spec, changed: Mapping[str, Entry | None], added: Mapping[str, Sequence[Entry]]
) -> Writes:
    """Change keys of deltas, and add entries after deltas, by id. A file that the tool wrote goes if it ends empty."""
    touched = {name for name, keys in changed.items() if keys != {} or added.get(name)}
    empty = [(pointer + topic_text(())).encode() for pointer in ("", SCHEMA_POINTER.format("deltas"))]
    files: dict[str, File | None] = {}
    for path in dict.fromkeys(delta.place.file for delta in spec.own() if delta.id in touched):
        file = disk.read(path) or File(b"")
        ids = {index: name for index, name in enumerate(delta_ids(path, file)) if name in touched}
        put = entry_changes("deltas", {index: changed[name] for index, name in ids.items()})
        insert: dict[Steps, Sequence[object]] = {("deltas", index): added.get(name, ()) for index, name in ids.items()}
        file = edit_yaml(path, file, f"rewrite {', '.join(ids.values())}", put, insert)
        files[path] = None if file.data in (empty if paths.is_recorded_topic(path) else empty[1:]) else file
    return {**files, **_over_the_base(Overlay(disk, files), spec, changed)}


def entry_changes(section: str, changed: Mapping[int, Entry | None]) -> dict[Steps, object]:
    """Say new values for keys of a list's entries in the editor's terms. None removes a key, or a whole entry."""
    put: dict[Steps, object] = {(section, index): None for index, keys in changed.items() if keys is None}
    return put | {(section, index, key): new for index, keys in changed.items() for key, new in (keys or {}).items()}


def _over_the_base(disk: Reader, spec: Spec, changed: Mapping[str, Entry | None]) -> Writes:
    """Change a delta of the base by declaring the delta again. Drop a removed delta, or it would still apply."""
    files: dict[str, File | None] = {}
    inherited = spec.base_ids()
    if gone := [name for name, keys in changed.items() if keys is None and name in inherited]:
        path, file = port_file(disk)
        files[path] = with_drop(path, file, [*spec.top.drop, *gone])
    anew = [
        entry_of(delta.changed(keys)) for delta in spec.deltas if delta.inherited and (keys := changed.get(delta.id))
    ]
    return {**files, **(_appended(disk, _REPLACING, anew, False) if anew else {})}


def with_allowances(disk: Reader, spec: Spec, changed: Mapping[Allowance, Entry | None]) -> Writes:
    files = {}
    for path in {allowance.place.file for allowance in changed}:
        listed = [allowance for allowance in spec.allow if allowance.place.file == path]
        keys = {index: changed[allowance] for index, allowance in enumerate(listed) if allowance in changed}
        what = f"rewrite {', '.join(listed[index].text for index in keys)}"
        files[path] = edit_yaml(path, disk.read(path) or File(b""), what, entry_changes("allow", keys))
    return files


def topic_text(entries: Sequence[Entry]) -> str:
    return to_yaml({"deltas": list(entries)}) if entries else "deltas:\n"


def topic_files(stem: str, entries: Sequence[Entry], has_schema: bool) -> dict[str, File]:
    """Write `stem.yaml`. Entries that would take the file past a limit go into more files, which sort after it."""
    parts, pending = [], [entries]
    while pending:
        part = pending.pop()
        data = ((SCHEMA_POINTER.format("deltas") if has_schema else "") + topic_text(part)).encode()
        if len(part) > 1 and not _is_within_limits(data):
            pending += [part[len(part) // 2 :], part[: len(part) // 2]]
        else:
            parts.append(File(data))
    return {f"{stem}_{number:04}.yaml" if number > 1 else f"{stem}.yaml": file for number, file in enumerate(parts, 1)}


def _is_within_limits(data: bytes) -> bool:
    try:
        yaml_nodes.compose(data, "")
    except LimitError:
        return False
    return True


def delta_ids(path: str, file: File) -> list[str]:
    """Return the ids in the file's order. A delta that replaces a delta of the base applies in another order."""
    return [entry["id"] for entry in read_document(path, file)["deltas"]]


def _appended(disk: Reader, path: str, entries: Sequence[Entry], is_fixed: bool) -> Writes:
    """Add deltas to a topic file. Unless the file `is_fixed`, what the file cannot hold goes into the next file."""
    file, stem, has_schema = disk.read(path), path.rpartition(".")[0], bool(disk.read("deltas/schemas/deltas.json"))
    try:
        if file is None:
            files = topic_files(stem, entries, has_schema)
            return {path: next(iter(files.values()))} if len(files) == 1 else files
        with suppress(PortError):
            if held := read_document(path, file).get("deltas"):
                return {path: edit_yaml(path, file, "add deltas", {}, {("deltas", len(held) - 1): entries})}
            return {path: edit_yaml(path, file, "add deltas", {("deltas",): list(entries)})}
        if is_fixed:
            raise ConfigError(f"{path} cannot take more deltas in its layout, or at its size. Name another with --to.")
        return topic_files(f"{stem}_recorded", entries, has_schema)
    except UnicodeEncodeError:
        raise ConfigError("A file's name or the reason is not UTF-8, so YAML cannot hold it. Rename it.") from None


def with_mounts(path: str, file: File, mounts: Mapping[str, str]) -> File:
    """Return `port.yaml` with exactly these mounts. A mount that stays keeps its line."""
    declared = read_document(path, file).get("mount") or {}
    typed = {mount_source(source, path): source for source in declared}
    new = {
        typed.get(source, source or "."): target or "."
        for source, target in mounts.items()
        if source not in typed or relative(declared[typed[source]], path) != target
    }
    what = f"mount {', '.join(f'{source} at {target}' for source, target in new.items())}"
    if not declared or not mounts:
        return edit_yaml(path, file, "rewrite mount", {("mount",): new or None})
    gone = {typed[source]: None for source in typed if source not in mounts}
    return edit_yaml(path, file, what, {("mount", source): target for source, target in {**gone, **new}.items()})


def with_drop(path: str, file: File, ids: Sequence[str]) -> File:
    return edit_yaml(path, file, f"make extends.drop [{', '.join(ids)}]", {("extends", "drop"): list(ids) or None})


def with_folders(path: str, file: File, pin: Source, folders: Sequence[str]) -> File:
    listed = [folder or "." for folder in folders]
    return edit_yaml(
        path, file, f"make {pin.key}.paths [{', '.join(listed)}]", {(*pin.key.split("."), "paths"): listed}
    )


def with_rev(path: str, file: File, pin: Source, rev: str) -> File:
    return edit_yaml(path, file, f"make {pin.key}.rev {rev}", {(*pin.key.split("."), "rev"): rev})


def with_source(path: str, file: File, pin: Source) -> File:
    keys = {"url": pin.url, "rev": pin.rev, **({"track": pin.track} if pin.track else {})}
    source = {**keys, "paths": [folder or "." for folder in pin.paths]}
    has_others = read_document(path, file).get("sources")
    put: dict[Steps, object] = {("sources", pin.name): source} if has_others else {("sources",): {pin.name: source}}
    return edit_yaml(path, file, f"add the source {pin.name}", put)


def at_format_3(disk: Reader, spec: Spec) -> Writes:
    """Return `port.yaml` with `format: 3`, and today's schemas where the port has copies for its editor."""
    if spec.top.format >= 3:
        return {}
    path, file = port_file(disk)
    schemas = {f"deltas/schemas/{name}.json": File(schema_text(name).encode()) for name in SCHEMAS}
    return {
        **{at: schema for at, schema in schemas.items() if disk.read(at)},
        path: edit_yaml(path, file, "make format 3", {("format",): 3}),
    }
