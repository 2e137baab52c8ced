"""An update as lines for a terminal, and as the body of a pull request or an issue."""

import shlex
from collections.abc import Sequence

from pstack_sync.cli.pages.comment import Section, cell, finding_list, page, table
from pstack_sync.update import Updated
from pstack_sync.values.findings import Code, plural
from pstack_sync.values.safetext import fenced


def rerun_command(updated: Updated, options: Sequence[str]) -> str:
    return shlex.join(["pstack-sync", "update", updated.new, *options])


def _story(updated: Updated) -> str:
    old, new = updated.old[:7], updated.new[:7]
    if updated.old == updated.new:
        return f"The pin is at {new} already."
    if updated.same_content:
        return f"{old} and {new} hold the same content in the vendored folders."
    return f"From {old} to {new}: {plural(len(updated.commits), 'commit')}, {plural(len(updated.files), 'file')}."


def _outcome(updated: Updated, dry_run: bool) -> str:
    if updated.plan.findings:
        return f"{plural(len(updated.plan.findings), 'question')} open. Nothing was written. Answer them, then run:"
    if dry_run:
        return f"No questions. Dry run: {plural(len(updated.plan.changes), 'file')} would change."
    return f"No questions. The port is at {updated.new[:7]}: {plural(len(updated.plan.changes), 'file')} changed."


def _accept_hint(updated: Updated) -> list[str]:
    ids = dict.fromkeys(it.delta for it in updated.plan.findings if it.code is Code.STALE_BASELINE and it.delta)
    options = " ".join(f"--accept {shlex.quote(it)}" for it in ids)
    return [f"# once you have read what they hide, add: {options}"] if ids else []


def opening_lines(updated: Updated) -> list[str]:
    lines = [_story(updated), *[f"  {commit.id[:7]} {commit.subject}" for commit in updated.commits]]
    for file in updated.files:
        origin = f"{file.moved_from} -> " if file.moved_from else ""
        lines.append(f"  {file.action:<8}{origin}{file.upstream}: {file.meaning}")
    return lines


def closing_lines(updated: Updated, dry_run: bool, rerun: str) -> list[str]:
    commands = [f"  {line}" for line in (rerun, *_accept_hint(updated))] if updated.plan.findings else []
    return [_outcome(updated, dry_run), *commands]


def update_markdown(updated: Updated, dry_run: bool, rerun: str) -> str:
    opening = [f"{cell(_story(updated))} {cell(_outcome(updated, dry_run))}"]
    sections = [Section(f"# Update to {updated.new[:7]}", opening)]
    if updated.plan.findings:
        opening += ["", fenced("\n".join([rerun, *_accept_hint(updated)])[:4000], "bash")]
        sections.append(finding_list("## Questions", updated.plan.findings))
    sections.append(
        table("## Upstream's commits", ["Commit", "Subject"], [(it.id[:7], it.subject) for it in updated.commits])
    )
    rows = [
        (it.upstream, f"moved from {it.moved_from}" if it.moved_from else it.action, it.meaning) for it in updated.files
    ]
    sections.append(table("## Files", ["Upstream file", "Change", "For the port"], rows))
    if updated.plan.notices:
        sections.append(finding_list("## Notices", updated.plan.notices, quote=False))
    return page(sections)
