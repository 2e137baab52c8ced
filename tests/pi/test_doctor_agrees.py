"""`doctor` against the real loaders of Pi and pi-subagents, and against npm, on generated packages."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._adapters.hosts.pi.manifest import find_packages
from pstack_sync._adapters.hosts.pi.program import scratch_environment
from pstack_sync._commands.doctor import check_package, doctor
from tests.pi.generated import generate
from tests.world import cli

SEEDS = range(int(os.environ.get("DOCTOR_SEEDS", "2")))
PACKAGES = 200
NOT_LOADED = ("not load", "drops this agent", "and wins")


def node(home, *command):
    done = subprocess.run(command, cwd=home, env=scratch_environment(str(home)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("seed", SEEDS)
def test_it_loads_what_they_load_and_faults_what_they_refuse(modules, tmp_path, seed):
    chance = random.Random(seed)
    roots = [generate(tmp_path / f"p{number}", chance) for number in range(PACKAGES)]
    (tmp_path / "home").mkdir()
    answers = node(tmp_path / "home", "node", Path(__file__).with_name("loaders.js"), modules, *roots)
    differences = []
    for root, real in zip(roots, answers, strict=True):
        found, host = find_packages(root, None)[""], built_in("pi")
        skills, agents = check_package(found, host, None)
        loaded = {path for path, _, _ in real["skills"]}
        lost = {path for path in real["refused"] if path.endswith("SKILL.md") or path.startswith(("agents/", "crew/"))}
        faulted = {(root / it.path).resolve() for it in found.findings}
        dropped = {it.path for it in found.findings if any(words in it.message for words in NOT_LOADED)}
        for what, difference in {
            "skills": {(it.path, it.name, it.visible) for it in skills} ^ set(map(tuple, real["skills"])),
            "agents": {it.name for it in agents} ^ set(real["agents"]),
            "refused, with no finding": {it for it in lost - loaded if (root / it).resolve() not in faulted},
            "loaded, yet said not to be": dropped & loaded,
        }.items():
            differences += [f"{root} {what}: {sorted(difference)}"] * bool(difference)
    assert not differences, "\n".join(differences)
    # Or agreement would say little.
    for kind in ("skills", "agents", "refused"):
        assert PACKAGES / 2 < sum(bool(real[kind]) for real in answers) < PACKAGES


def test_it_knows_what_npm_leaves_out(modules, tmp_path):
    lists = [["lib"], ["skills"], ["./skills/"], ["/skills"], ["skills/*"], ["skills/**/*.md"], ["*.md"], ["*"], []]
    lists += [["skills", "!skills/tea"], ["skills/*.md"], ["Skills"], ["**/SKILL.md"], ["{lib,skills}"], ["tea"]]
    roots = [tmp_path / str(number) for number in range(len(lists))]
    for root, listed in zip(roots, lists, strict=True):
        (root / "skills/tea").mkdir(parents=True)
        (root / "skills/tea/SKILL.md").write_text("---\ndescription: Tea.\n---\n")
        (root / "package.json").write_text(json.dumps({"name": "kit", "version": "1.0.0", "files": listed}))
    packed = node(tmp_path, "npm", "pack", "--dry-run", "--json", "--offline", *roots)
    lacking = ["skills/tea/SKILL.md" not in [file["path"] for file in it["files"]] for it in packed]
    said = [any("npm" in it.message for it in doctor(root, ".", None, None, "pi").notices) for root in roots]
    assert [it for it in zip(lists, said, lacking, strict=True) if it[1] != it[2]] == []
    assert set(lacking) == {True, False}


def test_the_real_pi_is_found_behind_a_launcher_and_loads_a_bare_folder(modules, tmp_path):
    (tmp_path / "version").write_text("pi")
    launcher = f'node -e 0 && exec "{modules}/.bin/$(cat "$(dirname "$0")/version")" "$@"'
    (tmp_path / "pi").write_text(f"#!/bin/sh\n{launcher}\n")
    (tmp_path / "pi").chmod(0o755)
    (tmp_path / "kit/Tea").mkdir(parents=True)
    (tmp_path / "kit/Tea/SKILL.md").write_text("---\ndescription: Tea.\n---\n")
    ran = cli("doctor", tmp_path / "kit", "--pi", tmp_path / "pi", "--format", "json")
    assert (ran.status, ran.json["counts"]["skills"]) == (0, 1)
    assert ("pi-load", "Tea/SKILL.md") in ran.noticed


def test_a_package_that_bundles_pi_subagents_is_asked_through_its_own_copy(modules, tmp_path):
    shutil.copytree(modules / "pi-subagents", tmp_path / "kit/node_modules/pi-subagents")
    (tmp_path / "node_modules").symlink_to(modules)
    listed = {"extensions": ["node_modules/pi-subagents/bundle/index.js"], "subagents": {"agents": ["agents"]}}
    (tmp_path / "kit/package.json").write_text(json.dumps({"name": "kit", "pi": listed}))
    (tmp_path / "kit/agents").mkdir()
    (tmp_path / "kit/agents/taster.md").write_text("---\nname: taster\ndescription: Tastes.\n---\n")
    ran = cli("doctor", tmp_path / "kit", "--pi", modules / ".bin/pi", "--format", "json")
    assert (ran.status, ran.json["counts"]["agents"]) == (0, 1)
    assert ("unchecked", None) not in ran.noticed
