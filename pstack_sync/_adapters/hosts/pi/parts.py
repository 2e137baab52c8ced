"""Why a plugin's part does not work in a Pi package.

Pi has no hooks or rules, and takes no MCP server from a package's files. An extension can supply these, and the
package then says so under `pluginParts` in its manifest. docs/plugins.md has the places and the formats.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pstack_sync._adapters.hosts.package import Package, resolve
from pstack_sync._adapters.hosts.pi.manifest import supplied
from pstack_sync._values import paths
from pstack_sync._values.files import Mode
from pstack_sync._values.parts import PLUGINS, Kind

_PLACES = {
    Kind.RULES: (r"rules/.+\.(?:mdc?|markdown)", "rules/"),
    Kind.HOOKS: (rf"({PLUGINS}/[^/]+)/(?:hooks/hooks(?:\.\d+)?|plugin)\.json", f"{PLUGINS}/NAME/hooks/hooks.json"),
    Kind.MCP: (rf"({PLUGINS}/[^/]+)/(?:mcp(?:\.\d+)?|plugin)\.json", f"{PLUGINS}/NAME/mcp.json"),
}
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"';|&<>()])+|[<>]+\s*[^\s;|&]+""")
_FROM_THE_ROOT = re.compile(r"\$\{?(?:CURSOR_|CLAUDE_)?PLUGIN_ROOT\}?/([^$*?]+)")
_SCRIPT = re.compile(r"\.\.?/[^$*?]+|(?![/~-])[^\s$*?=:]+\.(?:sh|bash|[cm]?[jt]s|py|rb|pl)")
_ANOTHER_PART = re.compile(r"""(?:ROOT\}?["']?|\.\.)/(skills|agents|rules|commands)/""")
_SERVER_KEYS = {"type", "command", "args", "env", "cwd", "url", "headers", "auth", "description", "timeout"}


def part_problems(package: Package, kind: Kind, path: str) -> Iterator[str]:
    if kind not in _PLACES:
        loader = "prompts" if kind is Kind.COMMANDS else kind.value
        if loader in package.unlisted or path not in package.members(loader):
            yield f"package.json does not list it among the {loader}."
        elif not path.endswith(".md"):
            yield f"only .md files are loaded as {loader}. Mount it under such a name."
        elif twins := [at for at in package.members(loader) if kind is Kind.COMMANDS and _is_twin(at, path)]:
            yield f"{twins[0]} is a command of the same name. Mount either file under another name."
    elif kind not in supplied(package, "kinds"):
        yield f"Pi does not load {kind.nouns}, and pluginParts in package.json does not say that an extension does."
    elif not (place := re.fullmatch(_PLACES[kind][0], path)):
        yield f"the extension reads {kind.nouns} only at {_PLACES[kind][1]}."
    elif kind is not Kind.RULES:
        try:
            members = _members(json.loads(package.files[path].data.decode("utf-8-sig")), kind, path)
            check = _of_an_event if kind is Kind.HOOKS else _of_a_server
            yield from [problem for name, value in members for problem in check(package, place[1], name, value)]
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            yield f"this is not JSON in the shape that Cursor gives {kind.nouns}."
        if kind is Kind.HOOKS or not package.has(f"{place[1]}/hooks"):
            yield from _moved_away(package, place[1])


def _moved_away(package: Package, home: str) -> Iterator[str]:
    """Find the plugin's scripts that look in the plugin's folder for what ships elsewhere, as its skills do."""
    for path in [at for at in package.files if paths.within(at, home) and not at.endswith((".md", ".json"))]:
        for found in _ANOTHER_PART.finditer(package.files[path].text() or ""):
            if not package.has(f"{home}/{found[1]}"):
                yield f"{path} looks for {found[1]}/ in {home}/, and that folder ships elsewhere."


def _is_twin(path: str, other: str) -> bool:
    return path != other and posixpath.basename(path) == posixpath.basename(other)


def _members(document: Any, kind: Kind, path: str) -> list[tuple[str, Any]]:
    """Return the events or the servers. A manifest may hold several blocks, beside paths of other files."""
    key = "hooks" if kind is Kind.HOOKS else "mcpServers"
    held = document.get(key, []) if path.endswith("/plugin.json") else document
    blocks = [block for block in (held if isinstance(held, list) else [held]) if not isinstance(block, str)]
    return [member for block in blocks for member in block.get(key, block).items()]


def _of_an_event(package: Package, home: str, event: str, hooks: list[Mapping[str, Any]]) -> Iterator[str]:
    if hooks and event not in supplied(package, "hookEvents"):
        yield f"Pi has no event like {event}."
        return
    for hook in hooks:
        if hook.get("type", "command") != "command":
            yield f"a hook for {event} has the type {hook['type']}, and only commands are run."
            continue
        words = [re.sub(r"""["']""", "", word) for word in _WORD.findall(hook["command"])]
        yield from _of_a_command(package, home, f"the hook for {event}", words)


def _of_a_server(package: Package, home: str, name: str, server: Mapping[str, Any]) -> Iterator[str]:
    if server.get("type", "stdio") not in ("stdio", "http", "streamable-http"):
        yield f"the server {name} has the type {server['type']}, and Pi has only stdio and http."
    elif unknown := sorted(server.keys() - _SERVER_KEYS):
        yield f"the server {name} has {unknown[0]}, which the extension cannot pass to Pi."
    elif "url" not in server:
        yield from _of_a_command(
            package, home, f"the server {name}", [server["command"], *server.get("args", ())], False
        )


def _of_a_command(package: Package, home: str, who: str, words: list[str], is_hook: bool = True) -> Iterator[str]:
    """Find the plugin's files that a command names, and that cannot run. A server may take the project's files too."""
    for index, word in enumerate(words):
        rooted = _FROM_THE_ROOT.fullmatch(word)
        is_relative = _SCRIPT.fullmatch(word) or (index == 0 and re.fullmatch(r"[\w.-]+/[^$]+", word))
        if word.startswith(("<", ">")) or not (rooted or (is_relative and (is_hook or index < 2))):
            continue
        path = resolve(home, rooted[1] if rooted else word)
        if not (path.startswith(f"{home}/") and package.has(path)):
            yield f"{who} needs {word}, which is not in {home}/."
        elif index == 0 and path in package.files and package.files[path].mode is not Mode.EXECUTABLE:
            yield f"{who} runs {word}, which is not executable. Add a chmod delta."
