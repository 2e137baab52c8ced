"""Words that may belong to a host, that are new since the old pin, and that no rule lists yet."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pstack_sync._adapters.declarations.hosts import host_of, rules_for
from pstack_sync._core.piisms import find_matches, readable
from pstack_sync._services.update.move import PinMove
from pstack_sync._text.edits import excerpt, line_at
from pstack_sync._text.markdown import header_bounds
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding

_REACH = 300
_CAMEL = r"[A-Z][a-z]+(?:[A-Z][a-z]+)+"
_NAME = r"[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+"
_AS_A_TOOL = r"[`*]* (?:tool|call)s?\b(?! `)"
_DELEGATING = r"(?i)\b(?:sub-?agents?|workers?|spawn\w*|tools?|parameters?|arguments?)\b|\b(?:pass|set) `\0"
_MCP = r"MCP"  # a server's tools are the same on every host


class _Shape(NamedTuple):
    kind: str
    pattern: str
    needs: str = ""
    unless: str = "(?!)"
    """Both are sought in its line, where a NUL stands for the word."""


_ANYWHERE = (
    _Shape("dot-folder", r"(?<![\w.)\]}>*])(\.[a-z][\w-]{1,40})/"),
    _Shape(
        "host",
        r"(?:(?<=://)|(?<![\w./@-])(?=(?:[a-z0-9-]{1,63}\.){1,8}(?:com|dev|ai|io|net|org|app)\b))"
        r"((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,20})\b",
        unless=r"(?i)\b(?:source|reference)s?:",
    ),
)
_IN_PROSE = (
    _Shape(
        "slash command",
        r"(?<![^\s`(*\"'])(/(?!(?:tmp|usr|var|etc|opt|bin|dev|home)\b)[a-z][a-z0-9-]{1,60})(?![\w/-]|\.\w)",
    ),
    _Shape(
        "tool-like name",
        rf"\b({_CAMEL})\b(?![<-]|\.\w| [A-Z])",
        rf"(?i)\b(?:call|use|using|with|via|invoke|run|through)\b(?:[ ,]+[\w`*]+){{0,3}}[ `*]+\0|\0{_AS_A_TOOL}",
        _MCP,
    ),
    _Shape("tool-like name", r"\b((?:[A-Z][a-z]+)+Tool)\b"),
    _Shape("tool-like name", rf"(?:[`*]|\b[Tt]he |\ban? )([A-Z][a-z]+)(?={_AS_A_TOOL})"),
    _Shape("tool-like name", r"(?i:call|use|with|via|invoke) `([A-Z][a-z]+)`"),
    _Shape("tool parameter", rf"(?<=`)({_NAME})(?=[:=][^`;]*`)|(?<=`)([a-z]\w+)(?=`?: (?:[`\"]|true`|false`))"),
    _Shape("tool parameter", rf"(?<=`)({_NAME})(?=`)|\b([a-z]+(?:_[a-z]+)+)(?=\"?[:=])", _DELEGATING, _MCP),
)
_PROGRAM = re.compile(r"^```(?:[jt]sx?|(?:java|type)script|py|python|go|rust|swift|css)\n(?:(?!```).*\n)*", re.M)
_KEY = re.compile(r"^([\w-]+):", re.M)


def terms(path: str, text: str) -> Iterator[tuple[str, str, int]]:
    """Yield the kind, the text and the offset of each word that may belong to a host."""
    prose = path.endswith((".md", ".mdc"))
    if prose:
        text = _PROGRAM.sub(lambda match: " " * len(match[0]), text)
    for shape in _ANYWHERE + _IN_PROSE if prose else _ANYWHERE:
        for match in re.finditer(shape.pattern, text):
            start, end = match.span(match.lastindex or 0)
            before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
            line = before.rpartition("\n")[2] + "\0" + after.partition("\n")[0]
            if re.search(shape.needs, line) and not re.search(shape.unless, line):
                yield shape.kind, text[start:end], start
    if prose and (bounds := header_bounds(text)):
        yield from (("frontmatter key", match[1], match.start()) for match in _KEY.finditer(text, *bounds))


def _text(file: File | None) -> str:
    return (file and readable(file)) or ""


def _old_terms(files: Tree) -> Callable[[str], bool]:
    """Return a test of whether some file has a term.

    Finding terms is slow, so only files with those letters are read.
    """
    unread = {path: _text(file) for path, file in files.items()}
    found: set[str] = set()

    def has(term: str) -> bool:
        while term not in found and (path := next((at for at in unread if term in unread[at]), None)):
            found.update(known for _, known, _ in terms(path, unread.pop(path)))
        return term in found

    return has


def new_vocabulary(move: PinMove) -> list[Finding]:
    changed = [item for path, item in move.shipped_after.items() if item.original != move.old_files.get(path)]
    if not changed:
        return []
    was_there = _old_terms(move.old_files)
    host = host_of(move.spec)
    seen = {*host.named("skill_keys"), *host.named("agent_keys"), *(f"/{name}" for name in host.named("commands"))}
    seen |= {f"/{path.split('/')[-2]}" for path in move.new_files if path.endswith("/SKILL.md")}
    notices = []
    for item in changed:
        # The shipped text is read, so that a word which a delta already translates is no news.
        text, upstream = _text(item.file), _text(item.original)
        hits = find_matches(text, rules_for(move.spec))
        starts = [hit.start for hit in hits]
        for kind, term, at in terms(item.path, text):
            last = bisect_left(starts, at + len(term)) - 1
            if term in seen or (last >= 0 and hits[last].end > at):
                continue
            seen.add(term)
            if term in upstream and not was_there(term):
                message = f"{term} is a new {kind}. If the host lacks it, translate it and forbid it."
                detail = excerpt(text, at, at + len(term))
                notices.append(
                    Finding(Code.NEW_VOCABULARY, item.path, message, line_at(text, at), detail=detail, text=term)
                )
    return notices
