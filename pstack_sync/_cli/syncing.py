"""The commands that write a port."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from pstack_sync._cli import summaries
from pstack_sync._cli.output import finish, leave
from pstack_sync._cli.session import AcceptOption, DryRunOption, Format, FormatOption, UpstreamOption, begin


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
    session = begin(context, output_format)
    result = session.api.sync_upstream(
        upstream=upstream, dry_run=dry_run, locked=locked, force=force, accept=accept or ()
    )
    finish(session, result, summaries.of_sync(result))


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
    from pstack_sync._cli import update_page

    session = begin(context, output_format)
    result = session.api.update(rev, upstream=upstream, dry_run=dry_run, accept=accept or ())
    if output_format == UpdateFormat.MD:
        session.end_progress()
        print(update_page.markdown(result), end="")
        leave(result)
    finish(session, result, update_page.closing(result), update_page.opening(result))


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
    session = begin(context, output_format)
    result = session.api.record(paths or (), reason=reason, dry_run=dry_run)
    finish(session, result, summaries.of_record(result))
