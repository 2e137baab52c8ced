"""The `pi-deltas.json` of an existing Pi port, as deltas."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bracex

from pstack_sync._adapters.declarations.layer import relative
from pstack_sync._core.reconcile.draft import Draft, files_key
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import ConfigError, LimitError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import Globs, escape

_FOLDERS = ("skills", "agents", "docs")
_KEYS = {"substitute": ("find", "replace"), "insert": ("anchor", "text"), "exclude": (), "add": (), "override": ()}
_JS_PATTERN = re.compile(r"\\k<(\w+)>|\\u\{(\w+)\}|\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|\$", re.S)
_JS_REPLACEMENT = re.compile(r"\$(?:(\d\d?)|<(\w+)>|[$&])|\\")


@dataclass(frozen=True)
class Foreign:
    repo: str
    folder: str
    ref: str
    rules: Sequence[Mapping[str, Any]]

    def mounts(self) -> dict[str, str]:
        return {paths.join(self.folder, name): name for name in _FOLDERS}


def read_foreign(path: Path) -> Foreign:
    limits.enforce(path.stat().st_size, limits.YAML_BYTES, "bytes", path.name)
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path.name} is not valid JSON: {error}. Correct it.") from None
    if not isinstance(document, dict) or not isinstance(document.get("rules"), list):
        raise ConfigError(f"{path.name} needs a list of rules. Name a port's pi-deltas.json.")
    upstream = _with_text(document.get("upstream"), ("repo", "path", "ref"), f"{path.name}: upstream")
    for number, rule in enumerate(document["rules"], 1):
        where = f"{path.name}: rule {number}"
        if _with_text(rule, ("kind", "id", "path", "reason"), where)["kind"] not in _KEYS:
            raise ConfigError(f"{where} has the kind {rule['kind']}. Use one of: {', '.join(_KEYS)}.")
        _with_text(rule, _KEYS[rule["kind"]], where)
        if rule["kind"] == "insert" and rule.get("position") not in ("before", "after"):
            raise ConfigError(f"{where} needs a position of before or after.")
    return Foreign(upstream["repo"], relative(upstream["path"] or ".", path.name), upstream["ref"], document["rules"])


def _with_text(value: Any, keys: Sequence[str], where: str) -> Any:
    for key in keys:
        if not isinstance(value, dict) or not isinstance(value.get(key), str):
            raise ConfigError(f"{where} needs {key}, as text. Add it.")
    return value


def imported_entries(foreign: Foreign, upstream: Tree, port: Tree, draft: Draft) -> list[dict[str, Any]]:
    """Convert the rules, in their order. The files of overrides go into `draft`."""
    whole = [path for rule in foreign.rules if rule["kind"] == "override" for path in _select(foreign, rule, upstream)]
    converted = []
    for rule in foreign.rules:
        for number, keys in enumerate(_convert(foreign, rule, upstream, port, draft), 1):
            if rule["kind"] in ("substitute", "insert"):
                # There an override is final. Here later deltas would go on to edit it.
                keys["files"] += [f"!{escape(path)}" for path in whole if Globs(tuple(keys["files"])).matches(path)]
            name = rule["id"] if number == 1 else f"{rule['id']}-{number}"
            converted.append({"id": name, **keys, "reason": rule["reason"]})
    return converted


def _convert(
    foreign: Foreign, rule: Mapping[str, Any], upstream: Tree, port: Tree, draft: Draft
) -> Iterator[dict[str, Any]]:
    files = _globs(foreign, rule)
    if rule["kind"] == "substitute" and rule.get("regex"):
        pattern = python_pattern(rule["find"], str(rule.get("flags", "")))
        yield {"kind": "replace", "files": files, "regex": pattern, "with": python_replacement(rule["replace"])}
    elif rule["kind"] == "substitute":
        yield {"kind": "replace", "files": files, "find": rule["find"], "with": rule["replace"]}
    elif rule["kind"] == "insert":
        anchor = {rule["position"]: python_pattern(rule["anchor"], "m"), "match": "first-regex"}
        yield {"kind": "insert", "files": files, **anchor, "text": rule["text"]}
    elif rule["kind"] == "exclude":
        yield {"kind": "exclude", "files": files}
    elif rule["kind"] == "add":
        yield from ({"kind": "add", "path": glob} for glob in _without_braces(rule["path"]))
    else:
        for path in _select(foreign, rule, upstream):
            if file := port.get(paths.below(path, foreign.folder)):
                yield {"kind": "override", "files": files_key([path]), "from": draft.store(path, File(file.data))}


def _globs(foreign: Foreign, rule: Mapping[str, Any]) -> list[str]:
    return [paths.join(escape(foreign.folder), glob) for glob in _without_braces(rule["path"])]


def _select(foreign: Foreign, rule: Mapping[str, Any], upstream: Tree) -> list[str]:
    return Globs(tuple(_globs(foreign, rule))).select(sorted(upstream))


def _without_braces(glob: str) -> list[str]:
    try:
        return bracex.expand(glob, keep_escapes=True, limit=limits.FILES)
    except bracex.ExpansionLimitException:
        raise LimitError(f"The braces of {glob} give over {limits.FILES:,} alternatives. Use fewer.") from None


def stale_overrides(foreign: Foreign, upstream: Tree, accept: Sequence[str]) -> Iterator[Finding]:
    for rule in foreign.rules:
        if rule["kind"] == "override" and "basedOn" in rule and rule["id"] not in accept:
            for path in _select(foreign, rule, upstream):
                if rule["basedOn"] != f"sha256:{upstream[path].sha256}":
                    message = (
                        f"{rule['id']} is based on another version of {path}, so it hides text that nobody has "
                        f"accepted. Read upstream's file, then pass --accept {rule['id']}."
                    )
                    yield Finding(Code.STALE_BASELINE, paths.below(path, foreign.folder), message, delta=rule["id"])


def python_pattern(source: str, flags: str) -> str:
    def one(match: re.Match[str]) -> str:
        if match[1] or match[2]:
            return f"(?P={match[1]})" if match[1] else f"\\U{match[2]:0>8}"
        return {"[^]": r"[\s\S]", "(?<": "(?P<", "$": "$" if "m" in flags else r"\Z"}.get(match[0], match[0])

    # JavaScript's \w, \d and \b know ASCII only.
    inline = "".join(flag for flag in "ims" if flag in flags) + ("a" if re.search(r"\\[wWdDbB]", source) else "")
    return (f"(?{inline})" if inline else "") + _JS_PATTERN.sub(one, source)


def python_replacement(text: str) -> str:
    def one(match: re.Match[str]) -> str:
        if match[1] or match[2]:
            return f"\\g<{match[2] or int(match[1])}>"
        return {"$$": "$", "$&": r"\g<0>", "\\": "\\\\"}[match[0]]

    return _JS_REPLACEMENT.sub(one, text)
