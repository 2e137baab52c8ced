"""`doctor` and each real loader give generated plugins the same verdict."""

import os
from random import Random

import pytest

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._commands.doctor import check_package
from tests.hosts.generated import write_plugin
from tests.hosts.programs import Loaded

SEEDS = range(int(os.environ.get("HOST_SEEDS", "30")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_generated_plugin(start, tmp_path, host, seed):
    write_plugin(tmp_path, Random(seed), host)
    (package,) = adapter_for(built_in(host)).packages(tmp_path, None, None).values()
    skills, agents = check_package(package, built_in(host), None)
    names = {f"tea:{skill.name}": skill for skill in skills}
    said = Loaded(set(names), {name for name in names if names[name].visible}, {agent.name for agent in agents})
    (program := start(host)).use(tmp_path)
    assert program.loaded() == said
    # Each skill that is not loaded has a finding, unless the manifest has.
    dropped = {path for path in package.files if path.lower().endswith("/skill.md") and path.startswith("skills/")}
    blamed = {finding.path for finding in package.findings}
    assert dropped - {skill.path for skill in skills} <= blamed or f".{host}-plugin/plugin.json" in blamed
