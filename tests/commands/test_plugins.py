"""The parts of a plugin: found by the manifests, shipped by `init` and `add-source`, and demanded by `doctor`."""

import json

import pytest
import yaml

from tests.world import PROJECT, Port, Repository, cli, delta, tree_of

CURSOR, CLAUDE = ".cursor-plugin/plugin.json", ".claude-plugin/plugin.json"
SCRIPT = ("#!/bin/sh\n", "100755")
OURS = json.loads((PROJECT / "deltas/files/package.json").read_text())["pluginParts"]


def text(name):
    return f"---\nname: {name}\ndescription: Makes tea.\n---\nBoil.\n"


def hooks(command="./hooks/refill.sh", event="stop", **keys):
    return {"version": 1, "hooks": {event: [{"command": command} | keys]}}


def servers(**keys):
    return {"mcpServers": {"kettle": keys or {"command": "kettle"}}}


WHOLE = {
    CURSOR: {"name": "tea", "version": "1.0"},
    "README.md": "About.",
    "LICENSE": "Free.",
    "assets/logo.svg": "<svg/>",
    "skills/steep/SKILL.md": text("steep"),
    "agents/taster.md": text("taster"),
    "rules/cups.mdc": "---\nglobs: '*.cup'\n---\nWarm each cup.\n",
    "commands/pour.md": "Pour.",
    "hooks/hooks.json": hooks(),
    "hooks/refill.sh": SCRIPT,
    "mcp.json": servers(),
}


def stored(files, folder="tea/"):
    return {
        folder + path: json.dumps(it) if isinstance(it, dict) else it for path, it in files.items() if it is not None
    }


def started(tmp_path, files, *options):
    Repository(tmp_path / "plugins").commit(files)
    port = Port(tmp_path / "new")
    port.started = cli(
        "init", port.root, "--upstream", tmp_path / "plugins", "--output", "out", *options, "--format", "json"
    )
    port.sync()
    return port


def parts(ran, key="findings"):
    return {yaml.safe_load(it["fix"])["capabilities"][0]["id"]: it for it in ran.json[key] if it["code"] == "part"}


@pytest.fixture
def add(port, tmp_path):
    """Adds a plugin to a Pi port that says of its extension what our port says."""
    manifest = {
        "pi": {"skills": ["skills"], "extensions": ["a.js"], "subagents": {"agents": ["."]}},
        "pluginParts": OURS,
    }
    port.write("deltas/files/package.json", json.dumps(manifest | {"private": True, "keywords": ["pi-package"]}))
    port.write("deltas/files/a.js", "export default () => {};\n")
    port.declare(
        delta("add", path=".", from_="files"),
        allow=[{"files": "package.json", "text": name, "reason": "Set."} for name in OURS["variables"][1:-1]],
    )
    port.source = Repository(tmp_path / "plugins")

    def add(files):
        port.source.commit(stored(files))
        ran = port.ok("add-source", port.source.path, "--path", "tea")
        assert parts(ran, "notices") == parts(port.run("doctor"))
        return ran

    return add


def shipped(port):
    return sorted(
        path for path in tree_of(port.out()) if not path.startswith(("skills/brew", "skills/rinse", "a.js", "package"))
    )


def test_every_part_ships_and_works_where_an_extension_supplies_it(port, add):
    ran = add(WHOLE)
    assert shipped(port) == [
        "agents/taster.md",
        "licenses/tea.txt",
        "plugins/tea/hooks/hooks.json",
        "plugins/tea/hooks/refill.sh",
        "plugins/tea/mcp.json",
        "prompts/pour.md",
        "rules/cups.mdc",
        "skills/steep/SKILL.md",
    ]
    assert parts(ran, "notices") == {}
    assert {("hook", "stop"), ("MCP server", "kettle")} <= {(it["kind"], it["name"]) for it in ran.json["can_run"]}


def test_with_no_extension_init_names_the_parts_and_doctor_fails_until_the_ledger_has_their_rows(tmp_path):
    port = started(tmp_path, stored(WHOLE))
    found = parts(port.run("doctor"))
    assert list(found) == list(parts(port.started, "notices")) == ["tea-rules", "tea-hooks", "tea-mcp"]
    for name, finding in found.items():
        port.write(f"deltas/{name}.yaml", finding["fix"])
    assert parts(ran := port.run("doctor")) == parts(ran, "notices") == {}


def test_a_port_of_an_older_format_gets_notices_and_a_row_may_stand_for_a_kind(port, upstream):
    port.advance(stored(WHOLE, "kit/") | {"kit/skills/steep/SKILL.md": None})
    row = {
        "id": "hooks",
        "feature": "Hooks",
        "mechanism": "None.",
        "status": "host difference",
        "evidence": "not observed",
    }
    port.declare(delta("exclude", ["kit/**", "!kit/skills/**"], id="rest"), capabilities=[row])
    port.sync()
    noticed = parts(port.ok("doctor"), "notices")
    assert list(noticed) == ["kit-agents", "kit-rules", "kit-commands", "kit-mcp"]
    assert "kit/mcp.json does not ship: rest excludes it." in noticed["kit-mcp"]["message"]
    port.configure(format=3)
    assert parts(port.run("doctor")) == noticed


@pytest.mark.parametrize(
    ("files", "kind", "cause"),
    [
        ({"hooks/hooks.json": hooks(event="afterTabFileEdit")}, "hooks", "no event like afterTabFileEdit"),
        ({"hooks/hooks.json": hooks(event="subagentStop")}, "hooks", "no event like subagentStop"),
        ({"hooks/hooks.json": hooks(event="PreToolUse")}, "hooks", "no event like PreToolUse"),
        ({"hooks/hooks.json": {"stop": [{"type": "prompt"}]}}, "hooks", "only commands are run"),
        ({"hooks/hooks.json": hooks("sh hooks/absent.sh")}, "hooks", "needs hooks/absent.sh"),
        ({"hooks/hooks.json": hooks("./../../a.js")}, "hooks", "needs ./../../a.js"),
        (
            {"hooks/hooks.json": hooks('cat "${CURSOR_PLUGIN_ROOT}/skills/steep/SKILL.md"')},
            "hooks",
            "is not in plugins/tea/",
        ),
        ({"hooks/refill.sh": "#!/bin/sh\n"}, "hooks", "is not executable"),
        ({"hooks/refill.sh": ('cat "${PLUGIN_ROOT}/skills/steep/SKILL.md"', "100755")}, "hooks", "ships elsewhere"),
        ({"SKILL.md": text("tea"), "skills/steep/SKILL.md": None}, "skills", "does not list it among the skills"),
        ({"hooks/hooks.json": "{"}, "hooks", "is not JSON in the shape"),
        ({"hooks/hooks.json": {"hooks": {"stop": "x"}}}, "hooks", "is not JSON in the shape"),
        ({CURSOR: {"hooks": "./absent.json"}}, "hooks", "gives ./absent.json as its hooks"),
        ({CURSOR: {"agents": "../other"}}, "agents", "gives ../other as its agents"),
        ({CURSOR: {"skills": "./absent"}}, "skills", "gives ./absent as its skills"),
        ({CURSOR: {"commands": {"pour": {"content": "Pour."}}}}, "commands", "something other than a path"),
        ({"mcp.json": servers(type="sse", url="https://a.invalid")}, "mcp", "has the type sse"),
        ({"mcp.json": servers(command="kettle", envFile=".env")}, "mcp", "has envFile"),
        ({"mcp.json": servers(command="node", args=["dist/a.js"])}, "mcp", "needs dist/a.js"),
        ({"mcp.json": servers(args=[])}, "mcp", "is not JSON in the shape"),
        ({"commands/sip.txt": "Sip."}, "commands", "only .md files"),
        ({"commands/more/pour.md": "Pour."}, "commands", "a command of the same name"),
    ],
)
def test_a_part_that_would_not_work_is_named_with_its_cause(port, add, files, kind, cause):
    ((name, finding),) = parts(add(WHOLE | files), "notices").items()
    assert (name, cause in finding["message"]) == (f"tea-{kind}", True)


def test_a_manifest_that_is_not_json_never_passes(port, add):
    assert list(parts(add(WHOLE | {CURSOR: "{"}), "notices")) == ["tea-hooks", "tea-mcp"]


@pytest.mark.parametrize(
    ("files", "places"),
    [
        (
            {CURSOR: "\ufeff" + json.dumps({"skills": ["./recipes/", "one"], "agents": "crew/*.md", "rules": "a.mdc"})}
            | dict.fromkeys(
                ["recipes/a/SKILL.md", "one/SKILL.md", "skills/b/SKILL.md", "crew/c.md", "a.mdc"], text("a")
            )
            | {"one/SKILL.md": text("one")},
            ["agents/c.md", "rules/a.mdc", "skills/a/SKILL.md", "skills/one/SKILL.md"],
        ),
        (
            {CLAUDE: {"skills": "./more", "mcpServers": "./b.json"}, ".mcp.json": servers(), "b.json": servers()}
            | {"more/a/SKILL.md": text("a"), "skills/b/SKILL.md": text("b")},
            ["plugins/tea/mcp.2.json", "plugins/tea/mcp.json", "skills/a/SKILL.md", "skills/b/SKILL.md"],
        ),
        (
            {"plugin.json": {"name": "tea", "skills": "x"}, "mcp.json": servers(), "skills/a/SKILL.md": text("a")},
            ["plugins/tea/mcp.json", "skills/a/SKILL.md"],
        ),
        ({CURSOR: servers() | {"hooks": hooks("true")}}, ["plugins/tea/plugin.json"]),
        (
            {
                CURSOR: {"hooks": "hooks/cursor.json"},
                "hooks/cursor.json": hooks("true"),
                "hooks/hooks.json": hooks(event="Stop"),
            },
            ["plugins/tea/hooks/hooks.json"],
        ),
        (
            {"hooks/hooks.json": hooks("true"), "lib/a.txt": ""},
            ["plugins/tea/hooks/hooks.json", "plugins/tea/lib/a.txt"],
        ),
        (
            {CLAUDE: {"name": "tea"}, "SKILL.md": text("tea"), "notes.md": ""},
            ["skills/tea/.claude-plugin/plugin.json", "skills/tea/SKILL.md", "skills/tea/notes.md"],
        ),
        (
            {CURSOR: {}, "skills/a/SKILL.md": text("a"), f"skills/a/sample/{CURSOR}": servers()},
            ["skills/a/SKILL.md", f"skills/a/sample/{CURSOR}"],
        ),
    ],
    ids=["cursor", "claude", "standard", "inline", "two hosts", "no manifest", "one skill", "a sample"],
)
def test_the_parts_are_where_the_manifest_says(port, add, files, places):
    assert (parts(add(files), "notices"), shipped(port)) == ({}, places)


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        ({"skills/a/SKILL.md": text("a"), "skills/a/rules/one.md": "", "skills/a/agents/openai.yaml": ""}, "skills/a"),
        ({"skills/a/SKILL.md": text("a"), "skills/rules/SKILL.md": text("rules")}, "skills"),
        ({"skills/a/SKILL.md": text("a"), "skills/b/SKILL.md": text("b"), f"skills/b/{CLAUDE}": "{}"}, "skills"),
    ],
)
def test_no_skill_is_lost_for_looking_like_a_plugin(port, tmp_path, files, folder):
    Repository(tmp_path / "plugins").commit(files)
    port.ok("add-source", tmp_path / "plugins", "--path", folder)
    assert shipped(port) == sorted(files)


def test_a_readme_beside_the_skills_of_two_sources_stops_neither(port, tmp_path):
    port.advance({"kit/skills/README.md": "Ours."})
    Repository(tmp_path / "plugins").commit({"skills/README.md": "Theirs.", "skills/a/SKILL.md": text("a")})
    port.ok("add-source", tmp_path / "plugins")
    assert (shipped(port), port.out("skills/README.md").read_text()) == (
        ["skills/README.md", "skills/a/SKILL.md"],
        "Ours.",
    )


def test_a_piece_of_a_plugin_gets_a_notice_of_the_rest(tmp_path):
    notice = started(tmp_path, stored(WHOLE), "--path", "tea/skills").started.json["notices"][-1]
    assert notice["message"].endswith("the plugin's hooks, mcp.json. For the whole plugin, give --path tea.")


def test_a_part_that_upstream_adds_later_is_not_lost_in_silence(port, add):
    add({CURSOR: {}, "skills/a/SKILL.md": text("a")})
    port.source.commit(stored({"hooks/hooks.json": hooks("true")}))
    assert [code for code, _ in port.refuses(1, "update", "--source", "plugins").found] == ["unmapped"]
    port.source.commit({"tea/hooks/hooks.json": None} | stored({CURSOR: servers()}))
    port.run("update", "--source", "plugins")
    assert list(parts(port.run("doctor"))) == ["tea-mcp"]


def test_a_merge_proposes_mounts_with_which_new_parts_work(port, add):
    add({path: WHOLE[path] for path in (CURSOR, "README.md", "skills/steep/SKILL.md")})
    port.source.commit(stored({path: it for path, it in WHOLE.items() if path.startswith(("hooks", "comm", "mcp"))}))
    findings = port.run("update", "--source", "plugins", "--merge").json["findings"]
    settings = yaml.safe_load((port.root / "deltas/port.yaml").read_text())
    for finding in findings:
        settings["mount"] |= yaml.safe_load(finding["fix"])
    port.write("deltas/port.yaml", yaml.safe_dump(settings))
    port.ok("update", "--continue")
    assert shipped(port) == [
        "plugins/tea/hooks/hooks.json",
        "plugins/tea/hooks/refill.sh",
        "plugins/tea/mcp.json",
        "prompts/pour.md",
        "skills/steep/SKILL.md",
    ]
    assert parts(port.run("doctor")) == {}


def test_a_variable_that_the_package_sets_is_allowed_in_the_plugins_programs_alone(port, add):
    uses = "${CURSOR_PLUGIN_ROOT}/hooks/refill.sh"
    add(WHOLE | {"hooks/hooks.json": hooks(uses), "skills/steep/SKILL.md": text("steep") + uses})
    assert port.run("check-piisms").found == [("piism", "skills/steep/SKILL.md")]


def test_init_finds_the_plugins_of_a_marketplace_and_names_those_that_are_elsewhere(tmp_path):
    entries = [
        {"name": "a", "source": "a"},
        {"name": "b", "source": "./guests/b"},
        {"name": "far", "source": "https://a.invalid"},
    ]
    files = {f"guests/{name}/skills/{name}/SKILL.md": text(name) for name in "abc"}
    marketplace = {"metadata": {"pluginRoot": "guests"}, "plugins": entries}
    port = started(tmp_path, files | stored({".cursor-plugin/marketplace.json": marketplace}, ""))
    assert shipped(port) == ["skills/a/SKILL.md", "skills/b/SKILL.md"]
    assert "lists far, which is not in this repository" in port.started.json["notices"][-1]["message"]


def test_a_part_that_only_the_marketplace_declares_is_demanded_too(tmp_path):
    entry = {"name": "tea", "source": "./tea", "skills": ["./menu"]} | servers()
    files = stored({".claude-plugin/marketplace.json": {"plugins": [entry]}, "tea/menu/a/SKILL.md": text("a")}, "")
    port = started(tmp_path, files, "--path", "tea")
    assert (shipped(port), list(parts(port.run("doctor")))) == (["skills/a/SKILL.md"], ["tea-mcp"])


def test_init_says_that_a_plugin_has_nothing_to_load(tmp_path):
    port = started(tmp_path, stored({CURSOR: {"mcpServers": "./mcp.json"}, "mcp.json": {"mcpServers": {}}}))
    assert port.started.noticed[-1] == ("part", f"tea/{CURSOR}")


@pytest.mark.parametrize("manifest", [CURSOR, CLAUDE, "plugin.json"])
def test_a_new_port_locks_the_version_of_whichever_manifest_is_there(tmp_path, manifest):
    port = started(tmp_path, stored({manifest: {"name": "tea", "version": "2.1"}, "skills/a/SKILL.md": text("a")}))
    assert json.loads((port.root / "baselines/lock.json").read_text())["versions"] == {"tea": "2.1"}
