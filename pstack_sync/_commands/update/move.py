"""The pin moved, if the render at the new commit raises no question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream.settle import carry_out, plan_sync
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._commands.update import asking, bases
from pstack_sync._commands.update.files import FileChange
from pstack_sync._commands.update.fixes import propose
from pstack_sync._commands.update.new_piisms import new_piisms
from pstack_sync._commands.update.news import Words, changed_words, news
from pstack_sync._commands.update.questions import explained
from pstack_sync._commands.update.target import Move, move_to
from pstack_sync._core.merge.stages import rewritten
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.render import render_once
from pstack_sync._core.spec import Spec
from pstack_sync._values.memo import Memo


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
    def of(cls, move: Move, planned: Plan, words: Sequence[Words] = ()) -> "Updated":
        way = (move.same_content, move.commits, move.files, planned, words, move.base_commits)
        return cls(move.old_rev, move.new_rev, *way, move.sides.earlier.pin.rev if move.sides.earlier else None)


def update(folder: Folder, source: Source, rev: str | None, options: Options) -> Updated:
    memo = Memo()

    def decide(disk: Folder) -> tuple[Plan, Updated]:
        updated = ask(disk, move_to(disk, source, rev, memo), options, memo)
        return updated.plan, updated

    planned, updated = carry_out(folder, decide, options.dry_run, memo)
    return replace(updated, plan=planned)


def ask(folder: Folder, move: Move, options: Options, memo: Memo) -> Updated:
    sides = move.sides

    def plan_for(spec: Spec) -> Plan:
        """`--accept` also answers a doubt about a delta that has no baseline."""
        others = {it.id for it in sides.spec.deltas} - {it.id for it in spec.deltas if it.baselined}
        accepting = replace(options, accept=[name for name in options.accept if name not in others])
        return plan_sync(folder, spec, sides.new, accepting, memo, move.settings)

    planned = plan_for(sides.spec)
    if move.old_rev == move.new_rev:
        return Updated.of(move, planned)
    proposed = propose(sides, move.moved, options.accept, memo)
    pasted = sides.spec.with_deltas(rewritten(sides.spec.deltas, proposed.rewrites))
    ideal = planned if pasted.deltas == sides.spec.deltas else plan_for(pasted)
    rendered = render_once(ideal.spec, sides.new, memo)
    found = [
        *asking.standing(planned.findings, ideal.findings, sides, proposed),
        *asking.doubted(move, proposed, rendered, planned.findings, options.accept),
    ]
    # Text that a proposal would translate is no question of its own.
    piisms, inherited = bases.own_piisms(new_piisms(sides, move.files, ideal, memo), sides, memo)
    found = [*asking.unless_only_moved(found, move), *piisms]
    questions = explained(asking.by_folder(found, sides), sides, move.files, proposed)
    questions += bases.clashes(sides, options.accept)
    notices = (*inherited, *news(move, rendered), *asking.other_hits(move, questions), *planned.notices)
    planned = replace(planned, findings=tuple(questions), notices=notices)
    return Updated.of(move, planned, changed_words(move, rendered))
