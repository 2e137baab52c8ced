"""Each check of a package in turn, and what they add up to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.real_pi import Pi
from pstack_sync._adapters.workspace import find_root, open_port
from pstack_sync._commands.doctor import agents, loading, references, skills
from pstack_sync._commands.doctor.package import Package, find_packages
from pstack_sync._values import paths
from pstack_sync._values.files import Mode
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.result import Result


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...]
    skills: tuple[skills.Skill, ...]
    agents: tuple[agents.Agent, ...]


@dataclass(frozen=True, kw_only=True)
class DoctorResult(Result):
    counts: Mapping[str, int]

    def _fields(self) -> dict[str, object]:
        return {"counts": self.counts}


def doctor(start: Path, path: str | None, pi: str | None, subagents: Path | None) -> DoctorResult:
    root, executables = (start / path, None) if path else port_package(start)
    found = diagnose(root.resolve(), Pi(pi, subagents) if pi else None, executables)
    counts = {
        "skills": len(found.skills),
        "visible": sum(skill.visible for skill in found.skills),
        "prompt_tokens": sum(skill.prompt_tokens() for skill in found.skills),
        "agents": len(found.agents),
    }
    return DoctorResult(findings=found.findings, notices=found.notices, root=root, counts=counts)


def port_package(start: Path) -> tuple[Path, frozenset[str] | None]:
    """The output of the port around `start`, or `start` itself; and its executables, where the disk cannot say."""
    if find_root(start.resolve()) is None:
        return start, None
    folder = open_port(start)
    output = load_spec(folder, Memo()).output
    if folder.executables is None:
        return folder.root / output, None
    return folder.root / output, frozenset(
        paths.below(at, output) for at in folder.executables if paths.within(at, output)
    )


def diagnose(root: Path, pi: Pi | None = None, executables: frozenset[str] | None = None) -> Diagnosis:
    """`root` is a package, or a folder of them as upstream's repository is."""
    parts = {name: _diagnose(package, pi) for name, package in find_packages(root, executables).items()}

    def from_root(name: str, findings: Sequence[Finding]) -> list[Finding]:
        return [replace(finding, path=paths.join(name, finding.path or "") or None) for finding in findings]

    return Diagnosis(
        tuple(finding for name, part in parts.items() for finding in from_root(name, part.findings)),
        tuple(notice for name, part in parts.items() for notice in from_root(name, part.notices)),
        tuple(skill for part in parts.values() for skill in part.skills),
        tuple(agent for part in parts.values() for agent in part.agents),
    )


def _diagnose(package: Package, pi: Pi | None) -> Diagnosis:
    found_skills = skills.read_skills(package)
    found_agents = agents.read_agents(package, found_skills)
    references.check(package, found_skills, found_agents)
    package.findings.extend(_script_modes(package))
    if pi:
        loading.compare(package, pi, found_skills, found_agents)
    return Diagnosis(tuple(package.findings), tuple(package.notices), tuple(found_skills), tuple(found_agents))


def _script_modes(package: Package) -> Iterator[Finding]:
    for path, file in package.files.items():
        if file.data.startswith(b"#!/") and file.mode is Mode.FILE:
            yield Finding(Code.MODE, path, "This script is not executable. Run chmod +x, or add a chmod delta.", 1)
        elif file.data.startswith(b"#!/") and file.data.partition(b"\n")[0].endswith(b"\r"):
            yield Finding(Code.MODE, path, "This script has CRLF line endings, so it cannot start. Save it with LF.", 1)
