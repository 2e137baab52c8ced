"""The files that upstream added, changed, moved and removed, and what each means for the port."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product

from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._text.diff import ALIKE, likeness
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import FileClass

_COMPARED_BYTES = 20_000_000  # every removed file is compared with every added one, up to this much text

Renames = Callable[[], Iterable[tuple[str, str]]]
"""Asks git for the old and the new path of each file that it takes as renamed."""


@dataclass(frozen=True)
class FileChange:
    action: str
    upstream: str
    moved_from: str | None
    path: str | None
    file_class: FileClass
    meaning: str

    def as_json(self) -> dict[str, str | None]:
        named = {"action": self.action, "upstream": self.upstream, "from": self.moved_from, "path": self.path}
        return named | {"class": self.file_class, "meaning": self.meaning}


def file_changes(sides: Sides, renames: Renames = tuple) -> list[FileChange]:
    old, new = sides.old_files, sides.new_files
    removed, added = {at: old[at] for at in old if at not in new}, {at: new[at] for at in new if at not in old}
    origins = _moves(removed, added, renames)
    changes = []
    for path in sorted({*old, *new} - set(origins.values())):
        if path not in new:
            item = sides.shipped_before.get(path)
            meaning = f"leaves {item.path}" if item else "was not shipped"
            changes.append(FileChange("removed", path, None, *_place(path, item, sides.before), meaning))
        elif old.get(path) != new[path]:
            item = sides.shipped_after.get(path)
            action = "changed" if path in old else "moved" if path in origins else "added"
            meaning = _meaning(path, item, sides)
            changes.append(FileChange(action, path, origins.get(path), *_place(path, item, sides.after), meaning))
    return changes


def _place(path: str, item: Shipped | None, rendered: Rendered) -> tuple[str | None, FileClass]:
    if item:
        return item.path, item.file_class()
    return None, FileClass.EXCLUDED if path in rendered.excluded else FileClass.UNEXPLAINED


def _meaning(path: str, item: Shipped | None, sides: Sides) -> str:
    if item is None:
        return f"excluded by {sides.after.excluded[path]}" if path in sides.after.excluded else "has no place yet"
    if item.file == sides.port_file(path):
        return f"{item.path} stays as it is: the deltas absorb the change"
    return f"ships at {item.path}, " + (f"through {', '.join(item.deltas())}" if item.deltas() else "as it is")


def _moves(removed: Tree, added: Tree, renames: Renames) -> Mapping[str, str]:
    """Each added path that continues a removed one: the same bytes, or else mostly the same words."""
    origins: dict[str, str] = {}
    by_blob: dict[str, list[str]] = {}
    for path, file in removed.items():
        by_blob.setdefault(file.blob, []).append(path)
    for path, file in added.items():
        if file.data and by_blob.get(file.blob):
            origins[path] = by_blob[file.blob].pop(0)
    gone = {path: text for held in by_blob.values() for path in held if (text := removed[path].text())}
    come = {path: text for path, file in added.items() if path not in origins and (text := file.text())}
    # Git compares lines, and upstream's lines are whole paragraphs, so it misses a moved file that was also reworded.
    if len(come) * sum(map(len, gone.values())) + len(gone) * sum(map(len, come.values())) <= _COMPARED_BYTES:
        pairs = list(product(gone, come))
    else:
        pairs = [(old, new) for old, new in renames() if old in gone and new in come]
    for score, old, new in sorted(((likeness(gone[old], come[new]), old, new) for old, new in pairs), reverse=True):
        if score >= ALIKE and new not in origins and old not in origins.values():
            origins[new] = old
    return origins
