"""Host-like words that are new since the old pin, and that no rule lists yet."""

from bisect import bisect_left
from collections.abc import Callable

from pstack_sync._adapters.declarations.hosts import host_of, rules_for
from pstack_sync._commands.update.sides import Sides
from pstack_sync._commands.update.terms import terms
from pstack_sync._core import piisms
from pstack_sync._text.edits import excerpt, line_at
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding


def _text(file: File | None) -> str:
    return (file and piisms.readable(file)) or ""


def _old_terms(files: Tree) -> Callable[[str], bool]:
    """Whether some file has a term. Finding a file's terms is slow, so only those that hold its letters are read."""
    unread = {path: _text(file) for path, file in files.items()}
    found: set[str] = set()

    def has(term: str) -> bool:
        while term not in found and (path := next((at for at in unread if term in unread[at]), None)):
            found.update(known for _, known, _ in terms(path, unread.pop(path)))
        return term in found

    return has


def new_vocabulary(sides: Sides) -> list[Finding]:
    changed = [item for path, item in sides.shipped_after.items() if item.original != sides.old_files.get(path)]
    if not changed:
        return []
    was_there = _old_terms(sides.old_files)
    host = host_of(sides.spec)
    seen = {*host.named("skill_keys"), *(f"/{name}" for name in host.named("commands"))}
    seen |= {f"/{path.split('/')[-2]}" for path in sides.new_files if path.endswith("/SKILL.md")}
    notices = []
    for item in changed:
        # The shipped text is read, so that a word which a delta already translates is no news.
        text, upstream = _text(item.file), _text(item.original)
        hits = piisms.hits(text, rules_for(sides.spec))
        starts = [hit.start for hit in hits]
        for kind, term, at in terms(item.path, text):
            last = bisect_left(starts, at + len(term)) - 1
            if term in seen or (last >= 0 and hits[last].end > at):
                continue
            seen.add(term)
            if term in upstream and not was_there(term):
                message = f"{term} is a new {kind}. If the host lacks it, translate it and forbid it."
                detail = excerpt(text, at, at + len(term))
                notices.append(Finding(Code.NEW_VOCABULARY, item.path, message, line_at(text, at), detail=detail))
    return notices
