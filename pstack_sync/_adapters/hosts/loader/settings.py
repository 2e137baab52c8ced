"""The `loader` section of a host file, with its defaults."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pstack_sync._core.host import Host
from pstack_sync._text.patterns import Pattern
from pstack_sync._values.errors import ConfigError

_FRONTMATTER = r"\A\ufeff?---[ \t\r]*\n((?:.*\n)*?)---[ \t\r]*(?:\n|\Z)"


class Hiding(NamedTuple):
    """How a skill is hidden from the model. `file` is in the skill's folder, and empty for the frontmatter."""

    key: str
    value: Pattern
    file: str
    shapes: Mapping[str, str]
    is_refused: bool


class Loader(NamedTuple):
    """The schema of a host file says what each field means."""

    host: Host
    manifests: Sequence[str]
    manifest_values: Mapping[str, Pattern]
    manifest_adds_skills: bool
    frontmatter: Pattern
    requote: Pattern | None
    takes_tabs: bool
    needs_utf8: bool
    ignored_limits: Mapping[str, str]
    depth: int
    skips: Sequence[str]
    names_by_folder: bool
    needs_name: bool
    longest_name: int | None
    described_by: Sequence[str]
    shapes: Mapping[str, str]
    typed_as: str
    takes_bare_names: bool
    hiding: Hiding | None
    agent_models: Pattern | None
    """None if the host loads no agents from a plugin."""
    loads_commands: bool


def read_loader(host: Host) -> Loader:
    section = host.loader or {}
    manifest, header, skills, agents = (section.get(key, {}) for key in ("manifest", "frontmatter", "skills", "agents"))
    values, hidden = manifest.get("values", {}), skills.get("hidden_by")
    frontmatter = _pattern(header, "regex") if "regex" in header else Pattern(_FRONTMATTER, host.id)
    if not frontmatter.compiled.groups:
        raise ConfigError(f"{header.place('regex')}: the regex has no group. Put the part for the YAML in brackets.")
    return Loader(
        host=host,
        manifests=manifest.get("paths", ()),
        manifest_values={key: _pattern(values, key) for key in values},
        manifest_adds_skills=manifest.get("adds_skills", False),
        frontmatter=frontmatter,
        requote=_pattern(header, "requote") if "requote" in header else None,
        takes_tabs=header.get("takes_tabs", False),
        needs_utf8=header.get("needs_utf8", False),
        ignored_limits=header.get("ignored_limits", {}),
        depth=skills.get("depth", 1),
        skips=skills.get("skips", ()),
        names_by_folder=skills.get("named_by") == "folder",
        needs_name=skills.get("needs_name", False),
        longest_name=skills.get("longest_name"),
        described_by=skills.get("described_by", ("description",)),
        shapes=skills.get("shapes", {}),
        typed_as=skills.get("typed_as", ""),
        takes_bare_names=skills.get("takes_bare_names", False),
        hiding=_hiding(hidden) if hidden else None,
        agent_models=_pattern(agents, "models") if agents else None,
        loads_commands=section.get("loads_commands", False),
    )


def _hiding(keys: Any) -> Hiding:
    return Hiding(
        keys["key"], _pattern(keys, "value"), keys.get("file", ""), keys.get("shapes", {}), keys.get("refused", False)
    )


def _pattern(keys: Any, key: str) -> Pattern:
    return Pattern(keys[key], f"{keys.place(key)}: {key}")
