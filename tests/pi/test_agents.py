"""What each of the package's agents has, and may do, once it runs."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.pi.standin import bash, cast, launch, steps
from tests.pi.test_package import AGENTS, body

READ_ONLY = ["pstack-reader", "thermo-nuclear-code-quality-review"]


def add_mcp_server(pi, exposure):
    server = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))], "exposure": exposure}
    pi.save("mcp.json", {"mcpServers": {"tickets": server}})


def test_every_agent_starts_as_the_skills_expect(pi, package):
    pi.save("AGENTS.md", "Spell it colour.")
    pi.configure(subagents={"defaultModel": "standin/other"})
    names = [*sorted(AGENTS), "Comment Sicko"]
    pi.script = cast(TOP=steps(*[launch(f"{name}.", name, wait=True) for name in names]))
    pi.ask("--thinking", "high", "TOP")
    for name in names:
        (child,) = pi.of(f"{name}.")
        definition = package / "agents" / f"{name.lower().replace(' ', '-')}.md"
        assert body(definition) in child.system
        assert all(body(rule) in child.system for rule in (package / "rules").iterdir())
        assert "Spell it colour." in child.system
        assert "acceptance report" not in child.system
        assert child.runs_on == ("parent", "high")


def test_no_agent_is_stopped_after_half_an_hour(pi):
    pi.script = cast(TOP=steps(*[("subagent", {"action": "get", "agent": name}) for name in sorted(AGENTS)]))
    assert pi.ask("TOP")[-1].heard.count("43200000") == len(AGENTS)


@pytest.mark.parametrize("wait", [False, True], ids=["async", "foreground"])
def test_an_agent_can_reach_its_skill(pi, package, wait):
    skills = {"poteto-agent": "poteto-mode", READ_ONLY[1]: READ_ONLY[1]}

    def read(skill):
        return lambda request: ("read", {"path": re.search(rf"/[^\s<>]+/skills/{skill}/SKILL\.md", request.system)[0]})

    readers = {agent: steps(read(skill)) for agent, skill in skills.items()}
    pi.script = cast(TOP=steps(*[launch(agent, agent, wait) for agent in skills]), **readers)
    pi.ask("TOP")
    for agent, skill in skills.items():
        assert body(package / "skills" / skill / "SKILL.md") in pi.of(agent)[1].heard


@pytest.mark.parametrize(("agent", "wait"), [(READ_ONLY[0], False), (READ_ONLY[1], True)])
def test_a_read_only_agent_cannot_write_even_through_the_shell(pi, sandbox, repository, agent, wait):
    add_mcp_server(pi, "codemode")
    attempts = [
        ("write", {"path": "a", "content": "x"}),
        ("codemode", {"code": 'await tools.write({path: "b", content: "x"})'}),
        ("codemode", {"code": 'return await tools.bash({command: "touch c"})'}),
        bash("echo 'it'\\''s' > d; touch ~/e"),
        bash("git status --short --branch -uno && cat which.txt > $(mktemp) && cat <<EOF\nscratch works\nEOF"),
    ]
    pi.script = cast(TOP=steps(launch("CHILD", agent, wait), bash("touch parent")), CHILD=steps(attempts))
    pi.ask("TOP")
    last = pi.of("CHILD")[-1]
    assert not last.tools & {"edit", "write"}
    assert last.heard.count("Read-only file system") == 3
    assert "## main\nscratch works" in last.heard
    assert "bwrap" not in json.dumps(last.body["messages"])
    assert {path.name for path in pi.work.iterdir()} == {".git", "which.txt", "parent"}
    assert not (pi.home / "e").exists()


@pytest.mark.parametrize("exposure", ["direct", "codemode"])
def test_an_agent_keeps_the_users_mcp_servers(pi, exposure):
    add_mcp_server(pi, exposure)
    call = {
        "direct": ("mcp__tickets__lookup", {}),
        "codemode": ("codemode", {"code": "return await tools.mcp__tickets__lookup({})"}),
    }[exposure]
    launches = [launch("CHILD", "pstack-reader"), launch("CHILD", "poteto-agent", wait=True)]
    pi.script = cast(TOP=steps(launches), CHILD=steps(call))
    pi.ask("TOP")
    assert sum("ticket 41 is open" in request.heard for request in pi.of("CHILD")) == 2
