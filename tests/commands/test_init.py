import json
from types import SimpleNamespace

import pytest
import yaml

from tests.world import BREW, PROJECT, Port, Repository, cli, git, tree_of


def started(tmp_path, files, *arguments):
    Repository(tmp_path / "upstream").commit(files)
    assert cli("-C", tmp_path, "init", "new/port", "--upstream", "upstream", *arguments).status == 0
    port = Port(tmp_path / "new/port")
    port.sync()
    return port


@pytest.mark.parametrize(
    ("files", "shipped"),
    [
        (
            ["pstack/skills/a/x.md", "pstack/LICENSE", "pstack/README.md", "other/skills/b/x.md"],
            ["licenses/pstack.txt", "skills/a/x.md"],
        ),
        (
            ["one/skills/a/x.md", "two/skills/a/x.md", "two/agents/y.md"],
            ["agents/y.md", "skills/a/x.md", "skills/two/a/x.md"],
        ),
        (["skills/a/x.md", "README.md"], ["skills/a/x.md"]),
        (["src/a.py", "b.txt"], ["b.txt", "src/a.py"]),
    ],
)
def test_a_new_port_syncs_straight_away(tmp_path, files, shipped):
    port = started(tmp_path, dict.fromkeys(files, "Text.\n"))
    assert sorted(tree_of(port.root / "vendor/port")) == sorted([*shipped, "package.json"])
    assert yaml.safe_load((port.root / "deltas/port.yaml").read_text())["upstream"]["url"] == "../../upstream"


def test_the_yaml_files_point_at_their_schemas(tmp_path):
    port = started(tmp_path, {"a/x.md": "x", "b/y.md": "y"}, "--path", "a", "--host", "none", "--output", ".")
    for name, schema in (("port.yaml", "port"), ("10-package.yaml", "deltas")):
        pointer = (port.root / "deltas" / name).read_text().split("\n")[0].partition("$schema=")[2]
        assert json.loads((port.root / "deltas" / pointer).read_text()) == cli("schema", schema).json


def test_init_overwrites_nothing(upstream, tmp_path):
    port = Port(tmp_path / "port")
    port.write("deltas/files/package.json", "Mine.\n")
    assert "exists already" in port.refuses(2, "init", "--upstream", upstream.path).err
    (port.root / "deltas/files/package.json").unlink()
    assert "Cannot read upstream" in port.refuses(2, "init", "--upstream", tmp_path / "nowhere").err
    assert "has no nowhere" in port.refuses(2, "init", "--upstream", upstream.path, "--path", "nowhere").err
    port.write(".gitattributes", "*.png binary")
    port.ok("init", "--upstream", upstream.path)
    assert (port.root / ".gitattributes").read_text().startswith("*.png binary\n#")
    assert "a port already" in port.refuses(2, "init", "--upstream", upstream.path).err


def test_github_adds_this_repositorys_workflows_to_an_existing_port(synced):
    written = synced.ok("init", "--github", "--package", ".").json["written"]
    assert len(written) == 3
    for path in written:
        ours = (PROJECT / path).read_text()
        assert (synced.root / path).read_text() == ours.partition("  # This repository's own addition")[0]
    synced.write(written[0], "Mine.\n")
    assert "exists already" in synced.refuses(2, "init", "--github").err
    assert synced.out(BREW).exists()


@pytest.mark.parametrize(
    ("record", "source"),
    [
        (None, "pstack-sync==1.2"),
        (
            {"url": "https://me:secret@host.invalid/tool", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+https://host.invalid/tool@abc",
        ),
        ({"url": "file:///tool", "vcs_info": {"vcs": "git", "commit_id": "abc"}}, "git+file:///tool@abc"),
        ({"url": "ssh://git@host:22/x", "vcs_info": {"vcs": "git", "commit_id": "abc"}}, "git+ssh://git@host:22/x@abc"),
        ({"url": "https://host.invalid/tool.whl", "archive_info": {}}, "https://host.invalid/tool.whl"),
        ({"url": "CHECKOUT", "dir_info": {}}, "git+ssh://git@host.invalid/team/tool.git@HEAD"),
        ({"url": "file:///nowhere", "dir_info": {}}, "file:///nowhere"),
    ],
)
def test_the_workflows_name_the_source_of_this_installation(synced, tmp_path, monkeypatch, record, source):
    """A pull request from a fork gets no repository variable."""
    git(tmp_path, "init", "-q", "tool")
    git(tmp_path / "tool", "commit", "-q", "--allow-empty", "-m", "One")
    git(tmp_path / "tool", "remote", "add", "origin", "git@host.invalid:team/tool.git")
    text = record and json.dumps(record).replace("CHECKOUT", (tmp_path / "tool").as_uri())
    installed = SimpleNamespace(version="1.2", read_text=lambda _: text)
    monkeypatch.setattr("pstack_sync._services.workflows.distribution", lambda _: installed)
    ran, source = synced.ok("init", "--github"), source.replace("HEAD", git(tmp_path / "tool", "rev-parse", "HEAD"))
    for path in ran.json["written"]:
        assert f"${{{{ vars.PSTACK_SYNC_PACKAGE || '{source}' }}}}" in (synced.root / path).read_text()
    assert ("cannot reach" in ran.json["notices"][0]["message"]) == ("file:" in source)


@pytest.mark.parametrize(
    "source", ["a' || secrets.X || '", "a b", "--index-url=x", "git+https://me:Pelican@a.invalid/b", ""]
)
def test_a_source_that_cannot_stand_in_a_workflow_is_refused(synced, source):
    error = synced.refuses(2, "init", "--github", f"--package={source}").err
    assert "--package" in error and "Pelican" not in error
