"""The ids and the file of new deltas. By default both come from the edited files, so that branches do not collide."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pstack_sync._adapters.declarations import is_topic
from pstack_sync._core.derive.draft import Draft, short_name, slug
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, refuse_unknown
from pstack_sync._values.files import Reader

PURPOSES = ("host", "policy")


class Naming(NamedTuple):
    """What the maintainer asked for."""

    purpose: str | None = None
    id: str | None = None
    to: str | None = None
    """A delta file, by its path from the port's root."""


def naming_from(purpose: str | None, delta_id: str | None, to: str | None) -> Naming:
    if purpose is not None:
        refuse_unknown("--purpose", purpose, PURPOSES)
    if delta_id is not None and not re.fullmatch(r"\S+( \S+)*", delta_id):
        raise ConfigError("--id must be one line of text, with no space at either end.")
    if to is not None:
        name = to.removeprefix("./").removeprefix(f"{paths.DELTAS}/")
        if not is_topic(path := f"{paths.DELTAS}/{name}") or not paths.is_safe(path):
            raise ConfigError(f"--to {to} is no delta file. Name a .yaml file directly in deltas/, but not port.yaml.")
        to = path
    return Naming(purpose, delta_id, to)


def taken_sources(disk: Reader, spec: Spec) -> list[str]:
    """Where a new source cannot go: the files under `deltas/`, and the folders there that are copied whole."""
    return [*disk.walk(paths.DELTAS, paths.is_clutter), *[add.top for add in spec.adds() if add.sources]]


class NamedDraft(Draft):
    """An id that another file's edit could get too ends in a mark of the first edited path."""

    def __init__(
        self, reason: str, naming: Naming, edited: Sequence[str], disk: Reader, spec: Spec, rendered: Rendered
    ) -> None:
        ids = [delta.id for delta in spec.deltas]
        if naming.id in ids:
            raise ConfigError(f"--id {naming.id} is already used at {spec.delta(naming.id).place}. Choose another.")
        super().__init__(reason, [*ids, *spec.dropped()], taken_sources(disk, spec), naming.purpose)
        self._asked, first = naming.id, min(edited, default="")
        self._mark = hashlib.sha256(os.fsencode(first)).hexdigest()[:4]
        self._label = f"{slug(short_name(first))}-{self._mark}"
        self._upstream = [item.upstream for path in edited if (item := rendered.files.get(path)) and item.upstream]
        used = Counter(slug(short_name(path)) for path in rendered.by_upstream())
        own = {slug(short_name(path)) for path in self._upstream}
        self._distinct = {name for name in own if used[name] == 1 and not re.search(r"-\d+$|^$", name)}

    def id_for(self, name: str, kind: str) -> str:
        stem = slug(name) or kind
        is_own = stem.removeprefix("without-").removesuffix("-override") in self._distinct
        return self.free_id(self._asked or (stem if is_own else f"{stem}-{self._mark}"))

    def topic(self, spec: Spec) -> str:
        """New deltas edit what the others left, so their file is read after all that reach these files."""
        last = max((it.place.file for it in spec.own() if any(map(it.files.matches, self._upstream))), default="")
        stems = ("deltas/99-", last.rpartition("recorded")[0], f"{last.rpartition('.')[0]}_")
        names = (f"{stem}recorded_{number:02}-{self._label}.yaml" for stem in stems if stem for number in range(1, 100))
        return next(name for name in names if name >= last)
