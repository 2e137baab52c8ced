"""`pstack_sync.Port`, against the command line that calls it."""

import doctest
import inspect
import shutil
import subprocess
import sys

import pytest

import pstack_sync
from pstack_sync import Port, PortError
from tests import world
from tests.cli.test_app import COMMANDS
from tests.world import BREW, PROJECT, RINSE, SAMPLE, cli, delta, in_this_process

CALLS = {
    "sync-upstream --force --dry-run": lambda port: port.sync_upstream(force=True, dry_run=True),
    "sync-upstream": lambda port: port.sync_upstream(),
    "verify-sync": lambda port: port.verify_sync(),
    "check-piisms": lambda port: port.check_piisms(),
    "check-piisms out/skills": lambda port: port.check_piisms("out/skills"),
    "doctor": lambda port: port.doctor(),
    "parity-report": lambda port: port.parity_report(),
    f"explain {BREW}:9": lambda port: port.explain(f"{BREW}:9"),
    "update main": lambda port: port.update("main"),
    f"record --reason Mine. {RINSE}": lambda port: port.record([RINSE], reason="Mine."),
    "add-source ../upstream --path kit/skills --name kit --prefix my": lambda port: port.add_source(
        "../upstream", path=["kit/skills"], name="kit", prefix="my"
    ),
    "init new --upstream ../upstream --host none": lambda port: port.init("new", upstream="../upstream", host="none"),
}


@pytest.mark.parametrize("command", CALLS)
def test_a_method_gives_the_commands_json_and_files_and_prints_nothing(port, tmp_path, capfd, command):
    port.declare(delta("replace", f"kit/{BREW}", find="3 minutes", with_="4 minutes"))
    port.sync()
    port.append(RINSE, "Use AskQuestion.\n")
    port.upstream.commit({"kit/skills/new.md": "New.\n"})
    twin = world.Port(shutil.copytree(port.root, tmp_path / "twin"))
    ran, result = twin.run(*command.split()), CALLS[command](Port(port.root))
    assert capfd.readouterr() == ("", "")
    assert (result.as_json(), result.ok, port.tree()) == (ran.json, ran.status == 0, twin.tree())
    assert [(it.code, it.path) for it in result.findings] == ran.found
    assert type(result).__name__ in pstack_sync.__all__


def test_the_guards_and_the_schema_give_the_commands_json(synced, monkeypatch):
    monkeypatch.setattr("pstack_sync._commands.verify_guards.real_command", in_this_process)
    name, lines = f"output deleted: {BREW}", []
    result = Port(synced.root, progress=lines.append).verify_guards(only=name)
    assert (result.as_json(), result.counts["caught"]) == (synced.ok("verify-guards", "--only", name).json, 1)
    assert lines == ["0 mutants tried; now output deleted"]
    assert Port().schema("port").as_json() == cli("schema", "port").json


@pytest.mark.parametrize("mount", [{"kit/skills": "mine"}, "kit/skills=mine", ["kit/skills=mine"]])
def test_adopt_takes_mounts_as_a_map_or_as_typed(upstream, tmp_path, mount):
    copy = world.Port(tmp_path / "copy")
    copy.write("mine/brew/SKILL.md", SAMPLE[f"kit/{BREW}"])
    result = Port(copy.root).adopt(upstream=upstream.path, mount=mount, dry_run=True)
    assert (result.rev, result.mounts) == (upstream.head, {"kit/skills": "mine"})
    assert (
        result.as_json() == copy.ok("adopt", "--upstream", upstream.path, "--mount=kit/skills=mine", "--dry-run").json
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_a_method_with_its_options_as_keywords(name):
    taken = inspect.signature(getattr(Port, name.replace("-", "_"))).parameters
    options = {it.opts[0][2:].replace("-", "_") for it in COMMANDS[name].params if it.opts[0].startswith("--")}
    arguments = [it.name for it in COMMANDS[name].params if not it.opts[0].startswith("-")]
    keywords = {it.name for it in taken.values() if it.kind is it.KEYWORD_ONLY}
    assert {key.rstrip("_") for key in keywords} - {"format", "run"} == options - {"format"}
    assert [key for key in taken if key not in keywords] == ["self", *arguments]


def test_the_environments_mirror_is_read_as_by_the_command(port, monkeypatch):
    port.configure(url="nowhere")
    monkeypatch.setenv("PSTACK_SYNC_UPSTREAM", str(port.upstream.path))
    assert Port(port.root).sync_upstream().counts["identical"] == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda root: Port(root / "mistyped").verify_sync(), "mistyped: there is no such folder"),
        (lambda root: Port(root.parent).verify_sync(), "No deltas/port.yaml"),
        (lambda root: Port(root).parity_report(format="pdf"), "--format cannot be pdf. Use one of: md, html, json."),
        (lambda root: Port(root).parity_report(output="deltas/port.yaml/../../out"), "Is a directory"),
        (lambda root: Port(root).init("new", host="tea"), "--host cannot be tea. Use one of: pi, claude, codex, gen"),
        (lambda root: Port(root).schema("../hosts/pi"), "Use one of: port, deltas, host."),
        (lambda root: Port(root).sync_upstream(accept="nothing"), "--accept nothing names no span"),
        (lambda root: Port(root).explain("https://me:s3cret@host.invalid"), "^https://host.invalid is no file"),
    ],
)
def test_what_exits_with_2_raises(synced, capfd, call, message):
    before = synced.tree()
    with pytest.raises(PortError, match=message):
        call(synced.root)
    assert (synced.tree(), capfd.readouterr()) == (before, ("", ""))


def test_only_all_is_public_and_importing_the_package_loads_nothing():
    assert [getattr(pstack_sync, name).__name__ for name in pstack_sync.__all__] == pstack_sync.__all__
    script = "import sys, pstack_sync; print(*[it for it in sys.modules if it.startswith(('pstack', 'typer', 'yaml'))])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "pstack_sync\n"


def test_the_examples_of_the_manual_give_what_they_show(demo, tmp_path, monkeypatch):
    shutil.copytree(demo[0], tmp_path / "sample")
    monkeypatch.chdir(tmp_path)
    page = (PROJECT / "docs/api.md").read_text().replace("\n```", "\n\n```")
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(page, {}, "api.md", "api.md", 0))
    assert (failed, tried > 10) == (0, True)
