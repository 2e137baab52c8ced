"""What else goes on while a command runs: a save, another writer, a kill, or a disk that is not like ours."""

import builtins
import os
import signal
from contextlib import contextmanager
from itertools import count

import pytest

from pstack_sync._adapters.workspace.transaction import exclusive


@contextmanager
def during_the_wait(event):
    """Once, after a command has first decided and before it gets the lock."""

    @contextmanager
    def later(folder):
        patch.setattr("pstack_sync._adapters.workspace.transaction.exclusive", exclusive)
        event()
        with exclusive(folder) as current:
            yield current

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pstack_sync._adapters.workspace.transaction.exclusive", later)
        yield


@contextmanager
def before_renaming(place, event):
    """Once, at the last moment before a file is renamed to a path that ends so."""
    replace = os.replace

    def late(source, target):
        if os.fspath(target).endswith(place):
            patch.setattr(os, "replace", replace)
            event()
        replace(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", late)
        yield
        assert os.replace is replace, f"nothing was renamed to {place}"


def killed(action, at):
    """Runs in a process that gets SIGKILL before a rename: the one with this number, or to a path that ends so.

    Returns whether it came that far.
    """
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    replace, numbers = os.replace, count(1)

    def fatal(source, target):
        if next(numbers) == at or (isinstance(at, str) and os.fspath(target).endswith(at)):
            os.kill(os.getpid(), signal.SIGKILL)
        replace(source, target)

    os.replace = fatal
    try:
        action()
    finally:
        os._exit(0)


@contextmanager
def ignoring_case(root):
    """Below `root`, a name finds the entry that has it in any case, and an entry keeps its own, as on macOS."""
    listdir, top = os.listdir, f"{root}/"

    def real(path):
        if not isinstance(path, str | os.PathLike) or not os.fsdecode(path).startswith(top):
            return path
        found = str(root)
        for name in os.fsdecode(path).removeprefix(top).split("/"):
            try:
                found += "/" + next((it for it in listdir(found) if it.lower() == name.lower()), name)
            except OSError:
                found += f"/{name}"
        return found

    def folding(function, paths):
        return lambda *given, **keys: function(*map(real, given[:paths]), *given[paths:], **keys)

    with pytest.MonkeyPatch.context() as patch:
        for name in ("stat", "lstat", "scandir", "readlink", "unlink", "mkdir", "rmdir", "open"):
            patch.setattr(os, name, folding(getattr(os, name), 1))
        for name in ("replace", "link"):
            patch.setattr(os, name, folding(getattr(os, name), 2))
        patch.setattr(builtins, "open", folding(open, 1))
        yield


@contextmanager
def all_executable():
    """Every file seems executable, as on a FAT disk."""

    def marking(function):
        def status(*given, **keys):
            found = function(*given, **keys)
            return os.stat_result((found.st_mode | 0o111, *found[1:]))

        return status

    with pytest.MonkeyPatch.context() as patch:
        for name in ("stat", "lstat", "fstat"):
            patch.setattr(os, name, marking(getattr(os, name)))
        yield
