"""New YAML for the maintainer's files."""

from collections.abc import Sequence
from contextlib import suppress

from pstack_sync._adapters.declarations.document import read_document
from pstack_sync._adapters.declarations.rewrite import with_entries_changed
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._text import yaml_nodes
from pstack_sync._text.yaml_text import YamlText
from pstack_sync._text.yaml_values import to_yaml
from pstack_sync._values.errors import ConfigError, LimitError, PortError
from pstack_sync._values.files import File, Reader, Writes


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


def delta_ids(path: str, file: File) -> list[str]:
    """In the file's order, which is not that in which they apply if one takes the place of the base's."""
    return [entry["id"] for entry in read_document(path, file)["deltas"]]


def append_deltas(path: str, file: File, entries: Sequence[Entry]) -> File | None:
    """The file with these deltas after its own, or None if its layout or size allows no more."""
    with suppress(PortError):
        before = read_document(path, file)
        if held := before.get("deltas"):
            return with_entries_changed(path, file, "deltas", {}, {len(held) - 1: entries})
        text = YamlText(file.data)
        rest = (
            text.edited(text.removing(text.root, {list(before).index("deltas")})) if "deltas" in before else file.data
        )
        added = "\n" * (rest[-1:] not in (b"", b"\n")) + topic_text(entries)
        longer = File(rest + added.replace("\n", "\r\n" if b"\r\n" in rest else "\n").encode(), file.mode)
        return longer if read_document(path, longer) == before | {"deltas": list(entries)} else None
    return None


def appended(disk: Reader, path: str, entries: Sequence[Entry], exactly: bool) -> Writes:
    """Without `exactly`, what one file cannot hold goes into others that are read next."""
    file = disk.read(path)
    try:
        if file is None:
            files = topic_files(path.rpartition(".")[0], entries)
            return {path: next(iter(files.values()))} if len(files) == 1 else files
        if longer := append_deltas(path, file, entries):
            return {path: longer}
        if exactly:
            raise ConfigError(f"{path} cannot take more deltas in its layout, or at its size. Name another with --to.")
        return topic_files(f"{path.rpartition('.')[0]}_recorded", entries)
    except UnicodeEncodeError:
        raise ConfigError("A file's name or the reason is not UTF-8, so YAML cannot hold it. Rename it.") from None
