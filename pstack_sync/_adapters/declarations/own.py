"""The files under one `deltas/`, read into a `Spec` that has nothing of a base's."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pstack_sync._adapters.declarations.hosts import host_of, read_host
from pstack_sync._adapters.declarations.mistakes import Mistake, Mistakes
from pstack_sync._adapters.declarations.settings import read_settings, refuse_reserved
from pstack_sync._adapters.declarations.topics import Topic, read_topic
from pstack_sync._core.capabilities import NOT_OBSERVED
from pstack_sync._core.spec import Capability, Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Reader, Tree
from pstack_sync._values.findings import Place
from pstack_sync._values.hosts import HOSTS
from pstack_sync._values.memo import Memo

PORT_FILES = (paths.PORT_FILE, "deltas/port.yml")


def is_topic(path: str) -> bool:
    folder, _, name = path.partition("/")
    is_yaml = name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")
    return folder == paths.DELTAS and "/" not in name and is_yaml and path not in PORT_FILES


def port_file(reader: Reader, home: str = "") -> tuple[str, File]:
    """`home` is where the port lies, if it is the vendored base."""
    found = [(at, file) for path in PORT_FILES if (file := reader.read(at := paths.join(home, path)))]
    if len(found) != 1:
        raise ConfigError("A port needs exactly one of deltas/port.yaml and deltas/port.yml, in a real folder.")
    return found[0]


def load_settings(reader: Reader, memo: Memo, home: str = "") -> Spec:
    """What `port.yaml` alone says."""
    path, file = port_file(reader, home)
    return memo.of(("port", path, file.fingerprint), lambda: read_settings(path, file))


def load_own(reader: Reader, memo: Memo, home: str = "") -> Spec:
    listed = reader.walk(paths.join(home, paths.DELTAS), paths.is_clutter)
    files = {path: file for path in listed if (file := reader.read(path))}
    digest = _digest(files)
    return memo.of(("spec", digest), lambda: _assemble(digest, load_settings(reader, memo, home), files, home, memo))


def _digest(files: Tree) -> str:
    return hashlib.sha256(ascii([(path, file.fingerprint) for path, file in files.items()]).encode()).hexdigest()


def _assemble(digest: str, spec: Spec, files: Tree, home: str, memo: Memo) -> Spec:
    declaring = {path for path in files if is_topic(name := paths.below(path, home)) or name in PORT_FILES}
    sources = {path: file for path, file in files.items() if path not in declaring}
    sources_digest, host = _digest(sources), paths.join(home, spec.host)

    def topic(path: str) -> Topic:
        key = ("topic", path, files[path].fingerprint, sources_digest)
        return memo.of(key, lambda: read_topic(path, files[path], sources))

    topics = [topic(path) for path in sorted(declaring) if is_topic(paths.below(path, home)) and path != host]
    spec = replace(
        spec,
        digest=digest,
        host=spec.host if spec.host in HOSTS else host,
        own_host=None if spec.host in HOSTS else read_host(host, files.get(host)),
        deltas=tuple(delta for topic in topics for delta in topic.deltas),
        forbid=tuple(rule for topic in topics for rule in topic.forbid),
        allow=tuple(allowance for topic in topics for allowance in topic.allow),
        capabilities=tuple(capability for topic in topics for capability in topic.capabilities),
    )
    mistakes = Mistakes([*[mistake for topic in topics for mistake in topic.mistakes], *_duplicates(topics)])
    for add in spec.adds():
        with mistakes.at(add.place):
            refuse_reserved(paths.join(spec.output, add.path), add.place, bool(spec.extends))
    if not spec.extends:  # its host may be the base's
        mistakes += wrong_provides(spec)
    mistakes.refuse()
    return spec


def wrong_provides(spec: Spec) -> Mistakes:
    mistakes = Mistakes()
    for capability in spec.providers():
        with mistakes.at(capability.place):
            _check_provides(spec, capability)
    return mistakes


def _check_provides(spec: Spec, capability: Capability) -> None:
    where, known = f"{capability.place}: {capability.id}", [rule.id for rule in host_of(spec).rules]
    if spec.format < 2:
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
            yield Mistake(place, ConfigError(f"{place}: the id {name} is already used at {first}. Rename one."))
        seen.setdefault((section, name), place)
