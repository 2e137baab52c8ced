"""The commands that only check. Each imports its use case when it runs, to keep start-up short."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from pstack_sync.cli.output import Result, class_counts, finish, verdict_line
from pstack_sync.cli.session import Format, FormatOption, begin
from pstack_sync.values.findings import plural
from pstack_sync.values.memo import Memo


def verify_sync(context: typer.Context, output_format: FormatOption = Format.TEXT) -> None:
    """Classify every file, and fail on anything unexplained."""
    from pstack_sync.classify import count_classes
    from pstack_sync.verify import verify

    session = begin(context, output_format)
    folder = session.port()
    verdict = verify(folder, Memo())
    upstream = plural(sum(entry.upstream is not None for entry in verdict.entries), "upstream file")
    clean = f"Verified: {upstream} at {verdict.spec.pin.rev[:7]}, {plural(len(verdict.spec.deltas), 'delta')}."
    summary = [class_counts(verdict.entries), verdict_line(verdict.findings, clean)]
    fields = {
        "files": [entry.as_json() for entry in verdict.entries],
        "counts": count_classes(verdict.entries),
    }
    notices = (*folder.notices(), *verdict.notices)
    finish(session, Result(verdict.findings, notices, summary, fields, folder.root, verdict.spec.output))


def check_piisms(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. Default: the port's output."),
    ] = None,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Find Cursor-only text, and give the Pi way to say it."""
    from pstack_sync.check import check_paths, check_port

    session = begin(context, output_format)
    folder = None if paths else session.port()
    checked = check_port(folder, Memo()) if folder else check_paths(session.directory, paths or ())
    families = Counter(finding.family for finding in checked.findings if finding.family)
    summary = [f"{amount:6,}  {family}" for family, amount in families.most_common()]
    summary.append(verdict_line(checked.findings, f"Clean: no Cursor-only text in {plural(checked.scanned, 'file')}."))
    fields = {"counts": {"files": checked.scanned, "families": dict(families)}}
    root = folder.root if folder else session.directory
    finish(session, Result(checked.findings, checked.notices, summary, fields, root, checked.output))


def doctor(
    context: typer.Context,
    path: Annotated[Path | None, typer.Argument(help="A Pi package. Default: the port's output.")] = None,
    pi: Annotated[
        str | None, typer.Option(metavar="EXE", help="Have this Pi load the package. That runs its extensions.")
    ] = None,
    subagents: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The pi-subagents package. Default: the one beside Pi.")
    ] = None,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Check that Pi will load a package, and that its references resolve."""
    from pstack_sync.doctor import diagnose, port_package
    from pstack_sync.realpi import Pi

    session = begin(context, output_format)
    root, executables = (session.directory / path, None) if path else port_package(session.directory)
    found = diagnose(root.resolve(), Pi(pi, subagents) if pi else None, executables)
    counts = {
        "skills": len(found.skills),
        "visible": sum(skill.visible for skill in found.skills),
        "prompt_tokens": sum(skill.prompt_tokens() for skill in found.skills),
        "agents": len(found.agents),
    }
    summary = [
        f"{plural(counts['skills'], 'skill')}, {counts['visible']} visible to the model "
        f"(about {counts['prompt_tokens']:,} tokens a request); {plural(counts['agents'], 'agent')}.",
        verdict_line(found.findings, "Healthy, and the real Pi agrees." if pi else "Healthy."),
    ]
    finish(session, Result(found.findings, found.notices, summary, {"counts": counts}, root))


def verify_guards(
    context: typer.Context,
    only: Annotated[
        str | None, typer.Option(metavar="MUTANT", help="Run one mutant, by the name that a miss gives, on real files.")
    ] = None,
    output_format: FormatOption = Format.TEXT,
) -> None:
    """Mutation-test the checker on this port, without touching it."""
    from pstack_sync.cli.guard_table import guard_result, real_command
    from pstack_sync.guards import run_guards

    session = begin(context, output_format)
    folder = session.port()
    finish(session, guard_result(run_guards(folder, real_command, session.progress, only), folder.root))
