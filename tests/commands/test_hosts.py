"""Ports to other hosts than Pi: `generic`, and a host file."""

import re

import jsonschema
import pytest
import yaml

from tests.world import BREW, RINSE, Port, as_yaml, cli, commit_all, delta, documented_host, git

TEXT = (
    "Hand it to the Task tool.\nLook with the Grep tool.\nRun it with the Shell tool.\n"
    "Use claude-zephyr-9-2.\nUse claude-zephyr-9-2-thinking-max.\nRestart Cursor.\nClaude Code is not Cursor.\n"
)
LIKE_CURSOR = """
name: Claude Code
native: [task-tool]
rules:
  - {id: file-tool, except: Read|Grep, hint: The shell is Bash., example: Run it with the Shell tool.}
  - {id: model-slug, except: '(?!.*-max).+'}
  - {id: product-name, unless: Claude Code}
"""


def with_host(port, document=None, path="deltas/hosts/mine.yaml"):
    port.write(path, document if isinstance(document, str | bytes) else as_yaml(document or {}))
    port.configure(host=path, format=2)


def flagged(port):
    return [(it["line"], it["rule"]) for it in port.run("check-piisms").json["findings"]]


@pytest.fixture
def cursory(port):
    port.advance({"kit/skills/a.md": TEXT})
    return port


def test_generic_blocks_cursors_text_with_hints_that_name_no_host(cursory):
    cursory.configure(host="generic")
    cursory.sync()
    ran = cursory.refuses(1, "check-piisms")
    assert [line for line, _ in flagged(cursory)] == [1, 2, 3, 4, 5, 6, 7]
    assert not re.search(r"\b[Pp]i\b|subagent` tool", ran.out)


def test_generic_passes_what_only_pi_lacks(port):
    port.advance({"kit/skills/a.md": "Check with AskUserQuestion.\n"})
    port.sync()
    assert flagged(port) == [(1, "question-tool")]
    port.configure(host="generic")
    port.ok("check-piisms")


@pytest.mark.parametrize("path", ["deltas/hosts/mine.yaml", "deltas/mine.yml"])
def test_a_host_file_passes_what_is_right_for_its_host(cursory, path):
    with_host(cursory, LIKE_CURSOR, path)
    cursory.sync()
    assert flagged(cursory) == [(3, "file-tool"), (5, "model-slug"), (6, "product-name")]
    assert "Bash" in cursory.run("check-piisms").json["findings"][0]["hint"]


def test_a_host_file_as_an_editor_on_windows_saves_it(cursory):
    with_host(cursory, b"\xef\xbb\xbf" + LIKE_CURSOR.replace("\n", "\r\n").encode())
    cursory.sync()
    assert [line for line, _ in flagged(cursory)] == [3, 5, 6]


def test_a_host_file_adds_rules_and_the_guards_plant_them(port):
    with_host(port, {"rules": [{"id": "kettle", "regex": r"\bsamovar\b", "hint": "Say kettle."}]})
    port.sync()
    assert port.ok("verify-guards", "--only", "rule example: kettle").json["counts"]["caught"] == 1
    port.append(RINSE, "Fill the samovar.\n")
    assert [it["hint"] for it in port.run("check-piisms").json["findings"]] == ["Say kettle."]


@pytest.mark.slow
@pytest.mark.parametrize("host", ["claude", "codex", None])
def test_the_guards_hold_with_the_built_in_host_files_and_the_documented_one(port, host):
    port.configure(host=host, format=3) if host else with_host(port, documented_host())
    port.sync()
    assert port.ok("verify-guards").noticed == []


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("native: [task-tol]\n", "mine.yaml:1: task-tol is no built-in rule"),
        ("rules:\n  - id: new\n", "mine.yaml:2: new is no built-in rule. Give it a regex"),
        ("rules:\n  - {id: readonly, except: '('}\n", "mine.yaml:2: readonly: the regex is invalid"),
        ("native: [readonly]\nrules:\n  - id: readonly\n", "mine.yaml:3: readonly is named twice"),
        ("nativ: []\n", "mine.yaml:1: unknown key nativ. Did you mean native?"),
        ("format: 2\n", "format 2 is newer"),
    ],
)
def test_a_mistake_in_a_host_file_is_named_with_its_line(port, document, message):
    with_host(port, document)
    assert message in port.refuses(2, "sync-upstream").json["error"]


@pytest.mark.parametrize(
    ("host", "message"),
    [("tea", "host must be pi, claude, codex, "), ("no.yaml", "does not exist"), ("../a.yaml", "outside the port")],
)
def test_a_host_that_does_not_exist_is_refused(port, host, message):
    port.configure(host=host)
    assert message in port.refuses(2, "sync-upstream").json["error"]


def test_the_printed_schema_takes_the_documented_file_and_refuses_a_wrong_one():
    schema = cli("schema", "host").json
    jsonschema.validate(yaml.safe_load(documented_host()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"rules": [{"hint": "No id."}]}, schema)


def test_doctor_asks_only_what_the_agent_skills_format_does(port):
    port.advance({"kit/skills/agents/a.md": "No frontmatter, and agent: nobody`.\n"})
    port.configure(host="generic")
    port.sync()
    assert port.ok("doctor").json["counts"]["skills"] == 2
    port.edit(BREW, "name: brew", "name: tea\nmodel: any")
    port.edit(RINSE, "description: Rinse the pot.\n---\n", "---\nSee [it](gone.md) and the `loop` skill.\n")
    ran = port.run("doctor")
    assert ran.found == [("skill", BREW), ("skill", RINSE), ("reference", RINSE), ("reference", RINSE)]
    assert ran.noticed == [("skill", BREW)]
    assert not re.search(r"\b[Pp]i\b", ran.out)
    with_host(port, {"names": {"skills": ["loop"], "skill_keys": ["model"]}})
    ran = port.run("doctor")
    assert (ran.found, ran.noticed) == ([("skill", BREW), ("skill", RINSE), ("reference", RINSE)], [])


def test_a_mistake_in_the_deltas_does_not_stop_doctor_from_checking_a_pi_package_by_its_path(synced):
    synced.write("deltas/wrong.yaml", "deltas: 1\n")
    assert synced.ok("doctor", "out").json["counts"]["skills"] == 2
    assert "deltas must be a list" in synced.refuses(2, "doctor").json["error"]


@pytest.mark.parametrize("name", ["Tea", "a--b", "-a", "x" * 65])
def test_doctor_refuses_a_name_that_the_format_does(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Tea.\n---\n")
    assert cli("doctor", tmp_path, "--host", "generic", "--format", "json").found == [("skill", f"{name}/SKILL.md")]


@pytest.mark.parametrize("host", ["generic", "mine.yaml"])
def test_init_starts_a_port_with_nothing_of_pis(tmp_path, upstream, host):
    (tmp_path / "mine.yaml").write_text(LIKE_CURSOR)
    assert cli("-C", tmp_path, "init", "new", "--upstream", upstream.path, "--host", host).status == 0
    port = Port(tmp_path / "new")
    port.sync()
    for command in ("check-piisms", "doctor"):
        port.ok(command)
    assert [path for path in port.tree() if path.endswith("package.json")] == []


def test_adopt_takes_the_generic_host(tmp_path, cursory):
    made = Port(tmp_path / "made")
    made.write("skills/a.md", TEXT.replace("the Task tool", "a helper"))
    made.write(BREW, git(cursory.upstream.path, "show", f"HEAD:kit/{BREW}") + "\n")
    made.ok("adopt", "--upstream", cursory.upstream.path, "--host", "generic")
    made.ok("verify-sync")
    made.ok("doctor")
    assert [line for line, _ in flagged(made)] == [2, 3, 4, 5, 6, 7]


def test_provides_names_a_rule_of_the_host_file(port):
    with_host(port, {"native": ["readonly"]})
    row = {"id": "c", "feature": "F", "mechanism": "M", "status": "native", "evidence": "x", "provides": ["readonly"]}
    port.declare(delta("exclude", f"kit/{BREW}"), capabilities=[row])
    assert "provides readonly, which is no rule of host" in port.refuses(2, "sync-upstream").json["error"]


def test_a_reviewer_sees_that_the_host_file_changed(port):
    with_host(port, {"native": ["readonly"]})
    port.sync()
    git(port.root, "init", "-q")
    commit_all(port.root)
    with_host(port, {"native": ["readonly", "task-tool"]})
    checks = port.ok("parity-report", "--against", "HEAD").json["against"]["checks"]
    assert [(it["topic"], it["action"], it["weakens"]) for it in checks] == [("host file", "edited", True)]
