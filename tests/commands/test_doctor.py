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
        (TEA, headed('disable-model-invocation: "true"\n'), "skill", "bare true"),
        (TEA, headed("disable-model-invocation: yes\n"), "skill", "bare true"),
        (TEA, headed(name="pot"), "collision", "has the name pot too"),
        ("skills/.gitignore", "tea/\n", "skill", "skills/.gitignore hides it"),
        ("skills/tea/inner/SKILL.md", headed(name="inner"), "skill", "looks no further"),
        (TEA, headed(body="[a](../gone/SKILL.md)"), "reference", "../gone/SKILL.md does not exist"),
        (HELPER, headed("model: fast\n", name="helper"), "agent", "model: fast"),
        (HELPER, headed("skills: pot\n", name="helper"), "agent", "never reaches a child"),
        (HELPER, headed("extensions: ./gone.js\n", name="helper"), "agent", "./gone.js"),
        ("agents/other.md", "\ufeff" + headed(name="other"), "agent", "BOM"),
        ("agents/other.md", headed(name="helper"), "collision", "has the name helper too"),
        ("package.json", json.dumps({"pi": MANIFEST["pi"] | {"extensions": ["./gone.js"]}}), "manifest", "./gone.js"),
        (TEA, headed("metadata:\n  a: 1\n  a: 2\n"), "skill", "duplicate key"),
        (TEA, headed('license: "One\nTwo"\n'), "skill", "must be indented"),
        (TEA, headed(body="For example, [this](your-file.md)."), "reference", "your-file.md"),
        (TEA, headed(body='Pass `agent: "gone"`.'), "reference", "an agent gone"),
        (TEA, headed(body='```js\nsubagent({ agent: "gone" })\n```'), "reference", "an agent gone"),
        (TEA, headed(body="Run /skill:gone first."), "reference", "no skill gone"),
        ("skills/cup/SKILL.MD", headed(name="cup"), "skill", "in that letter case"),
        ("skills/tea/references/c.md", "See [it](gone.md).", "reference", "gone.md"),
        *[
            (HELPER, headed(f"{line}\n", name="helper"), "agent", words)
            for line, words in {
                "excludeTools: [edit, write]": "brackets",
                "excludeTools:\n- edit": "Indent",
                "excludeTools: Edit": "no tool Edit",
                "tools: read bash": "no tool read bash",
                "tools: read, WebFetch": "no tool WebFetch",
                "readonly: true": "excludeTools: edit, write",
                "disallowedTools: edit": "Did you mean excludeTools",
                "model: sonnet": "launch fails",
                "async: yes": "true or false",
                "timeoutMs: 10m": "milliseconds",
                "permissions:\n  bash: deny": "none for bash",
                "runner:\n  type: external-cli\n  command: cat\ntools: read": "takes no tools",
                "aliases: codex-exec": "kept for its own",
            }.items()
        ],
        (
            "package.json",
            json.dumps(MANIFEST | {"pi-subagents": {"agents": ["agents/*.md"]}}),
            "manifest",
            "is no folder",
        ),
        ("package.json", "\ufeff" + json.dumps(MANIFEST), "manifest", "with a BOM"),
        ("prompts/a.md", "A prompt.\n", "manifest", "prompts/ is not loaded"),
    ],
    ids=lambda value: value[:20],
)
def test_each_fault_is_named(package, path, content, code, words):
    package.write(path, content)
    (finding,) = cli("doctor", package.root, "--format", "json").json["findings"]
    assert finding["code"] == code
    assert words in finding["message"]


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        (TEA, headed(name="green--tea"), "is invalid"),
        (TEA, headed(name="t" * 65), "is invalid"),
        (TEA, f"---\nname: tea\ndescription: {'🍵' * 513}\n---\n", "1,026 UTF-16 units"),
        ("skills/tea/examples/SKILL.md", headed(name="inner"), "looks no further"),
        ("skills/tea/run.sh", "#!/bin/sh\n", "not executable"),
        (HELPER, headed("is_background: true\n", name="helper"), "Use async"),
        (HELPER, headed("model: gpt-5.2\n", name="helper"), "one provider has it"),
        ("agents/notes.md", "Only notes.\n", "drops this agent"),
        ("package.json", json.dumps(MANIFEST | {"files": ["agents"]}), "only what files lists"),
        ("package.json", json.dumps({**MANIFEST, "pi": MANIFEST["pi"] | {"skills": ["skills", "!x"]}}), "!x matches"),
        ("CHANGELOG.md", "Dropped [it](gone.md), `scripts/gone.sh` and the `gone` skill.", "Nothing leads"),
        ("skills/tea/old.md", "See [it](gone.md).", "Nothing leads"),
        *[
            (TEA, headed(body=sentence), "may mean something outside the package")
            for sentence in (
                "Save the\nlist under `references/list.md`.",
                "Run `python3 scripts/gone.py`.",
                "Use the **gone** skill.",
                "Create `assets/logo.png` first.",
                "Name it plainly, e.g. `scripts/steep.sh`.",
                "Their `scripts/steep.sh` is at https://host.invalid/tea.",
                "Use the `gone` skill if it is installed.",
            )
        ],
    ],
    ids=lambda value: value[:20],
)
def test_what_pi_loads_and_runs_is_only_a_notice(package, path, content, words):
    package.write(path, content)
    ran = cli("doctor", package.root, "--format", "json")
    assert ran.found == []
    assert sum(words in it["message"] for it in ran.json["notices"]) == 1


@pytest.mark.parametrize(
    "sentence",
    [
        "Number them `references/cup-N.md`, under `assets/...`, as in [this](path/to/file.md).",
        '```py\nclient.start(agent: "gone")\n```',
        "Run `ls ../pantry`, or `git add scripts/theirs.sh`.",
        "Read the `pot` skill's `./sizes.md`.",
        'Each `kit` skill may call `agent: "codex-exec"`.',
    ],
)
def test_text_that_names_nothing_of_the_package_is_passed_over(package, sentence):
    package.write("package.json", json.dumps(MANIFEST | {"name": "@team/kit"}))
    package.write("skills/pot/sizes.md", "Small.\n")
    package.write(TEA, headed(body=sentence))
    ran = cli("doctor", package.root, "--format", "json")
    assert (ran.found, ran.noticed) == ([], [])


@pytest.mark.parametrize(
    ("body", "fails"),
    [
        ("Run `scripts/run.sh`.", True),
        ("First `./scripts/run.sh`.", True),
        ("```bash\ncd x && {baseDir}/scripts/run.sh --all\n```", True),
        ("Run `sh scripts/run.sh`. Use `scripts/run.sh` often.", False),
        ("The steps are in `scripts/run.sh`.", False),
        ("```\nbash scripts/run.sh\n```", False),
    ],
)
@pytest.mark.parametrize(("script", "mode"), [("#!/bin/sh\n", 0o644), ("#!/bin/sh\r\n", 0o755)])
def test_a_script_must_be_able_to_start_where_a_skill_starts_it(package, body, fails, script, mode):
    for path in ("skills/tea/scripts/run.sh", "tools/run.sh"):
        package.write(path, script)
        (package.root / path).chmod(mode)
    package.write(TEA, headed(body=body))
    assert cli("doctor", package.root, "--format", "json").found == [("mode", "skills/tea/scripts/run.sh")] * fails


@pytest.mark.parametrize(
    ("entries", "skills"),
    [
        (["skills", "!pot"], 1),
        (["skills", "!skills"], 2),
        (["skills", "+skills/tea", "!skills/*"], 1),
        (["skills", "+skills/tea", "-./skills/tea"], 1),
        (["skills/tea", "+skills/pot"], 1),
        (["./skills/{tea,p?t}"], 2),
    ],
)
def test_a_manifests_patterns_are_pis(package, entries, skills):
    package.write("package.json", json.dumps({"pi": MANIFEST["pi"] | {"skills": entries}}))
    assert cli("doctor", package.root, "--format", "json").json["counts"]["skills"] == skills


def test_symlinks_are_followed_inside_the_package_and_a_dangling_one_is_named(package):
    package.write("library/cup/SKILL.md", headed(name="cup", body="See [it](lost.md)."))
    links = {"skills/cup": "../library/cup", "skills/again": "tea", "skills/tea/up": "..", "skills/far": "../.."}
    for path, target in (links | {"skills/gone": "../../nowhere", "library/cup/lost.md": "nowhere"}).items():
        (package.root / path).symlink_to(target)
    ran = cli("doctor", package.root, "--format", "json")
    assert (ran.found, ran.json["counts"]["skills"]) == (
        [("skill", "skills/gone"), ("reference", "skills/cup/SKILL.md")],
        3,
    )
    assert ("unchecked", "skills/far") in ran.noticed


def test_a_path_that_resolves_only_from_the_packages_root_is_a_notice(package):
    package.write("references/times.md", "Three minutes.\n")
    package.write(TEA, headed(body="Follow `references/times.md`."))
    (notice,) = cli("doctor", package.root, "--format", "json").json["notices"]
    assert notice["message"].startswith("references/times.md exists only from a folder above")


def test_a_bare_folder_of_skills_or_one_skill_is_checked(package):
    package.write("skills/pot/package.json", "{}")
    for folder, skills in (("skills", 2), ("skills/pot", 1)):
        assert cli("doctor", package.root / folder, "--format", "json").json["counts"]["skills"] == skills


@pytest.mark.parametrize("path", ["kit/skills", "kit/skills/rinse"])
def test_init_puts_a_folder_of_skills_where_pi_looks(upstream, tmp_path, path):
    assert cli("init", tmp_path / "new", "--upstream", upstream.path, "--path", path).status == 0
    assert cli("-C", tmp_path / "new", "sync-upstream").status == 0
    ran = cli("-C", tmp_path / "new", "doctor", "--format", "json")
    assert (ran.found, ran.json["counts"]["skills"]) == ([], 1 if "rinse" in path else 2)


def test_a_command_that_an_extension_supplies_is_known(package):
    package.write("package.json", json.dumps(MANIFEST | {"pi": MANIFEST["pi"] | {"extensions": ["code/main.js"]}}))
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
    package.write("pi", "#!/bin/sh\necho No node here >&2\n")
    (package.root / "pi").chmod(0o755)
    assert "does not start Pi on Node (No node here)" in cli("doctor", package.root, "--pi", package.root / "pi").err
