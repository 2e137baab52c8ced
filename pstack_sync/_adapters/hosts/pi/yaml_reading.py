"""YAML as Pi's parser reads it. That is YAML 1.2, and in places stricter than libyaml."""

import re
from collections.abc import Iterator

import yaml

from pstack_sync._text import yaml_nodes

HEADER = re.compile(r"---(?:(?=\n---)|.(.*?))\n---", re.S)
"""The frontmatter, as Pi and pi-subagents both cut it from a text."""
_NOT_TEXT = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0x[0-9a-fA-F]+|0o[0-7]+|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
    r"|[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
)
# libyaml refuses these, or takes them for the end of a line. To Pi they are letters.
_ODD = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"


def text_of(node: yaml.Node | None) -> str | None:
    is_text = isinstance(node, yaml.ScalarNode) and (node.style or not _NOT_TEXT.fullmatch(node.value))
    return node.value if node and is_text else None


def keys_in(source: str | None, path: str) -> dict[str, yaml.Node] | str:
    """The keys of a frontmatter, or why Pi gets none."""
    source = source and re.sub(_ODD, "\ufffd", source)
    keys = yaml_nodes.keys_of(source, path)
    if isinstance(keys, str) or not source:
        return keys
    root = yaml_nodes.compose(source, path)
    cause = next(_mistakes(root, source.split("\n"), -1), None) if root else None
    return f"its frontmatter is not valid YAML ({cause})" if cause else keys


def _mistakes(node: yaml.Node, lines: list[str], indent: int) -> Iterator[str]:
    """`indent` is that of the block which holds the node."""
    is_flow = getattr(node, "flow_style", False)
    if is_flow or getattr(node, "style", None) in ("'", '"'):
        for line in lines[node.start_mark.line + 1 : node.end_mark.line + 1]:
            word, depth = line.strip(" ")[:1], len(line) - len(line.lstrip(" "))
            if word and depth <= indent and not (is_flow and (word == "#" or (word in "]}" and depth == indent))):
                yield "a value that goes on in the next line must be indented there"
        if lines[node.end_mark.line][node.end_mark.column :].startswith("#"):
            yield "a comment needs a space before it"
    if isinstance(node, yaml.MappingNode):
        names = [(text_of(key) is None, key.value) for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        yield from ["it has a duplicate key"] * (len(set(names)) < len(names))
        for key, value in node.value:
            yield from _mistakes(value, lines, indent if is_flow else key.start_mark.column)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _mistakes(item, lines, indent if is_flow else node.start_mark.column)
