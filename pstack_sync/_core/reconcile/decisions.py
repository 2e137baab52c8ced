"""A reviewer's decisions, as changes of the deltas: accept, reject a rule, and revert."""

from collections.abc import Collection, Sequence

from pstack_sync._core.deltas.delta import UNREVIEWED, Delta
from pstack_sync._core.merge.hunks import Outcome, edits_overlap, placements
from pstack_sync._core.merge.port import Refit, RefitFile
from pstack_sync._core.provenance import Stage, apply_delta, run_chain, text_of
from pstack_sync._core.reconcile.derive import derive
from pstack_sync._core.reconcile.draft import REJECTED, Label, NamedDraft, draft_for, drafted
from pstack_sync._core.reconcile.engine import Policy, reconcile
from pstack_sync._core.reconcile.pending import PendingPort, Revision
from pstack_sync._core.render import translate
from pstack_sync._text.diff import word_diff
from pstack_sync._text.edits import Edit, splice
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Tree


def accept(port: PendingPort, deltas: Sequence[Delta], reason: str | None, purpose: str | None) -> PendingPort:
    """Take the mark off each reason, or give the deltas another reason."""
    rewrites = {}
    for delta in deltas:
        if not (why := reason or delta.reason.removeprefix(UNREVIEWED).strip()):
            raise ConfigError(f"{delta.where} has no reason but {UNREVIEWED} Give one with --reason.")
        keys = {"reason": why if reason or not delta.is_reviewed else delta.entry["reason"]}
        rewrites[delta.id] = [delta.changed(keys | ({"purpose": purpose} if purpose else {}))]
    return port.revised(Revision(rewrites))


def reject(port: PendingPort, rule: Delta, reason: str | None, purpose: str | None) -> PendingPort:
    """Put named deltas in a rule's place. They give the rule's own result, so every later delta still fits."""
    pairs, shipped = {}, port.rendered.by_upstream()
    for path, chain in port.chains().items():
        if (original := shipped[path].original) and rule.id in shipped[path].deltas():
            before = translate(original, chain[: chain.index(rule)])[0]
            pairs[path] = before, translate(original, chain[: chain.index(rule) + 1])[0]
    like = Label.like(rule)
    name = draft_for(port).free_id(REJECTED + rule.id)
    draft = NamedDraft(like._replace(reason=reason or like.reason, purpose=purpose or like.purpose, id=name), (), port)
    derive(pairs, draft, pairs)
    named = [drafted(entry, rule.place, draft.files) for entry in draft.entries]
    tried = port.rewritten({rule.id: named})
    if tried.rendered.findings or tried.output() != port.output():
        raise PortError(f"{rule.where}: no named deltas give exactly this rule's result. Nothing was written.")
    return tried


def revert(port: PendingPort, ids: Collection[str]) -> PendingPort:
    """Drop deltas, and refit each later delta that had their words in its anchor."""
    without = port.rewritten(dict.fromkeys(ids, ()))
    shipped, before, files = port.rendered.by_upstream(), port.chains(), []
    for path, chain in without.chains().items():
        item = shipped.get(path)
        if item and not set(item.deltas()).isdisjoint(ids) and (text := text_of(item.original)) is not None:
            stages = run_chain(text, [delta for delta in before[path] if delta.edits_content])
            files.append(_replayed(path, text, [delta for delta in chain if delta.edits_content], stages, ids))
    return reconcile(without, {}, Policy(Refit(without.spec, without.rendered, files, ()))).port


def _replayed(
    path: str, text: str, chain: Sequence[Delta], stages: Sequence[Stage], gone: Collection[str]
) -> RefitFile:
    """Make the edits of the remaining deltas again. A named delta makes the same edit, and a rule applies anew."""
    did = {stage.delta.id: stage for stage in stages if stage.hits}
    intents = {
        delta.id: did[delta.id]._replace(delta=delta)
        for delta in chain
        if delta.id in did and delta.anchored and not delta.is_fixed
    }
    wanted = text
    for delta in chain:
        was = intents.get(delta.id)
        edits = _carried(was, wanted) if was else None
        if was and edits is None:
            names = ", ".join(name for name in did if name in gone)
            raise ConfigError(
                f"{delta.where} edits words in {path} that {names} wrote. Revert {delta.id} too, or edit the file "
                "and run record. Nothing was written."
            )
        wanted = apply_delta(delta, wanted).after if edits is None else splice(wanted, edits)
    return RefitFile(path, text, chain, intents, wanted, next((was.delta for was in intents.values()), None))


def _carried(was: Stage, text: str) -> list[Edit] | None:
    """Return a delta's edits on another text. None if an edit changes only a part of the words that are gone."""
    edits = []
    for placed in placements(was.before, word_diff(was.before, was.after), word_diff(was.before, text), edits_overlap):
        replaces_all = placed.outcome is Outcome.CONFLICT and [part[:2] for part in placed.parts] == [placed.base]
        if placed.outcome is Outcome.CARRIED or replaces_all:
            edits.append(placed.edit)
        elif placed.outcome is not Outcome.MADE:
            return None
    return edits


def restate(port: PendingPort, output: Tree, deleted: str) -> PendingPort:
    """Keep `output` after a rule was deleted by hand: named deltas take over, as after `reject`.

    A delta that had the rule's words in its anchor is derived again, with its own id and reason.
    """
    stale: list[Delta] = []
    while unfit := [
        delta for delta in port.spec.own() if delta.id in {found.delta for found in port.rendered.findings}
    ]:
        stale += unfit
        port = port.rewritten({delta.id: () for delta in unfit})
    reason = f"{UNREVIEWED} The rule {deleted} made this edit before the rule was deleted."
    label = Label(reason, id=draft_for(port).free_id(REJECTED + deleted))
    upstream = {item.path: path for path, item in port.rendered.by_upstream().items()}
    return reconcile(port, output, Policy(authors=_FormerAuthors(output, upstream, stale, label))).port


class _FormerAuthors:
    """Gives an edit to the stale delta whose words stand there."""

    def __init__(self, output: Tree, upstream: dict[str, str], stale: Sequence[Delta], others: Label) -> None:
        self._output, self._upstream, self._stale, self._others = output, upstream, stale, others

    def of_text(self, path: str, undo: Sequence[Edit]) -> Label:
        text, start, end = text_of(self._output[path]) or "", undo[0].start, undo[-1].end
        for delta in [delta for delta in self._stale if delta.files.matches(self._upstream[path])]:
            words = delta.entry.get("with", delta.entry.get("text", ""))
            if words in text[max(0, start - len(words)) : end + len(words)]:
                return Label.like(delta)._replace(id=delta.id)
        return self._others

    def of_file(self, path: str, was: File) -> Label:
        return self._others
