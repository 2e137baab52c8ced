"""Edits split between named deltas and the rules that follow them, so that no anchor holds a rule's words."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import Rule
from pstack_sync._core.merge.hunks import carry_edits
from pstack_sync._core.provenance import run_chain, text_of, translated, with_text
from pstack_sync._core.reconcile.authors import undone
from pstack_sync._core.reconcile.draft import drafted
from pstack_sync._core.reconcile.rules import LearntRule, learn_rules
from pstack_sync._core.render import Shipped
from pstack_sync._text.edits import Edit
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Place

_TRIES = 3


class RuleWork(NamedTuple):
    rule: LearntRule
    undo: dict[str, Sequence[Edit]]
    """For each output file, the edits that would undo the rule's hits."""


def split_off_rules(
    items: Mapping[str, Shipped], wanted: Tree, whole: Collection[str], flagged: Sequence[Rule]
) -> tuple[Tree, list[RuleWork]]:
    """Return what the named deltas must make of each file, and the rules that do the rest. Paths are output paths.

    A file in `whole` will get an override. No rule is learnt from that file, and no rule may change it.
    """
    texts, goals, places = {}, {}, {}
    for path, item in items.items():
        old, new = text_of(wanted[path] if path in whole else item.file), text_of(wanted[path])
        if item.upstream and old is not None and new is not None:
            texts[item.upstream], goals[item.upstream], places[item.upstream] = old, new, path
    work = [RuleWork(rule, {}) for rule in learn_rules(texts, goals, flagged)]
    rules = [drafted({"id": str(at), "reason": "", **each.rule.keys()}, Place("")) for at, each in enumerate(work)]
    named = dict(wanted)
    for upstream, path in places.items():
        if texts[upstream] != goals[upstream] and (
            reaching := [rule for rule in rules if rule.files.matches(upstream)]
        ):
            text = _before_rules(texts[upstream], goals[upstream], reaching)
            named[path] = with_text(wanted[path], text)
            for stage in [stage for stage in run_chain(text, reaching) if stage.hits]:
                work[int(stage.delta.id)].undo[path] = undone(stage.before, stage.after, goals[upstream])
    return named, [each for each in work if each.undo]


def _before_rules(text: str, wanted: str, rules: Sequence[Delta]) -> str:
    """Return what named deltas must make of `text`, so that the rules then give `wanted`. No rule matches `wanted`."""
    carried = text
    for _ in range(_TRIES):
        if (ruled := translated(carried, rules)) == wanted:
            return carried
        carried = wanted if ruled == carried else carry_edits(ruled, wanted, carried)
    return wanted
