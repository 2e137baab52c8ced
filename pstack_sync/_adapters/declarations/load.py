"""The files under `deltas/`, read into a `Spec`."""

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


def port_file(reader: Reader) -> tuple[str, File]:
    found = [(path, file) for path in PORT_FILES if (file := reader.read(path))]
    if len(found) != 1:
        raise ConfigError("A port needs exactly one of deltas/port.yaml and deltas/port.yml, in a real folder.")
    return found[0]


def load_settings(reader: Reader, memo: Memo) -> Spec:
    """What `port.yaml` alone says."""
    path, file = port_file(reader)
    return memo.of(("port", path, file.fingerprint), lambda: read_settings(path, file))


def load_spec(reader: Reader, memo: Memo) -> Spec:
    files = {path: file for path in reader.walk(paths.DELTAS, paths.is_clutter) if (file := reader.read(path))}
    digest = _digest(files)
    return memo.of(("spec", digest), lambda: _assemble(digest, load_settings(reader, memo), files, memo))


def _digest(files: Tree) -> str:
    return hashlib.sha256(ascii([(path, file.fingerprint) for path, file in files.items()]).encode()).hexdigest()


def _assemble(digest: str, spec: Spec, files: Tree, memo: Memo) -> Spec:
    sources = {path: file for path, file in files.items() if not is_topic(path) and path not in PORT_FILES}
    sources_digest = _digest(sources)

    def topic(path: str) -> Topic:
        key = ("topic", path, files[path].fingerprint, sources_digest)
        return memo.of(key, lambda: read_topic(path, files[path], sources))

    topics = [topic(path) for path in sorted(filter(is_topic, files)) if path != spec.host]
    spec = replace(
        spec,
        digest=digest,
        own_host=None if spec.host in HOSTS else read_host(spec.host, files.get(spec.host)),
        deltas=tuple(delta for topic in topics for delta in topic.deltas),
        forbid=tuple(rule for topic in topics for rule in topic.forbid),
        allow=tuple(allowance for topic in topics for allowance in topic.allow),
        capabilities=tuple(capability for topic in topics for capability in topic.capabilities),
    )
    mistakes = Mistakes([*[mistake for topic in topics for mistake in topic.mistakes], *_duplicates(topics)])
    for add in spec.adds():
        with mistakes.at(add.place):
            refuse_reserved(paths.join(spec.output, add.path), add.place)
    for capability in spec.providers():
        with mistakes.at(capability.place):
            _check_provides(spec, capability)
    mistakes.refuse()
    return spec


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
