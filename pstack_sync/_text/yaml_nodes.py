"""YAML as nodes with positions, within the limits."""

from itertools import chain

import yaml

from pstack_sync._values import limits

_SAFE_DEPTH = 1_000  # the C composer can nest this deep on a small stack


def compose(source: str | bytes, where: str) -> yaml.Node | None:
    """Parse YAML within the limits. Raise `yaml.YAMLError` for what is not YAML."""
    limits.enforce(len(source), limits.YAML_BYTES, "bytes of YAML", where)
    if _may_be_large(source.encode(errors="replace") if isinstance(source, str) else source):
        _measure(source, where)
    root: yaml.Node | None = yaml.compose(source, Loader=yaml.CSafeLoader)
    level, depth = [root], 0
    while collections := [node for node in level if isinstance(node, yaml.CollectionNode)]:
        limits.enforce(depth := depth + 1, limits.YAML_DEPTH, "levels of nesting", where)
        level = [
            item
            for node in collections
            for item in (chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value)
        ]
    return root


def _may_be_large(data: bytes) -> bool:
    """Tell whether the YAML must be measured first. Only an anchor can repeat values, and each level needs a mark."""
    marks = len(data) - len(data.translate(None, b"[{-:?"))
    return b"&" in data or marks > _SAFE_DEPTH or 2 * len(data) > limits.YAML_VALUES


def _measure(source: str | bytes, where: str) -> None:
    """Count with aliases expanded, on events: the C composer overflows its stack on deep nesting."""
    values = characters = 0
    anchored: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(source, Loader=yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            if event.anchor:
                anchored[event.anchor] = (1, len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in opened):
                raise yaml.YAMLError(f"the alias *{event.anchor} is inside its own anchor")
            more = anchored.get(event.anchor, (0, 0))
            values, characters = values + more[0], characters + more[1]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
            limits.enforce(len(opened), limits.YAML_DEPTH, "levels of nesting", where)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            anchored[anchor] = (values - values_before, characters - characters_before)
        if values > limits.YAML_VALUES:
            break
    limits.enforce(values, limits.YAML_VALUES, "YAML values, with aliases expanded", where)
    limits.enforce(characters, limits.YAML_BYTES, "bytes of YAML, with aliases expanded", where)


def scalar(text: str) -> yaml.ScalarNode:
    return yaml.ScalarNode("tag:yaml.org,2002:str", text)


def serialize(node: yaml.Node) -> str:
    text: str = yaml.serialize(node, Dumper=yaml.CSafeDumper, allow_unicode=True, width=limits.YAML_BYTES)
    return text


class Pair(str):
    """`name: value` as it will be written out: `1.10` stays 1.10, and needless quotes go."""

    def value(self) -> yaml.Node:
        mapping = compose(str(self), "A key")
        assert mapping
        node: yaml.Node = mapping.value[0][1]
        return node


def pair(name: str, value: yaml.Node) -> Pair:
    return Pair(serialize(yaml.MappingNode("tag:yaml.org,2002:map", [(scalar(name), _restyled(value))])))


def _restyled(node: yaml.Node) -> yaml.Node:
    if isinstance(node, yaml.SequenceNode):
        return yaml.SequenceNode(node.tag, [_restyled(item) for item in node.value], flow_style=False)
    if isinstance(node, yaml.MappingNode):
        members = [(_restyled(name), _restyled(value)) for name, value in node.value]
        return yaml.MappingNode(node.tag, members, flow_style=False)
    return yaml.ScalarNode(node.tag, node.value, style='"' if "\n" in node.value else None)


def problem(error: yaml.YAMLError) -> tuple[int, str]:
    """Return the line and the cause of a syntax error."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return error.problem_mark.line + 1, str(error.problem)
    if isinstance(error, yaml.reader.ReaderError):
        return 1, f"{error.reason}; save the file as UTF-8"
    return 1, str(error)


def keys_of(header: str | None, path: str) -> dict[str, yaml.Node] | str:
    """Return the keys of a Markdown file's frontmatter, or why it has none."""
    if header is None:
        return "it has no frontmatter, which must start on the first line"
    try:
        root = compose(header, path)
    except yaml.YAMLError as error:
        return f"its frontmatter is not valid YAML ({problem(error)[1]})"
    members = root.value if isinstance(root, yaml.MappingNode) else []
    keys = {str(name.value): value for name, value in members}
    return "its frontmatter has a duplicate key" if len(keys) < len(members) else keys
