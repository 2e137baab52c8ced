"""Changes to the maintainer's files that disturb nothing else in them. Each is checked by reading the result."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import yaml

from pstack_sync._adapters.declarations.document import pairs, read_document, read_nodes
from pstack_sync._adapters.declarations.settings import relative
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._text.edits import Edit
from pstack_sync._text.yaml_text import YamlText
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File


def with_deltas_changed(path: str, file: File, changed: Mapping[str, Entry | None]) -> File:
    """The file with new values for some keys of some deltas, by id. None deletes a delta."""
    before = read_document(path, file)
    changes = [changed.get(entry["id"], {}) for entry in before["deltas"]]
    kept = [{**entry, **keys} for entry, keys in zip(before["deltas"], changes, strict=True) if keys is not None]

    def edits(text: YamlText) -> Iterator[Edit]:
        listed = pairs(path, text.root)["deltas"][1]
        assert isinstance(listed, yaml.SequenceNode)
        yield from text.removing(listed, {index for index, keys in enumerate(changes) if keys is None})
        for node, keys in zip(listed.value, changes, strict=True):
            yield from (text.replacing(*pairs(path, node)[key], value) for key, value in (keys or {}).items())

    def is_right(after: Any) -> bool:
        return bool(after | {"deltas": after.get("deltas") or []} == before | {"deltas": kept})

    nodes = pairs(path, YamlText(file.data).root)["deltas"][1].value
    ranges = [(it.start_mark.index, it.end_mark.index) for it, keys in zip(nodes, changes, strict=True) if keys != {}]
    what = f"change or delete {', '.join(changed)}"
    return _checked(path, file, edits, is_right, lambda at: any(start <= at < end for start, end in ranges), what)


def with_mounts(path: str, file: File, mounts: Mapping[str, str]) -> File:
    """`port.yaml` with exactly these mounts. Those that it has already keep their lines."""
    before = read_document(path, file)
    typed = {relative(source, path): source for source in before["mount"]}
    same = {source for source in typed if relative(before["mount"][typed[source]], path) == mounts.get(source)}
    wanted = {
        typed.get(source, source): before["mount"][typed[source]] if source in same else target or "."
        for source, target in mounts.items()
    }

    def edits(text: YamlText) -> Iterator[Edit]:
        mapping = pairs(path, text.root)["mount"][1]
        assert isinstance(mapping, yaml.MappingNode)
        gone = {index for index, (name, _) in enumerate(mapping.value) if name.value in before["mount"].keys() - wanted}
        yield from text.removing(mapping, gone)
        for source, (name, value) in pairs(path, mapping).items():
            if wanted.get(source, value.value) != value.value:
                yield text.replacing(name, value, wanted[source])
        yield text.adding(mapping, [pair for pair in wanted.items() if pair[0] not in before["mount"]])

    what = f"mount {', '.join(f'{source} at {mounts[source]}' for source in mounts if source not in same)}"
    return _checked(path, file, edits, lambda after: after == before | {"mount": wanted}, lambda _: True, what)


def _checked(
    path: str,
    file: File,
    edits: Callable[[YamlText], Iterator[Edit]],
    is_right: Callable[[Any], bool],
    affected: Callable[[int], bool],
    what: str,
) -> File:
    """Aliases are written out only if the edits need that."""
    text = YamlText(file.data)
    for _ in range(2):
        with suppress(ConfigError):
            if is_right(read_document(path, result := File(text.edited(edits(text)), file.mode))):
                return result
        text = YamlText(text.inlined(affected))
    raise ConfigError(f"{path}: cannot safely {what} in this file's layout. Do that by hand, and run it again.")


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
