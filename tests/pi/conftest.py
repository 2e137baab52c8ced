import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.transaction import write_files
from tests.ourport import render_corpus
from tests.pi.plugins import on_ours, with_files, with_hooks  # noqa: F401
from tests.pi.session import Session
from tests.world import FULL_UPSTREAM, commit_all, git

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
def start(modules, tmp_path_factory):
    """Makes a home with these packages installed."""
    sessions = []

    def start(*packages, **keys):
        sessions.append(Session(tmp_path_factory.mktemp("h"), modules, *packages, **keys))
        return sessions[-1]

    yield start
    for session in sessions:
        session.close()


@pytest.fixture
def pi(start, modules, package):
    return start(modules / "pi-subagents", package)


@pytest.fixture
def repository(pi):
    """Pi's working folder as a git repository with two commits. Returns the id of the first."""
    git(pi.work, "init", "-q", "-b", "main")
    for name in ("first", "second"):
        (pi.work / "which.txt").write_text(f"{name} commit\n")
        commit_all(pi.work, name)
    return git(pi.work, "rev-parse", "HEAD~")


@pytest.fixture
def no_sandbox(pi):
    """A bwrap that fails, as it does in a container that allows no namespaces."""
    (pi.home / "bin").mkdir()
    (pi.home / "bin/bwrap").symlink_to(shutil.which("false"))
    pi.environment["PATH"] = f"{pi.home / 'bin'}:{pi.environment['PATH']}"


@pytest.fixture(scope="session")
def sandbox():
    assert shutil.which("bwrap"), "Install bubblewrap."
    if subprocess.run(["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "true"]).returncode:
        pytest.skip("this machine does not let bubblewrap make a namespace")


@pytest.fixture
def gate(modules):
    """Pi's example of a user's guard, which asks before `rm -rf`, and without a UI refuses."""
    return (modules / "@earendil-works/pi-coding-agent/examples/extensions/permission-gate.ts").read_text()


@pytest.fixture
def server():
    """A web server on loopback. `received` has the method and path of each request."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            server.received.append(f"{self.command} {self.path}")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"the server answered\n")

        do_GET = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
