"""A real run, killed or failed at each of its writes in turn."""

import errno
import multiprocessing
import os
import shutil
import signal
import sys
from itertools import count

import pytest

from tests.world import BREW, RINSE, SAMPLE, SCRIPT, Port, delta, tree_of

WRITES = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.symlink", "os.chmod", "os.truncate")
NOT_REACHED = 9
EDIT = b"An edit that must survive.\n"


def interruptions(port, arguments, how):
    """The exit status of a run whose first write in the port goes wrong, then of one whose second does, and so on.

    All runs are the same until they first write, so one process gets that far, and forks there for each of them.
    """
    ours, theirs = multiprocessing.Pipe()

    def next_run():
        while number := theirs.recv():
            if not (pid := os.fork()):
                return number
            theirs.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)

    def child():
        seen = number = 0

        def hook(event, details):
            nonlocal seen, number
            is_write = event in WRITES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
            if is_write and any(str(port.root) in str(part) for part in details[:2]):
                seen, number = seen + 1, number or next_run()
                if seen == number and how == "killed":
                    os.kill(os.getpid(), signal.SIGKILL)
                if seen == number or (seen > number and how == "disk stays broken"):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        ours.close()
        sys.addaudithook(hook)
        ran = port.text(*arguments)
        assert ran.status == 0 or "No space left on device" in ran.err
        os._exit(ran.status if seen >= number else NOT_REACHED)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    theirs.close()
    for number in count(1):
        ours.send(number)
        if (status := ours.recv()) == NOT_REACHED:
            break
        yield status
    ours.send(None)
    process.join()
    assert number > 10


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("how", ["killed", "one write fails", "disk stays broken"])
@pytest.mark.parametrize("command", ["first sync", "sync", "update", "record", "adopt", "init"])
def test_nothing_is_lost_no_mixed_tree_verifies_and_the_next_run_recovers(port, tmp_path, command, how):
    port.declare(delta("span", f"kit/{BREW}", heading="Serve", with_="Drink."), delta("add", path="mine.md"))
    port.write("out/mine.md", "Kept by hand.\n")
    if command == "record":
        port.write("deltas/files/gone.md", "To be deleted.\n")
        port.declare(delta("add", id="gone", path="gone.md", from_="files/gone.md"), name="20-gone")
        port.declare(delta("replace", f"kit/{SCRIPT}", find="rinsed", with_="done"), name="30-script")
    if command in ("sync", "update", "record"):
        port.sync()
    arguments = ["sync-upstream"]
    changes = {f"kit/{BREW}": SAMPLE[f"kit/{BREW}"] + "More.\n", f"kit/{SCRIPT}": None, "kit/skills/new/a.md": "New.\n"}
    if command == "sync":
        port.advance(changes)
        port.out(RINSE).write_bytes(EDIT)
        arguments += ["--force", "--accept", "a-span"]
    elif command == "update":
        arguments = ["update", port.upstream.commit(changes), "--accept", "a-span"]
    elif command == "record":
        port.out(RINSE).write_bytes(EDIT)
        port.write("out/new.md", "New.\n")
        for path in ("gone.md", SCRIPT):
            port.out(path).unlink()
        arguments = ["record", "--reason", "Mine.", "gone.md", "new.md", "skills"]
    elif command in ("adopt", "init"):
        shutil.rmtree(port.root / "deltas")
        port.write(".gitattributes", "*.png binary\n")
        port.write(RINSE, EDIT)
        port.write(BREW, SAMPLE[f"kit/{BREW}"])
        arguments = [
            command,
            "--upstream",
            port.upstream.path,
            *["--mount", "kit/skills=skills"] * (command == "adopt"),
        ]

    def copy():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        return Port(shutil.copytree(port.root, tmp_path / "copy"))

    before, finished = port.tree(), copy()
    finished.ok(*arguments)
    assert command == "init" or finished.ok("verify-sync")
    after, checked, trial = finished.tree(), [], copy()
    for status in interruptions(trial, arguments, how):
        assert status in ((-signal.SIGKILL,) if how == "killed" else (0, 2))
        if how == "one write fails":
            assert trial.tree() == (before if status else after)
        # Most failures are undone to the very same state, and what follows from it is then known.
        if (left := (tree_of(trial.root, skip=()), set(trial.root.rglob("*")))) not in checked:
            checked.append(left)
            if trial.run("verify-sync").status == 0:
                assert trial.tree() in (before, after)
            # Only the clearing up can fail in a run that passes. A finished init has nothing to do again.
            if status == 0 or (command == "init" and trial.tree() == after):
                assert trial.tree() == after
                copy()
                continue
            again = trial.ok(*arguments)
            assert trial.tree() == after
            if command == "sync":
                named = [trial.root / path for code, path in again.noticed if code == "saved"]
                assert any((EDIT, False) in tree_of(place).values() for place in named)
                assert (EDIT, False) in tree_of(trial.root / ".pstack-sync/saved").values()
        copy()
