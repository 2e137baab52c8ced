"""`replace`: every match of a literal or a regex."""

import regex

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry, occurrences, typed
from pstack_sync._text.diff import PHRASE, joined, word_edits
from pstack_sync._text.edits import Edit
from pstack_sync._text.patterns import compile_pattern, matches
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree


class Replace(Delta):
    kind = "replace"

    def configure(self, entry: Entry, available: Tree) -> None:
        self.by = self.one_of("find", "regex")
        self.find = typed(entry, self.by)
        self.pattern = compile_pattern(self.find, self.where) if self.by == "regex" else None
        self.replacement = typed(entry, "with")
        self.count = entry.get("count")

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None:
            return NOTHING
        if self.pattern:
            edits = [Edit(*match.span(), self._expand(match)) for match in matches(self.pattern, text, self.where)]
        else:
            edits = [Edit(at, at + len(self.find), self.replacement) for at in occurrences(text, self.find)]
        return Effect(len(edits), tuple(edits)) if edits else NOTHING

    def carried(self, old: str, new: str) -> list[Edit]:
        """Only the words that differ, so that upstream's change to the rest of the anchor stays."""
        return joined(old, word_edits(old, new), PHRASE)

    def with_anchor(self, text: str) -> Entry:
        return {self.by: text}

    def with_count(self, count: int) -> Entry:
        return {"count": count}

    def with_other_result(self, word: str) -> Entry:
        return {"with": f"{word} {self.entry['with']}"}

    def _expand(self, match: regex.Match[str]) -> str:
        try:
            return match.expand(self.replacement)
        except (regex.error, IndexError) as error:
            raise ConfigError(
                f"{self.where}: with does not fit the regex: {error}. Write a backslash as \\\\."
            ) from None
