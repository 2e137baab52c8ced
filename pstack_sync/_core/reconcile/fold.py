"""The named deltas that share a reason, folded into rules and into one delta for each sentence."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from itertools import pairwise

from pstack_sync._core.deltas.delta import UNREVIEWED, Delta
from pstack_sync._core.host import Rule
from pstack_sync._core.provenance import Rewrites, run_chain, stage_changes, text_of, translated
from pstack_sync._core.reconcile.derive import by_sentences, derive
from pstack_sync._core.reconcile.draft import KEEPS_TEXT, REJECTED, Draft, drafted
from pstack_sync._core.reconcile.retire import has_a_persons_count
from pstack_sync._core.reconcile.rules import LearntRule, learn_rules
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import belong_together, word_diff
from pstack_sync._values.files import File
from pstack_sync._values.paths import root_of


def foldable_groups(spec: Spec) -> list[list[str]]:
    """Return the ids of the deltas that may be folded together."""
    return _grouped(spec, lambda delta: (" ".join(delta.reason.split()), has_a_persons_count(delta)))


def generalisable_groups(spec: Spec) -> list[list[str]]:
    """Return the ids of the deltas that rules may be learnt from together. Unreviewed reasons need not agree."""
    groups = _grouped(
        spec, lambda delta: (delta.is_reviewed and " ".join(delta.reason.split()), has_a_persons_count(delta))
    )
    return [group for group in groups if not has_a_persons_count(spec.delta(group[0]))]


def _grouped(spec: Spec, key: Callable[[Delta], Hashable]) -> list[list[str]]:
    found: dict[Hashable, list[Delta]] = {}
    theirs = spec.base_ids()
    for delta in [delta for delta in spec.deltas if delta.id not in theirs]:
        is_decided = delta.reason == KEEPS_TEXT or delta.id.startswith(REJECTED) or "on_change" in delta.entry
        if delta.anchored and not (delta.is_rule or delta.by_shape or is_decided):
            found.setdefault((key(delta), delta.purpose), []).append(delta)
    return [
        [delta.id for delta in group]
        for group in found.values()
        if sum(len(delta.files.named()) for delta in group) > 1
    ]


class Fold:
    """Finds what may stand for a group of deltas at the last delta's position, without changing the output."""

    def __init__(
        self, spec: Spec, chains: Mapping[str, Sequence[Delta]], rendered: Rendered, group: Collection[str]
    ) -> None:
        self._spec, self._members = spec, [delta for delta in spec.deltas if delta.id in group]
        later = {delta.id for delta in spec.deltas[spec.deltas.index(self._members[-1]) + 1 :]}
        self._chains, self._texts = {}, {}
        for path, item in rendered.by_upstream().items():
            voided = any(delta.replaces_whole and delta.id in later for delta in chains[path])
            if item.file.mode.regular and not voided and (text := text_of(item.original)) is not None:
                self._texts[path] = text
                self._chains[path] = [delta for delta in chains[path] if delta.edits_content and delta.id not in later]
        edited = {path for delta in self._members for path in delta.files.named() if path in self._texts}
        self._stages = {path: run_chain(self._texts[path], self._chains[path]) for path in sorted(edited)}
        self._wanted = {path: stages[-1].after for path, stages in self._stages.items()}

    def rewrites(self) -> Rewrites:
        """Return the rewrites, if the deltas become fewer."""
        free, last = self._unneeded({delta.id for delta in self._members}), self._members[-1]
        going = self._unneeded(self._neighbours(free) | self._repeating(free))
        new = self._derived(going) if going else None
        if new is None or len(new) >= len(going):
            return {}
        new = self.with_old_ids(new, going)
        return dict.fromkeys(going, ()) | {last.id: new if last.id in going else [last, *new]}

    def rules(self, flagged: Sequence[Rule]) -> list[Delta]:
        """Return rules for the edits that repeat. The rules change nothing in the text that the group leaves."""
        if len(self._stages) < 2:
            return []
        free = self._unneeded({delta.id for delta in self._members})
        reached = {path: text for path, text in self._texts.items() if not root_of(path)}
        texts = {path: translated(text, self._without(path, free)) for path, text in reached.items()}
        draft = self._draft(())
        for rule in learn_rules(texts, {path: text for path, text in self._wanted.items() if path in texts}, flagged):
            makers = (
                delta for delta in self._members if any(self._makes(delta, rule, path) for path in delta.files.named())
            )
            like = next(makers, self._members[0])
            # A rule claims more than the edits that it was learnt from, so nobody has reviewed it yet.
            draft.declare(rule.name, rule.keys(), f"{UNREVIEWED} {like.reason}" if like.is_reviewed else like.reason)
        return self._drafted(draft)

    def _makes(self, delta: Delta, rule: LearntRule, path: str) -> bool:
        needle, stages = rule.wording.needle, self._stages.get(path, ())
        return any(stage.delta is delta and stage.before.count(needle) != stage.after.count(needle) for stage in stages)

    def with_old_ids(self, new: Sequence[Delta], going: Collection[str]) -> list[Delta]:
        """Give an id that a person chose to a new delta for the same file."""
        ids = {delta.id for delta in new}
        old = [delta for delta in self._members if delta.id in going and delta.id not in ids]
        old = [delta for delta in old if len(new) == 1 or delta.is_reviewed]
        renamed = []
        for delta in reversed(new):
            files = set(delta.files.select(list(self._stages)))
            alike = [delta for delta in reversed(old) if not files.isdisjoint(delta.files.named())]
            former = min(alike, key=lambda delta: len(files ^ set(delta.files.named())), default=None)
            old = [delta for delta in old if delta is not former]
            renamed.append(delta.changed({"id": former.id}) if former else delta)
        return renamed[::-1]

    def _draft(self, going: Collection[str]) -> Draft:
        first, ids = self._members[0], [delta.id for delta in self._spec.deltas if delta.id not in going]
        return Draft(first.reason, ids, purpose=first.entry.get("purpose"))

    def _drafted(self, draft: Draft) -> list[Delta]:
        return [drafted(entry, self._members[-1].place) for entry in draft.entries]

    def _without(self, path: str, names: Collection[str]) -> list[Delta]:
        return [delta for delta in self._chains[path] if delta.id not in names]

    def _unneeded(self, names: set[str]) -> set[str]:
        """Return the deltas that can leave their places without taking text away from a delta that stays."""

        def can_leave(path: str, leaving: Collection[str]) -> bool:
            before = [stage.hits for stage in self._stages[path] if stage.delta.id not in leaving]
            return [stage.hits for stage in run_chain(self._texts[path], self._without(path, leaving))] == before

        while path := next((path for path in self._stages if not can_leave(path, names)), None):
            here, leaving = [delta.id for delta in self._chains[path] if delta.id in names], set[str]()
            for name in reversed(here):
                leaving |= {name} if can_leave(path, {*leaving, name}) else set()
            names = names.difference(here) | leaving
        return names

    def _neighbours(self, free: Collection[str]) -> set[str]:
        found = set()
        for path, stages in self._stages.items():
            changes = [change for change in stage_changes(stages) if any(name in free for name in change.deltas)]
            for one, other in [*zip(changes, changes, strict=True), *pairwise(changes)]:
                names = {*one.deltas, *other.deltas}.intersection(free)
                if len(names) > 1 and belong_together(self._wanted[path], one.end, other.start):
                    found |= names
        return found

    def _repeating(self, free: Collection[str]) -> set[str]:
        made = {
            (stage.delta.id, (stage.before[edit.start : edit.end], edit.text))
            for stages in self._stages.values()
            for stage in stages
            if stage.delta.id in free
            for edit in by_sentences(stage.before, word_diff(stage.before, stage.after))
        }
        makers = Counter(edit for _, edit in made)
        return {name for name, edit in made if makers[edit] > 1}

    def _derived(self, going: Collection[str]) -> list[Delta] | None:
        """Return the new deltas, or None if text deltas cannot give the wanted texts."""
        draft, pairs = self._draft(going), {}
        for path, wanted in self._wanted.items():
            pairs[path] = (
                File(translated(self._texts[path], self._without(path, going)).encode()),
                File(wanted.encode()),
            )
        return None if derive(pairs, draft, pairs) else self._drafted(draft)
