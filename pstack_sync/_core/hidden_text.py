"""The scan for characters that a model reads and a person does not see."""

from bisect import bisect_right
from collections.abc import Sequence

from pstack_sync._core.host import Allowance
from pstack_sync._core.piisms import Scan, covers
from pstack_sync._text.edits import excerpt, line_starts, occurrences
from pstack_sync._text.invisible import hidden_runs, names, revealed
from pstack_sync._values.findings import Code, Finding

RULE, FAMILY = "hidden-text", "hidden text"
_SHOWN = 300


def scan_hidden(path: str, text: str, allowances: Sequence[Allowance]) -> Scan:
    """Find the hidden runs of a text. An allowance must hold the very characters, so a space allows none."""
    if not (runs := list(hidden_runs(text))):
        return Scan((), frozenset())
    starts, findings, used = line_starts(text), [], set()
    allowed = {
        allowance: [(at, at + len(allowance.text)) for at in occurrences(text, allowance.text)]
        for allowance in allowances
        if allowance.rule in (None, RULE)
    }
    for start, end in runs:
        covering = {allowance for allowance, places in allowed.items() if covers(places, start, end)}
        used |= covering
        if not covering:
            line = bisect_right(starts, start)
            findings.append(_finding(path, text, start, end, line, start - starts[line - 1] + 1))
    return Scan(tuple(findings), frozenset(used))


def _finding(path: str, text: str, start: int, end: int, line: int, column: int) -> Finding:
    run = text[start:end]
    escapes = "".join(f"\\U{ord(character):08X}" for character in run[:_SHOWN])
    return Finding(
        Code.HIDDEN_TEXT,
        path,
        f"A model reads this, and a person does not see it: {names(run[:_SHOWN])}.",
        line,
        detail=revealed(excerpt(text, start, end)),
        rule=RULE,
        family=FAMILY,
        column=column,
        hint=f'Remove the characters, or allow them. In YAML they are "{escapes}".',
        text=run,
    )
