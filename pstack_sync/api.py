"""`Port`: one method a command. Each imports its command when it runs, to keep start-up short."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from pstack_sync._commands.invocation import Text, Texts, as_text, as_texts, running
from pstack_sync._commands.starting import Starting

if TYPE_CHECKING:
    import pstack_sync as public


class Port(Starting):
    """The port at or above `path`, from which other paths are taken, as with `-C`.

    A method returns its findings, raises `PortError` where the command exits with 2, and prints nothing.
    """

    def __repr__(self) -> str:
        return f"Port({str(self.path)!r})"

    def sync_upstream(
        self,
        *,
        upstream: Text | None = None,
        dry_run: bool = False,
        locked: bool = False,
        force: bool = False,
        accept: Texts = (),
        base: Text | None = None,
    ) -> public.SyncResult:
        """Fetch the pin, render, and write the snapshot, output and lock."""
        from pstack_sync._commands.sync_upstream.command import sync_upstream
        from pstack_sync._core.plan import Options

        options = Options(dry_run, locked, force, as_texts(accept))
        with running(self.path):
            return sync_upstream(self.path, as_text(upstream), options, self._progress, as_text(base))

    def verify_sync(self, *, tracked: bool = False) -> public.VerifyResult:
        """Classify every file, and find anything unexplained."""
        from pstack_sync._commands.verify_sync import verify_sync

        with running(self.path):
            return verify_sync(self.path, tracked)

    def check_piisms(self, paths: Texts = (), *, host: Text | None = None, tracked: bool = False) -> public.CheckResult:
        """Find Cursor-only text in the port's output, or in these files and folders."""
        from pstack_sync._commands.check_piisms.command import check_piisms

        with running(self.path):
            return check_piisms(self.path, as_texts(paths), as_text(host), tracked)

    def verify_guards(self, *, only: str | None = None, singly: bool = False) -> public.GuardsResult:
        """Mutation-test the checker on this port, without touching it."""
        from pstack_sync._commands.verify_guards.command import verify_guards

        with running(self.path):
            return verify_guards(self.path, only, self._progress, singly)

    def doctor(
        self,
        path: Text | None = None,
        *,
        pi: Text | None = None,
        subagents: Text | None = None,
        host: Text | None = None,
    ) -> public.DoctorResult:
        """Check that the host will load the output, or the package at `path`, and that its references resolve."""
        from pstack_sync._commands.doctor.command import doctor

        with running(self.path):
            return doctor(self.path, as_text(path), as_text(pi), Path(subagents) if subagents else None, as_text(host))

    def parity_report(
        self,
        *,
        format: str | None = None,
        output: Text | None = None,
        against: str | None = None,
        summary: bool = False,
        upstream: Text | None = None,
        base: Text | None = None,
    ) -> public.ReportResult:
        """Make the reviewer's page, and write it to `output` if that is given."""
        from pstack_sync._commands.parity_report.command import parity_report

        with running(self.path):
            return parity_report(self.path, format, as_text(output), against, summary, as_text(upstream), as_text(base))

    def explain(self, place: Text) -> public.ExplainResult:
        """Say where `PATH` or `PATH:LINE` came from, and why."""
        from pstack_sync._commands.explain import explain_place

        with running(self.path):
            return explain_place(self.path, os.fspath(place))

    def update(
        self,
        rev: str | None = None,
        *,
        upstream: Text | None = None,
        dry_run: bool = False,
        accept: Texts = (),
        merge: bool = False,
        continue_: bool = False,
        abort: bool = False,
        reason: str | None = None,
        base: Text | None = None,
        rename: Texts = (),
    ) -> public.UpdateResult:
        """Move the pin: merge the port's edits with upstream's, or list the questions that stand in the way."""
        from pstack_sync._commands.update.command import update_port, way_of
        from pstack_sync._core.plan import Options

        with running(self.path):
            way = way_of(rev, reason, merge=merge, continue_=continue_, abort=abort)
            options = Options(dry_run, accept=as_texts(accept))
            mirror, base = as_text(upstream), as_text(base)
            return update_port(self.path, rev, mirror, options, self._progress, way, reason, base, as_texts(rename))

    def record(
        self,
        paths: Texts = (),
        *,
        reason: str,
        dry_run: bool = False,
        purpose: str | None = None,
        id: str | None = None,
        to: Text | None = None,
    ) -> public.RecordResult:
        """Keep hand edits of the output, by turning them into deltas."""
        from pstack_sync._commands.record.command import record_edits

        with running(self.path):
            return record_edits(self.path, reason, as_texts(paths), dry_run, purpose, id, as_text(to))

    def tidy(self, *, dry_run: bool = False) -> public.TidyResult:
        """Rewrite the deltas as fewer and more general ones. The output's bytes never change."""
        from pstack_sync._commands.tidy.command import tidy

        with running(self.path):
            return tidy(self.path, dry_run)

    def demo(
        self, directory: Text | None = None, *, run: Callable[[public.DemoStep], int] | None = None
    ) -> public.Result:
        """Run the whole flow offline, on a built-in sample. `run` takes each step over, and returns its exit status."""
        from pstack_sync._commands.demo.command import demo

        with running():
            return demo(self.path / directory if directory else None, run or _through_the_api)

    def schema(self, name: str) -> public.SchemaResult:
        """The JSON Schema of `port.yaml` (`port`), a delta file (`deltas`) or a host file (`host`)."""
        from pstack_sync._commands.schema import schema

        with running():
            return schema(name)


def _through_the_api(step: public.DemoStep) -> int:
    method = getattr(Port(step.folder), step.command.replace("-", "_"))
    return 0 if method(*step.arguments, **step.options).ok else 1
