"""A package's files as a program sees them that follows its symlinks. None is followed out of the package."""

import os
from typing import NamedTuple

from pstack_sync._values import limits, paths
from pstack_sync._values.files import File, Mode, Tree


class Followed(NamedTuple):
    files: dict[str, File]
    """A link that leads out of the package, or into installed packages, is still a link here."""
    real: dict[str, str]
    """Where each file behind a link really is."""
    dangling: list[str]


def follow_links(files: Tree) -> Followed:
    targets = {path: os.fsdecode(file.data) for path, file in files.items() if file.mode is Mode.LINK}
    found = Followed({path: file for path, file in files.items() if path not in targets}, {}, [])
    pending: list[tuple[str, str, tuple[str, ...]]] = [(link, link, ()) for link in targets]
    for count, (shown, path, through) in enumerate(pending):
        limits.enforce(count, limits.FILES, "files behind symlinks", "The package")
        real = paths.followed(path, targets.get)
        if real is None or paths.is_clutter(real):
            found.files[shown] = files[path]
        elif real in files:
            found.files[shown], found.real[shown] = files[real], real
        elif not (inside := [it for it in files if paths.within(it, real)]):
            found.dangling.append(shown)
        elif real not in through and not paths.within(path, real):  # else it goes round in a circle
            pending += [(paths.join(shown, paths.below(it, real)), it, (*through, real)) for it in inside]
    return found._replace(files=dict(sorted(found.files.items())))
