"""`review` for people: the list of groups, and the walk through the groups in a terminal."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from pstack_sync._cli.output import print_findings, print_notices, say
from pstack_sync._cli.summaries import refusal_line
from pstack_sync._commands.review import Action, ReviewResult
from pstack_sync._services.groups import ReviewGroup
from pstack_sync._text.safetext import terminal
from pstack_sync._values.errors import PortError
from pstack_sync._values.findings import Result, plural
from pstack_sync.api import Port

_FIRST_LINES = 24
_ANSWERS = {
    "a": ("accept", "keep the edits, with this reason"),
    "w": ("reword", "keep the edits, with a reason that you type"),
    "p": ("policy", "keep the edits as your own choice, which a merge never retires without asking"),
    "j": ("reject", "turn this rule into named deltas; the output stays the same"),
    "v": ("revert", "drop the edits, so that upstream's words ship"),
    "s": ("skip", "decide later"),
    "m": ("more", "show all the changes"),
    "q": ("quit", "leave; every decision so far is saved"),
}
_AS_IN_GIT = {"y": "accept", "n": "skip"}
_DONE = {Action.ACCEPT: "Accepted", Action.REJECT: "Rejected", Action.REVERT: "Reverted"}


def summary(result: ReviewResult, with_changes: bool) -> list[str]:
    if result.action:
        return [refusal_line(result.findings)] if result.findings else _decided(result)
    if with_changes:
        return [line for group in result.groups for line in (*_heading(group), *_changes(group))]
    width = max((len(group.id) for group in result.groups), default=0)
    rows = [f"{group.id:<{width}}  {_size(group):<26}  {' '.join(group.reason.split())}" for group in result.groups]
    hint = ["To go through them, run `pstack-sync review` in a terminal, or decide with `review ID --accept`."]
    return [*rows, _left(result.groups), *(hint if rows else [])]


def _decided(result: ReviewResult) -> list[str]:
    assert result.action
    deltas = plural(len(result.decided), "rule" if result.action is Action.REJECT else "delta")
    if result.dry_run:
        return [
            *[f"would {change.action} {change.path}" for change in result.changes],
            f"Would {result.action} {deltas}.",
        ]
    return [f"{_DONE[result.action]} {deltas}: {plural(len(result.changes), 'file')} changed. {_left(result.groups)}"]


def _left(groups: Sequence[ReviewGroup]) -> str:
    return f"{plural(len(groups), 'group')} to review." if groups else "Nothing is left to review."


def _size(group: ReviewGroup) -> str:
    what = "rule" if group.rule else plural(len(group.deltas), "delta")
    return what if group.effect is None else f"{what}, {plural(group.effect, 'word')}"


def _heading(group: ReviewGroup) -> list[str]:
    reach = f"; it also changes upstream's next matches in {' '.join(group.files)}" if group.rule else ""
    return [f"{group.id} ({_size(group)}{reach})", *group.reason.split("\n")]


def _changes(group: ReviewGroup) -> Iterator[str]:
    for path, changes in groupby(group.changes, lambda change: change[0]):
        yield f"  {path}"
        yield from (f"    | {line}" for _, text in changes for line in text.split("\n"))


def walk(port: Port, groups: Sequence[ReviewGroup], ids: Sequence[str]) -> tuple[Result, list[str]]:
    """Ask about each group, and write each decision at once. Return the last result, and the closing lines."""
    waiting, skipped, left = list(groups), set[str](), groups if not ids else None
    with suppress(EOFError, KeyboardInterrupt):
        while waiting:
            group = waiting.pop(0)
            say(["", f"--- {plural(len(waiting) + 1, 'group')} to go", *_heading(group)])
            if (result := _ask(port, group)) is None:
                skipped.add(group.id)
            elif result.findings:
                return result, [refusal_line(result.findings)]
            else:
                print_notices(result.notices)
                say(_decided(result))
                left = result.groups
                waiting = waiting if ids else [other for other in left if other.id not in skipped]
    return Result(), ["", _left(port.review().groups if left is None else left)]


def _ask(port: Port, group: ReviewGroup) -> ReviewResult | None:
    """Return the result of the reviewer's decision, or None for a skip. Quitting ends the input."""
    lines = list(_changes(group))
    _show(lines[:_FIRST_LINES])
    if len(lines) > _FIRST_LINES:
        say([f"  … and {plural(len(lines) - _FIRST_LINES, 'more line')}"])
    unfit = [*([] if group.rule else ["j"]), *([] if len(lines) > _FIRST_LINES else ["m"])]
    offered = {key: answer for key, answer in _ANSWERS.items() if key not in unfit}
    prompt = ", ".join(word.replace(key, f"[{key}]", 1) for key, (word, _) in offered.items())
    words = {name: word for key, (word, _) in offered.items() for name in (key, word)} | _AS_IN_GIT
    while (answer := words.get(input(f"{prompt}? ").strip().lower())) != "skip":
        if answer == "quit":
            raise EOFError
        if answer == "more":
            _show(lines[_FIRST_LINES:])
        elif answer is None:
            say([f"  {key}  {word}: {meaning}" for key, (word, meaning) in offered.items()])
        elif result := _decide(port, group, answer):
            return result
    return None


def _decide(port: Port, group: ReviewGroup, answer: str) -> ReviewResult | None:
    """Return None if the decision was not made, so that the reviewer is asked again."""
    reason = input("Reason (empty to go back): ").strip() if answer == "reword" else None
    if reason == "":
        return None
    try:
        if answer in ("reject", "revert"):
            result = port.review(group.id, reject=answer == "reject", revert=answer == "revert")
        else:
            result = port.review(group.id, accept=True, reason=reason, purpose="policy" if answer == "policy" else None)
    except PortError as error:
        say([f"error: {message}" for message in error.messages])
        return None
    if result.findings and port.verify_sync().ok:  # only this decision is at fault
        print_findings(result.findings)
        say([refusal_line(result.findings)])
        return None
    return result


def _show(lines: Sequence[str]) -> None:
    text = "\n".join(map(terminal, lines))
    if not os.environ.get("NO_COLOR"):
        text = re.sub(
            r"(?s)(\[-.*?-\])|\{\+.*?\+\}", lambda found: f"\x1b[{31 if found[1] else 32}m{found[0]}\x1b[0m", text
        )
    sys.stdout.write(f"{text}\n")
