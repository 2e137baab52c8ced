"""Which questions an update asks: one for each cause, and also where a delta fits and has lost its meaning."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pstack_sync._commands.update.sides import Sides
from pstack_sync._commands.update.target import Move
from pstack_sync._core import baselines
from pstack_sync._core.merge.proposed import Proposed
from pstack_sync._core.render import Rendered
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding, plural


def standing(now: Sequence[Finding], ideal: Sequence[Finding], sides: Sides, proposed: Proposed) -> Iterator[Finding]:
    """`ideal` are the findings once every proposal is pasted. A delta that only waits for another has none then."""
    left = {(finding.code, finding.delta) for finding in ideal}
    for finding in now:
        rewrite = [it.identity for it in proposed.rewrites.get(finding.delta or "", ())]
        waits = rewrite and rewrite == [sides.spec.delta(finding.delta).identity]
        if not waits or (finding.code, finding.delta) in left:
            yield finding


def doubted(
    move: Move, proposed: Proposed, ideal: Rendered, asked: Sequence[Finding], accept: Collection[str]
) -> Iterator[Finding]:
    sides, doubts = move.sides, dict(proposed.doubts)
    for delta in [delta for delta in sides.spec.own() if delta.is_rule and delta.id not in accept]:
        for old, new in move.moved.items():
            has, should = (new in render.matches.get(delta.id, ()) for render in (sides.after, ideal))
            if has != should and delta.files.matches(old) != delta.files.matches(new):
                doubts[delta.id, new] = f"{'now reaches' if has else 'no longer reaches'} {old}, which moved to {new}"
    questioned = {finding.delta for finding in asked}
    for (name, path), why in doubts.items():
        if name not in questioned:
            what = f"{why}. Correct it or delete it; if it is right, pass --accept {name}."
            yield sides.spec.delta(name).finding(Code.STALE_DELTA, sides.spec.mounted(path) or path, what)


def unless_only_moved(findings: Sequence[Finding], move: Move, rendered: Rendered | None = None) -> list[Finding]:
    """Without the baselines whose text was accepted under the file's old name."""
    accepted, origins = baselines.parse(move.sides.disk.read(paths.ACCEPTED)), {b: a for a, b in move.moved.items()}
    hidden = baselines.hidden(rendered or move.sides.after)
    seen = {(it.delta, it.path) for it in hidden if (origins.get(it.upstream), it.hash) in accepted}
    return [it for it in findings if it.code is not Code.STALE_BASELINE or (it.delta, it.path) not in seen]


def by_folder(findings: Sequence[Finding], sides: Sides) -> list[Finding]:
    """The files with no mount as one finding a folder: the highest in which no file has a place, or else their own."""
    homeless = {it.path: it for it in findings if it.code is Code.UNMAPPED and it.path}
    settled = {folder for path in sides.new_files if sides.spec.mounted(path) for folder in paths.parents(path)}
    folders: dict[str, list[str]] = {}
    for path in homeless:
        free = [folder for folder in paths.parents(path) if folder not in settled]
        folders.setdefault(free[-1] if free else path.rpartition("/")[0] or path, []).append(path)
    grouped = []
    for folder, files in folders.items():
        message = f"{len(files):,} upstream files here have no place. Mount them in deltas/port.yaml or exclude them."
        one = homeless[files[0]]
        grouped.append(one if len(files) == 1 else replace(one, path=folder, message=message, detail="\n".join(files)))
    return [*[it for it in findings if it.code is not Code.UNMAPPED], *grouped]


def other_hits(move: Move, questions: Sequence[Finding]) -> Iterator[Finding]:
    """Notices for the named deltas that have no count to say so."""
    sides, asked = move.sides, {finding.delta for finding in questions}
    for delta in [delta for delta in sides.spec.own() if delta.anchored and delta.id not in asked]:
        before, after = sides.before.matches.get(delta.id, {}), sides.after.matches[delta.id]
        for path in delta.files.named():
            if path in before and path in after and before[path] != after[path]:
                what = f"had {plural(before[path], 'hit')} here and now has {after[path]}."
                yield delta.finding(Code.COUNT, sides.spec.mounted(path), what)
