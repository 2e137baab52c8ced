"""The package as the real Pi loads it, and what the extension adds."""

import json
import re

from pstack_sync._adapters.hosts.pi.program import Pi
from tests.pi.standin import cast, launch, steps
from tests.world import cli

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


def test_every_skill_and_agent_loads_with_no_diagnostic(modules, package):
    assert {path.stem for path in (package / "agents").iterdir()} == AGENTS
    loaded = Pi(str(modules / ".bin/pi")).load(package)
    assert loaded.diagnostics == []
    assert {name for name, _ in loaded.skills.values()} == {path.name for path in (package / "skills").iterdir()}
    assert len(loaded.skills) == 62
    assert sum(visible for _, visible in loaded.skills.values()) == 21
    assert loaded.agents >= AGENTS


def test_a_command_delivers_the_skill(pi, package):
    typed = {"/poteto-mode x": "poteto-mode", "/skill:how x": "how", "/why x": "why", "/arena\nx": "arena"}
    *messages, other = pi.ask(*typed, "/tmp is full")[-1].texts("user")
    for message, skill in zip(messages, typed.values(), strict=True):
        assert body(package / "skills" / skill / "SKILL.md") in message
        assert message.endswith("\n\nx")
    assert other == "/tmp is full"


def test_both_rules_reach_the_prompt(pi, package):
    (request,) = pi.ask("Hello.")
    rules = list((package / "rules").iterdir())
    assert len(rules) == 2
    assert all(body(rule) in request.system for rule in rules)
    assert "pi install" not in pi.done.stderr


def test_the_model_is_told_where_every_skill_is_even_behind_a_link(start, package, tmp_path):
    (tmp_path / "link").symlink_to(package)
    (request,) = start(tmp_path / "link").ask("Hello.")
    assert [request.system.count(str(path)) for path in tmp_path.glob("link/skills/*/SKILL.md")] == [1] * 62


def test_a_disabled_skill_is_no_command_and_is_named_to_nobody(pi, modules, package):
    disabled = {"source": str(package), "skills": ["!arena", "!poteto-mode"]}
    pi.configure(packages=[str(modules / "pi-subagents"), disabled])
    pi.script = cast(**{"/arena": steps(launch("CHILD", wait=True))})
    parent, child, *_ = pi.ask("/arena x", "/pstack mode poteto-mode")
    assert parent.said("user") == "/arena x"
    assert 'No enabled skill is called "poteto-mode"' in pi.done.stderr
    for request in (parent, child):
        named = set(re.findall(r"/skills/([\w-]+)/SKILL.md", request.system))
        assert {path.name for path in (package / "skills").iterdir()} - named == {"arena", "poteto-mode"}


def test_a_moved_agent_folder_is_used_for_everything(start, modules, package, tmp_path):
    pi = start(modules / "pi-subagents", package, agent_folder=tmp_path)
    assert "~/.pi/agent/skills/" in body(package / "skills/automate-me/SKILL.md")
    skill = "---\nname: mine\ndescription: A way of my own.\n---\n"
    pi.script = steps(("write", {"path": "~/.pi/agent/skills/mine/SKILL.md", "content": skill}))
    first, _ = pi.ask("/pstack setup bug-fix: standin/other", "Hello.")
    assert "bug-fix: standin/other" in first.system
    assert f"Where a skill says ~/.pi/agent, use {tmp_path}." in first.system
    assert "A way of my own." in pi.ask("Hello.", "/pstack off")[0].system
    assert not (pi.home / ".pi").exists()


def test_another_packages_tool_and_the_users_prompt_keep_their_names(pi):
    pi.save("prompts/plan.md", "My own way to plan.")
    tool = '{name: "AskQuestion", description: "Theirs.", parameters: {type: "object"}, execute() {}}'
    pi.save("extensions/theirs.js", f"export default (pi) => pi.registerTool({tool});")
    (request,) = pi.ask("/pstack plan", "/plan")
    assert request.said("user") == "My own way to plan."
    assert "Plan mode is on" in request.system
    assert '"name": "AskQuestion", "description": "Theirs."' in json.dumps(request.body["tools"])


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
