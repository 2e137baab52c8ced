"""Markdown that fits a pull-request comment, and says what was left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from pstack_sync._services.powers import PowerChange
from pstack_sync._text.safetext import fenced, markdown
from pstack_sync._values.findings import Finding

LIMIT = 65_536
_CELL = 500
_BLOCK = 4_000
_SMALL = 1_000
"""A section of this many bytes is cut last, whatever its rank."""


@dataclass
class Section:
    """`rows` may be cut short, from the end. All text in it is Markdown already."""

    title: str
    head: Sequence[str] = ()
    rows: Sequence[str] = ()
    folded: bool = False
    share: int = 1
    """How many times the room of another section it keeps, when the page is too long."""
    rank: int = 0
    """A section of a lower rank is cut down to its first rows before this section loses a row."""
    shown: int = field(init=False)

    def __post_init__(self) -> None:
        self.shown = len(self.rows)

    def text(self) -> str:
        body = [*self.head, *self.rows[: self.shown]]
        if self.shown < len(self.rows):
            left = len(self.rows) - self.shown
            body += ["", f"Left out to fit a comment: {left:,} of {len(self.rows):,}. `--format json` has them all."]
        if self.folded:
            body = ["<details><summary>Show</summary>", "", *body, "", "</details>"]
        return "\n".join([self.title, "", *body]).strip("\n")


def cell(value: object) -> str:
    text = str(value)
    return markdown(text if len(text) <= _CELL else f"{text[:_CELL]}… (cut short)")


def block(text: str, language: str) -> str:
    return fenced(text if len(text) <= _BLOCK else f"{text[:_BLOCK]}\n… (cut short)", language)


def table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[object]], lead: str = "", folded: bool = False
) -> Section:
    lines = [f"| {' | '.join(map(cell, row))} |" for row in rows]
    head = [f"| {' | '.join(columns)} |", "|" + "---|" * len(columns)] if lines else ["None."]
    return Section(title, [lead, "", *head] if lead else head, lines, folded and bool(lines))


def finding_list(title: str, findings: Sequence[Finding], quote: bool = True) -> Section:
    def entry(finding: Finding) -> str:
        parts = [
            f"**{finding.code}** {cell(finding.where())}: {cell(finding.message)} {cell(finding.hint or '')}".strip()
        ]
        for text, language in ((finding.detail, "text"), (finding.fix, "yaml")):
            if text and quote:
                parts.append(block(text, language))
        return "\n\n".join(parts) + "\n"

    return Section(title, rows=[entry(finding) for finding in findings])


def power_table(changes: Sequence[PowerChange], none: str, quote: bool = True) -> Section:
    """List what changed in what the package can run. `none` is said in place of an empty list."""
    rows = [
        (change.kind, change.action, change.path, change.name, change.values if quote else "") for change in changes
    ]
    listed = table("## What can run", ["What", "Change", "File", "Name", "Value"], rows)
    return replace(listed, rank=1) if rows else Section(listed.title, [none])


def page(sections: Sequence[Section]) -> str:
    """Join sections within the size limit. In one rank, the longest is cut first, and a folded one sooner."""
    for section in sections:
        section.shown = min(section.shown, LIMIT // 16)

    def size(text: str) -> int:
        return len(text.encode())  # never less than the characters, however GitHub counts them

    def weight(section: Section) -> float:
        return size(section.text()) * (4 if section.folded else 1) / section.share

    def urgency(section: Section) -> tuple[bool, int, float]:
        return size(section.text()) > _SMALL * min(section.share, 4), -section.rank, weight(section)

    while size(text := "\n\n".join(section.text() for section in sections) + "\n") > LIMIT:
        longest = max((section for section in sections if section.shown), key=urgency)
        longest.shown = longest.shown * 9 // 10
    return text
