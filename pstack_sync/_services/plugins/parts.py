"""Whether each part of each vendored plugin works in the package, or has a row in the ledger."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import checked_as
from pstack_sync._adapters.hosts.generic import Adapter
from pstack_sync._adapters.hosts.package import Package, package_of
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._core.render import Rendered, exclusions
from pstack_sync._core.spec import NOT_OBSERVED, Spec
from pstack_sync._core.verify import kept_by_hand
from pstack_sync._services.plugins.manifests import Part, Plugin
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.files import Reader, Tree
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.hosts import NO_HOST
from pstack_sync._values.parts import PLUGINS, Kind

_SHOWN = 20


def part_findings(
    spec: Spec, upstream: Tree, plugins: Sequence[Plugin], packages: Mapping[str, Package], adapter: Adapter
) -> Iterator[Finding]:
    """Yield one finding for each kind of part of each plugin. `packages` are by their folders in the output."""
    excluded = exclusions(spec, sorted(upstream))

    def problems_of(kind: Kind, path: str) -> Iterator[tuple[str, str]]:
        place = spec.mounted(path)
        if path in excluded or place is None:
            yield path, f"{path} does not ship{f': {excluded[path]} excludes it' if path in excluded else ''}."
            return
        name = next((name for name in packages if paths.within(place, name)), None)
        if name is None or paths.below(place, name) not in packages[name].files:
            yield place, f"{place} is not in the package."
        else:
            found = adapter.part_problems(packages[name], kind, paths.below(place, name))
            yield from ((place, f"{place}: {problem}") for problem in found)

    for plugin in plugins:
        for part in [part for part in plugin.parts if not _has_row(spec, plugin, part)]:
            problems = [(plugin.manifest or plugin.folder, fault) for fault in part.faults]
            # Which skills ship is the port's choice, but no host finds a skill in the plugin's own folder.
            stranded = [
                path for path in part.files if paths.within(spec.mounted(path) or "", f"{PLUGINS}/{plugin.name}")
            ]
            checked = [path for path in stranded if path not in excluded] if part.kind is Kind.SKILLS else part.files
            problems += [pair for path in checked for pair in problems_of(part.kind, path)]
            if problems:
                yield _finding(plugin, part.kind, problems)


def planned_package(spec: Spec, rendered: Rendered, disk: Reader) -> Package:
    """Return the package as it will be once the render is written."""
    found = {path: disk.read(paths.join(spec.output, path)) for path in kept_by_hand(spec, disk)}
    kept = {path: file for path, file in found.items() if file}
    package = package_of(Path(), {**kept, **{path: item.file for path, item in rendered.files.items()}})
    adapter_for(checked_as(spec)).declare(package)
    return package


def planned_parts(spec: Spec, upstream: Tree, plugins: Sequence[Plugin], package: Package) -> list[Finding]:
    """Return what `doctor` will say of the parts of new plugins, and which plugins have no part."""
    if spec.host == NO_HOST:
        return []
    idle = [
        Finding(Code.PART, plugin.manifest, f"The plugin {plugin.name} has nothing that a host would load.")
        for plugin in plugins
        if not plugin.parts
    ]
    return [*idle, *part_findings(spec, upstream, plugins, {"": package}, adapter_for(checked_as(spec)))]


def _has_row(spec: Spec, plugin: Plugin, part: Part) -> bool:
    """A row of the port's own may stand for the parts of every plugin. The base has not seen the port's plugins."""
    return any(
        row.id == f"{plugin.name}-{part.kind}" or (row.id == part.kind and not row.place.inherited)
        for row in spec.capabilities
    )


def _finding(plugin: Plugin, kind: Kind, problems: Sequence[tuple[str, str]]) -> Finding:
    row = {
        "id": f"{plugin.name}-{kind}",
        "feature": f"The {kind.nouns} of {plugin.name}",
        "mechanism": "They do not all work in this port.",
        "status": "host difference",
        "evidence": NOT_OBSERVED,
    }
    (path, first), *others = dict.fromkeys(problems)
    return Finding.of(
        Code.PART,
        path,
        f"The {kind.nouns} of {plugin.name} do not all work in the port. {first}",
        "Make them work, or give them this row in the ledger.",
        detail="\n".join(problem for _, problem in others[:_SHOWN]) or None,
        fix=to_yaml({"capabilities": [row]}),
    )
