"""An agent's frontmatter, which pi-subagents reads line by line, and the values for which it drops the agent."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from pstack_sync._adapters.hosts.pi.names import pi_names
from pstack_sync._adapters.hosts.pi.yaml_reading import HEADER
from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import line_at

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
            found.unindented.extend([key] * bool(match[4] and not value))
        found.keys[key], found.lines[key] = value, line_at(text, match.start() + 4)
    return found


def rejections(header: Header) -> Iterator[tuple[str, str]]:
    """Each with its key."""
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
    if "permission" in keys and "permissions" in keys:
        yield "permission", "it takes only one of permission and permissions"
    for key in [key for key in ("permission", "permissions") if keys.get(key)]:
        rules = _mapping(keys[key])
        if rules is None or "bash" in rules or not all(it in ("allow", "ask", "deny") for it in rules.values()):
            yield key, f"{key} must give allow, ask or deny for each tool, and none for bash"
    runner = _mapping(keys["runner"]) if keys.get("runner") else {"type": "pi"}
    yield from _of_runner(runner or {}, keys)
    for name in pi_names("reserved_agents").intersection([keys["name"], *aliases_in(header)]):
        if name != (runner or {}).get("adapter"):
            yield "name", f"the name {name} is kept for its own agent"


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
    """As JavaScript reads a number."""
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
    return {str(key.value): it.value for key, it in node.value} if isinstance(node, yaml.MappingNode) else None
