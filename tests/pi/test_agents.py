"""What the translated skills tell the model to do with subagents, done for real."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.pi.test_package import AGENTS, body
from tests.world import commit_all, git

TASK = "CHILD-TASK"


def delegate(pi, *launches, child=lambda request: None, then=lambda request: None):
    """The parent makes these calls in one message. Returns the parent's requests and the children's."""

    def is_child(request):
        return "PARENT-TASK" not in request.said("user")

    def script(request):
        if is_child(request):
            return child(request)
        return [("subagent", {"task": TASK} | launch) for launch in launches] if request.is_first else then(request)

    pi.script = script
    requests = pi.ask("PARENT-TASK")
    return [request for request in requests if not is_child(request)], [
        request for request in requests if is_child(request)
    ]


def once(*calls):
    return lambda request: calls if request.is_first else None


@pytest.mark.parametrize("agent", sorted(AGENTS))
def test_every_agent_launches_on_the_parents_model_with_the_rules(pi, package, agent):
    _, (child, *_) = delegate(pi, {"agent": agent, "async": False})
    assert body(package / "agents" / f"{agent}.md") in child.system
    assert child.body["model"] == "parent"
    assert all(body(rule) in child.system for rule in (package / "rules").iterdir())


@pytest.mark.parametrize("in_background", [False, True])
@pytest.mark.parametrize(
    ("agent", "skill"), [("poteto-agent", "poteto-mode"), ("thermo-nuclear-code-quality-review",) * 2]
)
def test_an_agent_can_reach_its_skill(pi, package, agent, skill, in_background):
    def read_it(request):
        path = re.search(rf"/[^\s<>]+/skills/{skill}/SKILL\.md", request.system)[0]
        return [("read", {"path": path})] if request.is_first else None

    _, children = delegate(pi, {"agent": agent, "async": in_background}, child=read_it)
    assert body(package / "skills" / skill / "SKILL.md") in children[1].said("tool")


@pytest.mark.parametrize("agent", ["pstack-reader", "thermo-nuclear-code-quality-review"])
def test_a_read_only_agent_has_no_edit_or_write(pi, agent):
    attempt = once(("write", {"path": "written.txt", "content": "x"}))
    _, children = delegate(pi, {"agent": agent, "async": True}, child=attempt)
    assert children[0].tools >= {"read", "bash"}
    assert not children[0].tools & {"edit", "write"}
    assert not (pi.work / "written.txt").exists()


@pytest.mark.parametrize(
    ("agent", "in_background", "exposure"),
    [
        ("pstack-reader", True, "direct"),
        ("pstack-reader", True, "codemode"),
        ("pstack-reader", False, "direct"),
        ("pstack-worker", True, "codemode"),
        ("poteto-agent", True, "direct"),
    ],
)
def test_an_agent_keeps_the_users_mcp_servers(pi, agent, in_background, exposure):
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))], "exposure": exposure}
    (pi.agent_folder / "mcp.json").write_text(json.dumps({"mcpServers": {"tickets": server}}))
    call = {
        "direct": ("mcp__tickets__lookup", {}),
        "codemode": ("codemode", {"code": "return await tools.mcp__tickets__lookup({})"}),
    }[exposure]
    _, children = delegate(pi, {"agent": agent, "async": in_background}, child=once(call))
    assert "ticket 41 is open" in children[1].said("tool")


def test_codemode_is_no_way_round_for_a_read_only_agent(pi):
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))]}
    (pi.agent_folder / "mcp.json").write_text(json.dumps({"mcpServers": {"tickets": server}}))
    attempt = once(("codemode", {"code": 'await tools.write({path: "written.txt", content: "x"})'}))
    _, children = delegate(pi, {"agent": "pstack-reader", "async": True}, child=attempt)
    assert "codemode" in children[0].tools
    assert not (pi.work / "written.txt").exists()


def test_one_message_fans_out_with_a_model_for_each_role(pi):
    launches = [{"agent": "pstack-worker", "async": True, "model": model} for model in ("inherit", "standin/other")]
    _, children = delegate(pi, *launches)
    assert {child.body["model"] for child in children} == {"parent", "other"}
    assert all(child.tools >= {"edit", "write", "subagent"} for child in children)


def test_the_old_name_still_launches_comment_sicko(pi, package):
    _, children = delegate(pi, {"agent": "Comment Sicko", "async": False})
    assert body(package / "agents/comment-sicko.md") in children[0].system


def test_the_end_of_a_heartbeat_child_wakes_the_parent(pi):
    parents, _ = delegate(pi, {"agent": "pstack-reader", "async": True}, child=once(("bash", {"command": "sleep 2"})))
    assert len(parents) == 3
    assert "Finished." in parents[2].said("user")


def test_a_worker_starts_from_a_named_branch_in_its_own_worktree(pi):
    git(pi.work, "init", "-q", "-b", "main")
    for branch in ("main", "topic"):
        git(pi.work, "checkout", "-q", "-B", branch)
        (pi.work / "which.txt").write_text(f"on {branch}\n")
        commit_all(pi.work, branch)
    git(pi.work, "checkout", "-q", "main")
    launch = {"agent": "pstack-worker", "async": True, "worktree": True, "options": {"baseRef": "topic"}}
    _, children = delegate(pi, launch, child=once(("bash", {"command": "cat which.txt; echo changed > which.txt"})))
    assert "on topic" in children[1].said("tool")
    assert (pi.work / "which.txt").read_text() == "on main\n"


def test_the_commands_in_reflect_find_the_transcripts(pi, package):
    commands = re.search(r"```bash\n(.*?)```", body(package / "skills/reflect/SKILL.md"), re.S)[1]

    def look(request):
        return None if "LISTING" in request.said("tool") else [("bash", {"command": f"echo LISTING\n{commands}"})]

    parents, _ = delegate(pi, {"agent": "pstack-reader", "async": False}, then=look)
    own, *others = map(Path, parents[-1].said("tool").split("LISTING")[-1].split())
    assert own.parent == pi.home / ".pi/agent/sessions" / f"--{str(pi.work)[1:].replace('/', '-')}--"
    header, *entries = map(json.loads, own.read_text().splitlines())
    assert header["type"] == "session"
    assert "PARENT-TASK" in str(next(entry for entry in entries if entry.get("message", {}).get("role") == "user"))
    assert any(TASK in other.read_text() for other in others)


def test_setup_can_list_the_models(pi):
    pi.script = once(("subagent", {"action": "models"}))
    assert "standin/other" in pi.ask("List them.")[1].said("tool")
    assert "other" in pi.pi("--list-models").stdout
