"""One YAML file as plain values that know their lines. A scalar stays the text that was typed."""

import re
from typing import Any

import yaml

from pstack_sync._adapters.declarations.schemas import key_types
from pstack_sync._text import yaml_nodes
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place

_TAG = "tag:yaml.org,2002:"
_TEXT = f"{_TAG}str"
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Map(dict[str, Any]):
    def __init__(self, file: str, line: int) -> None:
        super().__init__()
        self.file = file
        self.line = line
        self.lines: dict[str, int] = {}

    def place(self, key: str = "") -> Place:
        return Place(self.file, self.lines.get(key, self.line))


def read_nodes(path: str, file: File) -> yaml.Node | None:
    if not file.mode.regular:
        raise ConfigError(f"{path} is {file.mode.noun}. Put the file itself there.")
    try:
        return yaml_nodes.compose(file.data, path)
    except yaml.YAMLError as error:
        line, cause = yaml_nodes.problem(error)
        conflict = re.search(rb"^<{7} ", file.data, re.M)
        step = "Resolve the merge conflict." if conflict else "If a value holds one of * ! & { : # \\, quote it with '."
        raise ConfigError(f"{path}:{line}: this is not valid YAML: {cause}. {step}") from None


def read_document(path: str, file: File) -> Any:
    root = read_nodes(path, file)
    value = None if root is None else _value(path, root, "")
    return Map(path, 1) if value is None else value


def _mistake(path: str, node: yaml.Node, what: str) -> ConfigError:
    return ConfigError(f"{path}:{node.start_mark.line + 1}: {what}")


def _value(path: str, node: yaml.Node, key: str) -> Any:
    expected = key_types().get(key)
    if node.tag == _TEXT and not expected and isinstance(node, yaml.ScalarNode):
        return node.value
    if not node.tag.startswith(_TAG) or node.tag.startswith(f"{_TAG}python"):
        raise _mistake(path, node, f"YAML reads {node.tag} as a tag. If it is text, quote it.")
    if isinstance(node, yaml.SequenceNode):
        return [_value(path, item, "") for item in node.value]
    if isinstance(node, yaml.MappingNode):
        result = Map(path, node.start_mark.line + 1)
        for name, (name_node, value) in pairs(path, node).items():
            result.lines[name] = name_node.start_mark.line + 1
            if expected == "yaml":
                result[name] = yaml_nodes.pair(name, value)
            else:
                result[name] = _value(path, value, "" if expected == "names" else name)
        return result
    if node.tag == f"{_TAG}null" and (not node.value or key in ("deltas", "forbid", "allow", "capabilities")):
        return None
    if expected == "integer" and re.fullmatch(r"[0-9]{1,18}", node.value):
        return int(node.value)
    return _WORDS.get(node.value.lower(), node.value) if expected == "boolean" else node.value


def pairs(path: str, node: yaml.MappingNode) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """A map's keys, with those that `<<` merges in."""
    own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for name, value in node.value:
        if not isinstance(name, yaml.ScalarNode):
            raise _mistake(path, name, "YAML reads these braces as a map. If they are text, quote it.")
        if name.tag == f"{_TAG}merge":
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode):
                    raise _mistake(path, name, "<< merges maps only. Point it at a map's anchor.")
                merged = pairs(path, source) | merged
        elif name.value in own:
            raise _mistake(path, name, f"duplicate key {name.value}. Delete one.")
        else:
            own[name.value] = (name, value)
    return merged | own
