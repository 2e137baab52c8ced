"""The commands for reviewers."""

from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pstack_sync._cli import summaries
from pstack_sync._cli.output import finish, in_utf8, leave
from pstack_sync._cli.session import BaseOption, Format, FormatOption, UpstreamOption, begin
from pstack_sync._text.safetext import terminal


class PageFormat(StrEnum):
    MD = "md"
    HTML = "html"
    JSON = "json"


def parity_report(
    context: typer.Context,
    page_format: Annotated[
        PageFormat | None, typer.Option("--format", help="Default: by the suffix of --output, else md.")
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, and not to stdout.")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="GIT_REF", help="Lead with what changed since this commit.")
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Markdown with no passage of upstream's text.")] = False,
    upstream: UpstreamOption = None,
    base: BaseOption = None,
) -> None:
    """Write the reviewer's page: what differs from upstream, why, and what is not proven."""
    from pstack_sync._commands.parity_report.command import format_for

    session = begin(context, format_for(page_format, output))
    result = session.api.parity_report(
        format=page_format, output=output, against=against, summary=summary, upstream=upstream, base=base
    )
    if output:
        print(terminal(f"{result.headline} Wrote {output}."), file=sys.stderr)
    else:
        in_utf8()
        sys.stdout.writelines(result.pieces())
    leave(result)


def explain(
    context: typer.Context,
    place: Annotated[str, typer.Argument(metavar="PATH[:LINE]", help="From the output or the working folder.")],
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Say where a file or a line came from, and why."""
    session = begin(context, output_format)
    result = session.api.explain(place)
    finish(session, result, summaries.of_explain(result))
