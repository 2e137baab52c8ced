"""Whether the links, paths, skills and agents that a package's Markdown names exist."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from urllib.parse import unquote

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._adapters.hosts import adapter_for
from pstack_sync._adapters.hosts.package import Agent, Package, Skill, resolve
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._text.markdown import references
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.hosts import DEFAULT_HOST

_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
_SKILL = rf"(?:\*\*|`)({_NAME})(?:\*\*|`) (?:principle )?skill\b|\*\*(principle-{_NAME})\*\*"
_AGENT = re.compile(r"""\b(?:agent|subagent_type)(?:: "([\w. -]+)"|: ([\w.-]+)`|`: `([\w.-]+)`)""")
_PATH = re.compile(r"[\w.-]+(?:/[\w.-]*)+")
# A skill also names paths of the user's project. Only these folders, and its own, are taken as the package's.
_SKILL_FOLDERS = ("references", "scripts", "assets", "playbooks", "templates")
_ROOT_FOLDERS = {"tmp", "etc", "usr", "var", "dev", "home", "opt", "bin"}
_REPAIR = "If it was excluded, ship it or reword this."


def check(
    package: Package,
    skills: Sequence[Skill],
    agents: Sequence[Agent],
    within: Collection[str] | None = None,
    host: Host | None = None,
) -> None:
    """`within` are the files to read, if not all. Agents and commands are checked where the host lists its own."""
    host = host or built_in(DEFAULT_HOST)
    adapter, its_agents, its_commands = adapter_for(host), host.named("agents"), host.named("commands")
    skill_names = {name for skill in skills for name in (skill.name, posixpath.dirname(skill.path).split("/")[-1])}
    skill_names |= host.named("skills")
    agent_names = {name for agent in agents for name in (agent.name, *agent.aliases)} | its_agents
    commands = skill_names | adapter.commands(package) | its_commands | _ROOT_FOLDERS
    calls = "".join(rf"|{re.escape(call)}({_NAME})(?![\w<-])" for call in adapter.skill_calls)
    naming_a_skill = re.compile(_SKILL + calls)
    for path, file in package.files.items():
        text = readable(file) if path.endswith((".md", ".mdc")) and (within is None or path in within) else None
        if text is None:
            continue
        for line, kind, target in references(text):
            if _is_broken_link(package, path, target) if kind == "link" else _is_broken_path(package, path, target):
                package.fault(Code.REFERENCE, path, f"{unquote(target)} does not exist in the package. {_REPAIR}", line)
            elif kind == "code" and its_commands and re.fullmatch(f"/{_NAME}", target) and target[1:] not in commands:
                message = f"If {target} is a command, neither {host.name} nor this package has it."
                package.notices.append(Finding(Code.REFERENCE, path, message, line))
        for line, name in _named(naming_a_skill, text):
            if name not in skill_names and f"principle-{name}" not in skill_names:
                package.fault(Code.REFERENCE, path, f"The package has no skill {name}. {_REPAIR}", line)
        for line, name in _named(_AGENT, text):
            if its_agents and name not in agent_names:
                message = f"Neither the package nor {host.name} has an agent {name}. {_REPAIR}"
                package.fault(Code.REFERENCE, path, message, line)


def _named(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        yield from ((number, match[match.lastindex or 0]) for match in pattern.finditer(line))


def _is_broken_link(package: Package, path: str, link: str) -> bool:
    target = unquote(re.split("[#?]", link)[0])
    # One bare word, as in [PR](url), is a blank in a template.
    if re.match(r"[a-zA-Z][\w+.-]*:|/|[a-z]*$", target) or re.search("[<{]", target):
        return False
    return not package.has(resolve(posixpath.dirname(path), target))


def _is_broken_path(package: Package, path: str, code: str) -> bool:
    target = next((word for word in code.split(" ")[:2] if _PATH.fullmatch(word)), None)
    if target is None:
        return False
    above = [*paths.parents(path), ""]
    home = next((folder for folder in above if paths.join(folder, "SKILL.md") in package.files), above[0])
    first = target.split("/")[0]
    if first == ".":
        is_ours = target.endswith(".md")
    else:
        names_a_file = "." in posixpath.basename(target)
        is_ours = first == ".." or (first in _SKILL_FOLDERS and names_a_file) or package.has(paths.join(home, first))
    return is_ours and not any(package.has(resolve(folder, target)) for folder in above)
