"""YAML for the maintainer's files, written without disturbing what is there."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import yaml

from pstack_sync._adapters.declarations.document import Map, pairs, read_document, read_nodes
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._text.edits import BOM, Edit, line_bounds, line_starts, splice
from pstack_sync._values.errors import ConfigError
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


def append_deltas(path: str, file: File, entries: Sequence[Entry]) -> File | None:
    """The file with these deltas after its own, or None if its layout does not allow adding lines at the end."""
    added = topic_text(entries).partition("\n")[2]
    data = file.data + (b"" if file.data.endswith(b"\n") else b"\n")
    data += added.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()
    longer = File(data, file.mode)
    try:
        before = read_document(path, file)
        expected = before | {"deltas": [*(before.get("deltas") or ()), *entries]}
        return longer if read_document(path, longer) == expected else None
    except ConfigError:
        return None


def with_deltas_changed(path: str, file: File, changed: Mapping[str, Entry | None]) -> File:
    """The file with new values for some keys of some deltas, by id. None deletes a delta."""
    expected, root = read_document(path, file), read_nodes(path, file)
    assert isinstance(root, yaml.MappingNode)
    raw = file.data.decode(errors="replace")
    starts = line_starts(raw)
    starts[0] = int(raw.startswith(BOM))

    def offset(mark: Any) -> int:
        return int(starts[min(mark.line, len(starts) - 1)] + mark.column)

    def extent(node: yaml.Node) -> tuple[int, int]:
        """A block's own end mark lies at the next token, past any comments."""
        last = node
        while isinstance(last, yaml.CollectionNode) and not last.flow_style:
            last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
        return offset(node.start_mark), len(raw[: offset(last.end_mark)].rstrip())

    edits, kept = set(), []
    for entry, node in zip(expected["deltas"], pairs(path, root)["deltas"][1].value, strict=True):
        keys = changed.get(entry["id"], {})
        if keys is None:
            edits.add(Edit(*line_bounds(raw, *extent(node)), ""))
            continue
        kept.append({**entry, **keys})
        for key, value in keys.items():
            name, old = pairs(path, node)[key]
            edits.add(Edit(offset(name.end_mark), extent(old)[1], f": {json.dumps(value, ensure_ascii=False)}"))
    result = File(splice(raw, sorted(edits)).encode(), file.mode)
    with suppress(ConfigError):
        if read_document(path, result) == expected | {"deltas": kept or None}:
            return result
    raise ConfigError(
        f"{path}: {', '.join(changed)} must stop naming a file that is now deleted or replaced whole, and this file's "
        "layout or aliases keep that from being done safely. Edit it by hand, then run the command again."
    )


def with_rev(path: str, file: File, rev: str) -> File:
    """`port.yaml` with another pin. Only the 40 digits change."""
    node = read_nodes(path, file)
    for key in ("upstream", "rev"):
        assert isinstance(node, yaml.MappingNode)
        node = pairs(path, node)[key][1]
    assert node is not None
    expected = read_document(path, file)
    expected["upstream"]["rev"] = rev
    # The old id may stand in a comment too, so take the occurrence that changes the value.
    for match in re.finditer(node.value.encode(), file.data):
        moved = File(file.data[: match.start()] + rev.encode() + file.data[match.end() :], file.mode)
        if read_document(path, moved) == expected:
            return moved
    raise ConfigError(
        f"{path}:{node.start_mark.line + 1}: cannot rewrite rev. Save the file as UTF-8, with rev on one line."
    )
