"""Programs written against release a1b921b. The list of its names was made with that release, and is never redone."""

import json
import subprocess
import sys
from functools import reduce
from importlib import import_module
from unittest import mock

import pytest

from pstack_sync._moved import MOVED
from tests.signatures import shape
from tests.world import BREW, PROJECT, delta

RELEASED = json.loads((PROJECT / "tests/fixtures/names-a1b921b.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore:pstack_sync.* has moved:DeprecationWarning")


def test_the_table_has_every_module_of_the_release_and_no_other():
    assert sorted(f"pstack_sync.{name}" for name in MOVED) == sorted(RELEASED)


def test_each_former_path_warns_at_the_line_that_imports_it():
    script = "\n".join(f"import {name}" for name in sorted(RELEASED))
    said = subprocess.run([sys.executable, "-W", "always", "-c", script], capture_output=True, text=True, check=True)
    assert [line.partition(" has moved")[0] for line in said.stderr.splitlines() if "has moved" in line] == [
        f"<string>:{line}: DeprecationWarning: {name}" for line, name in enumerate(sorted(RELEASED), 1)
    ]


@pytest.mark.parametrize("module", RELEASED)
def test_every_name_is_there_and_takes_the_same_arguments(module):
    for name, released in RELEASED[module].items():
        value = reduce(getattr, name.split("."), import_module(module))
        if released is not None:
            before, now = released.split(), shape(value).split()
            assert now[: len(before)] == before, name
            assert all(added.endswith("=") for added in now[len(before) :]), name


def test_a_program_of_the_release_still_verifies_a_port(synced):
    from pstack_sync.values.errors import PortError
    from pstack_sync.values.memo import Memo
    from pstack_sync.verify import verify
    from pstack_sync.workspace import open_port

    from pstack_sync import lock

    synced.append(BREW)
    assert [(it.code, it.path) for it in verify(open_port(synced.root), Memo()).findings] == [("edited", BREW)]
    assert lock.parse((synced.root / "baselines/lock.json").read_bytes()).commit == synced.upstream.head
    assert PortError is import_module("pstack_sync").PortError


def test_the_releases_way_to_print_a_result_still_prints_it(synced, capsys):
    from pstack_sync.cli.output import finish, plan_result
    from pstack_sync.cli.session import Session
    from pstack_sync.sync import Options, sync

    session = Session(lambda _: 0, synced.root)
    result = plan_result(sync(session.port(), session.source(None), Options()), synced.root, False)
    for session.format in ("text", "json"):
        with pytest.raises(import_module("typer").Exit):
            finish(session, result)
        assert capsys.readouterr().out == synced.text("sync-upstream", "--format", session.format).out


def test_the_releases_parts_of_the_report_still_work(port):
    from pstack_sync.cli.pages.parity_html import pieces
    from pstack_sync.report import build_report
    from pstack_sync.report.fidelity import edits
    from pstack_sync.workspace import open_port

    port.declare(delta("replace", "**", find="3", with_="4"))
    port.sync()
    item = build_report(open_port(port.root)).rendered.files[BREW]
    assert [(it.old, it.text) for it in pieces(item) if it.deltas] == [("3", "4")]
    assert "".join(it.text for it in pieces(item)) == port.out(BREW).read_text()
    assert [(name, words.removed, flag.what) for name, words, flag in edits(item)] == [
        ("a-replace", 1, "changes a number")
    ]


def test_a_patch_through_a_former_path_takes_effect_and_is_undone(synced):
    with mock.patch("pstack_sync.values.limits.FILE_BYTES", 5):
        assert "over the limit of 5 bytes" in synced.run("verify-sync").err
    synced.ok("verify-sync")


def test_a_function_is_not_hidden_by_the_module_of_its_name():
    assert import_module("pstack_sync.sync.plan").plan is import_module("pstack_sync.sync").plan


def test_a_path_that_never_was_is_not_found():
    with pytest.raises(ModuleNotFoundError):
        import_module("pstack_sync.values.nothing")
    assert not hasattr(import_module("pstack_sync.values.paths"), "nothing")
