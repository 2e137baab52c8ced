"""The Markdown files of a package to which something leads the model."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from pstack_sync._adapters.hosts.package import Package, resolve
from pstack_sync._core.piisms import readable
from pstack_sync._text.markdown import is_markdown
from pstack_sync._values import paths

_WORD = re.compile(r"[\w%.-]+")
_PATH = re.compile(r"\]\(<?([^)#>\s]+)|(?<![\w./-])(\.\./[\w./-]+)")


def home_of(package: Package, path: str) -> str | None:
    """Return the folder of the skill that holds a file."""
    return next(
        (folder for folder in (*paths.parents(path), "") if paths.join(folder, "SKILL.md") in package.files), None
    )


def reached_files(package: Package, loaded: Iterable[str]) -> frozenset[str]:
    by_home: dict[str | None, list[str]] = {}
    for path in filter(is_markdown, package.files):
        by_home.setdefault(home_of(package, path), []).append(path)
    found = set(pending := [path for path in loaded if is_markdown(path)])
    for path in pending:
        home = home_of(package, path)
        new = set(_led_to(package, path, home, [] if home is None else by_home[home])) - found
        found |= new
        pending += new
    return frozenset(found)


def _led_to(package: Package, path: str, home: str | None, beside: list[str]) -> Iterator[str]:
    """Yield the files that a text leads to.

    A skill's own file needs only its name or folder; others need a link or `../`.
    """
    text = readable(package.files[path]) or ""
    words = {unquote(word).rstrip(".") for word in _WORD.findall(text.lower())}
    for other in beside:
        folder, name = posixpath.split(paths.below(other, home or ""))
        if name.lower() in words or (folder and re.search(rf"(?<![\w-]){re.escape(folder)}/(?![\w.-])", text)):
            yield other
    for link, upward in _PATH.findall(text):
        for start in (posixpath.dirname(path), home or ""):
            if is_markdown(target := resolve(start, unquote(link or upward.rstrip(".")))) and target in package.files:
                yield target
