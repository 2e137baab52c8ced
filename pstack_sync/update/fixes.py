"""Answers to propose for an update's questions, as YAML to paste."""

from collections.abc import Mapping
from typing import Any

import yaml

from pstack_sync.deltas import Delta
from pstack_sync.derive.anchors import keys_for, trimmed
from pstack_sync.derive.draft import Draft, files_key, short_name
from pstack_sync.render.translate import received
from pstack_sync.spec.write import to_yaml, topic_text
from pstack_sync.textdiff import PHRASE, follow, joined, word_edits
from pstack_sync.update.sides import Sides
from pstack_sync.values.edits import Edit, splice
from pstack_sync.values.files import File
from pstack_sync.values.globs import escape

_WHY = "SAY WHY"
_MOST_CARRIED = 20  # past this a new rule is the answer, and not an anchor for each place


def for_delta(sides: Sides, delta: Delta, moved: Mapping[str, str]) -> str:
    """The whole delta as it would fit the new commit. `moved` gives each moved file's new path."""
    entry: dict[str, Any] = dict(delta.entry)
    if "set" in entry:
        entry["set"] = yaml.safe_load("".join(line for _, line in entry["set"]))
    hits = dict(sides.after.matches[delta.id])
    faulty = {found.path for found in sides.after.findings if found.delta == delta.id and found.path}
    renamed = {escape(old): escape(new) for old, new in moved.items()}
    files = [renamed.get(glob, glob) for glob in delta.files.patterns]
    separate = Draft(delta.reason, [other.id for other in sides.spec.deltas])
    for old in sorted({*delta.files.named(), *sides.before.matches[delta.id]}):
        new = moved.get(old, old)
        if old == new and new in hits and (len(hits) > 1 or sides.spec.mounted(new) not in faulty):
            continue
        text = _received(sides, delta, new, sides.new.files.get(new))
        effect = delta.apply(sides.new.files[new], sides.new.files[new].mode, text) if new in sides.new.files else None
        if effect and (effect.hits or delta.kind == "exclude"):
            hits[new] = effect.hits
            files += [] if escape(new) in files or delta.files.matches(new) else [escape(new)]
            if effect.hits <= 1 or sides.before.matches[delta.id].get(old) != 1 or len(files) > 1:
                continue
        hits.pop(new, None)
        files = [glob for glob in files if glob != escape(new)]
        for keys in _carried_over(sides, delta, old, text):
            separate.declare(f"{delta.id}-{short_name(new)}", {"kind": keys["kind"], "files": files_key([new]), **keys})
    kept = [entry | {"files": files[0] if len(files) == 1 else files}] if hits else []
    if kept and delta.count:
        kept[0]["count"] = sum(hits.values())
    purpose = {"purpose": delta.purpose} if "purpose" in entry else {}
    entries = [*kept, *[extra | purpose for extra in separate.entries]]
    if not entries:
        return f"# Delete {delta.id} at {delta.place}, unless upstream's new text needs a rule in its place."
    entries[0]["id"] = delta.id
    return f"# In place of {delta.id} at {delta.place}:\n{_listed(entries)}"


def _received(sides: Sides, delta: Delta, path: str, file: File | None) -> str | None:
    earlier = sides.spec.deltas[: sides.spec.deltas.index(delta)]
    return received(file, [other for other in earlier if other.files.matches(path)]) if file else None


def _carried_over(sides: Sides, delta: Delta, old_path: str, new: str | None) -> list[dict[str, Any]]:
    """The words that the delta changed in the old text, changed again where they now stand."""
    file = sides.old.files.get(old_path)
    old = _received(sides, delta, old_path, file)
    if not file or not old or not new or delta.kind == "frontmatter":
        return []
    made = delta.apply(file, file.mode, old).edits
    if len(made) > _MOST_CARRIED:
        return []
    upstream_edits = word_edits(old, new)
    carried = []
    for start, end, text in reversed(made):
        # Only the words that differ are carried, so that upstream's change to the rest of the anchor stays.
        words = [Edit(0, end - start, text)]
        if delta.kind == "replace":
            words = joined(old[start:end], word_edits(old[start:end], text), PHRASE)
        for part in reversed(words):
            low, high = follow(upstream_edits, start + part.start, start + part.end)
            deleted = part.start < part.end and not new[low:high].strip()
            if not deleted and new[low:high] != part.text and not (low == high and part.text.strip() in new):
                carried.append(Edit(low, high, part.text))
    proposals, limit = [], len(new)
    for edit in carried:
        if edit.end <= limit and new:
            proposals.append(keys_for(new, trimmed(new, edit)))
            new, limit = splice(new, [edit]), edit.start
    return proposals


def for_unmapped(path: str, formerly: str | None) -> str:
    """`formerly` is the output path that it had before it moved."""
    if formerly:
        return f"# Under mount: in deltas/port.yaml, to keep its place:\n  {to_yaml({path: formerly}).strip()}"
    entry = {"id": f"without {path}", "kind": "exclude", "files": escape(path), "reason": _WHY}
    return f"# Mount it in deltas/port.yaml, or add under deltas:\n{_listed([entry])}"


def for_piism(upstream: str, text: str, rule: str) -> str:
    keys = {"kind": "replace", "files": escape(upstream), "find": text, "with": "THE HOST'S WORDS", "reason": _WHY}
    entry = {"id": f"{rule} in {upstream}"} | keys
    return f"# Add under deltas:, or allow it if it is right as it stands:\n{_listed([entry])}"


def _listed(entries: list[dict[str, Any]]) -> str:
    return topic_text(entries).partition("\n")[2].rstrip("\n")
