"""What a template may ask for: the pin, the plugin versions and the catalog counts."""

import re
from collections.abc import Mapping

from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.urls import redact

_CATALOG = {
    "skills": re.compile(r"skills/.+/SKILL\.md"),
    "agents": re.compile(r"agents/.+\.md"),
    "rules": re.compile(r"rules/.+\.mdc?"),
}


def template_facts(spec: Spec, snapshot: Snapshot, origins: Mapping[str, str | None]) -> dict[str, str]:
    """`origins` gives each output path's upstream path."""
    facts = {"url": redact(spec.pin.url), "rev": spec.pin.rev, "short_rev": spec.pin.rev[:7]}
    facts |= {f"versions.{folder}": version for folder, version in snapshot.versions().items()}
    for name, shape in _CATALOG.items():
        members = [origin for path, origin in origins.items() if shape.fullmatch(path)]
        facts[f"counts.{name}"] = str(len(members))
        facts[f"counts.pi-only.{name}"] = str(members.count(None))
        for folder in spec.pin.paths:
            own = [origin for origin in members if origin and paths.within(origin, folder)]
            facts[f"counts.{folder}.{name}"] = str(len(own))
    return facts
