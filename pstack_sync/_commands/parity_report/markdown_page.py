"""The parity report as Markdown."""

from collections.abc import Iterator
from dataclasses import replace

from pstack_sync._commands.parity_report.figures import FileRow
from pstack_sync._commands.parity_report.markdown_changes import LEADING, disk_section, since_sections
from pstack_sync._commands.parity_report.model import CAVEAT, LOW_FIDELITY, Report
from pstack_sync._commands.parity_report.wording import (
    UNKNOWN,
    count,
    group_figures,
    headline,
    mechanism,
    sources,
    standing,
)
from pstack_sync._text.comment import Section, cell, finding_list, page, table
from pstack_sync._values.findings import Code, FileClass


def parity_markdown(report: Report, summary: bool = False) -> str:
    """A summary has no passage of upstream's, and no row for each file or delta."""
    return page(list(_sections(report, summary)))


def _sections(report: Report, summary: bool) -> Iterator[Section]:
    yield Section("# Parity report", [f"**{cell(headline(report))}**"])
    if report.findings:
        # The section after this one has a hand edit in full.
        brief = [replace(it, detail=None) if it.code is Code.EDITED else it for it in report.findings]
        yield replace(finding_list("## Findings", brief, quote=not summary), share=LEADING)
    if report.on_disk and not summary:
        yield disk_section(report.on_disk)
    if report.piism_findings and not summary:
        listed = finding_list("## Findings of check-piisms", report.piism_findings)
        yield replace(listed, folded=len(report.piism_findings) > 10, share=LEADING // 2)
    if report.against is not None:
        yield from since_sections(report, summary)
    yield Section("## In short", [*[f"- {cell(line)}" for line in standing(report)], "", CAVEAT])
    yield table("## Sources", ["What", "Version"], sources(report))
    yield table(
        "## Files by class",
        ["Files", *FileClass, "overrides", "words kept", "words added"],
        [(it.name, *group_figures(report, it)) for it in (report.total, *report.plugins, *report.parts)],
        "Overrides are among the translated files. Words are counted in the upstream text files that ship.",
    )
    if report.rendered:
        yield from _fidelity(report, summary)
    for title, held in report.ledger.items():
        rows = [(it.feature, mechanism(it), it.status, it.evidence) for it in held]
        yield table(f"## {title}", ["Cursor feature", "On this host", "Status", "Evidence"], rows)
    rows = [
        (row.delta.id, ", ".join(row.delta.files.patterns), count(report, row.total), row.delta.reason)
        for row in report.exclusions
    ]
    yield table("## Exclusions", ["Delta", "Files", "Count", "Reason"], rows)
    rows = [(", ".join(it.files.patterns), it.text, it.reason, str(it.place)) for it in report.spec.allow]
    yield table("## Allowances", ["Files", "Text", "Reason", "Declared"], rows)
    if report.notices:
        yield finding_list("## Notices", report.notices, quote=False)
    if summary:
        yield Section("", ["This summary leaves out each delta and file. `pstack-sync parity-report` lists them."])
    else:
        yield from _inventory(report)


def _fidelity(report: Report, summary: bool) -> Iterator[Section]:
    yield table(
        "## Edits for a human to read",
        ["File", "Delta", "The edit", *([] if summary else ["Upstream", "Port"])],
        dict.fromkeys((it.path, it.delta, it.what, *([] if summary else [it.old, it.new])) for it in report.flags),
        folded=len(report.flags) > 10,
    )
    yield table(
        "## Deltas that remove most",
        ["Delta", "Words removed", "Words added", "Reason"],
        [(row.delta.id, row.words.removed, row.words.added, row.delta.reason) for row in report.most_removed],
    )
    deltas = {row.delta.id: row for row in report.deltas}
    rows = []
    for file in report.low_fidelity:
        # A delta of few files that removes much is the one that explains this file.
        own = sorted((deltas[it] for it in file.entry.deltas), key=lambda row: -row.words.removed / len(row.hits))
        reasons = " ".join(f"{row.delta.id}: {row.delta.reason}" for row in own[:2])
        rows.append((file.entry.path, file.words.percent if file.words else "", reasons))
    yield table(f"## Files that keep under {LOW_FIDELITY:.0%} of their words", ["File", "Kept", "Why"], rows)


def _inventory(report: Report) -> Iterator[Section]:
    if report.unreviewed:
        yield table(
            "## Unreviewed deltas, the largest effect first",
            ["Delta", "Words removed and added", "Write its reason at"],
            [
                (name, UNKNOWN if it.effect is None else it.effect, it.reason_at)
                for name, it in report.unreviewed.items()
            ],
            folded=True,
        )
    own = [it for it in report.deltas if not it.delta.inherited]
    theirs = [it for it in report.deltas if it.delta.inherited]
    lists = {"The port's own deltas": own, "The base's deltas": theirs} if report.base else {"Every delta": own}
    for title, rows in lists.items():
        yield table(
            f"## {title}",
            ["Delta", "Kind", "Purpose", "Hits", "Declared", "Reason"],
            [
                (it.delta.id, it.delta.kind, it.delta.purpose, count(report, it.total), it.delta.place, it.delta.reason)
                for it in rows
            ],
            folded=True,
        )
    # Identical files come last, so that they are the first to be left out.
    files = sorted(report.files, key=lambda row: row.entry.file_class is FileClass.IDENTICAL)
    yield table(
        "## Every file",
        ["File", "Class", "Kept", "Deltas"],
        [(it.entry.path, it.entry.file_class, _kept(it), ", ".join(it.entry.deltas)) for it in files],
        folded=True,
    )


def _kept(row: FileRow) -> str:
    return UNKNOWN if row.entry.file_class is FileClass.UNEXPLAINED else row.words.percent if row.words else ""
