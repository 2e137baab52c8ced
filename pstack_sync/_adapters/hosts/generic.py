"""The questions that a host's adapter answers, with the answers of the Agent Skills format."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import yaml

from pstack_sync._adapters.hosts.package import Agent, Package, Skill, read_package
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._text import yaml_nodes
from pstack_sync._text.markdown import header_bounds
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code


class OwnFile(NamedTuple):
    """A template that a new port adds to its output."""

    id: str
    reason: str
    file: File


class Adapter:
    skill_calls: ClassVar[tuple[str, ...]] = ()
    """What stands before a skill's name where a text invokes it."""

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

    def skills(self, package: Package) -> list[Skill]:
        """Return the skills, and note their faults in the package. `agents` does the same for agents."""
        return _read_skills(package, self.host)

    def agents(self, package: Package, skills: Sequence[Skill]) -> list[Agent]:
        return []

    def loads(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent]) -> list[str] | None:
        """Return the files that the host reads unasked. None if that is not known."""
        return None

    def commands(self, package: Package) -> set[str]:
        """Return the slash commands that the package adds, beside its skills."""
        return set()

    def loader(self, program: str, beside: Path | None) -> object:
        """Return the host's own program, for `try_out`."""
        raise ConfigError(f"No program can load a package for the host {self.host.id}. Run doctor without --pi.")

    def try_out(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent], loader: Any) -> None:
        """Note what would fail when the package runs."""

    def own_files(self, places: Collection[str]) -> dict[str, OwnFile]:
        """Return the files that the host needs beside the files that ship at `places`, by output path."""
        return {}


_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}


def _read_skills(package: Package, host: Host) -> list[Skill]:
    """Read the skills. A key that the format lacks is only a notice, since every host adds keys."""
    skills = []
    for path in sorted(package.files if package.checked is None else package.checked):
        if path.rpartition("/")[2] != "SKILL.md" or not package.files[path].mode.regular:
            continue
        if isinstance(keys := _header(package, path), str):
            package.fault(Code.SKILL, path, f"This is no valid skill: {keys}.", 1)
            continue
        texts = {key: node.value.strip() for key, node in keys.items() if isinstance(node, yaml.ScalarNode)}
        folder = (package.root / path).parent.name
        for key, message in _faults(keys, texts, folder):
            package.fault(Code.SKILL, path, message, keys[key].start_mark.line + 2 if key in keys else 1)
        if unknown := ", ".join(sorted(keys.keys() - host.named("skill_keys"))):
            message = (
                f"The Agent Skills format has no {unknown}. Unless {host.name} reads that, move it under metadata."
            )
            package.note(Code.SKILL, path, message)
        visible = texts.get("disable-model-invocation") != "true"
        skills.append(Skill(texts.get("name") or folder, path, texts.get("description", ""), visible))
    return skills


def _header(package: Package, path: str) -> dict[str, yaml.Node] | str:
    """Return the keys, or why there are none."""
    text = readable(package.files[path]) or ""
    bounds = header_bounds(text)
    return yaml_nodes.keys_of(text[slice(*bounds)] if bounds else None, path)


def _faults(keys: dict[str, yaml.Node], texts: dict[str, str], folder: str) -> Iterator[tuple[str, str]]:
    for key, most in _LONGEST.items():
        if not texts.get(key) and (key != "compatibility" or key in keys.keys() - texts):
            yield key, f"The frontmatter needs a {key} that is text. Add that key."
        elif (length := len(texts.get(key, ""))) > most:
            yield key, f"The {key} is {length:,} characters long. Cut it to {most:,}."
    name, folder = (unicodedata.normalize("NFKC", part) for part in (texts.get("name", ""), folder))
    if name and not (_NAME.fullmatch(name) and name == name.lower()):
        yield "name", f"The name {name} is invalid. Use lower-case letters, digits and single inner hyphens."
    elif name and name != folder:
        yield "name", f"The name {name} must be that of its folder, {folder}. Rename one of the two."
