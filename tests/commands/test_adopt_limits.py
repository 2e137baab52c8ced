"""What `adopt` vendors and reads, and that it can always be read back."""

import os

import pytest
import yaml

from pstack_sync._values import limits
from tests.fault_injection import killed
from tests.world import Port, Repository, commit_all, git

SKILLS = {f"{name}/SKILL.md": f"# {name}\n\nHow to {name} a pot of tea.\n" for name in ("brew", "pour", "rinse")}
MOUNT = ("--mount", "all/tea/skills=skills")


@pytest.fixture
def made(tmp_path):
    port = Port(tmp_path / "port")
    port.upstream = Repository(tmp_path / "upstream")
    others = {"all/tea/LICENSE": "Free.\n", "all/coffee/skills/a/SKILL.md": "Grind.\n", "all/notes/a/b.md": "B.\n"}
    port.upstream.commit({f"all/tea/skills/{path}": text for path, text in SKILLS.items()} | others)
    for path, text in SKILLS.items():
        port.write(f"skills/{path}", text)
    return port


def adopt(port, *options):
    ran = port.ok("adopt", "--upstream", port.upstream.path, *options)
    port.ok("verify-sync")
    return ran


def settings(port):
    return yaml.safe_load((port.root / "deltas/port.yaml").read_text())


def big(port, path):
    port.write(path, "")
    os.truncate(port.root / path, limits.FILE_BYTES + 1)


@pytest.mark.parametrize(
    ("options", "folders"),
    [((), ["all/tea"]), (MOUNT, ["all/tea"]), ((*MOUNT, "--mount", "all/notes/a=docs"), ["all/notes/a", "all/tea"])],
)
def test_it_vendors_the_plugin_of_each_mount_or_else_the_mount(made, options, folders):
    adopt(made, *options)
    assert settings(made)["upstream"]["paths"] == folders


def test_a_file_of_upstreams_that_is_too_large_beside_the_mounts_is_not_vendored(made, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 20_000)
    adopt(made, *MOUNT, "--rev", made.upstream.commit({"all/tea/film.mp4": "x" * 20_001}))
    assert settings(made)["upstream"]["paths"] == ["all/tea/skills"]


@pytest.mark.parametrize("options", [(), MOUNT])
@pytest.mark.parametrize("repository", ["none", "plain", "with a submodule"])
def test_large_files_that_are_ignored_or_elsewhere_or_its_own_do_not_stop_it(made, options, repository):
    made.write(".gitignore", "*.bin\nbuild/\n")
    if repository == "with a submodule":
        made.write("lib/a.md", "A library.\n")
        git(made.root / "lib", "init", "-q")
        commit_all(made.root / "lib")
    if repository != "none":
        git(made.root, "init", "-q")
        commit_all(made.root)
    for path in ("media/talk.mp4", "skills/brew/cache.bin", "skills/pour/build/a/b.o", "skills/film.mp4"):
        big(made, path)
    assert adopt(made, *options).json["counts"]["pi-only"] == 1
    assert settings(made)["ignore"] == ["skills/brew/cache.bin", "skills/pour/build/**"]


def test_files_that_git_ignores_do_not_count_towards_the_limit(made, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 40)
    made.write(".gitignore", ".venv/\n")
    for number in range(41):
        made.write(f".venv/{number}", "")
        made.write(f"skills/.venv/lib/{number}", "")
    adopt(made)


def test_a_file_mounted_at_the_root_is_mounted_by_its_name(made):
    made.write("LICENSE", "Free.\n")
    made.write("README.md", "Ours.\n")
    assert adopt(made, *MOUNT, "--mount", "all/tea/LICENSE=.").json["counts"]["pi-only"] == 0


@pytest.mark.parametrize(("limit", "most"), [("YAML_VALUES", 200), ("YAML_BYTES", 2000)])
def test_more_deltas_than_fit_one_file_go_into_several_in_order(made, monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, most)
    lines = [f"Step {number} is to stir it well and wait.\n" for number in range(60)]
    made.upstream.commit({"all/tea/skills/long.md": "".join(lines)})
    made.write("skills/long.md", "".join(line.replace("wait", f"wait{n}") for n, line in enumerate(lines)))
    adopt(made, *MOUNT, "--rev", "main")
    assert len(list(made.root.glob("deltas/30-edits*.yaml"))) > 2


def test_a_long_addition_becomes_an_override(made):
    made.write("skills/brew/SKILL.md", SKILLS["brew/SKILL.md"] + "A line of ours.\n" * 300_000)
    adopt(made)
    assert "kind: override" in (made.root / "deltas/30-edits.yaml").read_text()


def test_an_edit_made_after_a_kill_is_adopted_by_the_next_run(made):
    made.write("skills/brew/SKILL.md", SKILLS["brew/SKILL.md"] + "First.\n")
    assert killed(lambda: adopt(made), "baselines/lock.json")
    made.write("skills/pour/SKILL.md", SKILLS["pour/SKILL.md"] + "Second.\n")
    assert adopt(made).json["counts"]["translated"] == 2
