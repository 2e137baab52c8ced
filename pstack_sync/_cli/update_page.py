"""An update as lines for a terminal, and as the body of a pull request or an issue."""

import shlex

from pstack_sync._commands.update.command import UpdateResult
from pstack_sync._text.comment import Section, cell, finding_list, page, table
from pstack_sync._text.safetext import fenced
from pstack_sync._values.findings import Code, plural


def _story(result: UpdateResult) -> str:
    old, new = result.old_rev[:7], result.rev[:7]
    if result.old_rev == result.rev:
        return f"The pin is at {new} already."
    if result.same_content:
        return f"{old} and {new} hold the same content in the vendored folders."
    return (
        f"From {old} to {new}: {plural(len(result.commits), 'commit')}, {plural(len(result.upstream_files), 'file')}."
    )


def _outcome(result: UpdateResult) -> str:
    if result.findings:
        return f"{plural(len(result.findings), 'question')} open. Nothing was written. Answer them, then run:"
    if result.dry_run:
        return f"No questions. Dry run: {plural(len(result.changes), 'file')} would change."
    return f"No questions. The port is at {result.rev[:7]}: {plural(len(result.changes), 'file')} changed."


def _accept_hint(result: UpdateResult) -> list[str]:
    ids = dict.fromkeys(it.delta for it in result.findings if it.code is Code.STALE_BASELINE and it.delta)
    options = " ".join(f"--accept {shlex.quote(it)}" for it in ids)
    return [f"# once you have read what they hide, add: {options}"] if ids else []


def opening(result: UpdateResult) -> list[str]:
    lines = [_story(result), *[f"  {commit.id[:7]} {commit.subject}" for commit in result.commits]]
    for file in result.upstream_files:
        origin = f"{file.moved_from} -> " if file.moved_from else ""
        lines.append(f"  {file.action:<8}{origin}{file.upstream}: {file.meaning}")
    return lines


def closing(result: UpdateResult) -> list[str]:
    commands = [f"  {line}" for line in (result.rerun, *_accept_hint(result))] if result.rerun else []
    return [_outcome(result), *commands]


def markdown(result: UpdateResult) -> str:
    lead = [f"{cell(_story(result))} {cell(_outcome(result))}"]
    sections = [Section(f"# Update to {result.rev[:7]}", lead)]
    if result.rerun:
        lead += ["", fenced("\n".join([result.rerun, *_accept_hint(result)])[:4000], "bash")]
        sections.append(finding_list("## Questions", result.findings))
    sections.append(
        table("## Upstream's commits", ["Commit", "Subject"], [(it.id[:7], it.subject) for it in result.commits])
    )
    rows = [
        (it.upstream, f"moved from {it.moved_from}" if it.moved_from else it.action, it.meaning)
        for it in result.upstream_files
    ]
    sections.append(table("## Files", ["Upstream file", "Change", "For the port"], rows))
    if result.notices:
        sections.append(finding_list("## Notices", result.notices, quote=False))
    return page(sections)
