"""A folder of `upstream.paths` that upstream has renamed: its new name, and `port.yaml` with that name."""

import shlex
from collections import Counter
from collections.abc import Collection, Mapping

from pstack_sync._adapters.declarations.rewrite_settings import with_folders, with_mounts
from pstack_sync._adapters.git.history import blob_ids
from pstack_sync._adapters.git.objects import commit_id
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._core.renames import find_renames, under_new_name
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.files import File, Tree

_MOST_CANDIDATES = 20


def renamed_folders(upstream: Upstream, old: Snapshot, rev: str, folders: Collection[str]) -> dict[str, str]:
    """Return the new name of each folder that the new commit lacks. Refuse where the name is not clear."""

    def listed(commit: str) -> dict[str, str]:
        return upstream.history(lambda at: blob_ids(at, commit) if commit_id(at, commit) else {})

    now, was = listed(rev), listed(old.listing.commit)
    found = {}
    for folder in [folder for folder in folders if not any(paths.within(path, folder) for path in now)]:
        files = {path: file for path, file in old.files.items() if paths.within(path, folder)}
        candidates = _candidates(folder, files, {path: blob for path, blob in now.items() if path not in was})
        renames = find_renames(files, upstream.snapshot(rev, candidates).files if candidates else {})
        arrivals = Counter(_folder_of(new, paths.below(path, folder)) for path, new in renames.clear.items())
        clear = [name for name in candidates if 2 * arrivals[name] > len(files)]
        if not clear:
            maybe = [*renames.clear.values(), *[new for others in renames.unclear.values() for new in others]]
            named = [name for name in candidates if any(paths.within(path, name) for path in maybe)]
            raise UpstreamError(f"Upstream has no {folder} at {rev[:7]}. {_advice(folder, named)}")
        found[folder] = clear[0]
    return found


def _candidates(folder: str, files: Tree, added: Mapping[str, str]) -> list[str]:
    """Return the folders that have new files where the old folder had its files. The same bytes count for more."""
    by_name: dict[str, list[str]] = {}
    for path in files:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    scores = Counter[str]()
    for new, blob in added.items():
        for path in by_name.get(new.rpartition("/")[2], ()):
            if candidate := _folder_of(new, paths.below(path, folder)):
                scores[candidate] += 1 + (blob == files[path].blob)
    return [name for name, _ in scores.most_common(_MOST_CANDIDATES)]


def _folder_of(path: str, inside: str) -> str:
    """Return the folder below which `path` is `inside`, or nothing. An entry of `paths` may also be a file."""
    return path.removesuffix(f"/{inside}") if not inside or path.endswith(f"/{inside}") else ""


def _advice(folder: str, candidates: list[str]) -> str:
    if not candidates:
        return "Correct upstream.paths in deltas/port.yaml, or give the new name with --rename OLD=NEW."
    option = shlex.quote(f"{folder}={candidates[0]}")
    return (
        f"Its new name may be {' or '.join(candidates[:3])}. If so, add --rename {option}. "
        "If not, correct upstream.paths in deltas/port.yaml."
    )


def with_new_names(path: str, file: File, spec: Spec, renamed: Mapping[str, str]) -> File:
    """Return `port.yaml` with the new names in `upstream.paths` and in the mounts."""
    folders = tuple(dict.fromkeys(under_new_name(folder, renamed) for folder in spec.pin.paths))
    mounts = dict(_mount(source, target, renamed) for source, target in spec.mounts.items())
    file = file if folders == spec.pin.paths else with_folders(path, file, folders)
    return file if mounts == spec.mounts else with_mounts(path, file, mounts)


def _mount(source: str, target: str, renamed: Mapping[str, str]) -> tuple[str, str]:
    """A target that had the source's name takes the new name too, since a skill's folder must match its header."""
    new, (parent, _, name) = under_new_name(source, renamed), target.rpartition("/")
    return new, paths.join(parent, new.rpartition("/")[2]) if name == source.rpartition("/")[2] else target
