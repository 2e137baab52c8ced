"""Changes to a delta file that disturb nothing else in it. Each is checked by reading the result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import yaml

from pstack_sync._adapters.declarations.document import pairs, read_document
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._text.edits import Edit
from pstack_sync._text.yaml_text import YamlText
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File


def with_entries_changed(
    path: str, file: File, section: str, changed: Mapping[int, Entry | None], added: Mapping[int, Sequence[Entry]]
) -> File:
    """The file with some entries of a list changed, and new ones after some, by index.

    A change gives new values for some keys. None takes away a key, or the whole entry.
    """
    before = read_document(path, file)
    changed = {index: keys and _lists_kept(before[section][index], keys) for index, keys in changed.items()}
    wanted: list[Entry] = []
    for index, entry in enumerate(before[section]):
        if (keys := changed.get(index, {})) is not None:
            wanted.append({key: value for key, value in {**entry, **keys}.items() if value is not None})
        wanted += added.get(index, ())

    def listed(text: YamlText) -> Any:
        return pairs(path, text.root)[section][1]

    def lengthened(text: YamlText) -> Iterator[Edit]:
        return (text.inserting(listed(text), index, entries) for index, entries in added.items() if entries)

    def amended(text: YamlText) -> Iterator[Edit]:
        now = {index + sum(len(added[at]) for at in added if at < index): keys for index, keys in changed.items()}
        yield from text.removing(listed(text), {index for index, keys in now.items() if keys is None})
        for index, keys in now.items():
            yield from rekeyed(path, text, listed(text).value[index], keys or {})

    def edited(text: YamlText) -> bytes:
        if any(added.values()):
            data = text.edited(lengthened(text))
            longer = [it for index, entry in enumerate(before[section]) for it in (entry, *added.get(index, ()))]
            if read_document(path, File(data)).get(section) != longer:  # an alias has led it to another place
                return data
            text = YamlText(data)
        return text.edited(amended(text))

    def is_right(after: Any) -> bool:
        return bool(after | {section: after.get(section) or []} == before | {section: wanted})

    nodes = listed(YamlText(file.data)).value
    ranges = [(nodes[index].start_mark.index, nodes[index].end_mark.index) for index in {*changed, *added}]
    names = ", ".join(before[section][at].get("id") or before[section][at]["text"] for at in {**changed, **added})
    return checked(path, file, edited, is_right, lambda at: any(a <= at < b for a, b in ranges), f"rewrite {names}")


def _lists_kept(entry: Entry, keys: Entry) -> Entry:
    return {key: [it] if isinstance(entry.get(key), list) and isinstance(it, str) else it for key, it in keys.items()}


def rekeyed(path: str, text: YamlText, mapping: yaml.MappingNode, keys: Entry) -> Iterator[Edit]:
    """A new key takes the line of one that goes."""
    held = pairs(path, mapping)
    going = [key for key in held if keys.get(key, "") is None]
    coming = [key for key, value in keys.items() if key not in held and value is not None]
    for old, new in zip(going, coming, strict=False):
        yield text.renaming(held[old][0], new)
        yield from text.replacing(*held[old], keys[new])
    for key in held.keys() & keys.keys() - set(going):
        yield from text.replacing(*held[key], keys[key])
    yield from text.removing(
        mapping, {at for at, it in enumerate(mapping.value) if it[0].value in going[len(coming) :]}
    )
    if coming[len(going) :]:
        yield text.adding(mapping, [(key, keys[key]) for key in coming[len(going) :]])


def checked(
    path: str,
    file: File,
    edited: Callable[[YamlText], bytes],
    is_right: Callable[[Any], bool],
    affected: Callable[[int], bool],
    what: str,
) -> File:
    """Aliases are written out only if the edits need that."""
    text = YamlText(file.data)
    for _ in range(2):
        with suppress(ConfigError, yaml.YAMLError):
            if is_right(read_document(path, result := File(edited(text), file.mode))):
                return result
        text = YamlText(text.inlined(affected))
    raise ConfigError(f"{path}: cannot safely {what} in this file's layout. Do that by hand, and run it again.")
