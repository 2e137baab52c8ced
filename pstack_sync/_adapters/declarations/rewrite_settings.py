"""Changes to `port.yaml` that disturb nothing else in it. Each is checked by reading the result."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import yaml

from pstack_sync._adapters.declarations.document import pairs, read_document, read_nodes
from pstack_sync._adapters.declarations.rewrite import checked, rekeyed
from pstack_sync._adapters.declarations.settings import mount_source, relative
from pstack_sync._text.edits import Edit
from pstack_sync._text.yaml_text import YamlText
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File


def _giving(path: str, file: File, edits: Callable[[YamlText], Iterator[Edit]], expected: Any, what: str) -> File:
    return checked(path, file, lambda text: text.edited(edits(text)), lambda it: it == expected, lambda _: True, what)


def with_mounts(path: str, file: File, mounts: Mapping[str, str]) -> File:
    """`port.yaml` with exactly these mounts. Those that it has already keep their lines."""
    before = read_document(path, file)
    if not before.get("mount") or not mounts:
        keys = {"mount": {source: target or "." for source, target in mounts.items()} or None}
        expected = {key: value for key, value in (before | keys).items() if value is not None or key != "mount"}
        return _giving(path, file, lambda text: rekeyed(path, text, text.root, keys), expected, "rewrite mount")
    typed = {mount_source(source, path): source for source in before["mount"]}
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
                yield from text.replacing(name, value, wanted[source])
        yield text.adding(mapping, [pair for pair in wanted.items() if pair[0] not in before["mount"]])

    what = f"mount {', '.join(f'{source} at {mounts[source]}' for source in mounts if source not in same)}"
    return _giving(path, file, edits, before | {"mount": wanted}, what)


def with_drop(path: str, file: File, ids: Sequence[str]) -> File:
    """`port.yaml` with exactly these under `extends.drop`. The ids that stay keep their lines and comments."""
    before = read_document(path, file)
    had = before["extends"].get("drop")

    def edits(text: YamlText) -> Iterator[Edit]:
        extends: Any = pairs(path, text.root)["extends"][1]
        if had and isinstance(had, list) and had == ids[: len(had)]:
            listed: Any = pairs(path, extends)["drop"][1]
            return iter([text.inserting(listed, len(had) - 1, ids[len(had) :])] if ids[len(had) :] else ())
        return rekeyed(path, text, extends, {"drop": list(ids) or None})

    rest = {key: value for key, value in before["extends"].items() if key != "drop"}
    expected = before | {"extends": rest | ({"drop": list(ids)} if ids else {})}
    return _giving(path, file, edits, expected, f"make extends.drop [{', '.join(ids)}]")


def with_folders(path: str, file: File, folders: Sequence[str]) -> File:
    """`port.yaml` with exactly these under `upstream.paths`."""
    before = read_document(path, file)

    def edits(text: YamlText) -> Iterator[Edit]:
        upstream: Any = pairs(path, text.root)["upstream"][1]
        return rekeyed(path, text, upstream, {"paths": list(folders)})

    expected = before | {"upstream": before["upstream"] | {"paths": list(folders)}}
    return _giving(path, file, edits, expected, f"make upstream.paths [{', '.join(folders)}]")


def with_rev(path: str, file: File, rev: str) -> File:
    """`port.yaml` with another pin. Only the 40 digits change."""
    node, expected = read_nodes(path, file), read_document(path, file)
    followed = "extends" if "extends" in expected else "upstream"
    for key in (followed, "rev"):
        assert isinstance(node, yaml.MappingNode)
        node = pairs(path, node)[key][1]
    assert node is not None
    expected[followed]["rev"] = rev
    # The old id may stand in a comment too, so take the occurrence that changes the value.
    for match in re.finditer(node.value.encode(), file.data):
        moved = File(file.data[: match.start()] + rev.encode() + file.data[match.end() :], file.mode)
        if read_document(path, moved) == expected:
            return moved
    raise ConfigError(
        f"{path}:{node.start_mark.line + 1}: cannot rewrite rev. Save the file as UTF-8, with rev on one line."
    )
