"""A small port in git, and a team's port that extends it."""

import pytest
import yaml

from tests.world import BREW, RINSE, Port, as_yaml, cli, commit_all, delta, git

BASE_DELTAS = {
    "units": delta("replace", "**/*.md", id="units", regex=r"(\d+) minutes", with_=r"\1 min"),
    "no-milk": delta("span", f"kit/{BREW}", id="no-milk", from_="Pour it", to="last.", with_="Pour it black."),
    "warm": delta("replace", f"kit/{RINSE}", id="warm", find="hot water", with_="warm water", count=1),
    "no-old": delta("exclude", "kit/skills/old/**", id="no-old"),
    "readme": delta("add", id="readme", path="README.md", from_="files/README.md", template=True),
    "notes": delta("add", id="notes", path="notes/*.md"),
}
README = "# Tea\n\nMade from {{ short_rev }}.\n\nAsk the base for help.\n"


class BasePort(Port):
    def publish(self, **changed):
        """Commit it, synced, with these deltas in place of those that it has. None deletes one."""
        self.declared = {name: it for name, it in (self.declared | changed).items() if it}
        self.declare(*self.declared.values())
        hiding = [it["id"] for it in self.declared.values() if it["kind"] in ("span", "override")]
        self.sync(*[word for name in hiding for word in ("--accept", name)])
        return self.commit()

    def commit(self):
        git(self.root, "add", "--all")
        git(self.root, "commit", "--allow-empty", "-qm", "A release")
        return git(self.root, "rev-parse", "HEAD")


class Team(Port):
    def __init__(self, root, url, *options):
        super().__init__(root)
        self.started = cli("init", root, "--extends", url, "--output", "out", *options, "--format", "json")

    def stated(self):
        return yaml.safe_load((self.root / "deltas/port.yaml").read_bytes())

    def configure(self, **settings):
        stated = self.stated()
        stated["extends"] |= {key: settings.pop(key) for key in ("url", "rev", "drop", "track") if key in settings}
        self.settings |= settings
        self.write("deltas/port.yaml", as_yaml(stated | settings))

    def read(self, path):
        return self.out(path).read_text()

    def keep(self, path, old, new, *options):
        self.edit(path, old, new)
        ran = self.ok("record", "--reason", "Our way.", "--purpose", "policy", *options)
        self.ok("verify-sync")
        return ran

    def follow(self, *options):
        """An update that asks nothing, after which the port verifies."""
        ran = self.ok("update", *options)
        self.ok("verify-sync")
        return ran

    def commit(self):
        git(self.root, "init", "-q")
        commit_all(self.root)


@pytest.fixture
def base(tmp_path, upstream):
    upstream.commit({"kit/skills/old/a.md": "An old way.\n", "kit/skills/old/b.md": "Another.\n"})
    port = BasePort(tmp_path / "base", upstream, host="generic", format=2)
    port.declared = BASE_DELTAS
    port.write("deltas/files/README.md", README)
    port.write("out/notes/kept.md", "Kept by hand.\n")
    port.write("unrelated.txt", "No part of the port.\n")
    git(port.root, "init", "-q", "-b", "main")
    port.publish()
    return port


@pytest.fixture
def team(tmp_path, base):
    port = Team(tmp_path / "our team", base.root)
    port.sync()
    return port
