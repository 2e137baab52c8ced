"""A host's rules and names: built in, or from a port's own file. All start from the generic host's."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from pstack_sync._adapters.declarations.document import DATA, Map, read_checked
from pstack_sync._core.host import ForbidRule, Host, HostRule, Narrowed, Rule
from pstack_sync._core.spec import Spec
from pstack_sync._text.patterns import Pattern
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.hosts import DEFAULT_HOST, GENERIC_HOST, HOST_FILES, HOSTS, NO_HOST

_UNNAMED = "the host"


@cache
def _data(name: str) -> Any:
    return yaml.load((DATA / "hosts" / f"{name}.yaml").read_bytes(), yaml.CBaseLoader)


def _names(document: Any) -> dict[str, frozenset[str]]:
    listed = [*_data(GENERIC_HOST)["names"].items(), *(document.get("names") or {}).items()]
    return {what: frozenset(name for key, names in listed if key == what for name in names) for what, _ in listed}


@cache
def built_in(name: str) -> Host:
    if name == NO_HOST:
        return built_in(GENERIC_HOST)._replace(id=name, rules=())
    if name in HOST_FILES:
        return read_host(f"{name}.yaml", File((DATA / "hosts" / f"{name}.yaml").read_bytes()))._replace(id=name)
    entries = {entry["id"]: entry for entry in _data(GENERIC_HOST)["rules"]}
    for entry in _data(name)["rules"]:
        generic = entries.get(entry["id"], {})
        keys = entries[entry["id"]] = generic | entry
        if "also" in keys:
            keys |= {"regex": f"{keys['regex']}|{keys.pop('also')}", "needs": [*generic["needs"], *keys["needs"]]}
    rules = tuple(HostRule(**keys | {"needs": tuple(keys["needs"])}) for keys in entries.values())
    return Host(name, _data(name).get("name", _UNNAMED), rules, _names(_data(name)))


def read_host(path: str, file: File | None) -> Host:
    if file is None:
        raise ConfigError(f"The host file {path} does not exist. Write it, or name one of: {', '.join(HOSTS)}.")
    document, mistakes = read_checked(path, file, "host")
    mistakes.refuse()
    generic: dict[str, Any] = {rule.id: rule for rule in built_in(GENERIC_HOST).rules}
    native, rules, seen = document.get("native") or (), dict(generic), set[str]()
    with mistakes.at(place := document.place("native")):
        if unknown := ", ".join(name for name in native if name not in generic):
            raise ConfigError(f"{place}: {unknown} is no built-in rule. Use one of: {', '.join(generic)}.")
    for entry in document.get("rules") or ():
        with mistakes.at(entry.place()):
            if entry["id"] in (*seen, *native):
                raise ConfigError(
                    f"{entry.place()}: {entry['id']} is named twice in this file. Delete the second entry."
                )
            seen.add(entry["id"])
            rules[entry["id"]] = _rule(entry, generic)
    mistakes.refuse()
    kept = tuple(rule for name, rule in rules.items() if name not in native)
    sections = document.get("loader"), document.get("starter")
    return Host(path, document.get("name", _UNNAMED), kept, _names(document), file, *sections)


def _rule(entry: Map, generic: dict[str, HostRule]) -> Rule:
    name, place, where = entry["id"], entry.place(), f"{entry.place()}: {entry['id']}"
    rule: HostRule | ForbidRule
    if "regex" in entry:
        pattern = Pattern(entry["regex"], where, re.MULTILINE)
        hint, family = (generic[name].hint, generic[name].family) if name in generic else ("Reword it.", name)
        rule = ForbidRule(name, hint, None, pattern, place, family)
    elif name in generic:
        rule = generic[name]
    else:
        raise ConfigError(f"{where} is no built-in rule. Give it a regex, or use one of: {', '.join(generic)}.")
    rule = rule._replace(**{key: entry[key].strip() for key in ("hint", "family", "example") if key in entry})
    right, line = (Pattern(entry[key], where) if key in entry else None for key in ("except", "unless"))
    return Narrowed(rule, right, line, place) if right or line else rule


def typed_host(start: Path, typed: str) -> Host:
    """Return what `--host` names."""
    if typed in HOSTS:
        return built_in(typed)
    if not (start / typed).is_file():
        raise ConfigError(f"--host cannot be {typed}. Use one of: {', '.join(HOSTS)}, or the path of a host file.")
    return read_host(typed, File((start / typed).read_bytes()))


def host_of(spec: Spec) -> Host:
    return spec.own_host or built_in(spec.host)


def checked_as(spec: Spec | None) -> Host:
    """Return the host for a check that was asked for by name or by path, and so must have rules."""
    if spec is None:
        return built_in(DEFAULT_HOST)
    return built_in(GENERIC_HOST) if spec.host == NO_HOST else host_of(spec)


def rules_for(spec: Spec) -> tuple[Rule, ...]:
    provided = spec.provided()
    return (*[rule for rule in host_of(spec).rules if rule.id not in provided], *spec.forbid)
