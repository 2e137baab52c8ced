"""`reconcile`, the inverse of `render`: given the files that should ship, rewrite the deltas.

`record`, `adopt`, `update` and `tidy` differ only in where the files come from, and in their `Policy`. Each step is
written as YAML in memory, read back and rendered, so no step can claim a result that the next sync would not give.
"""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from pstack_sync._core.merge.port import Refit
from pstack_sync._core.provenance import Rewrites, rewritten, text_of, with_text
from pstack_sync._core.reconcile.declare import mounts_for, own_mounts, revision_for
from pstack_sync._core.reconcile.derive import by_phrases, by_sentences, overridden
from pstack_sync._core.reconcile.draft import Label, NamedDraft, draft_for
from pstack_sync._core.reconcile.fold import Fold, foldable_groups
from pstack_sync._core.reconcile.pending import PendingPort, Revision
from pstack_sync._core.reconcile.refit import refitted
from pstack_sync._core.reconcile.retire import idle_deltas, retire_undone, without_files
from pstack_sync._core.reconcile.rules import learn_rules
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Writes

_SIMPLIFY_ROUNDS = 10


class Policy(NamedTuple):
    """The steps that `reconcile` may take, in their order."""

    refit: Refit | None = None
    """Rewrite these named deltas in their places."""
    renames: Mapping[str, str] = MappingProxyType({})
    """Mount these output files at their new paths."""
    retire_undone: bool = False
    """Take away the deltas whose edits the wanted files lack."""
    rules: Label | None = None
    """Learn rules from the edits that repeat, and declare the rules under this label."""
    label: Label | None = None
    """Declare what still differs under this label."""
    literal: bool = False
    """Declare one delta for each edit, in place of one for each sentence."""
    simplify: bool = False
    """Drop idle deltas, and fold the others into fewer."""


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
        port = retire_undone(port, wanted)
    translated = _translated(port)
    if policy.rules:
        port = _learn(port, wanted, policy.rules, translated)
    output = port.output()
    declared = {path: (output.get(path), file) for path, file in port.differing(wanted).items()}
    port, new_ids = _declare(port, wanted, policy.label, translated, policy.literal) if policy.label else (port, [])
    port, idle = _simplify(port) if policy.simplify else (port, [])
    return Reconciled(port, rewrites, declared, new_ids, idle)


def _translated(port: PendingPort) -> set[str]:
    return {path for path, item in port.rendered.by_upstream().items() if item.steps}


def _refit(port: PendingPort, refit: Refit) -> tuple[PendingPort, Rewrites]:
    rewrites = refitted(refit, draft_for(port))
    before, after = (
        {path: file for delta in deltas for path, file in delta.copied.items()}
        for deltas in (port.spec.own(), rewritten(port.spec.own(), rewrites))
    )
    copies = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
    port = port.revised(Revision(rewrites, copies))
    for file in refit.files:
        # A later rule may change the wanted words. One more delta then follows that rule.
        item = port.rendered.files.get(port.spec.mounted(file.path) or "")
        if file.like and item and item.upstream == file.path and text_of(item.file) != file.wanted:
            label = Label(file.like.reason, file.like.entry.get("purpose"))
            port = _declare(port, {item.path: with_text(item.file, file.wanted)}, label, _translated(port), False)[0]
    return port, rewrites


def _remount(port: PendingPort, renames: Mapping[str, str]) -> PendingPort:
    port = port.revised(Revision(mounts=own_mounts(port.spec, mounts_for(port.spec, port.rendered, renames))))
    if findings := port.rendered.findings:
        raise PortError(f"A renamed file cannot be given a mount: {findings[0].message} Nothing was written.")
    return port


def _learn(port: PendingPort, wanted: Writes, label: Label, translated: Collection[str]) -> PendingPort:
    """Declare rules for the edits that repeat. A file that will get an override is not learnt from."""
    shipped = {path: item for path, item in port.rendered.by_upstream().items() if item.file.mode.regular}
    pairs = {path: (item.file, wanted.get(item.path) or item.file) for path, item in shipped.items()}
    whole = overridden(pairs, translated)
    texts = {path: text for path, (now, _) in pairs.items() if path not in whole and (text := text_of(now))}
    upstream = {path: text_of(shipped[path].original) or "" for path in texts}
    draft = NamedDraft(label, (), port)
    for rule in learn_rules(upstream, texts, {path: text_of(pairs[path][1]) or "" for path in texts}):
        draft.declare(rule.name, rule.keys())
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


def _simplify(port: PendingPort) -> tuple[PendingPort, list[tuple[str, Collection[str]]]]:
    retired: list[tuple[str, Collection[str]]] = []
    for _ in range(_SIMPLIFY_ROUNDS):
        before = port
        idle = idle_deltas(port.chains(), port.rendered, port.spec.base_ids())
        left = {
            delta.id: without_files(delta, port.rendered, idle[delta.id])
            for delta in port.spec.deltas
            if delta.id in idle
        }
        if (port := _if_harmless(port, left)) is not before:
            retired += [(name, sorted(idle[name]) if rest else ()) for name, rest in left.items()]
        for group in foldable_groups(port.spec):
            port = _if_harmless(port, Fold(port.spec, port.chains(), port.rendered, group).rewrites())
        if port is before:
            break
    return port, retired


def _if_harmless(port: PendingPort, rewrites: Rewrites) -> PendingPort:
    """Return the rewritten port if it renders the same bytes with no new finding, and else the port as it is."""
    tried = port.revised(Revision(rewrites))
    had, has = ({(finding.code, finding.delta) for finding in side.rendered.findings} for side in (port, tried))
    return tried if has <= had and tried.output() == port.output() else port
