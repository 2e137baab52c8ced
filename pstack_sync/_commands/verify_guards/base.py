"""Mutants of the vendored base, and of what the port says about it."""

from collections.abc import Iterator

from pstack_sync._adapters.declarations import port_file
from pstack_sync._adapters.declarations.rewrite_settings import with_drop
from pstack_sync._commands.verify_guards.files import forged_proof, one_byte_changed, proof_mutants, strays
from pstack_sync._commands.verify_guards.mutant import NONSENSE, Expected, Mutant, Original, at_path, longer
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Code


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
    dropped, outdated = list(port.spec.dropped()), [Expected(Code.OUTDATED, paths.LOCK)]
    stale = {path: with_drop(path, file, [*dropped, NONSENSE])}
    yield Mutant("drop stale", "planted", stale, [Expected(Code.STALE_DELTA, delta=NONSENSE)])
    for name in dropped:
        rest = {path: with_drop(path, file, [it for it in dropped if it != name])}
        yield Mutant("drop deleted", name, rest, outdated, rerenders=True)
    for name in [delta.id for delta in port.spec.deltas if delta.inherited]:
        more = {path: with_drop(path, file, [*dropped, name])}
        yield Mutant("base delta dropped", name, more, outdated, rerenders=True)
