"""`demo`: run the real commands, one after another, offline on a built-in sample."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pstack_sync._services import sample
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.findings import Result


class DemoStep(NamedTuple):
    story: str
    """Empty where the step goes on with the story before it."""
    folder: Path
    command: str
    arguments: tuple[str, ...]
    options: Mapping[str, str]

    def words(self) -> list[str]:
        """Return the words that are typed after `pstack-sync`."""
        options = [word for name, value in self.options.items() for word in (f"--{name}", value)]
        return [self.command, *self.arguments, *options]


Run = Callable[[DemoStep], int]
"""Runs a step, and returns its exit status."""


def demo(directory: Path | None, run: Run) -> Result:
    if directory and directory.exists() and any(directory.iterdir()):
        raise ConfigError(f"{directory} is not empty. Name a new or empty folder.")
    with tempfile.TemporaryDirectory() as scratch, _apart(f"{scratch}/cache"):
        _steps((directory or Path(scratch, "demo")).resolve(), run)
    return Result()


@contextmanager
def _apart(cache: str) -> Iterator[None]:
    """Hide the user's mirror, which is for the real upstream, and keep the sample out of the user's cache."""
    before = dict(os.environ)
    os.environ.pop("PSTACK_SYNC_UPSTREAM", None)
    os.environ["PSTACK_SYNC_CACHE"] = cache
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _steps(home: Path, run: Run) -> None:
    port, by_hand = home / "port", home / "by-hand"
    port.mkdir(parents=True)
    sample.build_upstream(home / "upstream")

    def step(story: str, command: str, *arguments: str, expected: int = 0, at: Path = port, **options: str) -> None:
        status = run(DemoStep(story, at, command, arguments, options))
        if status != expected:
            raise PortError(f"The demo expected exit status {expected} from that command, and got {status}.")

    step("Start a port of a small sample plugin, at its first release.", "init", upstream="../upstream", rev="v1")
    step("", "sync-upstream")
    step("As it comes, it tells the model things that only Cursor understands.", "check-piisms", expected=1)
    sample.add_deltas(port)
    step("Declare the translations in deltas/20-pi.yaml, and sync again.", "sync-upstream")
    step("", "check-piisms")
    step("", "doctor")
    step("Ask where a line came from.", "explain", f"{sample.SKILL}:10")
    sample.commit_port(port)
    step("Commit, and follow upstream. It swapped a model and added a skill, and no delta needs to change.", "update")
    sample.edit(port, "three sentences", "two sentences")
    step("Edit a shipped file, and keep the edit.", "record", reason="Our release notes are shorter.")
    step("Prove the port, test the checker itself, and write the reviewer's page.", "verify-sync")
    step("", "verify-guards")
    step("", "parity-report", against="main", output="../parity.html")
    sample.copy_by_hand(port, by_hand)
    step("A port made by hand can be taken over as it is.", "adopt", at=by_hand, upstream="../upstream")
    sample.edit(port, "Never tag", "Tag")
    step("Last, an edit that nobody declared. It is caught.", "verify-sync", expected=1)
