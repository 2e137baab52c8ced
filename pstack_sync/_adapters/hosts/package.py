"""A package as any host has it: files seen through their symlinks, skills, agents, and the faults found."""

import os
import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pstack_sync._adapters.declarations.layer import PORT_FILES
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._values import limits, paths
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import Globs

_MARKUP_CHARACTERS = 100
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Skill:
    name: str
    path: str
    description: str
    visible: bool
    loaded: bool = True
    """Not if the manifest leaves its folder out."""

    def prompt_tokens(self) -> int:
        """Estimate what the skill's entry in the catalog costs on every request."""
        size = len(self.name) + len(self.description) + len(self.path) + _MARKUP_CHARACTERS
        return size // _CHARACTERS_PER_TOKEN if self.visible else 0


@dataclass(frozen=True)
class Agent:
    name: str
    path: str
    aliases: tuple[str, ...]
    loaded: bool = True


class Matcher(Protocol):
    def matches(self, path: str) -> bool: ...


@dataclass
class Package:
    root: Path
    files: Tree
    folders: frozenset[str]
    declared: dict[str, list[str]] = field(default_factory=dict)
    """The files and folders in which each kind of resource is looked for."""
    excluded: dict[str, Matcher] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)
    checked: frozenset[str] | None = None
    """The files whose references must resolve, if not all."""
    manifest: Mapping[str, Any] = field(default_factory=dict)
    unlisted: set[str] = field(default_factory=set)
    """The kinds that are `declared` only to be checked, since the host would not load them."""
    bare: bool = False
    """Whether it is only a folder of skills."""
    links: Collection[str] = ()
    real: Mapping[str, str] = field(default_factory=dict)
    """`files` are seen through symlinks. This is where such a one really is."""
    dangling: Collection[str] = ()

    def has(self, path: str) -> bool:
        """Tell whether a path exists. A path behind a link that was not followed is taken on trust."""
        unfollowed = any(
            folder in self.files and self.files[folder].mode is Mode.LINK for folder in paths.parents(path)
        )
        return path in self.files or path in self.folders or unfollowed

    def members(self, kind: str) -> list[str]:
        left_out = self.excluded.get(kind, Globs())
        inside = [path for top in self.declared.get(kind, ()) for path in self.files if paths.within(path, top)]
        return [path for path in dict.fromkeys(inside) if not left_out.matches(path)]

    def fault(self, code: Code, path: str, message: str, line: int | None = None) -> None:
        self.findings.append(Finding(code, path, message, line))

    def note(self, code: Code, path: str | None, message: str, line: int | None = None) -> None:
        self.notices.append(Finding(code, path, message, line))


def folder_name(path: str) -> str:
    """Return the name of the folder that holds a file."""
    return posixpath.basename(posixpath.dirname(path))


def resolve(folder: str, target: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, target))
    return "" if path == "." else path


def package_of(root: Path, files: Tree) -> Package:
    links = [path for path, file in files.items() if file.mode is Mode.LINK]
    files, real, dangling = follow_links(files)
    folders = frozenset(parent for path in (*files, *dangling) for parent in (*paths.parents(path), ""))
    return Package(root, files, folders, links=links, real=real, dangling=dangling)


def read_package(root: Path, executables: frozenset[str] | None) -> Package:
    """Read a folder. If the folder is a port's root, the port's declarations and records are left out."""
    folder = Folder(root, executables)
    is_port, extends = any(map(folder.read, PORT_FILES)), folder.read(paths.BASE_PROOF) is not None
    listed = folder.walk("", lambda path: paths.is_clutter(path) or (is_port and paths.is_reserved(path, extends)))
    package = package_of(root, {path: file for path in listed if (file := folder.read(path))})
    lost = [path for path, file in package.files.items() if file.mode is Mode.LINK and not os.path.exists(root / path)]
    package.files = {path: file for path, file in package.files.items() if path not in lost}
    package.dangling = [*package.dangling, *lost]
    return package


class Followed(NamedTuple):
    files: dict[str, File]
    """A link that leads out of the package, or into installed packages, is still a link here."""
    real: dict[str, str]
    """Where each file behind a link really is."""
    dangling: list[str]


def follow_links(files: Tree) -> Followed:
    targets = {path: os.fsdecode(file.data) for path, file in files.items() if file.mode is Mode.LINK}
    found = Followed({path: file for path, file in files.items() if path not in targets}, {}, [])
    pending: list[tuple[str, str, tuple[str, ...]]] = [(link, link, ()) for link in targets]
    for count, (shown, path, through) in enumerate(pending):
        limits.enforce(count, limits.FILES, "files behind symlinks", "The package")
        real = paths.followed(path, targets.get)
        if real is None or paths.is_clutter(real):
            found.files[shown] = files[path]
        elif real in files:
            found.files[shown], found.real[shown] = files[real], real
        elif not (inside := [file for file in files if paths.within(file, real)]):
            found.dangling.append(shown)
        elif real not in through and not paths.within(path, real):  # else it goes round in a circle
            pending += [(paths.join(shown, paths.below(file, real)), file, (*through, real)) for file in inside]
    return found._replace(files=dict(sorted(found.files.items())))
