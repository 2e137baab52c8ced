"""The commands that write a port. Each imports its use case when it runs, to keep start-up short."""

import os
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from pstack_sync.cli.output import Result, finish, plan_result, refusal_line
from pstack_sync.cli.session import AcceptOption, DryRunOption, Format, FormatOption, UpstreamOption, begin
from pstack_sync.values.findings import plural
from pstack_sync.values.urls import redact


def sync_upstream(
    context: typer.Context,
    dry_run: DryRunOption = False,
    locked: Annotated[bool, typer.Option("--locked", help="For CI: fail if baselines/ would change.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace hand edits, after saving copies.")] = False,
    accept: AcceptOption = None,
    upstream: UpstreamOption = None,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Fetch the pin, render, and write the snapshot, output and lock."""
    from pstack_sync.sync import Options, sync

    session = begin(context, output_format)
    folder = session.port()
    planned = sync(folder, session.source(upstream), Options(dry_run, locked, force, accept or ()))
    finish(session, plan_result(planned, folder.root, dry_run))


class UpdateFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    MD = "md"


def update(
    context: typer.Context,
    rev: Annotated[str | None, typer.Argument(help="A commit, tag or branch. Default: upstream.track.")] = None,
    dry_run: DryRunOption = False,
    accept: AcceptOption = None,
    upstream: UpstreamOption = None,
    output_format: Annotated[
        UpdateFormat, typer.Option("--format", help="md is a pull request's body.")
    ] = UpdateFormat.TEXT,
) -> None:
    """Move the pin, or list the questions that stand in the way."""
    from pstack_sync import update as use_case
    from pstack_sync.cli.pages import update_page
    from pstack_sync.sync import Options

    session = begin(context, output_format)
    folder = session.port()
    updated = use_case.update(folder, session.source(upstream), rev, Options(dry_run, accept=accept or ()))
    options = [word for name in accept or () for word in ("--accept", name)]
    if upstream and upstream != os.environ.get("PSTACK_SYNC_UPSTREAM"):
        options += ["--upstream", redact(upstream)]
    rerun = update_page.rerun_command(updated, options)
    if output_format == UpdateFormat.MD:
        session.end_progress()
        print(update_page.update_markdown(updated, dry_run, rerun), end="")
        raise typer.Exit(1 if updated.plan.findings else 0)
    result = plan_result(updated.plan, folder.root, dry_run)
    fields = {
        "from": updated.old,
        "to": updated.new,
        "same_content": updated.same_content,
        "commits": [vars(commit) for commit in updated.commits],
        "upstream_files": [file.as_json() for file in updated.files],
        "rerun": rerun if result.findings else None,
    }
    opening, closing = update_page.opening_lines(updated), update_page.closing_lines(updated, dry_run, rerun)
    finish(session, replace(result, opening=opening, summary=closing, fields={**result.fields, **fields}))


def record(
    context: typer.Context,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the port needs these edits.")],
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files or folders. Default: every hand edit.")
    ] = None,
    dry_run: DryRunOption = False,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Keep hand edits of the output, by turning them into deltas."""
    from pstack_sync import record as use_case

    session = begin(context, output_format)
    folder = session.port()
    done = use_case.record(folder, session.directory, reason, paths or (), dry_run)
    changes = done.plan.changes if done.plan and not done.findings else ()
    if done.findings:
        summary = [refusal_line(done.findings)]
    elif not done.files:
        summary = ["There is no hand edit to record."]
    else:
        summary = [f"{'would ' * dry_run}{change.action} {change.path}" for change in changes]
        verb = "Would record" if dry_run else "Recorded"
        summary.append(f"{verb} {plural(len(done.files), 'file')}, with {plural(len(done.deltas), 'new delta')}.")
    fields = {
        "recorded": done.files if changes else [],
        "deltas": done.deltas if changes else [],
        "changes": [change.as_json() for change in changes],
    }
    finish(session, Result(done.findings, done.notices, summary, fields, folder.root, done.spec.output))
