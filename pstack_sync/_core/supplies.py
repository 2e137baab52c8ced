"""Which of the base's `provides` still hold in a port that leaves out some of the base's own files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pstack_sync._core.host import Rule
from pstack_sync._core.piisms import find_matches, readable
from pstack_sync._core.spec import Spec, mounted
from pstack_sync._values import paths
from pstack_sync._values.files import File

_PROSE = (".md", ".mdc", ".txt")


def lapsed(spec: Spec, rules: Sequence[Rule]) -> dict[str, str]:
    """Return each rule that the base provides, with a file that may supply the feature and that the port lacks.

    A ledger does not say which files supply a feature. So any missing code counts, and prose that uses the feature.
    """
    rows = [row for layer in spec.layers[:-1] for row in layer.capabilities]
    provided = [rule for rule in rules if any(rule.id in row.provides for row in rows)]
    found: dict[str, str] = {}
    for path, file in _missing(spec) if provided else ():
        named = {hit.rule.id for hit in find_matches(f"{path}\n{readable(file) or ''}", provided)}
        for rule in provided:
            if not _is_documentation(path) and (rule.id in named or not path.endswith(_PROSE)):
                found.setdefault(rule.id, path)
    return found


def _is_documentation(path: str) -> bool:
    return paths.within(path, "docs") or ("/" not in path and (path.endswith(_PROSE) or path.isupper()))


def _missing(spec: Spec) -> Iterator[tuple[str, File]]:
    """Yield the files that the base adds, and in whose place the port ships nothing."""
    exclusions = [delta for delta in spec.deltas if delta.drops_files]
    shipped = {path for add in spec.adds() if not add.inherited for path in add.targets()}
    for path in [paths.ADDED + path for add in spec.adds() if add.inherited for path in add.targets()]:
        if not any(delta.files.matches(path) for delta in exclusions):
            shipped.add(mounted(spec.mounts, path) or path)
    for add in [delta for layer in spec.layers[:-1] for delta in layer.deltas if delta.adds_files]:
        for path, source in add.targets().items():
            if path not in shipped and not spec.keeps(path):
                yield path, add.copied[source]


def without_lapsed(spec: Spec, rules: Sequence[Rule]) -> Spec:
    """Take the lapsed rules out of the base's rows. The port's own rows have their own evidence."""
    gone = lapsed(spec, rules)
    rows = [
        row._replace(provides=tuple(rule for rule in row.provides if not (row.place.inherited and rule in gone)))
        for row in spec.capabilities
    ]
    return replace(spec, capabilities=tuple(rows))
