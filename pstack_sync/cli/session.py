"""What all commands share: the global options, and the options that several take."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pstack_sync.values.safetext import terminal
from pstack_sync.values.urls import is_local

if TYPE_CHECKING:
    from pstack_sync.sync import Source
    from pstack_sync.workspace import Folder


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

    def port(self) -> "Folder":
        from pstack_sync.workspace import open_port

        return open_port(self.directory)

    def source(self, mirror: str | None) -> "Source":
        from pstack_sync.sync import Source

        if mirror and is_local(mirror) and not mirror.startswith("-"):
            mirror = os.path.abspath(self.directory / os.path.expanduser(mirror))
        return Source(mirror or None, self.progress)

    def progress(self, text: str) -> None:
        """One line that overwrites itself, on a terminal only."""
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


FormatOption = Annotated[Format, typer.Option("--format", help="github prints annotations for GitHub Actions.")]
UpstreamOption = Annotated[
    str | None,
    typer.Option(
        envvar="PSTACK_SYNC_UPSTREAM",
        metavar="URL_OR_PATH",
        help="A mirror, clone or bundle to read in place of the port's url. It is not recorded.",
    ),
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")]
AcceptOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="Accept the upstream text that this span or override hides."),
]
