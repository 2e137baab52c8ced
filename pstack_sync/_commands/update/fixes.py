"""Answers to propose for an update's questions, as YAML to paste."""

from collections.abc import Mapping, Sequence
from typing import Any

from pstack_sync._adapters.declarations.revisions import entry_of
from pstack_sync._adapters.declarations.write import topic_text
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import HOST_WORDS, WHY
from pstack_sync._core.derive.draft import files_key
from pstack_sync._text.yaml_values import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.findings import Finding
from pstack_sync._values.globs import escape


def for_delta(delta: Delta, rewritten: Sequence[Delta]) -> str:
    """The deltas that a merge would put in the place of this one."""
    if not rewritten:
        return f"# Delete {delta.id} at {delta.place}, unless upstream's new text needs a rule in its place."
    return f"# In place of {delta.id} at {delta.place}:\n{_listed([entry_of(it) for it in rewritten])}"


def for_homeless(sides: Sides, finding: Finding, moved: Mapping[str, str], mount: bool = False) -> str:
    """For the files of one `unmapped` finding. Without `mount`, new files get an exclusion to paste."""
    files = finding.detail.split("\n") if finding.detail else [finding.path or ""]
    top, origins = files[0], {new: old for old, new in moved.items()}
    while not all(paths.within(path, top) for path in files):
        top = top.rpartition("/")[0]
    whole = not any(paths.within(path, top) and sides.spec.mounted(path) for path in sides.new_files)
    places = {path: item.path for path in files if (item := sides.shipped_before.get(origins.get(path, "")))}
    if not places and not mount:
        return _to_exclude(top, f"{escape(top)}/**" if whole and len(files) > 1 else files_key(files))
    # A folder that moved whole gets one mount, so that new files follow it.
    homes = {place.removesuffix(paths.below(path, top)).rstrip("/") for path, place in places.items()}
    home = homes.pop() if homes else _place_for(sides, top)
    if whole and all(paths.join(home, paths.below(path, top)) == place for path, place in places.items()):
        mounts = {top: home or "."}
    else:
        mounts = {path: places.get(path) or _place_for(sides, path) for path in files}
    return mounts_to_paste(mounts, "to keep its place" if places else "unless you exclude it")


def _place_for(sides: Sides, source: str) -> str:
    """Where a folder of its name is mounted, or else beside its neighbours."""
    folder, _, name = source.rpartition("/")
    mounts = [(*it.rpartition("/"), target) for it, target in sides.spec.mounts.items()]
    if any(paths.within(path, source) and path != source for path in sides.new_files):
        for target in [target for _, _, other, target in mounts if other == name]:
            return target
    beside = next((target.rpartition("/")[0] for parent, _, _, target in mounts if parent == folder), "")
    return paths.join(beside, name)


def mounts_to_paste(mounts: Mapping[str, str], why: str) -> str:
    lines = "".join(f"\n  {line}" for line in to_yaml(mounts).splitlines())
    return f"# Under mount: in deltas/port.yaml, {why}:{lines}"


def _to_exclude(name: str, files: str | list[str]) -> str:
    entry = {"id": f"without {name}", "kind": "exclude", "files": files, "reason": WHY}
    return f"# Mount it in deltas/port.yaml, or add under deltas:\n{_listed([entry])}"


def for_piism(upstream: str, text: str, rule: str) -> str:
    keys = {"kind": "replace", "files": escape(upstream), "find": text, "with": HOST_WORDS, "reason": WHY}
    entry = {"id": " ".join(f"{rule} {text} in {upstream}".split())} | keys
    return f"# Add under deltas:, or allow it if it is right as it stands:\n{_listed([entry])}"


def _listed(entries: list[dict[str, Any]]) -> str:
    return topic_text(entries).partition("\n")[2].rstrip("\n")
