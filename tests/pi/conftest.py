import os
from pathlib import Path

import pytest

from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.transaction import write_files
from tests.ourport import render_corpus
from tests.pi.standin import Session
from tests.world import FULL_UPSTREAM

MODULES = os.environ.get("PI_NODE_MODULES")


@pytest.fixture(scope="session")
def modules():
    if not MODULES:
        pytest.skip("needs the real Pi, which `nox -s pi` installs")
    return Path(MODULES)


@pytest.fixture(scope="session")
def package(modules, request, tmp_path_factory):
    """The full port where upstream is at hand, else what the deltas make of the corpus."""
    if FULL_UPSTREAM:
        return request.getfixturevalue("full_port").out()
    root = tmp_path_factory.mktemp("rendered")
    files = render_corpus(request.getfixturevalue("corpus")).files
    write_files(Folder(root), {f"pi-pstack/{path}": item.file for path, item in files.items()})
    return root / "pi-pstack"


@pytest.fixture
def pi(modules, package, tmp_path_factory):
    session = Session(tmp_path_factory.mktemp("h"), modules, modules / "pi-subagents", package)
    yield session
    session.close()
