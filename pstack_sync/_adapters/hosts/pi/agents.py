"""Agents: those that pi-subagents finds and loads, and what would go wrong when one is started."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from pstack_sync._adapters.hosts.package import Agent, Package, Skill, resolve
from pstack_sync._adapters.hosts.pi.agent_header import Header, aliases_in, read_header, rejections
from pstack_sync._adapters.hosts.pi.names import pi_names
from pstack_sync._text.edits import BOM
from pstack_sync._values import paths
from pstack_sync._values.findings import Code

_PASSED_OVER = re.compile(r"\.chain\.md$|/(?:\.pi|sync-backups)/|(?i:/\.agents/skills/)")
_SELECTOR = re.compile(r"|inherit|[\w.-]+/\S+")
_BARE_ID = re.compile(r"(?!.*-(?:thinking|xhigh|fast)\b)(?!composer)\S*\d\S*")
_INSTEAD = {"is_background": "Use async.", "readonly": "Use `excludeTools: edit, write`."}
_LISTS = ("tools", "excludeTools", "extensions", "subagentOnlyExtensions", "skill", "skills", "allowedAgents")

_Remark = tuple[str, str, bool]
"""A key, what is wrong with it, and whether the child then fails, or is freer than its author meant."""


def read_agents(package: Package, skills: Sequence[Skill]) -> list[Agent]:
    found: dict[str, Agent] = {}
    for path in _agent_files(package):
        agent = _read(package, path, skills)
        if agent and (first := found.setdefault(agent.name, agent)) is not agent:
            package.fault(Code.COLLISION, path, f"{first.path} has the name {agent.name} too. Rename one.")
    return list(found.values())


def _agent_files(package: Package) -> list[str]:
    tops = package.declared.get("agents", [])
    for path in package.dangling:
        if path.endswith(".md") and any(paths.within(path, top) for top in tops):
            package.fault(Code.AGENT, path, "This symlink leads nowhere. pi-subagents skips it with no warning.")
    found = [
        path
        for top in tops
        for path, file in package.files.items()
        if paths.within(path, top) and path.endswith(".md") and file.mode.regular
        if not _PASSED_OVER.search(f"/{paths.below(path, top)}")
    ]
    return list({package.real.get(path, path): path for path in found}.values())


def _read(package: Package, path: str, skills: Sequence[Skill]) -> Agent | None:
    text = package.files[path].data.decode(errors="replace").replace("\r\n", "\n")
    header = read_header(text)
    keys = header.keys

    def say(key: str, message: str, fails: object) -> None:
        (package.fault if fails else package.note)(Code.AGENT, path, message, header.lines.get(key, 1))

    if not keys.get("name") or not keys.get("description"):
        cause = "it starts with a BOM" if text.startswith(BOM) else "its frontmatter needs a name and a description"
        if posixpath.basename(path) != "README.md":  # with no frontmatter at all it may be a note or a prompt
            say("", f"pi-subagents drops this agent silently: {cause}.", re.match(rf"{BOM}?\s*---", text))
        return None
    rejected = list(rejections(header))
    for key, cause in rejected:
        say(key, f"pi-subagents drops this agent: {cause}.", True)
    for remark in (*_of_keys(header), *_of_lists(header), *_of_files(header, package, path, skills)):
        say(*remark)
    prefix = re.sub(r"([.-])\1+", r"\1", re.sub(r"[^a-z0-9.-]", "", "-".join(keys.get("package", "").lower().split())))
    name = f"{prefix.strip('.-')}.{keys['name']}" if prefix else keys["name"]
    loaded = not rejected and "agents" not in package.unlisted
    return Agent(name, path, (*aliases_in(header), *[keys["name"]] * bool(prefix)), loaded)


def _of_keys(header: Header) -> Iterator[_Remark]:
    keys, known = header.keys, pi_names("agent_keys")
    if not re.fullmatch(r"[\w.-]+", name := keys["name"]):
        yield "name", f"The agent answers only to the exact string {name}. Name it in kebab case, with an alias.", False
    for key in [key for key in keys if key not in (*known, "fallbackModels")]:
        close = ["excludeTools"] if key == "disallowedTools" else get_close_matches(key, known, n=1)
        step = _INSTEAD.get(key) or (f"Did you mean {close[0]}?" if close else "Move it under metadata.")
        restricts = keys[key] == "true" if key == "readonly" else close in (["tools"], ["excludeTools"])
        yield key, f"pi-subagents ignores {key}. {step}", restricts
    if not _SELECTOR.fullmatch(model := keys.get("model", "")) and "external" not in keys.get("runner", ""):
        fails = not _BARE_ID.fullmatch(model)
        outcome = "the launch fails" if fails else "it works only where one provider has it"
        yield "model", f"model: {model} is no selector, so {outcome}. Use inherit or provider/id[:level].", fails


def _of_lists(header: Header) -> Iterator[_Remark]:
    for key in [key for key in _LISTS if key in header.keys]:
        items, of_tools = header.items(key), key in ("tools", "excludeTools")
        if key in header.unindented:
            yield key, f"pi-subagents reads {key} as empty. Indent its items.", True
        elif header.keys[key].startswith("[") and (key == "tools" or items != ["[]"]):
            yield key, f"pi-subagents takes the brackets of {key} for part of the names. Write: a, b", True
        elif of_tools and (wrong := [item for item in items if _is_no_tool(item, key)]):
            yield key, f"Pi has no tool {wrong[0]}. Its own are: {', '.join(sorted(pi_names('tools')))}.", True


def _is_no_tool(item: str, key: str) -> bool:
    """Any other name may be an extension's. To exclude one that does not exist does no harm."""
    if re.fullmatch(r"[A-Z]\w*(?:\(.*)?", item):
        return key == "tools" or item.lower() in pi_names("tools")
    return " " in item and "/" not in item


def _of_files(header: Header, package: Package, path: str, skills: Sequence[Skill]) -> Iterator[_Remark]:
    for key in ("extensions", "subagentOnlyExtensions", "skillPath"):
        for item in header.items(key):
            if item.startswith(("./", "../")) and not package.has(resolve(posixpath.dirname(path), item)):
                yield key, f"{key} names {item}, which does not exist. It is relative to this file.", True
    hidden = {skill.name for skill in skills if not skill.visible}
    for key in ("skill", "skills"):
        for name in sorted(hidden.intersection(header.items(key))):
            yield key, f"The hidden skill {name} never reaches a child. Give the child its path instead.", True
