"""Answers to propose for an update's questions, as YAML to paste."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pstack_sync._adapters.declarations.write import to_yaml, topic_text
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.deltas import Delta
from pstack_sync._core.derive.anchors import keys_for, trimmed
from pstack_sync._core.derive.draft import Draft, files_key, short_name
from pstack_sync._core.render.translate import received
from pstack_sync._text.diff import follow, word_edits
from pstack_sync._text.edits import Edit, splice
from pstack_sync._values.files import File
from pstack_sync._values.globs import escape

_WHY = "SAY WHY"
_MOST_CARRIED = 20  # past this a new rule is the answer, and not an anchor for each place


def for_delta(sides: Sides, delta: Delta, moved: Mapping[str, str]) -> str:
    """The whole delta as it would fit the new commit. `moved` gives each moved file's new path."""
    files, hits, lost = _refitted(sides, delta, moved)
    entries = [_restated(delta, files, hits)] if hits else []
    purpose = {"purpose": delta.purpose} if "purpose" in delta.entry else {}
    separate = Draft(delta.reason, [other.id for other in sides.spec.deltas])
    for old, text in lost.items():
        new = moved.get(old, old)
        for keys in _carried_over(sides, delta, old, text):
            separate.declare(f"{delta.id}-{short_name(new)}", {"kind": keys["kind"], "files": files_key([new]), **keys})
    entries += [extra | purpose for extra in separate.entries]
    if not entries:
        return f"# Delete {delta.id} at {delta.place}, unless upstream's new text needs a rule in its place."
    entries[0]["id"] = delta.id
    return f"# In place of {delta.id} at {delta.place}:\n{_listed(entries)}"


class _Fit(NamedTuple):
    """Where a delta still works as it is written."""

    files: list[str]
    hits: dict[str, int]
    lost: dict[str, str | None]
    """By old path, the files that need a delta of their own, each with the text that it would now receive."""


def _refitted(sides: Sides, delta: Delta, moved: Mapping[str, str]) -> _Fit:
    before, hits = sides.before.matches[delta.id], dict(sides.after.matches[delta.id])
    faulty = {found.path for found in sides.after.findings if found.delta == delta.id and found.path}
    renamed = {escape(old): escape(new) for old, new in moved.items()}
    files = [renamed.get(glob, glob) for glob in delta.files.patterns]
    lost = {}
    for old in sorted({*delta.files.named(), *before}):
        new = moved.get(old, old)
        if old == new and new in hits and (len(hits) > 1 or sides.spec.mounted(new) not in faulty):
            continue
        file = sides.new.files.get(new)
        text = _received(sides, delta, new, file)
        effect = delta.apply(file, file.mode, text) if file else None
        if effect and (effect.hits or delta.drops_files):
            hits[new] = effect.hits
            if escape(new) not in files and not delta.files.matches(new):
                files.append(escape(new))
            # An anchor that was written for one place must not spread to upstream's new uses of its words.
            no_longer_unique = len(files) <= 1 and before.get(old) == 1 and effect.hits > 1
            if not no_longer_unique:
                continue
        hits.pop(new, None)
        files = [glob for glob in files if glob != escape(new)]
        lost[old] = text
    return _Fit(files, hits, lost)


def _restated(delta: Delta, files: list[str], hits: Mapping[str, int]) -> dict[str, Any]:
    entry: dict[str, Any] = {**delta.declaration(), "files": files[0] if len(files) == 1 else files}
    if delta.count:
        entry["count"] = sum(hits.values())
    return entry


def _received(sides: Sides, delta: Delta, path: str, file: File | None) -> str | None:
    earlier = sides.spec.deltas[: sides.spec.deltas.index(delta)]
    return received(file, [other for other in earlier if other.files.matches(path)]) if file else None


def _carried_over(sides: Sides, delta: Delta, old_path: str, new: str | None) -> list[dict[str, Any]]:
    """The words that the delta changed in the old text, changed again where they now stand."""
    file = sides.old.files.get(old_path)
    old = _received(sides, delta, old_path, file)
    if not file or not old or not new:
        return []
    made = delta.apply(file, file.mode, old).edits
    if len(made) > _MOST_CARRIED:
        return []
    upstream_edits = word_edits(old, new)
    carried = []
    for start, end, text in reversed(made):
        for part in reversed(delta.carried(old[start:end], text)):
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
