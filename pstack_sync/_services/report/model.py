"""The parity report as values. Every format is drawn from these values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from pstack_sync._core.deltas.delta import UNREVIEWED, Delta
from pstack_sync._core.proof import Source
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import NOT_OBSERVED, Capability, Spec
from pstack_sync._core.verify import ClassifiedFile
from pstack_sync._services.groups import ReviewGroup
from pstack_sync._services.report.changes import Diff
from pstack_sync._values.findings import Finding, Place, envelope
from pstack_sync._values.urls import redact

if TYPE_CHECKING:
    from pstack_sync._services.report.since import Comparison


@dataclass(frozen=True)
class Words:
    upstream: int = 0
    removed: int = 0
    added: int = 0

    def __add__(self, other: "Words") -> "Words":
        return Words(self.upstream + other.upstream, self.removed + other.removed, self.added + other.added)

    @property
    def kept(self) -> float:
        return 1 - self.removed / self.upstream if self.upstream else 1.0

    @property
    def percent(self) -> str:
        """Rounded down, so that 100% means that nothing is lost."""
        return f"{(self.upstream - self.removed) * 1000 // self.upstream / 10 if self.upstream else 100:g}%"

    def as_json(self) -> dict[str, float]:
        return vars(self) | {"kept": self.kept}


@dataclass(frozen=True)
class FileRow:
    entry: ClassifiedFile
    words: Words | None
    override: bool


@dataclass(frozen=True)
class DeltaRow:
    delta: Delta
    hits: Mapping[str, int]
    words: Words

    @property
    def total(self) -> int:
        return sum(self.hits.values())

    def as_json(self) -> dict[str, object]:
        keys = {key: getattr(self.delta, key) for key in ("id", "kind", "purpose", "reason")}
        counted = {"hits": self.total, "words_removed": self.words.removed, "words_added": self.words.added}
        return (
            keys
            | {"owner": self.delta.place.owner, "declared": str(self.delta.place), "files": dict(self.hits)}
            | counted
        )


@dataclass(frozen=True)
class Group:
    """The files of one plugin or of one part, such as the skills."""

    name: str
    counts: Mapping[str, int]
    overrides: int
    words: Words

    def as_json(self) -> dict[str, object]:
        return {"name": self.name, "counts": self.counts, "overrides": self.overrides, "words": self.words.as_json()}


class Unreviewed(NamedTuple):
    effect: int | None
    """The words that the delta removes and adds, including the words of whole files."""
    reason_at: Place
    group: str


CAVEAT = (
    "Text parity is not behaviour parity. This report shows that every file is upstream's or differs as declared. "
    "It does not show that a model follows the text the same way on another host."
)
LOW_FIDELITY = 0.8


@dataclass(frozen=True)
class Flag:
    """A change that may have changed the meaning."""

    path: str
    delta: str
    what: str
    old: str
    new: str
    change: str = ""
    """Its id."""


@dataclass(frozen=True)
class Since:
    """What changed since another commit: by the two locks, and in full."""

    ref: str
    pin: tuple[str | None, str] | None
    classes: Sequence[tuple[str, str | None, str | None]]
    rewritten: Sequence[str]
    deltas: Mapping[str, Sequence[str]]
    """The ids that were added, changed and removed."""
    comparison: "Comparison | None" = None
    is_behind: bool | None = False
    """Whether `ref` has newer commits, so that the comparison starts at the merge base. None if git knows no base."""

    def as_json(self) -> dict[str, object]:
        return {
            "ref": self.ref,
            "pin": dict(zip(("from", "to"), self.pin, strict=True)) if self.pin else None,
            "classes": [dict(zip(("path", "from", "to"), row, strict=True)) for row in self.classes],
            "rewritten": self.rewritten,
            "deltas": self.deltas,
        } | (self.comparison.as_json() if self.comparison else {})


@dataclass(frozen=True)
class Report:
    spec: Spec
    findings: Sequence[Finding]
    notices: Sequence[Finding]
    versions: Mapping[str, str]
    total: Group
    plugins: Sequence[Group]
    sources: Mapping[Source, Group]
    """The files of each named source."""
    parts: Sequence[Group]
    files: Sequence[FileRow]
    deltas: Sequence[DeltaRow]
    flags: Sequence[Flag]
    piisms: int | None
    since: Since | None
    rendered: Rendered | None = field(repr=False)
    """None if the snapshot is not authentic. Every figure that comes from the render is then unknown."""
    translations: Mapping[str, Diff] = field(default_factory=dict, repr=False)
    """Each translated or Pi-only file against upstream."""
    on_disk: Mapping[str, Diff] = field(default_factory=dict, repr=False)
    """Each file that fails, from the rendered text to the text on disk."""
    piism_findings: Sequence[Finding] = ()
    unreviewed: Mapping[str, Unreviewed] = field(default_factory=dict)
    review_groups: Sequence[ReviewGroup] = ()
    against: str | None = None
    unread: Sequence[Finding] = ()
    """The notices about the files that check-piisms or the report could not read."""

    @property
    def verdict(self) -> str:
        """`failed` goes with the findings. `blocked` is for what only check-piisms finds."""
        return "failed" if self.findings else "passed" if self.piisms == 0 else "blocked"

    @property
    def url(self) -> str:
        return redact(self.spec.upstream.url)

    @property
    def delta_counts(self) -> dict[str, int]:
        deltas = self.spec.deltas
        counts = {purpose: sum(delta.purpose == purpose for delta in deltas) for purpose in ("host", "policy")}
        return counts | {"unreviewed": sum(delta.reason.startswith(UNREVIEWED) for delta in self.spec.own())}

    @property
    def base(self) -> dict[str, Any] | None:
        spec = self.spec
        if not spec.extends:
            return None
        return {
            "url": redact(spec.followed.url),
            "commit": spec.followed.rev,
            "inherited": len(spec.deltas) - len(spec.own()),
            "dropped": list(spec.top.drop),
            "replaced": sorted(spec.base_ids().intersection(delta.id for delta in spec.own())),
        }

    @property
    def most_removed(self) -> list[DeltaRow]:
        return sorted((row for row in self.deltas if row.words.removed), key=lambda row: -row.words.removed)[:10]

    @property
    def low_fidelity(self) -> list[FileRow]:
        return [row for row in self.files if row.words and row.words.kept < LOW_FIDELITY]

    @property
    def exclusions(self) -> list[DeltaRow]:
        return [row for row in self.deltas if row.delta.drops_files]

    @property
    def ledger(self) -> dict[str, list[Capability]]:
        """The capabilities in three lists. Empty for a port with no ledger, of which nothing is known."""
        if not (held := self.spec.capabilities):
            return {}
        unproven = {found.declared for found in self.findings}
        return {
            "Native translations": [capability for capability in held if capability.status != "host difference"],
            "Remaining host differences": [capability for capability in held if capability.status == "host difference"],
            "Open evidence": [
                capability for capability in held if capability.evidence == NOT_OBSERVED or capability.place in unproven
            ],
        }

    def as_json(self) -> dict[str, Any]:
        spec = self.spec
        document = envelope(self.findings, (*self.notices, *self.unread)) | {
            "ok": self.verdict == "passed",
            "verdict": self.verdict,
            "against": self.since.as_json() if self.since else None,
            "caveat": CAVEAT,
            "sources": {
                "url": self.url,
                "commit": spec.upstream.rev,
                "versions": self.versions,
                "hosts": spec.tested_with,
                **({"named": [_of_source(*pair) for pair in self.sources.items()]} if self.sources else {}),
            },
            "base": self.base,
            "counts": self.total.counts,
            "overrides": self.total.overrides,
            "delta_counts": self.delta_counts,
            "piisms": self.piisms,
            "piism_findings": None if self.piisms is None else [finding.as_json() for finding in self.piism_findings],
            "on_disk": [{"path": path} | diff.as_json() for path, diff in self.on_disk.items()],
            "unreviewed": [
                {"id": name, "effect": row.effect, "reason_at": str(row.reason_at), "group": row.group}
                for name, row in self.unreviewed.items()
            ],
            "groups": [
                {key: value for key, value in group.as_json().items() if key != "changes"}
                for group in self.review_groups
            ],
            "fidelity": self.total.words.as_json(),
            "plugins": [group.as_json() for group in self.plugins],
            "parts": [group.as_json() for group in self.parts],
            "flags": [vars(flag) for flag in self.flags],
            "most_removed": [row.delta.id for row in self.most_removed],
            "capabilities": [
                capability._asdict() | {"place": str(capability.place)} for capability in spec.capabilities
            ],
            "deltas": [row.as_json() for row in self.deltas],
            "allowances": [
                allowance._asdict() | {"files": allowance.files.patterns, "place": str(allowance.place)}
                for allowance in spec.allow
            ],
            "files": [
                row.entry.as_json() | {"override": row.override, "words": row.words.as_json() if row.words else None}
                for row in self.files
            ],
        }
        return document if self.rendered else _without_figures(document)


def _of_source(pin: Source, files: Group) -> dict[str, object]:
    return {**files.as_json(), "url": redact(pin.url), "commit": pin.rev, "paths": pin.paths}


def _without_figures(document: dict[str, Any]) -> dict[str, Any]:
    """Return the same shape, with null for what only a render can tell."""
    for group in (*document["plugins"], *document["parts"], *document["sources"].get("named", ())):
        group |= {"overrides": None, "words": dict.fromkeys(group["words"])}
    for row in document["deltas"]:
        row |= dict.fromkeys(("hits", "words_removed", "words_added"))
    return document | {"overrides": None, "fidelity": dict.fromkeys(document["fidelity"])}
