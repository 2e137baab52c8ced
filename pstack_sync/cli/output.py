"""A command's result as text, JSON or GitHub annotations."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from pstack_sync.cli.session import Format, Session
from pstack_sync.values.findings import Code, Finding, envelope, plural
from pstack_sync.values.paths import SNAPSHOT, is_reserved
from pstack_sync.values.safetext import printable, terminal

if TYPE_CHECKING:
    from pstack_sync.classify import Entry
    from pstack_sync.sync import Plan

_MOST_NOTICES = 30


@dataclass(frozen=True)
class Result:
    findings: Sequence[Finding]
    notices: Sequence[Finding] = ()
    summary: Sequence[str] = ()
    """Lines for people, after the findings."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """What the command adds to the JSON."""
    root: Path = Path()
    output: str = ""
    """Findings' paths are relative to `root / output`."""
    opening: Sequence[str] = ()
    """Lines for people, before the findings."""


def finish(session: Session, result: Result) -> None:
    session.end_progress()
    if session.format == Format.JSON:
        print_json(result)
    elif session.format == Format.GITHUB:
        say(result.opening)
        for level, group in (("error", result.findings), ("notice", result.notices)):
            for finding in group:
                print(_annotation(level, finding, result))
        say(result.summary)
    else:
        _print_text(result)
    raise typer.Exit(1 if result.findings else 0)


def say(lines: Sequence[str]) -> None:
    for line in lines:
        print(terminal(line))


def print_json(result: Result, error: str | None = None) -> None:
    document = envelope(result.findings, result.notices) | dict(result.fields)
    print(json.dumps(document if error is None else document | {"ok": False, "error": error}, indent=1))


def _print_text(result: Result) -> None:
    say(result.opening)
    for notice in result.notices[:_MOST_NOTICES]:
        print(*_lines(notice, f"notice {notice.code}", 33), sep="\n")
    if len(result.notices) > _MOST_NOTICES:
        print(f"… and {plural(len(result.notices) - _MOST_NOTICES, 'more notice')}; --format json lists them.")
    # A fix that answers several findings stands once, after the last of them.
    last = {finding.fix: finding for finding in result.findings}
    for finding in result.findings:
        print(
            *_lines(finding if last[finding.fix] is finding else replace(finding, fix=None), finding.code, 31), sep="\n"
        )
    say(result.summary)


def _lines(finding: Finding, label: str, colour: int) -> Iterator[str]:
    label = f"{label} [{finding.rule}]" if finding.rule else label
    head = terminal(f"{finding.where()}: " if finding.path else "")
    styled = terminal(label)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        styled = f"\x1b[1;{colour}m{styled}\x1b[0m"
    yield f"{head}{styled}: {terminal(finding.message)}"
    if finding.detail:
        yield from (terminal(f"    | {line}") for line in finding.detail.split("\n"))
    if finding.hint:
        yield terminal(f"    Instead: {finding.hint}")
    if finding.fix:
        yield from map(terminal, f"\n{finding.fix}\n".split("\n"))


def _annotation(level: str, finding: Finding, result: Result) -> str:
    def data(text: str) -> str:
        return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

    properties = {"title": f"{finding.code} ({finding.rule})" if finding.rule else finding.code}
    place = finding.declared
    file = place.file if place else finding.path
    if file:
        upstream = finding.code in (Code.VENDOR_TAMPERED, Code.UNMAPPED)
        folder = "" if place or is_reserved(file) else SNAPSHOT if upstream else result.output
        # GitHub wants the path from the repository's root.
        file = os.path.relpath(result.root / folder / file, os.environ.get("GITHUB_WORKSPACE", "."))
        position = {"line": place.line} if place else {"line": finding.line, "col": finding.column}
        properties = {"file": file, **{key: str(at) for key, at in position.items() if at}, **properties}
    listed = ",".join(
        f"{key}={data(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    body = "\n".join(filter(None, (finding.message, finding.hint, finding.detail, finding.fix)))
    return f"::{level} {listed}::{data(body)}"


def class_counts(entries: "Sequence[Entry]") -> str:
    from pstack_sync.classify import count_classes

    return ", ".join(f"{amount:,} {name}" for name, amount in count_classes(entries).items())


def verdict_line(findings: Sequence[Finding], clean: str) -> str:
    return f"Failed: {plural(len(findings), 'finding')}." if findings else clean


def refusal_line(findings: Sequence[Finding]) -> str:
    return f"Refused: {plural(len(findings), 'finding')}. Nothing was written."


def plan_result(planned: "Plan", root: Path, dry_run: bool) -> Result:
    """The result of any command that ends in a sync."""
    from pstack_sync.classify import count_classes

    changes = () if planned.findings else planned.changes
    rev = planned.spec.pin.rev[:7]
    if planned.findings:
        summary = [refusal_line(planned.findings)]
    elif dry_run:
        summary = [
            *[f"would {change.action} {change.path}" for change in changes],
            f"Dry run at {rev}: {plural(len(changes), 'file')} would change.",
        ]
    else:
        done = (
            f"Synced to {rev}: {plural(len(changes), 'file')} changed." if changes else f"Already in step with {rev}."
        )
        summary = [class_counts(planned.entries), done]
    fields = {
        "changes": [change.as_json() for change in changes],
        "counts": count_classes(planned.entries),
    }
    return Result(planned.findings, planned.notices, summary, fields, root, planned.spec.output)
