"""The renames that `--prefix` writes, and the words that a rename leaves for a person to judge."""

import re
from collections.abc import Collection, Iterator, Sequence

from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.reconcile.draft import slug
from pstack_sync._core.spec import Spec
from pstack_sync._services.plugins.manifests import name_of
from pstack_sync._text.edits import view
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import escape

_LONGEST_NAME = 64


def checked_prefix(typed: str) -> str:
    """Return the text to put before each name. A hyphen is added unless the prefix ends with one."""
    if not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*-?", typed):
        raise ConfigError(f"--prefix {typed} cannot start a skill's name. Use a-z, 0-9 and single hyphens.")
    return f"{typed.removesuffix('-')}-"


def renames(prefix: str, skills: Sequence[str], older: Sequence[str]) -> Iterator[tuple[str, Entry]]:
    """Yield an id and the keys of a rename for each skill's folder. `older` folders keep their references."""
    for folder in skills:
        name = prefix + (slug(name_of(folder)) if not _is_a_name(name_of(folder)) else name_of(folder))
        if len(name) > _LONGEST_NAME:
            raise ConfigError(f"{name} has over {_LONGEST_NAME} characters, too many for a skill. Shorten --prefix.")
        files = [escape(folder), *[f"!{paths.join(escape(top), '**')}" for top in older]]
        yield f"rename-{name}", {"kind": "rename", "files": files if older else files[0], "to": name}


def _is_a_name(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", text))


def without_the_prefix(spec: Spec, before: Collection[str], after: Collection[str]) -> Iterator[Finding]:
    """Yield a notice for each new skill beside skills that one prefix renames. The paths are the shipped files'."""
    for folder in [
        path.removesuffix("/SKILL.md") for path in after if path.endswith("/SKILL.md") and path not in before
    ]:
        beside = [delta for delta in spec.renames if delta.folder.rpartition("/")[0] == folder.rpartition("/")[0]]
        prefixes = {delta.new_name.removesuffix(name_of(delta.folder)) for delta in beside}
        if (
            len(prefixes) == 1
            and (prefix := prefixes.pop()).endswith("-")
            and folder not in [it.folder for it in beside]
        ):
            name = prefix + slug(name_of(folder))
            entry = {"id": f"rename-{name}", "kind": "rename", "files": escape(folder), "to": name}
            problem = f"This new skill lacks the prefix {prefix}, which the skills beside it have."
            fix = to_yaml({"deltas": [entry | {"reason": beside[0].reason}]})
            yield Finding.of(Code.SKILL, spec.mounted(f"{folder}/SKILL.md"), problem, "This delta adds it.", fix=fix)


def old_names_left(spec: Spec, upstream: Sequence[str], output: Tree) -> Iterator[Finding]:
    """Yield a notice for each file that still has a renamed skill's old name where the word may be a name."""
    for delta in [delta for delta in spec.renames if not delta.inherited]:
        old = name_of(delta.folder)
        # Words that are joined by hyphens stand out with no markup.
        around = (
            (r"(?<![\w/.-])", "") if "-" in old else (r"(?:(?<=\w:)|(?<![\w`*])(?P<mark>`|\*\*))", "(?(mark)(?P=mark))")
        )
        marked = re.compile(rf"{around[0]}{re.escape(old)}{around[1]}(?![\w/-]|\.\w)")
        for place in [spec.mounted(path) or "" for path in delta.files.select(upstream) if old != delta.new_name]:
            text = view(output[place].text() or "") if place in output and is_markdown(place) else ""
            if found := marked.search(text):
                problem = f"{found[0]} may be the skill that is now {delta.new_name}, or only a word."
                line = text.count("\n", 0, found.start()) + 1
                advice = "If it is the skill, edit it and run record."
                yield Finding.of(Code.REFERENCE, place, problem, advice, line=line)
