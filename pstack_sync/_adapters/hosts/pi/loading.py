"""What the real Pi loaded, against what the package holds."""

from collections.abc import Sequence

from pstack_sync._adapters.hosts.package import Agent, Package, Skill
from pstack_sync._adapters.hosts.pi.manifest import MANIFEST
from pstack_sync._adapters.hosts.pi.program import Pi
from pstack_sync._values.findings import Code


def compare(package: Package, pi: Pi, skills: Sequence[Skill], agents: Sequence[Agent]) -> None:
    loaded = pi.load(package.root, package.bare)
    for path, message in loaded.diagnostics:
        lost = path in loaded.broken or (f"/{path}".endswith("/SKILL.md") and path not in loaded.skills)
        (package.fault if lost else package.note)(Code.PI_LOAD, path or MANIFEST, f"Pi reports: {message}")
    expected = {skill.path: (skill.name, skill.visible) for skill in skills if skill.loaded}
    for path in sorted({*expected, *loaded.skills}):
        if expected.get(path) != loaded.skills.get(path):
            message = f"Expected {_described(expected.get(path))}, and Pi loaded {_described(loaded.skills.get(path))}."
            (package.fault if path in expected else package.note)(Code.PI_LOAD, path, message)
    if loaded.agents is None:
        if agents:
            message = "Agents were not loaded: pi-subagents was not found. Name its folder with --subagents."
            package.note(Code.UNCHECKED, None, message)
        return
    for agent in agents:
        if agent.loaded and agent.name not in loaded.agents:
            package.fault(Code.PI_LOAD, agent.path, f"pi-subagents did not load the agent {agent.name}.")


def _described(skill: tuple[str, bool] | None) -> str:
    return f"the {'visible' if skill[1] else 'hidden'} skill {skill[0]}" if skill else "no skill"
