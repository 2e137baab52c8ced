"""Read one port's own `deltas/` folder: `port.yaml` and the topic files."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pstack_sync._adapters.declarations.document import Map, Mistake, Mistakes, read_checked
from pstack_sync._adapters.declarations.hosts import host_of, read_host
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.deltas.registry import KINDS
from pstack_sync._core.host import Allowance, ForbidRule
from pstack_sync._core.proof import Source
from pstack_sync._core.spec import NOT_OBSERVED, Capability, Layer, Spec, stack
from pstack_sync._text.edits import view
from pstack_sync._text.patterns import Pattern
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Reader, Tree
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import Globs
from pstack_sync._values.hosts import HOSTS
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import refuse_unsafe_url

T = TypeVar("T")
GLOB_KEYS = ("files", "beside")
_FORMAT_3_KEYS = ("on_change", "beside")


class Topic(NamedTuple):
    """The entries that have no mistake, and the mistakes of the others."""

    deltas: list[Delta]
    forbid: list[ForbidRule]
    allow: list[Allowance]
    capabilities: list[Capability]
    ids: list[tuple[str, str, Place]]
    """The section, id and place of every entry that has an id."""
    mistakes: Mistakes


def read_topic(path: str, file: File, sources: Tree) -> Topic:
    document, mistakes, ids = None, Mistakes(), []
    with mistakes.at(Place(path)):
        document, mistakes = read_checked(path, file, "deltas")
    invalid = mistakes.invalid_keys()

    def section(key: str, read: Callable[[Map], T]) -> list[T]:
        entries = document.get(key) if isinstance(document, Map) else None
        sound = []
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if isinstance(entry, Map) and isinstance(entry.get("id"), str):
                ids.append((key, entry["id"], entry.place()))
            if (key, index) not in invalid:
                with mistakes.at(entry.place()):
                    sound.append(read(entry))
        return sound

    return Topic(
        section("deltas", lambda entry: read_delta(entry, sources)),
        section("forbid", _forbid),
        section("allow", _allowance),
        section("capabilities", _capability),
        ids,
        mistakes,
    )


def read_delta(entry: Map, sources: Tree) -> Delta:
    keys: dict[str, Any] = dict(entry)
    for key in keys.keys() & GLOB_KEYS:
        keys[key] = globs(keys[key])
    if "path" in keys:
        keys["path"] = relative(keys["path"], entry.place("path"))
    return KINDS[keys["kind"]](keys, entry.place(), sources)


def _forbid(entry: Map) -> ForbidRule:
    pattern = Pattern(entry["regex"], f"{entry.place()}: {entry['id']}", re.MULTILINE)
    return ForbidRule(entry["id"], entry.get("hint", "Reword it."), entry.get("example"), pattern, entry.place())


def _capability(row: Map) -> Capability:
    words = {key: row[key].strip() for key in row if key != "provides"}
    return Capability(**words, place=row.place(), provides=tuple(row.get("provides", ())))


def _allowance(row: Map) -> Allowance:
    return Allowance(Globs(globs(row["files"])), view(row["text"]), row["reason"].strip(), row.place(), row.get("rule"))


PORT_FILES = (paths.PORT_FILE, "deltas/port.yml")


def is_topic(path: str) -> bool:
    folder, _, name = path.partition("/")
    is_yaml = name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")
    return folder == paths.DELTAS and "/" not in name and is_yaml and path not in PORT_FILES


def port_file(reader: Reader, home: str = "") -> tuple[str, File]:
    """Return the path and the bytes of `port.yaml`. `home` is the port's folder, if the port is the vendored base."""
    found = [(at, file) for path in PORT_FILES if (file := reader.read(at := paths.join(home, path)))]
    if len(found) != 1:
        raise ConfigError("A port needs exactly one of deltas/port.yaml and deltas/port.yml, in a real folder.")
    return found[0]


def load_settings(reader: Reader, memo: Memo, home: str = "") -> Spec:
    """Return what `port.yaml` alone says."""
    path, file = port_file(reader, home)
    return memo.of(("port", path, file.fingerprint), lambda: stack([read_settings(path, file)]))


def load_own(reader: Reader, memo: Memo, home: str = "") -> Spec:
    listed = reader.walk(paths.join(home, paths.DELTAS), paths.is_clutter)
    files = {path: file for path in listed if (file := reader.read(path))}
    digest = _digest(files)
    return memo.of(
        ("spec", digest), lambda: _assemble(digest, load_settings(reader, memo, home).top, files, home, memo)
    )


def _digest(files: Tree) -> str:
    return hashlib.sha256(ascii([(path, file.fingerprint) for path, file in files.items()]).encode()).hexdigest()


def _assemble(digest: str, settings: Layer, files: Tree, home: str, memo: Memo) -> Spec:
    host = paths.join(home, settings.host) if settings.host not in ("", *HOSTS) else None
    topics = _topics(files, home, host, memo)
    layer = replace(
        settings,
        digest=digest,
        host=host or settings.host,
        own_host=read_host(host, files.get(host)) if host else None,
        deltas=tuple(delta for topic in topics for delta in topic.deltas),
        forbid=tuple(rule for topic in topics for rule in topic.forbid),
        allow=tuple(allowance for topic in topics for allowance in topic.allow),
        capabilities=tuple(capability for topic in topics for capability in topic.capabilities),
    )
    _refuse_mistakes(spec := stack([layer]), topics)
    return spec


def _topics(files: Tree, home: str, host: str | None, memo: Memo) -> list[Topic]:
    declaring = {path for path in files if is_topic(name := paths.below(path, home)) or name in PORT_FILES}
    copyable = {path: file for path, file in files.items() if path not in declaring}
    digest = _digest(copyable)
    return [
        memo.of(("topic", path, files[path].fingerprint, digest), partial(read_topic, path, files[path], copyable))
        for path in sorted(declaring)
        if is_topic(paths.below(path, home)) and path != host
    ]


def _refuse_mistakes(spec: Spec, topics: Sequence[Topic]) -> None:
    mistakes = Mistakes([*[mistake for topic in topics for mistake in topic.mistakes], *_duplicates(topics)])
    for add in spec.adds():
        with mistakes.at(add.place):
            refuse_reserved(paths.join(spec.output, add.path), add.place, bool(spec.extends))
    for delta in spec.deltas if spec.top.format < 3 else ():
        newer = ["is a rename"] if delta.new_name else [f"has {key}" for key in _FORMAT_3_KEYS if key in delta.entry]
        for what in newer[:1]:
            problem = f"{delta.where} {what}, which came with format 3. Write `format: 3` in {paths.PORT_FILE}."
            mistakes.append(Mistake(delta.place, ConfigError(problem)))
    if not spec.extends:  # otherwise the host may be the base's, which has not been read yet
        mistakes += wrong_provides(spec)
    mistakes.refuse()


def wrong_provides(spec: Spec) -> Mistakes:
    mistakes = Mistakes()
    for capability in spec.providers():
        with mistakes.at(capability.place):
            _check_provides(spec, capability)
    return mistakes


def _check_provides(spec: Spec, capability: Capability) -> None:
    where, known = f"{capability.place}: {capability.id}", [rule.id for rule in host_of(spec).rules]
    if spec.top.format < 2:
        raise ConfigError(f"{where} has provides, which came with format 2. Write `format: 2` in {paths.PORT_FILE}.")
    if capability.evidence == NOT_OBSERVED:
        raise ConfigError(f"{where} turns a rule off with no evidence. Name a test, or delete provides.")
    # A host with no rules has no list to check against. There check-piisms calls each id stale.
    if known and (unknown := ", ".join(rule for rule in capability.provides if rule not in known)):
        raise ConfigError(
            f"{where} provides {unknown}, which is no rule of host {spec.host}. Use one of: {', '.join(known)}."
        )


def _duplicates(topics: Iterable[Topic]) -> Iterator[Mistake]:
    seen: dict[tuple[str, str], Place] = {}
    for section, name, place in (named for topic in topics for named in topic.ids):
        if first := seen.get((section, name)):
            yield Mistake(
                place, ConfigError(f"{place}: the id {name} is already used at {first}. Rename one of the two.")
            )
        seen.setdefault((section, name), place)


def read_settings(path: str, file: File) -> Layer:
    """Read `port.yaml` into a layer with no deltas."""
    document, mistakes = read_checked(path, file, "port")
    if not isinstance(document, Map):
        mistakes.refuse()
    is_extending = "extends" in document
    key = "extends" if is_extending else "upstream"
    pin, named = _section(document, key), _section(document, "sources")
    if is_extending:
        with mistakes.at(document.place("extends")):
            _check_extending(document)
    for owner, new_key in [(document, "sources"), *([(pin, "paths")] if is_extending else [])]:
        if new_key in owner and document.get("format") in (1, 2):
            problem = f"{owner.place(new_key)}: this use of {new_key} came with format 3. Write `format: 3`."
            mistakes.append(Mistake(owner.place(new_key), ConfigError(problem)))
    source, sources = _source(pin, (key,), mistakes), [_named_source(named, name, mistakes) for name in sorted(named)]
    output = _output(document, mistakes)
    mounts, host = _mounts(document, output, mistakes), _host(document, mistakes)
    mistakes.refuse()
    drop = pin.get("drop") or []
    return Layer(
        sources=tuple(sources) if is_extending else (source, *sources),
        extends=source if is_extending else None,
        output=output,
        mounts=mounts,
        format=document["format"],
        ignore=tuple(glob.removesuffix("/") for glob in globs(document.get("ignore") or [])),
        host=host,
        tested_with=dict(document.get("tested_with", {})),
        drop=(drop,) if isinstance(drop, str) else tuple(dict.fromkeys(drop)),
        drop_place=pin.place("drop"),
    )


def _section(document: Map, key: str) -> Map:
    return section if isinstance(section := document.get(key), Map) else Map(document.file, 1)


def _source(pin: Map, keys: tuple[str, ...], mistakes: Mistakes) -> Source:
    """Read a pin. The values that break the schema are left out."""
    invalid = mistakes.invalid_keys()
    sound = {key: value for key, value in pin.items() if (*keys, key) not in invalid}
    with mistakes.at(pin.place("url")):
        refuse_unsafe_url(sound.get("url", ""), f"{pin.place('url')}: ")
    folders = set()
    for folder in sound.get("paths", ()):
        with mistakes.at(pin.place("paths")):
            folders.add(relative(folder, pin.place("paths")))
    url, rev = sound.get("url", ""), sound.get("rev", "").lower()
    return Source(url, rev, tuple(sorted(folders)), sound.get("track"), key=".".join(keys))


def _named_source(named: Map, name: str, mistakes: Mistakes) -> Source:
    with mistakes.at(named.place(name)):
        refuse_source_name(name, named.place(name))
    return _source(_section(named, name), ("sources", name), mistakes)._replace(name=name)


def refuse_source_name(name: str, place: Place | str) -> None:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) or name in ("base", "upstream"):
        raise ConfigError(
            f"{place}: {name} cannot be a source's name. Use a-z, 0-9, - and _, and neither base nor upstream."
        )


def _check_extending(document: Map) -> None:
    if "upstream" in document:
        raise ConfigError(f"{document.place('upstream')}: a port that extends another has its pin. Delete upstream.")
    if document.get("format") == 1:
        raise ConfigError(f"{document.place('extends')}: extends came with format 2. Write `format: 2`.")


def _host(document: Map, mistakes: Mistakes) -> str:
    typed: str = "" if ("host",) in mistakes.invalid_keys() else document.get("host", "")
    if typed and typed not in HOSTS:
        with mistakes.at(place := document.place("host")):
            return paths.join(paths.DELTAS, relative(typed, place).removeprefix(f"{paths.DELTAS}/"))
    return typed


def _output(document: Map, mistakes: Mistakes) -> str:
    """Return the output folder. The default stands in for a wrong value, so that the mounts can still be checked."""
    if "output" in document and ("output",) not in mistakes.invalid_keys():
        with mistakes.at(place := document.place("output")):
            output = relative(document["output"], place)
            refuse_reserved(output, place, "extends" in document)
            return output
    return "vendor/port"


def _mounts(document: Map, output: str, mistakes: Mistakes) -> dict[str, str]:
    declared = _section(document, "mount")
    mounts: dict[str, str] = {}
    invalid = mistakes.invalid_keys()
    for typed in [typed for typed in declared if ("mount", typed) not in invalid]:
        with mistakes.at(place := declared.place(typed)):
            if (source := mount_source(typed, place)) in mounts:
                raise ConfigError(f"{place}: {source} is mounted twice. Delete the second mount.")
            mounts[source] = relative(declared[typed], place)
            refuse_reserved(paths.join(output, mounts[source]), place, "extends" in document)
    return mounts


def globs(value: str | list[str]) -> tuple[str, ...]:
    return tuple(glob.removeprefix("./") for glob in ([value] if isinstance(value, str) else value))


def relative(typed: str, place: Place | str) -> str:
    """Normalise a typed path: no leading `./`, no trailing slash, and empty for `.`."""
    path = "/".join(part for part in typed.split("/") if part not in ("", "."))
    if typed.startswith("/") or not paths.is_safe(path):
        raise ConfigError(f"{place}: {typed} reaches outside the port or into .git. Use a relative path without `..`.")
    return path


def mount_source(typed: str, place: Place | str) -> str:
    root = paths.root_of(typed)
    return root + relative(paths.below(typed, root), place)


def refuse_reserved(path: str, place: Place, extending: bool = False) -> None:
    if paths.is_reserved(path, extending):
        raise ConfigError(f"{place}: {path} holds the port's declarations or records, not output. Choose another path.")
