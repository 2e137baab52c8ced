"""`doctor`: check that the host will load a package, and that every reference in the package resolves."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import checked_as, typed_host
from pstack_sync._adapters.declarations.layer import load_own, load_settings
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.hosts.package import Agent, Package, Skill
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._adapters.workspace.folder import Folder, find_root, open_port
from pstack_sync._core.host import Host
from pstack_sync._core.spec import Spec
from pstack_sync._services.references import check_references, note_unread_links, reached_files
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Finding, Result
from pstack_sync._values.hosts import HOSTS
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class DoctorResult(Result):
    counts: Mapping[str, int]

    def _fields(self) -> dict[str, object]:
        return {"counts": self.counts}


def doctor(start: Path, path: str | None, program: str | None, beside: Path | None, typed: str | None) -> DoctorResult:
    """Check a package, or a folder of packages. The host's own `program` loads them, with the helper `beside` it."""
    memo = Memo()
    root, executables = (start / path, None) if path else _port_package(start, memo)
    spec, is_the_ports = _port_of(root.resolve(), memo)
    host = typed_host(start, typed) if typed else checked_as(spec)
    loader = adapter_for(host).loader(program, beside) if program else None
    if not root.is_dir():
        raise ConfigError(f"{root.resolve()} is not a folder. Name a package, or run sync-upstream first.")
    packages = adapter_for(host).packages(root.resolve(), executables, is_the_ports)
    loaded = [check_package(package, host, loader) for package in packages.values()]
    skills = [skill for found, _ in loaded for skill in found]
    counts = {
        "skills": len(skills),
        "visible": sum(skill.visible for skill in skills),
        "prompt_tokens": sum(skill.prompt_tokens() for skill in skills),
        "agents": sum(len(agents) for _, agents in loaded),
    }
    findings = _from_root({name: package.findings for name, package in packages.items()})
    notices = _from_root({name: package.notices for name, package in packages.items()})
    return DoctorResult(findings=findings, notices=notices, root=root, counts=counts)


def check_package(package: Package, host: Host, loader: object) -> tuple[list[Skill], list[Agent]]:
    """Note the faults in the package, and return the skills and the agents that the host loads."""
    adapter = adapter_for(host)
    skills = adapter.skills(package)
    agents = adapter.agents(package, skills)
    if (loaded := adapter.loads(package, skills, agents)) is not None:
        package.checked = reached_files(package, loaded)
        note_unread_links(package, package.checked)
    check_references(package, skills, agents, package.files if package.checked is None else package.checked, host)
    adapter.try_out(package, skills, agents, loader)
    return [skill for skill in skills if skill.loaded], [agent for agent in agents if agent.loaded]


def _from_root(by_package: Mapping[str, Sequence[Finding]]) -> tuple[Finding, ...]:
    return tuple(
        replace(finding, path=paths.join(name, finding.path or "") or None)
        for name, findings in by_package.items()
        for finding in findings
    )


def _port_package(start: Path, memo: Memo) -> tuple[Path, frozenset[str] | None]:
    """Return the output of the port around `start`, or else `start`. Add the executables if the disk keeps no modes."""
    if find_root(start.resolve()) is None:
        return start, None
    folder = open_port(start)
    output = load_own(folder, memo).output
    if folder.executables is None:
        return folder.root / output, None
    return folder.root / output, frozenset(
        paths.below(at, output) for at in folder.executables if paths.within(at, output)
    )


def _port_of(package: Path, memo: Memo) -> tuple[Spec | None, Callable[[str], bool] | None]:
    """Return the port whose output holds the package, and a test of whether the port owns a file of the package.

    The delta files are read only if needed, so that a mistake in a delta file does not stop the check of a package.
    """
    root, settings = find_root(package), None
    with suppress(ConfigError):
        settings = load_settings(Folder(root), memo) if root else None
    if not (root and settings and package.is_relative_to(root / settings.output)):
        return None, None
    inside = "/".join(package.relative_to(root / settings.output).parts)
    whole = cache(partial(load_spec, Folder(root), memo))

    def is_the_ports(path: str) -> bool:
        return whole().owns(at := paths.join(inside, path)) or whole().keeps(at)

    return whole() if settings.extends or settings.host not in HOSTS else settings, is_the_ports
