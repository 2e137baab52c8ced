"""The commands that only check."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pstack_sync._cli import summaries
from pstack_sync._cli.output import finish
from pstack_sync._cli.session import Format, FormatOption, HostOption, begin

TrackedOption = Annotated[bool, typer.Option("--tracked", help="For commit hooks: leave out untracked files.")]


def verify_sync(
    context: typer.Context, output_format: FormatOption = Format.TEXT, tracked: TrackedOption = False
) -> None:
    """Classify every file, and fail on anything unexplained."""
    session = begin(context, output_format)
    result = session.api.verify_sync(tracked=tracked)
    finish(session, result, summaries.of_verify(result))


def check_piisms(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. Default: the port's output."),
    ] = None,
    output_format: FormatOption = Format.TEXT,
    host: HostOption = None,
    tracked: TrackedOption = False,
) -> None:
    """Find Cursor-only text, and give the host's way to say it."""
    session = begin(context, output_format)
    result = session.api.check_piisms(paths or (), host=host, tracked=tracked)
    finish(session, result, summaries.of_check(result))


def doctor(
    context: typer.Context,
    path: Annotated[Path | None, typer.Argument(help="A package. Default: the port's output.")] = None,
    pi: Annotated[
        str | None, typer.Option(metavar="EXE", help="Have this Pi load the package. That runs its extensions.")
    ] = None,
    subagents: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The pi-subagents package. Default: the one beside Pi.")
    ] = None,
    output_format: FormatOption = Format.TEXT,
    host: HostOption = None,
) -> None:
    """Check that the host will load a package, and that its references resolve."""
    session = begin(context, output_format)
    result = session.api.doctor(path, pi=pi, subagents=subagents, host=host)
    finish(session, result, summaries.of_doctor(result, bool(pi)))


def verify_guards(
    context: typer.Context,
    only: Annotated[
        str | None, typer.Option(metavar="MUTANT", help="Run one mutant, by the name that a miss gives, on real files.")
    ] = None,
    output_format: FormatOption = Format.TEXT,
    singly: Annotated[bool, typer.Option("--singly", help="Give every mutant a run of its own. Slower.")] = False,
) -> None:
    """Mutation-test the checker on this port, without touching it."""
    session = begin(context, output_format)
    result = session.api.verify_guards(only=only, singly=singly)
    finish(session, result, summaries.of_guards(result))
