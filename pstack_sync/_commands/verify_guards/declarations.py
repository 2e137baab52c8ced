"""Mutants of the files that the maintainer writes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import yaml

from pstack_sync._adapters.declarations import port_file
from pstack_sync._adapters.declarations.document import pairs, read_document, read_nodes
from pstack_sync._adapters.declarations.rewrite_settings import with_rev
from pstack_sync._adapters.declarations.write import delta_ids
from pstack_sync._commands.verify_guards.mutant import CHECK, NONSENSE, Expected, Mutant, Original, longer
from pstack_sync._commands.verify_guards.squads import Patched
from pstack_sync._core.deltas import Delta
from pstack_sync._text import yaml_nodes
from pstack_sync._text.yaml_values import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Place
from pstack_sync._values.globs import escape

_PLANTED = f"deltas/~{NONSENSE}.yaml"  # read after every file with an ASCII name
_SOURCE = f"deltas/files/{NONSENSE}"
_LOCK_OUTDATED = Expected(Code.OUTDATED, paths.LOCK)


_Keys = Mapping[str, object] | None


def _edited(port: Original, path: str, section: str, index: int, keys: _Keys) -> Patched:
    """The file with new values for some keys of one entry, or without that entry."""
    return Patched(path, port.files[path], _with_entries, [(section, index, keys)], {})


def _with_entries(path: str, file: File, edits: Sequence[tuple[str, int, _Keys]]) -> File:
    root = read_nodes(path, file)
    assert isinstance(root, yaml.MappingNode)
    for section, index, keys in sorted(edits, key=lambda edit: -edit[1]):
        members = pairs(path, root)[section][1].value
        if keys is None:
            del members[index]
        else:
            changed = yaml_nodes.compose(to_yaml(keys), path)
            assert isinstance(changed, yaml.MappingNode)
            merged = pairs(path, members[index]) | pairs(path, changed)
            members[index] = yaml.MappingNode(root.tag, list(merged.values()))
    return File(yaml_nodes.serialize(root).encode())


def delta_mutants(port: Original) -> Iterator[Mutant]:
    ids = cache(lambda path: delta_ids(path, port.files[path]))
    for delta in port.spec.own():
        yield from _of_delta(port, delta, ids(delta.place.file).index(delta.id))


def _of_delta(port: Original, delta: Delta, index: int) -> Iterator[Mutant]:
    matched = port.rendered.matches[delta.id]
    reach = {delta.id, *[path if delta.adds_files else port.spec.mounted(path) or path for path in matched]}

    def mutant(kind: str, keys: _Keys, expected: Expected) -> Mutant:
        changes = _edited(port, delta.place.file, "deltas", index, keys)
        return Mutant(kind, delta.id, changes, [expected], rerenders=True, reach=reach)

    yield mutant("delta deleted", None, _LOCK_OUTDATED)
    hits = sum(matched.values())
    for kind, keys, expected in (
        ("anchor broken", delta.with_anchor(NONSENSE), Expected(Code.STALE_DELTA, delta=delta.id)),
        ("count wrong", delta.with_count(hits + 1), Expected(Code.COUNT, delta=delta.id)),
        ("replacement changed", delta.with_other_result(NONSENSE), _LOCK_OUTDATED),
    ):
        if keys:
            yield mutant(kind, keys, expected)
    for source, file in delta.sources.items():
        yield Mutant(
            "replacement changed", f"{delta.id} in {source}", {source: longer(file)}, [_LOCK_OUTDATED], rerenders=True
        )


def port_file_mutants(port: Original) -> Iterator[Mutant]:
    path, file = port_file(Overlay(None, port.files))
    rev, proof = port.spec.followed.rev, paths.BASE_PROOF if port.spec.base else paths.PROOF
    moved = {path: with_rev(path, file, rev[:-1] + ("b" if rev.endswith("a") else "a"))}
    yield Mutant("pin changed", path, moved, [Expected(Code.VENDOR_TAMPERED, proof), _LOCK_OUTDATED])
    theirs = port.spec.base.spec.mounts if port.spec.base else {}
    for index, source in enumerate((port.spec.extends or port.spec).mounts):
        without = replace(
            port.spec, mounts={**theirs, **{key: to for key, to in port.spec.mounts.items() if key != source}}
        )
        homeless = [Expected(Code.UNMAPPED, at) for at in port.rendered.by_upstream() if without.mounted(at) is None]
        changes = _edited(port, path, "mount", index, None)
        yield Mutant("mount deleted", source or ".", changes, [*homeless, _LOCK_OUTDATED], rerenders=True)


def allowance_mutants(port: Original) -> Iterator[Mutant]:
    for allowance in [it for it in port.spec.allow if not it.place.inherited]:
        path = allowance.place.file
        index = [it for it in port.spec.allow if it.place.file == path].index(allowance)
        changes = _edited(port, path, "allow", index, {"text": NONSENSE})
        root = read_nodes(path, changes[path] or File(b""))
        assert isinstance(root, yaml.MappingNode)
        place = Place(path, pairs(path, root)["allow"][1].value[index].start_mark.line + 1)
        yield Mutant(
            "allowance stale", str(allowance.place), changes, [Expected(Code.STALE_ALLOW, declared=str(place))], CHECK
        )


def provides_mutants(port: Original) -> Iterator[Mutant]:
    for capability in port.spec.providers():
        path = capability.place.file
        index = [row["id"] for row in read_document(path, port.files[path])["capabilities"]].index(capability.id)
        changes = _edited(port, path, "capabilities", index, {"evidence": f"{capability.evidence}::{NONSENSE}"})
        yield Mutant("evidence gone", capability.id, changes, [Expected(Code.MISSING_EVIDENCE)], CHECK)


def planted_mutants(port: Original) -> Iterator[Mutant]:
    """Faulty declarations of our own, so that every code has a mutant on every port."""

    def planted(section: str, **entry: object) -> dict[str, File]:
        named = {"id": NONSENSE} if section == "deltas" else {}
        return {
            _PLANTED: File(to_yaml({section: [named | entry | {"reason": "Planted."}]}).encode()),
            _SOURCE: File(b"x"),
        }

    stale = planted("allow", files="**", text=NONSENSE)
    yield Mutant("allowance stale", "planted", stale, [Expected(Code.STALE_ALLOW, declared=f"{_PLANTED}:2")], CHECK)
    idle = planted("deltas", kind="replace", files="**", find=NONSENSE, **{"with": ""})
    yield Mutant("anchor broken", "planted", idle, [Expected(Code.STALE_DELTA, delta=NONSENSE)])
    idle = planted("deltas", kind="add", path=f"{NONSENSE}/*")
    yield Mutant("anchor broken", "planted add", idle, [Expected(Code.STALE_DELTA, delta=NONSENSE)])
    item = next((item for item in port.rendered.by_upstream().values() if item.file.text()), None)
    if item is None or item.upstream is None:
        return
    name, source = escape(item.upstream), {"from": paths.below(_SOURCE, paths.DELTAS)}
    twice = planted("deltas", kind="add", path=item.path, **source)
    yield Mutant("collision", item.path, twice, [Expected(Code.COLLISION, item.path)])
    unseen = planted("deltas", kind="override", files=name, **source)
    yield Mutant("baseline stale", "planted", unseen, [Expected(Code.STALE_BASELINE, item.path, NONSENSE)])
    miscounted = planted("deltas", kind="replace", files=name, regex=r"\A", count=2, **{"with": NONSENSE})
    yield Mutant("count wrong", "planted", miscounted, [Expected(Code.COUNT, item.path, NONSENSE)])
