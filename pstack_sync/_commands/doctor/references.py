"""Whether the links, paths, skills and agents that a package's Markdown names exist."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._adapters.hosts import adapter_for
from pstack_sync._adapters.hosts.package import Agent, Package, Skill, resolve
from pstack_sync._commands.doctor.reach import home_of
from pstack_sync._commands.doctor.wording import Sentence, is_blank
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._text.edits import line_starts
from pstack_sync._text.markdown import is_markdown, references
from pstack_sync._text.samples import Samples
from pstack_sync._values import paths
from pstack_sync._values.findings import Code
from pstack_sync._values.hosts import DEFAULT_HOST

_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
_SKILL = rf"(?:\*\*|`)({_NAME})(?:\*\*|`) (?:principle )?skill\b|\*\*(principle-{_NAME})\*\*"
_AGENT = re.compile(r"""\b(?:agent|subagent_type)(?!: "?agent[._])(?:: "([\w. -]+)"|: ([\w.-]+)`|`: `([\w.-]+)`)""")
_PATH = re.compile(r"(?:(?:ba|z)?sh |bun |cat |deno |node |python3? |ruby |source |tsx )?([\w.-]+(?:/[\w.-]*)+)(?: |$)")
# A skill also names paths of the user's project. Only these folders, and its own, are taken as the package's.
_SKILL_FOLDERS = ("references", "scripts", "assets", "playbooks", "templates")
_ROOT_FOLDERS = {"tmp", "etc", "usr", "var", "dev", "home", "opt", "bin"}
_REPAIR = "If it was excluded, ship it or reword this."
_HEDGED = "The sentence does not seem to need it."


def check(
    package: Package,
    skills: Sequence[Skill],
    agents: Sequence[Agent],
    within: Collection[str] | None = None,
    host: Host | None = None,
) -> None:
    """`within` are the files to read, if not all. Agents and commands are checked where the host lists its own."""
    names = _Names(package, skills, agents, host or built_in(DEFAULT_HOST))
    for path, file in package.files.items():
        text = readable(file) if is_markdown(path) and (within is None or path in within) else None
        for line, lack, needed in names.lacking(path, text) if text else ():
            report, step = (package.fault, _REPAIR) if needed else (package.note, _HEDGED)
            report(Code.REFERENCE, path, f"{lack} {step}", line)


def note_unread_links(package: Package, read: Collection[str]) -> None:
    """People may still follow them."""
    for path, file in package.files.items():
        text = readable(file) if is_markdown(path) and path not in read else None
        for line, kind, target in references(text or ""):
            if kind == "link" and _is_broken_link(package, path, target):
                message = f"{unquote(target)} does not exist in the package. Nothing leads the model to this file."
                package.note(Code.REFERENCE, path, message, line)


class _Names:
    def __init__(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent], host: Host) -> None:
        self._package, self._host, adapter = package, host, adapter_for(host)
        homes = [(skill.name, posixpath.dirname(skill.path)) for skill in skills]
        self._homes = {name: home for own, home in homes for name in (own, home.split("/")[-1])}
        self._skills = {*self._homes, *host.named("skills"), str(package.manifest.get("name")).split("/")[-1]}
        self._agents = {name for agent in agents for name in (agent.name, *agent.aliases)} | host.named("agents")
        self._commands = self._skills | adapter.commands(package) | host.named("commands") | _ROOT_FOLDERS
        calls = "".join(rf"|{re.escape(call)}({_NAME})(?![\w<-])" for call in adapter.skill_calls)
        self._naming_a_skill = re.compile(_SKILL + calls)

    def lacking(self, path: str, text: str) -> Iterator[tuple[int, str, bool]]:
        """Each with its line, and whether the text counts on it."""
        lines, starts, samples = text.split("\n"), line_starts(text), Samples(path, text)
        yield from self._files(path, text, lines)
        for line, match in _named(self._naming_a_skill, lines):
            name = match[match.lastindex or 0]
            if self._skills.isdisjoint((name, f"principle-{name}")) and not is_blank(name):
                yield line, f"The package has no skill {name}.", Sentence(lines, line, match[0]).promises()
        for line, match in _named(_AGENT, lines) if self._host.named("agents") else ():
            if (name := match[match.lastindex or 0]) not in self._agents and not is_blank(name):
                code = samples.around(starts[line - 1] + match.start())
                needed = "subagent" in code if code else Sentence(lines, line, match[0]).promises()
                yield line, f"Neither the package nor {self._host.name} has an agent {name}.", needed

    def _files(self, path: str, text: str, lines: list[str]) -> Iterator[tuple[int, str, bool]]:
        package = self._package
        for line, kind, target in references(text):
            lack = f"{unquote(target)} does not exist in the package."
            if kind == "link":
                if _is_broken_link(package, path, target):
                    yield line, lack, not Sentence(lines, line, target).is_example()
            elif missing := _missing_path(package, path, target):
                sentence = Sentence(lines, line, target)
                named = [self._homes[word] for word in re.findall(_NAME, sentence.text) if word in self._homes]
                if not any(package.has(resolve(home, missing)) for home in named):
                    yield line, lack, sentence.promises()
            elif (
                self._host.named("commands") and re.fullmatch(f"/{_NAME}", target) and target[1:] not in self._commands
            ):
                message = f"If {target} is a command, neither {self._host.name} nor this package has it."
                package.note(Code.REFERENCE, path, message, line)


def _named(pattern: re.Pattern[str], lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(lines, 1):
        yield from ((number, match) for match in pattern.finditer(line))


def _is_broken_link(package: Package, path: str, link: str) -> bool:
    target = unquote(re.split("[#?]", link)[0])
    # One bare word, as in [PR](url), is a blank in a template.
    if re.match(r"[a-zA-Z][\w+.-]*:|[/~]|[a-z]*$|[A-Z_]*URL$", target) or is_blank(target):
        return False
    return not package.has(resolve(posixpath.dirname(path), target))


def _missing_path(package: Package, path: str, code: str) -> str | None:
    """A path stands alone, as a command, or after a program that runs or reads it."""
    if not (match := _PATH.match(code)) or is_blank(target := match[1]):
        return None
    above = [*paths.parents(path), ""]
    home = above[0] if (skill := home_of(package, path)) is None else skill
    first, names_a_file = target.split("/")[0], "." in posixpath.basename(target).strip(".")
    if first == ".":
        is_ours = target.endswith(".md")
    elif first == "..":
        is_ours = names_a_file
    else:
        is_ours = (first in _SKILL_FOLDERS and names_a_file) or package.has(paths.join(home, first))
    return target if is_ours and not any(package.has(resolve(folder, target)) for folder in above) else None
