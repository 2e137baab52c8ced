"""What people and other programs see of the command line."""

import os
import pty
import re
import shlex
import subprocess
import sys

import pytest
import typer

from pstack_sync import __version__
from pstack_sync._cli.app import app
from tests.world import BREW, PROGRAM, RINSE, cli, delta

COMMANDS = typer.main.get_command(app).commands


def on_a_terminal(*arguments, **environment):
    reader, terminal = pty.openpty()
    process = subprocess.Popen([*PROGRAM, *arguments], stdout=terminal, stderr=terminal, env=os.environ | environment)
    os.close(terminal)
    said = b""
    try:
        while chunk := os.read(reader, 4096):
            said += chunk
    except OSError:  # how Linux ends a terminal
        os.close(reader)
    process.wait()
    return said.decode()


def test_version():
    assert cli("--version").out == f"pstack-sync {__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses(name):
    example = shlex.split(cli(name, "--help").out.partition("Example:")[2])
    assert example[:2] == ["pstack-sync", name]
    assert any(COMMANDS[name].make_context(name, example[2:]).params.values())


def test_the_shell_completes_commands():
    environment = os.environ | {
        "_PSTACK_SYNC_COMPLETE": "complete_bash",
        "COMP_WORDS": "pstack-sync ver",
        "COMP_CWORD": "1",
    }
    assert subprocess.run(PROGRAM, env=environment, capture_output=True, text=True).stdout.split() == [
        "verify-sync",
        "verify-guards",
    ]


def test_progress_and_colour_are_for_terminals_only(cache, port):
    assert re.search(r"\r\x1b\[K\w", on_a_terminal("-C", port.root, "sync-upstream"))
    port.append(BREW)
    assert "\x1b[1;31medited" in on_a_terminal("-C", port.root, "verify-sync", NO_COLOR="")
    assert "\x1b" not in on_a_terminal("-C", port.root, "verify-sync", NO_COLOR="1")
    port.upstream.commit({"kit/skills/new.md": "New.\n"})
    piped = port.text("update")
    assert (piped.err, "\x1b" in piped.out) == ("", False)


def test_annotations_point_at_the_file_or_the_declaration(synced, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(synced.root.parent))
    synced.append(RINSE, "100% Cursor\n")
    synced.declare(delta("replace", "**", find="coffee", with_=""))
    heads = [line.split("::")[1] for line in synced.text("verify-sync", "--format", "github").out.split("\n")[:2]]
    assert heads == [
        "error file=my port/deltas/10-test.yaml,line=2,title=stale-delta",
        f"error file=my port/out/{RINSE},line=7,title=edited",
    ]
    first = synced.text("check-piisms", "--format", "github").out.split("\n")[0]
    assert first.startswith(f"::error file=my port/out/{RINSE},line=7,col=6,title=piism (product-name)::")
    assert first.split("::")[2].startswith(f"my port/out/{RINSE}:7: Cursor ")
    assert first.endswith("%0A100%25 Cursor")


def test_the_port_is_found_from_a_folder_inside_it(synced):
    assert cli("-C", synced.out("skills/brew"), "verify-sync").status == 0


def test_an_error_is_one_line_and_one_json_object(tmp_path):
    ran = cli("-C", tmp_path, "verify-sync", "--format", "json")
    assert (ran.status, ran.err.count("\n"), ran.json["ok"]) == (2, 1, False)


def test_check_piisms_works_on_any_folder_with_paths_as_given(tmp_path):
    (tmp_path / "my/node_modules").mkdir(parents=True)
    for name in ("my/a.md", "my/node_modules/b.md", "c.txt"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbfFine.\r\nUse AskQuestion.\r\n")
    findings = cli("-C", tmp_path, "check-piisms", "./my", "c.txt", "--format", "json").json["findings"]
    assert [(it["path"], it["line"], it["column"]) for it in findings] == [("./my/a.md", 2, 5), ("c.txt", 2, 5)]


def test_named_files_of_a_port_get_its_allowances(port):
    port.advance({f"kit/{RINSE}": "By Cursor.\n"})
    port.declare(allow=[{"files": RINSE, "text": "By Cursor", "reason": "Credit."}])
    port.sync()
    assert [port.run("check-piisms", path).status for path in ("out/skills", "vendor/upstream")] == [0, 1]


def test_the_checks_of_every_commit_import_nothing_heavy(synced):
    script = "import sys; from pstack_sync._cli.app import run; [run([it]) for it in sys.argv[1:]]; print(*sys.modules)"
    command = [sys.executable, "-c", script, "verify-sync", "check-piisms", "sync-upstream"]
    loaded = set(subprocess.check_output(command, cwd=synced.root, text=True).split())
    assert "pstack_sync._commands.verify_sync" in loaded
    heavy = {"deepdiff", "jinja2", "markdown_it", "filelock", "rich", "regex", "jsonschema"}
    assert loaded & {*heavy, "pstack_sync._adapters.git"} == set()
