"""The manual's commands run, and its tables match the program."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest

from pstack_sync._text.markdown import references
from pstack_sync._values.findings import Code
from tests.cli.test_app import COMMANDS
from tests.world import BREW, PROJECT, bash_blocks

PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(PROJECT.glob("docs/*.md"))]


def test_the_tutorial_runs_word_for_word(demo, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    first, _, script = "\n".join(bash_blocks("docs/tutorial.md")).partition("\n")
    assert first == "pstack-sync demo sample > /dev/null"
    shutil.copytree(demo[0], tmp_path / "sample")
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    assert "two sentences" in (tmp_path / "my-port/vendor/port/skills/release/SKILL.md").read_text()
    assert "our channel" in (tmp_path / "team/vendor/port/skills/release/SKILL.md").read_text()
    assert "Nothing is left to review.\nFrom " in done.stdout
    assert "summary against the list.\n" in (tmp_path / "by-hand/skills/release/SKILL.md").read_text()
    assert "in one line" in (tmp_path / "by-hand/skills/changelog/SKILL.md").read_text()


def test_ci_runs_the_readmes_test_command():
    assert bash_blocks("README.md")[1] in (PROJECT / ".ci/run").read_text()


def test_the_mutation_figure_is_the_recorded_one():
    recorded = json.loads((PROJECT / "tests/mutation.json").read_text())
    assert f"**{recorded['killed']:,} of {recorded['mutants']:,}**" in (PROJECT / "docs/checker.md").read_text()


def test_the_examples_of_deltas_work(port):
    blocks = re.findall(r"```yaml\n(deltas:.*?)```", (PROJECT / "docs/deltas.md").read_text(), re.S)
    port.write("deltas/a.yaml", blocks[0])
    port.sync()
    assert port.out(BREW).read_text().endswith("Steep for 3 min.\nWarm the cups.\n\n## Serve\n\nPour it black.\n")


def test_every_command_option_and_code_is_in_the_reference():
    page = (PROJECT / "docs/commands.md").read_text()
    for name, command in COMMANDS.items():
        row = re.search(rf"^\| `{name}\b.*", page, re.M)[0]
        options = {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
        assert {option for option in options - {"--format"} if option not in row} == set(), name
    assert [code for code in Code if f"`{code}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = [target.partition("#")[0] for _, kind, target in references(page.read_text()) if kind == "link"]
    assert [link for link in links if "://" not in link and not (page.parent / link).exists()] == []


def test_the_share_that_mutmut_covers_is_the_configured_one():
    def lines(*globs):
        files = [
            path for path in PROJECT.glob("pstack_sync/**/*.py") if any(fnmatch(path, f"*/{one}") for one in globs)
        ]
        return sum(len(path.read_bytes().splitlines()) for path in files)

    mutated = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["mutmut"]["only_mutate"]
    stated = re.search(r"\*\*(\d+)% of the package's lines\*\*", (PROJECT / "docs/checker.md").read_text())[1]
    assert int(stated) == pytest.approx(100 * lines(*mutated) / lines("*"), abs=2)
