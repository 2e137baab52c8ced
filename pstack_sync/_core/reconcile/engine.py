"""`reconcile`, the inverse of `render`: given the files that should ship, rewrite the deltas.

`record`, `adopt`, `update`, `tidy` and `review` differ only in where the files come from, and in their `Policy`. Each
step is written as YAML in memory, read back and rendered, so no step can claim a result that a sync would not give.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import Rule
from pstack_sync._core.merge.port import Refit
from pstack_sync._core.provenance import Rewrites, text_of, with_text
from pstack_sync._core.reconcile.authors import Authors, by_author
from pstack_sync._core.reconcile.declare import revision_for
from pstack_sync._core.reconcile.derive import by_phrases, by_sentences, overridden
from pstack_sync._core.reconcile.draft import Label, NamedDraft, draft_for
from pstack_sync._core.reconcile.fold import Fold, foldable_groups, generalisable_groups
from pstack_sync._core.reconcile.learning import RuleWork, split_off_rules
from pstack_sync._core.reconcile.pending import PendingPort, Revision
from pstack_sync._core.reconcile.places import mounts_for, own_mounts
from pstack_sync._core.reconcile.refit import refitted
from pstack_sync._core.reconcile.retire import idle_deltas, retire_undone, without_files
from pstack_sync._core.renames import find_copies
from pstack_sync._text.edits import Edit
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Writes

_SIMPLIFY_ROUNDS = 10

RuleLabel = Callable[[Mapping[str, Sequence[Edit]]], Label]
"""Gives a learnt rule's label, from the edits that would undo its hits in each output file."""


class Policy(NamedTuple):
    """The steps that `reconcile` may take, in their order."""

    refit: Refit | None = None
    """Rewrite these named deltas in their places."""
    renames: Mapping[str, str] = MappingProxyType({})
    """Mount these output files at their new paths."""
    retire_undone: bool = False
    """Take away the deltas whose edits the wanted files lack, and the exclusions of files that they hold a copy of."""
    authors: Authors | None = None
    """Declare the edits of upstream's files under the labels of their authors."""
    rules: RuleLabel | None = None
    """With `authors`: learn rules from the edits that repeat. The rules follow the named deltas."""
    label: Label | None = None
    """Declare what still differs under this label."""
    literal: bool = False
    """Declare one delta for each edit, in place of one for each sentence."""
    simplify: bool = False
    """Drop idle deltas, and fold the others into fewer."""
    flagged: Sequence[Rule] = ()
    """The host's rules. The words that they match are the likeliest to need a rule."""


class Reconciled(NamedTuple):
    port: PendingPort
    rewrites: Rewrites
    """What the refit made of each delta."""
    declared: Mapping[str, tuple[File | None, File | None]]
    """For each output file that needed new deltas: what the render gave without them, and what it gives now."""
    new_ids: Sequence[str]
    idle: Sequence[tuple[str, Collection[str]]]
    """Each delta that was idle, with the upstream files that the delta left. Empty if the delta is gone."""


def reconcile(port: PendingPort, wanted: Writes, policy: Policy) -> Reconciled:
    """Change the declarations until the render gives `wanted`, which is by output path. None is a deleted file."""
    port, rewrites = _refit(port, policy.refit) if policy.refit else (port, {})
    if policy.renames:
        port = _remount(port, policy.renames)
    if policy.retire_undone:
        port = retire_undone(_with_copies(port, wanted), wanted)
    translated = _translated(port)
    if policy.authors:
        port = _declare_by_author(port, wanted, policy.authors, policy)
    output = port.output()
    declared = {path: (output.get(path), file) for path, file in port.differing(wanted).items()}
    port, new_ids = _declare(port, wanted, policy.label, translated, policy.literal) if policy.label else (port, [])
    port, idle = _simplify(port, policy.flagged) if policy.simplify else (port, [])
    return Reconciled(port, rewrites, declared, new_ids, idle)


def _translated(port: PendingPort) -> set[str]:
    return {path for path, item in port.rendered.by_upstream().items() if item.steps}


def _refit(port: PendingPort, refit: Refit) -> tuple[PendingPort, Rewrites]:
    rewrites = refitted(refit, draft_for(port))
    port = port.rewritten(rewrites)
    for file in refit.files:
        # A later rule may change the wanted words. One more delta then follows that rule.
        item = port.rendered.files.get(port.spec.mounted(file.path) or "")
        if file.like and item and item.upstream == file.path and text_of(item.file) != file.wanted:
            label = Label.like(file.like)
            port = _declare(port, {item.path: with_text(item.file, file.wanted)}, label, _translated(port), False)[0]
    return port, rewrites


def _remount(port: PendingPort, renames: Mapping[str, str]) -> PendingPort:
    places = {path: renames.get(item.path, item.path) for path, item in port.rendered.by_upstream().items()}
    port = port.revised(Revision(mounts=own_mounts(port.spec, mounts_for(port.spec, places))))
    if findings := port.rendered.findings:
        raise PortError(f"A renamed file cannot be given a mount: {findings[0].message} Nothing was written.")
    return port


def _with_copies(port: PendingPort, wanted: Writes) -> PendingPort:
    """Ship each excluded file of which a new file is a copy, from the place of that copy."""
    rendered, spec = port.rendered, port.spec
    new = {path: file for path, file in wanted.items() if file and file.mode.regular and path not in rendered.files}
    originals = {**port.snapshot.files, **rendered.added}
    away = {path: originals[path] for path in rendered.excluded if spec.mounted(path) not in new}
    in_place = set(map(spec.mounted, rendered.excluded))
    copies = find_copies(away, {path: file for path, file in new.items() if path not in in_place})
    if not copies:
        return port
    rewrites = {
        delta.id: without_files(delta, rendered, list(filter(delta.files.matches, copies)), pass_over=True)
        for delta in spec.deltas
        if delta.drops_files
    }
    tried = port.revised(Revision(rewrites, mounts=own_mounts(spec, {**spec.mounts, **copies})))
    # Rules now reach the copies too, and a rule's count must follow.
    counts = {delta.id: sum(tried.rendered.matches[delta.id].values()) for delta in tried.spec.own() if delta.count}
    tried = tried.rewritten({name: [tried.spec.delta(name).changed({"count": hits})] for name, hits in counts.items()})
    return port if tried.rendered.findings else tried


def _declare_by_author(port: PendingPort, wanted: Writes, authors: Authors, policy: Policy) -> PendingPort:
    """Declare named deltas on upstream's own words, and after them the rules."""
    items = {item.path: item for item in port.rendered.by_upstream().values() if item.file.mode.regular}
    now = {path: item.file for path, item in items.items()}
    shipped = {path: wanted.get(path) or file for path, file in now.items()}
    translated = {path for path, item in items.items() if item.steps}
    whole = overridden({path: (file, shipped[path]) for path, file in now.items()}, translated)
    named, rules = split_off_rules(items, shipped, whole, policy.flagged) if policy.rules else (shipped, [])
    edited = {path: file for path, file in named.items() if file != now[path]}
    piecewise = {item.upstream or "" for path, item in items.items() if path not in whole}
    for label, files in by_author(now, edited, shipped, whole, authors):
        port = _declare(port, files, label, piecewise, policy.literal)[0]
    return _declare_rules(port, rules, policy.rules) if policy.rules and rules else port


def _declare_rules(port: PendingPort, rules: Sequence[RuleWork], label_of: RuleLabel) -> PendingPort:
    labels = [label_of(work.undo) for work in rules]
    draft = NamedDraft(labels[0], (), port)
    for work, label in zip(rules, labels, strict=True):
        draft.declare(work.rule.name, work.rule.keys(), label.reason)
    return port.revised(Revision(entries=draft.entries, topic=draft.topic(port.spec)))


def _declare(
    port: PendingPort, wanted: Writes, label: Label, translated: Collection[str], literal: bool
) -> tuple[PendingPort, list[str]]:
    if not (edits := port.differing(wanted)):
        return port, []
    revision = revision_for(port, edits, label, translated, by_phrases if literal else by_sentences)
    port = port.revised(revision)
    inexact = [path for path in port.differing(wanted) if path in port.rendered.files]
    if label.to and (inexact or port.rendered.findings):
        raise ConfigError(f"Deltas that are read after {label.to} need the same text. Name a later file with --to.")
    if inexact:
        raise PortError(f"{inexact[0]} cannot be recorded exactly. Nothing was written. Declare this edit by hand.")
    return port, [entry["id"] for entry in revision.entries]


_Idle = list[tuple[str, Collection[str]]]


def _simplify(port: PendingPort, flagged: Sequence[Rule]) -> tuple[PendingPort, _Idle]:
    retired: _Idle = []
    for _ in range(_SIMPLIFY_ROUNDS):
        before = port
        port, idle = _without_idle(port)
        retired += idle
        for group in generalisable_groups(port.spec):
            port = _generalised(port, group, flagged)
        for group in foldable_groups(port.spec):
            port = _if_harmless(port, Fold(port.spec, port.chains(), port.rendered, group).rewrites())
        if port is before:
            break
    return port, retired


def _without_idle(port: PendingPort) -> tuple[PendingPort, _Idle]:
    idle = idle_deltas(port.chains(), port.rendered, port.spec.base_ids())
    left = {
        delta.id: without_files(delta, port.rendered, idle[delta.id]) for delta in port.spec.deltas if delta.id in idle
    }
    simpler = _if_harmless(port, left)
    return simpler, [(name, sorted(idle[name]) if rest else ()) for name, rest in left.items() if simpler is not port]


def _generalised(port: PendingPort, group: Sequence[str], flagged: Sequence[Rule]) -> PendingPort:
    """Put rules after a group's last delta, if the deltas whose work the rules take over are at least as many."""
    fold = Fold(port.spec, port.chains(), port.rendered, group)
    if not (rules := fold.rules(flagged)):
        return port
    tried = port.revised(Revision({group[-1]: [port.spec.delta(group[-1]), *rules]}))
    for _ in range(_SIMPLIFY_ROUNDS):
        tried, idle = _without_idle(tried)
        if not idle:
            break
    hits = tried.rendered.matches
    useful = [rule for rule in rules if hits.get(rule.id)]
    named = fold.with_old_ids([tried.spec.delta(rule.id) for rule in useful], set(group) - hits.keys())
    rewrites: dict[str, Sequence[Delta]] = {rule.id: () for rule in rules if rule.id in hits}
    tried = tried.revised(Revision(rewrites | {rule.id: [now] for rule, now in zip(useful, named, strict=True)}))
    return tried if useful and len(tried.spec.deltas) <= len(port.spec.deltas) and _is_harmless(port, tried) else port


def _if_harmless(port: PendingPort, rewrites: Rewrites) -> PendingPort:
    tried = port.revised(Revision(rewrites))
    return tried if tried is port or _is_harmless(port, tried) else port


def _is_harmless(port: PendingPort, tried: PendingPort) -> bool:
    """Tell whether a changed port renders the same bytes, with no new finding."""
    had, has = ({(finding.code, finding.delta) for finding in side.rendered.findings} for side in (port, tried))
    return has <= had and tried.output() == port.output()
