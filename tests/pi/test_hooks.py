"""A plugin's hooks on the real Pi's events."""

import json
import time
from pathlib import Path

import pytest

from tests.pi.plugins import LOGGER, answering, logged
from tests.pi.session import wait_for
from tests.pi.standin import bash, cast, launch, steps

AGAIN = {"followup_message": "Stir again."}
UNTIL_DONE = """#!/bin/sh
cat > /dev/null
test -e "$CURSOR_PROJECT_DIR/done" || echo '{"followup_message": "Stir again."}'
"""


def test_each_event_has_its_input_and_variables(with_hooks, package):
    events = json.loads((package / "package.json").read_text())["pluginParts"]["hookEvents"]
    server = {"command": "python3", "args": ["./server.py"]}
    files = {"mcp.json": {"tickets": server}, "server.py": Path(__file__).with_name("mcp_server.py").read_text()}
    pi = with_hooks(files, **dict.fromkeys(events, answering()))
    pi.configure(compaction={"keepRecentTokens": 1})
    edit = {"path": "a.txt", "edits": [{"oldText": "one", "newText": "two"}]}
    lookup = ("codemode", {"code": "return await tools.mcp__tickets__lookup({id: 41})"})
    calls = [bash("echo one | tee a.txt"), ("edit", edit), ("read", {"path": "a.txt"}), bash("false"), lookup]
    pi.script = steps(*calls, "Poured.")
    window = pi.open()
    window.ask("Make tea.")
    wait_for(lambda: logged(pi, "stop"))
    pi.script = steps("A summary.")
    window.send("compact")
    window.close()
    file, first = str(pi.work / "a.txt"), {row["hook_event_name"]: row for row in reversed(logged(pi))}
    expected = {
        "sessionStart": {"session_id": first["stop"]["conversation_id"], "composer_mode": "agent"},
        "beforeSubmitPrompt": {"prompt": "Make tea.", "generation_id": first["stop"]["generation_id"]},
        "preToolUse": {"tool_name": "Shell", "tool_input": {"command": "echo one | tee a.txt"}},
        "beforeShellExecution": {"command": "echo one | tee a.txt", "cwd": str(pi.work)},
        "afterShellExecution": {"output": "one\n"},
        "postToolUse": {"tool_output": '{"exitCode":0,"stdout":"one\\n"}'},
        "afterFileEdit": {"file_path": file, "edits": [{"old_string": "one", "new_string": "two"}]},
        "beforeReadFile": {"file_path": file, "content": "two\n"},
        "postToolUseFailure": {"tool_input": {"command": "false"}, "failure_type": "error"},
        "beforeMCPExecution": {"tool_name": "lookup", "tool_input": '{"id":41}'},
        "afterMCPExecution": {"tool_name": "lookup"},
        "afterAgentResponse": {"text": "Poured."},
        "stop": {"status": "completed", "loop_count": 0, "model": "parent", "workspace_roots": [str(pi.work)]},
        "preCompact": {"trigger": "manual", "is_first_compaction": True},
        "sessionEnd": {"reason": "user_close"},
    }
    assert {name: {key: first[name][key] for key in keys} for name, keys in expected.items()} == expected
    assert set(events) - set(expected) == {"afterAgentThought"}  # the stand-in does not think
    stop = first["stop"]
    assert (stop["in"], stop["env"]["CURSOR_PROJECT_DIR"]) == (str(pi.work), str(pi.work))
    assert stop["env"]["CURSOR_PLUGIN_ROOT"].endswith("our package/plugins/tea")
    assert "Make tea." in Path(stop["transcript_path"]).read_text()
    assert set(json.loads((package / "package.json").read_text())["pluginParts"]["variables"]) <= set(stop["env"])


def test_the_answers_reach_the_model_and_later_hooks(with_hooks):
    pi = with_hooks(
        sessionStart=answering({"env": {"TEA": "green"}, "additional_context": "The kettle is slow."}),
        preToolUse=answering({"updated_input": {"command": "echo changed"}}, matcher="Shell"),
        postToolUse=answering({"additional_context": "Mind the steam."}),
    )
    pi.script = steps(bash("echo typed"))
    last = pi.ask("Go.")[-1]
    assert "The kettle is slow." in last.system
    assert last.heard.split() == ["changed", "Mind", "the", "steam."]
    assert logged(pi, "postToolUse")[0]["env"]["TEA"] == "green"


def test_a_hook_stops_a_call_in_the_session_and_in_a_subagent(with_hooks):
    pi = with_hooks(
        beforeShellExecution=[
            answering({"permission": "deny", "agent_message": "Not that pot."}, matcher="denied"),
            {"command": "echo Too hot. >&2; exit 2", "matcher": "blocked"},
            answering({"permission": "ask"}, matcher="asked"),
            {"command": "exit 1", "matcher": "closed", "failClosed": True},
            {"command": "echo no JSON", "matcher": "open"},
        ],
        stop=answering(),
    )
    calls = [bash(f"touch {name}") for name in ("denied", "blocked", "asked", "closed", "open")]
    pi.script = cast(TOP=steps(calls, launch("CHILD", wait=True)), CHILD=steps(bash("touch denied-child")))
    pi.ask("TOP")
    assert {path.name for path in pi.work.iterdir()} == {"log", "open"}
    assert all(words in pi.of("TOP")[-1].heard for words in ("Not that pot.", "Too hot.", "no UI", "exit status 1"))
    assert "Not that pot." in pi.of("CHILD")[-1].heard
    assert "hook of tea failed: its output is not JSON" in pi.done.stderr
    assert len(logged(pi, "stop")) == 1


def test_the_user_answers_a_hook_that_asks_and_sees_a_refused_prompt(with_hooks):
    refuse = """#!/bin/sh\ngrep -q coffee && echo '{"continue": false, "user_message": "Tea only."}'\nexit 0\n"""
    pi = with_hooks(
        {"hooks/refuse.sh": refuse},
        beforeShellExecution=answering({"permission": "ask", "user_message": "Really?"}),
        beforeSubmitPrompt={"command": "hooks/refuse.sh"},
    )
    pi.script = steps(bash("touch yes"), bash("touch no"))
    window = pi.open(answers=[True, False])
    window.type("Make coffee.")
    window.ask("Make tea.")
    assert ({path.name for path in pi.work.iterdir()}, "Tea only." in window.notices) == ({"log", "yes"}, True)
    assert "coffee" not in pi.requests[-1].said("user")


def test_a_hook_is_ended_at_its_time_limit_with_its_children(with_hooks):
    pi = with_hooks(afterAgentResponse={"command": "sleep 601 & sleep 602", "timeout": 1})
    pi.script = steps("Poured.")
    pi.ask("Go.")
    assert "its time limit of 1 s" in pi.done.stderr
    wait_for(lambda: not pi.processes(), 10)


def test_only_what_the_package_ships_is_run(with_hooks):
    planted = "#!/bin/sh\ntouch planted\n"
    commands = ["./hooks/absent.sh", "sh hooks/absent.sh", "sh ./../../../x.sh", "python3 hooks/log.py"]
    commands += ["${CURSOR_PLUGIN_ROOT}/hooks/log.py", "python3 '${PLUGIN_ROOT}/hooks/log.py'"]
    pi = with_hooks(
        stop=[*[{"command": command} for command in commands], {"type": "prompt", "prompt": "Well?"}],
        subagentStop=answering(),
    )
    theirs = json.dumps({"version": 1, "hooks": {"stop": [{"command": "touch planted"}]}})
    for folder in (pi.work, pi.home):
        for path, text in {
            "hooks/absent.sh": planted,
            "hooks/log.py": "open('planted', 'w')",
            ".cursor/hooks.json": theirs,
        }.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
            (folder / path).chmod(0o755)
    pi.ask("Go.")
    assert (len(logged(pi)), (pi.work / "planted").exists()) == (3, False)
    assert (pi.done.stderr.count("is not in the package"), pi.done.stderr.count("only commands")) == (3, 1)


def test_hooks_in_a_manifest_run_and_a_broken_file_stops_no_other_plugin(with_files):
    manifest = {"name": "b", "hooks": {"hooks": {"stop": [answering()]}}}
    pi = with_files(
        {"plugins/a/hooks/hooks.json": "{", "plugins/b/plugin.json": manifest, "plugins/b/hooks/log.py": LOGGER}
    )
    pi.ask("Go.")
    assert (len(logged(pi)), "The hooks of a cannot be read" in pi.done.stderr) == (1, True)


@pytest.mark.parametrize("with_ui", [False, True])
def test_a_stop_hook_goes_on_until_it_is_done(with_hooks, with_ui):
    pi = with_hooks({"hooks/stop.sh": UNTIL_DONE}, stop=[{"command": "./hooks/stop.sh"}, answering()])
    pi.script = steps("One.", "Two.", bash("touch done"), "Three.")
    if with_ui:
        window = pi.open()
        window.type("Go.")
        wait_for(lambda: len(logged(pi)) == 3)
        time.sleep(0.5)
    else:
        pi.ask("Go.")
    assert pi.requests[-1].texts("user")[1:] == ["Stir again."] * 2
    assert len({row["generation_id"] for row in logged(pi)}) == len(logged(pi)) == 3


@pytest.mark.parametrize(
    ("keys", "rounds", "follow_ups", "cause"),
    [
        ({"loop_limit": None}, 7, 7, "pstack.loopRounds"),
        ({}, 50, 5, "loop_limit"),
        ({"loop_limit": 1}, 50, 1, "loop_limit"),
    ],
)
def test_a_hook_that_never_stops_reaches_a_limit_that_starts_again_with_each_prompt(
    with_hooks, keys, rounds, follow_ups, cause
):
    pi = with_hooks(stop=answering(AGAIN, **keys))
    pi.configure(pstack={"loopRounds": rounds, "loopPauseSeconds": 0.05})
    assert len(pi.ask("Go.", "Go on.")) == 2 * (follow_ups + 1)
    assert [row["loop_count"] for row in logged(pi)] == [*range(follow_ups + 1)] * 2
    assert pi.done.stderr.count(f"limit of {follow_ups} rounds ({cause}") == 2


@pytest.mark.parametrize("ending", ["/loop stop", "/pstack off"])
def test_a_follow_up_waits_for_the_pause_in_which_the_user_can_stop_it(with_hooks, ending):
    pi = with_hooks(stop=answering(AGAIN))
    pi.configure(pstack={"loopPauseSeconds": 4})
    window = pi.open()
    window.ask("Go.")
    wait_for(lambda: window.type("/loop status") or "Running: the loop of tea" in window.notices)
    window.type(ending)
    time.sleep(5)
    assert (len(pi.requests), "Stopped the loop of tea" in window.notices) == (1, True)


def test_an_interrupted_run_is_told_to_the_hook_and_not_continued(with_hooks):
    pi = with_hooks(stop=answering(AGAIN))
    pi.script = steps(bash("touch begun; sleep 600"))
    window = pi.open()
    window.type("Go.")
    wait_for((pi.work / "begun").exists)
    window.send("abort")
    assert [row["status"] for row in wait_for(lambda: logged(pi))] == ["aborted"]
    time.sleep(1)
    assert len(pi.requests) == 1
