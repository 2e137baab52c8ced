"""Skills by the Agent Skills specification, and by its reference validator, skills-ref."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator

import yaml

from pstack_sync._adapters.hosts.package import Package, Skill
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import BOM
from pstack_sync._text.markdown import header_bounds
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code

CUT_SHORT = "YAML takes the rest of this description, from the #, for a comment. Put the description in quotes."
_FILE = "SKILL.md"
_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_STRICT = {
    yaml.FlowSequenceStartToken: "a list in brackets",
    yaml.FlowMappingStartToken: "a mapping in braces",
    yaml.AnchorToken: "an anchor",
    yaml.TagToken: "a tag",
}

_Keys = dict[str, yaml.Node]
_Faults = Iterator[tuple[str, str]]
"""Each fault's key, and its message."""


def is_cut_short(value: yaml.Node, header: str) -> bool:
    """Tell whether a comment follows a plain value on its line, as it does where prose has a #."""
    is_plain = isinstance(value, yaml.ScalarNode) and not value.style
    return is_plain and bool(re.match(r"[ \t]+#", header[value.end_mark.index :]))


def misnamed_skills(package: Package, among: Iterable[str]) -> list[str]:
    """Return the files that would be a skill's, but for the letter case of their names."""
    return sorted(
        path
        for path in among
        if posixpath.basename(path).lower() == _FILE.lower()
        and not any(paths.join(folder, _FILE) in package.files for folder in (*paths.parents(path), ""))
        and header_bounds(readable(package.files[path]) or "")
    )


def read_skills(package: Package, host: Host) -> list[Skill]:
    among = sorted(package.files if package.checked is None else package.checked)
    misnamed = misnamed_skills(package, among)
    for path in misnamed:
        report = package.note if path.endswith("skill.md") else package.fault  # the validator takes that one too
        report(Code.SKILL, path, f"The Agent Skills format names this file {_FILE}. Rename it.")
    named = [path for path in among if posixpath.basename(path) == _FILE and package.files[path].mode.regular]
    return [skill for path in sorted([*named, *misnamed]) if (skill := _read_skill(package, path, host))]


def _read_skill(package: Package, path: str, host: Host) -> Skill | None:
    """Read a skill. A key that the format lacks is only a notice, since every host adds keys."""
    file = package.files[path]
    text = readable(file) or ""
    header = text[slice(*bounds)] if (bounds := header_bounds(text)) else None
    if isinstance(keys := yaml_nodes.keys_of(header, path), str):
        package.fault(Code.SKILL, path, f"This is no valid skill: {keys}.", 1)
        return None
    lines = {key: node.start_mark.line + 2 for key, node in keys.items()}
    folder = (package.root / path).parent.name
    for key, message in _name_and_lengths(keys, folder):
        package.fault(Code.SKILL, path, message, lines.get(key, 1))
    # A host file's own loader may be more lenient than the format.
    for key, message in (*_optional_values(keys), *_encoding(file), *_strict_yaml(keys, header or "", path)):
        (package.note if host.file else package.fault)(Code.SKILL, path, message, lines.get(key, 1))
    if "description" in keys and is_cut_short(keys["description"], header or ""):
        package.note(Code.SKILL, path, CUT_SHORT, lines["description"])
    if unknown := ", ".join(sorted(keys.keys() - host.named("skill_keys"))):
        message = f"The Agent Skills format has no {unknown}. Unless {host.name} reads that, move it under metadata."
        package.note(Code.SKILL, path, message)
    visible = _text(keys.get("disable-model-invocation")).strip() != "true"
    return Skill(_text(keys.get("name")).strip() or folder, path, _text(keys.get("description")).strip(), visible)


def _text(node: yaml.Node | None) -> str:
    return node.value if isinstance(node, yaml.ScalarNode) else ""


def _name_and_lengths(keys: _Keys, folder: str) -> _Faults:
    name, folder = (unicodedata.normalize("NFKC", part) for part in (_text(keys.get("name")).strip(), folder))
    for key, most in _LONGEST.items():
        value = name if key == "name" else _text(keys.get(key))
        if not value.strip() and key != "compatibility":
            yield key, f"The frontmatter needs a {key} that is text. Add that key."
        elif len(value) > most:
            yield key, f"The {key} is {len(value):,} characters long, with any final newline. Cut it to {most:,}."
    if name and not (_NAME.fullmatch(name) and name == name.lower()):
        yield "name", f"The name {name} is invalid. Use lower-case letters, digits and single inner hyphens."
    elif name and name != folder:
        yield "name", f"The name {name} must be that of its folder, {folder}. Rename one of the two."


def _optional_values(keys: _Keys) -> _Faults:
    if "compatibility" in keys and not _text(keys["compatibility"]).strip():
        yield "compatibility", "compatibility must be some text. Write that, or delete the key."
    for key, what in (("license", "text"), ("allowed-tools", "one text, with spaces between the tools")):
        if key in keys and not isinstance(keys[key], yaml.ScalarNode):
            yield key, f"{key} must be {what}. Write that."
    if (node := keys.get("metadata")) and not (
        isinstance(node, yaml.MappingNode) and all(isinstance(value, yaml.ScalarNode) for _, value in node.value)
    ):
        yield "metadata", "metadata must map each key to a text. Write that, or delete the key."


def _encoding(file: File) -> _Faults:
    if file.data.startswith(BOM.encode()):
        yield "", "The file starts with a byte-order mark, for which some hosts drop a skill. Save it without."
    if file.text() is None:
        yield "", "The file is not UTF-8, for which some hosts drop a skill. Save it as UTF-8."


def _strict_yaml(keys: _Keys, header: str, path: str) -> _Faults:
    """Yield what is valid YAML, and what the validator's stricter parser refuses."""
    if used := {_STRICT[type(token)] for token in yaml.scan(header, yaml.CSafeLoader) if type(token) in _STRICT}:
        yield "", f"The format's validator refuses {' and '.join(sorted(used))} in frontmatter. Write plain blocks."
    elif any(map(_repeats_a_key, keys.values())):
        yield "", "The frontmatter has a duplicate key. Delete one of the two."
    elif len({node.value[0][0].start_mark.column for node in keys.values() if isinstance(node, yaml.MappingNode)}) > 1:
        yield "", "The format's validator refuses mappings with different indents. Indent them alike."
    elif "---" in header:
        cut = yaml_nodes.keys_of(header.partition("---")[0], path)
        if isinstance(cut, str) or not all(_text(cut.get(key)).strip() for key in ("name", "description")):
            yield "", "The format's validator ends the frontmatter at the first ---, even inside a value. Remove that."


def _repeats_a_key(node: yaml.Node) -> bool:
    if isinstance(node, yaml.MappingNode):
        names = [_text(key) for key, _ in node.value]
        return len(set(names)) < len(names) or any(_repeats_a_key(value) for _, value in node.value)
    return isinstance(node, yaml.SequenceNode) and any(map(_repeats_a_key, node.value))
