"""The links, paths and names of skills that resolve today, or are not there, and would not resolve after an update."""

from collections.abc import Collection, Mapping
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import host_of
from pstack_sync._adapters.hosts import adapter_for
from pstack_sync._adapters.hosts.package import package_of
from pstack_sync._commands.doctor import references
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.classify import kept_by_hand
from pstack_sync._core.host import Host
from pstack_sync._core.render import Rendered
from pstack_sync._values import paths
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, Finding


def broken_references(sides: Sides, moved: Mapping[str, str]) -> list[Finding]:
    spec = sides.spec
    # The old side is rendered without templates.
    own = {path: item.file for path, item in sides.after.files.items() if not item.upstream}
    own |= {
        path: sides.disk.read(paths.join(spec.output, path)) or File(b"") for path in kept_by_hand(spec, sides.disk)
    }

    def files(rendered: Rendered) -> Tree:
        return own | {path: item.file for path, item in rendered.files.items() if item.upstream}

    before, after = files(sides.before), files(sides.after)
    changed = {path for path in after if before.get(path) != after[path]}
    names_may_go = before.keys() - after.keys() or any(
        path.endswith("SKILL.md") or "agents/" in path for path in changed
    )
    found = _faults(after, after.keys() if names_may_go else changed, host_of(spec))
    origins = {spec.mounted(new): spec.mounted(old) for old, new in moved.items()}
    known = _faults(before, {origins.get(it.path) or it.path or "" for it in found}, host_of(spec))
    had = {(it.path, it.message) for it in known}
    return [it for it in found if (origins.get(it.path) or it.path, it.message) not in had]


def _faults(files: Tree, within: Collection[str], host: Host) -> list[Finding]:
    """An adopted port may keep its skills and agents anywhere, so every folder of such a name counts."""
    if not within:
        return []
    package, adapter = package_of(Path(), files), adapter_for(host)
    for kind in ("skills", "agents", "prompts"):
        package.declared[kind] = sorted(it for it in package.folders if it.split("/")[-1] == kind)
    skills = adapter.skills(package)
    references.check(package, skills, adapter.agents(package, skills), within, host)
    return [finding for finding in package.findings if finding.code is Code.REFERENCE]
