"""The files that upstream added, changed, moved and removed, and what each means for the port."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._values.findings import FileClass


class Status(StrEnum):
    """What becomes of a file, with the cases that need most attention first."""

    QUESTION = "question"
    MERGED = "merged"
    UNCHANGED = "unchanged"
    TRANSLATED = "translated"
    REMOVED = "removed"
    IDENTICAL = "identical"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class FileChange:
    action: str
    upstream: str
    moved_from: str | None
    path: str | None
    file_class: FileClass
    status: Status
    meaning: str

    def as_json(self) -> dict[str, str | None]:
        named = {"action": self.action, "upstream": self.upstream, "from": self.moved_from, "path": self.path}
        return named | {"class": self.file_class, "status": self.status, "meaning": self.meaning}


def file_changes(
    sides: Sides, moved: Mapping[str, str], merged: Collection[str | None], asked: Collection[str | None]
) -> list[FileChange]:
    """`sides.after` is what the port would ship. `merged` are upstream's paths, and `asked` those of the findings."""
    old, new, origins = sides.old_files, sides.new_files, {now: was for was, now in moved.items()}
    changes = []
    for path in sorted({*old, *new} - moved.keys()):
        if old.get(path) == new.get(path):
            continue
        if path in new:
            action = "changed" if path in old else "moved" if path in origins else "added"
            item, rendered = sides.shipped_after.get(path), sides.after
            status, meaning = _outcome(path, origins.get(path, path), sides, path in merged)
        else:
            action, item, rendered = "removed", sides.shipped_before.get(path), sides.before
            status, meaning = (Status.REMOVED, f"leaves {item.path}") if item else (Status.EXCLUDED, "was not shipped")
        if item and item.path in asked:
            status, meaning = Status.QUESTION, f"{item.path} needs your decision"
        changes.append(FileChange(action, path, origins.get(path), *_place(path, item, rendered), status, meaning))
    return changes


def _place(path: str, item: Shipped | None, rendered: Rendered) -> tuple[str | None, FileClass]:
    if item:
        return item.path, item.file_class()
    return None, FileClass.EXCLUDED if path in rendered.excluded else FileClass.UNEXPLAINED


def _outcome(path: str, old_path: str, sides: Sides, is_merged: bool) -> tuple[Status, str]:
    item, was = sides.shipped_after.get(path), sides.shipped_before.get(old_path)
    if path in sides.after.excluded:
        return Status.EXCLUDED, f"excluded by {sides.after.excluded[path]}"
    if item is None:
        return Status.QUESTION, "has no place yet"
    if is_merged:
        return Status.MERGED, f"ships at {item.path}, merged with the port's edits"
    if was and (item.path, item.file) == (was.path, sides.port_file(old_path)):
        return Status.UNCHANGED, f"{item.path} does not change: the deltas absorb the change"
    if item.deltas():
        return Status.TRANSLATED, f"ships at {item.path}, through {', '.join(item.deltas())}"
    return Status.IDENTICAL, f"ships at {item.path}, as it is"
