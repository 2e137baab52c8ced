"""The commands that start a port. Each imports its use case when it runs, to keep start-up short."""

import os
import shlex
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pstack_sync.cli.output import Result, class_counts, finish, plan_result
from pstack_sync.cli.session import AcceptOption, DryRunOption, Format, FormatOption, begin
from pstack_sync.values.errors import ConfigError
from pstack_sync.values.findings import plural
from pstack_sync.values.urls import is_local, refuse_unsafe_url


class Host(StrEnum):
    PI = "pi"
    NONE = "none"


class Schema(StrEnum):
    PORT = "port"
    DELTAS = "deltas"


HostOption = Annotated[Host, typer.Option(help="none turns off the rules for Cursor-only text.")]
UrlOption = Annotated[
    str | None,
    typer.Option("--upstream", envvar="PSTACK_SYNC_UPSTREAM", metavar="URL", help="Recorded as the port's url."),
]


def _url_from(root: Path, start: Path, url: str) -> str:
    """A relative path is typed from the working folder, and recorded from the port's root."""
    refuse_unsafe_url(url)
    is_relative = is_local(url) and not os.path.isabs(os.path.expanduser(url))
    return os.path.relpath((start / url).resolve(), root) if is_relative else url


def init(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="Default: the working folder.")] = Path(),
    upstream: UrlOption = None,
    rev: Annotated[str | None, typer.Option(help="A commit, tag or branch. Default: upstream's HEAD.")] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="FOLDER", help="An upstream folder to vendor. Default: both plugins.")
    ] = None,
    output: Annotated[str, typer.Option(metavar="FOLDER", help="Where the port is written.")] = "vendor/port",
    host: HostOption = Host.PI,
    github: Annotated[bool, typer.Option("--github", help="Write GitHub workflows, in an existing port too.")] = False,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Start a port that syncs straight away."""
    from pstack_sync import init as use_case
    from pstack_sync.spec import relative
    from pstack_sync.workspace import Folder

    session = begin(context, output_format)
    root = (session.directory / directory).resolve()
    url = _url_from(root, session.directory, upstream or use_case.DEFAULT_URL)
    folders = sorted({relative(folder, "--path") for folder in path or ()})
    request = use_case.Request(url, rev, folders, relative(output, "--output"), host.value, github)
    spec, written = use_case.init(Folder(root), request, session.progress)
    elsewhere = "" if directory == Path() else f"-C {shlex.quote(str(directory))} "
    summary = [
        *[f"wrote {name}" for name in written],
        f"Pinned to {spec.pin.rev[:7]}. Next: pstack-sync {elsewhere}sync-upstream",
    ]
    if github:
        summary.append(
            "The workflows install what the repository variable PSTACK_SYNC_PACKAGE names. Set it on GitHub."
        )
    finish(session, Result((), (), summary, {"rev": spec.pin.rev, "written": written}))


def adopt(
    context: typer.Context,
    upstream: UrlOption = None,
    rev: Annotated[str | None, typer.Option(help="The commit that the port was taken from. Default: found.")] = None,
    mount: Annotated[
        list[str] | None, typer.Option(metavar="FROM=TO", help="An upstream path and its place here. Default: found.")
    ] = None,
    host: HostOption = Host.PI,
    from_spec: Annotated[Path | None, typer.Option(metavar="FILE", help="Import this pi-deltas.json.")] = None,
    accept: AcceptOption = None,
    dry_run: DryRunOption = False,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Declare the hand-edited port in the working folder, without changing a byte of it."""
    from pstack_sync import adopt as use_case
    from pstack_sync.adopt.foreign import read_foreign
    from pstack_sync.deltas.base import UNREVIEWED
    from pstack_sync.workspace import Folder

    session = begin(context, output_format)
    root = session.directory.resolve()
    foreign = read_foreign(root / from_spec) if from_spec else None
    if not (url := upstream or (foreign.repo if foreign else "")):
        raise ConfigError("adopt needs --upstream, the repository that this port was taken from.")
    request = use_case.Request(
        _url_from(root, root, url), rev, _mounts(mount or []), host.value, foreign, accept or (), dry_run
    )
    done = use_case.adopt(Folder(root), request, session.progress)
    base, deltas = done.base, done.plan.spec.deltas
    opening = [f"Base {base.rev} (confidence: {base.confidence}). {base.evidence}"]
    opening += [f"  mount {source or '.'} -> {target or '.'}" for source, target in base.mounts.items()]
    result = plan_result(done.plan, root, dry_run)
    unreviewed = sum(delta.reason.startswith(UNREVIEWED) for delta in deltas)
    overrides = plural(sum(delta.kind == "override" for delta in deltas), "override")
    summary = [
        class_counts(done.plan.entries),
        f"{'Would adopt' if dry_run else 'Adopted'} with {plural(len(deltas), 'delta')} ({overrides}). "
        f"{unreviewed:,} have a reason that starts with {UNREVIEWED} for you to replace.",
    ]
    found = {"rev": base.rev, "mounts": base.mounts, "confidence": base.confidence, "evidence": base.evidence}
    fields = {**result.fields, **found, "unreviewed": unreviewed}
    finish(
        session, replace(result, opening=opening, summary=result.summary if result.findings else summary, fields=fields)
    )


def _mounts(typed: list[str]) -> dict[str, str]:
    from pstack_sync.spec import relative

    mounts = {}
    for pair in typed:
        source, _, target = pair.partition("=")
        if not source or not target:
            raise ConfigError(f"--mount {pair} needs the form FROM=TO, such as pstack/skills=skills.")
        mounts[relative(source, "--mount")] = relative(target, "--mount")
    return mounts


def schema(name: Annotated[Schema, typer.Argument(help="port is for port.yaml, and deltas for the rest.")]) -> None:
    """Print the JSON Schema of a port's YAML files, for editors."""
    from pstack_sync.spec.schema import schema_text

    print(schema_text(name), end="")


def demo(
    context: typer.Context,
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new or empty folder to keep it in. Default: none.")
    ] = None,
) -> None:
    """Run the whole flow offline, on a built-in sample."""
    from pstack_sync.cli.tour import tour

    session = begin(context)
    tour(session.directory / directory if directory else None, session.run)
