"""The deltas that say which files a hand-made port leaves out, and which are its own."""

from collections.abc import Collection, Iterable

from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._core.derive.draft import Draft, short_name
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import likeness
from pstack_sync._values.files import File, Tree
from pstack_sync._values.globs import covering


def declare_exclusions(spec: Spec, upstream: Tree, excluded: Collection[str], port: Tree, draft: Draft) -> None:
    def closeness(path: str, here: str) -> tuple[bool, float]:
        return upstream[path].data == port[here].data, likeness(upstream[path].text() or "", port[here].text() or "")

    unmounted, origins = [], dict[str, str]()
    for path in sorted(upstream.keys() - set(excluded)):
        here = spec.mounted(path)
        if here is None:
            unmounted.append(path)
        elif here in port and _can_become(upstream[path], port[here]):
            rival = origins.get(here)
            origins[here] = rival if rival and closeness(rival, here) >= closeness(path, here) else path
    shipped = set(origins.values())
    dropped = upstream.keys() - {*excluded, *unmounted, *shipped}
    # A whole vendored folder is never excluded at a stroke, so that a new part of it is still a question.
    unmounted_globs = covering(unmounted, {*shipped, *dropped, *[f"{folder}/" for folder in spec.pin.paths]})
    for name, globs, why in (
        ("not-mounted", unmounted_globs, "The port has no folder for these."),
        ("left-out", covering(dropped, {*shipped, *[f"{source}/" for source in spec.mounts]}), "The port lacks these."),
    ):
        if globs:
            draft.declare(name, {"kind": "exclude", "files": globs}, f"{UNREVIEWED} {why}")


def _can_become(upstream: File, found: File) -> bool:
    """No delta edits a symlink or makes one."""
    return upstream == found or (upstream.mode.regular and found.mode.regular)


def ignore_globs(spec: Spec, port: Tree, untracked: Collection[str]) -> list[str]:
    """For what git ignores in the port's folders. A folder in `untracked` ends in a slash."""
    skipped = [path for path in untracked if path not in port and spec.claims(path.removesuffix("/"))]
    globs = covering(skipped, {*port, *[f"{top}/" for top in spec.owned()]})
    return [f"{glob}**" if glob.endswith("/") else glob for glob in globs]


def declare_own_files(spec: Spec, shipped: Collection[str], port: Iterable[str], draft: Draft) -> None:
    own = [path for path in port if path not in shipped and spec.owns(path) and not spec.keeps(path)]
    for glob in covering(own, {*shipped, *[f"{top}/" for top in spec.owned()]}):
        why = f"{UNREVIEWED} The port has this, and upstream does not."
        draft.declare(f"own-{short_name(glob.removesuffix('/**'))}", {"kind": "add", "path": glob}, why)
