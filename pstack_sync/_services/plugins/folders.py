"""Which folders of a repository to vendor."""

from collections.abc import Iterator, Sequence

from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._core.proof import MANIFESTS
from pstack_sync._services.plugins.layout import is_notice
from pstack_sync._services.plugins.manifests import MARKETPLACES, listed_plugins, manifest_folders
from pstack_sync._values import paths
from pstack_sync._values.findings import Code, Finding

_PSTACK = ("pstack", "cursor-team-kit")
_RUNNING = ("hooks", "mcp.json", ".mcp.json")


class Repository:
    """One commit's paths and marketplaces."""

    def __init__(self, remote: Upstream, rev: str) -> None:
        self.paths = remote.listed(rev)
        marketplaces = [path for path in MARKETPLACES if path in self.paths]
        self._listed = listed_plugins(remote.snapshot(rev, marketplaces).files, "") if marketplaces else []

    def has(self, folder: str) -> bool:
        return any(paths.within(path, folder) for path in self.paths)

    def default_folders(self) -> list[str]:
        """Return the whole repository if it is a plugin, else pstack and cursor-team-kit, else every plugin."""
        if self.has("skills") or any(entry.folder == "" for entry in self._listed):
            return [""]
        by_name = {
            parts[0] for path in self.paths if len(parts := path.split("/")) > 2 and parts[1] in ("skills", "agents")
        }
        listed = {entry.folder for entry in self._listed if entry.folder and self.has(entry.folder)}
        plugins = sorted(listed or by_name.union(manifest_folders(self.paths, "")))
        return list(filter(self.has, _PSTACK)) or plugins or [""]

    def elsewhere(self) -> Iterator[Finding]:
        """Yield a notice for each listed plugin that is not in the repository."""
        for entry in self._listed:
            if entry.folder is None or not self.has(entry.folder):
                problem = f"{entry.marketplace} lists {entry.entry.get('name')}, which is not in this repository."
                yield Finding.of(Code.PART, None, problem, "Add its own repository with add-source.")

    def left_out(self, folders: Sequence[str]) -> Iterator[Finding]:
        """Yield a notice for each plugin of which these folders are only a piece, if the plugin has parts that run."""
        above = {at for folder in folders if folder for at in (*paths.parents(folder), "") if not _is_in(at, folders)}
        for plugin in sorted(at for at in above if any(paths.join(at, name) in self.paths for name in MANIFESTS)):
            if others := [name for name in _RUNNING if self.has(paths.join(plugin, name))]:
                problem = f"This takes only a piece of a plugin, and nothing will run the plugin's {', '.join(others)}."
                yield Finding.of(Code.PART, None, problem, f"For the whole plugin, give --path {plugin or '.'}.")

    def marketplaces_for(self, folders: Sequence[str]) -> list[str]:
        """Return the marketplaces that declare parts of the plugins in these folders, and that lie outside them."""
        declaring = {
            entry.marketplace
            for entry in self._listed
            if entry.declares_parts and entry.folder is not None and _is_in(entry.folder, folders)
        }
        return sorted(path for path in declaring if not _is_in(path, folders))

    def licenses_for(self, folders: Sequence[str]) -> list[str]:
        """Return the nearest license above each folder that has none."""
        by_folder: dict[str, list[str]] = {}
        for path in filter(is_notice, self.paths):
            by_folder.setdefault(path.rpartition("/")[0], []).append(path)
        homes = [folder for folder, held in by_folder.items() if any(map(paths.is_license, held))]
        nearest = [next((at for at in (folder, *paths.parents(folder), "") if at in homes), None) for folder in folders]
        return sorted({path for at in nearest if at is not None for path in by_folder[at] if not _is_in(path, folders)})


def _is_in(path: str, folders: Sequence[str]) -> bool:
    return any(paths.within(path, folder) for folder in folders)
