"""Agents as pi-subagents finds and reads them, and what would go wrong when an agent starts."""

import json
import posixpath
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

import yaml

from pstack_sync._adapters.hosts.package import Agent, Package, Skill, resolve
from pstack_sync._adapters.hosts.pi.skills import HEADER, pi_names
from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import BOM, line_at
from pstack_sync._values import paths
from pstack_sync._values.findings import Code

_KEY = re.compile(r"^([\w-]+):(.*)((?:\n(?:[ \t#].*|$))*)(\n- )?", re.M | re.A)
_NAME_LISTS = ("tools", "excludeTools", "mutationTools", "extensions", "subagentOnlyExtensions")

_BOOLEAN = ("true|false", "true or false")
_SHAPES = {
    **dict.fromkeys(("advertise", "allowNestedSubagents", "async", "fast"), _BOOLEAN),
    "outputMode": ("inline|file-only", "inline or file-only"),
    "acceptanceRole": (r"read-only|writer|\s*", "read-only or writer"),
    "launcher": (r"[A-Za-z0-9][\w.-]{0,127}", "a name of letters, digits, dots and hyphens"),
    "machine": (r"[^\0-\x1f]{1,128}", "a name of up to 128 characters"),
    "package": (r"|.*[A-Za-z0-9].*", "a name with letters or digits"),
}
_LONGEST_TIMEOUTS = {"timeoutMs": float("inf"), "toolTimeoutMs": 2**31 - 1}
_RUNNER_KEYS = {
    "pi": ("type",),
    "external-job": ("provider", "type", "options"),
    "external-cli": ("command", "type", "adapter", "args", "promptDelivery", "capabilities"),
}
"""The first of each must be there."""


class Header(NamedTuple):
    keys: dict[str, str]
    lines: dict[str, int]
    unindented: list[str]
    """The keys with a list under them that YAML would read, and pi-subagents does not."""

    def items(self, key: str) -> list[str]:
        lines = [line.strip() for line in self.keys.get(key, "").split("\n")]
        listed = [re.sub(r"^-\s+|\s#.*", "", line) if re.match(r"-\s", line) else line for line in lines]
        found = [item for line in listed for part in line.split(",") if (item := part.strip())]
        return [_unquoted(item) for item in found] if key in _NAME_LISTS else found


def _unquoted(value: str) -> str:
    return value[1:-1] if value[:1] in "'\"" and value.endswith(value[:1]) else value


def read_header(text: str) -> Header:
    found, block = Header({}, {}, []), HEADER.match(text)
    for match in _KEY.finditer(block[1] or "" if block else ""):
        key, typed, below = match[1], match[2].strip(), match[3]
        value = (
            typed if key in _NAME_LISTS and "," in typed and re.search("['\"],|, ['\"]", typed) else _unquoted(typed)
        )
        if typed in ("|", "|-", ">", ">-"):
            value = textwrap.dedent(re.split(r"\n#", below)[0]).strip("\n")
        elif not value:
            value = textwrap.dedent(re.sub(r"\n\s*#.*", "", below)).strip("\n")
            if match[4] and not value:
                found.unindented.append(key)
        found.keys[key], found.lines[key] = value, line_at(text, match.start() + 4)
    return found


def rejections(header: Header) -> Iterator[tuple[str, str]]:
    """Yield each key for which pi-subagents drops the agent, with the cause."""
    keys = header.keys
    for key, (shape, words) in _SHAPES.items():
        if key in keys and not re.fullmatch(shape, keys[key]):
            yield key, f"{key} must be {words}"
    for key, most in _LONGEST_TIMEOUTS.items():
        if key in keys and not _is_count(keys[key], most):
            yield key, f"{key} must be a number of milliseconds"
    for key in ("toolBudget", "outputSchema"):
        if keys.get(key) and not _is_json_object(keys[key]):
            yield key, f"{key} must be a JSON object"
    if "fallbackModels" in keys:
        yield "fallbackModels", "it no longer takes fallbackModels"
    yield from _of_permissions(keys)
    runner = _mapping(keys["runner"]) if keys.get("runner") else {"type": "pi"}
    yield from _of_runner(runner or {}, keys)
    for name in pi_names("reserved_agents").intersection([keys["name"], *aliases_in(header)]):
        if name != (runner or {}).get("adapter"):
            yield "name", f"the name {name} is kept for its own agent"


def _of_permissions(keys: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    if "permission" in keys and "permissions" in keys:
        yield "permission", "it takes only one of permission and permissions"
    for key in [key for key in ("permission", "permissions") if keys.get(key)]:
        rules = _mapping(keys[key])
        if rules is None or "bash" in rules or not all(answer in ("allow", "ask", "deny") for answer in rules.values()):
            yield key, f"{key} must give allow, ask or deny for each tool, and none for bash"


def aliases_in(header: Header) -> list[str]:
    return header.items("aliases" if "aliases" in header.keys else "alias")


def _of_runner(runner: Mapping[str, Any], keys: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    known = _RUNNER_KEYS.get(str(runner.get("type")))
    if not known or not runner.get(known[0]) or not runner.keys() <= set(known):
        yield "runner", f"runner needs a type, which is one of {', '.join(_RUNNER_KEYS)}, with that type's keys"
    elif runner["type"] != "pi":
        taken = {"model", "thinking"} if str(runner.get("adapter")).startswith("claude-code") else set()
        for key in sorted(keys.keys() & pi_names("pi_runner_keys") - taken):
            yield key, f"an external runner takes no {key}"
    elif "launcher" in keys and "machine" in keys:
        yield "launcher", "it takes only one of launcher and machine"


def _is_count(text: str, most: float) -> bool:
    """Tell whether JavaScript reads the text as a whole number from 1 to `most`."""
    if re.fullmatch(r"\+?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?", text):
        return float(text).is_integer() and 0 < float(text) <= most
    return bool(re.fullmatch(r"0[xX][0-9a-fA-F]+", text)) and 0 < int(text, 16) <= most


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _mapping(text: str) -> dict[str, Any] | None:
    try:
        node = yaml_nodes.compose(text, "An agent's frontmatter")
    except yaml.YAMLError:
        return None
    return {str(key.value): value.value for key, value in node.value} if isinstance(node, yaml.MappingNode) else None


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
            package.fault(Code.COLLISION, path, f"{first.path} has the name {agent.name} too. Rename either agent.")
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
    aliases = [*aliases_in(header), keys["name"]] if prefix else aliases_in(header)
    return Agent(name, path, tuple(aliases), loaded)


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
    """Tell whether a name cannot be a tool.

    Other names may be an extension's, and excluding a missing tool is harmless.
    """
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
