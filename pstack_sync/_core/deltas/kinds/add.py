"""`add`: Pi-only files, copied from `deltas/` or kept by hand in the output."""

import re
from copy import copy

from pstack_sync._core.deltas.delta import Delta, Entry, Facts
from pstack_sync._text.edits import view
from pstack_sync._text.frontmatter import is_true, text_value
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.globs import Globs

# `${{ ... }}` belongs to GitHub Actions.
_PLACEHOLDER = re.compile(r"(?<!\$)\{\{ *([\w./-]+) *\}\}")


class Add(Delta):
    kind = "add"
    adds_files = True

    def configure(self, entry: Entry, available: Tree) -> None:
        self.path = entry["path"]
        self.template = "template" in entry and entry["template"]
        self.beside = Globs(tuple(entry.get("beside", ())))
        if "if_true" in entry and "beside" not in entry:
            raise ConfigError(f"{self.where}: if_true needs beside.")
        if "from" in entry:
            self.top, self.copied = self.source(available)
        elif self.template or "beside" in entry:
            raise ConfigError(f"{self.where}: {'a template' if self.template else 'beside'} needs from.")
        else:
            self.kept = Globs((self.path,))

    def targets(self) -> dict[str, str]:
        return {} if self.beside.patterns else self._copies()

    def targets_beside(self, path: str, file: File) -> dict[str, str]:
        key = self.entry.get("if_true")
        if not self.beside.matches(path) or (key and not is_true(text_value(view(file.text() or ""), key))):
            return {}
        return {paths.join(path.rpartition("/")[0], at): source for at, source in self._copies().items()}

    def _copies(self) -> dict[str, str]:
        """Return the added paths. A file that is added at `.` keeps its name, as a mounted file does."""
        return {
            paths.join(self.path, paths.below(source, self.top)) or source.rpartition("/")[2]: source
            for source in self.copied
        }

    def holding(self, top: str, files: Tree) -> Delta:
        if not self.kept.patterns:
            return self
        held = copy(self)
        held.copied = {path: file for path, file in files.items() if self.kept.matches(paths.below(path, top))}
        held.top, held.path, held.kept = top, "", Globs()
        held.seal()
        return held

    def content(self, source: str, facts: Facts) -> File:
        file = super().content(source, facts)
        text = file.text()
        if not self.template or text is None:
            return file
        known = facts()

        def fill(match: re.Match[str]) -> str:
            if match[1] not in known:
                raise ConfigError(
                    f"{self.where}: {source} asks for {match[1]}. Use one of: {', '.join(sorted(known))}."
                )
            return known[match[1]]

        return File(_PLACEHOLDER.sub(fill, text).encode(), file.mode)

    def with_anchor(self, text: str) -> Entry | None:
        if self.beside.patterns:
            return {"beside": text}
        return None if self.copied else {"path": text}
