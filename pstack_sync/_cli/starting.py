"""The commands that start a port."""

from __future__ import annotations

import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pstack_sync._cli import summaries
from pstack_sync._cli.output import finish, say
from pstack_sync._cli.session import (
    AcceptOption,
    BaseOption,
    DryRunOption,
    Format,
    FormatOption,
    HostOption,
    begin,
)
from pstack_sync.api import Port

if TYPE_CHECKING:
    from pstack_sync import DemoStep


class Schema(StrEnum):
    PORT = "port"
    DELTAS = "deltas"
    HOST = "host"


UrlOption = Annotated[
    str | None,
    typer.Option(
        "--upstream",
        envvar="PSTACK_SYNC_UPSTREAM",
        metavar="URL",
        help="Recorded as the port's url. Of a clone, its remote is.",
    ),
]


def init(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="Default: the working folder.")] = Path(),
    upstream: UrlOption = None,
    rev: Annotated[str | None, typer.Option(help="A commit, tag or branch. Default: upstream's HEAD.")] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="FOLDER", help="An upstream folder to vendor. Default: both plugins.")
    ] = None,
    output: Annotated[str, typer.Option(metavar="FOLDER", help="Where the port is written.")] = "vendor/port",
    host: HostOption = None,
    github: Annotated[bool, typer.Option("--github", help="Write GitHub workflows, in an existing port too.")] = False,
    output_format: FormatOption = Format.TEXT,
    extends: Annotated[
        str | None, typer.Option(metavar="URL", help="Build on this port. --rev is then one of its commits.")
    ] = None,
    base: BaseOption = None,
) -> None:
    """Start a port that syncs straight away."""
    session = begin(context, output_format)
    result = session.api.init(
        directory,
        upstream=upstream,
        rev=rev,
        path=path or (),
        output=output,
        host=host,
        github=github,
        extends=extends,
        base=base,
    )
    finish(session, result, summaries.of_init(result, directory, github))


def adopt(
    context: typer.Context,
    upstream: UrlOption = None,
    rev: Annotated[str | None, typer.Option(help="The commit that the port was taken from. Default: found.")] = None,
    mount: Annotated[
        list[str] | None, typer.Option(metavar="FROM=TO", help="An upstream path and its place here. Default: found.")
    ] = None,
    host: HostOption = None,
    from_spec: Annotated[Path | None, typer.Option(metavar="FILE", help="Import this pi-deltas.json.")] = None,
    accept: AcceptOption = None,
    dry_run: DryRunOption = False,
    output_format: FormatOption = Format.TEXT,
    literal: Annotated[bool, typer.Option("--literal", help="Learn no rules: keep one delta an edit.")] = False,
) -> None:
    """Declare the hand-edited port in the working folder, without changing a byte of it."""
    session = begin(context, output_format)
    result = session.api.adopt(
        upstream=upstream,
        rev=rev,
        mount=mount or (),
        host=host,
        from_spec=from_spec,
        accept=accept or (),
        dry_run=dry_run,
        literal=literal,
    )
    finish(session, result, summaries.of_adopt(result), summaries.of_base(result))


def schema(name: Annotated[Schema, typer.Argument(help="For port.yaml, a delta file or a host file.")]) -> None:
    """Print the JSON Schema of a port's YAML files, for editors."""
    print(Port().schema(name).text, end="")


def demo(
    context: typer.Context,
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new or empty folder to keep it in. Default: none.")
    ] = None,
) -> None:
    """Run the whole flow offline, on a built-in sample."""
    session = begin(context)

    def run(step: DemoStep) -> int:
        say([*(["", f"# {step.story}"] if step.story else []), f"$ pstack-sync {shlex.join(step.words())}"])
        return session.run(["-C", str(step.folder), *step.words()])

    session.api.demo(directory, run=run)
    say(summaries.of_demo(session.directory / directory if directory else None))
