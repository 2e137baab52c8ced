"""The questions that a host's adapter answers, with the answers of the Agent Skills format."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pstack_sync._adapters.hosts.agent_skills import read_skills
from pstack_sync._adapters.hosts.package import Agent, Package, Skill, read_package
from pstack_sync._core.host import Host
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.parts import Kind


class OwnFile(NamedTuple):
    """A template that a new port adds to its output."""

    id: str
    reason: str
    file: File


class Adapter:
    part_folders: ClassVar[Mapping[Kind, str]] = {kind: kind.value for kind in Kind}
    """The folder of the package in which each kind of part ships."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def packages(
        self, root: Path, executables: frozenset[str] | None, is_the_ports: Callable[[str], bool] | None
    ) -> dict[str, Package]:
        """Return the packages by their folders under `root`.

        With no manifest, the host loads whatever the port owns.
        """
        package = read_package(root, executables)
        package.checked = frozenset(filter(is_the_ports, package.files) if is_the_ports else package.files)
        if not any(path.endswith((".md", ".mdc")) for path in package.checked):
            raise ConfigError(f"{root} has no skill and no other Markdown, so there is nothing to check.")
        return {"": package}

    def declare(self, package: Package) -> None:
        """Read the package's manifest, as `packages` does."""

    def namespace(self, package: Package) -> str:
        """Return what the host puts before the names of the package's skills and agents."""
        return ""

    def skill_calls(self, package: Package) -> tuple[str, ...]:
        """Return what stands before a skill's name where a text invokes the skill."""
        return ()

    def part_problems(self, package: Package, kind: Kind, path: str) -> Iterable[str]:
        """Say why a plugin's file does not work at its place. What another host does with the file is unknown."""
        return ()

    def plugin_variables(self, package: Package) -> Collection[str]:
        """Return the other hosts' variables that the package sets for a plugin's hooks and MCP servers."""
        return ()

    def skills(self, package: Package) -> list[Skill]:
        """Return the skills, and note their faults in the package. `agents` does the same for agents."""
        return read_skills(package, self.host)

    def agents(self, package: Package, skills: Sequence[Skill]) -> list[Agent]:
        return []

    def loads(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent]) -> list[str] | None:
        """Return the files that the host reads unasked. None if that is not known."""
        return None

    def commands(self, package: Package) -> set[str]:
        """Return the slash commands that the package adds, beside its skills."""
        return set()

    def tools(self, package: Package) -> set[str]:
        """Return the tools that the package may add to the host's."""
        return set()

    def loader(self, program: str, beside: Path | None) -> object:
        """Return the host's own program, for `try_out`."""
        raise ConfigError(f"No program can load a package for the host {self.host.id}. Run doctor without --pi.")

    def try_out(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent], loader: Any) -> None:
        """Note what would fail when the package runs."""

    def own_files(self, places: Collection[str]) -> dict[str, OwnFile]:
        """Return the files that the host needs beside the files that ship at `places`, by output path."""
        return {}
