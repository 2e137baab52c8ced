"""The shell steps of the workflows, in a clone of a local origin, with a `gh` that only takes notes."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest
import yaml

from tests.world import BREW, PROJECT, SAMPLE, commit_all, delta, git

pytestmark = pytest.mark.skipif("ECOSYSTEM" not in os.environ, reason="needs jq, and runs under `nox -s ecosystem`")

GH = """#!/bin/sh
echo "$1 $2 $3" >> "$RUNNER_TEMP/gh"
if [ "$2" = list ]; then echo "$OPEN_ISSUE"; fi
if [ "$2" = view ]; then [ -n "$RELEASED" ]; fi
"""


class Job:
    """One run of a workflow. Actions and the step that installs the tool are left out."""

    def __init__(self, folder, port, workflow, index=0, **environment):
        self.temp = folder
        git(folder, "clone", "-q", port.root, "checkout")
        (folder / "bin").mkdir()
        (folder / "bin/gh").write_text(GH)
        (folder / "bin/gh").chmod(0o755)
        self.environment = os.environ | environment
        self.environment |= {
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(folder),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        }
        self.base = git(port.root, "rev-parse", "base")
        self.failed = []
        jobs = yaml.safe_load((port.root / f".github/workflows/{workflow}.yml").read_text())["jobs"]
        for step in list(jobs.values())[index]["steps"]:
            if "run" in step and "pip install" not in step["run"] and self.is_due(step.get("if")):
                self.run(step)

    def lines(self, name):
        return (self.temp / name).read_text().splitlines() if (self.temp / name).exists() else []

    def value(self, expression):
        context = {"github.token": "none", "github.ref_name": "v1", "github.event.pull_request.base.sha": self.base}
        outputs = dict(f"steps.update.outputs.{line}".split("=") for line in self.lines("output"))
        return (context | outputs).get(expression, "")

    def is_due(self, condition):
        if condition == "${{ !cancelled() }}":
            return True
        if condition is None or self.failed:
            return not self.failed
        expression, wanted = condition.split(" == ")
        return self.value(expression) == wanted.strip("'")

    def run(self, step):
        own = {
            name: re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.value(found[1]), text)
            for name, text in step.get("env", {}).items()
        }
        done = subprocess.run(["bash", "-ec", step["run"]], cwd=self.temp / "checkout", env=self.environment | own)
        if done.returncode:
            self.failed.append(step.get("name", step["run"]))


@pytest.fixture
def run(port, tmp_path_factory):
    port.configure(host="none")
    port.declare(delta("replace", f"kit/{BREW}", find="Boil the water", with_="Heat the water"))
    port.sync()
    port.ok("init", "--github")
    git(port.root, "init", "-q", "-b", "main")
    commit_all(port.root)
    git(port.root, "tag", "base")
    return lambda workflow, **environment: Job(tmp_path_factory.mktemp("runner"), port, workflow, **environment)


def test_a_clean_port_passes_the_check_and_the_gate(run):
    check = run("port-check")
    assert (check.failed, run("port-release").failed) == ([], [])
    assert check.lines("summary")
    assert check.lines("parity.html")


def test_a_hand_edit_fails_the_check_and_the_gate_and_is_reported(run, port):
    port.append(BREW)
    commit_all(port.root)
    check = run("port-check")
    assert check.failed
    assert run("port-release").failed
    assert any("edited" in line for line in check.lines("summary"))


def test_a_file_that_was_left_out_of_the_commit_fails_the_check(run, port):
    port.out(BREW).unlink()
    commit_all(port.root)
    assert run("port-check").failed == ["Nothing that is committed needed the sync"]


def test_an_upstream_commit_outside_the_vendored_folders_opens_nothing(run, upstream):
    upstream.commit({"elsewhere.txt": "Changed.\n"})
    job = run("port-update")
    assert (job.failed, job.lines("gh")) == ([], [])


def test_a_clean_update_opens_one_pull_request_that_verifies(run, port, upstream):
    branch = "port-update-" + upstream.commit({f"kit/{BREW}": SAMPLE[f"kit/{BREW}"] + "Drink it.\n"})[:7]
    first, second = run("port-update"), run("port-update")
    assert (first.failed, first.lines("gh")) == ([], ["pr create --head"])
    assert (second.failed, second.lines("gh")) == ([], [])
    git(port.root, "switch", "-q", branch)
    port.ok("verify-sync")
    assert port.out(BREW).read_text().endswith("Drink it.\n")


@pytest.mark.parametrize(("open_issue", "call"), [("", "issue create --title"), ("7", "issue edit 7")])
def test_open_questions_go_to_one_issue(run, port, upstream, open_issue, call):
    upstream.commit({f"kit/{BREW}": SAMPLE[f"kit/{BREW}"].replace("Boil the water", "Boil some water")})
    job = run("port-update", OPEN_ISSUE=open_issue)
    assert (job.failed, job.lines("gh")) == ([], ["issue list --app", call])
    assert any("a-replace" in line for line in job.lines("body.md"))
    assert git(port.root, "branch", "--format=%(refname:short)") == "main"


def test_each_release_adds_to_the_branch_and_attaches_the_same_files(run, port):
    def publish(version, **environment):
        port.write("deltas/files/package.json", f'{{"version": "{version}"}}')
        port.sync()
        commit_all(port.root)
        job = run("port-release", index=1, **environment)
        assert job.failed == []
        with tarfile.open(job.temp / "pi-pstack.tgz") as archive:
            packed = [it.name.removeprefix("package/") for it in archive if it.isfile()]
        assert packed == git(port.root, "ls-tree", "-r", "--name-only", "pi-package").splitlines()
        assert version in git(port.root, "show", "pi-package:package.json")
        return job.lines("gh")[1:]

    shutil.copytree(PROJECT / ".github", port.root / ".github", dirs_exist_ok=True)
    port.configure(output="vendor/pi-pstack")
    port.declare(delta("add", path="package.json", **{"from": "files/package.json"}), name="20-manifest")
    assert publish("1.0") == ["release view v1", "release create v1", "release upload v1"]
    assert publish("1.1", RELEASED="yes") == ["release view v1", "release upload v1"]
    assert git(port.root, "rev-list", "--count", "pi-package") == "2"
