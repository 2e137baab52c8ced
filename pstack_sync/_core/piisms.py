"""Text that the host cannot act on: the scan, and its allowances."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pstack_sync._core.deltas.anchoring import occurrences
from pstack_sync._core.host_rules import Rule
from pstack_sync._text.edits import excerpt, line_bounds, line_starts, view
from pstack_sync._text.flow import Flowed
from pstack_sync._text.literals import Literals
from pstack_sync._text.samples import Samples
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding, Place
from pstack_sync._values.globs import Globs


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


def readable(file: File) -> str | None:
    """Wider than what deltas edit: a Latin-1 file ships its instructions too."""
    return view(file.data.decode(errors="replace")) if file.mode.regular and b"\0" not in file.data else None


@cache
def _literals(needs: tuple[tuple[str, ...], ...]) -> Literals:
    return Literals(literal for of_rule in needs for literal in of_rule)


def hits(text: str, rules: Sequence[Rule]) -> list[Hit]:
    """Those of the text as it is, and those that a wrap or an unusual space hides there."""
    found, flowed, literals = [], Flowed(text), _literals(tuple(rule.needs for rule in rules))
    held = literals.maybe_in(text) | literals.maybe_in(flowed.text)
    for rule in rules:
        if narrow := rule.among(held):
            spans = list(narrow.spans(text))
            hidden = _hidden(narrow, flowed, {start for start, _ in spans}) if flowed.text != text else ()
            found += [Hit(rule, *span) for span in (*spans, *hidden)]
    return sorted(found, key=lambda hit: hit.start)


def _hidden(rule: Rule, flowed: Flowed, known: set[int]) -> Iterator[tuple[int, int]]:
    lines: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for span in rule.flowed_spans(flowed):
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
    starts, flowed, samples = line_starts(text), Flowed(text), Samples(path, text)
    allowed = {allowance: _places(flowed, allowance.text) for allowance in allowances}
    findings, used = [], set()
    for hit in found:
        covering = {allowance for allowance, places in allowed.items() if _covers(allowance, places, hit)}
        used |= covering
        if not covering and not hit.rule.is_example(text, hit.start, hit.end, samples):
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
