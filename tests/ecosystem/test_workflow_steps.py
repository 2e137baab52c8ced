"""The shell steps of the workflows, in a clone of a local origin, with a `gh` that stands in for GitHub."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest
import yaml

from tests.world import BREW, PROJECT, SAMPLE, Repository, commit_all, delta, git

pytestmark = pytest.mark.skipif("ECOSYSTEM" not in os.environ, reason="needs jq, and runs under `nox -s ecosystem`")

GH = f'#!/bin/sh\nexec "{sys.executable}" "{PROJECT}/tests/ecosystem/gh.py" "$@"\n'


class Job:
    """One run of a workflow. Actions and the step that installs the tool are left out."""

    def __init__(self, folder, port, workflow, index=0, **environment):
        self.temp = folder
        git(folder, "clone", "-q", *["--depth=1"] * (workflow == "port-update"), port.root.as_uri(), "checkout")
        (folder / "bin").mkdir()
        (folder / "bin/gh").write_text(GH)
        (folder / "bin/gh").chmod(0o755)
        self.environment = os.environ | environment
        self.environment |= {
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(folder),
            "GH_STATE": str(port.root / ".git/hub.json"),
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
        return context.get(expression, "")

    def is_due(self, condition):
        return {None: not self.failed, "${{ !cancelled() }}": True}[condition]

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


def hub(port, kind, **changes):
    """The pull requests or the issues. `changes` are made to the last."""
    state = json.loads((stored := port.root / ".git/hub.json").read_text())
    if changes:
        state[kind][-1] |= changes
        stored.write_text(json.dumps(state))
    return state[kind]


def with_line(upstream, line, first="Boil the water"):
    return upstream.commit({f"kit/{BREW}": SAMPLE[f"kit/{BREW}"].replace("Boil the water", first) + line})[:7]


def on_the_branch(port):
    return git(port.root, "show", f"port-update:out/{BREW}").split("\n")[-1]


def test_an_upstream_commit_outside_the_vendored_folders_opens_nothing(run, port, upstream):
    upstream.commit({"elsewhere.txt": "Changed.\n"})
    assert (run("port-update").failed, hub(port, "pr"), hub(port, "issue")) == ([], [], [])
    assert run("port-update", GH_REFUSES="issue list").failed == []


def test_one_pull_request_follows_upstream_and_verifies(run, port, upstream):
    with_line(upstream, "Drink it.\n")
    assert run("port-update").failed == []
    pushed = git(port.root, "rev-parse", "port-update")
    assert run("port-update", GIT_COMMITTER_DATE="1800000000 +0000").failed == []
    assert git(port.root, "rev-parse", "port-update") == pushed
    rev = with_line(upstream, "Sip it.\n")
    assert run("port-update").failed == []
    (pull,) = hub(port, "pr")
    assert (pull["state"], pull["title"], rev in pull["body"]) == ("OPEN", f"Update the port to {rev}", True)
    git(port.root, "switch", "-q", "port-update")
    port.ok("verify-sync")
    assert on_the_branch(port) == "Sip it."


def test_each_source_gets_its_own_pull_request_or_issue_while_one_is_unreachable(run, port, upstream, tmp_path, capfd):
    sources = {name: Repository(tmp_path / name) for name in ("asking", "broken", "clean")}
    for name, source in sources.items():
        source.commit({f"{name}/a.md": "One cup.\n"})
        port.ok("add-source", source.path, "--path", name)
    port.edit("asking/a.md", "One", "Two")
    port.ok("record", "--reason", "We are two.")
    commit_all(port.root)
    revs = [source.commit({f"{name}/a.md": "Nine cups.\n"})[:7] for name, source in sources.items()]
    shutil.rmtree(sources["broken"].path)
    rev = with_line(upstream, "Drink it.\n")
    assert run("port-update").failed
    assert "::error::These updates failed: broken\n" in capfd.readouterr().out
    assert [pull["title"] for pull in hub(port, "pr")] == [f"Update clean to {revs[2]}", f"Update the port to {rev}"]
    assert [issue["title"] for issue in hub(port, "issue")] == ["The asking update has open questions"]
    assert git(port.root, "diff", "--name-only", "main", "port-update-clean", "out") == "out/clean/a.md"
    git(port.root, "switch", "-q", "port-update-clean")
    port.ok("verify-sync")


def test_an_update_after_which_doctor_finds_a_fault_is_an_issue_and_no_pull_request(run, port, upstream):
    port.configure(host="pi")
    port.sync()
    shutil.rmtree(port.root / ".github")
    port.ok("init", "--github")
    commit_all(port.root)
    upstream.commit({f"kit/{BREW}": SAMPLE[f"kit/{BREW}"].replace("description: Brew tea.\n", "")})
    assert (run("port-update").failed, hub(port, "pr")) == ([], [])
    (issue,) = hub(port, "issue")
    assert f"\n    {BREW}" in issue["body"]


def test_a_refused_pull_request_fails_the_run_and_is_tried_again(run, port, upstream):
    with_line(upstream, "Drink it.\n")
    assert run("port-update", GH_REFUSES="pr create").failed
    assert (run("port-update").failed, len(hub(port, "pr"))) == ([], 1)


def test_a_maintainers_commit_stays_until_its_pull_request_is_closed(run, port, upstream):
    with_line(upstream, "Drink it.\n")
    run("port-update")
    git(port.root, "switch", "-q", "port-update")
    git(port.root, "commit", "-qm", "Mine", "--allow-empty")
    git(port.root, "switch", "-q", "main")
    with_line(upstream, "Sip it.\n")
    assert (run("port-update").failed, on_the_branch(port)) == ([], "Drink it.")
    hub(port, "pr", state="CLOSED")
    assert (run("port-update").failed, on_the_branch(port)) == ([], "Sip it.")
    assert [it["state"] for it in hub(port, "pr")] == ["CLOSED", "OPEN"]


def test_an_update_that_was_declined_is_not_offered_again(run, port, upstream):
    with_line(upstream, "Drink it.\n")
    run("port-update")
    hub(port, "pr", state="CLOSED")
    assert (run("port-update").failed, len(hub(port, "pr"))) == ([], 1)


def test_a_forks_branch_of_that_name_is_left_alone(run, port, upstream):
    with_line(upstream, "Drink it.\n")
    run("port-update")
    hub(port, "pr", isCrossRepository=True, title="Theirs")
    rev = with_line(upstream, "Sip it.\n")
    run("port-update")
    assert [it["title"] for it in hub(port, "pr")] == ["Theirs", f"Update the port to {rev}"]


def test_the_pull_request_closes_when_the_port_has_caught_up(run, port, upstream):
    with_line(upstream, "Drink it.\n")
    run("port-update")
    port.ok("update")
    commit_all(port.root)
    assert (run("port-update").failed, hub(port, "pr")[0]["state"]) == ([], "CLOSED")


def test_open_questions_go_to_one_issue_which_closes_with_the_last(run, port, upstream):
    for first in ("Boil some water", "Boil more water"):
        with_line(upstream, "", first)
        assert run("port-update").failed == []
        (issue,) = hub(port, "issue")
        assert (issue["state"], "a-replace" in issue["body"], first in issue["body"]) == ("OPEN", True, True)
    assert git(port.root, "branch", "--format=%(refname:short)") == "main"
    with_line(upstream, "Drink it.\n")
    assert run("port-update").failed == []
    assert [it["state"] for it in (*hub(port, "issue"), *hub(port, "pr"))] == ["CLOSED", "OPEN"]


def test_each_release_adds_to_the_branch_and_attaches_the_same_files(run, port):
    def publish(version):
        port.write("deltas/files/package.json", f'{{"version": "{version}"}}')
        port.sync()
        commit_all(port.root)
        job = run("port-release", index=1)
        assert job.failed == []
        with tarfile.open(job.temp / "pi-pstack.tgz") as archive:
            packed = [it.name.removeprefix("package/") for it in archive if it.isfile()]
        assert packed == git(port.root, "ls-tree", "-r", "--name-only", "pi-package").splitlines()
        assert version in git(port.root, "show", "pi-package:package.json")
        return job.lines("gh")

    shutil.copytree(PROJECT / ".github", port.root / ".github", dirs_exist_ok=True)
    port.configure(output="vendor/pi-pstack")
    port.declare(delta("add", path="package.json", **{"from": "files/package.json"}), name="20-manifest")
    assert publish("1.0") == ["auth setup-git", "release view", "release create", "release upload"]
    assert publish("1.1") == ["auth setup-git", "release view", "release upload"]
    assert git(port.root, "rev-list", "--count", "pi-package") == "2"
