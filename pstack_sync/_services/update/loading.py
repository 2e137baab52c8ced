"""What a described loader would drop, ignore or refuse after an update, and did not before."""

import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import host_of
from pstack_sync._adapters.hosts.loader.adapter import LoaderAdapter
from pstack_sync._adapters.hosts.package import package_of
from pstack_sync._core.render import Rendered
from pstack_sync._core.verify import kept_by_hand
from pstack_sync._services.calls import refused_calls
from pstack_sync._services.reach import reached_files
from pstack_sync._services.references import Contents
from pstack_sync._services.update.move import PinMove
from pstack_sync._values import paths
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Finding


def new_load_faults(move: PinMove, after: Rendered, accept: Collection[str]) -> list[Finding]:
    spec = move.spec
    if (host := host_of(spec)).loader is None:
        return []
    adapter = LoaderAdapter(host)
    found = {path: move.disk.read(paths.join(spec.output, path)) for path in kept_by_hand(spec, move.disk)}
    kept = {path: file for path, file in found.items() if file}
    # The old side is rendered without templates, and the manifest is a template.
    kept |= {
        path: item.file
        for path, item in after.files.items()
        if item.source and spec.delta(item.steps[0].delta).template
    }
    old, new = (
        list(_faults(kept | {path: item.file for path, item in side.files.items()}, adapter))
        for side in (move.before, after)
    )
    origins = {spec.mounted(now): spec.mounted(was) for was, now in move.moved.items()}
    known = {(fault.path, fault.message) for fault in old}
    return [
        replace(fault, message=f"{fault.message} To update all the same, pass --accept {shlex.quote(fault.path)}.")
        for fault in new
        if fault.path
        and fault.path not in accept
        and (origins.get(fault.path) or fault.path, fault.message) not in known
    ]


def _faults(files: Tree, adapter: LoaderAdapter) -> Iterator[Finding]:
    for name, package in adapter.plugins_in(package_of(Path(), files)).items():
        skills = adapter.skills(package)
        agents = adapter.agents(package, skills)
        read = reached_files(package, adapter.loads(package, skills, agents))
        refused, _ = refused_calls(Contents(package, skills, agents, adapter.host), read)
        yield from (replace(fault, path=paths.join(name, fault.path or "")) for fault in (*package.findings, *refused))
