"""A file's YAML as a host's loader reads it, with the repairs that the loader tries."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import yaml

from pstack_sync._adapters.hosts.loader.settings import Loader
from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import BOM, Edit, splice
from pstack_sync._values.files import File

_NULL = "tag:yaml.org,2002:null"


class Header(NamedTuple):
    source: str = ""
    members: tuple[tuple[str, yaml.Node], ...] = ()
    problem: str = ""
    """Why the host reads no keys."""
    first_line: int = 1

    def node(self, key: str) -> yaml.Node | None:
        """Return a key's last value. Dots in `key` lead into maps."""
        first, _, rest = key.partition(".")
        node = dict(self.members).get(first)
        return self._replace(members=_members(node)).node(rest) if rest else node

    def text(self, key: str) -> str:
        node = self.node(key)
        return " ".join(node.value.split()) if isinstance(node, yaml.ScalarNode) and node.tag != _NULL else ""

    def written(self, key: str) -> str:
        node = self.node(key)
        return self.source[node.start_mark.index : node.end_mark.index] if node else ""

    def line(self, key: str) -> int:
        node = self.node(key)
        return node.start_mark.line + self.first_line if node else 1

    def misshapen(self, shapes: Mapping[str, str]) -> Iterator[str]:
        """Say which keys stand twice, or have another shape than `text` or `map`."""
        for key, shape in shapes.items():
            nodes = [node for name, node in self.members if name == key]
            kind = yaml.MappingNode if shape == "map" else yaml.ScalarNode
            if len(nodes) > 1:
                yield f"{key} stands twice"
            elif nodes and nodes[0].tag != _NULL and not isinstance(nodes[0], kind):
                yield f"{key} must be {'a map of keys' if shape == 'map' else 'text'}"


def _members(node: yaml.Node | None) -> tuple[tuple[str, yaml.Node], ...]:
    return tuple((str(key.value), value) for key, value in node.value) if isinstance(node, yaml.MappingNode) else ()


def read_yaml(source: str, path: str) -> Header:
    try:
        root = yaml_nodes.compose(source, path)
    except yaml.YAMLError as error:
        return Header(problem=f"its YAML is invalid ({yaml_nodes.problem(error)[1]})")
    if root and not isinstance(root, yaml.MappingNode):
        return Header(problem="its YAML is no map of keys")
    return Header(source, _members(root))


def read_header(file: File, path: str, loader: Loader) -> Header:
    text = file.data.decode(errors="replace")
    if loader.needs_utf8 and text.encode() != file.data:
        return Header(problem="it is not UTF-8")
    if not (found := loader.frontmatter.matches(text, 1)):
        if text.startswith(BOM) and loader.frontmatter.matches(text.removeprefix(BOM), 1):
            return Header(problem="it starts with a byte-order mark")
        return Header(problem="it has no frontmatter, which must start on the first line")
    header = read_yaml(source := found[0][1] or "", path)
    if header.problem and not (repaired := read_yaml(_repaired(source, loader), path)).problem:
        header = repaired
    return header._replace(first_line=text.count("\n", 0, found[0].start(1)) + 1)


def _repaired(source: str, loader: Loader) -> str:
    values = loader.requote.matches(source) if loader.requote else []
    source = splice(source, [Edit(*value.span(), "'" + value[0].replace("'", "''") + "'") for value in values])
    return re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), source) if loader.takes_tabs else source
