"""Each check of a package in turn, and what they add up to."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from pstack_sync._adapters.declarations import load_own, load_settings, load_spec
from pstack_sync._adapters.declarations.hosts import checked_as, typed_host
from pstack_sync._adapters.hosts import adapter_for
from pstack_sync._adapters.hosts.package import Agent, Package, Skill
from pstack_sync._adapters.workspace import Folder, find_root, open_port
from pstack_sync._commands.doctor import references
from pstack_sync._commands.doctor.reach import reached
from pstack_sync._core.host import Host
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Finding
from pstack_sync._values.hosts import HOSTS
from pstack_sync._values.memo import Memo
from pstack_sync._values.result import Result


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...]
    skills: tuple[Skill, ...]
    agents: tuple[Agent, ...]


@dataclass(frozen=True, kw_only=True)
class DoctorResult(Result):
    counts: Mapping[str, int]

    def _fields(self) -> dict[str, object]:
        return {"counts": self.counts}


def doctor(
    start: Path, path: str | None, program: str | None, beside: Path | None, typed: str | None = None
) -> DoctorResult:
    """`program` is the host's own, which loads the package with the help of the one `beside` it."""
    memo = Memo()
    root, executables = (start / path, None) if path else port_package(start, memo)
    spec, is_the_ports = _port_of(root.resolve(), memo)
    host = typed_host(start, typed) if typed else checked_as(spec)
    loader = adapter_for(host).loader(program, beside) if program else None
    found = diagnose(root.resolve(), loader, executables, host, is_the_ports)
    counts = {
        "skills": len(found.skills),
        "visible": sum(skill.visible for skill in found.skills),
        "prompt_tokens": sum(skill.prompt_tokens() for skill in found.skills),
        "agents": len(found.agents),
    }
    return DoctorResult(findings=found.findings, notices=found.notices, root=root, counts=counts)


def port_package(start: Path, memo: Memo | None = None) -> tuple[Path, frozenset[str] | None]:
    """The output of the port around `start`, or `start` itself; and its executables, where the disk cannot say."""
    if find_root(start.resolve()) is None:
        return start, None
    folder = open_port(start)
    output = load_own(folder, memo or Memo()).output
    if folder.executables is None:
        return folder.root / output, None
    return folder.root / output, frozenset(
        paths.below(at, output) for at in folder.executables if paths.within(at, output)
    )


def _port_of(package: Path, memo: Memo) -> tuple[Spec | None, Callable[[str], bool] | None]:
    """The port in whose output it lies, as far as says its host, and which of the package's files are that port's.

    Its delta files are read only if either needs them, so that a mistake there does not stop the check of a package.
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


def diagnose(
    root: Path,
    pi: object = None,
    executables: frozenset[str] | None = None,
    host: Host | None = None,
    is_the_ports: Callable[[str], bool] | None = None,
) -> Diagnosis:
    """`root` is a package, or a folder of them as upstream's repository is. `pi` is the adapter's `loader`."""
    host = host or checked_as(None)
    if not root.is_dir():
        raise ConfigError(f"{root} is not a folder. Name a package, or run sync-upstream first.")
    packages = adapter_for(host).packages(root, executables, is_the_ports)
    parts = {name: _diagnose(package, host, pi) for name, package in packages.items()}

    def from_root(name: str, findings: Sequence[Finding]) -> list[Finding]:
        return [replace(finding, path=paths.join(name, finding.path or "") or None) for finding in findings]

    return Diagnosis(
        tuple(finding for name, part in parts.items() for finding in from_root(name, part.findings)),
        tuple(notice for name, part in parts.items() for notice in from_root(name, part.notices)),
        tuple(skill for part in parts.values() for skill in part.skills),
        tuple(agent for part in parts.values() for agent in part.agents),
    )


def _diagnose(package: Package, host: Host, loader: object) -> Diagnosis:
    adapter = adapter_for(host)
    skills = adapter.skills(package)
    agents = adapter.agents(package, skills)
    if (loaded := adapter.loads(package, skills, agents)) is not None:
        package.checked = reached(package, loaded)
        references.note_unread_links(package, package.checked)
    references.check(package, skills, agents, package.checked, host)
    adapter.try_out(package, skills, agents, loader)
    return Diagnosis(
        tuple(package.findings),
        tuple(package.notices),
        tuple(skill for skill in skills if skill.loaded),
        tuple(agent for agent in agents if agent.loaded),
    )
