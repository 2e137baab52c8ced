import os

import pytest

from pstack_sync._adapters.workspace.folder import keeps_modes
from pstack_sync._adapters.workspace.scratch import TempCopy
from pstack_sync._values.files import File
from tests.core.memory import link, script
from tests.fault_injection import all_executable
from tests.world import tree_of

FILES = {"a/b/plain": File(b"P"), "run": script("R")}
CHANGES = [{"run": File(b"R")}, {"run": link("x")}, {"run": script("Other")}, {"new": script("N"), "run": None}]


def shown(scratch):
    return [scratch.can_show(changes) for changes in CHANGES], keeps_modes(scratch.root)


def test_a_change_lasts_as_long_as_its_block(root):
    scratch = TempCopy(root / "copy", FILES, True)
    clean = {"a/b/plain": (b"P", False), "run": (b"R", True)}
    assert tree_of(scratch.root) == clean
    with pytest.raises(KeyError), scratch.changed({"a/b/plain": None, "run": link("x"), "new/er": File(b"N")}):
        assert (tree_of(scratch.root), (scratch.root / "a").exists()) == ({"run": "x", "new/er": (b"N", False)}, False)
        raise KeyError
    assert (tree_of(scratch.root), (scratch.root / "new").exists()) == (clean, False)


def test_it_knows_what_its_disk_cannot_show(root, monkeypatch):
    assert shown(TempCopy(root / "1", FILES, True)) == ([True] * 4, True)
    assert shown(TempCopy(root / "2", FILES, False)) == ([False, True, True, True], False)
    with all_executable():
        assert shown(TempCopy(root / "3", FILES, True)) == ([False, True, True, True], False)

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "symlink", refuse)
    assert shown(TempCopy(root / "4", FILES, True)) == ([True, False, True, True], True)
