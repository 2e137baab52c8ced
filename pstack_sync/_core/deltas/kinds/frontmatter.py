"""`frontmatter`: keys of a file's YAML header. What is not named keeps its bytes."""

from itertools import accumulate, pairwise

import yaml

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry, Misfit
from pstack_sync._text import yaml_nodes
from pstack_sync._text.edits import Edit
from pstack_sync._text.frontmatter import MisfitError, in_metadata, parse_keys, put, renamed, values_of, with_value
from pstack_sync._text.markdown import header_bounds
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.findings import Code


class Frontmatter(Delta):
    kind = "frontmatter"

    def normalised(self, entry: Entry) -> Entry:
        """Turn `set` into a list, since its order decides the order of new keys, and the digest would sort a map."""
        return {**entry, "set": list(dict(entry["set"]).items())} if "set" in entry else entry

    def declaration(self) -> Entry:
        return {**self.entry, "set": dict(self.entry["set"])} if "set" in self.entry else self.entry

    def configure(self, entry: Entry, available: Tree) -> None:
        if not any(entry.get(key) for key in ("rename", "remove", "to_metadata", "set")):
            raise ConfigError(f"{self.where} needs at least one of set, rename, remove and to_metadata.")

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None:
            return NOTHING
        bounds = header_bounds(text)
        start, end = bounds or (0, 0)
        try:
            header, hits = self._rewrite(text[start:end])
        except yaml.YAMLError as error:
            cause = yaml_nodes.problem(error)[1]
            problem = f"cannot edit the frontmatter as YAML: {cause}."
            return Effect(misfit=Misfit(Code.STALE_DELTA, problem, "Use a replace delta for this file."))
        except MisfitError as error:
            return Effect(misfit=Misfit(Code.STALE_DELTA, *error.args))
        if not hits:
            return NOTHING
        return Effect(hits, (Edit(start, end, header if bounds else f"---\n{header}---\n"),))

    def follows(self, old: str, new: str) -> bool:
        """Tell whether upstream has left alone the keys that are set or removed.

        A renamed key keeps upstream's value.
        """
        before, after = values_of(old), values_of(new)
        hidden = [*self.entry.get("remove", ()), *dict(self.entry.get("set", ()))]
        fits = not self.apply(File(b""), Mode.FILE, new).misfit
        return fits and all(before.get(name) == after.get(name) for name in hidden)

    def giving(self, text: str, wanted: str) -> Delta | None:
        had, has = values_of(text), values_of(wanted)
        names = [*dict(self.entry.get("set", ())), *self.entry.get("remove", ())]
        lines = {name: has[name] for name in names if name in has and has[name] != had.get(name)}
        gone = [name for name in names if name in had and name not in has]
        others = any(self.entry.get(key) for key in ("rename", "to_metadata"))
        return self.changed({"set": lines or None, "remove": gone or None}) if lines or gone or others else None

    def with_other_result(self, word: str) -> Entry:
        return {"set": {word: yaml_nodes.pair(word, yaml_nodes.scalar("x"))}}

    def _rewrite(self, header: str) -> tuple[str, int]:
        entry = self.entry
        renames = list(entry.get("rename", {}).items())
        try:  # format 1 fixes the bytes that the order by name gives
            versions = list(accumulate(sorted(renames), renamed, initial=header))
        except MisfitError:
            versions = list(accumulate(renames, renamed, initial=header))
        for name in entry.get("remove", ()):
            versions.append(put(versions[-1], name, ""))
        for name in entry.get("to_metadata", ()):
            versions.append(in_metadata(versions[-1], name))
        for name, line in entry.get("set", ()):
            versions.append(with_value(versions[-1], name, line))
        hits = sum(before != after for before, after in pairwise(versions))
        if hits:
            parse_keys(versions[-1])  # an edit can break YAML, as by removing an anchor that an alias needs
        return versions[-1], hits
