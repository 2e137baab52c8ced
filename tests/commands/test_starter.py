"""`init` for a host with a starter, and the life of such a port."""

import json
import shlex
import shutil

import pytest

from pstack_sync._adapters.declarations.document import DATA
from tests.commands.test_described_hosts import BOTH, HIDDEN, POLICY, skill
from tests.world import Port, Repository, cli, commit_all, git, tree_of

BREW = "skills/brew/SKILL.md"
TEXT = """\
Start a Task subagent:

- `subagent_type`: `generalPurpose`
- `model`: `claude-opus-9-thinking-max`, `gpt-9.1-sun-high` or `grok-9-fast`
- `readonly`: `true`

Make one `Task` call with `subagent_type: "Pot Warmer"`, then use the **pour** skill or type `/brew`.
Ask with `AskQuestion`, and save to `~/.cursor/skills/`, not to https://tea.example/.cursor/skills/ or GET /brew.
Tell the user to run /empty. Restart Cursor.
"""
KIT = {
    "kit/.cursor-plugin/plugin.json": '{"name": "Tea Kit", "version": "1.0.0"}',
    f"kit/{BREW}": skill("Brew It", TEXT),
    "kit/skills/pour/SKILL.md": skill("pour", more=HIDDEN),
    "kit/skills/empty/SKILL.md": skill("empty", more=HIDDEN),
    "kit/agents/pot.md": skill("Pot Warmer", more="model: fast\nis_background: true\n"),
}
FOR_CLAUDE = """\
Start a subagent:

- `subagent_type`: `tea-kit:read-only`
- `model`: `opus`, `opus` or `sonnet`

Make one `Agent` call with `subagent_type: "tea-kit:Pot Warmer"`, then use the **tea-kit:pour** skill or type \
`/tea-kit:brew`.
Ask with `AskUserQuestion`, and save to `~/.claude/skills/`, not to https://tea.example/.cursor/skills/ or GET /brew.
Tell the user to run /tea-kit:empty. Restart Cursor.
"""
FOR_CODEX = """\
Your list of skills leaves some of this plugin's out. To use such a skill, read `../<name>/SKILL.md`.

Start a subagent:

- `fork_turns`: `"none"`
- `model`: `gpt-6.3-astra`, `gpt-9.1-sun` or `gpt-6.2-sol`
- `readonly`: `true`

Make one `spawn_agent` call with the prompt of `Pot Warmer` (give the child the path of that agent's file, in this \
plugin's `agents/`), then use the **pour** skill or type `$tea-kit:brew`.
Ask with `request_user_input_async`, and save to `~/.agents/skills/`, not to https://tea.example/.cursor/skills/ or \
GET /brew.
Tell the user to run $tea-kit:empty. Restart Cursor.
"""


@pytest.fixture
def start(tmp_path):
    upstream = Repository(tmp_path / "kit")

    def start(host, files=KIT, name="my port", status=0):
        upstream.commit(files)
        port = Port(tmp_path / name)
        port.upstream, port.settings["output"] = upstream, "vendor/port"
        port.started = port.run("init", "--host", host, "--upstream", upstream.path, "--path", "kit")
        assert port.started.status == status, port.started.out
        return port

    return start


def hidden(port):
    return sorted(path.parents[1].name for path in port.out().glob("skills/*/agents/openai.yaml"))


@pytest.mark.parametrize(
    ("host", "text", "left"),
    [
        ("claude", FOR_CLAUDE, ["cursor-path", "product-name"]),
        ("codex", FOR_CODEX, ["readonly", "cursor-path", "product-name"]),
    ],
    ids=BOTH,
)
def test_init_translates_what_is_mechanical_and_leaves_the_rest_as_findings(start, host, text, left):
    port = start(host)
    assert port.out(BREW).read_text() == skill("brew", text)
    assert [finding["rule"] for finding in port.run("check-piisms").json["findings"]] == left
    assert port.ok("verify-sync").json["counts"] == port.started.json["counts"]
    assert port.ok("review", "--list").json["groups"] == []
    assert port.run("doctor").found == ([("part", "agents/pot.md")] if host == "codex" else [])
    manifest = json.loads(port.out(f".{host}-plugin/plugin.json").read_text())
    assert (manifest["name"], manifest["version"]) == ("tea-kit", f"0.1.0+{port.upstream.head[:7]}")


@pytest.mark.parametrize(
    ("tools", "text"),
    [
        ("", "Look with `grep`, then `find`."),
        ("tools: Read, Grep, Glob\n", "Look with Grep, then Glob."),
        ("tools:\n- Bash\n- Grep\n", "Look with Grep, then `find`."),
    ],
)
def test_a_claude_code_agent_keeps_the_search_tools_that_it_lists(start, tools, text):
    port = start("claude", KIT | {"kit/agents/spy.md": skill("spy", "Look with Grep, then Glob.", tools)})
    assert port.out("agents/spy.md").read_text() == skill("spy", text, tools)
    assert "agents/spy.md" not in [path for _, path in port.run("check-piisms").found]


def test_claude_code_gets_only_the_hidden_skills_that_are_called(start):
    port = start("claude")
    assert [HIDDEN in port.out(f"skills/{name}/SKILL.md").read_text() for name in ("pour", "empty")] == [False, True]
    assert port.out("agents/pot.md").read_text() == skill("Pot Warmer", more="model: haiku\nbackground: true\n")


@pytest.mark.parametrize(
    ("host", "name", "more"),
    [
        ("claude", "tea-kit:Pot Warmer", ""),
        ("codex", "Pot Warmer", " (give the child the path of that agent's file, in this plugin's `agents/`)"),
    ],
    ids=BOTH,
)
def test_an_agent_that_prose_launches_is_translated_too(start, host, name, more):
    text = "Launch `{0}`{1} now.\nAsk the **{0}** subagent{1}.\nThank `Pot Warmer`."
    port = start(host, KIT | {f"kit/{BREW}": skill("brew", text.format("Pot Warmer", ""))})
    assert port.out(BREW).read_text() == skill("brew", text.format(name, more))
    assert {code for code, _ in port.run("doctor").found} <= {"part"}


def test_init_prints_commands_that_work_from_the_working_folder(start, tmp_path, monkeypatch):
    port = start("claude")
    assert shlex.split(port.started.json["install"][0]) == ["claude", "plugin", "marketplace", "add", str(port.out())]
    monkeypatch.chdir(tmp_path)
    ran = cli("init", "new one", "--host", "codex", "--upstream", port.upstream.path, "--path", "kit")
    assert ran.out.endswith(
        "  codex plugin marketplace add './new one/vendor/port'\n  codex plugin add tea-kit@tea-kit-port\n"
    )


@pytest.mark.parametrize("host", BOTH)
def test_a_built_in_host_is_only_a_host_file_however_that_is_saved(start, tmp_path, host):
    text = (DATA / f"hosts/{host}.yaml").read_bytes()
    (tmp_path / "copy.yaml").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    built_in = start(host)
    copy = Port(tmp_path / "copy")
    copy.ok("init", "--host", tmp_path / "copy.yaml", "--upstream", built_in.upstream.path, "--path", "kit")
    assert tree_of(copy.root / "vendor/port") == tree_of(built_in.out())
    assert [copy.run(command).found for command in ("doctor", "check-piisms")] == [
        built_in.run(command).found for command in ("doctor", "check-piisms")
    ]


@pytest.mark.parametrize("host", BOTH)
def test_a_plain_skill_needs_only_the_manifests(start, host):
    port = start(host, {f"kit/{BREW}": skill("brew")})
    assert [entry["id"] for entry in port.deltas()] == ["plugin-manifest", "marketplace"]
    assert [port.run(command).status for command in ("verify-sync", "check-piisms", "doctor")] == [0, 0, 0]


def test_a_file_that_a_rule_cannot_edit_is_left_to_doctor(start):
    port = start("claude", KIT | {"kit/agents/odd.md": '---\nname: "odd\nis_background: true\n---\n'})
    assert "\nbackground: true" in port.out("agents/pot.md").read_text()
    assert port.run("doctor").found == [("agent", "agents/odd.md")]


def test_init_keeps_its_declarations_when_the_first_sync_refuses(start):
    port = start("claude", KIT | {"kit/skills/Pour/SKILL.md": skill("Pour")}, status=1)
    assert (port.started.found[0][0], port.started.json["install"]) == ("collision", [])
    assert not port.out().exists() and (port.root / "deltas/20-starter.yaml").exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{id: a, kind: replace, files: '**', find: x, reason: R}", "mine.yaml:3: a needs with"),
        ("{id: a, kind: exclude, files: '{{ nope }}', reason: R}", "mine.yaml:3: files cannot be {{ nope }}"),
        ("{id: a, kind: exclude, files: a, reason: '{{ why }}'}", "mine.yaml:3: {{ why }} is no placeholder"),
        ("{id: a, kind: add, path: a, from: gone, reason: R}", "mine.yaml:3: a: deltas/gone does not exist"),
    ],
)
def test_a_mistake_in_a_starter_is_named_and_nothing_is_written(start, tmp_path, entry, message):
    (tmp_path / "mine.yaml").write_text(f"starter:\n  deltas:\n    - {entry}\n")
    port = start(tmp_path / "mine.yaml", status=2)
    assert message in port.started.json["error"]
    assert port.tree() == {}


def test_codex_hides_the_skills_that_upstream_hides_after_an_update_too(start):
    port = start("codex")
    assert (hidden(port), port.out("skills/pour/agents/openai.yaml").read_text()) == (["empty", "pour"], POLICY)
    port.upstream.commit(
        {"kit/skills/new/SKILL.md": skill("new", more=HIDDEN), "kit/skills/pour/SKILL.md": skill("pour")}
    )
    port.ok("update")
    assert hidden(port) == ["empty", "new"]
    port.ok("verify-sync")


@pytest.mark.parametrize(
    ("host", "files", "found"),
    [
        ("claude", {"skills/a/SKILL.md": skill("a", "Use the **empty** skill.")}, "reference"),
        ("codex", {"skills/a/SKILL.md": skill("a", "Use the **empty** skill.")}, "reference"),
        (
            "claude",
            {"skills/a/SKILL.md": skill("a", 'Pass `subagent_type: "cup"`.'), "agents/cup.md": skill("cup")},
            "reference",
        ),
        ("codex", {"skills/a/SKILL.md": skill("a", more="metadata: text\n")}, "skill"),
    ],
)
def test_an_update_stops_at_what_the_host_would_newly_refuse(start, host, files, found):
    port = start(host)
    port.upstream.commit({f"kit/{path}": text for path, text in files.items()})
    assert port.refuses(1, "update").found == [(found, "skills/a/SKILL.md")]
    assert port.run("update", "--merge").found == [(found, "skills/a/SKILL.md")]
    port.out("skills/a/SKILL.md").write_text(skill("a", "Brew."))
    port.ok("update", "--continue", "--reason", "The host refuses that.")
    port.ok("verify-sync")


def test_an_accepted_fault_passes_the_update_and_not_doctor(start):
    port = start("claude")
    port.upstream.commit({"kit/skills/a b/SKILL.md": "No frontmatter.\n"})
    assert port.refuses(1, "update").json["findings"][0]["message"].endswith("pass --accept 'skills/a b/SKILL.md'.")
    port.ok("update", "--accept", "skills/a b/SKILL.md")
    assert port.run("doctor").found == [("skill", "skills/a b/SKILL.md")]
    port.upstream.commit({"kit/skills/a b/SKILL.md": "Still no frontmatter.\n"})
    port.ok("update")


def test_record_keeps_an_edit_of_one_policy_file_to_that_file(start):
    port = start("codex", KIT | {f"kit/skills/{name}/SKILL.md": skill(name, more=HIDDEN) for name in ("gone", "same")})
    port.append("skills/pour/agents/openai.yaml", "interface: {display_name: Pour}\n")
    port.out("skills/empty/agents/openai.yaml").unlink()
    shutil.rmtree(port.out("skills/gone"))
    wanted = tree_of(port.out())
    port.ok("record", "--reason", "Mine.")
    port.sync()
    assert tree_of(port.out()) == wanted
    (rule,) = [entry for entry in port.deltas() if entry["id"] == "hidden-skills"]
    assert rule["beside"] == ["skills/**/SKILL.md", "!skills/empty/SKILL.md"]


def test_record_says_how_to_drop_a_file_that_the_base_adds_beside_a_skill(start, tmp_path):
    base, team = start("codex"), Port(tmp_path / "team")
    git(base.root, "init", "-q")
    commit_all(base.root)
    team.ok("init", "--extends", base.root)
    team.sync()
    (team.root / "vendor/port/skills/pour/agents/openai.yaml").unlink()
    assert "with !skills/pour/SKILL.md in its beside" in team.refuses(2, "record", "--reason", "Mine.").json["error"]
