"""Text that the host cannot act on: rules, allowances and the scan."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pstack_sync._core.deltas.anchoring import occurrences
from pstack_sync._text.edits import excerpt, line_bounds, line_starts, view
from pstack_sync._text.flow import Flowed
from pstack_sync._text.patterns import Pattern, is_whole, matches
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
        return self._spans(text, self.fits)

    def flowed_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """A line is here a paragraph, so `fits` is left to the caller."""
        space = "[ ]" if self.regex.startswith("(?x)") else " "
        return self._spans(text, bool) if space in self.regex or r"\s" in self.regex else iter(())

    def fits(self, line: str) -> bool:
        return bool(re.search(self.only, line)) and not re.search(self.unless, line)

    def _spans(self, text: str, fits: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
        for start, end in sorted({bounds for needle in self.needs for bounds in _lines_with(text, needle)}):
            if fits(line := text[start:end]):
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

    def flowed_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """A pattern with `.*` or the like is about one line, and would run on through a paragraph."""
        return iter(()) if re.search(r"(?<!\\)(?:\.[*+{]|\[\^)", self.pattern.pattern) else self.spans(text)

    def fits(self, line: str) -> bool:
        return True


class Narrowed:
    """A rule of which some matches are right for the host: those that `right` matches whole, or on a `line`."""

    def __init__(self, rule: HostRule | ForbidRule, right: Pattern | None, line: Pattern | None, place: Place) -> None:
        self.id, self.family, self.hint, self.fits = rule.id, rule.family, rule.hint, rule.fits
        self._rule, self._right, self._line, self.place = rule, right, line, place
        self.example = rule.example if rule.example and any(self.spans(rule.example)) else None

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (span for span in self._rule.spans(text) if not self._is_right(text, *span))

    def flowed_spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (span for span in self._rule.flowed_spans(text) if not self._is_right(text, *span))

    def _is_right(self, text: str, start: int, end: int) -> bool:
        where = f"{self.place}: {self.id}"
        if self._right and is_whole(self._right, text[start:end], where):
            return True
        return bool(self._line and any(matches(self._line, text[slice(*line_bounds(text, start, end))], where, 1)))


Rule = HostRule | ForbidRule | Narrowed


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
    """Those of the text as it is, and those that a wrap or an unusual space hides there."""
    found, flowed = [], Flowed(text)
    for rule in rules:
        spans = list(rule.spans(text))
        hidden = _hidden(rule, flowed, {start for start, _ in spans}) if flowed.text != text else ()
        found += [Hit(rule, *span) for span in (*spans, *hidden)]
    return sorted(found, key=lambda hit: hit.start)


def _hidden(rule: Rule, flowed: Flowed, known: set[int]) -> Iterator[tuple[int, int]]:
    lines: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for span in rule.flowed_spans(flowed.text):
        if (span := flowed.in_original(*span))[0] not in known:
            lines.setdefault(line_bounds(flowed.original, *span), []).append(span)
    for (first, last), spans in lines.items():
        line = flowed.original[first:last]
        # A rule may pass over what ends its line. Such a match comes of joining the lines, and is no phrase.
        spared = {first + start for start, _ in rule.spans(f"{line.rstrip()}\0")}
        yield from (span for span in spans if span[0] not in spared) if rule.fits(line) else ()


def scan(path: str, text: str, rules: Sequence[Rule], allowances: Sequence[Allowance]) -> Scan:
    found = hits(text, rules)
    if not found:
        return Scan((), frozenset())
    starts, flowed = line_starts(text), Flowed(text)
    allowed = {allowance: _places(flowed, allowance.text) for allowance in allowances}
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
                    f"{Flowed(text[hit.start : hit.end]).text} ({hit.rule.family})",
                    line,
                    detail=excerpt(text, hit.start, hit.end),
                    rule=hit.rule.id,
                    family=hit.rule.family,
                    column=hit.start - starts[line - 1] + 1,
                    hint=hit.rule.hint,
                )
            )
    return Scan(tuple(findings), frozenset(used))


def _places(flowed: Flowed, allowed: str) -> list[tuple[int, int]]:
    """Where the allowed text stands, as it was typed or however it is wrapped."""
    words = Flowed(allowed).text
    typed = [(at, at + len(allowed)) for at in occurrences(flowed.original, allowed)]
    return sorted({*typed, *[flowed.in_original(at, at + len(words)) for at in occurrences(flowed.text, words)]})


def _covers(allowance: Allowance, places: list[tuple[int, int]], hit: Hit) -> bool:
    """Whether the whole hit lies inside an occurrence of the allowed text."""
    before = bisect_right(places, hit.start, key=lambda place: place[0])
    return before > 0 and hit.end <= places[before - 1][1] and allowance.rule in (None, hit.rule.id)


def stale_allowance(allowance: Allowance) -> Finding:
    message = f"{allowance.place}: the allowance for {allowance.text} allows nothing. Correct it or delete it."
    named = allowance.files.named()
    return Finding(Code.STALE_ALLOW, named[0] if named else None, message, declared=allowance.place)
