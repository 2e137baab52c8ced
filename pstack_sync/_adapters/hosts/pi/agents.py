"""Agents, read line by line as pi-subagents does it."""

import posixpath
import re
from collections.abc import Sequence
from difflib import get_close_matches

from pstack_sync._adapters.hosts.package import Agent, Package, Skill, resolve
from pstack_sync._adapters.hosts.pi.names import pi_names
from pstack_sync._text.edits import BOM, line_at
from pstack_sync._values.findings import Code

_HEADER = re.compile(r"---\n.*?\n---", re.S)
_KEY = re.compile(r"^([\w-]+):[ \t]*(.*(?:\n[ \t]+.*)*)", re.M)
_MODEL = re.compile(r"inherit|[\w.-]+/\S+")
_INSTEAD = {"is_background": "Use async.", "readonly": "Use `excludeTools: edit, write`."}


def read_agents(package: Package, skills: Sequence[Skill]) -> list[Agent]:
    found: dict[str, Agent] = {}
    for path in package.members("agents"):
        agent = _read(package, path, skills) if path.endswith(".md") and not path.endswith(".chain.md") else None
        if agent and (first := found.setdefault(agent.name, agent)) is not agent:
            package.fault(Code.COLLISION, path, f"{first.path} has the name {agent.name} too. Rename one.")
    return list(found.values())


def _items(value: str) -> list[str]:
    return [item for part in re.split(r"[,\n]", value) if (item := part.strip().removeprefix("- ").strip("\"' "))]


def _read(package: Package, path: str, skills: Sequence[Skill]) -> Agent | None:
    text = package.files[path].data.decode(errors="replace").replace("\r\n", "\n")
    header = _HEADER.match(text)
    matches = list(_KEY.finditer(header[0])) if header else []
    keys = {match[1]: match[2].strip().strip("\"'") for match in matches}
    lines = {match[1]: line_at(text, match.start()) for match in matches}

    def fault(key: str, message: str) -> None:
        package.fault(Code.AGENT, path, message, lines.get(key, 1))

    if not keys.get("name") or not keys.get("description"):
        cause = "it starts with a BOM" if text.startswith(BOM) else "its frontmatter needs a name and a description"
        if posixpath.basename(path) != "README.md":
            fault("", f"pi-subagents drops this agent silently: {cause}.")
        return None
    if not re.fullmatch(r"[\w.-]+", keys["name"]):
        fault(
            "name", f"The agent answers only to the exact string {keys['name']}. Name it in kebab case, with an alias."
        )
    for key in [key for key in keys if key not in pi_names("agent_keys")]:
        close = [f"Did you mean {name}?" for name in get_close_matches(key, pi_names("agent_keys"), n=1)]
        fault(key, f"pi-subagents ignores {key}. {_INSTEAD.get(key) or ''.join(close) or 'Move it under metadata.'}")
    if "model" in keys and "runner" not in keys and not _MODEL.fullmatch(keys["model"]):
        fault(
            "model",
            f"model: {keys['model']} is no selector, so the launch can fail. Use inherit or provider/id[:level].",
        )
    for key in ("extensions", "subagentOnlyExtensions", "skillPath"):
        for item in _items(keys.get(key, "")):
            if item.startswith(".") and not package.has(resolve(posixpath.dirname(path), item)):
                fault(key, f"{key} names {item}, which does not exist. It is relative to this file.")
    hidden = {skill.name for skill in skills if not skill.visible}
    for key in ("skill", "skills"):
        for name in sorted(hidden.intersection(_items(keys.get(key, "")))):
            fault(key, f"The hidden skill {name} never reaches a child. Give the child its path instead.")
    name = f"{keys['package']}.{keys['name']}" if keys.get("package") else keys["name"]
    return Agent(name, path, tuple(_items(keys.get("aliases", keys.get("alias", "")))))
