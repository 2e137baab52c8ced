"""The files that every new port starts with."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.declarations import PORT_FILES, is_topic
from pstack_sync._adapters.declarations.hosts import typed_host
from pstack_sync._adapters.declarations.schemas import schema_text
from pstack_sync._adapters.declarations.write import topic_files
from pstack_sync._adapters.git.clone import remote_of
from pstack_sync._adapters.package_data import DATA
from pstack_sync._adapters.workspace import Folder
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.spec import Pin, Spec
from pstack_sync._text.yaml_values import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import FORMAT, PORT_FORMAT, ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.hosts import DEFAULT_HOST, HOSTS, NO_HOST
from pstack_sync._values.urls import is_local, redact, refuse_unsafe_url

ATTRIBUTES = ".gitattributes"
_POINTER = "# yaml-language-server: $schema=schemas/{}.json\n"
_WHY_RAW = "# pstack-sync compares bytes, so git must not change line endings here.\n"
_RECORDS = (paths.DELTAS, "vendor", paths.BASELINES)


def template(name: str) -> str:
    return (DATA / "templates" / name).read_text("utf-8")


class Address(NamedTuple):
    url: str
    """As `port.yaml` gets it."""
    clone: str = ""
    """Where to read it this time, if not there."""
    notices: tuple[Finding, ...] = ()


def address_of(root: Path, start: Path, typed: str) -> Address:
    """A relative path is typed from the working folder, and recorded from the port's root."""
    refuse_unsafe_url(typed)
    path = os.path.expanduser(typed)
    if not is_local(typed) and not typed.startswith("file:"):
        return Address(typed)
    clone = str((start / path).resolve()) if is_local(typed) else typed
    if url := remote_of(clone):
        message = f"The url is {redact(url)}, that clone's remote. It must have the pinned commit too."
        return Address(url, clone, (Finding(Code.URL, None, message),))
    url = os.path.relpath(clone, root) if is_local(typed) and not os.path.isabs(path) else typed
    message = f"The url is a local path, {url}, which other machines may lack. Put a remote's in {paths.PORT_FILE}."
    return Address(url, notices=(Finding(Code.URL, None, message),))


def placed_host(root: Path, start: Path, typed: str) -> tuple[str, dict[str, File]]:
    """What `port.yaml` calls the host, and its file if it has one. One that lies outside `deltas/` is copied there."""
    if typed_host(start, typed).id in HOSTS:
        return typed, {}
    file = (start / typed).resolve()
    inside = file.is_relative_to(root / paths.DELTAS)
    path = file.relative_to(root).as_posix() if inside else f"{paths.DELTAS}/hosts/{file.stem}.yaml"
    return path, {path: File(file.read_bytes())}


def refuse_occupied(folder: Folder, host: str = "", extending: bool = False) -> None:
    if any(map(folder.read, PORT_FILES)):
        raise ConfigError(
            "This folder is a port already. Run sync-upstream, or delete deltas/, baselines/ and vendor/upstream* "
            "to start again."
        )
    used = [path for path in folder.walk(paths.DELTAS, paths.is_clutter) if is_topic(path) and path != host]
    used += [
        *folder.walk(paths.SNAPSHOT, paths.is_clutter),
        *filter(folder.read, (paths.PROOF, paths.LOCK, paths.ACCEPTED)),
    ]
    used += [*folder.walk(paths.BASE, paths.is_clutter), *filter(folder.read, [paths.BASE_PROOF])] if extending else []
    if used:
        raise ConfigError(f"{used[0]} is where a port keeps its own files. Move it away.")


def refuse_overwriting(folder: Folder, files: dict[str, File]) -> None:
    for path, file in files.items():
        if folder.read(path) not in (None, file):
            raise ConfigError(f"{path} exists already, and would be overwritten. Move it away.")


def port_files(spec: Spec, ignore: Sequence[str] = ()) -> dict[str, File]:
    """`port.yaml`, and the schemas that editors are pointed at."""
    pin = {"url": redact(spec.pin.url), "rev": spec.pin.rev, "track": spec.pin.track}
    document = {
        "format": FORMAT if spec.host in (DEFAULT_HOST, NO_HOST) else PORT_FORMAT,
        "upstream": {key: value for key, value in pin.items() if value}
        | {"paths": [at or "." for at in spec.pin.paths]},
        "output": spec.output or ".",
        "mount": {source or ".": target or "." for source, target in spec.mounts.items()},
        "host": spec.host,
    }
    return _with_schemas(document | ({"ignore": list(ignore)} if ignore else {}))


def extending_files(base: Pin, output: str, host: str) -> dict[str, File]:
    """The same for a port that builds on another."""
    document = {"format": PORT_FORMAT, "extends": {"url": redact(base.url), "rev": base.rev}, "output": output or "."}
    return _with_schemas(document | ({"host": host} if host else {}))


def _with_schemas(settings: Mapping[str, object]) -> dict[str, File]:
    text = _POINTER.format("port") + to_yaml(settings)
    schemas = {f"deltas/schemas/{name}.json": File(schema_text(name).encode()) for name in ("port", "deltas")}
    return {**schemas, paths.PORT_FILE: File(text.encode())}


def topic_file(name: str, entries: Sequence[Entry]) -> dict[str, File]:
    return topic_files(f"deltas/{name}", entries, _POINTER.format("deltas"))


def attribute_lines(spec: Spec) -> str:
    tops = [spec.output] if spec.output else spec.owned()
    return _WHY_RAW + "".join(f"{pattern} -text\n" for pattern in dict.fromkeys(_patterns([*_RECORDS, *tops])))


def _patterns(tops: Iterable[str]) -> Iterable[str]:
    for top in tops:
        # `?` stands for what an attributes file would read as a space, a quote or a wildcard.
        name = "".join("?" if character in ' \t\n"\\[]*' else character for character in top)
        yield from (f"/{name}", f"/{name}/**") if name else ("*",)


def new_attributes(folder: Folder, spec: Spec) -> tuple[dict[str, File], list[Finding]]:
    """Attributes in files that do not exist yet, and a notice if those cannot cover everything."""
    if folder.read(ATTRIBUTES) is None:
        return {ATTRIBUTES: File(attribute_lines(spec).encode())}, []
    tops = [*_RECORDS, *spec.owned()]
    free = [
        top
        for top in tops
        if top and (top in _RECORDS or folder.is_folder(top)) and not folder.read(f"{top}/{ATTRIBUTES}")
    ]
    files = {f"{top}/{ATTRIBUTES}": File(f"{_WHY_RAW}* -text\n".encode()) for top in free}
    lines = "\n".join(f"{pattern} -text" for pattern in _patterns(top for top in tops if top not in free))
    message = "This file was left as it is. Add these lines, or a clone with core.autocrlf will not verify."
    return files, [Finding(Code.UNCHECKED, ATTRIBUTES, message, detail=lines)] if lines else []
