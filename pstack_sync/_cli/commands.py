"""The Typer commands. Each command calls one method of `Port` and prints the result."""

from __future__ import annotations

import re
import shlex
import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from pstack_sync._cli import summaries
from pstack_sync._cli.output import Format, begin, finish, in_utf8, leave, say
from pstack_sync._text.safetext import terminal
from pstack_sync._values.hosts import DEFAULT_HOST, HOSTS
from pstack_sync.api import Port

if TYPE_CHECKING:
    from pstack_sync import DemoStep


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
MirrorOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=PATH", help="A clone of that source, to read in place of its url. It is not recorded."),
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


def sync_upstream(
    context: typer.Context,
    dry_run: DryRunOption = False,
    locked: Annotated[bool, typer.Option("--locked", help="For CI: fail if baselines/ would change.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace hand edits, after saving copies.")] = False,
    accept: AcceptOption = None,
    upstream: UpstreamOption = None,
    output_format: FormatOption = Format.TEXT,
    base: BaseOption = None,
    mirror: MirrorOption = None,
) -> None:
    """Fetch the pin, render, and write the snapshot, output and lock."""
    session = begin(context, output_format)
    result = session.api.sync_upstream(
        upstream=upstream,
        dry_run=dry_run,
        locked=locked,
        force=force,
        accept=accept or (),
        base=base,
        mirror=mirror or (),
    )
    finish(session, result, summaries.of_sync(result))


class AddSourceCommand(TyperCommand):
    """Lets `--path` take every folder that follows it. A folder is relative, so a URL may follow too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for word in args:
            is_folder = spelt[-2:-1] == ["--path"] and not re.match(r"[-/~]|\.\.|[^/]*:", word)
            spelt += ["--path", word] if is_folder else [word]
        return super().parse_args(ctx, spelt)


def add_source(
    context: typer.Context,
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="Default: the upstream of the port, or of its base.")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="FOLDER...", help="Plugins or skills. Default: every plugin at URL.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The source's name. Default: the repository's. Without URL: a source to add to.")
    ] = None,
    rev: Annotated[str | None, typer.Option(help="A commit, tag or branch. Default: the repository's HEAD.")] = None,
    prefix: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Put TEXT and a hyphen before the name of each new skill.")
    ] = None,
    dry_run: DryRunOption = False,
    upstream: UpstreamOption = None,
    base: BaseOption = None,
    mirror: MirrorOption = None,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Add plugins or skills from another repository, or more of upstream's: pin, mount and sync."""
    session = begin(context, output_format)
    result = session.api.add_source(
        url,
        path=path or (),
        name=name,
        rev=rev,
        prefix=prefix,
        dry_run=dry_run,
        upstream=upstream,
        base=base,
        mirror=mirror or (),
    )
    finish(session, result, summaries.of_add_source(result))


class UpdateFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    MD = "md"


class UpdateCommand(TyperCommand):
    """Lets `--ours` and `--theirs` take every path that follows them, which Typer's options cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with_values = {name for option in self.params if not getattr(option, "is_flag", True) for name in option.opts}
        words, spelt, side = iter(args), list[str](), None
        for word in words:
            if word in ("--ours", "--theirs"):
                side = word
                spelt.append(word)
            elif word in with_values:
                spelt += [word, *islice(words, 1)]
            elif side and not word.startswith("-"):
                spelt = [*[other for other in spelt if other != side], f"{side}={word}"]
            else:
                spelt.append(word)
        # An option that got no path goes last, where Typer reports it.
        return super().parse_args(ctx, sorted(spelt, key=lambda word: word in ("--ours", "--theirs")))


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
    abort: Annotated[bool, typer.Option("--abort", help="Abort the open merge.")] = False,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With --continue: why the port needs edits outside any delta.")
    ] = None,
    base: BaseOption = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Upstream renamed this file or folder, so edits follow.")
    ] = None,
    ours: Annotated[
        list[str] | None, typer.Option(metavar="PATH...", help="In an open merge: keep the port's side in these files.")
    ] = None,
    theirs: Annotated[
        list[str] | None, typer.Option(metavar="PATH...", help="In an open merge: take upstream's side in these files.")
    ] = None,
    always: Annotated[
        bool, typer.Option("--always", help="With --ours: set on_change: keep, so that no later merge asks again.")
    ] = False,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Move this source, and not upstream or the base.")
    ] = None,
    mirror: MirrorOption = None,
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
        ours=ours or (),
        theirs=theirs or (),
        always=always,
        source=source,
        mirror=mirror or (),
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
        Purpose | None, typer.Option(help="policy marks your own choice, which a merge never retires without asking.")
    ] = None,
    delta_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="The new delta's id. Others are numbered.")
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="FILE", help="The file in deltas/ to add the new deltas to.")
    ] = None,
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


def review(
    context: typer.Context,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Groups or deltas. Default: the unreviewed groups.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the groups, and ask nothing.")] = False,
    accept: Annotated[bool, typer.Option("--accept", help="Take REVIEW: off the reason.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Turn a rule into named deltas. No byte changes.")] = False,
    revert: Annotated[bool, typer.Option("--revert", help="Drop the edits, so that upstream's words ship.")] = False,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why the port needs these edits.")] = None,
    purpose: Annotated[Purpose | None, typer.Option(help="policy marks your own choice.")] = None,
    dry_run: DryRunOption = False,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Go through the unreviewed groups of deltas, and accept, reject or revert each."""
    from pstack_sync._cli import review_walk

    session = begin(context, output_format)
    result = session.api.review(
        ids or (),
        list=listing,
        accept=accept,
        reject=reject,
        revert=revert,
        reason=reason,
        purpose=purpose and purpose.value,
        dry_run=dry_run,
    )
    may_ask = output_format == Format.TEXT and sys.stdin.isatty() and sys.stdout.isatty()
    if may_ask and result.ok and result.groups and not (listing or dry_run or result.action):
        finish(session, *review_walk.walk(session.api, result.groups, ids or ()))
    finish(session, result, review_walk.summary(result, with_changes=bool(ids) and not listing))


TrackedOption = Annotated[bool, typer.Option("--tracked", help="For commit hooks: check what git will commit.")]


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
    """Find hidden and Cursor-only text, and give the host's way to say it."""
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
        Path | None, typer.Option(metavar="DIR", help="The pi-subagents package. Default: the package beside Pi.")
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
    mirror: MirrorOption = None,
) -> None:
    """Write the reviewer's page: what differs from upstream, why, and what is not proven."""
    from pstack_sync._commands.parity_report import format_for

    session = begin(context, format_for(page_format, output))
    result = session.api.parity_report(
        format=page_format,
        output=output,
        against=against,
        summary=summary,
        upstream=upstream,
        base=base,
        mirror=mirror or (),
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
    package: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="What the workflows give pip. Default: this tool's own source.")
    ] = None,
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
        package=package,
    )
    finish(session, result, summaries.of_init(result, directory))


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
    literal: Annotated[
        bool, typer.Option("--literal", help="Learn no rules, and write one delta for each edit.")
    ] = False,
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
