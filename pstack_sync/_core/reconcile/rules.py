"""Rules, learnt from the edits that repeat across files."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, Flag, auto
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import regex

from pstack_sync._core.host import Rule
from pstack_sync._core.piisms import find_matches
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
        # A rule that adds words around its match passes over a match that has those words already.
        before, found, after = self.new[0].partition(first) if len(self.old) == 1 else ("", "", "")
        if found and (before or after):
            head, tail = (f"{head}(?<!{_literal(before)})", tail) if before else (head, f"{tail}(?!{_literal(after)})")
        words = r"(\w[\w-]*)".join(map(_literal, self.old))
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


def _literal(text: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text).replace("\n", r"\n")


def wordings(text: str, edits: Sequence[Edit]) -> dict[Wording, list[str]]:
    """Return every wording that may explain an edit, with the sentence of each such edit."""
    found: dict[Wording, list[str]] = {}
    for index, edit in enumerate(edits):
        old, explaining = text[edit.start : edit.end], set[Wording]()
        if is_line(text, edit.start, edit.end) and not edit.text and _is_fit(old[:-1], "") and _has_letters(old):
            explaining.add(Wording((old,), ("",)))
        for last in range(index, min(index + _RUN, len(edits))):
            if last > index and edits[last].start - edits[last - 1].end > 2 * PHRASE:
                break
            low = edits[index - 1].end if index else 0
            high = edits[last + 1].start if last + 1 < len(edits) else len(text)
            explaining.update(_in_context(text, edits[index : last + 1], low, high))
        sentence = text[slice(*sentence_bounds(text, edit.start, edit.end))] if explaining else ""
        for wording in explaining:
            found.setdefault(wording, []).append(sentence)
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
    if not (_is_fit(old, new) and _changes_a_word(old, new)):
        return ()
    return Wording((old,), (new,)), *_shapes(old, new), *_prefixes(old, new)


def _is_fit(old: str, new: str) -> bool:
    """Tell whether an edit may be a rule.

    No rule deletes one word, depends on a comma, or unbalances marks or brackets.
    """
    words = re.findall(WORD, old)
    is_short = "\n" not in old + new and len(old) <= _LONGEST and sum(map(len, words)) > 2
    is_bare = old == old.strip() and not (old[-1:] in ",.;:" and old[-1:] == new[-1:]) and old[:1] not in ",;:"
    is_paired = _unpaired(old) == _unpaired(new) and not old.count("`") % 2
    return is_short and is_bare and is_paired and (len(words) > 1 or bool(re.search(r"\w", new)))


_NUMBER = re.compile(
    r"\d[\d.,]*(?:st|nd|rd|th)?|(?:(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty"
    r"|(?:thir|four|for|fif|six|seven|eigh|nine)(?:teen|ty)|hundred|thousand|million|dozen|half|once|twice|thrice"
    r"|single|double|triple|both|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th)(?:-|$))+"
)


def _changes_a_word(old: str, new: str) -> bool:
    """Tell whether a word changes. A change of a number, of punctuation or of case says nothing about the next use."""
    before, after = (
        Counter(regex.findall(r"[\w.]*\w", text.casefold()) + regex.findall(WORD, text.casefold()))
        for text in (old, new)
    )
    removed, added = before - after, after - before
    counts = [any(_NUMBER.fullmatch(word) and word.isalpha() for word in side) for side in (removed, added)]
    numbers = [any(map(_NUMBER.fullmatch, side)) for side in (removed, added)]
    changed = [word for word in removed or (added if _has_letters(before) else ()) if not _NUMBER.fullmatch(word)]
    return _has_letters(changed) and not (any(counts) and all(numbers))


def _has_letters(words: Iterable[str]) -> bool:
    return any(character.isalpha() for word in words for character in word)


def _unpaired(text: str) -> list[int]:
    brackets = [text.count(left) - text.count(right) for left, right in ("()", "[]", "<>")]
    return brackets + [text.count(mark) % 2 for mark in ("`", "**", '"')]


def _shapes(old: str, new: str) -> Iterator[Wording]:
    """Yield the wording with a name left open, whole or after its first hyphen.

    A mark must lead into the name, as in `**name**`, since any word at all can follow a plain word.
    """
    for word in re.findall(r"\w[\w-]{2,}", old):
        for name in {word, word.partition("-")[2] or word}:
            is_marked = re.search(r"[^\w\s]\Z", old.partition(name)[0])
            is_kept = old.count(name) == 1 == new.count(name)
            if is_marked and is_kept and _is_fit(old.replace(name, "~"), new.replace(name, "~")):
                yield Wording(tuple(old.split(name)), tuple(new.split(name)))


def _prefixes(old: str, new: str) -> Iterator[Wording]:
    """Yield the wording that renames the prefix of an identifier, such as `OLD_` in `OLD_HOME`."""
    before, after = (re.split(r"(\w+)", text) for text in (old, new))
    differing = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
    if len(before) == len(after) and len(differing) == 1:
        was, now = (word.split("_") for word in differing[0])
        for kept in range(1, min(len(was), len(now))):
            prefixes = [f"{'_'.join(parts[:-kept])}_" for parts in (was, now)]
            if was[-kept:] == now[-kept:] and was[-kept - 1] != now[-kept - 1] and _has_letters(prefixes[:1]):
                yield Wording((prefixes[0], ""), (prefixes[1], ""))


_MANY = 3  # files for each that a rule must pass over, and hits for each that agrees
_TERM = 3  # words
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


class _Text:
    def __init__(self, upstream: str, now: str, wanted: str) -> None:
        self.upstream, self.now, self.wanted = upstream, now, wanted
        self._edits = word_diff(now, wanted) if now != wanted else []
        self._starts, self._ends = [edit.start for edit in self._edits], [edit.end for edit in self._edits]

    @cached_property
    def wordings(self) -> Mapping[Wording, Sequence[str]]:
        return wordings(self.now, self._edits)

    def use(self, match: regex.Match[str], words: str) -> _Use:
        start, end, wanted = self._wanted(*match.span())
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


def learn_rules(texts: Mapping[str, str], wanted: Mapping[str, str], flagged: Sequence[Rule] = ()) -> list[LearntRule]:
    """Return rules in the order in which they apply. `texts` has every file, and `wanted` has the edited files.

    No rule matches a wanted text, so the rules can follow the named deltas. Words that `flagged` rules match go first.
    """
    if sum(text != texts[path] for path, text in wanted.items()) < 2:
        return []
    files = {path: _Text(text, text, wanted.get(path, text)) for path, text in texts.items()}
    edited = [text.now for text in files.values() if text.now != text.wanted]
    terms = {text[match.start : match.end] for text in edited for match in find_matches(text, flagged)}
    rules: list[LearntRule] = []
    tries = limits.LEARNING_BYTES // (sum(map(len, texts.values())) + 1)
    tried: set[Wording] = set()
    while untried := [repeat for repeat in _repeated(files, terms) if repeat[0] not in tried][: tries - len(tried)]:
        for wording, held in untried:
            tried.add(wording)
            examples = [found for path in held if (found := files[path].wordings.get(wording))]
            is_flagged = _is_flagged(wording, terms)
            is_general = len(examples) > 1 and not _is_one_off(wording, examples, is_flagged)
            if is_general and (rule := _rule(wording, files, is_flagged)):
                rules.append(rule)
                files |= dict(_with_rule(rule, files))
    return rules


def _is_flagged(wording: Wording, terms: Collection[str]) -> bool:
    return len(wording.old) == 1 and any(wording.old[0].strip(marks) in terms for marks in ("`*/", "`*", "`*~/"))


def _is_one_off(wording: Wording, examples: Sequence[Sequence[str]], is_flagged: bool) -> bool:
    """Tell whether a wording rewords particular sentences, where a rule gives a term or a whole line another form."""
    sentences = {sentence.strip(" \n-*") for found in examples for sentence in found}
    old, new = ("NAME".join(side).split() for side in wording)
    if " ".join(old) in sentences:
        return False
    if len(sentences) == 1:  # several files repeat one sentence
        return not (len(wording.old) == len(old) == 1 and len(new) < _TERM)
    leans_on_a_particle = any(re.fullmatch(r"[a-z]{1,3}", word) for word in set(old) & set(new))
    is_term = len(old) < _TERM + len(wording.old) and len(new) < len(old) + _TERM
    return leans_on_a_particle or not (is_flagged or is_term)


def _repeated(files: Mapping[str, _Text], terms: Collection[str]) -> list[tuple[Wording, list[str]]]:
    """Return the wordings that several files have, with those files.

    The most frequent come first, and among equals the flagged and then the plainest.
    """
    held: dict[Wording, list[str]] = {}
    totals: Counter[Wording] = Counter()
    for path, text in files.items():
        for wording, sentences in text.wordings.items():
            held.setdefault(wording, []).append(path)
            totals[wording] += len(sentences)

    def rank(wording: Wording) -> tuple[int, bool, int, int, Wording]:
        return -totals[wording], not _is_flagged(wording, terms), len(wording.old), len("".join(wording.old)), wording

    return sorted([pair for pair in held.items() if len(pair[1]) > 1], key=lambda pair: rank(pair[0]))


def _rule(wording: Wording, files: Mapping[str, _Text], is_flagged: bool) -> LearntRule | None:
    pattern, needle = regex.compile(wording.pattern(_contexts(wording, files))), wording.needle
    keeping = [path for path, text in files.items() if needle in text.wanted and pattern.search(text.wanted)]
    others = {path: text for path, text in files.items() if needle in text.now and path not in keeping}
    # The pattern must find upstream's words, and not only the words of another rule.
    made = [path for path, text in others.items() if wording in text.wordings and pattern.search(text.upstream)]
    if len(made) < 2:
        return None
    uses = {
        path: Counter(text.use(match, match.expand(wording.replacement)) for match in pattern.finditer(text.now))
        for path, text in others.items()
    }
    options: list[tuple[int, int, LearntRule]] = []
    for globs in _scopes(made, wording):
        passed = sorted(filter(Globs(globs).matches, keeping))
        total = sum((uses[path] for path in filter(Globs(globs).matches, uses)), Counter[_Use]())
        is_rare = len(made) >= (1 if is_flagged else _MANY) * len(passed)
        if is_rare and _is_worth_it(wording, total, len(made), is_flagged):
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


def _is_worth_it(wording: Wording, uses: Counter[_Use], files: int, is_flagged: bool) -> bool:
    """Tell whether a rule saves a delta, or is the port's usual word for a word of upstream's."""
    agreeing = uses[_Use.ENOUGH] + uses[_Use.AGREES]
    is_usual = agreeing > uses[_Use.OTHER] and agreeing * _MANY >= uses.total()
    is_term = bool(re.fullmatch(rf"\W*{WORD}\W*", wording.old[0])) and len(wording.old) == 1
    if re.fullmatch(r"[a-z ]+", "".join(wording.old)) and not is_flagged:  # everyday words have other meanings too
        is_usual = is_usual and 3 * agreeing >= 2 * uses.total()
    is_settled = is_term and (files >= _MANY or agreeing == uses.total())
    return is_usual and (uses[_Use.ENOUGH] > 1 or is_flagged or is_settled)


def _scopes(made: Sequence[str], wording: Wording) -> Iterator[tuple[str, ...]]:
    """Yield globs for files of the same types: everywhere, then in ever smaller folders that hold `made`.

    A folder may be a family, such as `tea-*`. If the new words name one of the folders, the rule keeps to that folder.
    """
    names = (path.rpartition("/")[2] for path in made)
    types = sorted({f"*.{escape(name.rpartition('.')[2])}" if "." in name else escape(name) for name in names})
    first, last = min(made), max(made)
    shared = first[: next((at for at, character in enumerate(first) if character != last[at]), len(first))]
    folders = ["", *[escape(shared[: match.start()]) for match in re.finditer("/", shared)]]
    family = re.fullmatch(r"(.*-)[^/-]*", shared)
    if family and all("/" in path[len(shared) :] for path in made):
        folders.append(f"{escape(family[1])}*")
    added = set(re.findall(WORD, " ".join(wording.new))) - set(re.findall(WORD, " ".join(wording.old)))
    named = [at for at, folder in enumerate(folders) if folder.rpartition("/")[2] in added]
    return (tuple(paths.join(folder, f"**/{name}") for name in types) for folder in folders[max(named, default=0) :])


def _with_rule(rule: LearntRule, files: Mapping[str, _Text]) -> Iterator[tuple[str, _Text]]:
    pattern, needle = regex.compile(rule.pattern), rule.wording.needle
    for path in Globs(tuple(rule.files)).select(sorted(path for path, text in files.items() if needle in text.now)):
        if (now := pattern.sub(rule.wording.replacement, files[path].now)) != files[path].now:
            yield path, _Text(files[path].upstream, now, files[path].wanted)
