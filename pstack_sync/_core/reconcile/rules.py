"""Rules, learnt from the edits that repeat across files."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, Flag, auto
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import regex

from pstack_sync._text.diff import PHRASE, TOKEN, WORD, sentence_bounds, word_diff
from pstack_sync._text.edits import Edit, edited_part, is_line
from pstack_sync._text.markdown import is_markdown
from pstack_sync._values import limits, paths
from pstack_sync._values.globs import Globs, escape

_LONGEST = 80
_LINE = 2_000
_CONTEXT = 3  # tokens on each side
_RUN = 3  # edits


class Context(Flag):
    """Where a rule reaches besides prose. A rule gets only the contexts that its examples were in."""

    PATH = auto()
    URL = auto()
    INLINE_CODE = auto()
    CODE_BLOCK = auto()


# What a rule passes over unless it has that context.
_SKIPPED = {
    Context.CODE_BLOCK: r"(?ms:^[ >]*(?P<fence>```+|~~~+).*?^[ >]*(?P=fence))",
    Context.INLINE_CODE: r"`[^`\n]+`",
    Context.URL: r"://\S+",
}
_SPACE = r"(?: |\n[ >]*)"


class Wording(NamedTuple):
    """Words and what takes their place. With two parts each, a name between them may be any, and is kept."""

    old: tuple[str, ...]
    new: tuple[str, ...]

    def pattern(self, contexts: Context) -> str:
        """Return a regex for whole words: `Task` is not found in `Tasks`, `sub-Task` or `Task.md`."""
        first, last = self.old[0], self.old[-1]
        head = r"(?<![\w-])" if regex.match(r"\w|\Z", first) else ""
        tail = r"(?![\w-]|\.\w)" if regex.match(r"\w|\Z", last[-1:]) else ""
        if Context.PATH not in contexts:
            head, tail = r"(?<![\w./\\~-])", r"(?![\w/\\-]|\.\w)" if tail else ""
        parts = (re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", part).replace("\n", r"\n") for part in self.old)
        words = r"(\w[\w-]*)".join(parts)
        if last.endswith("\n"):
            head, tail = "(?m)^", ""
        elif Context.CODE_BLOCK not in contexts:  # in code, a line's end is no space
            words = words.replace(" ", _SPACE)
        skipped = "|".join(pattern for context, pattern in _SKIPPED.items() if context not in contexts)
        return head + words + tail + (f"|(?:{skipped})(*SKIP)(*FAIL)" if skipped else "")

    @property
    def needle(self) -> str:
        """A word that every match holds."""
        return max(" ".join(self.old).split(), key=len)

    @property
    def replacement(self) -> str:
        return r"\g<1>".join(part.replace("\\", "\\\\") for part in self.new)

    def __str__(self) -> str:
        return f"{'NAME'.join(self.old).strip()} → {'NAME'.join(self.new).strip() or '(nothing)'}"


def wordings(text: str, edits: Sequence[Edit]) -> Counter[Wording]:
    found: Counter[Wording] = Counter()
    for index, edit in enumerate(edits):
        if (
            is_line(text, edit.start, edit.end)
            and not edit.text
            and _is_fit(text[edit.start : edit.end - 1], "")
            and _has_letters(text[edit.start : edit.end])
        ):
            found[Wording((text[edit.start : edit.end],), ("",))] += 1
        for last in range(index, min(index + _RUN, len(edits))):
            if last > index and edits[last].start - edits[last - 1].end > 2 * PHRASE:
                break
            low = edits[index - 1].end if index else 0
            high = edits[last + 1].start if last + 1 < len(edits) else len(text)
            found.update(set(_in_context(text, edits[index : last + 1], low, high)))
    return found


def _in_context(text: str, run: Sequence[Edit], low: int, high: int) -> Iterator[Wording]:
    """Yield the wordings of a run of edits, with a little context from between `low` and `high`."""
    start, end = run[0].start, run[-1].end
    if end - start > _LONGEST or sum(len(edit.text) for edit in run) > _LONGEST:
        return
    before = [match.start() for match in TOKEN.finditer(text, max(0, start - 2 * _LONGEST), start)][-_CONTEXT:]
    after = [match.end() for match in TOKEN.finditer(text, end, end + 2 * _LONGEST)][:_CONTEXT]
    line = max(far := max(0, start - _LINE), text.rfind("\n", far, start))
    for left, right in product({start, *before}, {end, *after}):
        if low <= left and right <= high and not _is_cut_off(text, left, right):
            old, new = text[left:right], edited_part(text, left, right, run)
            in_code = text.count("`", line, left) % 2
            if not in_code or old.count("`") == new.count("`"):
                yield from _forms(old, new)


def _is_cut_off(text: str, start: int, end: int) -> bool:
    """Tell whether a range splits a term: `.cursor`, `/loop` and `scripts/` are not `cursor`, `loop` and `scripts`."""
    head, tail = text[start - 1 : start + 1], text[end - 1 : end + 1]
    return bool(re.fullmatch(r"[./']\w|\w'", head) or re.fullmatch(r"[\w.]/", tail))


@lru_cache(maxsize=1 << 16)
def _forms(old: str, new: str) -> tuple[Wording, ...]:
    return (Wording((old,), (new,)), *_shapes(old, new)) if _is_fit(old, new) and _changes_a_word(old, new) else ()


def _is_fit(old: str, new: str) -> bool:
    """Tell whether an edit may be a rule.

    No rule deletes one word, depends on a comma, or unbalances marks or brackets.
    """
    words = re.findall(WORD, old)
    is_short = "\n" not in old + new and len(old) <= _LONGEST and sum(map(len, words)) > 2
    is_bare = old == old.strip() and not (old[-1:] in ",.;:" and old[-1:] == new[-1:]) and old[:1] not in ",;:"
    return is_short and is_bare and (len(words) > 1 or bool(re.search(r"\w", new))) and _unpaired(old) == _unpaired(new)


def _changes_a_word(old: str, new: str) -> bool:
    """Tell whether a word changes. A change of only numbers or punctuation says nothing about their next use."""
    before, after = (Counter(regex.findall(WORD, text)) for text in (old, new))
    changed = before - after or (after - before if _has_letters(before) else ())
    return _has_letters(changed)


def _has_letters(words: Iterable[str]) -> bool:
    return any(character.isalpha() for word in words for character in word)


def _unpaired(text: str) -> list[int]:
    brackets = [text.count(left) - text.count(right) for left, right in ("()", "[]", "<>")]
    return brackets + [text.count(mark) % 2 for mark in ("`", "**", '"')]


def _shapes(old: str, new: str) -> Iterator[Wording]:
    """Yield the wording with a name left open, whole or after its first hyphen. A word must remain to find it by."""
    for word in re.findall(r"\w[\w-]{2,}", old):
        for name in {word, word.partition("-")[2] or word}:
            if old.count(name) == 1 == new.count(name) and _is_fit(old.replace(name, "~"), new.replace(name, "~")):
                yield Wording(tuple(old.split(name)), tuple(new.split(name)))


_MANY = 3  # files for each that a rule must pass over, and hits for each that agrees
_NEAR = 12  # characters around a match, up to which a change is of the match itself


class LearntRule(NamedTuple):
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
        self._edits = word_diff(now, wanted) if now != wanted else []
        self._starts, self._ends = [edit.start for edit in self._edits], [edit.end for edit in self._edits]

    @cached_property
    def wordings(self) -> Counter[Wording]:
        return wordings(self.now, self._edits)

    def use(self, match: regex.Match[str], words: str) -> _Use:
        start, end, wanted = self._wanted(*match.span())
        if match[0] in [
            found[0] for found in match.re.finditer(wanted.replace(words, " ") if match[0] in words else wanted)
        ]:
            return _Use.KEPT
        if words not in wanted or (wanted.strip() and not words):
            return _Use.OTHER if end - start <= len(match[0]) + _NEAR else _Use.REWRITTEN
        start, end, wanted = self._wanted(*sentence_bounds(self.now, *match.span()))
        translated = match.re.sub(lambda found: words if found[0] == match[0] else found[0], self.now[start:end])
        return _Use.ENOUGH if translated == wanted else _Use.AGREES

    def _wanted(self, start: int, end: int) -> tuple[int, int, str]:
        """Widen a range to the edits that touch it, and return the range with its wanted text."""
        near = self._edits[bisect_left(self._ends, start) : bisect_right(self._starts, end)]
        start, end = min([start, *[edit.start for edit in near]]), max([end, *[edit.end for edit in near]])
        return start, end, edited_part(self.now, start, end, near)


def learn_rules(upstream: Mapping[str, str], texts: Mapping[str, str], wanted: Mapping[str, str]) -> list[LearntRule]:
    """Return rules in the order in which they apply. `texts` has every file, and `wanted` has the edited files."""
    if sum(text != texts[path] for path, text in wanted.items()) < 2:
        return []
    files = {path: _Text(upstream[path], text, wanted.get(path, text)) for path, text in texts.items()}
    rules: list[LearntRule] = []
    tries = limits.LEARNING_BYTES // (sum(map(len, texts.values())) + 1)
    tried: set[Wording] = set()
    while untried := [repeat for repeat in _repeated(files) if repeat[0] not in tried][: tries - len(tried)]:
        for wording, held in untried:
            tried.add(wording)
            if sum(wording in files[path].wordings for path in held) > 1 and (rule := _rule(wording, files)):
                rules.append(rule)
                files |= dict(_with_rule(rule, files))
    return rules


def _repeated(files: Mapping[str, _Text]) -> list[tuple[Wording, list[str]]]:
    """Return the wordings that several files have, with those files. The most frequent and the plainest come first."""
    held: dict[Wording, list[str]] = {}
    totals: Counter[Wording] = Counter()
    for path, text in files.items():
        totals.update(text.wordings)
        for wording in text.wordings:
            held.setdefault(wording, []).append(path)
    repeated = [pair for pair in held.items() if len(pair[1]) > 1]
    return sorted(repeated, key=lambda pair: (-totals[pair[0]], len(pair[0].old), len("".join(pair[0].old)), pair[0]))


def _rule(wording: Wording, files: Mapping[str, _Text]) -> LearntRule | None:
    pattern = regex.compile(wording.pattern(_contexts(wording, files)))
    uses = {
        path: Counter(text.use(match, match.expand(wording.replacement)) for match in pattern.finditer(text.now))
        for path, text in files.items()
        if wording.needle in text.now
    }
    made = [path for path, counts in uses.items() if wording in files[path].wordings and not counts[_Use.KEPT]]
    made = [path for path in made if pattern.search(files[path].upstream)]  # and not only words of another rule
    options: list[tuple[int, int, LearntRule]] = []
    for globs in _scopes(made) if len(made) > 1 else ():
        reached = list(filter(Globs(globs).matches, uses))
        passed = sorted(path for path in reached if uses[path][_Use.KEPT])
        total = sum((uses[path] for path in reached if path not in passed), Counter[_Use]())
        if len(made) >= _MANY * len(passed) and _is_worth_it(wording, total, len(made)):
            rule = LearntRule(wording, pattern.pattern, (*globs, *[f"!{escape(path)}" for path in passed]))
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
    """Tell whether a rule saves a delta, or is the port's usual word for a word of upstream's."""
    agreeing = uses[_Use.ENOUGH] + uses[_Use.AGREES]
    is_usual = agreeing > uses[_Use.OTHER] and agreeing * _MANY >= uses.total()
    is_term = bool(re.fullmatch(rf"\W*{WORD}\W*", wording.old[0])) and len(wording.old) == 1
    return is_usual and (uses[_Use.ENOUGH] > 1 or (is_term and (files >= _MANY or agreeing == uses.total())))


def _scopes(made: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield globs for files of the same types: everywhere, then in ever smaller folders that hold `made`, such as
    `tea-*`.
    """
    names = (path.rpartition("/")[2] for path in made)
    types = sorted({f"*.{escape(name.rpartition('.')[2])}" if "." in name else escape(name) for name in names})
    first, last = min(made), max(made)
    shared = first[: next((at for at, character in enumerate(first) if character != last[at]), len(first))]
    folders = ["", *[escape(shared[: match.start()]) for match in re.finditer("/", shared)]]
    family = re.fullmatch(r"(.*-)[^/-]*", shared)
    if family and all("/" in path[len(shared) :] for path in made):
        folders.append(f"{escape(family[1])}*")
    return (tuple(paths.join(folder, f"**/{name}") for name in types) for folder in folders)


def _with_rule(rule: LearntRule, files: Mapping[str, _Text]) -> Iterator[tuple[str, _Text]]:
    pattern, needle = regex.compile(rule.pattern), rule.wording.needle
    for path in Globs(tuple(rule.files)).select(sorted(path for path, text in files.items() if needle in text.now)):
        if (now := pattern.sub(rule.wording.replacement, files[path].now)) != files[path].now:
            yield path, _Text(files[path].upstream, now, files[path].wanted)
