"""Text that the host cannot act on: rules, allowances and the scan."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pstack_sync._core.deltas.delta import occurrences
from pstack_sync._text.edits import excerpt, line_starts, view
from pstack_sync._text.patterns import Pattern, matches
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding, Place
from pstack_sync._values.globs import Globs


class HostRule(NamedTuple):
    """A built-in rule. It is tried only on lines that hold one of the literals in `needs`."""

    id: str
    family: str
    hint: str
    example: str
    regex: str
    needs: tuple[str, ...]
    only: str = ""
    unless: str = "(?!)"
    """`only` must match somewhere in the line, and `unless` must not."""

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for start, end in sorted({bounds for needle in self.needs for bounds in _lines_with(text, needle)}):
            line = text[start:end]
            if re.search(self.only, line) and not re.search(self.unless, line):
                yield from ((start + hit.start(), start + hit.end()) for hit in re.finditer(self.regex, line))


class ForbidRule(NamedTuple):
    """A rule that a port declares."""

    id: str
    hint: str
    example: str | None
    pattern: Pattern
    place: Place
    family: str = "forbidden by this port"

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (match.span() for match in matches(self.pattern, text, f"{self.place}: {self.id}"))


Rule = HostRule | ForbidRule


class Allowance(NamedTuple):
    files: Globs
    text: str
    reason: str
    place: Place
    rule: str | None = None


class Hit(NamedTuple):
    rule: Rule
    start: int
    end: int


class Scan(NamedTuple):
    findings: tuple[Finding, ...]
    used: frozenset[Allowance]


def _lines_with(text: str, needle: str) -> Iterator[tuple[int, int]]:
    at = text.find(needle)
    while at >= 0:
        end = text.find("\n", at) + 1 or len(text)
        yield text.rfind("\n", 0, at) + 1, end
        at = text.find(needle, end)


def readable(file: File) -> str | None:
    """Wider than what deltas edit: a Latin-1 file ships its instructions too."""
    return view(file.data.decode(errors="replace")) if file.mode.regular and b"\0" not in file.data else None


def hits(text: str, rules: Sequence[Rule]) -> list[Hit]:
    return sorted((Hit(rule, *span) for rule in rules for span in rule.spans(text)), key=lambda hit: hit.start)


def scan(path: str, text: str, rules: Sequence[Rule], allowances: Sequence[Allowance]) -> Scan:
    found = hits(text, rules)
    starts = line_starts(text) if found else []
    allowed = {allowance: occurrences(text, allowance.text) for allowance in allowances}
    findings, used = [], set()
    for hit in found:
        covering = {allowance for allowance, places in allowed.items() if _covers(allowance, places, hit)}
        used |= covering
        if not covering:
            line = bisect_right(starts, hit.start)
            findings.append(
                Finding(
                    Code.PIISM,
                    path,
                    f"{text[hit.start : hit.end]} ({hit.rule.family})",
                    line,
                    detail=excerpt(text, hit.start, hit.end),
                    rule=hit.rule.id,
                    family=hit.rule.family,
                    column=hit.start - starts[line - 1] + 1,
                    hint=hit.rule.hint,
                )
            )
    return Scan(tuple(findings), frozenset(used))


def _covers(allowance: Allowance, places: list[int], hit: Hit) -> bool:
    """Whether the whole hit lies inside an occurrence of the allowed text."""
    before = bisect_right(places, hit.start)
    inside = before > 0 and hit.end <= places[before - 1] + len(allowance.text)
    return inside and allowance.rule in (None, hit.rule.id)


def stale_allowance(allowance: Allowance) -> Finding:
    message = f"{allowance.place}: the allowance for {allowance.text} allows nothing. Correct it or delete it."
    named = allowance.files.named()
    return Finding(Code.STALE_ALLOW, named[0] if named else None, message, declared=allowance.place)
