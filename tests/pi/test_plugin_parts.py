"""A plugin's commands, rules and MCP servers in the real Pi, and upstream's plugins with hooks."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.pi.standin import bash, cast, launch, steps
from tests.world import FULL_UPSTREAM, Repository

SERVER = Path(__file__).with_name("mcp_server.py").read_text()
TELLING = f"import json, os, sys\njson.dump([sys.argv[1:], dict(os.environ)], open('started', 'w'))\n{SERVER}"
LOOKUP = ("codemode", {"code": "return await tools.mcp__tickets__lookup({})"})
needs_upstream = pytest.mark.skipif(not FULL_UPSTREAM, reason="set PSTACK_SYNC_UPSTREAM to a clone of cursor/plugins")


def test_a_command_is_a_prompt(with_files):
    pi = with_files(
        {"prompts/pour.md": "---\ndescription: Pours.\n---\nPour $ARGUMENTS.\n", "prompts/a/sip.md": "Sip."}
    )
    assert pi.ask("/pour two cups", "/sip")[-1].texts("user") == ["Pour two cups.", "Sip."]


def test_a_rule_comes_once_with_the_first_file_that_matches(with_files):
    pi = with_files(
        {
            "rules/cups.mdc": "---\ndescription: Cups: all sizes.\nglobs: *.cup, shelf/**/*.{mug,jug}\n---\n"
            "Warm each cup.\n",
            "rules/a/pots.mdc": "---\r\nglobs:\r\n  - '*.pot'\r\nalwaysApply: false\r\n---\r\nRinse each pot.\r\n",
            "rules/always.mdc": "---\nalwaysApply: true\n---\nSay please.\n",
            "rules/broken.mdc": "---\na: [\n---\nUnknown.\n",
        }
    )
    written = [("write", {"path": path, "content": ""}) for path in ("a.mug", "shelf/b/c.jug", "deep/d.cup")]
    pi.script = steps(*written)
    requests = pi.ask("Go.")
    assert [request.heard.count("Warm each cup.") for request in requests] == [0, 0, 1, 1]
    system = requests[0].system
    assert "cups.mdc: Cups: all sizes. For *.cup" in system and "Say please." in system
    assert "Warm each cup." not in system
    pi.script = steps()
    assert "Rinse each pot." in pi.ask("Look at @e.pot, please.")[0].said("user")


def test_a_server_that_is_added_with_one_command_answers(on_ours, start, modules, tmp_path):
    server = {"command": sys.executable, "args": ["${CURSOR_PLUGIN_ROOT}/server.py"]}
    Repository(tmp_path / "desk").commit(
        {
            ".cursor-plugin/plugin.json": json.dumps({"name": "desk", "mcpServers": "./config/servers.json"}),
            "config/servers.json": json.dumps({"mcpServers": {"tickets": server}}),
            "server.py": SERVER,
        }
    )
    on_ours.ok("add-source", tmp_path / "desk")
    found = [it for check in ("check-piisms", "doctor") for it in on_ours.run(check).json["findings"]]
    assert [it for it in found if FULL_UPSTREAM or "desk" in it["path"]] == []
    pi = start(modules / "pi-subagents", on_ours.out())
    pi.script = cast(TOP=steps(LOOKUP, launch("CHILD", wait=True)), CHILD=steps(LOOKUP))
    pi.ask("TOP")
    assert ["ticket 41 is open" in pi.of(name)[1].heard for name in ("TOP", "CHILD")] == [True, True]


def test_a_servers_settings_come_from_the_environment_and_stay_text(with_files):
    env = {"A": "${KEY}", "B": "${env:OWN}", "C": "${UNSET:-else}", "D": "!touch planted", "E": "$HOME"}
    servers = {
        "tickets": {"command": sys.executable, "args": ["./server.py", "${workspaceFolder}"], "env": env},
        "other": {"url": "http://127.0.0.1:9/", "auth": {"CLIENT_ID": "${CLIENT_ID}"}},
        "absent": {"command": "node", "args": ["server.js"]},
    }
    pi = with_files({"plugins/my-desk/mcp.json": {"mcpServers": servers}, "plugins/my-desk/server.py": TELLING})
    pi.environment |= {"KEY": "a$b", "OWN": "shared", "MY_DESK_OWN": "own", "CLIENT_ID": "another service's"}
    pi.script = steps(LOOKUP)
    assert "ticket 41 is open" in pi.ask("Go.")[-1].heard
    arguments, seen = json.loads((pi.work / "started").read_text())
    assert (arguments, [seen[name] for name in env]) == (
        [str(pi.work)],
        ["a$b", "own", "else", "!touch planted", "$HOME"],
    )
    assert "needs the environment variable MY_DESK_CLIENT_ID" in pi.done.stderr
    assert "server.js is not in the package" in pi.done.stderr
    pi.tell("/pstack off")
    (pi.work / "started").unlink(missing_ok=True)
    pi.ask("Go.")
    assert {path.name for path in pi.work.iterdir()} <= {".pi"}


def with_plugin(on_ours, start, modules, folder):
    on_ours.ok("add-source", "--path", folder)
    assert "part" not in [code for code, _ in on_ours.run("doctor").found]
    pi = start(modules / "pi-subagents", on_ours.out())
    pi.configure(pstack={"loopPauseSeconds": 0.05})
    return pi


@needs_upstream
def test_ralph_loop_goes_on_until_its_promise_or_its_last_iteration(on_ours, start, modules):
    pi, state = with_plugin(on_ours, start, modules, "ralph-loop"), ".cursor/ralph/scratchpad.md"
    assert state in on_ours.read("skills/ralph-loop/SKILL.md")
    for most, answers, rounds in ((9, ["No.", "Not yet.", "<promise>DONE</promise>"], 3), (4, [], 4)):
        text = f'---\niteration: 1\nmax_iterations: {most}\ncompletion_promise: "DONE"\n---\n\nPolish the pot.\n'
        pi.script = steps(("write", {"path": state, "content": text}), *answers)
        repeats = pi.ask("/skill:ralph-loop Polish the pot.")[-1].texts("user")[1:]
        assert [f"iteration {at}." in it and it.endswith("Polish the pot.") for at, it in enumerate(repeats, 2)] == [
            True
        ] * (rounds - 1)
        assert not (pi.work / state).exists()
    pi.script = steps(("write", {"path": state, "content": text}), "Once.", bash("rm -rf .cursor/ralph"))
    assert len(pi.ask("Go.")[-1].texts("user")) == 2


@needs_upstream
@pytest.mark.skipif(not shutil.which("bun"), reason="the hook needs bun")
def test_continual_learning_asks_once_after_enough_turns(on_ours, start, modules):
    pi = with_plugin(on_ours, start, modules, "continual-learning")
    pi.environment["CONTINUAL_LEARNING_MIN_TURNS"] = "2"
    said = pi.ask("One.", "Two.", "Three.")[-1].texts("user")
    assert ["continual-learning" in text for text in said] == [False, False, True, False]
    assert json.loads((pi.work / ".cursor/hooks/state/continual-learning.json").read_text())["turnsSinceLastRun"] == 1
