"""`doctor`: check that the host will load a package, and that every reference in the package resolves."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import checked_as, typed_host
from pstack_sync._adapters.declarations.layer import load_own, load_settings
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.hosts.package import Agent, Package, Skill
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._adapters.workspace.folder import Folder, find_root, open_port
from pstack_sync._core.host import Host
from pstack_sync._core.proof import Snapshot, read_snapshot
from pstack_sync._core.render import exclusions
from pstack_sync._core.spec import Spec
from pstack_sync._services.calls import refused_calls
from pstack_sync._services.plugins.manifests import find_plugins
from pstack_sync._services.plugins.parts import part_findings
from pstack_sync._services.plugins.prefix import old_names_left
from pstack_sync._services.reach import reached_files
from pstack_sync._services.references import Contents, Origins, check_references, contents_of
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Code, Finding, Result
from pstack_sync._values.hosts import HOSTS, NO_HOST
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
    port = _port_of(root.resolve(), memo)
    host = typed_host(start, typed) if typed else checked_as(port.for_the_host if port else None)
    loader = adapter_for(host).loader(program, beside) if program else None
    if not root.is_dir():
        raise ConfigError(f"{root.resolve()} is not a folder. Name a package, or run sync-upstream first.")
    packages = adapter_for(host).packages(root.resolve(), executables, port.has if port else None)
    loaded = [
        check_package(package, host, loader, port.origins(name, package, host) if port else None)
        for name, package in packages.items()
    ]
    skills = [skill for found, _ in loaded for skill in found]
    counts = {
        "skills": len(skills),
        "visible": sum(skill.visible for skill in skills),
        "prompt_tokens": sum(skill.prompt_tokens() for skill in skills),
        "agents": sum(len(agents) for _, agents in loaded),
    }
    findings = _from_root({name: package.findings for name, package in packages.items()})
    notices = _from_root({name: package.notices for name, package in packages.items()})
    if port and not port.inside and port.settings.host != NO_HOST:
        parts, notices = port.parts(packages, host), (*notices, *port.old_names(packages))
        # A port of an older format was not asked for these, and must not start to fail.
        findings, notices = (findings + parts, notices) if port.settings.top.format > 2 else (findings, notices + parts)
    return DoctorResult(findings=findings, notices=notices, root=root, counts=counts)


def check_package(
    package: Package, host: Host, loader: object, origins: Origins | None = None
) -> tuple[list[Skill], list[Agent]]:
    """Note the faults in the package, and return the skills and the agents that the host loads."""
    adapter = adapter_for(host)
    skills = adapter.skills(package)
    agents = adapter.agents(package, skills)
    # A host with no loader of its own has chosen the files already, and the others are not the package's.
    among = package.files if package.checked is None else package.checked
    if (loaded := adapter.loads(package, skills, agents)) is not None:
        package.checked = reached_files(package, loaded)
    check_references(contents := Contents(package, skills, agents, host), among, package.checked or (), origins)
    refused, doubtful = refused_calls(contents, package.checked or ())
    package.findings += refused
    package.notices += doubtful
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


@dataclass
class _Port:
    """The port whose output holds the folder `inside`.

    The delta files are read only when needed, so that a mistake in them does not stop the check of a Pi package.
    """

    folder: Folder
    settings: Spec
    inside: str
    memo: Memo

    @cached_property
    def _spec(self) -> Spec:
        return load_spec(self.folder, self.memo)

    @property
    def for_the_host(self) -> Spec:
        return self._spec if self.settings.extends or self.settings.host not in HOSTS else self.settings

    def has(self, path: str) -> bool:
        return self._spec.owns(at := paths.join(self.inside, path)) or self._spec.keeps(at)

    @cached_property
    def _snapshot(self) -> Snapshot | None:
        try:
            return read_snapshot(self._spec.sources, self.folder, self.memo)[0]
        except ConfigError:
            return None

    def parts(self, packages: Mapping[str, Package], host: Host) -> tuple[Finding, ...]:
        if self._snapshot is None:
            return ()
        spec, files = self._spec, self._snapshot.files
        return tuple(part_findings(spec, files, find_plugins(files, spec.folders), packages, adapter_for(host)))

    def old_names(self, packages: Mapping[str, Package]) -> Iterable[Finding]:
        output = {paths.join(name, at): file for name, held in packages.items() for at, file in held.files.items()}
        return old_names_left(self._spec, sorted(self._snapshot.files), output) if self._snapshot else ()

    def origins(self, name: str, package: Package, host: Host) -> Origins | None:
        """Return what the package in the folder `name` was made of, or note why that is unknown."""
        if (snapshot := self._snapshot) is None:
            message = (
                "Parts and references were not compared with upstream's: the port does not verify. Run verify-sync."
            )
            package.note(Code.UNCHECKED, None, message)
            return None
        excluded = exclusions(self._spec, sorted(snapshot.files))
        upstream = {self._spec.mounted(path): path for path in snapshot.files if path not in excluded}
        own = [path for path in package.files if self.has(paths.join(name, path))]
        sources = {path: upstream.get(paths.join(self.inside, paths.join(name, path))) for path in own}
        had = {pin.root: (contents_of(snapshot.part(pin).files, host), pin.paths) for pin in self._spec.sources}
        return Origins(had, sources)


def _port_of(package: Path, memo: Memo) -> _Port | None:
    root, settings = find_root(package), None
    with suppress(ConfigError):
        settings = load_settings(Folder(root), memo) if root else None
    if not (root and settings and package.is_relative_to(root / settings.output)):
        return None
    inside = "/".join(package.relative_to(root / settings.output).parts)
    return (
        None if settings.reserves(paths.join(settings.output, inside)) else _Port(Folder(root), settings, inside, memo)
    )
