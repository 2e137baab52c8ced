"""`replace`: every match of a literal or a regex."""

import regex

from pstack_sync.deltas.base import NOTHING, Delta, Effect, Entry, occurrences, typed
from pstack_sync.patterns import compile_pattern, matches
from pstack_sync.values.edits import Edit
from pstack_sync.values.errors import ConfigError
from pstack_sync.values.files import File, Mode, Tree


class Replace(Delta):
    kind = "replace"

    def configure(self, entry: Entry, available: Tree) -> None:
        key = self.one_of("find", "regex")
        self.find = typed(entry, key)
        self.pattern = compile_pattern(self.find, self.where) if key == "regex" else None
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

    def _expand(self, match: regex.Match[str]) -> str:
        try:
            return match.expand(self.replacement)
        except (regex.error, IndexError) as error:
            raise ConfigError(
                f"{self.where}: with does not fit the regex: {error}. Write a backslash as \\\\."
            ) from None
