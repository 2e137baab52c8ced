"""The globs of deltas and allowances, after upstream has moved files or folders."""

from collections.abc import Collection, Mapping, Sequence

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.merge.port import MergeInput
from pstack_sync._core.renames import under_new_name
from pstack_sync._core.render import translate
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.globs import Globs, escape


def renamed_globs(
    globs: Globs, moved: Mapping[str, str], follows: Collection[str], folders: Mapping[str, str]
) -> tuple[str, ...]:
    """Return the patterns with each new name. The files in `follows` are added where a wildcard would lose them."""
    names = {escape(old): escape(new) for old, new in {**folders, **moved}.items()}
    signed = (("!", glob[1:]) if glob.startswith("!") else ("", glob) for glob in globs.patterns)
    now = Globs(tuple(sign + under_new_name(glob, names) for sign, glob in signed))
    return (*now.patterns, *[escape(moved[old]) for old in follows if not now.matches(moved[old])])


def acting_on(spec: Spec, path: str, file: File) -> list[Delta]:
    """Return the delta that excludes a file, or else the deltas that change the file."""
    chain = {delta.id: delta for delta in spec.reaching(path)}
    dropping = [delta for delta in chain.values() if delta.drops_files]
    return dropping[:1] or [chain[step.delta] for step in translate(file, list(chain.values()))[1] if step.changed]


def follow_moved_files(step: MergeInput, folders: Mapping[str, str], staying: Collection[str]) -> MergeInput:
    """Put each delta on the new path of every file that the delta acted on before the step."""
    moved = step.moved
    acted = {path: {delta.id for delta in acting_on(step.before, path, step.old[path])} for path in moved}

    def followed(delta: Delta) -> Delta:
        files = renamed_globs(delta.files, moved, [path for path in moved if delta.id in acted[path]], folders)
        files = _with_renamed_folders(files, step) if delta.drops_files else files
        stays = files == delta.files.patterns or delta.id in staying or delta.inherited
        return delta if stays else delta.changed({"files": files})

    return step._replace(after=step.after.with_deltas(map(followed, step.after.deltas))) if moved else step


def _with_renamed_folders(globs: Sequence[str], step: MergeInput) -> tuple[str, ...]:
    """Let each glob that covers a whole folder follow that folder, in place of the names of the moved files."""
    had, has = ({folder for path in side for folder in paths.parents(path)} for side in (step.old, step.new))
    new_skills = {path.removesuffix("/SKILL.md") for path in step.new.keys() - step.moved.values()}
    renamed = {}
    for was, now in step.moved.items():
        for folder in [folder for folder in paths.parents(was) if folder not in has]:
            new = now.removesuffix(was.removeprefix(folder))
            if f"{escape(folder)}/**" in globs and new != now and new not in had and new not in new_skills:
                renamed[f"{escape(folder)}/**"] = f"{escape(new)}/**"
    named = set(map(escape, Globs(tuple(renamed.values())).select(sorted(step.moved.values()))))
    return tuple(renamed.get(glob, glob) for glob in globs if glob not in named)
