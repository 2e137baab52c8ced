"""The unreviewed deltas as groups, each of which takes one decision: a rule, or the deltas that share a reason."""

import hashlib
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pstack_sync._core.deltas.delta import UNREVIEWED, Delta
from pstack_sync._core.provenance import edit_history
from pstack_sync._core.reconcile.draft import slug
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import marked_sentences, word_changes
from pstack_sync._text.edits import edited_range, splice, view, words_after, words_before
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import plural

_NAME = 4  # words of the reason in a group's id


@dataclass(frozen=True)
class ReviewGroup:
    id: str
    deltas: tuple[str, ...]
    reason: str
    rule: bool
    effect: int | None
    """The words that the deltas remove and add, including the words of whole files. None without a snapshot."""
    files: tuple[str, ...] = ()
    """A rule's globs."""
    changes: tuple[tuple[str, str], ...] = ()
    """Each changed sentence after its file's path, with `[-old words-]` and `{+new words+}`."""

    @property
    def command(self) -> str:
        return shlex.join(["pstack-sync", "review", *(["--"] if self.id.startswith("-") else []), self.id])

    def as_json(self) -> dict[str, object]:
        changes = [{"path": path, "text": text} for path, text in self.changes]
        return {**vars(self), "changes": changes, "command": self.command}


def is_rejectable(delta: Delta) -> bool:
    """Tell whether a delta is a rule that edits files. An exclusion or a rename only names a folder."""
    return delta.is_rule and not (delta.drops_files or delta.new_name)


def grouped(spec: Spec) -> dict[str, list[Delta]]:
    """Return the port's own unreviewed deltas by group. A group's id stays the same as other groups are reviewed."""
    found: dict[str, list[Delta]] = {}
    ids = {delta.id for delta in spec.deltas}
    for delta in [delta for delta in spec.own() if not delta.is_reviewed]:
        reason = " ".join(delta.reason.removeprefix(UNREVIEWED).split())
        mark = hashlib.sha256(reason.encode(errors="replace")).hexdigest()[:6]
        subject = slug(re.sub(r" \([0-9a-f]{7,}\)$", "", reason)[:200])
        words = re.sub(r"^the-port-(?:had-these-edits-in-|had-this-edit-|has-)?", "", subject).split("-")
        name = "-".join(filter(None, [*words[:_NAME], mark]))
        while name in ids:
            name += "-group"
        found.setdefault(delta.id if is_rejectable(delta) else name, []).append(delta)
    return found


def effects(spec: Spec, rendered: Rendered, upstream: Tree, shipped: Mapping[str, Shipped]) -> dict[str, int]:
    """Count the words that each delta removes and adds. `shipped` includes the files that are kept by hand."""
    found = {delta.id: 0 for delta in spec.deltas}
    for item in shipped.values():
        for name, old, new in edited_words(item):
            found[name] += sum(word_changes(old, new)[1:])
        for name in item.deltas() if not item.upstream else ():
            found[name] += len(re.findall(r"\w+", item.file.text() or ""))
    for path, name in rendered.excluded.items():
        found[name] += len(re.findall(r"\w+", upstream[path].text() or "")) if path in upstream else 0
    return found


def edited_words(item: Shipped) -> Iterator[tuple[str, str, str]]:
    """Yield each edit's delta, with the whole words before and after the edit."""
    for delta, text, made in edit_history(item):
        for edit in made:
            start, end = words_before(text, edit.start, 0, inside=True), words_after(text, edit.end, 0, inside=True)
            yield delta, text[start:end], edited_range(text, edit, start, end)


def review_groups(groups: Mapping[str, Sequence[Delta]], effect: Mapping[str, int] | None) -> list[ReviewGroup]:
    """Return the groups, the largest effect first."""
    found = []
    for name, deltas in groups.items():
        ids, first = tuple(delta.id for delta in deltas), deltas[0]
        total = None if effect is None else sum(effect[name] for name in ids)
        globs = first.files.patterns if is_rejectable(first) else ()
        found.append(ReviewGroup(name, ids, first.reason, bool(globs), total, globs))
    return sorted(found, key=lambda group: -(group.effect or 0))


def changes_of(
    ids: Iterable[str], spec: Spec, rendered: Rendered, shipped: Mapping[str, Shipped]
) -> Iterator[tuple[str, str]]:
    """Yield what some deltas do: each changed sentence, and each file that they add, exclude or change otherwise."""
    names = set(ids)
    for item in [item for item in shipped.values() if not names.isdisjoint(item.deltas())]:
        if not item.upstream:
            yield item.path, f"(the port's own file, {plural(len(item.file.data), 'byte')})"
            continue
        texts = [(view(text), view(splice(text, edits))) for name, text, edits in edit_history(item) if name in names]
        lines = [line for old, new in _joined(texts) for line in marked_sentences(old, new)]
        if any(not spec.delta(name).edits_content for name in names.intersection(item.deltas())):
            lines.append(f"(is {item.file.mode.noun})")
        yield from ((item.path, line) for line in lines or ["(other bytes, and no word changes)"])
    yield from ((path, "(does not ship)") for path, name in sorted(rendered.excluded.items()) if name in names)


def _joined(steps: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Join each step to the step before, if no other delta came between."""
    found: list[tuple[str, str]] = []
    for old, new in steps:
        found.append((found.pop()[0] if found and found[-1][1] == old else old, new))
    return found
