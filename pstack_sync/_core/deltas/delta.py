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
"""The start of a reason that the tool wrote, because the tool could not know the real reason."""

PURPOSES = ("host", "policy")

INTENT_KEYS = ("purpose", "on_change", "reason")
"""The keys that say why a delta exists and how a merge treats it. They change no output."""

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
    """The delta hides upstream text, which a person must accept."""
    edits_content: ClassVar[bool] = True
    """The delta acts on a file's bytes, so a later override voids the delta."""
    replaces_whole: ClassVar[bool] = False
    """The file's bytes become those of its source, `top`."""
    drops_files: ClassVar[bool] = False
    """The delta's files do not ship, wherever the delta stands in the order."""
    adds_files: ClassVar[bool] = False
    """The delta has no upstream file. The delta ships its `targets` at `path`, or declares what is `kept` by hand."""

    anchored: ClassVar[bool] = False
    """The delta only edits the text at its anchors, so any anchored delta with the same result can replace it."""

    by_shape = False
    """The delta finds its text by a pattern or a heading, and so claims more than today's words."""
    takes_every_match = False
    """The delta is a pattern with no count, so a new match in the delta's files is meant too."""
    needs: tuple[str, ...] = ()
    """Literals of which a text must hold one for the delta to act. Empty if there is no telling."""
    count: int | None = None
    path = ""
    top = ""
    kept = Globs()
    beside = Globs()
    """If set, the delta adds its files in the folder of each output file that these globs match."""
    template = False
    folder = ""
    new_name = ""
    """If set, the skill in the upstream `folder` ships in a folder of this name."""

    def __init__(self, entry: Entry, place: Place, available: Tree) -> None:
        self.id: str = entry["id"]
        self.reason: str = entry["reason"].strip()
        self.is_reviewed = not self.reason.startswith(UNREVIEWED)
        self.purpose: str = entry.get("purpose", "host")
        self.owns_passage = entry.get("on_change") == "keep"
        """A merge keeps upstream's changes out of the text that the delta replaces."""
        self.files = Globs(tuple(entry.get("files", ())))
        self.is_rule = self.files.has_wildcard()
        self.entry = entry = self.normalised(entry)
        self.place = place
        self.inherited = place.inherited
        self.is_fixed = self.is_rule or self.inherited
        """A merge applies a fixed delta to both of upstream's texts, and does not rewrite the delta."""
        self.where = f"{place}: {self.id}"
        self.copied: Tree = {}
        """The files that it copies, by path from the port's root."""
        self.configure(entry, available)
        self.seal()

    def seal(self) -> None:
        acting = {key: self.entry[key] for key in self.entry.keys() - {"id", *INTENT_KEYS}}
        copied = {path: file.fingerprint for path, file in self.copied.items()}
        self.digest = hashlib.sha256(json.dumps([acting, copied], sort_keys=True).encode()).hexdigest()[:16]
        self.identity = f"{self.digest} {self.id}"

    def normalised(self, entry: Entry) -> Entry:
        """Return the keys as the digest covers them."""
        return entry

    def declaration(self) -> Entry:
        """Return the keys as a maintainer would write them."""
        return self.entry

    def configure(self, entry: Entry, available: Tree) -> None:
        """Read the kind's own keys. `available` is everything under `deltas/`."""

    def on(self, path: str) -> "Delta":
        """Return the delta as it acts on one upstream file."""
        return self

    def must_change(self) -> list[str]:
        """Return the upstream files in which the delta is stale unless it changes them."""
        return self.files.named()

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        """Return the effect on one file.

        `text` is what earlier deltas left: LF text without a BOM, or None for other files.
        """
        return NOTHING

    def in_bulk(self, raw: str, text: str, most: int) -> tuple[int, str] | None:
        """Make over `most` edits without listing them.

        Return the hits and the new `raw`, or None if there are fewer edits.
        """
        return None

    def enforce_size(self, size: int) -> None:
        limits.enforce(size, limits.FILE_BYTES, "bytes", f"{self.where}: the result")

    def targets(self) -> dict[str, str]:
        """Return each output path that the delta adds, with the file under `deltas/` that is copied."""
        return {}

    def targets_beside(self, path: str, file: File) -> dict[str, str]:
        """Return the `targets` that one shipped file calls for."""
        return {}

    def holding(self, top: str, files: Tree) -> "Delta":
        """Return the delta with its hand-kept files turned into copies. `top` is the output that holds those files."""
        return self

    def content(self, source: str, facts: Facts) -> File:
        return self.copied[source]

    def found(self, text: str) -> list[tuple[int, int]]:
        """Return where the anchors match."""
        return [edit[:2] for edit in self.apply(File(b""), Mode.FILE, text).edits]

    def follows(self, old: str, new: str) -> bool:
        """Tell whether the delta needs no merge when `old` becomes `new`: it has no anchor, and hides nothing new."""
        return not self.edits_content

    def giving(self, text: str, wanted: str) -> "Delta | None":
        """Propose a delta with the same anchors that turns `text` into `wanted`. The caller must try the proposal."""
        return None

    def words_for(self, text: str, wanted: str) -> str | None:
        """Return the words that each edit would have to put in, to turn `text` into `wanted`."""
        edits = self.apply(File(b""), Mode.FILE, text).edits
        added = len(wanted) - len(text) + sum(edit.end - edit.start for edit in edits)
        return wanted[edits[0].start : edits[0].start + added // len(edits)] if edits and added >= 0 else None

    def changed(self, keys: Entry) -> "Delta":
        """Return the same delta with other values for these keys. None takes a key away."""
        entry = {key: value for key, value in {**self.declaration(), **keys}.items() if value is not None}
        return type(self)(entry, self.place, self.copied)

    def with_anchor(self, text: str) -> Entry | None:
        """Return keys that make the delta look for `text`, for the guards. None if the delta looks for nothing."""
        return {"files": text}

    def with_count(self, count: int) -> Entry | None:
        """Return keys that make the delta expect `count` hits, for the guards. None if the kind has no count."""
        return None

    def with_other_result(self, word: str) -> Entry | None:
        """Return keys that change the delta's result, for the guards. None if no key states the result."""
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
        """Return the file or folder that `from` names, and the files at or below that path."""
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
    """Return text from a declaration, with the line endings that deltas see. A BOM typed here is text."""
    return view(f" {entry[key]}")[1:]


def whole_lines(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"
