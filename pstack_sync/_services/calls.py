"""The calls of a plugin's own skills and agents that a described host refuses, though the plugin has them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pstack_sync._adapters.hosts.loader.settings import Loader, read_loader
from pstack_sync._adapters.hosts.package import Skill, folder_name, resolve
from pstack_sync._core.piisms import readable
from pstack_sync._services.reach import home_of
from pstack_sync._services.references import Contents
from pstack_sync._text.edits import line_at
from pstack_sync._text.frontmatter import text_value
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding

_MENTION = r"(?:(?P<mark>\*\*|`|\")|(?<![^\s(]))(?P<sigil>[/$])?(?P<full>NAMESPACE)?(?P<name>[\w-]+)(?![\w/:-]|\.\w)"
_NAMED_A_SKILL = re.compile(r"(?:\*\*|`)?\s+(?:principle\s+)?skill\b")
_ORDERED = re.compile(r"(?i)(?:\b(?:run|invoke|call|use|apply|load)\s+(?:the\s+)?|\bskill\W{1,3})\Z")
_NOT_FOR_THE_MODEL = re.compile(
    r"(?i)(?:\b(?:not|never)|n't|\b(?:user|human|them|they)s?\s+(?:to|can|may|must|should))(?:\s+\w+){0,3}\s+\Z"
)
_SKILL_PATH = re.compile(r"[\w./<>{}$-]+/SKILL\.md")
_MARKED = r"(?:\*\*|`)([\w.:-][\w .:-]*)(?:\*\*|`)"
_WITHOUT_ITS_FILE = r"(?!.*\bagents/)"
_LAUNCHES = (
    r"""(?m)\b(?:sub)?agent_type[`"']?\s?[:=]\s?[`"']{0,2}(\w[\w .:-]*?)(?=[`"',;)]|\.?\s*$)""",
    rf"(?i)\b(?:launch|spawn|dispatch|delegate to)\s+(?:the\s+|an?\s+)?{_MARKED}(?! skill){_WITHOUT_ITS_FILE}",
    rf"{_MARKED}\s+(?:sub-?)?agent\b(?! type){_WITHOUT_ITS_FILE}",
)
_REACH = 60


class Mention(NamedTuple):
    """A place where a text names another skill of the plugin."""

    path: str
    line: int
    skill: Skill
    is_call: bool
    """The text tells the model to use the skill. Otherwise the text may be telling the user."""
    typed: str
    """The name with the sign that a user types before it, if the text has that sign."""


def mentions(contents: Contents, read: Iterable[str]) -> list[Mention]:
    return [mention for path in sorted(read) for mention in _mentions_in(contents, path)]


def _mentions_in(contents: Contents, path: str) -> Iterator[Mention]:
    text = readable(contents.package.files[path]) or ""
    skills = {name: skill for skill in contents.skills for name in (skill.name, folder_name(skill.path))}
    agents = {agent.name for agent in contents.agents}
    for found in re.finditer(_MENTION.replace("NAMESPACE", re.escape(contents.namespace)), text):
        is_named, name = _NAMED_A_SKILL.match(text, found.end()), found["name"]
        skill = skills.get(name) or (skills.get(f"principle-{name}") if is_named else None)
        is_marked = (found["sigil"] or found["full"] or found["mark"]) and found[0].lstrip('*`"') not in agents
        if not (skill and (is_named or is_marked)):
            continue
        before = text[max(0, found.start() - _REACH) : found.start()]
        is_own_syntax = (found["full"] and not found["sigil"]) or (found["mark"] == "**" and "principle-" in name)
        is_call = bool(is_named or is_own_syntax or _ORDERED.search(before)) and not _NOT_FOR_THE_MODEL.search(before)
        typed = text[found.start("sigil") : found.end()] if found["sigil"] else ""
        yield Mention(path, line_at(text, found.start("name")), skill, is_call, typed)


def unreached(contents: Contents, named: Iterable[Mention]) -> list[Mention]:
    """Return the mentions of a hidden skill, outside that skill, that have no path of the skill's file with them."""
    return [
        mention
        for mention in named
        if not mention.skill.visible
        and not paths.within(mention.path, posixpath.dirname(mention.skill.path))
        and not _points_at(contents, mention.path, mention.skill)
    ]


def _points_at(contents: Contents, path: str, skill: Skill) -> bool:
    """Tell whether a file, or the SKILL.md that leads to the file, gives the path of a skill's file."""
    home, folder = home_of(contents.package, path), folder_name(skill.path)
    for source in {path, path if home is None else paths.join(home, "SKILL.md")}:
        for written in _SKILL_PATH.findall(readable(contents.package.files[source]) or ""):
            target = re.sub(r"(?:<[\w-]+>|\bNAME)(?=/SKILL)", lambda _: folder, written)
            start = "" if target.startswith("$") and "ROOT" in target else posixpath.dirname(source)
            if skill.path in (written, resolve(start, re.sub(r"\A\$[^/]*/", "", target))):
                return True
    return False


def refused_calls(contents: Contents, read: Iterable[str]) -> tuple[list[Finding], list[Finding]]:
    """Return findings for the calls that fail in the files which the model reads, and notices for those that may."""
    if contents.host.loader is None:
        return [], []
    loader, host, read = read_loader(contents.host), contents.host.name, sorted(read)
    fate = "refuses a call of it" if loader.hiding and loader.hiding.is_refused else "does not list it for the model"
    findings = [finding for path in read for finding in _agent_calls(contents, path)]
    named = mentions(contents, read)
    notices = list(_mistyped(contents, named, loader)) if loader.typed_as and contents.namespace else []
    hidden: dict[tuple[str, str], Mention] = {}
    for mention in sorted(unreached(contents, named), key=lambda mention: not mention.is_call):
        hidden.setdefault((mention.path, mention.skill.name), mention)
    for (path, name), mention in sorted(hidden.items()):
        step = "Stop hiding the skill, or give the path of its SKILL.md."
        step = step if mention.is_call else "That is right only if the user is to start the skill."
        message = f"The skill {name} is hidden, so {host} {fate}. {step}"
        (findings if mention.is_call else notices).append(
            Finding(Code.REFERENCE, path, message, mention.line, text=name)
        )
    return findings, notices


def _mistyped(contents: Contents, named: Iterable[Mention], loader: Loader) -> Iterator[Finding]:
    """Yield one notice for each file with commands that do not start the plugin's skills. A model may guess rightly."""
    by_path: dict[str, list[tuple[Mention, str]]] = {}
    for mention in named:
        if mention.typed and mention.typed not in (commands := _commands(contents, mention.skill, loader)):
            by_path.setdefault(mention.path, []).append((mention, commands[0]))
    for path, wrong in by_path.items():
        pairs = ", ".join(sorted({f"{right} for {mention.typed}" for mention, right in wrong}))
        message = f"In {contents.host.name} a command here does not start the plugin's skill. Write {pairs}."
        yield Finding(Code.REFERENCE, path, message, wrong[0][0].line)


def _commands(contents: Contents, skill: Skill, loader: Loader) -> list[str]:
    """Return what a user can type to start a skill. The full name is first."""
    bare, host = text_value(readable(contents.package.files[skill.path]) or "", "name"), contents.host
    is_free = loader.takes_bare_names and bare not in (None, *host.named("skills"), *host.named("commands"))
    return [f"{loader.typed_as}{name}" for name in (contents.namespace + skill.name, *([bare] if is_free else ()))]


def _agent_calls(contents: Contents, path: str) -> Iterator[Finding]:
    text, host = readable(contents.package.files[path]) or "", contents.host
    agents = {name: agent for agent in contents.agents for name in (*agent.aliases, agent.name)}
    launches = {found.start(1): found[1] for pattern in _LAUNCHES for found in re.finditer(pattern, text)}
    for at, name in sorted(launches.items()):
        agent = None if name in host.named("agents") else agents.get(name)
        # A package may bring an agent in the host's own format, for users to install.
        if agent and not agent.loaded and not any(at.endswith(f"/{name}.toml") for at in contents.package.files):
            message = f"{host.name} does not load {agent.path}, so this launch fails. Give the child that file's path."
        elif agent and agent.loaded and name != agent.name:
            message = f"{host.name} starts this agent only by its full name, so this launch fails. Write {agent.name}."
        else:
            continue
        yield Finding(Code.REFERENCE, path, message, line_at(text, at), text=name)
