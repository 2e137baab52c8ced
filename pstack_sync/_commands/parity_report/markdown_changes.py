"""The Markdown of what changed: since another commit, and on disk."""

from collections.abc import Iterator, Mapping, Sequence

from pstack_sync._commands.parity_report import wording
from pstack_sync._commands.parity_report.against.declarations import Redeclared
from pstack_sync._commands.parity_report.against.files import ChangedFile
from pstack_sync._commands.parity_report.changes import Cause, Diff
from pstack_sync._commands.parity_report.model import Report
from pstack_sync._text.comment import Section, block, cell, table
from pstack_sync._text.diff import blocks
from pstack_sync._text.edits import line_bounds, lines, view
from pstack_sync._text.safetext import markdown
from pstack_sync._values.findings import plural

LEADING = 16
"""The share of the room for what a reviewer is asked to approve."""
_CONTEXT = 40
_WORDS, _WORD = 250, 200
"""The most words of one side of a change, and the most characters of one word."""


def since_sections(report: Report, summary: bool) -> Iterator[Section]:
    yield Section(f"## Since {cell(report.against)}", [f"- {cell(line)}" for line in wording.since_summary(report)])
    if not (comparison := report.since and report.since.comparison):
        return
    if comparison.checks:
        rows = _declarations(comparison.checks, summary)
        yield Section("## Changes to the checks and settings", rows=rows, share=4 * LEADING)
    if files := comparison.files:
        rows_of = [(it.path, wording.fate(it), ", ".join(it.causes) if it.diff else "unknown") for it in files]
        listed = table("## Changed files", ["File", "What", "By"], rows_of, folded=len(files) > 20)
        listed.share = 2 * LEADING
        yield listed
    # What only upstream changed comes last, and so is the first to be left out.
    ordered = sorted(files, key=lambda it: (it.causes == [Cause.UPSTREAM], it.action in ("added", "removed")))
    words = [] if summary else [row for it in ordered for row in _of_a_file(it)]
    if words:
        yield Section("## Changed words", rows=words, share=LEADING)
    if comparison.deltas:
        yield Section("## Changes to the deltas", rows=_declarations(comparison.deltas, summary), share=LEADING // 2)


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
        f"- Upstream now has <del>{_words(words)}</del>, which {cell(', '.join(deltas))} keeps out."
        for words, deltas in dict.fromkeys(it[:2] for it in file.withheld)
    ]
    return _headed(file.path, wording.fate(file), [*_bullets(file.diff), *withheld])


def _headed(path: str, what: str, rows: list[str]) -> list[str]:
    return [f"\n**{cell(path)}**: {cell(what)}\n\n{rows[0]}", *rows[1:]] if rows else []


def _bullets(diff: Diff) -> Iterator[str]:
    yield from (f"- {cell(remark)}" for remark in diff.remarks())
    old, new = diff.texts()
    for index, it in enumerate(diff.changes):
        # The context stops at the next change, whose new words would pass for unchanged ones.
        first = max(line_bounds(new, it.start, it.start)[0], diff.changes[index - 1].end if index else 0)
        last = diff.changes[index + 1].start if index + 1 < len(diff.changes) else len(new)
        before = new[max(first, it.start - _CONTEXT) : it.start]
        before = f"… {before.partition(' ')[2]}" if len(before) == _CONTEXT else before
        gone, come = old[it.old_start : it.old_end], new[it.start : it.end]
        after = "" if (come or gone).endswith("\n") else new[it.end : min(last, it.end + _CONTEXT)].partition("\n")[0]
        after = f"{after.rpartition(' ')[0]} …" if len(after) == _CONTEXT else after
        marked = " ".join(f"<{tag}>{_words(side)}</{tag}>" for tag, side in (("del", gone), ("ins", come)) if side)
        left = " " * bool(before.strip() and (before[-1].isspace() or (come or gone)[0].isspace()))
        right = " " * bool(after.strip() and (after[0].isspace() or (come or gone)[-1].isspace()))
        label = ", ".join(filter(None, [f"Line {it.line}", wording.cause(it)]))
        flag = f", **{it.risk.what}**" if it.risk else ""
        yield f"- {cell(label)}{flag}: {markdown(before)}{left}{marked}{right}{markdown(after)}"


def _words(text: str) -> str:
    words = (view(text).strip() or text.replace(" ", "·").replace("\t", "→")).replace("\n", " ¶ ").split()
    shown = [word if len(word) <= _WORD else f"{word[:_WORD]}… (cut short)" for word in words[:_WORDS]]
    left = len(words) - len(shown)
    return markdown(" ".join(shown) + (f" … ({plural(left, 'more word')} left out)" if left else ""))
