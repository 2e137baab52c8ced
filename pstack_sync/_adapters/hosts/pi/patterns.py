"""The entries of a manifest's list, as `expandPackageGlob` and `applyPatterns` in Pi's package manager read them."""

import posixpath
from collections.abc import Sequence

from wcmatch import glob
from wcmatch._wcparse import PatternLimitException

from pstack_sync._adapters.hosts.package import Package, resolve
from pstack_sync._values import paths
from pstack_sync._values.errors import LimitError

_OVERRIDES = ("!", "+", "-")


def is_match(path: str, pattern: str, flags: int = 0) -> bool:
    try:
        return glob.globmatch(path, pattern, flags=glob.BRACE | glob.EXTGLOB | glob.GLOBSTAR | glob.FORCEUNIX | flags)
    except PatternLimitException:
        raise LimitError(f"The braces of {pattern} in package.json give too many patterns. Use fewer.") from None


def is_override(entry: str) -> bool:
    return entry.startswith(_OVERRIDES)


def expanded(package: Package, entry: str) -> list[str]:
    """Braces count only beside a `*` or a `?`, and no wildcard leads into a dot-folder or through a symlink."""
    path = resolve("", entry)
    if "*" not in entry and "?" not in entry:
        return [path] if package.has(path) else []
    among = package.folders if entry.endswith("/") else {*package.files, *package.folders}
    shown = {it: f"{it}/" if it in package.folders else it for it in among if "/." not in f"/{it}"}
    found = [it for it in shown if (is_match(shown[it], path) if it else path == "**")]
    links = tuple(f"{link}/" for link in package.links if not paths.within(path, link))
    return sorted(it for it in found if not (shown[it] if entry.endswith("/") else it).startswith(links))


class Overrides:
    """They only choose among what the other entries found. Whatever their order, `+` beats `!` and `-` beats both."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.entries = [entry for entry in entries if is_override(entry)]

    def matches(self, path: str) -> bool:
        """Whether the file is left out."""
        signs = {entry[0] for entry in self.entries if names(entry, path)}
        return "-" in signs or signs == {"!"}


def names(override: str, path: str) -> bool:
    """A skill also goes by its folder, and after `!` each goes by its last name too."""
    spellings = [path, *[posixpath.dirname(path)] * (posixpath.basename(path) == "SKILL.md")]
    if override[0] != "!":
        return override[1:].removeprefix("./") in spellings
    return any(is_match(it, override[1:]) for whole in spellings for it in (whole, posixpath.basename(whole)))
