"""The package as the real Pi loads it, and what the extension adds."""

import json
import subprocess
import tarfile

import pytest

from pstack_sync._adapters.real_pi import Pi, scratch_environment
from tests.pi.standin import Session
from tests.world import cli, tree_of

AGENTS = {
    "ci-watcher",
    "comment-sicko",
    "poteto-agent",
    "thermo-nuclear-code-quality-review",
    "pstack-reader",
    "pstack-worker",
}


def body(path):
    return path.read_text().split("\n---\n", 1)[1].strip()


def assert_all_loads(modules, package):
    loaded = Pi(str(modules / ".bin/pi")).load(package)
    assert loaded.diagnostics == []
    assert {name for name, _ in loaded.skills.values()} == {path.name for path in (package / "skills").iterdir()}
    assert len(loaded.skills) == 62
    assert sum(visible for _, visible in loaded.skills.values()) == 21
    assert loaded.agents >= AGENTS


def test_every_skill_and_agent_loads_with_no_diagnostic(modules, package):
    assert {path.stem for path in (package / "agents").iterdir()} == AGENTS
    assert_all_loads(modules, package)


def test_the_tarball_holds_every_output_file_and_loads(modules, package, tmp_path):
    command = ["npm", "pack", "--offline", "--silent", str(package)]
    subprocess.run(command, cwd=tmp_path, env=scratch_environment(str(tmp_path)), check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
        archive.extractall(tmp_path, filter="data")
    assert tree_of(tmp_path / "package") == tree_of(package)
    assert_all_loads(modules, tmp_path / "package")


@pytest.mark.parametrize(
    ("typed", "skill"),
    [("/poteto-mode x", "poteto-mode"), ("/skill:how x", "how"), ("/how x", "how"), ("/arena\nx", "arena")],
)
def test_a_command_delivers_the_skill(pi, package, typed, skill):
    (request,) = pi.ask(typed)
    assert body(package / "skills" / skill / "SKILL.md") in request.said("user")
    assert request.said("user").endswith("\n\nx")


def test_other_slash_text_is_left_alone(pi):
    (request,) = pi.ask("/tmp is full")
    assert request.said("user") == "/tmp is full"


def test_both_rules_reach_the_prompt(pi, package):
    (request,) = pi.ask("Hello.")
    rules = list((package / "rules").iterdir())
    assert len(rules) == 2
    assert all(body(rule) in request.system for rule in rules)
    assert "pi install" not in pi.done.stderr


def test_the_model_is_told_where_every_skill_is(pi, package):
    (request,) = pi.ask("Hello.")
    assert [request.system.count(str(path)) for path in package.glob("skills/*/SKILL.md")] == [1] * 62


def test_saved_model_choices_reach_the_prompt(pi, package):
    assert "`~/.pi/agent/pstack-models.md`" in body(package / "skills/setup-pstack/SKILL.md")
    (pi.home / ".pi/agent/pstack-models.md").write_text("bug-fix: standin/other\n")
    assert "bug-fix: standin/other" in pi.ask("Hello.")[0].system


def test_the_mode_lasts_across_turns_and_a_resume_until_it_is_turned_off(pi):
    on, off = "poteto-mode is on", "turned poteto-mode off"
    assert on not in pi.ask("Hello.")[0].system
    assert [on in request.system for request in pi.ask("/poteto-mode x", "And then?")] == [True, True]
    assert on in pi.ask("--continue", "I am back.")[0].system
    assert pi.ask("--continue", "/poteto-mode off") == []
    system = pi.ask("--continue", "Plainly now.")[0].system
    assert system.rfind(off) > system.rfind(on)


def test_a_warning_says_when_pi_subagents_is_missing(modules, package, tmp_path):
    session = Session(tmp_path, modules, package)
    (request,) = session.ask("Hello.")
    session.close()
    assert "pi install npm:pi-subagents" in session.done.stderr
    assert "no `subagent` tool" in request.system


def test_doctor_reports_what_the_real_pi_rejects(modules, tmp_path):
    manifest = {"pi": {"skills": ["./skills"], "extensions": ["./broken.js"]}}
    (tmp_path / "skills/tea").mkdir(parents=True)
    (tmp_path / "skills/tea/SKILL.md").write_text("---\nname: tea\ndescription: Tea.\n---\n")
    (tmp_path / "package.json").write_text(json.dumps(manifest))
    (tmp_path / "broken.js").write_text("export default (")
    assert cli("doctor", tmp_path).status == 0
    assert cli("doctor", tmp_path, "--pi", modules / ".bin/pi", "--format", "json").found == [("pi-load", "broken.js")]


def test_doctor_and_the_real_pi_agree_on_the_package(modules, package):
    ran = cli("doctor", package, "--pi", modules / ".bin/pi", "--format", "json")
    assert [finding for finding in ran.json["findings"] if finding["code"] != "reference"] == []
    assert ran.json["counts"]["skills"] == 62
