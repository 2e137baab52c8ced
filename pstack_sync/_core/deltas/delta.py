"""What every delta has, and the questions that each kind of delta answers."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from pstack_sync._text.edits import Edit, view
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.findings import Code, Finding, Place
from pstack_sync._values.globs import Globs

Entry = Mapping[str, Any]
"""A declaration that has passed its schema."""

Facts = Callable[[], Mapping[str, str]]
"""What a template may ask for."""

UNREVIEWED = "REVIEW:"
"""Starts a reason that a tool wrote in place of one that it could not know."""

WHY, HOST_WORDS = "SAY WHY", "THE HOST'S WORDS"
"""What a proposal leaves for the maintainer to fill in."""


class Misfit(NamedTuple):
    """Why a delta cannot apply to a file. `problem` continues a sentence that starts with the delta's id."""

    code: Code
    problem: str
    advice: str


class Effect(NamedTuple):
    """What one delta does to one file."""

    hits: int = 0
    edits: tuple[Edit, ...] = ()
    data: bytes | None = None
    mode: Mode | None = None
    hides: str | None = None
    """The hash of the upstream text that vanishes, for the baseline."""
    misfit: Misfit | None = None


NOTHING = Effect()


class Delta:
    """Treat as immutable. The answers here fit a kind that edits text, which needs only `configure` and `apply`."""

    kind: ClassVar[str]
    baselined: ClassVar[bool] = False
    """It hides upstream text, which someone must accept."""
    edits_content: ClassVar[bool] = True
    """It acts on a file's bytes, so it is void once they are replaced whole."""
    replaces_whole: ClassVar[bool] = False
    """The file's bytes become those of its source, `top`."""
    drops_files: ClassVar[bool] = False
    """Its files do not ship. That holds wherever it stands among the deltas."""
    adds_files: ClassVar[bool] = False
    """It has no upstream file. It ships its `targets` at `path`, or declares what is `kept` by hand."""

    anchored: ClassVar[bool] = False
    """It only edits the text at its anchors, so any other such delta that gives the same text can stand in."""

    by_shape = False
    """It finds its text by a pattern or a heading, and so says more than the words that it changes today."""
    takes_every_match = False
    """It is a pattern with no count, so a new match in one of its files is meant too."""
    needs: tuple[str, ...] = ()
    """It does nothing to a text that holds none of these literals. Empty if there is no telling."""
    count: int | None = None
    path = ""
    top = ""
    kept = Globs()
    template = False

    def __init__(self, entry: Entry, place: Place, available: Tree) -> None:
        self.id: str = entry["id"]
        self.reason: str = entry["reason"].strip()
        self.is_reviewed = not self.reason.startswith(UNREVIEWED)
        self.purpose: str = entry.get("purpose", "host")
        self.files = Globs(tuple(entry.get("files", ())))
        self.is_rule = self.files.has_wildcard()
        self.entry = entry = self.normalised(entry)
        self.place = place
        self.inherited = place.inherited
        self.is_fixed = self.is_rule or self.inherited
        """A merge applies it to both of upstream's texts, and does not rewrite it."""
        self.where = f"{place}: {self.id}"
        self.copied: Tree = {}
        """The files that it copies, by path from the port's root."""
        self.configure(entry, available)
        self.seal()

    def seal(self) -> None:
        acting = {key: self.entry[key] for key in self.entry.keys() - {"id", "reason", "purpose"}}
        copied = {path: file.fingerprint for path, file in self.copied.items()}
        self.digest = hashlib.sha256(json.dumps([acting, copied], sort_keys=True).encode()).hexdigest()[:16]
        self.identity = f"{self.digest} {self.id}"

    def normalised(self, entry: Entry) -> Entry:
        """The keys as the digest covers them."""
        return entry

    def declaration(self) -> Entry:
        """The keys as a maintainer would write them."""
        return self.entry

    def configure(self, entry: Entry, available: Tree) -> None:
        """`available` is everything under `deltas/`."""

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        """`mode` and `text` are what earlier deltas left: LF text without a BOM, or None if it is not text."""
        return NOTHING

    def in_bulk(self, raw: str, text: str, most: int) -> tuple[int, str] | None:
        """In place of `apply`, if it has over `most` edits: its hits, and what `raw`, seen as `text`, becomes."""
        return None

    def enforce_size(self, size: int) -> None:
        limits.enforce(size, limits.FILE_BYTES, "bytes", f"{self.where}: the result")

    def targets(self) -> dict[str, str]:
        """Each output path that it adds, with its source."""
        return {}

    def holding(self, top: str, files: Tree) -> "Delta":
        """The same, but copying the files that it keeps by hand. `top` is the output in which they are."""
        return self

    def content(self, source: str, facts: Facts) -> File:
        return self.copied[source]

    def found(self, text: str) -> list[tuple[int, int]]:
        """Where its anchors match."""
        return [edit[:2] for edit in self.apply(File(b""), Mode.FILE, text).edits]

    def follows(self, old: str, new: str) -> bool:
        """Whether it needs no merge when `old` becomes `new`: it has no anchor, and hides only what it did."""
        return not self.edits_content

    def giving(self, text: str, wanted: str) -> "Delta | None":
        """One like it, with the same anchors, that may make `wanted` of `text`. The caller tries it."""
        return None

    def words_for(self, text: str, wanted: str) -> str | None:
        """What each of its edits would have to put in."""
        edits = self.apply(File(b""), Mode.FILE, text).edits
        added = len(wanted) - len(text) + sum(edit.end - edit.start for edit in edits)
        return wanted[edits[0].start : edits[0].start + added // len(edits)] if edits and added >= 0 else None

    def changed(self, keys: Entry) -> "Delta":
        """The same delta with other values for these keys. None takes a key away."""
        entry = {key: value for key, value in {**self.declaration(), **keys}.items() if value is not None}
        return type(self)(entry, self.place, self.copied)

    def with_anchor(self, text: str) -> Entry | None:
        """For the guards: the keys with which it looks for `text` instead. None if it looks for nothing."""
        return {"files": text}

    def with_count(self, count: int) -> Entry | None:
        """For the guards: the keys with which it expects `count` hits. None if it cannot expect any."""
        return None

    def with_other_result(self, word: str) -> Entry | None:
        """For the guards: keys with which it gives something else. None if no key says what it gives."""
        return None

    def finding(self, code: Code, path: str | None, problem: str, advice: str = "") -> Finding:
        """Report on this delta. `problem` continues a sentence that starts with the id."""
        return Finding.of(code, path, f"{self.id} {problem}", advice, self.place, delta=self.id)

    def one_of(self, *keys: str) -> str:
        given = [key for key in keys if key in self.entry]
        if len(given) != 1:
            raise ConfigError(f"{self.where} needs exactly one of {' and '.join(keys)}.")
        return given[0]

    def source(self, available: Tree) -> tuple[str, Tree]:
        """The file or folder that `from` names, and the files at or below it."""
        name = self.entry["from"].removeprefix("./").removeprefix(f"{paths.DELTAS}/").removesuffix("/")
        top = paths.join(f"{paths.BASE}/{paths.DELTAS}" if self.inherited else paths.DELTAS, name)
        if not paths.is_safe(name):
            raise ConfigError(f"{self.where}: from reaches outside deltas/. Put the source in deltas/files/.")
        for path in (top, *paths.parents(top)):
            self._refuse_link(path, available.get(path))
        found = {path: file for path, file in available.items() if paths.within(path, top)}
        for path, file in found.items():
            self._refuse_link(path, file)
        if not found:
            raise ConfigError(f"{self.where}: {top} does not exist. from is a path under deltas/.")
        return top, found

    def _refuse_link(self, path: str, file: File | None) -> None:
        if file and not file.mode.regular:
            raise ConfigError(f"{self.where}: {path} is {file.mode.noun}. Put the file itself there.")


def typed(entry: Mapping[str, Any], key: str) -> str:
    """Text from a declaration, with the line endings that deltas see. A BOM typed here is text."""
    return view(f" {entry[key]}")[1:]


def whole_lines(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"
