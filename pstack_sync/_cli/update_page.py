"""An update as lines for a terminal, and as the body of a pull request or an issue."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pstack_sync._cli.output import print_findings, print_notices, say
from pstack_sync._services.powers import NO_POWER_CHANGES
from pstack_sync._services.report.comment import Section, cell, finding_list, page, power_table, table
from pstack_sync._services.update.move import Status, UpdateResult, Way
from pstack_sync._text.safetext import fenced
from pstack_sync._values.findings import Code, Finding, plural

_DECISIONS = (Code.KEPT, Code.NEW_HIT, Code.RETIRED, Code.MOVED, Code.MERGED, Code.EXCLUDED_CHANGED)
# A terminal shows the notices of these codes last, if at all. Most of them repeat a file's status.
_ROUTINE = (Code.NEW_VOCABULARY, Code.COUNT, Code.EXCLUDED_CHANGED, Code.MOVED, Code.MERGED)
_MOST_ROWS, _MOST_NOTICES, _MOST_DETAIL, _WIDEST = 10, 8, 9, 160
_MERGEABLE = (Code.STALE_DELTA, Code.COUNT, Code.STALE_BASELINE, Code.STALE_ALLOW)


def story(result: UpdateResult) -> str:
    old, new = result.old_rev[:7], result.rev[:7]
    if result.way is Way.ABORT and result.old_rev != result.rev:
        return f"Aborting the merge of {old}."
    if result.way is Way.SETTLE:
        return f"From {old} to {new}."
    if result.old_rev == result.rev:
        return f"The pin is at {new} already."
    if result.findings and result.way is Way.CONTINUE and not result.upstream_files:  # it stopped before comparing
        return f"From {old} to {new}."
    if result.pins and not result.same_content:
        was, now = (rev[:7] if rev else "an unknown commit" for rev in result.pins)
        pin = f"stays at {now}" if was == now else f"goes from {was} to {now}: {plural(len(result.commits), 'commit')}"
        return f"The base goes from {old} to {new}: {plural(len(result.base_commits), 'commit')}. Upstream {pin}."
    if result.same_content:
        return f"{old} and {new} hold the same content in the vendored folders."
    lead = f"The source {result.source} goes from" if result.source else "From"
    files = plural(len(result.upstream_files), "file")
    return f"{lead} {old} to {new}: {plural(len(result.commits), 'commit')}, {files}."


def _outcome(result: UpdateResult) -> str:
    rev, files, found = result.rev[:7], plural(len(result.changes), "file"), plural(len(result.findings), "finding")
    if result.way is Way.SETTLE and not result.findings:
        left = len({notice.path for notice in result.notices if notice.code is Code.CONFLICT})
        done = f"{'Would settle' if result.dry_run else 'Settled'} {plural(len(result.settled), 'file')}."
        return (
            f"{done} Conflicts remain in {plural(left, 'file')}. Settle those, then run:"
            if left
            else f"{done} To finish, run:"
        )
    if result.open and result.dry_run:
        return f"Dry run: the merge would be open, with {found}. Nothing was written. To settle them, run:"
    if result.open:
        return f"The merge is open, with {found}. Edit the output or the deltas, then run:"
    if result.findings:
        return f"{plural(len(result.findings), 'question')} open. Nothing was written. Answer them, then run:"
    how = {Way.ASK: "No questions.", Way.ABORT: "Aborted."}.get(result.way, "Merged.")
    if result.dry_run:
        return f"{'' if result.way is Way.ABORT else 'No questions. '}Dry run: {files} would change."
    return f"{how} The {f'source {result.source}' if result.source else 'port'} is at {rev}: {files} changed."


def _commands(result: UpdateResult) -> list[str]:
    lines = [result.rerun or "", *_accept_hint(result)]
    if result.open and any(finding.code is Code.CONFLICT and finding.line for finding in result.findings):
        lines.append("# to take one side in a file, first: pstack-sync update --ours PATH [--always], or --theirs PATH")
    if result.open and not result.dry_run:
        lines.append("# or abort the merge: pstack-sync update --abort")
    elif result.way is Way.ASK and any(finding.code in _MERGEABLE for finding in result.findings):
        lines.append("# or add --merge, which rewrites the deltas and leaves any conflict in the text")
    return lines


def _accept_hint(result: UpdateResult) -> list[str]:
    codes = (Code.STALE_BASELINE, Code.NEW_HIT)
    ids = dict.fromkeys(finding.delta for finding in result.findings if finding.code in codes and finding.delta)
    options = " ".join(f"--accept {shlex.quote(name)}" for name in ids)
    return [f"# once you have read what these deltas hide or change, add: {options}"] if ids else []


def show(result: UpdateResult) -> None:
    """Print what needs a person first, and sum up the rest."""
    say([story(result), *_powers(result)])
    print_findings([_shortened(finding, result.open and not result.dry_run) for finding in result.findings])
    ranked = sorted(result.notices, key=_rank)
    print_notices([_shortened(notice, result.way is Way.SETTLE) for notice in ranked[:_MOST_NOTICES]])
    if rest := Counter(notice.code for notice in ranked[_MOST_NOTICES:]):
        say([f"More notices: {_tally(rest)}."])
    if rest or any(_shortened(finding) != finding for finding in (*result.findings, *ranked)):
        say(["--format md and --format json show each finding and notice in full."])
    say([*_files(result), *_commits(result), *_words(result), *closing(result)])


def _rank(notice: Finding) -> int:
    """Order notices by urgency. Backups of a person's edits come first, and then what does not ship."""
    order = (Code.SAVED, Code.KEPT, None, *_ROUTINE)
    return order.index(notice.code if notice.code in order else None)


def _shortened(finding: Finding, has_markers: bool = False) -> Finding:
    """Cut a finding's detail short. A conflict's texts are left out if the file has them between markers."""
    if not finding.detail or (has_markers and finding.code is Code.CONFLICT and finding.line):
        return replace(finding, detail=None)
    lines = [_clipped(line) for line in finding.detail.split("\n")]
    return replace(finding, detail="\n".join(_first(lines, _MOST_DETAIL)))


def _clipped(line: str) -> str:
    return line if len(line) <= _WIDEST else f"{line[:_WIDEST]}…"


def _first(lines: Sequence[str], most: int, indent: str = "") -> list[str]:
    return [*lines[:most], f"{indent}… and {len(lines) - most:,} more"] if len(lines) > most else list(lines)


def _tally(counts: Counter[Code] | Counter[Status]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _powers(result: UpdateResult) -> list[str]:
    rows = [
        _clipped(f"  {change}: {change.values}" if change.values else f"  {change}") for change in result.can_run or ()
    ]
    return ["What can run:", *_first(rows, _MOST_ROWS, "  ")] if rows else []


def _files(result: UpdateResult) -> list[str]:
    files = sorted(result.upstream_files, key=lambda file: list(Status).index(file.status))
    rows = [
        f"  {file.status:<11}{f'{file.moved_from} -> ' if file.moved_from else ''}{file.upstream} ({file.action})"
        for file in files
    ]
    return (
        [f"Files: {_tally(Counter(file.status for file in files))}.", *_first(rows, _MOST_ROWS, "  ")] if rows else []
    )


def _commits(result: UpdateResult) -> list[str]:
    rows = [f"  base {commit.id[:7]} {commit.subject}" for commit in result.base_commits]
    rows += [f"  {commit.id[:7]} {commit.subject}" for commit in result.commits]
    return ["Commits:", *_first(rows, _MOST_ROWS, "  ")] if rows else []


def _words(result: UpdateResult) -> list[str]:
    shown = result.words if result.dry_run else ()
    return [line for file in shown for line in (f"{file.path}:", *[f"    | {words}" for words in file.lines])]


def closing(result: UpdateResult) -> list[str]:
    commands = [f"  {line}" for line in _commands(result)] if result.rerun else []
    return [_outcome(result), *commands]


def markdown(result: UpdateResult) -> str:
    lead = [f"{cell(story(result))} {cell(_outcome(result))}"]
    sections = [Section(f"# Update to {result.rev[:7]}", lead)]
    if result.can_run is not None:
        sections.append(power_table(result.can_run, NO_POWER_CHANGES))
    if result.rerun:
        # The reader of an issue has a working copy of their own, in which no merge is open yet.
        first = [f"pstack-sync update {result.rev} --merge  # in any other clone, first"]
        commands = (first if result.open and not result.dry_run else []) + _commands(result)
        lead += ["", fenced("\n".join(commands)[:4000], "bash")]
        sections.append(finding_list("## Questions", result.findings))
    decided = sorted(
        (finding for finding in result.notices if finding.code in _DECISIONS),
        key=lambda finding: _DECISIONS.index(finding.code),
    )
    others = [notice for notice in result.notices if notice.code not in _DECISIONS]
    if decided:
        sections.append(finding_list("## What the merge decided", decided))
    if others:
        sections.append(finding_list("## Notices", others, quote=False))
    rows = [
        (file.upstream, f"moved from {file.moved_from}" if file.moved_from else file.action, file.meaning)
        for file in result.upstream_files
    ]
    sections.append(table("## Files", ["Upstream file", "Change", "For the port"], rows))
    of_base = [("The base's", result.base_commits)] if result.pins else []
    for whose, commits in (*of_base, ("Upstream's", result.commits)):
        sections.append(
            table(f"## {whose} commits", ["Commit", "Subject"], [(commit.id[:7], commit.subject) for commit in commits])
        )
    if words := [f"{cell(file.path)}\n\n{fenced(chr(10).join(file.lines), 'text')}\n" for file in result.words]:
        sections.append(Section("## Words that change in the output", rows=words))
    return page(sections)
