"""`check-piisms` and `doctor` for Claude Code and Codex. tests/hosts/ compares the verdicts with the real programs."""

import json

import pytest

from pstack_sync._adapters.declarations.document import DATA
from tests.world import as_bytes, cli

HIDDEN = "disable-model-invocation: true\n"
POLICY = "policy:\n  allow_implicit_invocation: false\n"
BOTH = ["claude", "codex"]


def skill(name, body="Brew.", more=""):
    return f"---\nname: {name}\ndescription: Tea.\n{more}---\n\n{body}\n"


@pytest.fixture
def doctor(tmp_path):
    def doctor(host, files, at=""):
        for path, content in ({f".{host}-plugin/plugin.json": '{"name": "tea"}'} | files).items():
            if content is not None:
                (tmp_path / at / path).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / at / path).write_bytes(as_bytes(content))
        return cli("doctor", tmp_path, "--host", host, "--format", "json")

    return doctor


def messages(ran, key="findings"):
    return [finding["message"] for finding in ran.json[key]]


@pytest.mark.parametrize(
    ("text", "for_claude", "for_codex"),
    [
        ("Hand it to the Agent tool.", None, "other-host"),
        ("Hand it to the Task tool.", None, "task-tool"),
        ("Set `subagent_type` and `run_in_background`.", None, "subagent-type"),
        ("Call `spawn_agent`, then `wait_agent`.", "other-host", None),
        ("# Tools in Codex and Claude Code\n\nCall `spawn_agent`\nfor the Agent tool.", None, None),
        ('Pass `fork_turns: "none"`.', "launch-parameter", None),
        ("is_background: true", "background-flag", "background-flag"),
        ("Pass `readonly: true`.", "readonly", "readonly"),
        ("Use `generalPurpose`.", "agent-type", "agent-type"),
        ("Use `general-purpose`, or `Explore`.", None, "other-host"),
        ("Enter Plan mode first.", None, None),
        ("Use claude-opus-5-6.", None, "model-slug"),
        ("Use gpt-6.2-sol, or gpt-5.1-codex-max.", "model-slug", None),
        ("Use gpt-6.2-sol-max.", "model-slug", "model-slug"),
        ("Use claude-4.5-sonnet.", "model-slug", "model-slug"),
        ("model: haiku", None, "other-host"),
        ("Open it with the Read tool.", None, "file-tool"),
        ("Look with the Grep tool.", "search-tool", "file-tool"),
        ("Find the file and then use\nGlob again.", "search-tool", "file-tool"),
        ("Run it with the Shell tool.", "file-tool", "file-tool"),
        ("---\ntools: Read, Grep\n---\nLook with Grep.", None, "file-tool"),
        ("---\r\nname: a\r\ntools:\r\n  - Read\r\n  - Glob\r\n---\r\nLook with `Glob`.", None, "file-tool"),
        ("---\ntools: Read, Grep\n---\nLook with Glob.", "search-tool", "file-tool"),
        ("---\ntools: Read\n---\n- Look with Grep.", "search-tool", "file-tool"),
        ("---\ndisallowedTools: Grep\n---\nLook with Grep.", "search-tool", "file-tool"),
        ("---\nname: a\n---\ntools: Grep\n\nLook with Grep.", "search-tool", "file-tool"),
        ("tools: Read, Grep, Glob", None, "file-tool"),
        ("tools: Shell, Grep", "listed-tool", "file-tool"),
        ("Ask with AskUserQuestion.", None, "other-host"),
        ("List the steps with TodoWrite.", "host-tool", "host-tool"),
        ("Poll with /loop.", None, "slash-command"),
        ("Save it in .claude/skills/brew/SKILL.md.", None, "other-host"),
        ("Save it in .claude/skills/team/brew/SKILL.md.", "nested-skill", "other-host"),
        ("Save it in .agents/skills/brew/SKILL.md.", None, None),
        ("Unlike Cursor, Claude Code and Codex run in a terminal.", None, None),
        ("Use Claude Code's and Codex's guide, then restart Cursor.", "product-name", "product-name"),
    ],
)
def test_each_host_blocks_what_is_wrong_for_it_and_nothing_that_is_right(tmp_path, text, for_claude, for_codex):
    (tmp_path / "a.md").write_text(f"{text}\n")
    for host, rule in (("claude", for_claude), ("codex", for_codex)):
        ran = cli("check-piisms", tmp_path, "--host", host, "--format", "json")
        assert [finding["rule"] for finding in ran.json["findings"]][:1] == ([rule] if rule else []), host
        assert " Pi" not in ran.out


@pytest.mark.parametrize(
    ("path", "content", "dropped_by"),
    [
        ("a/SKILL.md", skill("Other Name"), []),
        ("a/SKILL.md", "---\ndescription: Tea.\n---\n", []),
        ("a/SKILL.md", "---\nname: a\n---\n", BOTH),
        ("a/SKILL.md", "Tea.\n", BOTH),
        ("a/SKILL.md", "---\ndescription: Use when: cold\n---\n", []),
        ("a/SKILL.md", "---\r\ndescription: Use when: cold\r\n---\r\n", []),
        ("a/SKILL.md", '---\ndescription: "Tea\n---\n', BOTH),
        ("a/SKILL.md", f"---\ndescription: {'x' * 1200}\n---\n", []),
        ("a/SKILL.md", skill("a", more="metadata:\n  a: 1\n  a: 2\n"), []),
        ("a/SKILL.md", skill("a", more="description: Again.\n"), ["codex"]),
        ("a/SKILL.md", skill("a" * 65), ["codex"]),
        ("a/SKILL.md", f"\ufeff{skill('a')}", ["codex"]),
        ("a/SKILL.md", skill("a", "Té").encode("latin-1"), ["codex"]),
        ("group/a/SKILL.md", skill("a"), ["claude"]),
        (".a/SKILL.md", skill("a"), ["codex"]),
        ("a/skill.md", skill("a"), BOTH),
    ],
)
@pytest.mark.parametrize("host", BOTH)
def test_a_skill_has_a_finding_exactly_if_the_host_drops_it(doctor, host, path, content, dropped_by):
    ran, is_dropped = doctor(host, {f"skills/{path}": content}), host in dropped_by
    assert (ran.found, ran.json["counts"]["skills"]) == (([("skill", f"skills/{path}")], 0) if is_dropped else ([], 1))


def test_a_skills_sample_is_no_lost_skill_and_two_skills_need_two_names(doctor):
    files = {"skills/a/SKILL.md": skill("a"), "skills/a/sample/SKILL.md": skill("a")}
    assert doctor("claude", files).found == []
    assert messages(doctor("codex", files)) == ["skills/a/SKILL.md has the name a too. Rename one of the two."]


def test_codex_ignores_the_key_that_hides_a_skill_unless_the_skill_has_a_policy(doctor):
    files = {"skills/a/SKILL.md": skill("a", more=HIDDEN)}
    assert messages(doctor("codex", files))[0].startswith("Codex ignores disable-model-invocation here")
    ran = doctor("codex", files | {"skills/a/agents/openai.yaml": POLICY.replace("false", "no")})
    assert ran.found == [("skill", "skills/a/SKILL.md")]
    ran = doctor("codex", files | {"skills/a/agents/openai.yaml": POLICY})
    assert (ran.found, ran.noticed, ran.json["counts"]["visible"]) == ([], [], 0)


def test_claude_code_does_not_reach_a_key_below_three_dashes(doctor):
    ran = doctor("claude", {"skills/a/SKILL.md": f"---\ndescription: Hot --- cold\n{HIDDEN}---\n"})
    assert messages(ran)[0].endswith("Take any --- out of the values above the key.")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Use the **pour** skill.", "finding"),
        ("Then the `tea:pour`\nskill serves.", "finding"),
        ("Next comes the pour skill.", "finding"),
        ("Run `/pour` last.", "finding"),
        ("Invoke /tea:pour last.", "finding"),
        ('Skill(skill="pour")', "finding"),
        ("Tell the user to run `/tea:pour`.", "notice"),
        ("Do not use the **pour** skill.", "notice"),
        ("See also `pour`.", "notice"),
        ("Use the **pour** skill. Write your own to `skills/<name>/SKILL.md`.", "finding"),
        ("Use the **pour** skill: read `../pour/SKILL.md`.", None),
        ("Skills are at `../<name>/SKILL.md`. Use the **pour** skill.", None),
        ("Use the **pour** skill, at ${CLAUDE_PLUGIN_ROOT}/skills/pour/SKILL.md.", None),
        ("Now pour the tea.", None),
    ],
)
@pytest.mark.parametrize("host", BOTH)
def test_a_call_of_a_hidden_skill_is_named(doctor, host, text, verdict):
    hidden = {"skills/pour/SKILL.md": skill("pour", "This is the **pour** skill.", HIDDEN)}
    ran = doctor(host, hidden | {"skills/pour/agents/openai.yaml": POLICY, "skills/a/SKILL.md": skill("a", text)})
    said = [key for key in ("finding", "notice") if any("pour is hidden" in it for it in messages(ran, f"{key}s"))]
    assert (said, ran.status) == ([verdict] if verdict else [], int(verdict == "finding"))


@pytest.mark.parametrize(
    ("host", "command", "advice"),
    [
        ("claude", "/tea:a, /a or /tea:verify", None),
        ("claude", "/verify", "Write /tea:verify for /verify."),
        ("codex", "$tea:a", None),
        ("codex", "/a or $a", "Write $tea:a for $a, $tea:a for /a."),
    ],
)
def test_a_command_that_does_not_start_the_skill_is_a_notice(doctor, host, command, advice):
    ran = doctor(host, {"skills/a/SKILL.md": skill("a"), "skills/verify/SKILL.md": skill("verify", f"Type {command}")})
    assert [message.partition("skill. ")[2] for message in messages(ran, "notices")] == ([advice] if advice else [])


@pytest.mark.parametrize(("host", "text"), [("claude", "Run /tea:gone."), ("codex", "Run $tea:gone.")])
def test_a_full_name_that_leads_nowhere_is_a_finding(doctor, host, text):
    assert "no skill gone" in messages(doctor(host, {"skills/a/SKILL.md": skill("a", text)}))[0]


@pytest.mark.parametrize(
    ("host", "launch", "problem"),
    [
        ("claude", '`subagent_type: "tea:Pot Warmer"`', None),
        ("claude", '`subagent_type: "Explore"`, or `subagent_type: "other:agent"`', None),
        ("claude", '`subagent_type: "Pot Warmer"`', "so this launch fails. Write tea:Pot Warmer."),
        ("claude", "subagent_type: Pot Warmer", "so this launch fails. Write tea:Pot Warmer."),
        ("claude", '`subagent_type: "tea:gone"`', "has an agent tea:gone"),
        ("claude", "Launch `Pot Warmer` first.", "Write tea:Pot Warmer."),
        ("claude", "Ask the **Pot Warmer** subagent.", "Write tea:Pot Warmer."),
        ("claude", "Launch the `tea:Pot Warmer` agent, and thank `Pot Warmer`.", None),
        ("codex", "Launch the `Pot Warmer` agent.", "Codex does not load agents/pot.md"),
        ("codex", "Launch the `Pot Warmer` agent, with ../../agents/pot.md.", None),
        ("codex", '`agent_type: "Pot Warmer"`', "Codex does not load agents/pot.md"),
    ],
)
def test_an_agent_starts_only_by_the_name_that_the_host_gives_it(doctor, host, launch, problem):
    ran = doctor(host, {"agents/pot.md": skill("Pot Warmer"), "skills/a/SKILL.md": skill("a", launch)})
    assert [problem in message for message in messages(ran)] == ([True] if problem else [])
    assert ran.json["counts"]["agents"] == (host == "claude")


def test_what_claude_code_ignores_in_an_agent_is_named(doctor):
    files = {
        "agents/a.md": skill("a", more="readonly: true\nis_background: true\nmodel: fast\n"),
        "agents/b.md": skill("b", more="readonly: false\nmodel: inherit\n"),
        "agents/c.md": '---\nname: "c\ndisallowedTools: Edit\n---\n',
    }
    ran = doctor("claude", files)
    assert [message.split(".")[0].split(":")[0] for message in messages(ran)] == [
        "Claude Code has no model fast, so a launch fails",
        "Claude Code ignores readonly",
        "Claude Code loads this agent without its name, its description or any limit",
    ]
    assert messages(ran, "notices") == ["Claude Code ignores is_background.", "Claude Code ignores readonly."]


@pytest.mark.parametrize(
    ("manifest", "skills", "found"),
    [
        ({"name": "tea", "skills": "./more"}, 2, []),
        ({"name": "tea", "skills": "./gone"}, 1, ["manifest"]),
        ({"name": "tea", "skills": "more"}, 0, ["manifest"]),
        ({"name": "a pot"}, 0, ["manifest"]),
        ({"name": "tea", "version": 1}, 0, ["manifest"]),
        ({}, 0, ["manifest"]),
        ([], 0, ["manifest"]),
    ],
)
def test_the_manifest_decides_what_claude_code_loads(doctor, manifest, skills, found):
    files = {"skills/a/SKILL.md": skill("a"), "more/b/SKILL.md": skill("b")}
    ran = doctor("claude", files | {".claude-plugin/plugin.json": json.dumps(manifest)})
    assert (ran.json["counts"]["skills"], [code for code, _ in ran.found]) == (skills, found)


@pytest.mark.parametrize("path", ["skills/a/SKILL.md", "a/SKILL.md", "SKILL.md"])
def test_skills_with_no_manifest_are_checked_with_a_notice(doctor, path):
    ran = doctor("claude", {".claude-plugin/plugin.json": None, path: skill("a")})
    assert (ran.status, ran.noticed, ran.json["counts"]["skills"]) == (0, [("manifest", None)], 1)


def test_the_plugins_of_a_marketplace_are_found_and_an_empty_folder_is_an_error(doctor):
    assert doctor("codex", {".codex-plugin/plugin.json": None, "a.md": "Tea.\n"}).status == 2
    ran = doctor("codex", {"skills/a/SKILL.md": "Tea.\n"}, at="plugins/tea")
    assert ran.found == [("skill", "plugins/tea/skills/a/SKILL.md")]


@pytest.mark.parametrize(("host", "folder"), [("claude", ".claude"), ("codex", ".agents")])
def test_a_projects_own_folder_of_skills_is_found_and_its_agents_have_bare_names(doctor, host, folder):
    files = {"skills/a/SKILL.md": skill("a", "Launch `pot`." * (host == "claude")), "agents/pot.md": skill("pot")}
    ran = doctor(host, files | {f".{host}-plugin/plugin.json": None}, at=folder)
    assert (ran.found, ran.json["counts"]["skills"]) == ([], 1)


def test_a_symlink_that_could_not_be_read_is_named(doctor, tmp_path):
    (tmp_path / "skills").mkdir()
    (tmp_path / "skills/gone").symlink_to("nowhere")
    (tmp_path / "skills/outside").symlink_to(DATA)
    ran = doctor("claude", {"skills/a/SKILL.md": skill("a")})
    assert (ran.found, ran.noticed) == ([("skill", "skills/gone")], [("unchecked", "skills/outside")])


def test_an_agent_with_no_frontmatter_loads_under_its_files_name(doctor):
    ran = doctor("claude", {"agents/pot.md": "Warm it.\n", "skills/a/SKILL.md": skill("a", "Launch `tea:pot`.")})
    assert (ran.found, ran.noticed, ran.json["counts"]["agents"]) == ([], [("agent", "agents/pot.md")], 1)
