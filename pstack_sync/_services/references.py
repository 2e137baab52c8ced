"""Whether the links, paths, skills and agents that a package's Markdown names exist.

The evidence decides what a dead reference is, and no wording does: its syntax, and in a port what upstream had.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pstack_sync._adapters.hosts.package import Agent, Package, Skill, package_of, resolve
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._services.reach import home_of
from pstack_sync._text.edits import line_starts
from pstack_sync._text.markdown import Samples, is_markdown, references
from pstack_sync._values import paths
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Code

_BLANK = re.compile(r"\.\.\.|…|[<{$*]|path/to|(?<![A-Za-z])(?:N+|X+|Y{4}|M{2})(?![A-Za-z])")
_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
# OWN stands for the package's namespace, which a name may start with. Another package's names are not known here.
_SKILL = rf"(?:\*\*|`)OWN({_NAME})(?:\*\*|`) (?:principle )?skill\b|\*\*OWN(principle-{_NAME})\*\*"
_AGENT = r"""\b(?:agent|subagent_type)(?!: "?agent[._])(?:: "(OWN[\w. -]+)"|: (OWN[\w.-]+)`|`: `(OWN[\w.-]+)`)"""
_COMMAND_PATH = re.compile(
    r"(?:(?:ba|z)?sh |bun |cat |deno |node |python3? |ruby |source |tsx )?([\w.-]+(?:/[\w.-]*)+)(?: |$)"
)
# What is a reference only if upstream has such a file or skill: a file's name or path, and a skill's bare name.
_FILE_WORD = re.compile(r"(?:(?<=\}/)|(?<![\w./:@~%*-]))(?:[\w.-]+/)*[\w-]+(?:\.[\w-]+)*\.[A-Za-z]\w*(?![\w/-])")
_SKILL_WORD = re.compile(rf"(?:\*\*|`)([a-z0-9]+(?:-[a-z0-9]+)+)(?:\*\*|`)|(?<![^\s`(])/({_NAME})(?![\w/-]|\.\w)")
# A skill also names paths of the user's project. Only these folders, and its own, are taken as the package's.
_SKILL_FOLDERS = ("references", "scripts", "assets", "playbooks", "templates")
_ROOT_FOLDERS = {"tmp", "etc", "usr", "var", "dev", "home", "opt", "bin"}


class Kind(Enum):
    LINK = auto()
    PATH = auto()
    SKILL = auto()
    AGENT = auto()


class Reference(NamedTuple):
    kind: Kind
    name: str
    line: int
    written: str
    """The name with the syntax that makes it a reference. Empty for a word that has no such syntax."""
    is_call: bool = False
    """Whether that syntax starts the skill or the agent, which then fails."""


class Contents:
    """What the references of a package's files can lead to."""

    def __init__(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent], host: Host) -> None:
        self.package, self.skills, self.agents, self.host = package, skills, agents, host
        adapter = adapter_for(host)
        self.namespace = adapter.namespace(package)
        homes = [(skill.name, posixpath.dirname(skill.path)) for skill in skills]
        self._homes = {name: home for own, home in homes for name in (own, home.split("/")[-1])}
        self._agents = {name for agent in agents for name in (agent.name, *agent.aliases)}
        self._other_skills = {*host.named("skills"), str(package.manifest.get("name")).split("/")[-1]}
        self._skill_calls = adapter.skill_calls(package)
        calls = "".join(rf"|{re.escape(call)}({_NAME})(?![\w<-])" for call in self._skill_calls)
        own = f"(?:{re.escape(self.namespace)})?"
        self._naming_a_skill = re.compile(_SKILL.replace("OWN", own) + calls)
        self._naming_an_agent = re.compile(_AGENT.replace("OWN", own))

    @cached_property
    def commands(self) -> set[str]:
        return {
            *self._homes,
            *self._other_skills,
            *self.host.named("commands"),
            *adapter_for(self.host).commands(self.package),
        }

    def references(self, path: str) -> Iterator[Reference]:
        text = readable(self.package.files[path]) or ""
        for line, kind, target in references(text):
            if kind == "link":
                name = unquote(re.split("[#?]", target)[0])
                # One bare word, as in [PR](url), is a blank in a template.
                if not re.match(r"[a-zA-Z][\w+.-]*:|[/~]|[a-z]*$|[A-Z_]*URL$", name) and not _BLANK.search(name):
                    yield Reference(Kind.LINK, name, line, f"]({name}")
            elif (match := _COMMAND_PATH.match(target)) and not _BLANK.search(name := match[1]):
                yield Reference(Kind.PATH, name, line, name if self._looks_ours(path, name) else "")
        patterns = [(Kind.AGENT, self._naming_an_agent, True)] if self.host.named("agents") else []
        patterns += [
            (Kind.SKILL, self._naming_a_skill, True),
            (Kind.SKILL, _SKILL_WORD, False),
            (Kind.PATH, _FILE_WORD, False),
        ]
        samples, starts = Samples(path, text), line_starts(text)
        for line, row in enumerate(text.split("\n"), 1):
            for kind_of, pattern, is_syntax in patterns:
                for match in pattern.finditer(re.sub(r"\]\([^)\s]*", "]", row)):
                    if not _BLANK.search(name := match[match.lastindex or 0]):
                        # In a program, `agent` may be any library's parameter.
                        code = samples.around(starts[line - 1]) if kind_of is Kind.AGENT else ""
                        is_call = kind_of is Kind.AGENT or match[0].startswith(self._skill_calls)
                        if not code or "subagent" in code:
                            yield Reference(kind_of, name, line, match[0] if is_syntax else "", is_call)

    def _looks_ours(self, path: str, target: str) -> bool:
        first, names_a_file = target.split("/")[0], "." in posixpath.basename(target).strip(".")
        if first == ".":
            return target.endswith(".md")
        if first == "..":
            return names_a_file
        is_usual = first in _SKILL_FOLDERS or (first == "skills" and self.package.has(first))
        return (is_usual and names_a_file) or self.package.has(paths.join(self._starts(path)[-1], first))

    def _starts(self, path: str) -> list[str]:
        """Return the folders from which a model reads a relative path: the file's own, up to the skill's."""
        above, home = [*paths.parents(path), ""], home_of(self.package, path)
        return above[: 1 if home is None else above.index(home) + 1]

    def resolves(self, path: str, reference: Reference) -> bool:
        name = reference.name
        if reference.kind is Kind.LINK:
            return self.package.has(resolve(posixpath.dirname(path), name))
        if reference.kind is Kind.PATH:
            return any(self.package.has(resolve(folder, name)) for folder in self._starts(path))
        if reference.kind is Kind.AGENT:
            return name in self._agents
        return name in self._homes or f"principle-{name}" in self._homes

    def is_the_hosts(self, reference: Reference) -> bool:
        """Tell whether the host has the name. A bare name may also be an extension's command."""
        if reference.kind is Kind.SKILL:
            return reference.name in (self._other_skills if reference.written else self.commands)
        return reference.kind is Kind.AGENT and reference.name in self.host.named("agents")

    def from_above(self, path: str, reference: Reference) -> bool:
        """Tell whether a path exists from a folder above the skill's, such as the package's root.

        Any project may have a dot-folder or a file of the same bare name, so neither is evidence.
        """
        is_path = reference.kind is Kind.PATH and "/" in reference.name and not re.match(r"\.\w", reference.name)
        return is_path and any(self.package.has(resolve(at, reference.name)) for at in (*paths.parents(path), ""))

    def in_a_named_skill(self, row: str, reference: Reference) -> bool:
        """Tell whether a path exists in another skill, which its line names."""
        homes = [self._homes[word] for word in re.findall(_NAME, row) if word in self._homes]
        return reference.kind is Kind.PATH and any(self.package.has(resolve(home, reference.name)) for home in homes)


def contents_of(files: Tree, host: Host) -> Contents:
    """Read files that need not be a package. Every folder that is named for skills or agents counts."""
    package, adapter = package_of(Path(), files), adapter_for(host)
    for kind in ("skills", "agents", "prompts"):
        package.declared[kind] = sorted(folder for folder in package.folders if folder.split("/")[-1] == kind)
    skills = adapter.skills(package)
    agents = adapter.agents(package, skills)
    # Another host loads what this host may refuse.
    skills += [Skill(path.split("/")[-2], path, "", True) for path in files if path.endswith("/SKILL.md")]
    return Contents(package, skills, agents, host)


class Origins(NamedTuple):
    """What a port was made of."""

    sources: Mapping[str, tuple[Contents, Collection[str]]]
    """The files of each source and its vendored folders, by the root of its upstream paths."""
    paths: Mapping[str, str | None]
    """The upstream path of each of the port's files. None for a file of the port's own."""


class Dead(NamedTuple):
    path: str
    reference: Reference
    is_finding: bool
    message: str


def check_references(contents: Contents, among: Iterable[str], read: Collection[str], origins: Origins | None) -> None:
    """Note each dead reference `among` some files. `read` are the files to which something leads the model."""
    package = contents.package
    for path in sorted(filter(is_markdown, among)):
        for dead in (found := list(dead_references(contents, path, path in read, origins))):
            report = package.fault if dead.is_finding else package.note
            report(Code.REFERENCE, path, dead.message, dead.reference.line)
        if path in read and contents.host.named("commands"):
            _note_commands(contents, path, {dead.reference.name for dead in found})


def _note_commands(contents: Contents, path: str, noted: Collection[str]) -> None:
    known = {*contents.commands, *_ROOT_FOLDERS, *noted}
    for line, kind, code in references(readable(contents.package.files[path]) or ""):
        if kind == "code" and re.fullmatch(f"/{_NAME}", code) and code[1:] not in known:
            message = f"If {code} is a command, neither {contents.host.name} nor this package has it."
            contents.package.note(Code.REFERENCE, path, message, line)


def dead_references(contents: Contents, path: str, is_read: bool, origins: Origins | None) -> Iterator[Dead]:
    rows, seen = (readable(contents.package.files[path]) or "").split("\n"), set()
    history = _History(origins, origins.paths[path]) if origins and path in origins.paths else None
    for reference in contents.references(path):
        key = (reference.name, reference.line)
        if key in seen or not (reference.written or history):
            continue
        if contents.resolves(path, reference) or contents.is_the_hosts(reference):
            continue
        if not contents.in_a_named_skill(rows[min(reference.line, len(rows)) - 1], reference) and (
            verdict := _judged(contents, path, reference, is_read, history)
        ):
            seen.add(key)
            yield Dead(path, reference, *verdict)


class _History:
    """What upstream's version of one file says of a reference."""

    def __init__(self, origins: Origins, upstream: str | None) -> None:
        root = paths.root_of(upstream or "")
        (self._upstream, self._vendored), self._path = origins.sources[root], upstream and paths.below(upstream, root)

    def resolved(self, reference: Reference) -> bool:
        upstream, path = self._upstream, self._path
        if reference.kind in (Kind.SKILL, Kind.AGENT):
            return upstream.resolves("", reference) and bool(path or reference.written)
        return bool(path and (upstream.resolves(path, reference) or upstream.from_above(path, reference)))

    def is_unknown(self, reference: Reference) -> bool:
        """Tell whether a link led out of the vendored folders, where nothing is known of upstream."""
        target = resolve(posixpath.dirname(self._path or ""), reference.name)
        return reference.kind is Kind.LINK and not any(paths.within(target, top) for top in self._vendored)

    @cached_property
    def _written(self) -> set[str]:
        found = self._upstream.references(self._path) if self._path else ()
        return {old.name if old.kind is Kind.PATH else old.written for old in found}

    def is_the_ports(self, reference: Reference) -> bool:
        return reference.written not in self._written


def _judged(
    contents: Contents, path: str, reference: Reference, is_read: bool, history: _History | None
) -> tuple[bool, str] | None:
    """Return whether a reference that does not resolve is a finding, and the message. None if it is no reference."""
    name, kind = reference.name, reference.kind
    if contents.from_above(path, reference):
        is_misleading = (
            is_read and reference.written and home_of(contents.package, path) and not name.startswith("skills/")
        )
        message = f"{name} exists only from a folder above the skill's, and a model starts at the skill's folder."
        return (False, message) if is_misleading else None
    lack = {
        Kind.SKILL: f"The package has no skill {name}.",
        Kind.AGENT: f"Neither the package nor {contents.host.name} has an agent {name}.",
    }.get(kind, f"{name} does not exist in the package.")
    if history and history.resolved(reference):
        return True, f"{lack} Upstream has it. Ship it, or reword this."
    if not reference.written or not (is_read or kind is Kind.LINK):
        return None
    if not is_read:
        return False, f"{lack} Nothing leads the model to this file."
    if history and history.is_the_ports(reference):
        return True, f"{lack} The port wrote this reference. Correct it."
    if reference.is_call:
        return True, f"{lack} This call fails. Name one that exists."
    if history and not history.is_unknown(reference):
        return False, f"{lack} Upstream lacks it too."
    if kind is Kind.LINK:
        return True, f"{lack} Ship it, or correct the link."
    return False, f"{lack} The text may mean something outside the package, or a file to write."
