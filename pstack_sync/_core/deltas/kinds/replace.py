"""`replace`: every match of a literal or a regex."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry, typed
from pstack_sync._text.edits import Edit, each_occurrence, has_mixed_endings, onto_raw, splice, stored_as
from pstack_sync._text.patterns import Pattern, copied_length
from pstack_sync._values import limits
from pstack_sync._values.files import File, Mode, Tree

if TYPE_CHECKING:
    import regex

_WORDS_ONLY = r"(?:\\[b\W]|[^\\.*+?\[({|^$])*"
_SHORT = 16  # with a longer replacement, a regex could fill the memory before its result is measured


class Replace(Delta):
    kind = "replace"
    anchored = True

    def configure(self, entry: Entry, available: Tree) -> None:
        self.by = self.one_of("find", "regex")
        self.find = typed(entry, self.by)
        self.pattern = Pattern(self.find, self.where) if self.by == "regex" else None
        self.by_shape = bool(self.pattern) and not re.fullmatch(_WORDS_ONLY, self.find)
        self.needs = self.pattern.needs if self.pattern else (self.find,)
        self.replacement = typed(entry, "with")
        self.count = entry.get("count")
        self.takes_every_match = self.by_shape and not self.count

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None:
            return NOTHING
        if self.pattern:
            edits = tuple(self._expanded(self.pattern, found)) if (found := self.pattern.matches(text)) else ()
        else:
            edits = tuple(self._literal(text)) if self.find in text else ()
        return Effect(len(edits), edits) if edits else NOTHING

    def in_bulk(self, raw: str, text: str, most: int) -> tuple[int, str] | None:
        if self.pattern:
            return self._pattern_in_bulk(self.pattern, raw, text, most)
        if (hits := text.count(self.find)) <= most:
            return None
        self.enforce_size(len(text) + hits * (len(self.replacement) - len(self.find)))
        if has_mixed_endings(raw):
            return hits, splice(raw, onto_raw(raw, self._literal(text)))
        return hits, stored_as(raw, text.replace(self.find, self.replacement))

    def _pattern_in_bulk(self, pattern: Pattern, raw: str, text: str, most: int) -> tuple[int, str] | None:
        first = pattern.matches(text, most + 1)
        if len(first) <= most:
            return None
        if has_mixed_endings(raw) or len(self.replacement) > _SHORT:
            hits = pattern.count(text)
            return hits, splice(raw, onto_raw(raw, self._expanded(pattern, pattern.compiled.finditer(text))))
        next(self._expanded(pattern, first))  # for its error, if with does not fit
        result, hits = pattern.substitute(self.replacement, text)
        self.enforce_size(len(result))
        return hits, stored_as(raw, result)

    def giving(self, text: str, wanted: str) -> Delta | None:
        words = self.words_for(text, wanted)
        return None if words is None else self.changed({"with": words.replace("\\", "\\\\") if self.pattern else words})

    def with_anchor(self, text: str) -> Entry:
        return {self.by: text}

    def with_count(self, count: int) -> Entry:
        return {"count": count}

    def with_other_result(self, word: str) -> Entry:
        return {"with": f"{word} {self.entry['with']}"}

    def _literal(self, text: str) -> Iterator[Edit]:
        return (Edit(at, at + len(self.find), self.replacement) for at in each_occurrence(text, self.find))

    def _expanded(self, pattern: Pattern, found: "Iterable[regex.Match[str]]") -> Iterator[Edit]:
        size, copies = 0, self.replacement.count("\\")
        for match in found:
            if copies * len(match.string) > limits.FILE_BYTES:
                self.enforce_size(copied_length(match, self.replacement))
            words = pattern.expand(match, self.replacement)
            if (size := size + len(words)) > limits.FILE_BYTES:
                self.enforce_size(size)
            yield Edit(*match.span(), words)
