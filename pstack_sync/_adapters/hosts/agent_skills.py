"""Skills as the Agent Skills format asks for them, and as its reference validator, skills-ref, reads them."""

import re
import unicodedata
from collections.abc import Iterator

import yaml

from pstack_sync._adapters.hosts.package import Package, Skill
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._text import yaml_nodes
from pstack_sync._text.markdown import header_bounds
from pstack_sync._values.findings import Code

_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}


def read_skills(package: Package, host: Host) -> list[Skill]:
    """A key that the format lacks is a notice, since every host adds some."""
    skills = []
    for path in sorted(package.files if package.checked is None else package.checked):
        if path.rpartition("/")[2] != "SKILL.md" or not package.files[path].mode.regular:
            continue
        if isinstance(keys := _header(package, path), str):
            package.fault(Code.SKILL, path, f"This is no valid skill: {keys}.", 1)
            continue
        texts = {key: node.value.strip() for key, node in keys.items() if isinstance(node, yaml.ScalarNode)}
        folder = (package.root / path).parent.name
        for key, message in _faults(keys, texts, folder):
            package.fault(Code.SKILL, path, message, keys[key].start_mark.line + 2 if key in keys else 1)
        if unknown := ", ".join(sorted(keys.keys() - host.named("skill_keys"))):
            message = (
                f"The Agent Skills format has no {unknown}. Unless {host.name} reads that, move it under metadata."
            )
            package.note(Code.SKILL, path, message)
        visible = texts.get("disable-model-invocation") != "true"
        skills.append(Skill(texts.get("name") or folder, path, texts.get("description", ""), visible))
    return skills


def _header(package: Package, path: str) -> dict[str, yaml.Node] | str:
    """The keys, or why there are none."""
    text = readable(package.files[path]) or ""
    bounds = header_bounds(text)
    return yaml_nodes.keys_of(text[slice(*bounds)] if bounds else None, path)


def _faults(keys: dict[str, yaml.Node], texts: dict[str, str], folder: str) -> Iterator[tuple[str, str]]:
    for key, most in _LONGEST.items():
        if not texts.get(key) and (key != "compatibility" or key in keys.keys() - texts):
            yield key, f"The frontmatter needs a {key} that is text. Write one."
        elif (length := len(texts.get(key, ""))) > most:
            yield key, f"The {key} is {length:,} characters long. Cut it to {most:,}."
    name, folder = (unicodedata.normalize("NFKC", it) for it in (texts.get("name", ""), folder))
    if name and not (_NAME.fullmatch(name) and name == name.lower()):
        yield "name", f"The name {name} is invalid. Use lower-case letters, digits and single inner hyphens."
    elif name and name != folder:
        yield "name", f"The name {name} must be that of its folder, {folder}. Rename one."
