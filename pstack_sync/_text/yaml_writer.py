"""Plain values written as YAML: as a block, or on one line."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from pstack_sync._text.invisible import hidden_runs
from pstack_sync._text.yaml_nodes import Pair

_BARE = re.compile(r"[A-Za-z_](?:[\w ./-]*[\w./-])?", re.A)  # the same text in a block and between brackets


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Escapes survive editors that trim spaces or change line endings. Block text reads better where it is safe.
        lined = "\n" in data and data.strip() and not re.search(r" \n| \Z|\n\n\Z", data)
        block = lined and data.replace("\n", "").isprintable()
        style = "|" if block else None if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if any(hidden_runs(data)) else style)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        self.allow_unicode = not any(hidden_runs(text))  # a reviewer sees an escape
        super().write_double_quoted(text, split)
        self.allow_unicode = True


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(Pair, lambda _, pair: pair.value())
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)


def to_yaml(value: Mapping[str, Any] | Sequence[object]) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


def quoted(value: object) -> str:
    """Write a value on one line, as JSON unless the value holds a `Pair`."""
    if isinstance(value, Pair):
        listed = yaml.SequenceNode("tag:yaml.org,2002:seq", [value.value()], flow_style=True)
        return str(yaml.serialize(listed, allow_unicode=True, width=1 << 30)).strip()[1:-1]
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{quoted(key)}: {quoted(member)}" for key, member in value.items()) + "}"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(character if character.isprintable() else f"\\U{ord(character):08x}" for character in text)


def bare(value: object) -> str:
    """Write a value without quotes, if YAML cannot mistake the text. A regex keeps its backslashes."""
    is_plain = isinstance(value, str) and _BARE.fullmatch(value) and yaml.safe_load(value) == value
    if isinstance(value, str) and "\\" in value and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return str(value) if is_plain else quoted(value)
