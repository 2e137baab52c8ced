"""This repository's port, merged backwards through upstream's history one commit at a time."""

import shutil

import pytest

from tests.merging import git_merge
from tests.ourport import our_spec
from tests.world import FULL_UPSTREAM, Port, git

STEPS = 45


def texts(folder):
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return {path.relative_to(folder).as_posix(): data.decode() for path, data in files.items() if b"\0" not in data}


@pytest.mark.parametrize(("side", "expected"), [("--theirs", 37), ("--ours", 33), ("--always --ours", 33)])
def test_most_steps_need_no_person(full_port, tmp_path, monkeypatch, side, expected):
    monkeypatch.setenv("PSTACK_SYNC_UPSTREAM", FULL_UPSTREAM)
    port = Port(shutil.copytree(full_port.root, tmp_path / "port", symlinks=True))
    port.settings["output"] = full_port.settings["output"]
    settings = port.root / "deltas/port.yaml"
    settings.write_text(settings.read_text().replace("host: pi", "host: none"))
    # Its forbid rules stand in for rules of the host, and git checks no text.
    (port.root / "deltas/90-capabilities.yaml").unlink()
    port.sync()
    pin = our_spec().upstream.rev
    revs = git(FULL_UPSTREAM, "rev-list", "--first-parent", pin, "--", "pstack", "cursor-team-kit").split()
    unaided = by_git = 0
    for rev in revs[1 : STEPS + 1]:
        files = port.ok("verify-sync").json["files"]
        old, ours = texts(port.root / "vendor/upstream"), texts(port.out())
        if (ran := port.run("update", rev, "--merge")).status:
            assert {code for code, _ in ran.found} == {"conflict"}
            port.ok("update", "--continue", *side.split(), *{path for _, path in ran.found})
        new, edited = texts(port.root / "vendor/upstream"), [it for it in files if it["class"] == "translated"]
        changed = [
            (old[at], ours[it["path"]], new.get(at)) for it in edited if new.get(at := it["upstream"]) != old[at]
        ]
        by_git += all(three[2] is not None and git_merge(*three) is not None for three in changed)
        unaided += ran.status == 0
    port.ok("verify-sync")
    assert (unaided, by_git) == (expected, 20)
