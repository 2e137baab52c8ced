"""The files that Pi takes for skills, found as its `collectSkillEntries` finds them."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from pathspec import GitIgnoreSpec

from pstack_sync._adapters.hosts.package import Package
from pstack_sync._core.piisms import readable
from pstack_sync._values import paths
from pstack_sync._values.findings import Code

_IGNORE_FILES = (".gitignore", ".ignore", ".fdignore")
# A skill in such a place was put there to be passed over.
_ASIDE = re.compile(r"/\.|/(?:assets|evals|examples?|fixtures|references?|templates?|tests?)/")

_Rules = list[tuple[str, str]]
"""Each pattern from the top of the walk, with the file that it is in."""


def skill_files(package: Package) -> list[str]:
    """In Pi's order. Each `SKILL.md` that it passes over without a word is reported."""
    walk, members = _Walk(package), set(package.members("skills"))
    tops = package.declared.get("skills", [])
    found = [path for top in tops for path in ([top] if top in package.files else walk.visit(top, top, []))]
    for path, (top, cause) in walk.hidden.items():
        if path in members and path not in found:
            report = package.note if _ASIDE.search(f"/{paths.below(path, top)}") else package.fault
            report(Code.SKILL, path, f"This skill is not loaded, with no warning: {cause}.")
    for path in walk.links:
        if path in package.dangling:
            package.fault(Code.SKILL, path, "This symlink leads nowhere. Pi skips it with no warning.")
        else:
            package.note(Code.UNCHECKED, path, "This symlink leads out of the package, and was not followed.")
    first: dict[str, str] = {}
    for path in found:
        if path in members and path.endswith(".md") and package.files[path].mode.regular:
            first.setdefault(package.real.get(path, path), path)
    return list(first.values())


class _Walk:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._children: dict[str, list[str]] = {}
        for path in sorted({*package.files, *package.folders, *package.dangling} - {""}):
            self._children.setdefault(posixpath.dirname(path), []).append(path)
        self.hidden: dict[str, tuple[str, str]] = {}
        """Each skill that was passed over, with the top of that walk and the cause."""
        self.links: dict[str, None] = {}

    def visit(self, folder: str, top: str, rules: _Rules) -> Iterator[str]:
        package, own = self._package, paths.join(folder, "SKILL.md")
        rules = [*rules, *self._rules(folder, top)]
        ignored = _Ignored(rules, top)
        if own in package.files and package.files[own].mode.regular and not ignored.by(own):
            self._hide(folder, top, f"Pi looks no further than {own}")
            yield own
            return
        for path in self._children.get(folder, ()):
            is_folder, name = path in package.folders, posixpath.basename(path)
            if name.startswith("."):
                self._hide(path, top, "Pi skips dot-folders")
            elif by := ignored.by(f"{path}/" if is_folder else path):
                self._hide(path, top, f"{by} hides it")
            elif is_folder:
                yield from self.visit(path, top, rules)
            elif path in package.dangling or not package.files[path].mode.regular:
                self.links |= dict.fromkeys([path] * (folder == top or name == "SKILL.md" or "." not in name))
            elif folder == top:
                yield path

    def _hide(self, path: str, top: str, cause: str) -> None:
        if posixpath.basename(path) == "SKILL.md":
            self.hidden.setdefault(path, (top, cause))
        for child in self._children.get(path, ()):
            self._hide(child, top, cause)

    def _rules(self, folder: str, top: str) -> Iterator[tuple[str, str]]:
        """Unlike git, Pi ties a pattern to its own folder unless that is the top, where it unties all."""
        for at in [paths.join(folder, name) for name in _IGNORE_FILES]:
            text = readable(self._package.files[at]) if at in self._package.files else None
            for line in (text or "").split("\n"):
                if line.strip() and not line.strip().startswith("#"):
                    pattern = paths.join(paths.below(folder, top), line.removeprefix("!").removeprefix("/"))
                    yield "!" * line.startswith("!") + pattern.lower(), at


class _Ignored:
    def __init__(self, rules: _Rules, top: str) -> None:
        self._top, self._specs = top, []
        for pattern, at in rules:
            with suppress(ValueError):  # Pi passes over a pattern that it cannot read
                self._specs.append((GitIgnoreSpec.from_lines([pattern.removeprefix("!")]), pattern[0] != "!" and at))

    def by(self, path: str) -> str | None:
        """The file whose rule is the last to match, in any case."""
        inside = paths.below(path, self._top).lower()
        return next((at or None for spec, at in reversed(self._specs) if spec.match_file(inside)), None)
