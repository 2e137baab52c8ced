"""`add`: Pi-only files, copied from `deltas/` or kept by hand in the output."""

import re
from collections.abc import Callable, Mapping

from pstack_sync.deltas.base import Delta, Entry
from pstack_sync.values import paths
from pstack_sync.values.errors import ConfigError
from pstack_sync.values.files import File, Tree
from pstack_sync.values.globs import Globs

# `${{ ... }}` belongs to GitHub Actions.
_PLACEHOLDER = re.compile(r"(?<!\$)\{\{ *([\w./-]+) *\}\}")

Facts = Callable[[], Mapping[str, str]]


class Add(Delta):
    kind = "add"

    def configure(self, entry: Entry, available: Tree) -> None:
        self.path: str = entry["path"]
        self.template: bool = "template" in entry and entry["template"]
        self.kept = Globs()
        if "from" in entry:
            self.top, self.sources = self.source(available)
        elif self.template:
            raise ConfigError(f"{self.where}: a template needs from.")
        else:
            self.kept = Globs((self.path,))

    def targets(self) -> dict[str, str]:
        """Each output path, with its source."""
        return {paths.join(self.path, paths.below(source, self.top)): source for source in self.sources}

    def content(self, source: str, facts: Facts) -> File:
        file = self.sources[source]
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
