"""The scan for text that the host cannot act on, and the checks of allowances and capabilities."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pstack_sync._core.host import Allowance, Rule, keyword
from pstack_sync._core.spec import NOT_OBSERVED, Capability
from pstack_sync._text.edits import excerpt, line_bounds, line_starts, occurrences, view
from pstack_sync._text.flow import Flowed
from pstack_sync._text.markdown import Samples
from pstack_sync._text.patterns import MANY_RULES, Literals
from pstack_sync._values import paths
from pstack_sync._values.files import File, Reader
from pstack_sync._values.findings import Code, Finding


class Match(NamedTuple):
    rule: Rule
    start: int
    end: int


class Scan(NamedTuple):
    findings: tuple[Finding, ...]
    used: frozenset[Allowance]


def readable(file: File) -> str | None:
    """Return a file's text for a scan. Deltas edit only UTF-8, but a Latin-1 file ships its instructions too."""
    return view(file.data.decode(errors="replace")) if file.mode.regular and b"\0" not in file.data else None


class _Keywords:
    """The keywords of some rules' literals. A rule is tried only on a text that holds one of the rule's keywords."""

    def __init__(self, needs: Sequence[Sequence[str]]) -> None:
        self.of_rule = [frozenset(map(keyword, literals)) for literals in needs]
        self._all = frozenset[str]().union(*self.of_rule)
        self._literals = Literals(self._all - {""}) if len(needs) >= MANY_RULES else None

    def maybe_in(self, text: str) -> set[str]:
        return self._literals.maybe_in(text) | {""} if self._literals else {word for word in self._all if word in text}


_keywords = cache(_Keywords)


# Thai to Myanmar, Khmer, and the scripts of China, Japan and Korea. A foreign word stands right beside their letters.
_UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff]"
_BESIDE_ASCII = rf"{_UNSPACED}(?:(?=[!-~])|(?<=[!-~].))"


def set_apart(text: str) -> str:
    """Put a sign that is no letter where a script with no spaces meets ASCII, so that `\\b` matches there."""
    return text if text.isascii() else re.sub(_BESIDE_ASCII, "\ufffc", text)


def find_matches(text: str, rules: Sequence[Rule]) -> list[Match]:
    """Find the matches in the text as it is, and the matches that a script with no spaces hides."""
    found = _matches(text, rules)
    if (apart := set_apart(text)) != text:
        known = {(hit.rule.id, at) for hit in found for at in range(hit.start, hit.end)}
        for hit in _matches(apart, rules):
            if "\ufffc" not in apart[hit.start : hit.end] and (hit.rule.id, hit.start) not in known:
                found.append(hit)
    return sorted(found, key=lambda match: match.start)


def _matches(text: str, rules: Sequence[Rule]) -> list[Match]:
    """Find the matches, also where a line wrap or an unusual space hides them."""
    keywords = _keywords(tuple(rule.needs for rule in rules))
    found, held = [], keywords.maybe_in(text)
    flow = cache(lambda start, end: Flowed(text[start:end]))
    for rule, needed in zip(rules, keywords.of_rule, strict=True):
        if not needed or not held.isdisjoint(needed):
            narrow = rule.among(held)
            spans = list(narrow.spans(text))
            known = {start for start, _ in spans}
            for start, end in _paragraphs(text, narrow.needs) if narrow.crosses_wraps else ():
                if (flowed := flow(start, end)).text != flowed.original:
                    hidden = ((start + low, start + high) for low, high in _hidden(narrow, flowed))
                    spans += [span for span in hidden if span[0] not in known]
            found += [Match(rule, *span) for span in spans]
    return found


def _paragraphs(text: str, needs: Sequence[str]) -> list[tuple[int, int]]:
    """Return the paragraphs that hold a keyword, with their blank lines. No wrap crosses a blank line."""
    keywords = set(map(keyword, needs))
    if not keywords or "" in keywords:
        return [(0, len(text))]
    found = set()
    for word in keywords:
        at = text.find(word)
        while at >= 0:
            end = text.find("\n\n", at + len(word))
            found.add((max(0, text.rfind("\n\n", 0, at)), len(text) if end < 0 else end + 2))
            at = end if end < 0 else text.find(word, end)
    return sorted(found)


def _hidden(rule: Rule, flowed: Flowed) -> Iterator[tuple[int, int]]:
    lines: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for span in rule.flowed_spans(flowed):
        span = flowed.in_original(*span)
        lines.setdefault(line_bounds(flowed.original, *span), []).append(span)
    for (first, last), spans in lines.items():
        line = flowed.original[first:last]
        # A rule may pass over what ends its line. Such a match comes of joining the lines, and is no phrase.
        spared = {first + start for start, _ in rule.spans(f"{line.rstrip()}\0")}
        yield from (span for span in spans if span[0] not in spared) if rule.fits(line) else ()


def scan_text(path: str, text: str, rules: Sequence[Rule], allowances: Sequence[Allowance]) -> Scan:
    return judged(path, text, find_matches(text, rules), allowances)


def judged(path: str, text: str, found: Sequence[Match], allowances: Sequence[Allowance]) -> Scan:
    """Make a finding of each match that is neither allowed nor an example in program code."""
    if not found:
        return Scan((), frozenset())
    starts, flowed, samples = line_starts(text), Flowed(text), Samples(path, text)
    allowed = {allowance: _places(flowed, allowance.text) for allowance in allowances}
    findings, used = [], set()
    for hit in found:
        covering = {
            allowance
            for allowance, places in allowed.items()
            if allowance.rule in (None, hit.rule.id) and covers(places, hit.start, hit.end)
        }
        used |= covering
        if not covering and not hit.rule.is_example(text, hit.start, hit.end, samples):
            line, words = bisect_right(starts, hit.start), Flowed(text[hit.start : hit.end]).text
            findings.append(
                Finding(
                    Code.PIISM,
                    path,
                    f"{words} ({hit.rule.family})",
                    line,
                    detail=excerpt(text, hit.start, hit.end),
                    rule=hit.rule.id,
                    family=hit.rule.family,
                    column=hit.start - starts[line - 1] + 1,
                    hint=hit.rule.hint,
                    text=words,
                )
            )
    return Scan(tuple(findings), frozenset(used))


def _places(flowed: Flowed, allowed: str) -> list[tuple[int, int]]:
    """Return where the allowed text stands, as typed or wrapped in any way."""
    words = Flowed(allowed).text
    typed = [(at, at + len(allowed)) for at in occurrences(flowed.original, allowed)]
    return sorted({*typed, *[flowed.in_original(at, at + len(words)) for at in occurrences(flowed.text, words)]})


def covers(places: Sequence[tuple[int, int]], start: int, end: int) -> bool:
    """Tell whether a whole hit lies inside an occurrence of an allowed text."""
    before = bisect_right(places, start, key=lambda place: place[0])
    return before > 0 and end <= places[before - 1][1]


def stale_allowance(allowance: Allowance) -> Finding:
    path, problem = next(iter(allowance.files.named()), None), f"the allowance for {allowance.text} allows nothing."
    return Finding.of(Code.STALE_ALLOW, path, problem, "Correct it or delete it.", allowance.place, text=allowance.text)


def evidence_file(capability: Capability) -> str:
    return capability.evidence.partition("::")[0]


def missing_evidence(capabilities: Iterable[Capability], reader: Reader) -> Iterator[Finding]:
    for capability in [capability for capability in capabilities if not capability.place.inherited]:
        path = evidence_file(capability)
        file = reader.read(path) if paths.is_safe(path) else None
        text = file.text() if file else None
        names = [rf"(?<![\w-]){re.escape(part)}(?![\w-])" for part in capability.evidence.split("::")[1:] if part]
        if capability.evidence != NOT_OBSERVED and not (text and all(re.search(part, text) for part in names)):
            instead = "delete provides" if capability.provides else f"say: {NOT_OBSERVED}"
            problem = f"{capability.id} cites {capability.evidence}, which does not exist."
            yield Finding.of(Code.MISSING_EVIDENCE, None, problem, f"Name a test, or {instead}.", capability.place)


def stale_provisions(capabilities: Iterable[Capability], used: Collection[str]) -> Iterator[Finding]:
    """Find the `provides` entries that are not in `used`, the ids of the provided rules that some text matches."""
    for capability in capabilities:
        for rule in [rule for rule in capability.provides if rule not in used]:
            problem = f"{capability.id} provides {rule}, which no text uses."
            yield Finding.of(Code.STALE_ALLOW, None, problem, "Delete that id.", capability.place, rule=rule)
