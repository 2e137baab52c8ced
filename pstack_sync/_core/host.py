"""A host, and the rules that find text which the host cannot act on."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from pstack_sync._text.edits import line_bounds
from pstack_sync._text.flow import Flowed
from pstack_sync._text.markdown import Samples
from pstack_sync._text.patterns import Pattern
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import Globs


class HostRule(NamedTuple):
    """A built-in rule. The rule is tried only on lines that hold one of the literals in `needs`."""

    id: str
    family: str
    hint: str
    example: str
    regex: str
    needs: tuple[str, ...]
    only: str = ""
    unless: str = "(?!)"
    """`only` must match somewhere in the line, and `unless` must not."""
    data: str = "(?!)"
    launch: str = "(?!)"
    """In program code, a match that `data` matches whole is an example, unless `launch` matches the code around it."""
    assigned: str = ""
    """A match is the file's own name if it stands before this regex anywhere in the file, as a variable before `=`."""

    def among(self, held: Container[str]) -> "HostRule":
        """Narrow the rule to a text that holds only these keywords."""
        return self._replace(needs=tuple(literal for literal in self.needs if keyword(literal) in held))

    @property
    def crosses_wraps(self) -> bool:
        return ("[ ]" if self.regex.startswith("(?x)") else " ") in self.regex or r"\s" in self.regex

    def is_example(self, text: str, start: int, end: int, samples: Samples) -> bool:
        code = samples.around(start) if re.fullmatch(self.data, text[start:end]) else ""
        is_own = self.assigned and re.search(rf"\b{re.escape(text[start:end])}{self.assigned}", text)
        return bool(is_own or (code and not re.search(self.launch, code)))

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return self._spans(text, lambda start, end: self.fits(text[start:end]))

    def flowed_spans(self, flowed: Flowed) -> Iterator[tuple[int, int]]:
        """Yield the matches in lines that were joined.

        Such a line is a whole paragraph, so `fits` is left to the caller.
        """
        return self._spans(flowed.text, flowed.has_gap)

    def fits(self, line: str) -> bool:
        return bool(re.search(self.only, line)) and not re.search(self.unless, line)

    def _spans(self, text: str, wanted: Callable[[int, int], bool]) -> Iterator[tuple[int, int]]:
        for start, end in sorted({bounds for needle in self.needs for bounds in _lines_with(text, needle)}):
            if wanted(start, end):
                yield from (
                    (start + match.start(), start + match.end()) for match in re.finditer(self.regex, text[start:end])
                )


class ForbidRule(NamedTuple):
    """A rule that a port declares."""

    id: str
    hint: str
    example: str | None
    pattern: Pattern
    place: Place
    family: str = "forbidden by this port"

    @property
    def needs(self) -> tuple[str, ...]:
        return self.pattern.needs

    def among(self, held: Container[str]) -> "ForbidRule":
        return self

    def is_example(self, text: str, start: int, end: int, samples: Samples) -> bool:
        return False

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self.pattern.matches(text))

    @property
    def crosses_wraps(self) -> bool:
        """A pattern with `.*` or the like is about one line, and would run on through a paragraph."""
        return not re.search(r"(?<!\\)(?:\.[*+{]|\[\^)", self.pattern.source)

    def flowed_spans(self, flowed: Flowed) -> Iterator[tuple[int, int]]:
        return self.spans(flowed.text)

    def fits(self, line: str) -> bool:
        return True


class Narrowed:
    """A rule with a host's exceptions: a match passes if `right` matches all of it, or `line` matches its line."""

    def __init__(self, rule: HostRule | ForbidRule, right: Pattern | None, line: Pattern | None, place: Place) -> None:
        self.id, self.family, self.hint, self.fits = rule.id, rule.family, rule.hint, rule.fits
        self.needs, self.is_example, self.crosses_wraps = rule.needs, rule.is_example, rule.crosses_wraps
        self._rule, self._right, self._line, self.place = rule, right, line, place
        self.example = rule.example if rule.example and any(self.spans(rule.example)) else None

    def among(self, held: Container[str]) -> "Narrowed":
        return self

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (span for span in self._rule.spans(text) if not self._is_right(text, *span))

    def flowed_spans(self, flowed: Flowed) -> Iterator[tuple[int, int]]:
        return (span for span in self._rule.flowed_spans(flowed) if not self._is_right(flowed.text, *span))

    def _is_right(self, text: str, start: int, end: int) -> bool:
        if self._right and self._right.matches_whole(text[start:end]):
            return True
        return bool(self._line and self._line.matches(text[slice(*line_bounds(text, start, end))], 1))


Rule = HostRule | ForbidRule | Narrowed


@cache
def keyword(literal: str) -> str:
    """Return the longest part of a literal that no line wrap can split."""
    return max(literal.split(" "), key=len)


def _lines_with(text: str, needle: str) -> Iterator[tuple[int, int]]:
    at = text.find(needle)
    while at >= 0:
        end = text.find("\n", at) + 1 or len(text)
        yield text.rfind("\n", 0, at) + 1, end
        at = text.find(needle, end)


class Host(NamedTuple):
    id: str
    """The name of a built-in host, or the path of the host file."""
    name: str
    """The host's name in messages."""
    rules: tuple[Rule, ...]
    names: Mapping[str, frozenset[str]]
    file: File | None = None
    loader: Mapping[str, Any] | None = None
    starter: Mapping[str, Any] | None = None
    """These sections of a host file have passed the schema. Only `doctor` and `init` read them."""

    @property
    def identity(self) -> str:
        return self.file.sha256 if self.file else self.id

    def named(self, what: str) -> frozenset[str]:
        """Return the host's `commands`, `skills`, `agents`, `tools` or `skill_keys`. Empty if they are not known."""
        return self.names.get(what, frozenset())


class Allowance(NamedTuple):
    files: Globs
    text: str
    reason: str
    place: Place
    rule: str | None = None
