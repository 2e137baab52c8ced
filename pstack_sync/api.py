"""`Port`: one method for each command. A method imports its command when it runs, to keep start-up short."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pstack_sync._values.errors import ConfigError, LimitError, PortError, from_os_error
from pstack_sync._values.urls import redact

if TYPE_CHECKING:
    import pstack_sync as public


Text = str | os.PathLike[str]
Texts = Text | Iterable[Text]
Mirror = Mapping[str, Text] | Texts
"""A clone for each source by its name, or `NAME=PATH`."""


def _as_text(value: Text | None) -> str | None:
    return None if value is None else os.fspath(value)


def _as_texts(values: Texts) -> tuple[str, ...]:
    """Turn values into texts. One string is one value, and not a list of letters."""
    return (
        (os.fspath(values),) if isinstance(values, str | os.PathLike) else tuple(os.fspath(value) for value in values)
    )


def _pairs(mirror: Mirror) -> tuple[str, ...]:
    if isinstance(mirror, Mapping):
        return tuple(f"{name}={os.fspath(path)}" for name, path in mirror.items())
    return _as_texts(mirror)


@contextmanager
def _running(folder: Path | None = None) -> Iterator[None]:
    """Raise every failure as a `PortError` without credentials.

    `folder` must exist, or the port above it would be found.
    """
    try:
        if folder and not folder.is_dir():
            raise ConfigError(f"{folder}: there is no such folder. Name one that exists.")
        try:
            yield
        except OSError as error:
            raise from_os_error(error) from error
        except MemoryError:
            raise LimitError("Out of memory. Look for a delta that multiplies the text, or allow more.") from None
    except PortError as error:
        error.args = tuple(map(redact, error.messages))
        raise


class Port:
    """The port at or above `path`, from which other paths are taken, as with `-C`.

    A method returns its findings, raises `PortError` where the command exits with 2, and prints nothing.
    """

    def __init__(self, path: Text = ".", *, progress: Callable[[str], None] | None = None) -> None:
        """`progress` gets a line now and then during a fetch or the guards."""
        self.path = Path(path)
        self._progress = progress or (lambda _: None)

    def __repr__(self) -> str:
        return f"Port({str(self.path)!r})"

    def sync_upstream(
        self,
        *,
        upstream: Text | None = None,
        dry_run: bool = False,
        locked: bool = False,
        force: bool = False,
        accept: Texts = (),
        base: Text | None = None,
        mirror: Mirror = (),
    ) -> public.SyncResult:
        """Fetch the pin, render, and write the snapshot, output and lock."""
        from pstack_sync._commands.sync_upstream import sync_upstream
        from pstack_sync._core.plan import Options

        options = Options(dry_run, locked, force, _as_texts(accept))
        with _running(self.path):
            return sync_upstream(self.path, _as_text(upstream), options, self._progress, _as_text(base), _pairs(mirror))

    def add_source(
        self,
        url: Text | None = None,
        *,
        path: Texts = (),
        name: str | None = None,
        rev: str | None = None,
        prefix: str | None = None,
        dry_run: bool = False,
        upstream: Text | None = None,
        base: Text | None = None,
        mirror: Mirror = (),
    ) -> public.AddSourceResult:
        """Pin, mount and sync folders of another repository, or without `url` more folders of upstream."""
        from pstack_sync._commands.add_source import add_source, request_of
        from pstack_sync._services.mirrors import mirrors_from

        with _running(self.path):
            request = request_of(_as_text(url), _as_texts(path), name, rev, prefix)
            mirrors = mirrors_from(self.path, _as_text(upstream), self._progress, _as_text(base), _pairs(mirror))
            return add_source(self.path, request, mirrors, dry_run)

    def verify_sync(self, *, tracked: bool = False) -> public.VerifyResult:
        """Classify every file, and find anything unexplained."""
        from pstack_sync._commands.verify_sync import verify_sync

        with _running(self.path):
            return verify_sync(self.path, tracked)

    def check_piisms(self, paths: Texts = (), *, host: Text | None = None, tracked: bool = False) -> public.CheckResult:
        """Find hidden and Cursor-only text in the port's output, or in these files and folders."""
        from pstack_sync._commands.check_piisms import check_piisms

        with _running(self.path):
            return check_piisms(self.path, _as_texts(paths), _as_text(host), tracked)

    def verify_guards(self, *, only: str | None = None, singly: bool = False) -> public.GuardsResult:
        """Mutation-test the checker on this port, without touching it."""
        from pstack_sync._commands.verify_guards import verify_guards

        with _running(self.path):
            return verify_guards(self.path, only, self._progress, singly)

    def doctor(
        self,
        path: Text | None = None,
        *,
        pi: Text | None = None,
        subagents: Text | None = None,
        host: Text | None = None,
    ) -> public.DoctorResult:
        """Check that the host will load the output, or the package at `path`, and that its references resolve."""
        from pstack_sync._commands.doctor import doctor

        with _running(self.path):
            return doctor(
                self.path, _as_text(path), _as_text(pi), Path(subagents) if subagents else None, _as_text(host)
            )

    def parity_report(
        self,
        *,
        format: str | None = None,
        output: Text | None = None,
        against: str | None = None,
        summary: bool = False,
        upstream: Text | None = None,
        base: Text | None = None,
        mirror: Mirror = (),
    ) -> public.ReportResult:
        """Make the reviewer's page, and write it to `output` if that is given."""
        from pstack_sync._commands.parity_report import parity_report

        with _running(self.path):
            return parity_report(
                self.path,
                format,
                _as_text(output),
                against,
                summary,
                _as_text(upstream),
                _as_text(base),
                _pairs(mirror),
            )

    def explain(self, place: Text) -> public.ExplainResult:
        """Say where `PATH` or `PATH:LINE` came from, and why."""
        from pstack_sync._commands.explain import explain

        with _running(self.path):
            return explain(self.path, os.fspath(place))

    def update(
        self,
        rev: str | None = None,
        *,
        upstream: Text | None = None,
        dry_run: bool = False,
        accept: Texts = (),
        merge: bool = False,
        continue_: bool = False,
        abort: bool = False,
        reason: str | None = None,
        base: Text | None = None,
        rename: Texts = (),
        ours: Texts = (),
        theirs: Texts = (),
        always: bool = False,
        source: str | None = None,
        mirror: Mirror = (),
    ) -> public.UpdateResult:
        """Move the pin: merge the port's edits with upstream's, or list the questions that stand in the way."""
        from pstack_sync._commands.update import update, way_of
        from pstack_sync._core.plan import Options
        from pstack_sync._services.update.move import Sides

        with _running(self.path):
            sides = Sides(_as_texts(ours), _as_texts(theirs), always)
            way = way_of(rev, reason, sides, merge=merge, continue_=continue_, abort=abort)
            options = Options(dry_run, accept=_as_texts(accept))
            mirrors = (_as_text(upstream), _as_text(base), _pairs(mirror))
            return update(
                self.path, rev, mirrors, options, self._progress, way, reason, _as_texts(rename), sides, source
            )

    def record(
        self,
        paths: Texts = (),
        *,
        reason: str,
        dry_run: bool = False,
        purpose: str | None = None,
        id: str | None = None,
        to: Text | None = None,
    ) -> public.RecordResult:
        """Keep hand edits of the output, by turning them into deltas."""
        from pstack_sync._commands.record import record
        from pstack_sync._core.reconcile.draft import Label

        with _running(self.path):
            return record(self.path, _as_texts(paths), Label(reason, purpose, id, _as_text(to)), dry_run)

    def tidy(self, *, dry_run: bool = False) -> public.TidyResult:
        """Rewrite the deltas as fewer and more general ones. The output's bytes never change."""
        from pstack_sync._commands.tidy import tidy

        with _running(self.path):
            return tidy(self.path, dry_run)

    def review(
        self,
        ids: Texts = (),
        *,
        list: bool = False,
        accept: bool = False,
        reject: bool = False,
        revert: bool = False,
        reason: str | None = None,
        purpose: str | None = None,
        dry_run: bool = False,
    ) -> public.ReviewResult:
        """Accept, reject or revert these groups or deltas. With no decision, return the groups and their changes."""
        from pstack_sync._commands.review import decision_of, review

        with _running(self.path):
            names = _as_texts(ids)
            decision = decision_of(names, reason, purpose, accept=accept, reject=reject, revert=revert)
            if list and decision.action:
                raise ConfigError(f"Give --list or --{decision.action}, not both.")
            return review(self.path, names, decision, dry_run)

    def init(
        self,
        directory: Text = ".",
        *,
        upstream: Text | None = None,
        rev: str | None = None,
        path: Texts = (),
        output: Text = "vendor/port",
        host: Text | None = None,
        github: bool = False,
        extends: Text | None = None,
        base: Text | None = None,
        package: str | None = None,
    ) -> public.InitResult:
        """Start a port that syncs straight away. The folder need not exist yet."""
        from pstack_sync._commands.init import init

        options = (_as_text(upstream), rev, _as_texts(path), os.fspath(output), _as_text(host), github)
        with _running():
            return init(
                self.path, os.fspath(directory), *options, self._progress, _as_text(extends), _as_text(base), package
            )

    def adopt(
        self,
        *,
        upstream: Text | None = None,
        rev: str | None = None,
        mount: Mapping[str, str] | Texts = (),
        host: Text | None = None,
        from_spec: Text | None = None,
        accept: Texts = (),
        dry_run: bool = False,
        literal: bool = False,
    ) -> public.AdoptResult:
        """Declare the hand-edited port in this folder, without changing a byte of it."""
        from pstack_sync._commands.adopt import adopt

        mounts = mount if isinstance(mount, Mapping) else _as_texts(mount)
        options = (_as_text(upstream), rev, mounts, _as_text(host), _as_text(from_spec), _as_texts(accept), dry_run)
        with _running(self.path):
            return adopt(self.path, *options, self._progress, literal)

    def demo(
        self, directory: Text | None = None, *, run: Callable[[public.DemoStep], int] | None = None
    ) -> public.Result:
        """Run the whole flow offline, on a built-in sample. `run` takes each step over, and returns its exit status."""
        from pstack_sync._commands.demo import demo

        with _running():
            return demo(self.path / directory if directory else None, run or _through_the_api)

    def schema(self, name: str) -> public.SchemaResult:
        """Return the JSON Schema of `port.yaml` (`port`), a delta file (`deltas`) or a host file (`host`)."""
        from pstack_sync._commands.schema import schema

        with _running():
            return schema(name)


def _through_the_api(step: public.DemoStep) -> int:
    method = getattr(Port(step.folder), step.command.replace("-", "_"))
    return 0 if method(*step.arguments, **step.options).ok else 1
