"""Rules, learnt from the edits that repeat across files."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import regex

from pstack_sync._core.derive.wordings import Context, Wording, wordings
from pstack_sync._text.edits import within
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.rewording import WORD, rewording, sentence_bounds
from pstack_sync._values import limits, paths
from pstack_sync._values.globs import Globs, escape

_MANY = 3  # files for each that a rule must pass over, and hits for each that agrees
_NEAR = 12  # characters around a match, up to which a change is of the match itself


class Rule(NamedTuple):
    wording: Wording
    pattern: str
    files: Sequence[str]

    @property
    def name(self) -> str:
        return "-".join(re.findall(r"\w+", " name ".join(self.wording.old))[:5])

    def keys(self) -> dict[str, Any]:
        files = list(self.files) if len(self.files) > 1 else self.files[0]
        return {"kind": "replace", "files": files, "regex": self.pattern, "with": self.wording.replacement}


class _Use(Enum):
    """What the wanted text has where a rule matches."""

    ENOUGH = auto()
    """The rule's words, and no other change in that sentence."""
    AGREES = auto()
    OTHER = auto()
    REWRITTEN = auto()
    """A longer passage has changed, in which the rule does no harm."""
    KEPT = auto()


class _Text:
    def __init__(self, upstream: str, now: str, wanted: str) -> None:
        self.upstream, self.now, self.wanted = upstream, now, wanted
        self._edits = rewording(now, wanted) if now != wanted else []
        self._starts, self._ends = [it.start for it in self._edits], [it.end for it in self._edits]

    @cached_property
    def wordings(self) -> Counter[Wording]:
        return wordings(self.now, self._edits)

    def use(self, match: regex.Match[str], words: str) -> _Use:
        start, end, wanted = self._wanted(*match.span())
        if match[0] in [it[0] for it in match.re.finditer(wanted.replace(words, " ") if match[0] in words else wanted)]:
            return _Use.KEPT
        if words not in wanted or (wanted.strip() and not words):
            return _Use.OTHER if end - start <= len(match[0]) + _NEAR else _Use.REWRITTEN
        start, end, wanted = self._wanted(*sentence_bounds(self.now, *match.span()))
        translated = match.re.sub(lambda it: words if it[0] == match[0] else it[0], self.now[start:end])
        return _Use.ENOUGH if translated == wanted else _Use.AGREES

    def _wanted(self, start: int, end: int) -> tuple[int, int, str]:
        """A range with the edits that reach it, and what it should become."""
        near = self._edits[bisect_left(self._ends, start) : bisect_right(self._starts, end)]
        start, end = min([start, *[it.start for it in near]]), max([end, *[it.end for it in near]])
        return start, end, within(self.now, start, end, near)


def learn(upstream: Mapping[str, str], texts: Mapping[str, str], wanted: Mapping[str, str]) -> list[Rule]:
    """In the order in which they apply. `texts` has every file that a rule could reach, and `wanted` the edited."""
    if sum(text != texts[path] for path, text in wanted.items()) < 2:
        return []
    files = {path: _Text(upstream[path], text, wanted.get(path, text)) for path, text in texts.items()}
    rules: list[Rule] = []
    tries = limits.LEARNING_BYTES // (sum(map(len, texts.values())) + 1)
    tried: set[Wording] = set()
    while untried := [it for it in _repeated(files) if it[0] not in tried][: tries - len(tried)]:
        for wording, held in untried:
            tried.add(wording)
            if sum(wording in files[path].wordings for path in held) > 1 and (rule := _rule(wording, files)):
                rules.append(rule)
                files |= dict(_applied(rule, files))
    return rules


def _repeated(files: Mapping[str, _Text]) -> list[tuple[Wording, list[str]]]:
    """With their files. The most frequent come first, and of those the plainest."""
    held: dict[Wording, list[str]] = {}
    totals: Counter[Wording] = Counter()
    for path, text in files.items():
        totals.update(text.wordings)
        for wording in text.wordings:
            held.setdefault(wording, []).append(path)
    repeated = [it for it in held.items() if len(it[1]) > 1]
    return sorted(repeated, key=lambda it: (-totals[it[0]], len(it[0].old), len("".join(it[0].old)), it[0]))


def _rule(wording: Wording, files: Mapping[str, _Text]) -> Rule | None:
    pattern = regex.compile(wording.pattern(_contexts(wording, files)))
    uses = {
        path: Counter(text.use(match, match.expand(wording.replacement)) for match in pattern.finditer(text.now))
        for path, text in files.items()
        if wording.needle in text.now
    }
    made = [path for path, it in uses.items() if wording in files[path].wordings and not it[_Use.KEPT]]
    made = [path for path in made if pattern.search(files[path].upstream)]  # and not only words of another rule
    options: list[tuple[int, int, Rule]] = []
    for globs in _scopes(made) if len(made) > 1 else ():
        reached = list(filter(Globs(globs).matches, uses))
        passed = sorted(path for path in reached if uses[path][_Use.KEPT])
        total = sum((uses[path] for path in reached if path not in passed), Counter[_Use]())
        if len(made) >= _MANY * len(passed) and _is_worth_it(wording, total, len(made)):
            rule = Rule(wording, pattern.pattern, (*globs, *[f"!{escape(path)}" for path in passed]))
            options.append((total[_Use.OTHER] // _MANY, len(options), rule))
    return min(options)[-1] if options else None


def _contexts(wording: Wording, files: Mapping[str, _Text]) -> Context:
    """Return the contexts without which the rule would miss one of the places where the port makes its edit."""
    examples = {path: text for path, text in files.items() if wording in text.wordings}

    def found(contexts: Context) -> set[tuple[str, int]]:
        return {
            (path, match.start())
            for path, text in examples.items()
            for match in regex.finditer(wording.pattern(contexts), text.now)
            if text.use(match, match.expand(wording.replacement)) in (_Use.ENOUGH, _Use.AGREES)
        }

    everywhere = found(~Context(0))
    needed = Context(0) if all(map(is_markdown, examples)) else Context.CODE_BLOCK | Context.INLINE_CODE
    for context in Context:
        if not everywhere <= found(~context):
            needed |= context
    return needed


def _is_worth_it(wording: Wording, uses: Counter[_Use], files: int) -> bool:
    """It must save a delta, or be the port's usual word for one of upstream's."""
    agreeing = uses[_Use.ENOUGH] + uses[_Use.AGREES]
    is_usual = agreeing > uses[_Use.OTHER] and agreeing * _MANY >= uses.total()
    is_term = bool(re.fullmatch(rf"\W*{WORD}\W*", wording.old[0])) and len(wording.old) == 1
    return is_usual and (uses[_Use.ENOUGH] > 1 or (is_term and (files >= _MANY or agreeing == uses.total())))


def _scopes(made: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Files of the same types: everywhere, and then in ever smaller folders that hold all of these, such as `tea-*`."""
    names = (path.rpartition("/")[2] for path in made)
    types = sorted({f"*.{escape(name.rpartition('.')[2])}" if "." in name else escape(name) for name in names})
    first, last = min(made), max(made)
    shared = first[: next((at for at, it in enumerate(first) if it != last[at]), len(first))]
    folders = ["", *[escape(shared[: it.start()]) for it in re.finditer("/", shared)]]
    family = re.fullmatch(r"(.*-)[^/-]*", shared)
    if family and all("/" in path[len(shared) :] for path in made):
        folders.append(f"{escape(family[1])}*")
    return (tuple(paths.join(folder, f"**/{name}") for name in types) for folder in folders)


def _applied(rule: Rule, files: Mapping[str, _Text]) -> Iterator[tuple[str, _Text]]:
    pattern, needle = regex.compile(rule.pattern), rule.wording.needle
    for path in Globs(tuple(rule.files)).select(sorted(path for path, text in files.items() if needle in text.now)):
        if (now := pattern.sub(rule.wording.replacement, files[path].now)) != files[path].now:
            yield path, _Text(files[path].upstream, now, files[path].wanted)
