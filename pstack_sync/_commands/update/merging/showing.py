"""What a merge writes: its output and record while it is open, and at the end either the result or what was there."""

from collections.abc import Collection
from dataclasses import replace

from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.update.merging.carry import Carried
from pstack_sync._commands.update.target import Move
from pstack_sync._core.classify import present
from pstack_sync._core.merge.open_merge import OpenMerge, changes_to, record_changes
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.plan.decide import decide
from pstack_sync._core.plan.observe import observe
from pstack_sync._core.render import Shipped
from pstack_sync._values import paths
from pstack_sync._values.changes import Change
from pstack_sync._values.files import Mode, Tree, Writes
from pstack_sync._values.memo import Memo


def showing(move: Move, done: Carried) -> Plan:
    """What a sync would do if the render gave the output that the merge shows."""
    shape, memo = done.shape, Memo()
    spec, known = shape.spec.knowing(shape.snapshot.files), shape.rendered.files
    files = {path: known.get(path, Shipped(path, file))._replace(file=file) for path, file in done.shown.items()}
    rendered = shape.rendered._replace(files=files, findings=())
    observed = observe(move.sides.disk, spec, shape.snapshot, rendered, memo, shape.written, True)
    return decide(observed, spec, shape.snapshot, rendered, Options(), memo)


def opening(disk: Folder, planned: Plan, state: OpenMerge, shown: Plan, draft: Carried) -> Plan:
    """`draft` is the merge without the maintainer's edits, which must still count as edits next time."""
    spec = planned.spec
    output = _output_after(shown, state)
    written = dict.fromkeys(output) | {paths.join(spec.output, path): file for path, file in draft.shown.items()}
    others = [paths.join(spec.output, path) for path in present(spec, disk)] if not state.before else []
    declarations = disk.walk(paths.DELTAS, paths.is_clutter) if not state.before else []
    before = {**{path: disk.read(path) for path in (*declarations, *others, *written)}, **state.before}
    before = {
        path: file if file and (file.mode.regular or file.mode is Mode.LINK) else None for path, file in before.items()
    }
    changes = _ordered(changes_to(disk, output))
    record = record_changes(disk, state._replace(before=before, written=written))
    displaced = _by_hand([it for it in changes if written[it.path] is None or it.path not in state.written], state)
    return replace(planned, changes=(*record, *changes), displaced=displaced, is_no_sync=True)


def finishing(disk: Folder, planned: Plan, state: OpenMerge, taken: Collection[str]) -> Plan:
    """The plan was made as if the merge had written nothing yet. `taken` are the output files whose edits it keeps."""
    if not state.written:
        return planned
    output = _ordered(changes_to(disk, _output_after(planned, state)))
    *first, last = [it for it in planned.changes if planned.spec.reserves(it.path)]
    kept = {paths.join(planned.spec.output, path) for path in taken}
    lost = _by_hand([it for it in output if it.path not in kept], state)
    changes = (*first, *output, last, *record_changes(disk, None))
    return replace(planned, changes=changes, displaced={**planned.displaced, **lost})


def taking_back(disk: Folder, state: OpenMerge, untouchable: Collection[str]) -> tuple[list[Change], Tree]:
    """The changes, and the files in which they take the maintainer's work away."""
    new = dict.fromkeys(disk.walk(paths.DELTAS, paths.is_clutter))
    restored = {path: file for path, file in {**new, **state.before}.items() if path not in untouchable}
    changes = _ordered(changes_to(disk, restored))
    return [*changes, *record_changes(disk, None)], _by_hand(changes, state)


def _output_after(planned: Plan, state: OpenMerge) -> Writes:
    restored = {path: state.before.get(path) for path in state.written}
    return restored | {it.path: it.new for it in planned.changes if not planned.spec.reserves(it.path)}


def _ordered(changes: list[Change]) -> list[Change]:
    """A file may have to make way for a folder of its name."""
    return sorted(changes, key=lambda change: change.new is not None)


def _by_hand(changes: list[Change], state: OpenMerge) -> Tree:
    known = [it for it in changes if it.path in state.written or it.path in state.before or paths.is_reserved(it.path)]
    return {it.path: it.old for it in known if it.old and it.old != state.written.get(it.path)}
