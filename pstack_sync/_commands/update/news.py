"""What an update mentions without asking: the words that change, and what a maintainer may want to look at."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pstack_sync._commands.update.files import FileChange
from pstack_sync._commands.update.references import broken_references
from pstack_sync._commands.update.target import Move
from pstack_sync._commands.update.vocabulary import new_vocabulary
from pstack_sync._core.render import Rendered
from pstack_sync._text.word_diff import word_diff
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.paths import ADDED

_COMPARED_BYTES = 8_000_000


@dataclass(frozen=True)
class Words:
    """What changes in one output file, a line for each change."""

    path: str
    lines: Sequence[str]


def news(move: Move, rendered: Rendered, files: Sequence[FileChange]) -> Iterator[Finding]:
    """`rendered` is what the port would ship."""
    sides = replace(move.sides, after=rendered)
    yield from move.notices
    yield from broken_references(sides, move.moved)
    yield from new_vocabulary(sides)
    for file in files:
        if file.file_class is FileClass.EXCLUDED:
            whose = "The base" if file.upstream.startswith(ADDED) else "Upstream"
            message = f"{whose} {file.action} this file, which the port excludes."
            versions = sides.old_files.get(file.moved_from or file.upstream), sides.new_files.get(file.upstream)
            words = [line for changed in _words({file.upstream: versions}) for line in changed.lines if versions[1]]
            yield Finding(Code.EXCLUDED_CHANGED, file.upstream, message, detail="\n".join(words) or None)
    if not move.old_is_known:
        message = f"The old pin {move.old_rev[:7]} is neither in vendor/ nor upstream, so every file counts as added."
        yield Finding(Code.UNCHECKED, None, message)


def changed_words(move: Move, rendered: Rendered) -> list[Words]:
    sides, origins = move.sides, {new: old for old, new in move.moved.items()}
    pairs: dict[str, tuple[File | None, File | None]] = {
        item.path: (sides.port_file(path), None)
        for path, item in sides.shipped_before.items()
        if move.moved.get(path, path) not in sides.new_files
    }
    for path, item in rendered.by_upstream().items():
        pairs[item.path] = (sides.port_file(origins.get(path, path)), item.file)
    return list(_words(pairs))


def _words(pairs: Mapping[str, tuple[File | None, File | None]]) -> Iterator[Words]:
    budget = _COMPARED_BYTES
    for path, (old, new) in sorted(pairs.items()):
        if (old and old.data) != (new and new.data):
            before, after = (file.text() if file else "" for file in (old, new))
            budget -= len(before or "") + len(after or "")
            if before is None or after is None or budget < 0:
                yield Words(path, ["(not text)" if None in (before, after) else "(too much text to compare)"])
            else:
                yield Words(path, word_diff(before, after) or ["(no word changes)"])
