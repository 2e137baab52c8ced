"""One run of a command: the session, and the result as text, JSON or GitHub annotations."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import NoReturn

import typer

from pstack_sync._text.safetext import printable, terminal
from pstack_sync._values.findings import Code, Finding, Place, Result, plural
from pstack_sync._values.paths import is_reserved, join, source_of, vendored
from pstack_sync.api import Port


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


@dataclass
class Session:
    run: Callable[[Sequence[str]], int]
    """Runs another command of the program."""
    directory: Path = field(default_factory=Path)
    format: str = Format.TEXT
    _progress_shown: bool = False

    @property
    def api(self) -> Port:
        return Port(self.directory, progress=self.progress)

    def progress(self, text: str) -> None:
        """Show one line that overwrites itself, on a terminal only."""
        if sys.stderr.isatty():
            print(f"\r\x1b[K{terminal(text)[:79]}", end="", file=sys.stderr, flush=True)
            self._progress_shown = bool(text)

    def end_progress(self) -> None:
        if self._progress_shown:
            self.progress("")


def begin(context: typer.Context, output_format: str = Format.TEXT) -> Session:
    session: Session = context.obj
    session.format = output_format
    return session


_MOST_NOTICES = 30


def finish(session: Session, result: Result, summary: Sequence[str] = (), opening: Sequence[str] = ()) -> NoReturn:
    """Print a result and exit. `opening` and `summary` are lines for people, before and after the findings."""
    session.end_progress()
    if session.format == Format.JSON:
        print_json(result)
    else:
        if session.format == Format.GITHUB:
            in_utf8()
        say(opening)
        (_print_annotations if session.format == Format.GITHUB else _print_text)(result)
        say(summary)
    leave(result)


def leave(result: Result) -> NoReturn:
    raise typer.Exit(0 if result.ok else 1)


def say(lines: Sequence[str]) -> None:
    for line in lines:
        print(terminal(line))


def print_json(result: Result, error: str | None = None) -> None:
    document = result.as_json()
    print(json.dumps(document if error is None else document | {"ok": False, "error": error}, indent=1))


def in_utf8() -> None:
    """Switch to UTF-8 for what a browser, an editor or GitHub will read. A terminal keeps its own encoding."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)


def _print_annotations(result: Result) -> None:
    for level, group in (("error", result.findings), ("notice", result.notices)):
        for finding in group:
            print(_annotation(level, finding, result))


def _print_text(result: Result) -> None:
    print_notices(result.notices[:_MOST_NOTICES])
    if len(result.notices) > _MOST_NOTICES:
        print(f"… and {plural(len(result.notices) - _MOST_NOTICES, 'more notice')}; --format json lists them.")
    print_findings(result.findings)


def print_notices(notices: Sequence[Finding]) -> None:
    for notice in notices:
        print(*_lines(notice, f"notice {notice.code}", 33), sep="\n")


def print_findings(findings: Sequence[Finding]) -> None:
    # A fix that answers several findings stands once, after the last of them.
    last = {finding.fix: finding for finding in findings}
    for finding in findings:
        print(
            *_lines(finding if last[finding.fix] is finding else replace(finding, fix=None), finding.code, 31), sep="\n"
        )


def _lines(finding: Finding, label: str, colour: int) -> Iterator[str]:
    label = label if finding.rule in (None, finding.code) else f"{label} [{finding.rule}]"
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

    properties = {"title": finding.code if finding.rule in (None, finding.code) else f"{finding.code} ({finding.rule})"}
    place = finding.declared
    file = place.file if place else finding.path
    lead = ""
    if file:
        upstream = finding.code in (Code.VENDOR_TAMPERED, Code.UNMAPPED)
        if not (place or is_reserved(file, extending=upstream)):
            file = vendored(file) if upstream or source_of(file) else join(result.output, file)
        # GitHub wants the path from the repository's root.
        file = os.path.relpath(result.root / file, os.environ.get("GITHUB_WORKSPACE", "."))
        position = {"line": place.line} if place else {"line": finding.line, "col": finding.column}
        properties = {"file": file, **{key: str(at) for key, at in position.items() if at}, **properties}
        # The log shows only the text, and a step's annotations past the tenth are nowhere else.
        lead = "" if place and finding.problem and file == place.file else f"{Place(file, position['line'])}: "
    listed = ",".join(
        f"{key}={data(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    body = "\n".join(filter(None, (lead + finding.message, finding.hint, finding.detail, finding.fix)))
    return f"::{level} {listed}::{data(body)}"
