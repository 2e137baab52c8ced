"""What release a1b921b's command line offered before it took results from `Port`. Only `_moved` leads here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, cast

from pstack_sync._adapters.workspace import Folder, open_port
from pstack_sync._cli import output, session, starting, summaries, update_page
from pstack_sync._commands.sync_upstream.result import SyncResult
from pstack_sync._commands.sync_upstream.source import Source, source_from
from pstack_sync._commands.update.command import update_result
from pstack_sync._commands.update.move import Updated
from pstack_sync._commands.verify_guards.command import counted
from pstack_sync._commands.verify_guards.trials import Guarded
from pstack_sync._core.classify import Entry, count_classes
from pstack_sync._core.plan import Plan
from pstack_sync._values import result as current
from pstack_sync._values.findings import Finding, envelope

Run = Callable[[Sequence[str]], int]


class Host(StrEnum):
    PI = "pi"
    NONE = "none"


class Session(session.Session):
    def port(self) -> Folder:
        return open_port(self.directory)

    def source(self, mirror: str | None) -> Source:
        return source_from(self.directory, mirror or "", self.progress)


@dataclass(frozen=True)
class Result:
    findings: Sequence[Finding]
    notices: Sequence[Finding] = ()
    summary: Sequence[str] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    root: Path = Path()
    output: str = ""
    opening: Sequence[str] = ()

    ok = current.Result.ok

    def as_json(self) -> dict[str, Any]:
        return envelope(self.findings, self.notices) | dict(self.fields)


def _with_summary(result: current.Result, summary: Sequence[str]) -> Result:
    return Result(result.findings, result.notices, summary, result._fields(), result.root, result.output)


def finish(session: session.Session, result: Result) -> None:
    output.finish(session, cast(current.Result, result), result.summary, result.opening)


def class_counts(entries: Sequence[Entry]) -> str:
    return summaries.class_line(count_classes(entries))


def plan_result(planned: Plan, root: Path, dry_run: bool) -> Result:
    result = SyncResult.of(planned, root, dry_run)
    return _with_summary(result, summaries.of_sync(result))


def guard_result(guarded: Guarded, root: Path) -> Result:
    result = counted(guarded, root)
    return _with_summary(result, summaries.of_guards(result))


def opening_lines(updated: Updated) -> list[str]:
    return update_page.opening(update_result(updated, Path(), False, ""))


def closing_lines(updated: Updated, dry_run: bool, rerun: str) -> list[str]:
    return update_page.closing(update_result(updated, Path(), dry_run, rerun))


def update_markdown(updated: Updated, dry_run: bool, rerun: str) -> str:
    return update_page.markdown(update_result(updated, Path(), dry_run, rerun))


def tour(directory: Path | None, run: Run) -> None:
    starting.show_demo(Session(run), directory)
