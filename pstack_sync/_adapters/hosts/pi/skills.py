"""Skills, read as Pi does it."""

import re

import yaml

from pstack_sync._adapters.hosts.package import Package, Skill
from pstack_sync._adapters.hosts.pi.discovery import skill_files
from pstack_sync._adapters.hosts.pi.names import pi_names
from pstack_sync._adapters.hosts.pi.yaml_reading import HEADER, keys_in, text_of
from pstack_sync._text.edits import view
from pstack_sync._values.findings import Code

_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
_SWITCH = "disable-model-invocation"


def read_skills(package: Package) -> list[Skill]:
    found: dict[str, Skill] = {}
    for path in skill_files(package):
        skill = _read(package, path)
        if skill and (first := found.setdefault(skill.name, skill)) is not skill:
            package.fault(Code.COLLISION, path, f"{first.path} has the name {skill.name} too, and wins. Rename one.")
    return list(found.values())


def _header(package: Package, path: str) -> dict[str, yaml.Node] | str:
    """The keys, or why Pi gets none."""
    match = HEADER.match(view(package.files[path].data.decode(errors="replace")).replace("\r", "\n"))
    keys = keys_in(match[1] or "" if match else None, path)
    if isinstance(keys, str):
        return keys
    return keys if (text_of(keys.get("description")) or "").strip() else "it has no description"


def _read(package: Package, path: str) -> Skill | None:
    keys, is_declared = _header(package, path), f"/{path}".endswith("/SKILL.md")
    if isinstance(keys, str):
        if is_declared:
            package.fault(Code.SKILL, path, f"Pi does not load this skill: {keys}.", 1)
        return None
    lines = {key: node.start_mark.line + 2 for key, node in keys.items()}

    def say(key: str, message: str, fails: object = False) -> None:
        (package.fault if fails else package.note)(Code.SKILL, path, message, lines.get(key, 1))

    folder = (package.root / path).parent.name
    name, description = text_of(keys.get("name")) or folder, keys["description"].value
    if not _NAME.fullmatch(name):
        # Pi only warns. But a command ends at the first space, so no command reaches such a name.
        say("name", f"The name {name} is invalid. Use up to 64 of a-z, 0-9 and single inner hyphens.", " " in name)
    elif name != folder and is_declared:
        say("name", f"The command is /skill:{name}, unlike the folder's name.")
    if (units := len(description.encode("utf-16-le")) // 2) > 1024:
        say("description", f"The description is {units:,} UTF-16 units long, and Pi warns of it. Cut it to 1,024.")
    word = str(keys[_SWITCH].value).lower() if _SWITCH in keys else "false"
    hidden = word == "true" and text_of(keys[_SWITCH]) is None
    if not hidden and word not in ("false", "no", "off"):
        say(_SWITCH, f"{_SWITCH} hides a skill only as a bare true. Write that.", word in ("true", "yes", "on", "1"))
    if unknown := sorted(keys.keys() - pi_names("skill_keys")):
        say(unknown[0], f"Pi ignores {', '.join(unknown)}. Move that under metadata.")
    return Skill(name, path, description, not hidden, "skills" not in package.unlisted)
