"""Mutants of the files that the tool writes: the output, the snapshot and the records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from pstack_sync._adapters.declarations import PORT_FILES
from pstack_sync._commands.verify_guards.mutant import NONSENSE, Expected, Mutant, Original, at_path, longer
from pstack_sync._commands.verify_guards.squads import Patched
from pstack_sync._core import baselines, proof
from pstack_sync._values import paths
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Code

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
            back = {port.at(path): port.rendered.added.get(upstream) or port.files[f"{paths.SNAPSHOT}/{upstream}"]}
            yield at_path("excluded file back", upstream, back, Expected(Code.UNDECLARED, path))


def strays(files: Iterable[str], is_free: Callable[[str], bool]) -> Iterator[tuple[str, File]]:
    """One in every folder, and in the deepest also each shape that a walk could pass over."""
    folders = sorted({folder for path in files for folder in (*paths.parents(path), "")})
    free = [folder for folder in folders if is_free(paths.join(folder, f"{NONSENSE}.md"))]
    yield from ((paths.join(folder, f"{NONSENSE}.md"), _STRAY) for folder in free)
    deepest = max(free, key=lambda folder: folder.count("/") + bool(folder), default="")
    yield from ((at, file) for name, file in _ODD_STRAYS.items() if is_free(at := paths.join(deepest, name)))


def _modes_switched_off(port: Original) -> Iterator[Mutant]:
    """As a disk with no executable bit would show the port's own files."""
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
    for upstream in vendored:
        at = f"{paths.SNAPSHOT}/{upstream}"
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
        with_proof = replace(forged, others=both | {paths.PROOF: forged_proof(port.files[paths.PROOF], *hashes[0])})
        yield Mutant("forged with proof", upstream, with_proof, [Expected(Code.VENDOR_TAMPERED, paths.PROOF)])
    stray = {f"{paths.SNAPSHOT}/{NONSENSE}": _STRAY}
    yield Mutant("snapshot stray file", NONSENSE, stray, [Expected(Code.VENDOR_TAMPERED, NONSENSE)])
    for path, file in strays(vendored, lambda path: not paths.is_clutter(path)):
        stray = {f"{paths.SNAPSHOT}/{path}": file}
        yield at_path("snapshot stray file", path, stray, Expected(Code.VENDOR_TAMPERED, path))


def _with_hashes(_: str, lock: File, hashes: Sequence[tuple[str, str]]) -> File:
    return File(reduce(lambda data, swap: data.replace(swap[0].encode(), swap[1].encode()), hashes, lock.data))


def _proof_of(objects: dict[str, bytes]) -> File:
    return File(proof.dump(objects))


def forged_proof(stored: File, blob: str, other: str) -> File:
    objects = proof.parse(stored.data)
    return _proof_of({oid: data.replace(bytes.fromhex(blob), bytes.fromhex(other)) for oid, data in objects.items()})


def proof_mutants(port: Original, path: str, noun: str) -> Iterator[Mutant]:
    objects, tampered = proof.parse(port.files[path].data), [Expected(Code.VENDOR_TAMPERED, path)]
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

    yield from proof_mutants(port, paths.PROOF, "proof")

    accepted = baselines.needed(port.rendered)
    for entry in baselines.hidden(port.rendered):
        stale = File(baselines.dump(accepted - {(entry.upstream, entry.hash)} | {(entry.upstream, NONSENSE)}))
        expected = [Expected(Code.STALE_BASELINE, entry.path, entry.delta)]
        yield Mutant("baseline stale", f"{entry.delta} in {entry.path}", {paths.ACCEPTED: stale}, expected)
    spare = {paths.ACCEPTED: File(baselines.dump(accepted | {(NONSENSE, NONSENSE)}))}
    yield Mutant("baseline unused", paths.ACCEPTED, spare, [Expected(Code.OUTDATED, paths.ACCEPTED)])
