"""The commands that write a port."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from pstack_sync._cli import summaries
from pstack_sync._cli.output import finish, in_utf8, leave
from pstack_sync._cli.session import AcceptOption, BaseOption, DryRunOption, Format, FormatOption, UpstreamOption, begin


def sync_upstream(
    context: typer.Context,
    dry_run: DryRunOption = False,
    locked: Annotated[bool, typer.Option("--locked", help="For CI: fail if baselines/ would change.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace hand edits, after saving copies.")] = False,
    accept: AcceptOption = None,
    upstream: UpstreamOption = None,
    output_format: FormatOption = Format.TEXT,
    base: BaseOption = None,
) -> None:
    """Fetch the pin, render, and write the snapshot, output and lock."""
    session = begin(context, output_format)
    result = session.api.sync_upstream(
        upstream=upstream, dry_run=dry_run, locked=locked, force=force, accept=accept or (), base=base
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
    merge: Annotated[
        bool, typer.Option("--merge", help="Carry the port's edits over, and rewrite the deltas.")
    ] = False,
    continue_: Annotated[bool, typer.Option("--continue", help="Finish the open merge.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Take the open merge back.")] = False,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With --continue: why the port needs edits outside any delta.")
    ] = None,
    base: BaseOption = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Upstream renamed this file or folder, so edits follow.")
    ] = None,
) -> None:
    """Move the pin: merge the port's edits with upstream's, or list the questions that stand in the way."""
    from pstack_sync._cli import update_page

    session = begin(context, output_format)
    result = session.api.update(
        rev,
        upstream=upstream,
        dry_run=dry_run,
        accept=accept or (),
        merge=merge,
        continue_=continue_,
        abort=abort,
        reason=reason,
        base=base,
        rename=rename or (),
    )
    if output_format == UpdateFormat.MD:
        session.end_progress()
        in_utf8()
        print(update_page.markdown(result), end="")
        leave(result)
    if output_format == UpdateFormat.TEXT:
        session.end_progress()
        update_page.show(result)
        leave(result)
    finish(session, result, update_page.closing(result), [update_page.story(result)])


class Purpose(StrEnum):
    HOST = "host"
    POLICY = "policy"


def record(
    context: typer.Context,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the port needs these edits.")],
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files or folders. Default: every hand edit.")
    ] = None,
    dry_run: DryRunOption = False,
    output_format: FormatOption = Format.TEXT,
    purpose: Annotated[
        Purpose | None, typer.Option(help="policy is a choice of yours, which a merge never retires unasked.")
    ] = None,
    delta_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The new delta's id. Others are numbered.")
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="FILE", help="The file in deltas/ to add them to.")] = None,
) -> None:
    """Keep hand edits of the output, by turning them into deltas."""
    session = begin(context, output_format)
    result = session.api.record(
        paths or (), reason=reason, dry_run=dry_run, purpose=purpose and purpose.value, id=delta_id, to=to
    )
    finish(session, result, summaries.of_record(result))


def tidy(context: typer.Context, dry_run: DryRunOption = False, output_format: FormatOption = Format.TEXT) -> None:
    """Rewrite the deltas as fewer and more general ones. The output's bytes never change."""
    session = begin(context, output_format)
    result = session.api.tidy(dry_run=dry_run)
    finish(session, result, summaries.of_tidy(result))
