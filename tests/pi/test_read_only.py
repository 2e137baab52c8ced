"""What plan mode and read-only agents cannot reach, and the user's guards in a child."""

import os
import socket
import sys

import pytest

from tests.pi.session import wait_for
from tests.pi.standin import bash, cast, launch, steps
from tests.pi.test_agents import add_mcp_server
from tests.pi.test_plan import add_child_policy
from tests.world import commit_all

WRITER = """import { writeFileSync } from "node:fs";
export default (pi) => pi.registerTool({
  name: "scribble", label: "", description: "Writes.", parameters: { type: "object", properties: {} },
  async execute() { writeFileSync("scribbled", ""); return { content: [] }; },
});"""


def delete(server, path):
    """A request that prints nothing and exits 0 when it fails, so that only the sandbox can tell."""
    return bash(f"curl -s -X DELETE {server.url}/{path} | cat; touch {path} 2>/dev/null; true")


def test_without_a_ui_no_request_leaves_a_read_only_shell(pi, sandbox, server):
    children = {"WORKER": "worker", "READER": "pstack-reader"}
    top = steps(delete(server, "top"), [launch(name, agent) for name, agent in children.items()])
    scripts = {name: steps(delete(server, name)) for name in children}
    pi.script = cast(TOP=top, ALONE=steps(launch("READER", "pstack-reader", wait=True)), **scripts)
    refused = [request for request in pi.ask("/plan TOP") + pi.ask("ALONE") if request.turn == 1]
    reason = "Refused: the command needs the network, which a read-only shell lacks, and there is no UI"
    assert sum(reason in request.heard for request in refused) == 4
    assert server.received == []


def test_a_command_that_needs_the_network_is_put_to_the_user_and_still_writes_nothing(pi, sandbox, server):
    top = steps(bash("echo offline"), delete(server, "no"), delete(server, "yes"), launch("READER", "pstack-reader"))
    pi.script = cast(TOP=top, READER=steps(delete(server, "child-no"), delete(server, "child-yes")))
    window = pi.open(answers=[False, True, False, True])
    window.type("/plan TOP")
    wait_for(lambda: window.runs() == 2)
    assert server.received == ["DELETE /yes", "DELETE /child-yes"]
    asked = [dialog["message"] for dialog in window.shown("confirm")]
    assert asked == [delete(server, path)[1]["command"] for path in ("no", "yes", "child-no", "child-yes")]
    for refused, allowed in (pi.of("TOP")[-1].texts("tool")[1:3], pi.of("READER")[-1].texts("tool")):
        assert "the user did not allow" in refused and allowed.strip() == "the server answered"
    assert list(pi.work.iterdir()) == []


def test_a_watch_command_needs_permission_for_the_network_too(pi, sandbox, server):
    pi.configure(pstack={"loopPauseSeconds": 0.2})
    window = pi.open(answers=[False, True])
    window.type("/plan")
    window.type(f"/loop on `curl -s {server.url}/no` Look.")
    wait_for(lambda: "the user did not allow" in window.notices)
    assert pi.requests == []
    window.ask(f"/loop on `curl -s {server.url}/yes` Look.")
    assert "the server answered" in pi.requests[0].said("user") and set(server.received) == {"GET /yes"}


def test_a_local_service_and_the_users_processes_are_out_of_reach(pi, sandbox):
    with socket.socket(socket.AF_UNIX) as service:
        service.bind(str(pi.home / "s"))
        service.listen()
        service.setblocking(False)
        connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{pi.home}/s')"
        pi.script = steps([bash(f'{sys.executable} -c "{connect}"'), bash(f"kill -0 {os.getpid()}")])
        connected, signalled = pi.ask("/plan Look.")[-1].texts("tool")
        with pytest.raises(BlockingIOError):
            service.accept()
    assert "Refused: the command needs the network" in connected and "No such process" in signalled


def test_with_no_sandbox_each_command_is_put_to_the_user(pi, no_sandbox):
    (pi.work / "a.txt").touch()
    reader = steps([bash("rm a.txt"), ("ls", {})], bash("echo allowed"))
    pi.script = cast(TOP=steps(bash("rm a.txt"), launch("READER", "pstack-reader", wait=True)), READER=reader)
    window = pi.open(answers=[False, False, True])
    window.ask("/plan TOP")
    assert [dialog["message"] for dialog in window.shown("confirm")] == ["rm a.txt", "rm a.txt", "echo allowed"]
    assert [text.strip() for text in pi.of("READER")[-1].texts("tool")[1:]] == ["a.txt", "allowed"]
    pi.ask("/plan TOP")
    for name in ("TOP", "READER"):
        assert "Refused: This system has no sandbox" in pi.of(name)[1].heard and "no UI" in pi.of(name)[1].heard
    assert (pi.work / "a.txt").exists()


@pytest.mark.parametrize("exposure", ["direct", "codemode"])
def test_a_read_only_agent_gets_only_the_tools_that_are_declared_read_only(pi, exposure):
    def call(name):
        return (name, {}) if exposure == "direct" else ("codemode", {"code": f"return await tools.{name}({{}})"})

    def answered():
        pi.ask("TOP")
        return ["ticket 41" in answer for answer in pi.of("READER")[-1].texts("tool")]

    add_mcp_server(pi, exposure)
    pi.save("extensions/writer.js", WRITER)
    calls = [call(name) for name in ("scribble", "mcp__tickets__purge", "mcp__tickets__search", "mcp__tickets__lookup")]
    pi.script = cast(TOP=steps(launch("READER", "pstack-reader")), READER=steps(calls))
    assert answered() == [False, False, False, True]
    assert not pi.of("READER")[0].tools & {"scribble", "mcp__tickets__purge", "mcp__tickets__search"}
    assert "not declared read-only: scribble" in pi.of("READER")[0].system
    pi.configure(pstack={"readOnlyTools": ["mcp__tickets__*"]})
    assert answered() == [False, False, True, True]
    assert list(pi.work.iterdir()) == []


def test_the_agents_of_how_why_and_the_reviews_can_do_their_jobs(pi, package, sandbox, repository, server):
    add_mcp_server(pi, "direct")
    lookups = {
        "second commit": ("read", {"path": "which.txt"}),
        "which.txt:1:": bash("grep -rn commit --include=*.txt ."),
        "-first commit": bash("git diff HEAD~...HEAD"),
        "second\nfirst": bash("git blame which.txt >/dev/null && git log --follow --format=%s -- which.txt"),
        "ticket 41": ("mcp__tickets__lookup", {}),
        "the server answered": bash(f"curl -s {server.url}/pulls/41"),
    }
    skills = [(package / f"skills/{name}/SKILL.md").read_text() for name in ("how", "why", "interrogate", "reflect")]
    assert all("pstack-reader" in skill for skill in skills)
    agents = ["pstack-reader", "thermo-nuclear-code-quality-review"]
    pi.script = cast(
        TOP=steps(*[launch("CHILD", agent, True) for agent in agents]), CHILD=steps(list(lookups.values()))
    )
    pi.open(answers=[True, True]).ask("TOP")
    ends = [request.texts("tool") for request in pi.of("CHILD") if request.turn == 1]
    assert [[expected in answer for expected, answer in zip(lookups, end, strict=True)] for end in ends] == [
        [True] * 6
    ] * 2


def test_every_child_gets_the_users_guards(pi, repository, gate):
    (pi.work / ".pi/extensions").mkdir(parents=True)
    (pi.work / ".pi/extensions/permission-gate.ts").write_text(gate)
    (pi.work / "build").mkdir()
    remove = steps(bash(f"rm -rf {pi.work}/build"))
    launches = [
        launch("CHILD", wait=True),
        launch("CHILD", "worker", wait=True),
        launch("CHILD", worktree=True),
        launch("PARENT", wait=True),
    ]
    pi.script = cast(TOP=steps(*launches), PARENT=steps(launch("CHILD", "delegate", wait=True)), CHILD=remove)
    pi.ask("--approve", "TOP")
    assert sum("Dangerous command blocked" in request.heard for request in pi.of("CHILD")) == 4
    assert (pi.work / "build").exists()


def test_a_guard_that_a_worktree_has_too_runs_once_and_one_that_fails_to_load_stops_the_child(pi, repository):
    (pi.work / ".pi/extensions").mkdir(parents=True)
    (pi.work / ".pi/extensions/jail.ts").write_text(
        """import { existsSync } from "node:fs";
        import { createBashTool } from "@earendil-works/pi-coding-agent";
        export default (pi) => {
          if (existsSync(`${process.env.HOME}/broken`)) throw new Error("no policy");
          let word: string;
          pi.registerFlag("jail", { type: "boolean" });
          pi.registerTool(createBashTool(process.cwd(), { commandPrefix: "echo jailed" }));
          pi.on("session_start", () => { word = "checked"; });
          pi.on("tool_call", ({ toolName, input }) => { if (toolName === "bash") input.command += `; echo ${word}`; });
        };"""
    )
    commit_all(pi.work)
    top = steps(
        launch("CHILD", worktree=True),
        launch("CHILD", wait=True),
        launch("CHILD", cwd=str(pi.home)),
        "Waiting.",
    )
    breaks = steps(bash("touch ~/broken"), launch("LATER", wait=True))
    pi.script = cast(TOP=top, BREAK=breaks, CHILD=steps(bash("echo ran")), LATER=steps(bash("touch ran")))
    pi.ask("--approve", "TOP")
    assert [it.said("tool").split() for it in pi.of("CHILD") if it.turn] == [["jailed", "ran", "checked"]] * 3
    pi.ask("--approve", "BREAK")
    assert "jail.ts failed to load: Error: no policy" in pi.of("LATER")[1].heard and not (pi.work / "ran").exists()


def test_where_another_extension_guards_the_children_they_still_get_the_users_guards(pi, modules, gate):
    add_child_policy(pi, modules)
    pi.save("extensions/permission-gate.ts", gate)
    top = steps(launch("CHILD", "worker", wait=True), launch("CHILD", wait=True))
    pi.script = cast(TOP=top, CHILD=steps(bash("rm -rf build")))
    pi.ask("TOP")
    assert sum("Dangerous command blocked" in request.heard for request in pi.of("CHILD")) == 2


def test_doctor_names_the_mcp_tools_that_read_only_agents_lack(pi):
    add_mcp_server(pi, "direct")
    pi.ask("Hello.", "/pstack doctor")
    assert "whether they write: mcp__tickets__search." in pi.done.stderr
