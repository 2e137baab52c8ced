"""Skills as Pi finds and reads them, and the scripts that a skill starts."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import yaml
from pathspec import GitIgnoreSpec

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._adapters.hosts.agent_skills import CUT_SHORT, is_cut_short, misnamed_skills
from pstack_sync._adapters.hosts.package import Package, Skill
from pstack_sync._core.piisms import readable
from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import view
from pstack_sync._text.markdown import fenced_blocks
from pstack_sync._values import paths
from pstack_sync._values.files import Mode
from pstack_sync._values.findings import Code

HOST_ID = "pi"


def pi_names(what: str) -> frozenset[str]:
    """Return a list under `names` in `data/hosts/pi.yaml`."""
    return built_in(HOST_ID).named(what)


_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
_SWITCH = "disable-model-invocation"


def read_skills(package: Package) -> list[Skill]:
    found: dict[str, Skill] = {}
    for path in skill_files(package):
        skill = _read_skill(package, path)
        if skill and (first := found.setdefault(skill.name, skill)) is not skill:
            package.fault(
                Code.COLLISION, path, f"{first.path} has the name {skill.name} too, and wins. Rename either skill."
            )
    return list(found.values())


def _source(package: Package, path: str) -> str | None:
    match = HEADER.match(view(package.files[path].data.decode(errors="replace")).replace("\r", "\n"))
    return match[1] or "" if match else None


def _header(package: Package, path: str) -> dict[str, yaml.Node] | str:
    """Return the keys, or why Pi gets none."""
    keys = keys_in(_source(package, path), path)
    if isinstance(keys, str):
        return keys
    return keys if (_as_text(keys.get("description")) or "").strip() else "it has no description"


def _read_skill(package: Package, path: str) -> Skill | None:
    keys, is_declared = _header(package, path), f"/{path}".endswith("/SKILL.md")
    if isinstance(keys, str):
        if is_declared:
            package.fault(Code.SKILL, path, f"Pi does not load this skill: {keys}.", 1)
        return None
    lines = {key: node.start_mark.line + 2 for key, node in keys.items()}

    def say(key: str, message: str, fails: object = False) -> None:
        (package.fault if fails else package.note)(Code.SKILL, path, message, lines.get(key, 1))

    folder = (package.root / path).parent.name
    name, description = _as_text(keys.get("name")) or folder, keys["description"].value
    if not _NAME.fullmatch(name):
        # Pi only warns. But a command ends at the first space, so no command reaches such a name.
        say("name", f"The name {name} is invalid. Use up to 64 of a-z, 0-9 and single inner hyphens.", " " in name)
    elif name != folder and is_declared:
        say("name", f"The command is /skill:{name}, unlike the folder's name.")
    if (units := len(description.encode("utf-16-le")) // 2) > 1024:
        say("description", f"The description is {units:,} UTF-16 units long, and Pi warns of it. Cut it to 1,024.")
    if is_cut_short(keys["description"], _source(package, path) or ""):
        say("description", CUT_SHORT)
    word = str(keys[_SWITCH].value).lower() if _SWITCH in keys else "false"
    hidden = word == "true" and _as_text(keys[_SWITCH]) is None
    if not hidden and word not in ("false", "no", "off"):
        say(_SWITCH, f"{_SWITCH} hides a skill only as a bare true. Write that.", word in ("true", "yes", "on", "1"))
    if unknown := sorted(keys.keys() - pi_names("skill_keys")):
        say(unknown[0], f"Pi ignores {', '.join(unknown)}. Move that under metadata.")
    return Skill(name, path, description, not hidden, "skills" not in package.unlisted)


_IGNORE_FILES = (".gitignore", ".ignore", ".fdignore")
# A skill in such a place was put there to be passed over.
_ASIDE = re.compile(r"/\.|/(?:assets|evals|examples?|fixtures|references?|templates?|tests?)/")

_Rules = list[tuple[str, str]]
"""Each pattern from the top of the walk, with the file that it is in."""


def skill_files(package: Package) -> list[str]:
    """Return the skills in Pi's order, and report each `SKILL.md` that Pi skips silently."""
    walk, members = _Walk(package), set(package.members("skills"))
    tops = package.declared.get("skills", [])
    found = [path for top in tops for path in ([top] if top in package.files else walk.visit(top, top, []))]
    for path, (top, cause) in walk.hidden.items():
        if path in members and path not in found:
            report = package.note if _ASIDE.search(f"/{paths.below(path, top)}") else package.fault
            report(Code.SKILL, path, f"This skill is not loaded, with no warning: {cause}.")
    for path in misnamed_skills(package, members.difference(found)):
        report = package.note if _ASIDE.search(f"/{path}") else package.fault
        report(
            Code.SKILL, path, "This skill is not loaded, with no warning: Pi looks for SKILL.md in that letter case."
        )
    for path in walk.links:
        if path in package.dangling:
            package.fault(Code.SKILL, path, "This symlink leads nowhere. Pi skips it with no warning.")
        else:
            package.note(Code.UNCHECKED, path, "This symlink leads out of the package, and was not followed.")
    first: dict[str, str] = {}
    for path in found:
        if path in members and path.endswith(".md") and package.files[path].mode.regular:
            first.setdefault(package.real.get(path, path), path)
    return list(first.values())


class _Walk:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._children: dict[str, list[str]] = {}
        for path in sorted({*package.files, *package.folders, *package.dangling} - {""}):
            self._children.setdefault(posixpath.dirname(path), []).append(path)
        self.hidden: dict[str, tuple[str, str]] = {}
        """Each skill that was passed over, with the top of that walk and the cause."""
        self.links: dict[str, None] = {}

    def visit(self, folder: str, top: str, rules: _Rules) -> Iterator[str]:
        package, own = self._package, paths.join(folder, "SKILL.md")
        rules = [*rules, *self._rules(folder, top)]
        ignored = _Ignored(rules, top)
        if own in package.files and package.files[own].mode.regular and not ignored.by(own):
            self._hide(folder, top, f"Pi looks no further than {own}")
            yield own
            return
        for path in self._children.get(folder, ()):
            is_folder, name = path in package.folders, posixpath.basename(path)
            if name.startswith("."):
                self._hide(path, top, "Pi skips dot-folders")
            elif by := ignored.by(f"{path}/" if is_folder else path):
                self._hide(path, top, f"{by} hides it")
            elif is_folder:
                yield from self.visit(path, top, rules)
            elif path in package.dangling or not package.files[path].mode.regular:
                if folder == top or name == "SKILL.md" or "." not in name:
                    self.links[path] = None
            elif folder == top:
                yield path

    def _hide(self, path: str, top: str, cause: str) -> None:
        if posixpath.basename(path) == "SKILL.md":
            self.hidden.setdefault(path, (top, cause))
        for child in self._children.get(path, ()):
            self._hide(child, top, cause)

    def _rules(self, folder: str, top: str) -> Iterator[tuple[str, str]]:
        """Read a folder's ignore files.

        Unlike git, Pi anchors every pattern to its folder, but no pattern of the top folder.
        """
        for at in [paths.join(folder, name) for name in _IGNORE_FILES]:
            text = readable(self._package.files[at]) if at in self._package.files else None
            for line in (text or "").split("\n"):
                if line.strip() and not line.strip().startswith("#"):
                    pattern = paths.join(paths.below(folder, top), line.removeprefix("!").removeprefix("/"))
                    yield ("!" if line.startswith("!") else "") + pattern.lower(), at


class _Ignored:
    def __init__(self, rules: _Rules, top: str) -> None:
        self._top, self._specs = top, []
        for pattern, at in rules:
            with suppress(ValueError):  # Pi passes over a pattern that it cannot read
                self._specs.append((GitIgnoreSpec.from_lines([pattern.removeprefix("!")]), pattern[0] != "!" and at))

    def by(self, path: str) -> str | None:
        """Return the ignore file whose rule is the last to match, ignoring letter case."""
        inside = paths.below(path, self._top).lower()
        return next((at or None for spec, at in reversed(self._specs) if spec.match_file(inside)), None)


HEADER = re.compile(r"---(?:(?=\n---)|.(.*?))\n---", re.S)
"""The frontmatter, as Pi and pi-subagents both cut it from a text."""
_NOT_TEXT = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0x[0-9a-fA-F]+|0o[0-7]+|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
    r"|[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
)
# libyaml refuses these, or takes them for the end of a line. To Pi they are letters.
_ODD = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


def _as_text(node: yaml.Node | None) -> str | None:
    is_text = isinstance(node, yaml.ScalarNode) and (node.style or not _NOT_TEXT.fullmatch(node.value))
    return node.value if node and is_text else None


def keys_in(source: str | None, path: str) -> dict[str, yaml.Node] | str:
    """Return the keys of a frontmatter, or why Pi gets none."""
    source = source and re.sub(_ODD, "\ufffd", source)
    keys = yaml_nodes.keys_of(source, path)
    if isinstance(keys, str) or not source:
        return keys
    root = yaml_nodes.compose(source, path)
    cause = next(_mistakes(root, source.split("\n"), -1), None) if root else None
    return f"its frontmatter is not valid YAML ({cause})" if cause else keys


def _mistakes(node: yaml.Node, lines: list[str], indent: int) -> Iterator[str]:
    """Yield what Pi's YAML parser refuses and libyaml accepts. `indent` is the indent of the enclosing block."""
    is_flow = getattr(node, "flow_style", False)
    if is_flow or getattr(node, "style", None) in ("'", '"'):
        for line in lines[node.start_mark.line + 1 : node.end_mark.line + 1]:
            word, depth = line.strip(" ")[:1], len(line) - len(line.lstrip(" "))
            if word and depth <= indent and not (is_flow and (word == "#" or (word in "]}" and depth == indent))):
                yield "a value that goes on in the next line must be indented there"
        if lines[node.end_mark.line][node.end_mark.column :].startswith("#"):
            yield "a comment needs a space before it"
    if isinstance(node, yaml.MappingNode):
        names = [(_as_text(key) is None, key.value) for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(set(names)) < len(names):
            yield "it has a duplicate key"
        for key, value in node.value:
            yield from _mistakes(value, lines, indent if is_flow else key.start_mark.column)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _mistakes(item, lines, indent if is_flow else node.start_mark.column)


_FOLDERS = r"""["']?(?:[^\s`"']{0,200}/)?"""
_RUN = r"(?i:\b(?:run|execute|call|start|invoke|launch|with|use)\b[^.`\n]{0,40})"
_SHELLS = ("", "bash", "console", "sh", "shell", "zsh")


def check_scripts(package: Package, skills: Sequence[Skill]) -> None:
    """Report scripts that cannot start. A script that no text starts is only a notice, since a script may start it."""
    texts = {path: readable(package.files[path]) or "" for path in package.checked or ()}
    homes = [posixpath.dirname(skill.path) for skill in skills]
    for path, file in package.files.items():
        if not file.data.startswith(b"#!/"):
            continue
        if file.mode is Mode.FILE:
            message = "This script is not executable. Run chmod +x, or add a chmod delta."
        elif file.data.partition(b"\n")[0].endswith(b"\r"):
            message = "This script has CRLF line endings, so it cannot start. Save it with LF."
        else:
            continue
        name, home = (
            posixpath.basename(path),
            max((folder for folder in homes if paths.within(path, folder)), default=None),
        )
        # From another skill or an agent, only its path names it.
        naming = [
            text
            for at, text in texts.items()
            if (name if home is not None and paths.within(at, home) else path) in text
        ]
        if any(_starts(text, name) for text in naming):
            package.fault(Code.MODE, path, message, 1)
        elif home is not None and not naming:
            package.note(Code.MODE, path, message, 1)


def _starts(text: str, name: str) -> bool:
    """Tell whether a text runs a script directly, and not through an interpreter or as a file to read."""
    script = rf"{_FOLDERS}{re.escape(name)}[\"']?(?![\w/.-])"
    command = rf"(?m)(?:^\s*(?:\$ )?|[;&|] +|\$\()(?:\w+=\S+ )*{script}(?! {{2,}}[^-\s])"
    inline = rf"{_RUN}`{script}|`{script} [^`]|`(?=\./){script}"
    blocks = [text[start:end] for language, start, end in fenced_blocks(text) if language in _SHELLS]
    interpreted = re.search(rf"\b(?:bash|bun|deno|node|perl|python3?|ruby|sh|tsx|uv run) {script}", text)
    return bool(not interpreted and re.search(inline, text)) or any(re.search(command, block) for block in blocks)
