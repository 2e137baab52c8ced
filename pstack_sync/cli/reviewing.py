"""The commands for reviewers. Each imports its use case when it runs, to keep start-up short."""

import json
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pstack_sync.cli.output import Result, finish
from pstack_sync.cli.session import Format, FormatOption, begin
from pstack_sync.values import paths
from pstack_sync.values.edits import excerpt
from pstack_sync.values.errors import ConfigError
from pstack_sync.values.safetext import terminal

if TYPE_CHECKING:
    from pstack_sync.explain import Explanation
    from pstack_sync.report.model import Report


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
) -> None:
    """Write the reviewer's page: what differs from upstream, why, and what is not proven."""
    from pstack_sync.cli.pages.wording import headline
    from pstack_sync.report import build_report

    by_suffix = {f".{known}": known for known in PageFormat}
    page_format = page_format or by_suffix.get(output.suffix if output else "", PageFormat.MD)
    session = begin(context, page_format)
    if summary and page_format != PageFormat.MD:
        raise ConfigError("--summary is a kind of Markdown. Leave it out, or pass --format md.")
    folder = session.port()
    report = build_report(folder, against)
    target = (session.directory / output).resolve() if output else None
    if target and target.is_relative_to(folder.root):
        at = target.relative_to(folder.root).as_posix()
        shipped = report.rendered.files if report.rendered else {}
        if paths.is_reserved(at) or any(at == paths.join(report.spec.output, path) for path in shipped):
            raise ConfigError(f"--output {output} is one of the port's own files. Name another place.")
    pieces = _page(report, page_format, summary)
    if target:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(pieces)
        print(terminal(f"{headline(report)} Wrote {output}."), file=sys.stderr)
    else:
        sys.stdout.writelines(pieces)
    raise typer.Exit(1 if report.findings else 0)


def _page(report: "Report", page_format: PageFormat, summary: bool) -> Iterable[str]:
    if page_format == PageFormat.JSON:
        return [json.dumps(report.as_json(), indent=1), "\n"]
    if page_format == PageFormat.HTML:
        from pstack_sync.cli.pages.parity_html import parity_html

        return parity_html(report)
    from pstack_sync.cli.pages.parity_markdown import parity_markdown

    return [parity_markdown(report, summary)]


def explain(
    context: typer.Context,
    place: Annotated[str, typer.Argument(metavar="PATH[:LINE]", help="From the output or the working folder.")],
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Say where a file or a line came from, and why."""
    from pstack_sync import explain as use_case

    session = begin(context, output_format)
    found = use_case.explain(session.port(), session.directory, place)
    deltas = [
        {"id": it.id, "kind": it.kind, "purpose": it.purpose, "reason": it.reason, "declared": str(it.place)}
        for it in found.deltas
    ]
    fields = found.entry.as_json() | {"deltas": deltas, "line": vars(found.line) if found.line else None}
    finish(session, Result((), found.findings, _explanation(found), fields))


def _explanation(found: "Explanation") -> list[str]:
    entry, line = found.entry, found.line
    origin = f"{entry.upstream} at {found.rev[:7]}" if entry.upstream else found.source or "kept in the output by hand"
    lines = [f"{entry.path}: {entry.file_class}", f"  from      {origin}"]

    def quoted(text: str) -> list[str]:
        return [f"    | {part if len(part) < 4000 else excerpt(part, 0, len(part))}" for part in text.split("\n")[:40]]

    if line:
        lines += [f"  line {line.number}", *quoted(line.text)]
        if line.upstream_text is None:
            lines.append("  upstream has no such line")
        elif line.upstream_text == line.text and not found.deltas:
            lines.append(f"  is upstream's line {line.upstream_number}, unchanged")
        else:
            lines += [f"  upstream's line {line.upstream_number}", *quoted(line.upstream_text)]
        lines += ["  changed by hand, which no delta declares"] * line.by_hand
    for delta in found.deltas:
        lines += [f"  {delta.kind:<9} {delta.id} ({delta.place})", f"            {delta.reason}"]
    return lines
