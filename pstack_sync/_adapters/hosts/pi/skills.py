"""Skills, found and read as Pi does it."""

import re

import yaml
from pathspec import GitIgnoreSpec

from pstack_sync._adapters.hosts.package import Package, Skill
from pstack_sync._adapters.hosts.pi.names import pi_names
from pstack_sync._core.piisms import readable
from pstack_sync._text import yaml_nodes
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding

_HEADER = re.compile(r"---.(.*?)\n---", re.S)
_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
# Pi reads YAML 1.2, where yes and no are text.
_NOT_TEXT = re.compile(r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def read_skills(package: Package) -> list[Skill]:
    found: dict[str, Skill] = {}
    for path in _discover(package):
        skill = _read(package, path)
        if skill and (first := found.setdefault(skill.name, skill)) is not skill:
            package.fault(Code.COLLISION, path, f"{first.path} has the name {skill.name} too, and wins. Rename one.")
    return list(found.values())


def _discover(package: Package) -> list[str]:
    members = package.members("skills")
    tops = package.declared["skills"]
    discovered = []
    for path in members:
        folder, _, name = path.rpartition("/")
        if name != "SKILL.md" and not (name.endswith(".md") and (folder in tops or path in tops)):
            continue
        top = max((top for top in tops if paths.within(path, top)), key=len)
        above = [parent for parent in (*paths.parents(path), "") if paths.within(parent, top)]
        outer = [at for parent in above if (at := paths.join(parent, "SKILL.md")) != path and at in package.files]
        cause = _ignored_by(package, path, above)
        if outer:
            cause = f"Pi looks no further than {outer[0]}"
        elif any(part.startswith(".") for part in paths.below(path, top).split("/")):
            cause = "Pi skips dot-folders"
        if not cause:
            discovered.append(path)
        elif name == "SKILL.md":
            package.fault(Code.SKILL, path, f"This skill is not loaded, with no warning: {cause}.")
    return discovered


def _ignored_by(package: Package, path: str, folders: list[str]) -> str | None:
    for folder in folders:
        for name in (".gitignore", ".ignore", ".fdignore"):
            file = package.files.get(at := paths.join(folder, name))
            lines = (readable(file) or "").split("\n") if file else []
            if lines and GitIgnoreSpec.from_lines(lines).match_file(paths.below(path, folder)):
                return f"{at} hides it"
    return None


def _text(node: yaml.Node | None) -> str | None:
    is_text = isinstance(node, yaml.ScalarNode) and (node.style or not _NOT_TEXT.fullmatch(node.value))
    return node.value if node and is_text else None


def _header(package: Package, path: str) -> dict[str, yaml.Node] | str:
    """The keys, or why Pi gets none."""
    match = _HEADER.match(readable(package.files[path]) or "")
    keys = yaml_nodes.keys_of(match[1] if match else None, path)
    if isinstance(keys, str):
        return keys
    return keys if (_text(keys.get("description")) or "").strip() else "it has no description"


def _read(package: Package, path: str) -> Skill | None:
    keys = _header(package, path)
    if isinstance(keys, str):
        if path.endswith("SKILL.md"):
            package.fault(Code.SKILL, path, f"Pi does not load this skill: {keys}.", 1)
        return None

    def fault(key: str, message: str) -> None:
        package.fault(Code.SKILL, path, message, keys[key].start_mark.line + 2 if key in keys else 1)

    folder = (package.root / path).parent.name
    name, description = _text(keys.get("name")) or folder, keys["description"].value
    if not _NAME.fullmatch(name):
        fault("name", f"The name {name} is invalid. Use up to 64 of a-z, 0-9 and single inner hyphens.")
    elif name != folder and path.endswith("SKILL.md"):
        package.notices.append(Finding(Code.SKILL, path, f"The command is /skill:{name}, unlike the folder's name."))
    if (units := len(description.encode("utf-16-le")) // 2) > 1024:
        fault("description", f"The description is {units:,} UTF-16 units long. Cut it to 1,024.")
    switch = keys.get("disable-model-invocation")
    word = str(switch.value).lower() if switch and _text(switch) is None else None
    if switch and word not in ("true", "false"):
        fault("disable-model-invocation", "disable-model-invocation hides a skill only as a bare true. Write that.")
    if unknown := sorted(keys.keys() - pi_names("skill_keys")):
        package.notices.append(Finding(Code.SKILL, path, f"Pi ignores {', '.join(unknown)}. Move that under metadata."))
    return Skill(name, path, description, word != "true")
