"""What an update has come to: the two commits, the changes between them, and the plan."""

from collections.abc import Sequence
from dataclasses import dataclass

from pstack_sync._adapters.git.history import Commit
from pstack_sync._commands.update.files import FileChange
from pstack_sync._commands.update.news import Words
from pstack_sync._commands.update.target import Move
from pstack_sync._core.plan import Plan


@dataclass(frozen=True)
class Updated:
    old: str
    new: str
    same_content: bool
    commits: Sequence[Commit]
    files: Sequence[FileChange]
    plan: Plan
    """Its findings are the open questions."""
    words: Sequence[Words] = ()
    base_commits: Sequence[Commit] = ()
    old_pin: str | None = None
    """Upstream's commit, where `old` and `new` are the base's."""

    @classmethod
    def of(cls, move: Move, planned: Plan, files: Sequence[FileChange] = (), words: Sequence[Words] = ()) -> "Updated":
        way = (move.same_content, move.commits, files, planned, words, move.base_commits)
        return cls(move.old_rev, move.new_rev, *way, move.sides.earlier.pin.rev if move.sides.earlier else None)
