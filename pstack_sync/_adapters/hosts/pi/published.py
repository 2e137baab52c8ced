"""What Pi loads from a package and npm would leave out of it. An install from git has it all, so these are notices."""

from collections.abc import Iterable

from wcmatch import glob

from pstack_sync._adapters.hosts.package import Package, resolve
from pstack_sync._adapters.hosts.pi.manifest import MANIFEST
from pstack_sync._adapters.hosts.pi.patterns import is_match
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, plural


def note_unpublished(package: Package, loaded: Iterable[str]) -> None:
    listed = package.manifest.get("files")
    if package.bare or not package.manifest or package.manifest.get("private"):
        return
    loaded = sorted(loaded)
    if linked := [path for path in loaded if path in package.real]:
        _note(package, linked, "npm publishes no symlink", "Put the files themselves there.")
    if isinstance(listed, list):
        entries = [entry for entry in (*listed, package.manifest.get("main")) if isinstance(entry, str)]
        if left_out := [path for path in loaded if not _is_listed(path, entries)]:
            _note(package, left_out, "npm publishes only what files lists", "Add their folders to files.")


def _note(package: Package, left_out: list[str], cause: str, step: str) -> None:
    amount = plural(len(left_out), "file")
    message = f"{cause}, so an install from npm lacks {amount} that Pi reads, such as {left_out[0]}. {step}"
    package.note(Code.MANIFEST, MANIFEST, message)


def _is_listed(path: str, entries: list[str]) -> bool:
    """The last entry that matches decides. A folder counts by its plain name, or by a pattern that ends in `*`."""
    for entry in reversed(entries):
        pattern = resolve("", entry.removeprefix("!").lstrip("/")) or "*"
        folders = [it for it in paths.parents(path) if it == pattern or pattern.endswith("*")]
        if any(is_match(it, pattern, glob.DOTGLOB) for it in (path, *folders)):
            return not entry.startswith("!")
    return False
