"""The files under `deltas/`, read into a `Spec`."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import regex

from pstack_sync.deltas import KINDS, Delta
from pstack_sync.patterns import compile_pattern
from pstack_sync.piisms import Allowance, ForbidRule
from pstack_sync.port import Capability, Pin, Spec
from pstack_sync.spec.document import Map
from pstack_sync.spec.schema import read_valid
from pstack_sync.values import paths
from pstack_sync.values.edits import view
from pstack_sync.values.errors import ConfigError
from pstack_sync.values.files import File, Reader, Tree
from pstack_sync.values.findings import Place
from pstack_sync.values.globs import Globs
from pstack_sync.values.memo import Memo
from pstack_sync.values.urls import refuse_unsafe_url

PORT_FILES = (paths.PORT_FILE, "deltas/port.yml")


class _Topic(NamedTuple):
    deltas: list[Delta]
    forbid: list[ForbidRule]
    allow: list[Allowance]
    capabilities: list[Capability]


def is_topic(path: str) -> bool:
    folder, _, name = path.partition("/")
    is_yaml = name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")
    return folder == paths.DELTAS and "/" not in name and is_yaml and path not in PORT_FILES


def port_file(reader: Reader) -> tuple[str, File]:
    found = [(path, file) for path in PORT_FILES if (file := reader.read(path))]
    if len(found) != 1:
        raise ConfigError("A port needs exactly one of deltas/port.yaml and deltas/port.yml, in a real folder.")
    return found[0]


def load_settings(reader: Reader, memo: Memo) -> Spec:
    """What `port.yaml` alone says."""
    path, file = port_file(reader)
    return memo.of(("port", path, file.fingerprint), lambda: _port(path, file))


def load_spec(reader: Reader, memo: Memo) -> Spec:
    files = {path: file for path in reader.walk(paths.DELTAS, paths.is_clutter) if (file := reader.read(path))}
    digest = _digest(files)
    return memo.of(("spec", digest), lambda: _assemble(digest, load_settings(reader, memo), files, memo))


def _digest(files: Tree) -> str:
    return hashlib.sha256(ascii([(path, file.fingerprint) for path, file in files.items()]).encode()).hexdigest()


def _assemble(digest: str, spec: Spec, files: Tree, memo: Memo) -> Spec:
    sources = {path: file for path, file in files.items() if not is_topic(path) and path not in PORT_FILES}
    sources_digest = _digest(sources)

    def topic(path: str) -> _Topic:
        key = ("topic", path, files[path].fingerprint, sources_digest)
        return memo.of(key, lambda: _topic(path, files[path], sources))

    topics = [topic(path) for path in sorted(filter(is_topic, files))]
    spec = replace(
        spec,
        digest=digest,
        deltas=tuple(delta for topic in topics for delta in topic.deltas),
        forbid=tuple(rule for topic in topics for rule in topic.forbid),
        allow=tuple(allowance for topic in topics for allowance in topic.allow),
        capabilities=tuple(capability for topic in topics for capability in topic.capabilities),
    )
    for group in (spec.deltas, spec.forbid, spec.capabilities):
        _refuse_duplicates(group)
    for add in spec.adds():
        _refuse_reserved(paths.join(spec.output, add.path), add.place)
    return spec


def _refuse_duplicates(entries: Iterable[Delta | ForbidRule | Capability]) -> None:
    seen: dict[str, Place] = {}
    for entry in entries:
        if entry.id in seen:
            raise ConfigError(f"{entry.place}: the id {entry.id} is already used at {seen[entry.id]}. Rename one.")
        seen[entry.id] = entry.place


def _port(path: str, file: File) -> Spec:
    document = read_valid(path, file, "port")
    upstream, mounts = document["upstream"], document.get("mount") or Map(path, 1)
    refuse_unsafe_url(upstream["url"], f"{upstream.place('url')}: ")
    folders = sorted({relative(folder, upstream.place("paths")) for folder in upstream["paths"]})
    output = relative(document.get("output", "vendor/port"), document.place("output"))
    _refuse_reserved(output, document.place("output"))
    mounted: dict[str, str] = {}
    for source, target in mounts.items():
        place = mounts.place(source)
        if (source := relative(source, place)) in mounted:
            raise ConfigError(f"{place}: {source} is mounted twice. Delete one.")
        mounted[source] = relative(target, place)
        _refuse_reserved(paths.join(output, mounted[source]), place)
    return Spec(
        "",
        Pin(upstream["url"], upstream["rev"].lower(), tuple(folders), upstream.get("track")),
        output,
        mounted,
        ignore=Globs(tuple(glob.removesuffix("/") for glob in _globs(document.get("ignore") or []))),
        host=document.get("host", "pi"),
        tested_with=dict(document.get("tested_with", {})),
    )


def _topic(path: str, file: File, sources: Tree) -> _Topic:
    document = read_valid(path, file, "deltas")

    def section(key: str) -> list[Map]:
        return document.get(key) or []

    return _Topic(
        [_delta(entry, sources) for entry in section("deltas")],
        [_forbid(entry) for entry in section("forbid")],
        [
            Allowance(
                Globs(_globs(row["files"])),
                view(row["text"]),
                row["reason"].strip(),
                row.place(),
                row.get("rule"),
            )
            for row in section("allow")
        ],
        [Capability(**{key: row[key].strip() for key in row}, place=row.place()) for row in section("capabilities")],
    )


def _delta(entry: Map, sources: Tree) -> Delta:
    keys: dict[str, Any] = dict(entry)
    if "files" in keys:
        keys["files"] = _globs(keys["files"])
    if "path" in keys:
        keys["path"] = relative(keys["path"], entry.place("path"))
    if "set" in keys:
        keys["set"] = list(keys["set"].items())
    return KINDS[keys["kind"]](keys, entry.place(), sources)


def _forbid(entry: Map) -> ForbidRule:
    pattern = compile_pattern(entry["regex"], f"{entry.place()}: {entry['id']}", regex.MULTILINE)
    return ForbidRule(entry["id"], entry.get("hint", "Reword it."), entry.get("example"), pattern, entry.place())


def _globs(value: str | list[str]) -> tuple[str, ...]:
    return tuple(glob.removeprefix("./") for glob in ([value] if isinstance(value, str) else value))


def relative(typed: str, place: Place | str) -> str:
    """A path as the tool holds it: no leading `./`, no trailing slash, and empty for `.`."""
    path = "/".join(part for part in typed.split("/") if part not in ("", "."))
    if typed.startswith("/") or not paths.is_safe(path):
        raise ConfigError(f"{place}: {typed} reaches outside the port or into .git. Use a relative path without `..`.")
    return path


def _refuse_reserved(path: str, place: Place) -> None:
    if paths.is_reserved(path):
        raise ConfigError(f"{place}: {path} holds the port's declarations or records, not output. Choose another path.")
