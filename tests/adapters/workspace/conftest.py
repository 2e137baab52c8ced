"""Quick tests of the workspace on small real folders, which mutation testing runs once for each mutant."""

import pytest

from pstack_sync._adapters.workspace.folder import Folder


@pytest.fixture
def root(tmp_path):
    (tmp_path / "port").mkdir()
    return tmp_path / "port"


@pytest.fixture
def folder(root):
    return Folder(root)


@pytest.fixture
def put(root):
    def put(**files):
        """In a name, `__` stands for a slash."""
        for name, text in files.items():
            path = root / name.replace("__", "/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    return put
