"""The findings of a sync, as an update asks them: one for each cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pstack_sync._commands.update.sides import Sides
from pstack_sync._commands.update.target import Move
from pstack_sync._core import baselines
from pstack_sync._core.render import Rendered
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding, plural


def unless_only_moved(findings: Sequence[Finding], move: Move, rendered: Rendered) -> list[Finding]:
    """Without the baselines whose text was accepted under the file's old name."""
    accepted, origins = baselines.parse(move.sides.disk.read(paths.ACCEPTED)), {b: a for a, b in move.moved.items()}
    hidden = baselines.hidden(rendered)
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


def other_hits(move: Move) -> Iterator[Finding]:
    """Notices for the named deltas that have no count to say that their anchors match more often, or less."""
    sides = move.sides
    for delta in [delta for delta in sides.spec.own() if delta.anchored and not delta.count]:
        before, after = sides.before.matches.get(delta.id, {}), sides.after.matches[delta.id]
        for path in delta.files.named():
            if path in before and path in after and before[path] != after[path]:
                what = f"had {plural(before[path], 'hit')} here, and the new text has {after[path]}."
                yield delta.finding(Code.COUNT, sides.spec.mounted(path), what)
