"""The named deltas that share a reason, folded into rules and into one delta for each sentence."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from pstack_sync._core.deltas.delta import UNREVIEWED, Delta
from pstack_sync._core.provenance import Rewrites, Stage, run_chain, stage_changes, text_of, translated
from pstack_sync._core.reconcile.derive import by_sentences, derive
from pstack_sync._core.reconcile.draft import KEEPS_TEXT, Draft, drafted
from pstack_sync._core.reconcile.retire import has_a_persons_count
from pstack_sync._core.reconcile.rules import LearntRule, learn_rules
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import belong_together, word_diff
from pstack_sync._values.files import File
from pstack_sync._values.paths import ADDED


def foldable_groups(spec: Spec) -> list[list[str]]:
    """Return the ids of the deltas that may be folded together."""
    found: dict[tuple[str, str, bool], list[Delta]] = {}
    theirs = spec.base_ids()
    for delta in [delta for delta in spec.deltas if delta.id not in theirs]:
        if delta.anchored and not delta.is_rule and not delta.by_shape and delta.reason != KEEPS_TEXT:
            reason = " ".join(delta.reason.split()) if delta.is_reviewed else UNREVIEWED
            found.setdefault((reason, delta.purpose, has_a_persons_count(delta)), []).append(delta)
    return [
        [delta.id for delta in group]
        for group in found.values()
        if sum(len(delta.files.named()) for delta in group) > 1
    ]


class Fold:
    """Replaces a group of deltas with fewer, placed at the last delta's position, without changing the output."""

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
        """Return the rewrites, if the deltas become fewer, or stay as many with half of them rules."""
        free = self._unneeded({delta.id for delta in self._members})
        near = self._neighbours(free) | self._repeating(free)
        learnt, last = self._learnt(free), self._members[-1]
        for rules in [learnt, []] if learnt else [[]]:
            going = self._unneeded(near | self._matched(rules, free))
            new = self._derived(going, rules) if going else None
            if new is not None and len(new) < len(going) + (2 * sum(delta.is_rule for delta in new) >= len(new)):
                new = self._with_old_ids(new, going)
                return dict.fromkeys(going, ()) | {last.id: new if last.id in going else [last, *new]}
        return {}

    def _with_old_ids(self, new: Sequence[Delta], going: Collection[str]) -> list[Delta]:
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

    def _draft(self, going: Collection[str], rules: Sequence[LearntRule]) -> Draft:
        first, ids = self._members[0], [delta.id for delta in self._spec.deltas if delta.id not in going]
        draft = Draft(first.reason, ids, (), first.entry.get("purpose"))
        for rule in rules:
            # A rule claims more than the edits that it was learnt from, so nobody has reviewed it yet.
            draft.declare(rule.name, rule.keys(), f"{UNREVIEWED} {first.reason}" if first.is_reviewed else None)
        return draft

    def _drafted(self, draft: Draft) -> list[Delta]:
        return [drafted(entry, self._members[-1].place) for entry in draft.entries]

    def _without(self, path: str, names: Collection[str]) -> list[Delta]:
        return [delta for delta in self._chains[path] if delta.id not in names]

    def _learnt(self, free: Collection[str]) -> list[LearntRule]:
        if len(self._stages) < 2 or has_a_persons_count(self._members[0]):
            return []
        reached = {path: text for path, text in self._texts.items() if not path.startswith(ADDED)}
        texts = {path: translated(text, self._without(path, free)) for path, text in reached.items()}
        return learn_rules(reached, texts, {path: text for path, text in self._wanted.items() if path in reached})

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

    def _matched(self, rules: Sequence[LearntRule], free: Collection[str]) -> set[str]:
        """Return the deltas that edit or write text which a rule matches."""
        found = set()
        for rule in self._drafted(self._draft((), rules)):
            for stages in [stages for path, stages in self._stages.items() if rule.files.matches(path)]:
                if any(rule.found(text) for text in (stages[0].before, stages[-1].after)):
                    found |= {stage.delta.id for stage in stages if stage.delta.id in free and _touches(stage, rule)}
        return found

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

    def _derived(self, going: Collection[str], rules: Sequence[LearntRule]) -> list[Delta] | None:
        """Return the new deltas, or None if text deltas cannot give the wanted texts."""
        draft, pairs = self._draft(going, rules), {}
        new = self._drafted(draft)
        for path, wanted in self._wanted.items():
            chain = [*self._without(path, going), *[rule for rule in new if rule.files.matches(path)]]
            pairs[path] = (File(translated(self._texts[path], chain).encode()), File(wanted.encode()))
        return None if derive(pairs, draft, pairs) else self._drafted(draft)


def _touches(stage: Stage, rule: Delta) -> bool:
    before, after = ([text[start:end] for start, end in rule.found(text)] for text in (stage.before, stage.after))
    return before != after or (
        bool(after) and any(rule.found(edit.text) for edit in word_diff(stage.before, stage.after))
    )
