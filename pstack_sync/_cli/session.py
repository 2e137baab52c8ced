"""What all commands share: the global options, and the options that several take."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pstack_sync._text.safetext import terminal
from pstack_sync._values.hosts import DEFAULT_HOST, HOSTS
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
BaseOption = Annotated[
    str | None,
    typer.Option(
        envvar="PSTACK_SYNC_BASE",
        metavar="URL_OR_PATH",
        help="A clone of the port that is extended, to read in place of its url. It is not recorded.",
    ),
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")]
AcceptOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="Accept the upstream text that this span or override hides."),
]
HostOption = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FILE", help=f"One of {', '.join(HOSTS)}, or a host file. Default: {DEFAULT_HOST}."),
]
