"""What a new commit of the base means for the declarations that refer to the base's deltas."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pstack_sync._adapters.declarations.hosts import rules_for
from pstack_sync._adapters.declarations.layer import port_file
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.declarations.write import entry_of, with_drop, with_keys
from pstack_sync._core import baselines
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.reconcile.draft import Draft
from pstack_sync._core.render import render_base
from pstack_sync._core.spec import Spec
from pstack_sync._services.scan import allowances_for, scan_file
from pstack_sync._services.update.move import PinMove
from pstack_sync._text.diff import marked_words
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.files import Overlay, Reader, Writes
from pstack_sync._values.findings import Code, Finding, Place
from pstack_sync._values.memo import Memo


def _theirs(spec: Spec | None) -> dict[str, Delta]:
    return {delta.id: delta for delta in spec.base.layer.deltas} if spec and spec.base else {}


def refuse_broken(move: PinMove, memo: Memo) -> None:
    """Refuse a base that fails by itself, unless this port's own declarations remove the fault."""
    assert move.spec.base
    base, ours = move.spec.base, {(finding.code, finding.delta, finding.path) for finding in move.after.findings}
    alone = render_base(base, move.new, memo)
    faults = [finding for finding in alone.findings if (finding.code, finding.delta, finding.path) in ours]
    if base.accepted is not None:
        unseen, hidden = baselines.unknown(alone, base.accepted), set(baselines.hidden(move.after))
        faults += [baselines.unaccepted(base.spec, entry) for entry in unseen if entry in hidden]
    if faults:
        fault = faults[0]
        place = fault.declared and Place(paths.below(fault.declared.file, paths.BASE), fault.declared.line)
        first = ": ".join(str(part) for part in (fault.path, place, fault.problem) if part)
        raise UpstreamError(
            f"The base at {base.listing.commit[:7]} does not verify by itself: {first} "
            "Tell its maintainers, and name another commit of it."
        )


def _clashing(earlier: Spec, spec: Spec) -> list[Delta]:
    """Return the port's deltas whose ids the new base has started to use."""
    new = spec.base_ids().difference(_theirs(earlier))
    return [delta for delta in spec.own() if delta.id in new]


def clashes(move: PinMove, accept: Collection[str]) -> Iterator[Finding]:
    for delta in [delta for delta in _clashing(move.earlier or move.spec, move.spec) if delta.id not in accept]:
        advice = f"Rename it, or to replace the base's delta, pass --accept {delta.id}."
        what = f"has the id of a new delta of the base's. {advice}"
        yield delta.finding(Code.STALE_DELTA, None, what)


def adapt_to_new_base(
    disk: Reader, earlier: Spec, settings: Writes, snapshots: tuple[Snapshot, Snapshot], memo: Memo
) -> tuple[Spec, Writes, list[Finding]]:
    """Prepare a merge: return the port on its old base, the files to write for the new base, and notices."""
    spec = load_spec(Overlay(disk, settings), memo)
    renamed, notices = _renamed_clashes(disk, earlier, spec)
    dropped, said = _followed_drops(Overlay(disk, settings), earlier, spec, snapshots, memo)
    return load_spec(Overlay(disk, renamed), memo), {**renamed, **settings, **dropped}, [*notices, *said]


def _renamed_clashes(disk: Reader, earlier: Spec, spec: Spec) -> tuple[Writes, list[Finding]]:
    ids = Draft("", [*[delta.id for delta in (*earlier.deltas, *spec.deltas)], *spec.top.drop])
    names = {delta.id: ids.free_id(f"{delta.id}-own") for delta in _clashing(earlier, spec)}
    notices = [
        Finding(Code.BASE, None, f"The base has a new delta {old}, so the port's is now called {new}.", delta=new)
        for old, new in names.items()
    ]
    return with_keys(disk, earlier, {old: {"id": new} for old, new in names.items()}, {}), notices


def _followed_drops(
    disk: Reader, earlier: Spec, spec: Spec, snapshots: tuple[Snapshot, Snapshot], memo: Memo
) -> tuple[Writes, list[Finding]]:
    """Follow dropped deltas that the base has renamed. A drop is retired only if no new delta can be the same delta."""
    was, now = _theirs(earlier), _theirs(spec)
    gone = [was[name] for name in spec.top.drop if name in was and name not in now]
    if not (gone and earlier.base and spec.base):
        return {}, []
    had, has = (
        render_base(base, at, memo).matches for base, at in zip((earlier.base, spec.base), snapshots, strict=True)
    )
    new = [delta for delta in now.values() if delta.id not in was or was[delta.id].digest != delta.digest]
    (path, file), ids, notices = port_file(disk), list(spec.top.drop), []
    for delta in gone:
        if same := next((other.id for other in new if other.digest == delta.digest and other.id not in ids), None):
            ids[ids.index(delta.id)], why = same, f"The base has renamed {delta.id}, so drop now names {same}."
        elif all(had[delta.id].keys().isdisjoint(has[other.id]) for other in new if other.id not in ids):
            ids.remove(delta.id)
            why = f"The drop of {delta.id} is retired: the base has deleted that delta."
        else:
            continue
        file = with_drop(path, file, ids)
        notices.append(Finding(Code.BASE if same else Code.RETIRED, None, why, delta=delta.id))
    return {path: file}, notices


def _words(delta: Delta) -> str:
    return "\n".join([to_yaml(entry_of(delta)), *[file.text() or "" for file in delta.copied.values()]])


def passed_over(move: PinMove) -> Iterator[Finding]:
    """Yield the base's changes that do not arrive, since the port drops or replaces the changed delta."""
    was, now, spec = _theirs(move.earlier), _theirs(move.spec), move.spec
    for name in [name for name in dict.fromkeys([*spec.top.drop, *[delta.id for delta in spec.own()]]) if name in was]:
        verb = "drops" if name in spec.top.drop else "replaces"
        if name in now and now[name].digest != was[name].digest:
            words = "\n".join(marked_words(_words(was[name]), _words(now[name]), 10)) or None
            yield Finding(
                Code.BASE, None, f"The base has changed {name}, which the port {verb}.", delta=name, detail=words
            )
        elif name not in now and verb == "replaces":
            yield Finding(
                Code.BASE,
                None,
                f"The base has deleted {name}, so the port's applies after all of the base's.",
                delta=name,
            )


def own_piisms(piisms: Sequence[Finding], move: PinMove, memo: Memo) -> tuple[list[Finding], list[Finding]]:
    """Split findings into the port's own, and notices for the Cursor-only text that the base ships by itself."""
    if not (base := move.spec.base):
        return list(piisms), []
    files, theirs = render_base(base, move.new, memo).files, set[tuple[str | None, ...]]()
    for path in {finding.path for finding in piisms if finding.path in files and finding.path}:
        scan = scan_file(path, files[path].file, rules_for(base.spec), allowances_for(base.spec, path))
        theirs |= {(finding.path, finding.rule, finding.text) for finding in (scan.findings if scan else ())}
    own, notices = [], []
    for finding in piisms:
        if finding.code is Code.PIISM and (finding.path, finding.rule, finding.text) in theirs:
            notices.append(
                replace(finding, message=f"The base ships this, and fails check-piisms by itself: {finding.message}")
            )
        else:
            own.append(finding)
    return own, notices
