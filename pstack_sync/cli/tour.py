"""The demo: the real commands, one after another, on the sample."""

import os
import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pstack_sync import sample
from pstack_sync.cli.output import say
from pstack_sync.values.errors import ConfigError, PortError

Run = Callable[[Sequence[str]], int]


def tour(directory: Path | None, run: Run) -> None:
    if directory and directory.exists() and any(directory.iterdir()):
        raise ConfigError(f"{directory} is not empty. Name a new or empty folder.")
    with tempfile.TemporaryDirectory() as scratch, _apart(f"{scratch}/cache"):
        home = (directory or Path(scratch, "demo")).resolve()
        _steps(home, run)
    kept = f"The port is in {directory / 'port'}, and its report in {directory / 'parity.html'}." if directory else ""
    say(["", f"That is the flow. {kept or 'To keep the files and the HTML report: pstack-sync demo DIR'}"])


@contextmanager
def _apart(cache: str) -> Iterator[None]:
    """The user's mirror is for the real upstream, and the user's cache should get no sample."""
    before = dict(os.environ)
    os.environ.pop("PSTACK_SYNC_UPSTREAM", None)
    os.environ["PSTACK_SYNC_CACHE"] = cache
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _steps(home: Path, run: Run) -> None:
    port = home / "port"
    port.mkdir(parents=True)
    sample.build_upstream(home / "upstream")

    def step(story: str, command: str, expected: int = 0, folder: Path = port) -> None:
        say([*(["", f"# {story}"] if story else []), f"$ pstack-sync {command}"])
        status = run(["-C", str(folder), *shlex.split(command)])
        if status != expected:
            raise PortError(f"The demo expected exit status {expected} from that command, and got {status}.")

    step("Start a port of a small sample plugin, at its first release.", "init --upstream ../upstream --rev v1")
    step("", "sync-upstream")
    step("As it comes, it tells the model things that only Cursor understands.", "check-piisms", 1)
    sample.add_deltas(port)
    step("Declare the translations in deltas/20-pi.yaml, and sync again.", "sync-upstream")
    step("", "check-piisms")
    step("", "doctor")
    step("Ask where a line came from.", f"explain {sample.SKILL}:10")
    step("Follow upstream. It swapped a model and added a skill, and no delta needs to change.", "update")
    sample.edit(port, "three sentences", "two sentences")
    step("Edit a shipped file, and keep the edit.", "record --reason 'Our release notes are shorter.'")
    step("Prove the port, test the checker itself, and write the reviewer's page.", "verify-sync")
    step("", "verify-guards")
    step("", "parity-report --output ../parity.html")
    sample.copy_by_hand(port, home / "by-hand")
    step("A port made by hand can be taken over as it is.", "adopt --upstream ../upstream", folder=home / "by-hand")
    sample.edit(port, "Never tag", "Tag")
    step("Last, an edit that nobody declared. It is caught.", "verify-sync", 1)
