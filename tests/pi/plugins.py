"""Packages with plugins, for the tests in the real Pi."""

import json
import shutil
import sys

import pytest

from tests.extending import Team
from tests.ourport import corpus_port
from tests.world import FULL_UPSTREAM, commit_all, git

# Appends its input, its folder and its variables to a log in the project, and prints its first argument.
LOGGER = f"""#!{sys.executable}
import json, os, sys
event = json.load(sys.stdin) | {{"in": os.getcwd(), "env": dict(os.environ)}}
open(os.environ["CURSOR_PROJECT_DIR"] + "/log", "a").write(json.dumps(event) + "\\n")
print(*sys.argv[1:2])
"""


def answering(answer=None, **keys):
    return {"command": f"./hooks/log.py '{json.dumps(answer)}'" if answer else "./hooks/log.py"} | keys


def logged(pi, event=None):
    rows = map(json.loads, (pi.work / "log").read_text().splitlines()) if (pi.work / "log").exists() else ()
    return [row for row in rows if event in (None, row["hook_event_name"])]


@pytest.fixture
def with_files(start, modules, package, tmp_path):
    """Starts a home whose package has these files too, in a folder with a space in its name."""

    def with_files(files):
        root = shutil.copytree(package, tmp_path / "our package")
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text := content if isinstance(content, str) else json.dumps(content))
            (root / path).chmod(0o755 if text.startswith("#!") else 0o644)
        pi = start(modules / "pi-subagents", root)
        pi.configure(pstack={"loopPauseSeconds": 0.05})
        return pi

    return with_files


@pytest.fixture
def with_hooks(with_files):
    def with_hooks(files=None, **events):
        hooks = {"version": 1, "hooks": {name: it if isinstance(it, list) else [it] for name, it in events.items()}}
        own = {"hooks/hooks.json": hooks, "hooks/log.py": LOGGER, **(files or {})}
        return with_files({f"plugins/tea/{path}": content for path, content in own.items()})

    return with_hooks


@pytest.fixture
def on_ours(modules, built_once, request, tmp_path, monkeypatch):
    """A port that extends this repository's port."""

    def build(root):
        if FULL_UPSTREAM:
            for folder in ("deltas", "baselines"):
                shutil.copytree(request.getfixturevalue("full_port").root / folder, root / folder)
        else:
            corpus_port(root, request.getfixturevalue("corpus"))
        git(root, "init", "-q")
        commit_all(root)

    base = built_once("base-port", build)
    monkeypatch.setenv("PSTACK_SYNC_UPSTREAM", str(FULL_UPSTREAM or request.getfixturevalue("corpus")))
    return Team(tmp_path / "our team", base)
