import json

import pytest

from tests.world import Port, cli, git

MANIFEST = {"keywords": ["pi-package"], "pi": {"skills": ["./skills"], "subagents": {"agents": ["./agents"]}}}
TEA, HELPER = "skills/tea/SKILL.md", "agents/helper.md"


def headed(keys="", body="", name="tea"):
    return f"---\nname: {name}\ndescription: About it.\n{keys}---\n{body}\n"


@pytest.fixture
def package(tmp_path):
    package = Port(tmp_path)
    package.write("package.json", json.dumps(MANIFEST))
    body = (
        "See [more](references/a%20b.md#top), `references/c.md`, `src/app.ts`, the **pot** skill and `agent: helper`."
    )
    package.write(TEA, headed(body=body))
    package.write("skills/tea/references/a b.md", "More.\n")
    package.write("skills/tea/references/c.md", "```\n[in code](nowhere.md)\n```\n")
    package.write(
        "skills/pot/SKILL.md", "\ufeff" + headed("disable-model-invocation: true\n", name="pot").replace("\n", "\r\n")
    )
    package.write(HELPER, headed("model: vendor/model:high\n", name="helper"))
    return package


def test_a_sound_package_passes_with_its_visible_skills_counted(package):
    ran = cli("doctor", package.root, "--format", "json")
    assert (ran.status, ran.noticed) == (0, [])
    assert ran.json["counts"] == {"skills": 2, "visible": 1, "prompt_tokens": 32, "agents": 1}


@pytest.mark.parametrize(
    ("path", "content", "code", "words"),
    [
        (TEA, "---\nname: tea\n---\n", "skill", "no description"),
        (TEA, "\n" + headed(), "skill", "must start on the first line"),
        (TEA, headed("a: [\n"), "skill", "not valid YAML"),
        (TEA, headed("name: tea\n"), "skill", "duplicate key"),
        (TEA, headed(name="Green Tea"), "skill", "Green Tea is invalid"),
        (TEA, headed(name="green--tea"), "skill", "is invalid"),
        (TEA, headed(name="t" * 65), "skill", "is invalid"),
        (TEA, f"---\nname: tea\ndescription: {'🍵' * 513}\n---\n", "skill", "1,026 UTF-16 units"),
        (TEA, headed('disable-model-invocation: "true"\n'), "skill", "bare true"),
        (TEA, headed("disable-model-invocation: yes\n"), "skill", "bare true"),
        (TEA, headed(name="pot"), "collision", "has the name pot too"),
        ("skills/.gitignore", "tea/\n", "skill", "skills/.gitignore hides it"),
        ("skills/tea/inner/SKILL.md", headed(name="inner"), "skill", "looks no further"),
        (TEA, headed(body="[a](../gone/SKILL.md)"), "reference", "../gone/SKILL.md does not exist"),
        (TEA, headed(body="Run `scripts/gone.sh now`."), "reference", "scripts/gone.sh"),
        (TEA, headed(body="Use the **gone** skill."), "reference", "no skill gone"),
        (TEA, headed(body='Pass `agent: "gone"`.'), "reference", "an agent gone"),
        ("skills/tea/run.sh", "#!/bin/sh\n", "mode", "not executable"),
        (HELPER, headed("model: fast\n", name="helper"), "agent", "model: fast"),
        (HELPER, headed("is_background: true\n", name="helper"), "agent", "Use async"),
        (HELPER, headed("skills: pot\n", name="helper"), "agent", "never reaches a child"),
        (HELPER, headed("extensions: ./gone.js\n", name="helper"), "agent", "./gone.js"),
        ("agents/other.md", "\ufeff" + headed(name="other"), "agent", "BOM"),
        ("agents/other.md", headed(name="helper"), "collision", "has the name helper too"),
        ("package.json", json.dumps({"pi": MANIFEST["pi"] | {"extensions": ["./gone.js"]}}), "manifest", "./gone.js"),
        ("prompts/a.md", "A prompt.\n", "manifest", "prompts/ is not loaded"),
    ],
    ids=lambda value: value[:20],
)
def test_each_fault_is_named(package, path, content, code, words):
    package.write(path, content)
    (finding,) = cli("doctor", package.root, "--format", "json").json["findings"]
    assert finding["code"] == code
    assert words in finding["message"]


def test_a_command_that_an_extension_supplies_is_known(package):
    package.write("package.json", json.dumps(MANIFEST | {"pi": {"skills": ["skills"], "extensions": ["code/main.js"]}}))
    package.write("code/main.js", 'export default (pi) => pi.registerCommand("pour", {});')
    package.write("code/stir.js", 'const USAGE = "Use /stir SPOON."; // See code/spill.js.')
    package.write(TEA, headed(body="Run `/pour`, `/stir` and `/spill`."))
    notices = cli("doctor", package.root, "--format", "json").json["notices"]
    assert [it["message"] for it in notices] == ["If /spill is a command, neither Pi nor this package has it."]


def test_untouched_upstream_fails_by_name(corpus):
    ran = cli("doctor", corpus)
    assert git(corpus, "status", "--short") == ""
    assert (ran.status, "Poteto Mode" in ran.out, "model: fast" in ran.out) == (1, True, True)


def test_a_pi_that_is_not_there_is_an_error(package):
    assert "no such program" in cli("doctor", package.root, "--pi", package.root / "pi").err
