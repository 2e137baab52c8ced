"""`rename`: another name for a skill, in its folder, its header, and the references to it in its source."""

import re
from copy import copy

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry
from pstack_sync._text.edits import Edit
from pstack_sync._text.markdown import header_bounds
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.globs import Globs, escape

_END = r"(?![\w-]|\.\w)"
# In each pattern, what is matched last is the name.
_IN_ANY_TEXT = (r"(?<![\w.-])skills/NAME" + _END, r"(?<![\w/])/skill:NAME" + _END, r"(?<![\w./-])NAME(?=/SKILL\.md)")
_BESIDE_THE_SKILL = r"\.\./NAME" + _END
_IN_PROSE = (
    r"(?<![^\s`(\"'*\[])(?<!GET |PUT )(?<!POST )/NAME(?!/)" + _END,
    r"(?:`|\*\*)NAME(?=(?:`|\*\*)+ (?:principle )?skill\b)",
    r"\b[Tt]he NAME(?= skill\b)",
    r"\b[Ss]kill:? (?:`|\*\*)NAME(?=`|\*\*)",
    r"\[(?:`|\*\*)?NAME(?=(?:`|\*\*)?\]\([^)\s]*(?<![\w-])NAME/(?:SKILL\.md)?[)#])",
)
# One word may be any word. Words joined by hyphens are a name.
_IF_HYPHENATED = (r"(?<![\w`*])(?:`|\*\*)NAME(?=`|\*\*)", r"(?<![\w/.-])NAME(?= skill\b)", r"[a-z]:NAME" + _END)
_URL = r"\w://\S*\Z"
_NAME_KEY = r"""(?m)^(?:name|"name"|'name')[ \t]*:[ \t]*(.*(?:\n[ \t]+\S.*)*)"""
_SKILLS_KEY = r"(?m)^skills:.*(?:\n[ \t-].*)*"


class Rename(Delta):
    kind = "rename"

    is_prose = True
    is_beside = False
    """The file is in the folder that holds the skill's folder, or below."""
    is_the_skill = False

    def configure(self, entry: Entry, available: Tree) -> None:
        left_alone = [glob for glob in self.files.patterns if glob.startswith("!")]
        folders = Globs(tuple(_folder(glob) for glob in self.files.patterns if glob not in left_alone))
        if len(folders.patterns) != 1 or folders.has_wildcard():
            raise ConfigError(f"{self.where}: files must be the folder of one skill, with no wildcard.")
        self.folder, self.new_name = folders.named()[0], entry["to"]
        self.old_name = self.folder.removesuffix(paths.ROOT).rpartition("/")[2]
        root = paths.root_of(self.folder)
        self._parent, self._skill = next(paths.parents(self.folder), root), paths.join(self.folder, "SKILL.md")
        self._plugin = next(paths.parents(self._parent), root).removesuffix(paths.ROOT).rpartition("/")[2]
        """Claude Code calls a plugin's skill `PLUGIN:NAME`."""
        self._scope = [f"{root}**", *([] if root or self.inherited else [f"{paths.ADDED}**"])]
        self.files, self.is_rule, self.is_fixed = Globs((*self._scope, *left_alone)), True, True
        self._variants: dict[tuple[bool, bool, bool], Rename] = {}

    def must_change(self) -> list[str]:
        return [self._skill]

    def on(self, path: str) -> Delta:
        key = (path.endswith((".md", ".mdc")), paths.within(path, self._parent), path == self._skill)
        if key not in self._variants:
            variant = self._variants[key] = copy(self)
            variant.is_prose, variant.is_beside, variant.is_the_skill = key
            variant.identity = f"{self.digest}-{bytes(key).hex()} {self.id}"
        return self._variants[key]

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None:
            return NOTHING
        own = [self._header_edit(text)] if self.is_the_skill else []
        ends = [end for end in self._references(text) if not any(edit.start <= end <= edit.end for edit in own)]
        edits = sorted([*own, *[Edit(end - len(self.old_name), end, self.new_name) for end in ends]])
        return Effect(len(edits), tuple(edits)) if edits else NOTHING

    def _header_edit(self, text: str) -> Edit:
        # YAML would read a name such as `1` or `no` as something other than text.
        is_plain = re.match(r"(?!(?:true|false|null|yes|no|on|off|y|n)\Z)[a-z]", self.new_name)
        value = self.new_name if is_plain else f'"{self.new_name}"'
        if not (bounds := header_bounds(text)):
            return Edit(0, 0, f"---\nname: {value}\n---\n")
        key = re.compile(_NAME_KEY).search(text, *bounds)
        if key is None:
            return Edit(bounds[0], bounds[0], f"name: {value}\n")
        return Edit(*key.span(1), f" {value}" if text[key.start(1) - 1] == ":" else value)

    def _references(self, text: str) -> set[int]:
        """Return where each reference to the old name ends."""
        if not self.old_name or self.old_name not in text:
            return set()
        name, patterns = re.escape(self.old_name), [*_IN_ANY_TEXT, *([_BESIDE_THE_SKILL] if self.is_beside else ())]
        listed = re.compile(_SKILLS_KEY).search(text, *header_bounds(text) or (0, 0)) if self.is_prose else None
        if self.is_prose:
            patterns += [*_IN_PROSE, *(_IF_HYPHENATED if "-" in self.old_name else ())]
            patterns += [rf"(?<![\w-]){re.escape(self._plugin)}:NAME{_END}"] if self._plugin else []
        found = [match for pattern in patterns for match in re.finditer(pattern.replace("NAME", name), text)]
        found += re.compile(rf"(?<![\w./-]){name}{_END}").finditer(text, *listed.span()) if listed else []
        return {
            match.end() for match in found if not re.compile(_URL).search(text, max(match.end() - 2000, 0), match.end())
        }

    def changed(self, keys: Entry) -> Delta:
        """Take `files` as the files that the delta reaches, and keep the folder among them."""
        if set(self._scope) <= set(keys.get("files", ())):
            keys = {**keys, "files": (escape(self.folder), *[at for at in keys["files"] if at.startswith("!")])}
        return super().changed(keys)

    def with_other_result(self, word: str) -> Entry:
        return {"to": f"{self.new_name}-other"}


def _folder(glob: str) -> str:
    folder = glob.removesuffix("**").removesuffix("SKILL.md")
    return folder if folder.endswith(paths.ROOT) else folder.removesuffix("/")
