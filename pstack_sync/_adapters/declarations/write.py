"""New YAML for the maintainer's files."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from pstack_sync._adapters.declarations.document import Map, read_document
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._text import yaml_nodes
from pstack_sync._values.errors import LimitError, PortError
from pstack_sync._values.files import File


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
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(Map, _Dumper.represent_dict)


def to_yaml(value: Mapping[str, Any] | Sequence[Entry]) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


def topic_text(entries: Sequence[Entry]) -> str:
    return to_yaml({"deltas": list(entries)}) if entries else "deltas:\n"


def topic_files(stem: str, entries: Sequence[Entry], head: str = "") -> dict[str, File]:
    """`stem.yaml`, and where the entries are too many for one file that can be read, more that sort after it."""
    parts, pending = [], [entries]
    while pending:
        part = pending.pop()
        data = (head + topic_text(part)).encode()
        if len(part) > 1 and not _is_within_limits(data):
            pending += [part[len(part) // 2 :], part[: len(part) // 2]]
        else:
            parts.append(File(data))
    return {f"{stem}{f'_{number:04}' * (number > 1)}.yaml": file for number, file in enumerate(parts, 1)}


def _is_within_limits(data: bytes) -> bool:
    try:
        yaml_nodes.compose(data, "")
    except LimitError:
        return False
    return True


def append_deltas(path: str, file: File, entries: Sequence[Entry]) -> File | None:
    """The file with these deltas after its own, or None if its layout or size allows no more lines at the end."""
    added = topic_text(entries).partition("\n")[2]
    data = file.data + (b"" if file.data.endswith(b"\n") else b"\n")
    data += added.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()
    longer = File(data, file.mode)
    try:
        before = read_document(path, file)
        expected = before | {"deltas": [*(before.get("deltas") or ()), *entries]}
        return longer if read_document(path, longer) == expected else None
    except PortError:
        return None
