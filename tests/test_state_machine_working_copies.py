"""Law 1, nothing is lost: two working copies, with git merges, source edits, concurrent writers and kills.

Each thing that a person writes is a new word. The model knows only where each was written, and shares no code with
the tool. A word may leave a working copy only by that person's own hand or by git, and never by a command.
"""

import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.fault_injection import before_renaming, during_the_wait, killed
from tests.merging import BOTH, OURS, THEIRS, resolve
from tests.world import IDENTITY, Port, Repository, commit_all, delta, git, tree_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")]

WORD = re.compile(rb"word\d+x")
TEXT = "# {}\n\n" + "".join(f"Step {number} of making the tea, in full.\n\n" for number in range(5))
SHIPPED = ["skills/a.md", "skills/b.md", "one.md", "two.md", "new.md"]
RECORD = ("record", "--reason", "Ours.")
CONTINUE = ("update", "--continue", "--reason", "Ours.")
COMMANDS = [("sync-upstream",), ("sync-upstream", "--force"), ("update",), RECORD, RECORD, (*RECORD, "skills")]
COMMANDS += [("tidy",), ("update", "--merge")]
GIT_ACTIONS = {
    "stash": ["stash"],
    "stash and pop": ["stash", "stash pop"],
    "reset": ["reset --hard"],
    "switch": ["switch --force --force-create theirs FETCH_HEAD"],
    "pull": ["merge --no-edit -X theirs FETCH_HEAD", "merge --abort"],
}


def words_in(folder):
    return {word for data, _ in tree_of(folder).values() for word in WORD.findall(data)}


class WorkingCopies(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.written, self.named = Path(tempfile.mkdtemp()), 0, set()

    def teardown(self):
        shutil.rmtree(self.folder)

    @initialize(seed=st.integers())
    def two_clones(self, seed):
        """Hypothesis chooses the steps. What happens in each is drawn evenly, so that few runs reach rare states."""
        self.dice = random.Random(seed)
        ignore = self.dice.choice(["", "/out/\n/vendor/\n"])
        self.upstream = Repository(self.folder / "upstream")
        self.upstream.commit({f"kit/skills/{name}.md": TEXT.format(name) for name in "ab"})
        first = Port(self.folder / "first", self.upstream)
        first.write(".gitignore", ignore)
        first.write("deltas/files/own.md", f"{self.word()}\n")
        first.declare(*[delta("add", id=name, path=f"{name}.md", from_="files/own.md") for name in ("one", "two")])
        first.sync()
        git(first.root, "init", "-q", "-b", "main")
        commit_all(first.root)
        git(self.folder, "clone", "-q", "first", "second")
        self.ports = [first, Port(self.folder / "second")]
        self.ports[1].sync()

    def word(self):
        self.written += 1
        return f"word{self.written}x"

    def add_word(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a") as stream:
            stream.write(f"{(word := self.word())}\n")
        return word.encode()

    def kept(self, port):
        """The words in the output, in deltas/, and in the saved copies that a command has named."""
        named = [place for place in self.named if place.is_relative_to(port.root)]
        return set().union(*map(words_in, [port.out(), port.root / "deltas", *named]))

    def run(self, port, command):
        return self.noting(port, port.run(*command))

    def noting(self, port, ran):
        self.named |= {port.root / it["path"] for it in ran.json.get("notices", ()) if it["code"] == "saved"}
        return ran

    def checked(self, port, command):
        """Runs a command, and sees that it loses no word. A record must also leave the recorded files as they are."""
        words, output = self.kept(port), tree_of(port.out())
        in_step = command[0] == "record" and '"outdated"' not in port.run("verify-sync").out
        ran = self.run(port, command)
        assert words <= self.kept(port), ran
        if ran.status == 0 and command[0] == "record":
            assert all(tree_of(port.out()).get(path) == output.get(path) for path in ran.json["recorded"])
            assert not in_step or tree_of(port.out()) == output
        elif ran.status == 0:
            assert {code for code, _ in port.run("verify-sync").found} <= {"undeclared"}

    def worked_on(self):
        """A working copy in which someone has just done a few things, and a command to run in it."""
        port, choose = self.dice.choice(self.ports), self.dice.choice
        for _ in range(choose([1, 2, 3])):
            path, what = (
                port.out(choose(SHIPPED)),
                choose(["edit"] * 4 + ["rewrite", "delete", "rename", "source", "upstream"]),
            )
            if what in ("rewrite", "delete"):
                path.unlink(missing_ok=True)
            if what in ("edit", "rewrite"):
                self.add_word(path)
            elif what == "rename" and path.exists():
                path.rename(port.out(f"moved-{self.word()}.md"))
            elif what == "source" and (sources := sorted(port.root.glob("deltas/*/**/*.md"))):
                self.add_word(choose(sources))
            elif what == "upstream":
                self.upstream.commit({"kit/skills/a.md": TEXT.format(f"a at {self.written}")})
        return port, choose(COMMANDS)

    @rule()
    def a_command_runs(self):
        self.checked(*self.worked_on())

    @rule(side=st.sampled_from(["--ours", "--theirs", None]))
    def the_other_copy_is_merged_in(self, side):
        """A conflict in the generated files is left, or goes to one side. One in the deltas ends the merge."""
        port, command = self.worked_on()
        other = self.ports[port is self.ports[0]]
        self.add_word(other.out(self.dice.choice(SHIPPED)))
        self.checked(other, RECORD)
        for root in (port.root, other.root):
            git(root, "add", ".")
            git(root, "commit", "-qm", "Work", "--allow-empty")
        pull = ["git", *IDENTITY, "-C", port.root, "pull", "-q", "--no-rebase", "--no-edit", other.root, "main"]
        if subprocess.run(pull, capture_output=True).returncode:
            conflicts = git(port.root, "diff", "--name-only", "--diff-filter=U").split()
            if any(path.startswith("deltas/") for path in conflicts):
                git(port.root, "merge", "--abort")
            else:
                if side and "baselines/lock.json" in conflicts:
                    git(port.root, "checkout", side, "baselines/lock.json")
                commit_all(port.root)
        self.checked(port, command)

    @rule(side=st.sampled_from([OURS, THEIRS, BOTH]), end=st.sampled_from([CONTINUE, CONTINUE, ("update", "--abort")]))
    def a_merge_conflicts(self, side, end):
        port, path = self.dice.choice(self.ports), "skills/a.md"
        self.add_word(port.out(path))
        self.checked(port, RECORD)
        self.upstream.commit({f"kit/{path}": TEXT.format("a") + f"Upstream's line {self.written}.\n"})
        self.checked(port, ("update", "--merge"))
        if (port.root / ".pstack-sync/merge.json").exists():
            resolve(port.out(path), side)
            self.add_word(port.out(self.dice.choice(SHIPPED)))
            words = self.kept(port)
            if self.run(port, end).status:
                assert self.run(port, ("update", "--abort")).status == 0
            assert words <= self.kept(port)

    @rule(
        action=st.sampled_from(["stash", "stash and pop", "reset", "switch", "pull"]),
        end=st.sampled_from([CONTINUE, ("update", "--abort")]),
    )
    def git_works_during_an_open_merge(self, action, end):
        """Git may take a person's words away. A command may not, nor may it finish without upstream's new line."""
        port, path = self.dice.choice(self.ports), "skills/a.md"
        other, line = self.ports[port is self.ports[0]], f"Upstream's line {self.written}.\n"
        for each, edited in ((port, path), (other, "skills/b.md")):
            self.add_word(each.out(edited))
            self.checked(each, RECORD)
            git(each.root, "add", ".")
            git(each.root, "commit", "-qm", "Work", "--allow-empty")
        self.upstream.commit({f"kit/{path}": TEXT.format("a") + line})
        self.checked(port, ("update", "--merge"))
        if not (port.root / ".pstack-sync/merge.json").exists():
            return
        resolve(port.out(path), BOTH)
        self.add_word(port.out(path))
        git(port.root, "fetch", "-q", other.root, "main")
        for command in GIT_ACTIONS[action]:
            subprocess.run(["git", *IDENTITY, "-C", port.root, *command.split()], capture_output=True)
        words, declared = self.kept(port), tree_of(port.root / "deltas")
        if self.run(port, end).status:
            assert self.run(port, ("update", "--abort")).status == 0
        elif end == CONTINUE:
            assert line in port.out(path).read_text()
            assert port.run("verify-sync").status == 0
            declared = None
        assert words <= self.kept(port)
        assert declared in (None, tree_of(port.root / "deltas"))
        git(port.root, "checkout", "-qB", "main")

    @rule(other=st.sampled_from(COMMANDS))
    def two_commands_run_at_once(self, other):
        port, command = self.worked_on()
        words = self.kept(port)
        with during_the_wait(lambda: self.checked(port, other)):
            ran = self.run(port, command)
        assert words <= self.kept(port)
        assert "changed during this run" not in ran.err

    @rule()
    def a_file_is_saved_just_before_a_command_replaces_it(self):
        port, command = self.worked_on()
        preview = port.run(*command, "--dry-run").json
        changes, first = (
            [it["path"] for it in preview.get("changes", ())],
            "merge" if preview.get("open") else "journal",
        )
        if paths := [path for path in changes if path.startswith(("out/", "deltas/files/"))]:
            words, path = self.kept(port), port.root / self.dice.choice(paths)
            with before_renaming(f"{first}.json", lambda: words.add(self.add_word(path))):
                self.run(port, command)
            assert words <= self.kept(port)

    @rule()
    def a_command_is_killed(self):
        """The next command names the copies that the killed one could not. If it is the same, it ends as that would."""
        port, command = self.worked_on()
        words, spared = self.kept(port), Port(shutil.copytree(port.root, self.folder / "spared"))
        unbroken = spared.run(*command)
        if killed(lambda: port.run(*command), self.dice.randint(1, len(unbroken.json.get("changes", ())) + 2)):
            assert words <= self.kept(port) | words_in(port.root / ".pstack-sync/saved")
            then = self.dice.choice([command, command, self.dice.choice(COMMANDS)])
            ran = self.run(port, then)
            assert then != command or (ran.status, port.tree()) == (unbroken.status, spared.tree())
            assert words <= self.kept(port)
        else:
            self.noting(port, unbroken)
        shutil.rmtree(spared.root)


TestWorkingCopies = WorkingCopies.TestCase
TestWorkingCopies.settings = settings(max_examples=16, stateful_step_count=12)
