"""The mutants of a port: faults in its output, records, declarations and text, and some harmless changes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import cycle, product

from pstack_sync._adapters.declarations.document import read_document
from pstack_sync._adapters.declarations.editor import edit_yaml
from pstack_sync._adapters.declarations.hosts import host_of, rules_for
from pstack_sync._adapters.declarations.layer import PORT_FILES, is_topic, port_file
from pstack_sync._adapters.declarations.write import delta_ids, entry_changes, with_drop, with_mounts, with_rev
from pstack_sync._core import baselines
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import ForbidRule, HostRule, Rule
from pstack_sync._core.proof import dump_proof, parse_proof
from pstack_sync._core.render import Shipped
from pstack_sync._core.spec import mounted
from pstack_sync._services import tool_calls
from pstack_sync._services.guards.mutant import (
    CHECK,
    NONSENSE,
    UPDATE,
    VERIFY,
    Expected,
    Mutant,
    Original,
    Patched,
    at_path,
    longer,
)
from pstack_sync._services.scan import allowances_for
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.files import File, Mode, Overlay
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import escape
from pstack_sync._values.hosts import NO_HOST

_STRAY = File(b"stray\n")
_ODD_STRAYS = {
    f".{NONSENSE}": _STRAY,
    f".{NONSENSE}.d/new/SKILL.md": _STRAY,
    f"{NONSENSE} é.bin": File(b"\0"),
    f"{NONSENSE}.empty": File(b""),
    f"{NONSENSE}.folder": File(b".", Mode.LINK),
    f"{NONSENSE}.dangling": File(b"nowhere", Mode.LINK),
}


def output_mutants(port: Original) -> Iterator[Mutant]:
    for path, item in port.rendered.files.items():
        for kind, code, file in _damaged(item.file):
            yield at_path(f"output {kind}", path, {port.at(path): file}, Expected(code, path))
    for path, file in strays(port.rendered.files, port.is_free):
        yield at_path("stray file", path, {port.at(path): file}, Expected(Code.UNDECLARED, path))
    yield from _modes_switched_off(port)
    for upstream in port.rendered.excluded:
        if port.is_free(path := port.spec.mounted(upstream) or upstream):
            back = {port.at(path): port.rendered.added.get(upstream) or port.files[paths.vendored(upstream)]}
            yield at_path("excluded file back", upstream, back, Expected(Code.UNDECLARED, path))


def strays(files: Iterable[str], is_free: Callable[[str], bool]) -> Iterator[tuple[str, File]]:
    """Yield a stray file for every folder, and in the deepest folder each odd name or type that a walk could skip."""
    folders = sorted({folder for path in files for folder in (*paths.parents(path), "")})
    free = [folder for folder in folders if is_free(paths.join(folder, f"{NONSENSE}.md"))]
    yield from ((paths.join(folder, f"{NONSENSE}.md"), _STRAY) for folder in free)
    deepest = max(free, key=lambda folder: folder.count("/") + bool(folder), default="")
    yield from ((at, file) for name, file in _ODD_STRAYS.items() if is_free(at := paths.join(deepest, name)))


def _modes_switched_off(port: Original) -> Iterator[Mutant]:
    """Make the port's records executable too, as a disk with no executable bit would show them."""
    own = {path: file for path, file in port.files.items() if path in (paths.LOCK, paths.ACCEPTED, *PORT_FILES)}
    for path, item in [(path, item) for path, item in port.rendered.files.items() if item.file.mode is Mode.FILE][:1]:
        changes = {at: File(file.data, Mode.EXECUTABLE) for at, file in (own | {port.at(path): item.file}).items()}
        yield Mutant("records executable too", path, changes, [Expected(Code.MODE, path)])


def one_byte_changed(file: File) -> File:
    at = len(file.data) // 2
    return File(file.data[:at] + (b"y" if file.data[at : at + 1] == b"x" else b"x") + file.data[at + 1 :], file.mode)


def _damaged(file: File) -> Iterator[tuple[str, Code, File | None]]:
    if file.data:
        yield "byte changed", Code.EDITED, one_byte_changed(file)
    if file.text() is not None:
        yield "line added", Code.EDITED, longer(file)
        if b"\n" in file.data:
            endings = (b"\r\n", b"\n") if b"\r\n" in file.data else (b"\n", b"\r\n")
            yield "line endings", Code.EDITED, File(file.data.replace(*endings), file.mode)
    yield "deleted", Code.MISSING, None
    if file.mode.regular:
        yield "mode flipped", Code.MODE, File(file.data, Mode.EXECUTABLE if file.mode is Mode.FILE else Mode.FILE)
    yield "symlink swap", Code.MODE, File(NONSENSE.encode(), Mode.LINK) if file.mode.regular else File(file.data)


def snapshot_mutants(port: Original) -> Iterator[Mutant]:
    shipped = port.rendered.by_upstream()
    vendored = sorted({*shipped, *port.rendered.excluded}.difference(port.rendered.added))
    proofs = {source.root: source.copy.proof for source in port.spec.sources}
    for upstream in vendored:
        at, proof = paths.vendored(upstream), proofs[paths.root_of(upstream)]
        tampered = Expected(Code.VENDOR_TAMPERED, upstream)
        yield at_path("snapshot edited", upstream, {at: one_byte_changed(port.files[at])}, tampered)
        if upstream not in shipped or not port.files[at].mode.regular:
            continue
        # The same line goes into the snapshot and the output, and the lock gets both new hashes.
        original, output = port.files[at], shipped[upstream].file
        hashes = [(original.blob, longer(original).blob), (output.sha256, longer(output).sha256)]
        both = {at: longer(original), port.at(shipped[upstream].path): longer(output)}
        forged = Patched(paths.LOCK, port.files[paths.LOCK], _with_hashes, hashes, both)
        yield at_path("forged together", upstream, forged, tampered)
        with_proof = replace(forged, others=both | {proof: forged_proof(port.files[proof], *hashes[0])})
        yield Mutant("forged with proof", upstream, with_proof, [Expected(Code.VENDOR_TAMPERED, proof)])
    for root in proofs:
        stray = {paths.vendored(path := root + NONSENSE): _STRAY}
        yield Mutant("snapshot stray file", path, stray, [Expected(Code.VENDOR_TAMPERED, path)])
        inside = [paths.below(path, root) for path in vendored if paths.within(path, root)]
        for path, file in strays(inside, lambda path: not paths.is_clutter(path)):
            stray = {paths.vendored(root + path): file}
            yield at_path("snapshot stray file", root + path, stray, Expected(Code.VENDOR_TAMPERED, root + path))


def _with_hashes(_: str, lock: File, hashes: Sequence[tuple[str, str]]) -> File:
    return File(reduce(lambda data, swap: data.replace(swap[0].encode(), swap[1].encode()), hashes, lock.data))


def _proof_of(objects: dict[str, bytes]) -> File:
    return File(dump_proof(objects))


def forged_proof(stored: File, blob: str, other: str) -> File:
    objects = parse_proof(stored.data)
    return _proof_of({oid: data.replace(bytes.fromhex(blob), bytes.fromhex(other)) for oid, data in objects.items()})


def proof_mutants(port: Original, path: str, noun: str) -> Iterator[Mutant]:
    objects, tampered = parse_proof(port.files[path].data), [Expected(Code.VENDOR_TAMPERED, path)]
    for oid in objects:
        yield Mutant(f"{noun} altered", oid, {path: _proof_of(objects | {oid: objects[oid] + b"x"})}, tampered)
    yield Mutant(f"{noun} altered", "one more object", {path: _proof_of(objects | {"0" * 40: b"x"})}, tampered)
    yield Mutant(f"{noun} missing", path, {path: None}, tampered)


def record_mutants(port: Original) -> Iterator[Mutant]:
    outdated = [Expected(Code.OUTDATED, paths.LOCK)]
    lock = port.files[paths.LOCK].data
    for key in ("commit", "output", "path", "class", "blob", "sha256", "mode", "digest"):
        if (marker := f'"{key}": "'.encode()) in lock:
            yield Mutant("lock altered", key, {paths.LOCK: File(lock.replace(marker, marker + b"0", 1))}, outdated)
    yield Mutant("lock altered", "conflict markers", {paths.LOCK: File(b"<<<<<<< ours\n" + lock)}, outdated)
    yield Mutant("lock missing", paths.LOCK, {paths.LOCK: None}, outdated)

    for source in port.spec.sources:
        yield from proof_mutants(port, source.copy.proof, f"{source.name} proof".lstrip())

    accepted = baselines.needed(port.rendered)
    for entry in baselines.hidden(port.rendered):
        stale = File(baselines.dump(accepted - {(entry.upstream, entry.hash)} | {(entry.upstream, NONSENSE)}))
        expected = [Expected(Code.STALE_BASELINE, entry.path, entry.delta)]
        yield Mutant("baseline stale", f"{entry.delta} in {entry.path}", {paths.ACCEPTED: stale}, expected)
    spare = {paths.ACCEPTED: File(baselines.dump(accepted | {(NONSENSE, NONSENSE)}))}
    yield Mutant("baseline unused", paths.ACCEPTED, spare, [Expected(Code.OUTDATED, paths.ACCEPTED)])


def base_mutants(port: Original) -> Iterator[Mutant]:
    if not port.spec.base:
        return
    files = port.spec.base.files
    for path, file in files.items():
        tampered = Expected(Code.VENDOR_TAMPERED, path)
        yield at_path("base edited", path, {path: one_byte_changed(file)}, tampered)
        yield at_path("base file deleted", path, {path: None}, tampered)
        if file.mode.regular:
            flipped = File(file.data, Mode.EXECUTABLE if file.mode is Mode.FILE else Mode.FILE)
            yield at_path("base mode flipped", path, {path: flipped}, tampered)
            proof = forged_proof(port.files[paths.BASE_PROOF], file.blob, longer(file).blob)
            forged = {path: longer(file), paths.BASE_PROOF: proof}
            yield Mutant("base forged with proof", path, forged, [Expected(Code.VENDOR_TAMPERED, paths.BASE_PROOF)])
    for path, file in strays(files, lambda path: paths.within(path, paths.BASE)):
        yield Mutant("base stray file", path, {path: file}, [Expected(Code.VENDOR_TAMPERED, path)])
    yield from proof_mutants(port, paths.BASE_PROOF, "base proof")
    yield from _drops(port)


def _drops(port: Original) -> Iterator[Mutant]:
    path, file = port_file(Overlay(None, port.files))
    dropped, outdated = list(port.spec.top.drop), [Expected(Code.OUTDATED, paths.LOCK)]
    stale = {path: with_drop(path, file, [*dropped, NONSENSE])}
    yield Mutant("drop stale", "planted", stale, [Expected(Code.STALE_DELTA, delta=NONSENSE)])
    for name in dropped:
        rest = {path: with_drop(path, file, [other for other in dropped if other != name])}
        yield Mutant("drop deleted", name, rest, outdated, rerenders=True)
    for name in [delta.id for delta in port.spec.deltas if delta.inherited]:
        more = {path: with_drop(path, file, [*dropped, name])}
        yield Mutant("base delta dropped", name, more, outdated, rerenders=True)
    yield from _supplier_dropped(port, path, file)


def _supplier_dropped(port: Original, path: str, file: File) -> Iterator[Mutant]:
    """Drop the base's code, and use a feature that only the base provides."""
    own = {rule for row in port.spec.providers() for rule in row.provides}
    rules = [rule for rule in host_of(port.spec).rules if rule.id in port.spec.provided() - own and rule.example]
    code = [
        add.id
        for add in port.spec.adds()
        if add.inherited and any(at.endswith((".js", ".ts", ".py", ".sh")) for at in add.targets())
    ]
    texts = [item for item in port.rendered.files.values() if item.upstream in port.snapshot.files and item.file.text()]
    for rule, name, item in product(rules[:1], code[:1], texts[:1]):
        changes = {
            path: with_drop(path, file, [*port.spec.top.drop, name]),
            port.at(item.path): File(f"{rule.example}\n".encode(), item.file.mode),
        }
        yield Mutant("supplier dropped", name, changes, [Expected(Code.PIISM, item.path, rule=rule.id)], CHECK)


_PLANTED = f"deltas/~{NONSENSE}.yaml"  # read after every file with an ASCII name
_SOURCE = f"deltas/files/{NONSENSE}"
_LOCK_OUTDATED = Expected(Code.OUTDATED, paths.LOCK)


_Keys = Mapping[str, object] | None


def _edited(port: Original, path: str, section: str, index: int, keys: _Keys) -> Patched:
    """Return the file with new values for some keys of one entry, or without that entry."""
    return Patched(path, port.files[path], _with_entries, [(section, index, keys)], {})


def _with_entries(path: str, file: File, edits: Sequence[tuple[str, int, _Keys]]) -> File:
    put = [entry_changes(section, {index: keys}) for section, index, keys in edits]
    return edit_yaml(path, file, "plant a fault", {steps: new for changes in put for steps, new in changes.items()})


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
    for source, file in delta.copied.items():
        yield Mutant(
            "replacement changed", f"{delta.id} in {source}", {source: longer(file)}, [_LOCK_OUTDATED], rerenders=True
        )


def port_file_mutants(port: Original) -> Iterator[Mutant]:
    path, file = port_file(Overlay(None, port.files))
    for name, pin in port.spec.pins.items():
        proof = paths.BASE_PROOF if pin is port.spec.extends else pin.copy.proof
        moved = {path: with_rev(path, file, pin, pin.rev[:-1] + ("b" if pin.rev.endswith("a") else "a"))}
        yield Mutant("pin changed", name or path, moved, [Expected(Code.VENDOR_TAMPERED, proof), _LOCK_OUTDATED])
    lower = {source: to for layer in port.spec.layers[:-1] for source, to in layer.mounts.items()}
    for source in port.spec.top.mounts:
        rest = {key: to for key, to in port.spec.top.mounts.items() if key != source}
        unmounted = [
            Expected(Code.UNMAPPED, at) for at in port.rendered.by_upstream() if mounted(lower | rest, at) is None
        ]
        changes = {path: with_mounts(path, file, rest)}
        yield Mutant("mount deleted", source or ".", changes, [*unmounted, _LOCK_OUTDATED], rerenders=True)


def allowance_mutants(port: Original) -> Iterator[Mutant]:
    for allowance in [allowance for allowance in port.spec.allow if not allowance.place.inherited]:
        path = allowance.place.file
        index = [allowance for allowance in port.spec.allow if allowance.place.file == path].index(allowance)
        changes = _edited(port, path, "allow", index, {"text": NONSENSE})
        place = read_document(path, changes[path] or File(b""))["allow"][index].place()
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
    """Yield faulty declarations that the guards add, so that every code has a mutant on every port."""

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


_SPACES = {"wrapped": "\n  ", "with no-break spaces": "\xa0"}


def example_of(rule: Rule) -> str | None:
    """Return a text that a rule matches.

    A regex that is plain text, but for escapes and boundaries, is its own example.
    """
    if rule.example or not isinstance(rule, ForbidRule):
        return rule.example
    guess = re.sub(r"\\(\W)", r"\1", re.sub(r"\\b|^\(\?\w+\)|^\^|\$$", "", rule.pattern.source))
    return guess if any(rule.spans(guess)) else None


def unguarded(port: Original) -> list[Finding]:
    return [
        Finding.of(Code.UNCHECKED, None, f"{rule.id} has no mutant.", "Give it an example.", rule.place)
        for rule in rules_for(port.spec)
        if not isinstance(rule, HostRule) and not example_of(rule)
    ]


def rule_mutants(port: Original) -> Iterator[Mutant]:
    texts = [item for item in port.rendered.files.values() if item.file.text() is not None]
    # One file of each class leads, so that a scan that skips a class is found out.
    leading = {item.file_class(): item for item in texts}
    unallowed = [item for item in (*leading.values(), *texts) if not allowances_for(port.spec, item.path)]
    for rule, item in zip(rules_for(port.spec), cycle(unallowed or texts), strict=False):
        if example := example_of(rule):
            planted = longer(item.file, example)
            expected = Expected(Code.PIISM, item.path, rule=rule.id, line=item.file.data.count(b"\n") + 2)
            yield Mutant("rule example", rule.id, {port.at(item.path): planted}, [expected], CHECK)
    yield from _examples_out_of_sight(port, unallowed or texts)
    yield from _invisible_text(port, unallowed or texts)
    prose = [item for item in unallowed or texts if is_markdown(item.path)]
    for item in prose[:1] if port.spec.host != NO_HOST else ():
        calling = {port.at(item.path): File(f"{tool_calls.RULE.example}\n".encode(), item.file.mode)}
        expected = Expected(Code.PIISM, item.path, rule=tool_calls.RULE.id)
        yield Mutant("unknown tool", item.path, calling, [expected], UPDATE)


_INVISIBLE = {
    "tags": "".join(chr(0xE0000 + ord(letter)) for letter in NONSENSE),
    "an override": "\u202eplanted\u202c",
    "spaces of no width": "\u200b\u200c\u2060",
    "selectors after an emoji": "\U0001f375\U000e0163\U000e015b",
    "a control character": "\x1b[8m",
}
_SHAPED = "\U0001f469\u200d\U0001f373 \u26a0\ufe0f \U0001f1ef\U0001f1f5 \u0645\u06cc\u200c\u0631\u0648\u0645\u200f"


def _invisible_text(port: Original, texts: Sequence[Shipped]) -> Iterator[Mutant]:
    """Plant each kind of invisible character, and as a harmless change those that an emoji or a script needs."""
    for (name, characters), item in zip(_INVISIBLE.items(), cycle(texts), strict=False):
        expected = Expected(Code.HIDDEN_TEXT, item.path, line=item.file.data.count(b"\n") + 2)
        planted = {port.at(item.path): longer(item.file, f"Planted {characters}.")}
        yield Mutant("hidden text", name, planted, [expected], CHECK)
    for item in texts[:1]:
        yield Mutant(
            "emoji and right-to-left text", item.path, {port.at(item.path): longer(item.file, _SHAPED)}, [], CHECK
        )


def _examples_out_of_sight(port: Original, texts: Sequence[Shipped]) -> Iterator[Mutant]:
    """Plant the first rule's example where only a walk finds it, and each phrase with each space that could hide it."""
    rules = [(rule, example) for rule in rules_for(port.spec) if (example := example_of(rule))]
    folders = sorted({folder for path in port.rendered.files for folder in (*paths.parents(path), "")})
    strays = [path for folder in folders if port.is_free(path := paths.join(folder, f"{NONSENSE}.md"))]
    for kind, places in (("text in a stray file", strays), ("text in an ignored file", _ignored(port))):
        for (rule, example), path in product(rules[:1], places):
            if not allowances_for(port.spec, path) and not paths.is_clutter(path) and port.spec.owns(path):
                expected = Expected(Code.PIISM, path, rule=rule.id)
                yield at_path(kind, path, {port.at(path): File(example.encode())}, expected, CHECK)
    phrases = [(rule, example) for rule, example in rules if isinstance(rule, HostRule)]
    for (rule, example), item in product(phrases, texts[:1]):
        words = next(example[start:end] for start, end in rule.spans(example))
        if any(rule.spans(words)):  # else the rule needs the English words around the match
            unspaced = {port.at(item.path): File(f"\u7528{words}\u8336\n".encode(), item.file.mode)}
            yield Mutant(
                "rule example in Chinese", rule.id, unspaced, [Expected(Code.PIISM, item.path, rule=rule.id)], CHECK
            )
    for (rule, example), item, (name, space) in product(phrases, texts[:1], _SPACES.items()):
        spaced = File(f"{example.replace(' ', space)}\n".encode(), item.file.mode)
        if not rule.only:  # that needs other words on the same line
            expected = Expected(Code.PIISM, item.path, rule=rule.id)
            yield Mutant("rule example spaced", f"{rule.id} {name}", {port.at(item.path): spaced}, [expected], CHECK)


def _ignored(port: Original) -> list[str]:
    """Return free paths that the port skips."""
    globs = [glob.replace("**", "*").replace("*", NONSENSE) for glob in port.spec.ignore.patterns]
    return [
        path
        for path in (".DS_Store", f"node_modules/{NONSENSE}/index.js", *globs)
        if paths.is_safe(path) and port.spec.skips(at := port.at(path)) and not port.spec.reserves(at)
        if not any(paths.within(own, at) or paths.within(at, own) for own in port.files)
    ]


def harmless_changes(port: Original) -> Iterator[Mutant]:
    for path, file in port.files.items():
        # A comment in UTF-8 is only harmless in a file that is UTF-8.
        if (is_topic(path) or path in PORT_FILES) and (text := file.text()) is not None:
            commented = File(f"# a comment\n{text.removeprefix(chr(0xFEFF))}".encode())
            yield Mutant("comment in a delta file", path, {path: commented}, [])
    for path in _ignored(port):
        for command in (VERIFY, CHECK) if paths.is_clutter(path) else (VERIFY,):
            planted = {port.at(path): File(b"Restart Cursor.\n")}
            yield Mutant("ignored file", f"{path} for {command}", planted, [], command)
    for add in port.spec.adds():
        kept = add.kept.select(
            sorted(paths.below(at, port.spec.output) for at in port.files if paths.within(at, port.spec.output))
        )
        for path in [path for path in kept if not port.spec.skips(port.at(path))][:1]:
            yield Mutant("hand-kept file edited", path, {port.at(path): longer(port.files[port.at(path)])}, [])
