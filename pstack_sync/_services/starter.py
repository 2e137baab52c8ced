"""A host file's `starter` section, filled in for a new port: the deltas that have work to do there."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pstack_sync._adapters.declarations.document import Map, mistakes_in
from pstack_sync._adapters.declarations.layer import read_delta
from pstack_sync._adapters.declarations.write import entry_of, topic_files
from pstack_sync._adapters.hosts.loader.resources import asks_to_be_hidden
from pstack_sync._adapters.hosts.package import folder_name, package_of
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.render import Rendered, render
from pstack_sync._core.spec import Spec
from pstack_sync._services.calls import mentions, unreached
from pstack_sync._services.reach import home_of, reached_files
from pstack_sync._services.references import Contents
from pstack_sync._text.frontmatter import text_value
from pstack_sync._text.yaml_nodes import Pair, pair, scalar
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Reader
from pstack_sync._values.globs import escape
from pstack_sync._values.memo import Memo

_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}")
_TOPIC = f"{paths.DELTAS}/20-starter"


def install_commands(host: Host, plugin: str, package: Path) -> list[str]:
    """Return the commands, for a shell. A host takes a relative path without `./` for a repository's name."""
    is_below = package.is_relative_to(Path.cwd())
    folder = f"./{'/'.join(package.relative_to(Path.cwd()).parts)}" if is_below else str(package)
    words = {"plugin": plugin, "package": shlex.quote(folder)}
    return [_filled(command, words) for command in (host.starter or {}).get("install", ())]


def starter_files(host: Host, plugin: str, spec: Spec, snapshot: Snapshot, disk: Reader, memo: Memo) -> dict[str, File]:
    """Return the delta file, and the files that its deltas copy. `spec` has the port's mounts and exclusions."""
    # No delta edits a symlink, and the first sync says which symlinks it refuses to write.
    snapshot = snapshot._replace(files={path: file for path, file in snapshot.files.items() if file.mode.regular})
    starter, rendered = host.starter or {}, render(spec, snapshot, memo)
    templates = {
        paths.join(paths.DELTAS, path): File(_filled(text, {"plugin": plugin}).encode())
        for path, text in starter.get("templates", {}).items()
    }
    words, file_lists = _facts(host, plugin, rendered)
    deltas, conditions = [], {}
    for entry in [entry for template in starter.get("deltas", ()) for entry in _entries(template, words, file_lists)]:
        condition = entry.pop("only_with", None)
        (document := Map(entry.file, entry.line))["deltas"] = [entry]
        mistakes_in(document, entry.file, "deltas").refuse()
        delta = read_delta(entry, templates)
        if not any(path in rendered.files or disk.read(paths.join(spec.output, path)) for path in delta.targets()):
            deltas.append(delta)
            conditions[delta.id] = condition
    deltas = _fitting(deltas, lambda tried: render(spec.with_deltas([*spec.deltas, *tried]), snapshot, memo))
    deltas = [delta for delta in deltas if conditions[delta.id] in (None, *[other.id for other in deltas])]
    copied = {path: file for delta in deltas for path, file in delta.copied.items()}
    return copied | topic_files(_TOPIC, [entry_of(delta) for delta in deltas], has_schema=True)


def _facts(host: Host, plugin: str, rendered: Rendered) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Return the placeholders that stand for words, and those that stand for the `files` of a delta."""
    adapter, files = adapter_for(host), {path: item.file for path, item in rendered.files.items()}
    adapter.declare(package := package_of(Path(), files))
    skills = adapter.skills(package)
    agents = adapter.agents(package, skills)
    # A host that hides a skill by a file of its own is about to get that file.
    skills = [replace(skill, visible=False) if asks_to_be_hidden(files[skill.path]) else skill for skill in skills]
    read = reached_files(package, adapter.loads(package, skills, agents) or ())
    contents = Contents(package, skills, agents, host)
    named = unreached(contents, mentions(contents, read))
    homes = {home_of(package, mention.path) for mention in named}

    def upstream(places: set[str]) -> list[str]:
        return sorted(
            escape(item.upstream) for path, item in rendered.files.items() if path in places and item.upstream
        )

    names = {skill.path: text_value(readable(files[skill.path]) or "", "name") for skill in skills}
    agent_folders = {posixpath.dirname(path) for path in upstream({agent.path for agent in agents})}
    words = {
        "plugin": plugin,
        "skills": _any_of([folder_name(skill.path) for skill in skills]),
        "agents": _any_of([name for agent in agents for name in agent.aliases]),
    }
    return words, {
        "agent_files": [posixpath.join(folder, "*.md") for folder in sorted(agent_folders)],
        "called_hidden_skills": upstream({mention.skill.path for mention in named if mention.is_call}),
        "callers_of_hidden_skills": upstream({path for path in names if posixpath.dirname(path) in homes}),
        "misnamed_skills": upstream({path for path, name in names.items() if name not in (None, folder_name(path))}),
    }


def _any_of(names: Sequence[str]) -> str:
    """Return a regex. An empty choice matches nothing."""
    return "|".join(re.sub(r"[^\w -]", r"\\\g<0>", name) for name in sorted(set(names))) or "(?!)"


def _entries(template: Map, words: Mapping[str, str], file_lists: Mapping[str, list[str]]) -> Iterator[Map]:
    """Fill an entry in. An entry that uses `{{ folder }}` is repeated for each of its files."""
    listed = _PLACEHOLDER.fullmatch(str(template.get("files")))
    if not listed:
        yield _filled_entry(template, words, {})
        return
    if listed[1] not in file_lists:
        raise ConfigError(
            f"{template.place('files')}: files cannot be {listed[0]}. Use one of: {', '.join(file_lists)}."
        )
    files = file_lists[listed[1]]
    if "folder" in _PLACEHOLDER.findall(str(template)):
        for number, path in enumerate(files, 1):
            keys = {"id": f"{template.get('id')}-{number}", "files": path}
            yield _filled_entry(template, {**words, "folder": folder_name(path).replace("\\", "")}, keys)
    elif files:
        yield _filled_entry(template, words, {"files": files})


def _filled_entry(template: Map, words: Mapping[str, str], keys: Mapping[str, Any]) -> Map:
    def filled(key: str, value: Any) -> Any:
        if isinstance(value, Pair):
            text = value.value().value
            return pair(key, scalar(_filled(text, words))) if isinstance(text, str) and "{{" in text else value
        if isinstance(value, dict):
            return {name: filled(name, inner) for name, inner in value.items()}
        return _filled(value, words) if isinstance(value, str) else value

    entry = Map(template.file, template.line)
    entry.update({key: filled(key, value) for key, value in template.items()} | dict(keys))
    entry.lines = template.lines
    if unknown := _PLACEHOLDER.search(str(entry)):
        raise ConfigError(f"{template.place()}: {unknown[0]} is no placeholder. Use one of: {', '.join(words)}.")
    return entry


def _filled(text: str, words: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: words.get(found[1], found[0]), text)


def _fitting(deltas: list[Delta], rendered_with: Callable[[Sequence[Delta]], Rendered]) -> list[Delta]:
    """Leave out each delta that changes nothing, and take a delta off each file that the delta cannot edit."""
    while True:
        rendered = rendered_with(deltas)
        fitted = [fit for delta in deltas if (fit := _fitted(delta, rendered))]
        if fitted == deltas:
            return deltas
        deltas = fitted


def _fitted(delta: Delta, rendered: Rendered) -> Delta | None:
    places = [finding.path for finding in rendered.findings if finding.delta == delta.id]
    if not places:
        return delta
    files = [item.upstream for path in places if (item := rendered.files.get(path or "")) and item.upstream]
    if delta.adds_files or len(files) < len(places) or not any(map(delta.files.matches, files)):
        return None
    return delta.changed({"files": (*delta.files.patterns, *[f"!{escape(path)}" for path in files])})
