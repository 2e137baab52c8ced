"""A plugin's manifest: the plugin's name, and where the host looks for skills, agents and commands."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pstack_sync._adapters.hosts.loader.settings import Loader
from pstack_sync._adapters.hosts.package import Package, resolve
from pstack_sync._values.findings import Code
from pstack_sync._values.parts import Kind

KINDS = (Kind.SKILLS, Kind.AGENTS, Kind.COMMANDS)


def manifest_path(package: Package, loader: Loader) -> str | None:
    return next((path for path in loader.manifests if path in package.files), None)


def read_manifest(package: Package, loader: Loader) -> Mapping[str, Any] | None:
    """Return the manifest, which is empty if there is no such file, and None if the file is no JSON object."""
    if not (path := manifest_path(package, loader)):
        return {}
    try:
        document = json.loads(package.files[path].data)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def declare(package: Package, loader: Loader) -> None:
    """Note in the package where the host looks for each kind of part, and the faults of the manifest."""
    path, document = manifest_path(package, loader), read_manifest(package, loader)
    problems = list(_problems(document, loader)) if path else []
    for problem in problems:
        package.fault(Code.MANIFEST, path or "", f"{loader.host.name} does not accept this manifest: {problem}.")
    if problems:
        package.unlisted.update(KINDS)
    elif not path and loader.manifests:
        message = f"There is no {loader.manifests[0]}, which gives a plugin its name and its version."
        package.note(Code.MANIFEST, None, message)
    package.manifest = {} if problems else document or {}
    for kind in KINDS:
        listed = _texts(package.manifest.get(kind)) if kind in loader.manifest_values else None
        tops = [kind.value] if listed is None or (kind is Kind.SKILLS and loader.manifest_adds_skills) else []
        package.declared[kind] = list(dict.fromkeys([*tops, *[resolve("", top) for top in listed or ()]]))
        for top in [top for top in listed or () if not package.has(resolve("", top))]:
            package.fault(Code.MANIFEST, path or "", f"{kind} names {top}, which the plugin lacks. Correct that path.")
    if not package.has(Kind.SKILLS) and ("SKILL.md" in package.files or not (path or package.has(Kind.AGENTS))):
        package.declared[Kind.SKILLS].append("")  # one skill, or a folder of skills


def _texts(value: object) -> list[str] | None:
    values: list[Any] = value if isinstance(value, list) else [value]
    return values if all(isinstance(text, str) for text in values) else None


def _problems(document: Mapping[str, Any] | None, loader: Loader) -> Iterator[str]:
    if document is None:
        yield "the manifest is no JSON object"
        return
    if "name" not in document:
        yield "the manifest has no name"
    for key, pattern in loader.manifest_values.items():
        if key in document:
            texts = _texts(document[key] if key in KINDS else [document[key]])
            if texts is None or not all(map(pattern.matches_whole, texts)):
                yield f"{key} must be text that matches {pattern.source}"
