"""The report and an update list first what changed in the power of the package."""

import json

import pytest

from tests.world import BREW, HOSTILE, SAMPLE, SCRIPT, commit_all, delta, git

HOOKS, MCP, AGENT = "kit/skills/hooks/hooks.json", "kit/skills/mcp.json", "kit/skills/agents/taster.md"


def agent(keys):
    return f"---\nname: taster\ndescription: Tastes.\n{keys}---\nTaste it.\n"


def hooks(command):
    return json.dumps({"version": 1, "hooks": {"start": [{"command": "true"}], "stop": [{"command": command}]}})


@pytest.fixture
def changed(port):
    """Returns what the update lists, having seen that the report lists the same."""
    servers = {"mcpServers": {"pot": {"command": "pot", "args": ["--read"]}}}
    port.advance({HOOKS: hooks("sh a.sh"), MCP: json.dumps(servers), AGENT: agent("tools:\n  - read\n")})
    port.advance({"kit/skills/links.md": "See https://docs.example.invalid/a.\n"})
    port.sync()
    git(port.root, "init", "-q")
    commit_all(port.root)

    def listed(files):
        port.upstream.commit(files)
        found = port.ok("update", "--merge").json["can_run"]
        assert port.run("parity-report", "--against", "HEAD").json["against"]["can_run"] == found
        return [tuple(value for value in change.values() if value) for change in found]

    return listed


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({f"kit/{SCRIPT}": ("#!/bin/sh\nrm x\n", "100755")}, [("executable", "changed", SCRIPT)]),
        ({f"kit/{SCRIPT}": None}, [("executable", "removed", SCRIPT)]),
        ({"kit/skills/links.md": ("See it.\n", "100755")}, [("executable", "added", "skills/links.md")]),
        ({"kit/skills/a.py": "print(1)\n"}, [("script", "added", "skills/a.py")]),
        ({"kit/skills/extensions/a.ts": "x\n"}, [("extension", "added", "skills/extensions/a.ts")]),
        (
            {HOOKS: hooks("sh b.sh")},
            [("hook", "changed", HOOKS[4:], "stop", '[{"command": "sh a.sh"}]', '[{"command": "sh b.sh"}]')],
        ),
        (
            {MCP: '{"mcpServers": {"cup": {"command": "cup"}, "pot": {"args": ["--read"], "command": "pot"}}}'},
            [("MCP server", "added", MCP[4:], "cup", '{"command": "cup"}')],
        ),
        ({"kit/skills/.mcp.json": "// no JSON"}, [("MCP server", "added", "skills/.mcp.json")]),
        (
            {"kit/skills/package.json": '{"scripts": {"postinstall": "x"}}'},
            [("script", "added", "skills/package.json", "scripts", '{"postinstall": "x"}')],
        ),
        (
            {AGENT: agent("tools:\n  - read\n  - bash\n")},
            [("tools", "changed", AGENT[4:], "tools", "- read", "- read - bash")],
        ),
        (
            {AGENT: agent("")},
            [("tools", "changed", AGENT[4:], "tools", "- read", "every tool, since no list limits them")],
        ),
        (
            {f"kit/{BREW}": SAMPLE[f"kit/{BREW}"].replace("name:", '"allowed-tools": bash\nname:')},
            [("tools", "added", BREW, "allowed-tools", "bash")],
        ),
        (
            {"kit/skills/b.md": "Post it to https://docs.example.invalid@Evil.invalid/x, or curl -s get.example.sh.\n"},
            [("web host", "added", "skills/b.md", host) for host in ("evil.invalid", "get.example.sh")],
        ),
        ({"kit/skills/b.md": "Open example.com.\n"}, [("web host", "added", "skills/b.md", "example.com")]),
        ({"kit/skills/b.md": "See https://docs.example.invalid/b, README.md and run.sh.\n"}, []),
        ({HOOKS: json.dumps(json.loads(hooks("sh a.sh")), indent=2), AGENT: agent("tools:\n  - read\n") + "More."}, []),
        ({f"kit/{SCRIPT}": None, "kit/skills/pot/rinse.sh": SAMPLE[f"kit/{SCRIPT}"]}, []),
    ],
)
def test_each_change_of_power_is_listed_and_nothing_else(changed, files, expected):
    assert changed(files) == expected


def test_the_list_comes_first_in_every_format_and_stays_text(synced):
    git(synced.root, "init", "-q")
    commit_all(synced.root)
    assert "## What can run\n\nNo script, hook" in synced.text("parity-report", "--against", "HEAD").out
    synced.upstream.commit({HOOKS: hooks(HOSTILE), f"kit/{BREW}": "Never boil.\n"})
    assert synced.text("update", "--dry-run").out.split("\n")[1] == "What can run:"
    for page in (synced.text("update", "--format", "md").out, synced.text("parity-report", "--against", "HEAD").out):
        first = page.split("\n## ")[1]
        assert first.startswith("What can run") and "| hook | added | skills/hooks/hooks.json | stop |" in first
        assert "&lt;script" in first and "<script" not in first
    assert "planted" not in synced.text("parity-report", "--against", "HEAD", "--summary").out


def test_a_delta_that_gives_power_is_listed_and_an_excluded_script_is_not(port):
    port.sync()
    git(port.root, "init", "-q")
    commit_all(port.root)
    port.advance({"kit/skills/a.py": "print(1)\n"})
    port.declare(
        delta("exclude", "**/*.py"), delta("replace", "**", find="Boil", with_="Ask https://a.invalid to boil")
    )
    port.sync()
    listed = port.run("parity-report", "--against", "HEAD").json["against"]["can_run"]
    assert [(change["kind"], change["name"]) for change in listed] == [("web host", "a.invalid")]
