"""The `pstack-sync` program, and its one error handler."""

import sys
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from pstack_sync import __version__
from pstack_sync._cli.commands import (
    AddSourceCommand,
    UpdateCommand,
    add_source,
    adopt,
    check_piisms,
    demo,
    doctor,
    explain,
    init,
    parity_report,
    record,
    review,
    schema,
    sync_upstream,
    tidy,
    update,
    verify_guards,
    verify_sync,
)
from pstack_sync._cli.output import Format, Session, print_json
from pstack_sync._text.safetext import terminal
from pstack_sync._values.errors import ConfigError, PortError, from_os_error
from pstack_sync._values.findings import Result
from pstack_sync._values.urls import redact

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    help="Keep a port in step with its upstream, and prove it.",
    epilog="Exit status: 0 clean, 1 findings, 2 could not run. New here? Try: pstack-sync demo",
)

for _name, _command, _example in (
    ("sync-upstream", sync_upstream, "--locked"),
    ("verify-sync", verify_sync, "--format json"),
    ("check-piisms", check_piisms, "my-skills/"),
    ("verify-guards", verify_guards, "--format json"),
    ("doctor", doctor, "vendor/pi-pstack --pi pi"),
    ("parity-report", parity_report, "--against origin/main --output parity.html"),
    ("explain", explain, "skills/how/SKILL.md:12"),
    ("update", update, "--merge"),
    ("add-source", add_source, "https://github.com/example/recipes --path skills --prefix chef"),
    ("record", record, "--reason 'The host has no modes.' skills/how/SKILL.md"),
    ("review", review, "model-slugs --accept --reason 'The host has other models.'"),
    ("tidy", tidy, "--dry-run"),
    ("init", init, "my-port --github"),
    ("adopt", adopt, "--upstream https://github.com/cursor/plugins"),
    ("demo", demo, "sample"),
    ("schema", schema, "deltas"),
):
    _epilog = f"\b\nExample:\n  pstack-sync {_name} {_example}"
    app.command(_name, cls={"update": UpdateCommand, "add-source": AddSourceCommand}.get(_name), epilog=_epilog)(
        _command
    )


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pstack-sync {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    context: typer.Context,
    directory: Annotated[Path, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if not directory.is_dir():
        raise ConfigError(f"-C {directory}: there is no such folder. Name one that exists.")
    context.obj.directory = directory


@cache
def _program(command: str | None) -> Callable[..., object]:
    """Build the program. Options are slow to build, so only the named command is built, if there is such a command."""
    narrow = copy(app)
    narrow.registered_commands = [known for known in app.registered_commands if known.name == command]
    return typer.main.get_command(narrow if narrow.registered_commands else app)


def run(arguments: Sequence[str]) -> int:
    """Run one command as a shell would, and return the exit status."""
    session = Session(run)
    named = arguments[2:] if arguments and arguments[0] == "-C" else arguments
    try:
        _program(next(iter(named), None))(list(arguments), prog_name="pstack-sync", obj=session)
    except SystemExit as stop:
        return int(stop.code or 0)
    except PortError as error:
        return _fail(session, error)
    except OSError as error:
        return _fail(session, from_os_error(error))
    return 0


def _fail(session: Session, error: PortError) -> int:
    session.end_progress()
    messages = list(map(redact, error.messages))
    for message in messages:
        print(f"error: {terminal(message)}", file=sys.stderr)
    if session.format == Format.JSON:
        print_json(Result(), "\n".join(messages))
    return 2
