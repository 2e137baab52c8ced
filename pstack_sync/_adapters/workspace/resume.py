"""What the next writer does about a run that was killed while it wrote."""

from collections.abc import Sequence

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.stage import Stage, Step
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding


def resume(folder: Folder, starting: bool) -> list[Finding]:
    """Call it inside `exclusive`. `starting` says that the caller is about to make a port here.

    A run that only renders is left for the caller to plan again. One that had begun on the declarations is finished,
    since half of them may not load. One that was making the port is taken back for a caller that will do it all again.
    """
    stage = Stage(folder)
    steps, saved = stage.left()
    notices = [Finding(Code.SAVED, saved, f"An interrupted run saved your edits in {saved}/.")] if saved else []
    declared = [step for step in steps if paths.within(step.path, paths.DELTAS)]
    made_the_port = any(step.path == paths.PORT_FILE and not step.old for step in steps)
    begun = any(stage.hash_at(step.path) == step.new for step in declared)
    if starting and made_the_port and _is_as_left(stage, steps):
        _take_back(stage, steps)
    elif (begun and _is_as_left(stage, steps)) or _is_half_a_merge(stage, steps):
        _finish(stage, steps)
        notices.append(Finding(Code.RESUMED, None, "An earlier run was interrupted. Its changes are now complete."))
    stage.clear()
    return notices


def _is_half_a_merge(stage: Stage, steps: Sequence[Step]) -> bool:
    """Its record and its files must agree, or a file that was not yet written would pass for a resolution."""
    return any(step.path == paths.MERGE for step in steps) and any(stage.hash_at(it.path) == it.new for it in steps)


def _is_as_left(stage: Stage, steps: Sequence[Step]) -> bool:
    """Otherwise someone has worked here since, and what the run meant to do no longer holds."""
    possible = {(step.path, side) for step in steps for side in (step.old, step.new)}
    return all((step.path, stage.hash_at(step.path)) in possible for step in steps)


def _finish(stage: Stage, steps: Sequence[Step]) -> None:
    for step in steps:
        if (not step.new or stage.holds("new", step)) and stage.hash_at(step.path) == step.old:
            stage.take(step, stage.read(step.path))


def _take_back(stage: Stage, steps: Sequence[Step]) -> None:
    """Each path goes straight to how it first was, so a file that the run created needs nothing from the stage."""
    first = {step.path: step for step in reversed(steps)}
    moved = [step._replace(new=now) for step in first.values() if (now := stage.hash_at(step.path)) != step.old]
    if all(stage.holds("old", step) for step in moved if step.old):
        stage.undo(sorted(moved))
