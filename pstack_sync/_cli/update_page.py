"""An update as lines for a terminal, and as the body of a pull request or an issue."""

import shlex

from pstack_sync._commands.update.command import UpdateResult, Way
from pstack_sync._text.comment import Section, cell, finding_list, page, table
from pstack_sync._text.safetext import fenced
from pstack_sync._values.findings import Code, plural

_DECISIONS = (Code.MERGED, Code.MOVED, Code.RETIRED)
_MERGEABLE = (Code.STALE_DELTA, Code.COUNT, Code.STALE_BASELINE, Code.STALE_ALLOW)


def _story(result: UpdateResult) -> str:
    old, new = result.old_rev[:7], result.rev[:7]
    if result.way is Way.ABORT and result.old_rev != result.rev:
        return f"Taking back the merge of {old}."
    if result.old_rev == result.rev:
        return f"The pin is at {new} already."
    if result.pins and not result.same_content:
        was, now = (it[:7] if it else "an unknown commit" for it in result.pins)
        pin = f"stays at {now}" if was == now else f"goes from {was} to {now}: {plural(len(result.commits), 'commit')}"
        return f"The base goes from {old} to {new}: {plural(len(result.base_commits), 'commit')}. Upstream {pin}."
    if result.same_content:
        return f"{old} and {new} hold the same content in the vendored folders."
    return (
        f"From {old} to {new}: {plural(len(result.commits), 'commit')}, {plural(len(result.upstream_files), 'file')}."
    )


def _outcome(result: UpdateResult) -> str:
    rev, files, found = result.rev[:7], plural(len(result.changes), "file"), plural(len(result.findings), "finding")
    if result.open and result.dry_run:
        return f"Dry run: the merge would be open, with {found}. Nothing was written. To settle them, run:"
    if result.open:
        return f"The merge is open, with {found}. Edit the output or the deltas, then run:"
    if result.findings:
        return f"{plural(len(result.findings), 'question')} open. Nothing was written. Answer them, then run:"
    how = {Way.ASK: "No questions.", Way.ABORT: "Aborted."}.get(result.way, "Merged.")
    if result.dry_run:
        return f"{'' if result.way is Way.ABORT else 'No questions. '}Dry run: {files} would change."
    return f"{how} The port is at {rev}: {files} changed."


def _commands(result: UpdateResult) -> list[str]:
    lines = [result.rerun or "", *_accept_hint(result)]
    if result.open and not result.dry_run:
        lines.append("# or take it all back: pstack-sync update --abort")
    elif result.way is Way.ASK and any(it.code in _MERGEABLE for it in result.findings):
        lines.append("# or add --merge, which rewrites the deltas and leaves any conflict in the text")
    return lines


def _accept_hint(result: UpdateResult) -> list[str]:
    ids = dict.fromkeys(it.delta for it in result.findings if it.code is Code.STALE_BASELINE and it.delta)
    options = " ".join(f"--accept {shlex.quote(it)}" for it in ids)
    return [f"# once you have read what they hide, add: {options}"] if ids else []


def opening(result: UpdateResult) -> list[str]:
    lines = [_story(result), *[f"  base {commit.id[:7]} {commit.subject}" for commit in result.base_commits]]
    lines += [f"  {commit.id[:7]} {commit.subject}" for commit in result.commits]
    for file in result.upstream_files:
        origin = f"{file.moved_from} -> " if file.moved_from else ""
        lines.append(f"  {file.action:<8}{origin}{file.upstream}: {file.meaning}")
    for file_words in result.words if result.dry_run else ():
        lines += [f"{file_words.path}:", *[f"    | {line}" for line in file_words.lines]]
    return lines


def closing(result: UpdateResult) -> list[str]:
    commands = [f"  {line}" for line in _commands(result)] if result.rerun else []
    return [_outcome(result), *commands]


def markdown(result: UpdateResult) -> str:
    lead = [f"{cell(_story(result))} {cell(_outcome(result))}"]
    sections = [Section(f"# Update to {result.rev[:7]}", lead)]
    if result.rerun:
        # The reader of an issue has a working copy of their own, in which no merge is open yet.
        first = [f"pstack-sync update {result.rev} --merge  # in any other clone, first"]
        commands = first * (result.open and not result.dry_run) + _commands(result)
        lead += ["", fenced("\n".join(commands)[:4000], "bash")]
        sections.append(finding_list("## Questions", result.findings))
    of_base = [("The base's", result.base_commits)] * bool(result.pins)
    for whose, commits in (*of_base, ("Upstream's", result.commits)):
        sections.append(
            table(f"## {whose} commits", ["Commit", "Subject"], [(it.id[:7], it.subject) for it in commits])
        )
    rows = [
        (it.upstream, f"moved from {it.moved_from}" if it.moved_from else it.action, it.meaning)
        for it in result.upstream_files
    ]
    sections.append(table("## Files", ["Upstream file", "Change", "For the port"], rows))
    words = [f"{cell(it.path)}\n\n{fenced(chr(10).join(it.lines), 'text')}\n" for it in result.words]
    decided = [it for it in result.notices if it.code in _DECISIONS]
    others = [it for it in result.notices if it.code not in _DECISIONS]
    sections += [Section("## Words that change in the output", rows=words)] * bool(words)
    sections += [finding_list("## What the merge decided", decided)] * bool(decided)
    sections += [finding_list("## Notices", others, quote=False)] * bool(others)
    return page(sections)
