"""`parity-report`: show what differs from upstream, why, what was lost, and what is not proven."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pstack_sync._adapters.workspace.folder import open_port
from pstack_sync._services.mirrors import mirrors_from
from pstack_sync._services.report.build import build_report
from pstack_sync._services.report.model import Report
from pstack_sync._services.report.wording import headline
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, refuse_unknown
from pstack_sync._values.findings import Result

FORMATS = ("md", "html", "json")


@dataclass(frozen=True, kw_only=True)
class ReportResult(Result):
    format: str
    summary: bool
    _report: Report = field(repr=False)

    @property
    def verdict(self) -> str:
        """`passed`, `failed`, or `blocked` while check-piisms does not pass."""
        return self._report.verdict

    @property
    def ok(self) -> bool:
        return self.verdict == "passed"

    @property
    def headline(self) -> str:
        return headline(self._report)

    @property
    def text(self) -> str:
        return "".join(self.pieces())

    def pieces(self) -> Iterable[str]:
        """Return `text` in pieces, since the HTML holds the whole of every shipped file."""
        if self.format == "json":
            return [json.dumps(self._fields(), indent=1), "\n"]
        if self.format == "html":
            from pstack_sync._services.report.html import parity_html

            return parity_html(self._report)
        from pstack_sync._services.report.markdown import parity_markdown

        return [parity_markdown(self._report, self.summary)]

    def _fields(self) -> dict[str, object]:
        return self._report.as_json()


def format_for(asked: str | None, output: Path | None) -> str:
    suffix = output.suffix[1:] if output else ""
    return asked or (suffix if suffix in FORMATS else "md")


def parity_report(
    start: Path,
    asked: str | None,
    typed: str | None,
    against: str | None,
    summary: bool,
    upstream: str | None,
    base: str | None,
    named: Sequence[str],
) -> ReportResult:
    output = Path(typed) if typed else None
    page_format = format_for(asked, output)
    refuse_unknown("--format", page_format, FORMATS)
    if summary and page_format != "md":
        raise ConfigError("--summary is a kind of Markdown. Leave it out, or pass --format md.")
    folder = open_port(start)
    report = build_report(folder, against, mirrors_from(start, upstream, lambda _: None, base, named))
    result = ReportResult(
        findings=tuple(report.findings),
        notices=(*report.notices, *report.unread),
        root=folder.root,
        output=report.spec.output,
        format=page_format,
        summary=summary,
        _report=report,
    )
    if output:
        target = (start / output).resolve()
        if target.is_relative_to(folder.root) and _is_the_ports(report, target.relative_to(folder.root).as_posix()):
            raise ConfigError(f"--output {output} is one of the port's own files. Name another place.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(result.pieces())
    return result


def _is_the_ports(report: Report, at: str) -> bool:
    shipped = report.rendered.files if report.rendered else {}
    return report.spec.reserves(at) or any(at == paths.join(report.spec.output, path) for path in shipped)
