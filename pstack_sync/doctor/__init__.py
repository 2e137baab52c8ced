"""`doctor`: will Pi load this package, and does every reference in it resolve?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync.doctor import agents, loading, references, skills
from pstack_sync.doctor.package import Package, find_packages
from pstack_sync.realpi import Pi
from pstack_sync.spec import load_spec
from pstack_sync.values import paths
from pstack_sync.values.files import Mode
from pstack_sync.values.findings import Code, Finding
from pstack_sync.values.memo import Memo
from pstack_sync.workspace import find_root, open_port


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...]
    skills: tuple[skills.Skill, ...]
    agents: tuple[agents.Agent, ...]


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
