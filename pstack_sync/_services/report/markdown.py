"""The parity report as Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from pstack_sync._services.report import wording
from pstack_sync._services.report.causes import ChangedFile
from pstack_sync._services.report.changes import Cause, Diff, Marks
from pstack_sync._services.report.comment import LIMIT, Section, block, cell, finding_list, page, power_table, table
from pstack_sync._services.report.model import CAVEAT, LOW_FIDELITY, FileRow, Report
from pstack_sync._services.report.since import Redeclared
from pstack_sync._services.report.wording import UNKNOWN, count, group_figures, headline, mechanism, sources, standing
from pstack_sync._text.diff import blocks
from pstack_sync._text.edits import line_bounds, lines
from pstack_sync._text.invisible import revealed
from pstack_sync._text.safetext import markdown
from pstack_sync._values.findings import Code, FileClass, plural

LEADING = 16
"""The share of the room for what a reviewer is asked to approve."""
_CONTEXT = 40
_FEWEST, _MOST = 40, 480
"""The characters of one side of a flagged change."""
_WORDS, _WORD = 250, 200
"""The most words of one side of a change, and the most characters of one word."""


def parity_markdown(report: Report, summary: bool = False) -> str:
    """Write the report. A summary has no passage of upstream's, and no row for each file or delta."""
    return page(list(_sections(report, summary)))


def _sections(report: Report, summary: bool) -> Iterator[Section]:
    yield Section("# Parity report", [f"**{cell(headline(report))}**"])
    if report.against is not None:
        comparison = report.since and report.since.comparison
        yield power_table((comparison and comparison.powers) or (), wording.no_power_changes(report), not summary)
    if report.findings:
        # The section after this one has a hand edit in full.
        brief = [
            replace(finding, detail=None) if finding.code is Code.EDITED else finding for finding in report.findings
        ]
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
    for pin in report.sources:
        yield table(f"## Source {cell(pin.name)}", ["What", "Value"], wording.about_source(report, pin))
    yield table(
        "## Files by class",
        ["Files", *FileClass, "overrides", "words kept", "words added"],
        [(group.name, *group_figures(report, group)) for group in (report.total, *report.plugins, *report.parts)],
        "Overrides are among the translated files. Words are counted in the upstream text files that ship.",
    )
    if report.rendered:
        yield from _fidelity(report, summary)
    if not report.ledger:
        yield Section("## Capabilities", [wording.NO_LEDGER])
    for title, held in report.ledger.items():
        rows = [
            (capability.feature, mechanism(capability), capability.status, capability.evidence) for capability in held
        ]
        yield table(f"## {title}", ["Cursor feature", "On this host", "Status", "Evidence"], rows)
    rows = [
        (row.delta.id, ", ".join(row.delta.files.patterns), count(report, row.total), row.delta.reason)
        for row in report.exclusions
    ]
    yield table("## Exclusions", ["Delta", "Files", "Count", "Reason"], rows)
    rows = [
        (", ".join(allowance.files.patterns), allowance.text, allowance.reason, str(allowance.place))
        for allowance in report.spec.allow
    ]
    yield table("## Allowances", ["Files", "Text", "Reason", "Declared"], rows)
    if report.unread:
        rows_of = [(notice.path, notice.message) for notice in report.unread]
        yield replace(table("## Not read", ["File", "Why"], rows_of, folded=len(rows_of) > 10), share=LEADING)
    if report.notices:
        yield finding_list("## Notices", report.notices, quote=False)
    if summary:
        yield Section("", ["This summary leaves out each delta and file. `pstack-sync parity-report` lists them."])
    else:
        yield from _inventory(report)


def _fidelity(report: Report, summary: bool) -> Iterator[Section]:
    sides = {} if summary else _flagged_sides(report.translations.values())
    rows_of = [(flag.path, flag.delta, flag.what, *sides.get(flag.change, ())) for flag in report.flags]
    columns = ["File", "Delta", "The edit", *([] if summary else ["Upstream", "Port"])]
    flagged = table("## Edits for a human to read", columns, dict.fromkeys(rows_of), folded=len(report.flags) > 10)
    # Beside a comparison these are old news, and the comparison's own flags come first.
    yield replace(flagged, rank=2) if report.against is None else replace(flagged, share=4 * LEADING)
    yield table(
        "## Deltas that remove most",
        ["Delta", "Words removed", "Words added", "Reason"],
        [(row.delta.id, row.words.removed, row.words.added, row.delta.reason) for row in report.most_removed],
    )
    deltas = {row.delta.id: row for row in report.deltas}
    rows = []
    for file in report.low_fidelity:
        # A delta of few files that removes much is the one that explains this file.
        own = sorted((deltas[name] for name in file.entry.deltas), key=lambda row: -row.words.removed / len(row.hits))
        reasons = " ".join(f"{row.delta.id}: {row.delta.reason}" for row in own[:2])
        rows.append((file.entry.path, file.words.percent if file.words else "", reasons))
    yield table(f"## Files that keep under {LOW_FIDELITY:.0%} of their words", ["File", "Kept", "Why"], rows)


def _inventory(report: Report) -> Iterator[Section]:
    if report.unreviewed:
        yield table(
            "## Unreviewed deltas, by group, the largest effect first",
            ["Reason", "Deltas", "Words removed and added", "Review it with"],
            [
                (
                    group.reason,
                    "a rule" if group.rule else len(group.deltas),
                    UNKNOWN if group.effect is None else group.effect,
                    group.command,
                )
                for group in report.review_groups
            ],
            folded=True,
        )
    own = [row for row in report.deltas if not row.delta.inherited]
    theirs = [row for row in report.deltas if row.delta.inherited]
    lists = {"The port's own deltas": own, "The base's deltas": theirs} if report.base else {"Every delta": own}
    for title, rows in lists.items():
        yield table(
            f"## {title}",
            ["Delta", "Kind", "Purpose", "Hits", "Declared", "Reason"],
            [
                (
                    row.delta.id,
                    row.delta.kind,
                    row.delta.purpose,
                    count(report, row.total),
                    row.delta.place,
                    row.delta.reason,
                )
                for row in rows
            ],
            folded=True,
        )
    # Identical files come last, so that they are the first to be left out.
    files = sorted(report.files, key=lambda row: row.entry.file_class is FileClass.IDENTICAL)
    yield table(
        "## Every file",
        ["File", "Class", "Kept", "Deltas"],
        [(row.entry.path, row.entry.file_class, _kept(row), ", ".join(row.entry.deltas)) for row in files],
        folded=True,
    )


def _kept(row: FileRow) -> str:
    return UNKNOWN if row.entry.file_class is FileClass.UNEXPLAINED else row.words.percent if row.words else ""


def since_sections(report: Report, summary: bool) -> Iterator[Section]:
    yield Section(f"## Since {cell(report.against)}", [f"- {cell(line)}" for line in wording.since_summary(report)])
    if not (comparison := report.since and report.since.comparison):
        return
    if flagged := [(file, change, change.risk) for file in comparison.files for change in file.changes if change.risk]:
        sides = {} if summary else _flagged_sides([file.diff for file in comparison.files if file.diff])
        columns = ["Place", "By", "The change", *([] if summary else ["Before", "After"])]
        listed_rows = [
            (
                f"{file.path}:{change.line}",
                wording.cause(change).removeprefix("by "),
                risk.what,
                *sides.get(change.id, ()),
            )
            for file, change, risk in flagged
        ]
        yield replace(table("## Flagged changes", columns, listed_rows), rank=2)
    if comparison.checks:
        rows = _declarations(comparison.checks, summary)
        yield Section("## Changes to the checks and settings", rows=rows, rank=1)
    if files := comparison.files:
        rows_of = [
            (file.path, wording.fate(file), ", ".join(file.causes) if file.diff else "unknown") for file in files
        ]
        listed = table("## Changed files", ["File", "What", "By"], rows_of, folded=len(files) > 20)
        listed.share = 2 * LEADING
        yield listed
    # What only upstream changed comes last, and so is the first to be left out.
    ordered = sorted(files, key=lambda file: (file.causes == [Cause.UPSTREAM], file.action in ("added", "removed")))
    words = [] if summary else [row for file in ordered for row in _of_a_file(file)]
    if words:
        yield Section("## Changed words", rows=words, share=LEADING)
    if comparison.deltas:
        yield Section("## Changes to the deltas", rows=_declarations(comparison.deltas, summary), share=LEADING // 2)


def _flagged_sides(diffs: Iterable[Diff]) -> dict[str, tuple[str, str]]:
    """Return both sides of each flagged change by its id, cut so short that all of them fit in half of the page."""
    flagged = [diff for diff in diffs if any(change.risk for change in diff.changes)]
    amount = sum(bool(change.risk) for diff in flagged for change in diff.changes)
    room, found = max(_FEWEST, min(_MOST, LIMIT // (5 * amount or 1) - _FEWEST)), {}
    for diff in flagged:
        old, new = diff.texts()
        for change in diff.changes:
            if change.risk:
                sides = change.flagged_sides(old, new)
                (before, after), shift = sides.whole, len(sides.left)
                found[change.id] = (
                    _around(before, shift, change.risk.old, room),
                    _around(after, shift, change.risk.new, room),
                )
    return found


def _around(text: str, shift: int, marks: Marks, room: int) -> str:
    """Cut a text down to `room` characters around the first word that raised its flag."""
    start = max(0, min(len(text) - room, (marks[0][0] + shift if marks else 0) - room // 3))
    return f"{'…' if start else ''}{text[start : start + room]}{'…' if start + room < len(text) else ''}"


def disk_section(on_disk: Mapping[str, Diff]) -> Section:
    rows = [row for path, diff in on_disk.items() for row in _headed(path, wording.state(diff), [*_bullets(diff)])]
    lead = "<del>Struck out</del> is what should be there, and <ins>underlined</ins> what is on disk."
    return Section("## On disk", [lead], rows, share=LEADING)


def _declarations(rows: Sequence[Redeclared], summary: bool) -> list[str]:
    def entry(row: Redeclared) -> str:
        # An allowance is named by its text, which is upstream's.
        name = "" if summary and row.topic == "allowance" else f" **{cell(row.name)}**"
        weakens = " **This weakens the checks.**" if row.weakens else ""
        head = f"{row.topic.capitalize()}{name} {row.action}, at {cell(row.place)}.{weakens}"
        parts = [" ".join([head, *map(cell, row.remarks)])]
        if not summary and row.before != row.after:
            parts.append(block("".join(_line_diff(*row.texts)), "diff"))
        return "\n\n".join(parts) + "\n"

    return [entry(row) for row in rows]


def _line_diff(old: str, new: str) -> Iterator[str]:
    before, after, at = lines(old), lines(new), 0
    for start, end, low, high in [*blocks(before, after), (len(before), len(before), 0, 0)]:
        for sign, part in ((" ", before[at:start]), ("-", before[start:end]), ("+", after[low:high])):
            yield from (f"{sign} {line}" for line in part)
        at = end


def _of_a_file(file: ChangedFile) -> list[str]:
    if file.diff is None:
        return []
    withheld = [
        f"- Upstream now has <del>{_shown_words(words)}</del>, which {cell(', '.join(deltas))} keeps out."
        for words, deltas in dict.fromkeys(passage[:2] for passage in file.withheld)
    ]
    return _headed(file.path, wording.fate(file), [*_bullets(file.diff), *withheld])


def _headed(path: str, what: str, rows: list[str]) -> list[str]:
    return [f"\n**{cell(path)}**: {cell(what)}\n\n{rows[0]}", *rows[1:]] if rows else []


def _bullets(diff: Diff) -> Iterator[str]:
    yield from (f"- {cell(remark)}" for remark in diff.remarks())
    old, new = diff.texts()
    for index, change in enumerate(diff.changes):
        # The context stops at the next change, whose new words would pass for unchanged ones.
        first = max(line_bounds(new, change.start, change.start)[0], diff.changes[index - 1].end if index else 0)
        last = diff.changes[index + 1].start if index + 1 < len(diff.changes) else len(new)
        before = new[max(first, change.start - _CONTEXT) : change.start]
        before = f"… {before.partition(' ')[2]}" if len(before) == _CONTEXT else before
        gone, come = old[change.old_start : change.old_end], new[change.start : change.end]
        after = (
            ""
            if (come or gone).endswith("\n")
            else new[change.end : min(last, change.end + _CONTEXT)].partition("\n")[0]
        )
        after = f"{after.rpartition(' ')[0]} …" if len(after) == _CONTEXT else after
        marked = " ".join(
            f"<{tag}>{_shown_words(side)}</{tag}>" for tag, side in (("del", gone), ("ins", come)) if side
        )
        if change.instead_of:
            marked += f" (upstream has <del>{_shown_words(change.instead_of)}</del>)"
        words = come or gone or " "
        left = " " if before.strip() and (before[-1].isspace() or words[0].isspace()) else ""
        right = " " if after.strip() and (after[0].isspace() or words[-1].isspace()) else ""
        label = ", ".join(filter(None, [f"Line {change.line}", wording.cause(change)]))
        flag = f", **{change.risk.what}**" if change.risk else ""
        yield f"- {cell(label)}{flag}: {markdown(before)}{left}{marked}{right}{markdown(after)}"


def _shown_words(text: str) -> str:
    plain = revealed(text).replace("\r\n", "\n").strip() or text.replace(" ", "·").replace("\t", "→")
    words = plain.replace("\n", " ¶ ").split()
    shown = [word if len(word) <= _WORD else f"{word[:_WORD]}… (cut short)" for word in words[:_WORDS]]
    left = len(words) - len(shown)
    return markdown(" ".join(shown) + (f" … ({plural(left, 'more word')} left out)" if left else ""))
