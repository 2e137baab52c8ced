"""What `init` makes of upstream, in the real programs."""

import json
import re
import shlex
import shutil

import pytest

from tests.world import cli

TASK = "Count the teapots."


def install(program, port):
    for command in (port.root.parent / "install.txt").read_text().splitlines():
        done = program.run(*shlex.split(command)[1:])
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def claude(start, started_port):
    """With the port installed by the commands that `init` printed."""
    install(program := start("claude"), started_port("claude"))
    return program


@pytest.fixture
def codex(start, started_port):
    (program := start("codex")).use(started_port("codex").out())
    return program


def last_line(file):
    return json.dumps(file.read_text().strip().splitlines()[-1], ensure_ascii=False)[1:-1]


def launches(port, skill):
    """Each list of a launch's parameters in a skill, with the first value that the list gives for each."""
    lists = re.findall(r"(?m)(?:^- `\w+`:.*\n)+", port.out(f"skills/{skill}/SKILL.md").read_text())
    return [dict(re.findall(r'(?m)^- `(\w+)`:.*?`"?([^`"]+)"?`', rows)) for rows in lists]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_the_program_lists_every_skill_and_doctor_counts_the_same(request, started_port, host):
    port, loaded = started_port(host), request.getfixturevalue(host).loaded()
    assert loaded.skills == {f"pstack:{folder.name}" for folder in port.out("skills").iterdir()}
    assert len(loaded.skills) == 62
    doctor = port.run("doctor").json
    assert [doctor["counts"][key] for key in ("skills", "agents")] == [62, len(loaded.agents)]
    assert doctor["counts"]["visible"] == len(loaded.visible)
    assert {finding["code"] for finding in doctor["findings"]} == {"part"}


def test_claude_code_finds_no_fault_in_the_manifests(claude, started_port):
    for manifest in ("plugin.json", "marketplace.json"):
        done = claude.run("plugin", "validate", "--strict", started_port("claude").out(f".claude-plugin/{manifest}"))
        assert done.returncode == 0, done.stdout


def test_each_launch_of_how_starts_a_child_that_cannot_edit(claude, started_port):
    described = launches(started_port("claude"), "how")
    assert [launch.get("model") for launch in described] == ["sonnet", "fable", "fable", None]
    for launch in described:
        claude.heard("Go.", ("Agent", {"description": "Count", "prompt": TASK, "run_in_background": False} | launch))
        child = claude.child(TASK)
        assert launch.get("model", "") in child["model"]
        assert {tool["name"] for tool in child["tools"]} & {"Read", "Edit", "Write", "Agent"} == {"Read"}


def test_every_agent_that_the_text_names_starts(claude, started_port):
    texts = "".join(path.read_text() for path in started_port("claude").out().rglob("*.md"))
    names = set(re.findall(r'subagent_type`?: ["`]?([\w: -]+)["`]', texts))
    assert {"pstack:Comment Sicko", "pstack:poteto-agent", "general-purpose"} < names
    for name in names:
        claude.heard("Go.", ("Agent", {"description": "Count", "prompt": TASK, "subagent_type": name}))
        assert claude.child(TASK), name


def test_poteto_mode_starts_and_the_skills_that_it_routes_to_are_reached(claude, started_port):
    port = started_port("claude")
    mode = port.out("skills/poteto-mode/SKILL.md")
    routes = set(re.findall(r"\*\*(pstack:[\w-]+)\*\*", mode.read_text()))
    assert len(routes) > 25 and routes <= claude.loaded().visible
    for name in ("pstack:architect", "pstack:principle-fix-root-causes"):
        assert name in routes
        heard = claude.heard("/pstack:poteto-mode Go.", ("Skill", {"skill": name}))
        assert last_line(mode) in heard
        assert last_line(port.out(f"skills/{name.partition(':')[2]}/SKILL.md")) in heard


def test_a_skill_that_nothing_calls_stays_the_users(claude, started_port):
    body = last_line(started_port("claude").out("skills/bro/SKILL.md"))
    assert body not in claude.heard("Go.", ("Skill", {"skill": "pstack:bro"}))
    assert body in claude.heard("/pstack:bro")
    assert body in claude.heard("/bro")


def test_claude_code_reads_the_file_that_setup_writes(claude, started_port):
    (path,) = set(
        re.findall(r"`~/(\S+models\.md)`", started_port("claude").out("skills/setup-pstack/SKILL.md").read_text())
    )
    (claude.home / path).parent.mkdir(parents=True)
    (claude.home / path).write_text("teapot role: haiku\n")
    assert "teapot role: haiku" in claude.heard("Hello.")


def test_claude_code_takes_the_port_of_a_new_pin_as_a_new_version(start, started_port, tmp_path):
    package, claude = shutil.copytree(started_port("claude").out(), tmp_path / "package"), start("claude")
    claude.run("plugin", "marketplace", "add", package)
    claude.run("plugin", "install", "pstack@pstack-port")
    manifest = package / ".claude-plugin/plugin.json"
    manifest.write_text(re.sub(r"\+\w+", "+0000000", manifest.read_text()))
    shutil.rmtree(package / "skills/bro")
    assert claude.run("plugin", "update", "pstack@pstack-port").returncode == 0
    assert len(claude.loaded().skills) == 61


def test_codex_hides_what_upstream_hides_and_the_user_can_start_it(codex, started_port):
    port = started_port("codex")
    hidden = {
        path.parent.name
        for path in port.root.glob("vendor/upstream/*/skills/*/SKILL.md")
        if "\ndisable-model" in path.read_text()
    }
    loaded = codex.loaded()
    assert loaded.skills - loaded.visible == {f"pstack:{name}" for name in hidden} != set()
    body = last_line(port.out("skills/poteto-mode/SKILL.md"))
    assert body not in codex.heard("$poteto-mode Go.")
    assert body in (heard := codex.heard("$pstack:poteto-mode Go."))
    assert "read `../<name>/SKILL.md`" in heard


def test_codex_starts_a_child_on_each_model_that_the_text_names(codex, started_port):
    port = started_port("codex")
    models = set(re.findall(r"gpt-[\w.-]*\w", port.out("skills/setup-pstack/SKILL.md").read_text()))
    assert len(models) == 3
    launch = {"task_name": "count", "message": TASK, "fork_turns": launches(port, "how")[0]["fork_turns"]}
    for model in models:
        assert "/root/count" in codex.heard("Go.", ("collaboration.spawn_agent", launch | {"model": model}))
    assert "unknown field `readonly`" in codex.heard("Go.", ("collaboration.spawn_agent", launch | {"readonly": True}))


def test_codex_takes_the_marketplace(start, started_port):
    """The second command needs Codex's plugins on."""
    first = (started_port("codex").root.parent / "install.txt").read_text().splitlines()[0]
    assert "Added marketplace `pstack-port`" in start("codex").run(*shlex.split(first)[1:]).stdout


def test_the_manuals_host_file_gives_opencode_a_port_and_doctor_its_verdict(start, started_port, tmp_path):
    port = started_port("opencode")
    package = shutil.copytree(port.out(), tmp_path / "package")
    headers = {"bare": "name: bare", "nameless": "description: Tea.", "open": 'name: open\ndescription: "Tea.'}
    for name, header in (headers | {"a/b/colon": "name: colon\ndescription: When: thirsty"}).items():
        (package / "skills" / name).mkdir(parents=True)
        (package / "skills" / name / "SKILL.md").write_text(f"---\n{header}\n---\nBrew.\n")
    (program := start("opencode")).use(package)
    loaded = program.loaded()
    assert "colon" in loaded.visible and loaded.visible.isdisjoint(headers)
    ran = cli("doctor", package, "--host", port.root / "deltas/hosts/opencode.yaml", "--format", "json")
    assert (
        [ran.json["counts"][key] for key in ("visible", "agents")]
        == [len(loaded.visible), len(loaded.agents)]
        == [63, 4]
    )
    assert {("skill", f"skills/{name}/SKILL.md") for name in headers} <= set(ran.found)
