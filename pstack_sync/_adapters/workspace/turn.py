"""A writing command's turn: what it writes follows from what the port holds while it has the lock."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.resume import resume
from pstack_sync._adapters.workspace.stage import Stage
from pstack_sync._adapters.workspace.transaction import commit, exclusive, save
from pstack_sync._adapters.workspace.watched import Watched
from pstack_sync._values.changes import Change
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Code, Finding, plural

T = TypeVar("T")


@dataclass(frozen=True)
class Decision(Generic[T]):
    result: T
    changes: Sequence[Change] = ()
    displaced: Tree = field(default_factory=dict)
    """Files with a person's words that the changes take away. They are saved first."""
    refuses: bool = False


def take_turn(
    folder: Folder, decide: Callable[[Folder], Decision[T]], starting: bool = False
) -> tuple[T, list[Finding]]:
    """The result of the decision that counted, and notices of the writing. `starting` is as for `resume`.

    Taking the lock creates files, so a run that writes nothing must not: it decides first without the lock. Under the
    lock it reads all of that again, and decides anew if anything differs.
    """
    seen, stage = Watched(folder), Stage(folder)
    decision = None if stage.is_in_use() else decide(seen)
    # What another run writes while this one reads can look like a fault, so such a refusal is not final.
    if decision and not decision.changes and (not decision.refuses or (seen.is_current() and not stage.is_in_use())):
        return decision.result, []
    with exclusive(folder) as current:
        notices = resume(current, starting)
        if decision is None or not seen.is_current():
            decision = decide(Watched(current))
        if decision.changes:
            saved = save(current, decision.displaced) if decision.displaced else ""
            commit(current, decision.changes, saved)
            notices += [_saved(saved, decision.displaced)] if saved else []
    return decision.result, notices


def _saved(place: str, files: Tree) -> Finding:
    message = f"Words of yours had to go from {plural(len(files), 'file')}. Copies are in {place}/."
    return Finding(Code.SAVED, place, message, detail="\n".join(list(files)[:20]))
