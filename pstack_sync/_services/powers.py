"""What a package can run or reach, and what changed in that between two versions of the package."""

import json
import re
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from pstack_sync._text.edits import view
from pstack_sync._text.markdown import is_markdown
from pstack_sync._values import paths
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.urls import redact

NO_POWER_CHANGES = "No script, hook, MCP server, extension or list of tools changed, and no web host is new."


class Kind(StrEnum):
    HOOK = "hook"
    MCP = "MCP server"
    EXTENSION = "extension"
    EXECUTABLE = "executable"
    SCRIPT = "script"
    TOOLS = "tools"
    HOST = "web host"


class PowerChange(NamedTuple):
    kind: Kind
    action: str
    """`added`, `changed` or `removed`."""
    path: str
    name: str = ""
    """The event, server, key or host. Empty for a whole file."""
    before: str | None = None
    after: str | None = None

    def as_json(self) -> dict[str, object]:
        return self._asdict()

    def __str__(self) -> str:
        return (
            f"{self.kind} {self.name} {self.action} in {self.path}"
            if self.name
            else f"{self.kind} {self.path} {self.action}"
        )

    @property
    def values(self) -> str:
        return " → ".join(value for value in (self.before, self.after) if value is not None)


_JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_CODE = (
    *_JAVASCRIPT,
    ".py",
    ".sh",
    ".bash",
    ".zsh",
    ".fish",
    ".rb",
    ".pl",
    ".php",
    ".lua",
    ".go",
    ".rs",
    ".ps1",
    ".bat",
    ".cmd",
    ".exe",
    ".wasm",
)
_MCP_KEYS = ("mcpServers", "mcp_servers", "mcp")
# The keys with which Pi, Claude Code, Cursor and the Agent Skills format give an agent or a skill its powers.
_HEADER_KEYS = {
    "hooks": Kind.HOOK,
    "mcpServers": Kind.MCP,
    **dict.fromkeys(("extensions", "subagentOnlyExtensions"), Kind.EXTENSION),
    **dict.fromkeys(
        ("tools", "excludeTools", "disallowedTools", "allowed-tools", "mutationTools", "readonly"), Kind.TOOLS
    ),
    **dict.fromkeys(
        ("permission", "permissions", "permissionMode", "allowNestedSubagents", "allowedAgents"), Kind.TOOLS
    ),
    **dict.fromkeys(("runner", "launcher", "machine"), Kind.TOOLS),
}
_HEADER = re.compile(r"---[^\n]*\n(.*?)\n---", re.S)
_ENTRY = re.compile(r"""^["']?([\w-]+)["']? *:(.*(?:\n(?:[ \t#-].*|$))*)""", re.M)
_EVERY_TOOL = "every tool, since no list limits them"

_LABELS = r"(?:[\w-]{1,63}\.){1,8}"
_HOSTS = re.compile(
    r"(?i)(?<=://)(?:[^\s/?#\\\"'`<>]{0,200}@)?([\w.%-]+|\[[\da-f:.]+\])"
    rf"|(?<![\w./-])({_LABELS}(?:com|net|org|io|dev|ai|app|xyz|ru|cn)|(?:\d{{1,3}}\.){{3}}\d{{1,3}})(?![\w(-]|\.\w)"
    rf"|(?:\b(?:curl|wget) (?:-\w+ )*[\"']?|\bgit@|(?<![\w.])(?=www\.))({_LABELS}[a-z]{{2,20}})(?![\w:.-]*://)"
)

_Powers = dict[tuple[Kind, str], str | None]
"""The value of each power of one file, by kind and name. None for the whole file."""


def power_changes(before: Tree, after: Tree, origins: Mapping[str, str]) -> list[PowerChange]:
    """Compare two versions of a package. `origins` has the old path of each file that has moved."""
    found: list[PowerChange] = []
    gone = before.keys() - after.keys() - set(origins.values())
    for path in sorted({*after, *gone}):
        old_path = origins.get(path, path)
        if (old_path, before.get(old_path)) != (path, after.get(path)):
            found += _of_a_file(path, old_path, before.get(old_path), after.get(path))
    found += _new_hosts(before, after)
    return sorted(found, key=lambda change: (change.action == "removed", list(Kind).index(change.kind)))


def _of_a_file(path: str, old_path: str, old: File | None, new: File | None) -> Iterator[PowerChange]:
    had, has = (_powers(at, file) if file else {} for at, file in ((old_path, old), (path, new)))
    for kind, name in {**has, **had}:
        was, now = had.get((kind, name)), has.get((kind, name))
        action = "added" if (kind, name) not in had else "removed" if (kind, name) not in has else "changed"
        is_replaced = action == "removed" and not name and any(not other for _, other in has)
        if not is_replaced and (action != "changed" or was != now or (not name and old != new)):
            yield PowerChange(kind, action, path, name, was and redact(was), now and redact(now))


def _text(file: File) -> str:
    return view(file.data.decode(errors="replace")) if file.mode.regular else ""


def _powers(path: str, file: File) -> _Powers:
    found: _Powers = {}
    if path.endswith(_JAVASCRIPT) and "extensions" in path.split("/"):
        found[Kind.EXTENSION, ""] = None
    elif file.mode is Mode.EXECUTABLE:
        found[Kind.EXECUTABLE, ""] = None
    elif path.lower().endswith(_CODE) or file.data.startswith(b"#!"):
        found[Kind.SCRIPT, ""] = None
    if path.endswith((".json", ".jsonc")):
        found |= _in_json(path.rpartition("/")[2], _text(file))
    elif is_markdown(path) and (header := _HEADER.match(_text(file))):
        for key, value in _ENTRY.findall(header[1]):
            if kind := _HEADER_KEYS.get(key):
                found[kind, key] = " ".join([found.get((kind, key)) or "", *value.split()]).strip()
        if any(folder.split("/")[-1] == "agents" for folder in paths.parents(path)):
            found.setdefault((Kind.TOOLS, "tools"), _EVERY_TOOL)
    return found


def _in_json(name: str, text: str) -> _Powers:
    """Find hooks, MCP servers and a package's own code. A file that names them and does not parse counts whole."""
    try:
        document = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return {(kind, ""): None for kind, word in ((Kind.HOOK, "hooks"), (Kind.MCP, "mcp")) if word in name + text}
    servers = [document[key] for key in (*_MCP_KEYS, *(["servers"] if "mcp" in name else [])) if key in document]
    sections = [(Kind.MCP, "servers", section) for section in servers or ([document] if "mcp" in name else [])]
    sections.append(
        (Kind.HOOK, "hooks", document.get("hooks", document if re.fullmatch(r"hooks(\.\d+)?\.json", name) else None))
    )
    if name == "package.json":
        own = document["pi"] if isinstance(document.get("pi"), dict) else {}
        sections.append((Kind.EXTENSION, "pi.extensions", own.get("extensions")))
        sections.append((Kind.SCRIPT, "", {key: document.get(key) for key in ("scripts", "bin", "dependencies")}))
    return {
        (kind, member): json.dumps(value, ensure_ascii=False, sort_keys=True)
        for kind, title, section in sections
        for member, value in _members(title, section).items()
        if value
    }


def _members(title: str, section: Any) -> Mapping[str, Any]:
    return section if isinstance(section, dict) else {title: section}


def _hosts(text: str) -> set[str]:
    found = {match[match.lastindex or 0].lower().strip(".") for match in _HOSTS.finditer(text.replace("\\/", "/"))}
    return {host for host in found if "." in host or ":" in host or host == "localhost" or host.isdigit()}


def _new_hosts(before: Tree, after: Tree) -> Iterator[PowerChange]:
    """Yield each host that no file named before, at the first file that names the host now."""
    unchanged, found = {file.data for file in before.values()}, dict[str, str]()
    for path in sorted(after, reverse=True):
        file = after[path]
        if file.data not in unchanged and (is_markdown(path) or b"\0" not in file.data):
            found |= dict.fromkeys(_hosts(_text(file)), path)
    for file in before.values() if found else ():
        text = _text(file) if b"\0" not in file.data else ""
        for host in _hosts(text) if len(found) > 50 or any(map(text.lower().__contains__, found)) else ():
            found.pop(host, None)
    yield from (PowerChange(Kind.HOST, "added", path, host) for host, path in sorted(found.items()))
