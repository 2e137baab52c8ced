"""No credential in a URL reaches any output, in whatever part of the URL it stands."""

import pytest

from tests.world import BREW, cli, delta, tree_of

# Git may use only files in these tests, so no such host is contacted.
URLS = [
    "https://bob:Pelican/7@git.example.invalid/x.git",
    "https://bob:a@Pelican@git.example.invalid/x.git",
    "https://Pelican@git.example.invalid/x.git",
    "https://git.example.invalid/x.git?private_token=Pelican",
    "https://git.example.invalid/x.git#Pelican",
    "ssh://bob:Pelican@git.example.invalid/x.git",
    "bob:Pelican@git.example.invalid:x.git",
]
REPORTS = [["parity-report", "--against", "HEAD", "--format", name] for name in ("md", "html", "json")]


@pytest.mark.parametrize("url", URLS)
def test_not_of_the_base(cache, base, team, url):
    team.commit()
    team.configure(url=url)
    team.declare(delta("replace", f"kit/{BREW}", find="Boil", with_="Heat"))
    base.publish(warm=None)
    commands = [["sync-upstream"], ["update"], ["update", "--base", url], ["update", "--merge", "--base", base.root]]
    runs = [team.text(*command) for command in (*commands, ["verify-sync"], ["doctor"], *REPORTS)]
    assert [run.status for run in runs[:4]] == [0, 2, 2, 0] and "git.example.invalid" in runs[-1].out
    assert "Pelican" not in str([runs, tree_of(cache), tree_of(team.root, skip=("deltas", ".git"))])


@pytest.mark.parametrize("url", URLS)
def test_not_of_upstream(cache, port, url, tmp_path):
    port.write("deltas/files/source.txt", "{{ url }}")
    port.declare(delta("add", path="source.txt", from_="files/source.txt", template=True))
    port.configure(url=url)
    runs = [port.text("sync-upstream"), port.run("sync-upstream", "--upstream", port.upstream.path)]
    runs += [port.run("update"), port.text("parity-report"), cli("init", tmp_path / "new", "--upstream", url)]
    assert [run.status for run in runs] == [2, 0, 2, 0, 2]
    assert "Pelican" not in str([runs, tree_of(cache), tree_of(port.root, skip=("deltas",))])
