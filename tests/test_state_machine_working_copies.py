"""Law 1, nothing is lost: two working copies, with git merges, source edits, concurrent writers and kills.

Each thing that a person writes is a new word. The model knows only where each was written, and shares no code with
the tool. A word may leave a working copy only by that person's own hand or by git, and never by a command.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.happenings import before_renaming, during_the_wait, killed
from tests.world import IDENTITY, Port, Repository, commit_all, delta, git, tree_of

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

WORD = re.compile(rb"word\d+x")
TEXT = "# {}\n\n" + "".join(f"Step {number} of making the tea, in full.\n\n" for number in range(5))
SHIPPED = ["skills/a.md", "skills/b.md", "one.md", "two.md", "new.md"]
RECORD = ("record", "--reason", "Ours.")
COMMANDS = [("sync-upstream",), ("sync-upstream", "--force"), ("update",), RECORD, RECORD, (*RECORD, "skills")]

copies, shipped, commands = st.sampled_from([0, 1]), st.sampled_from(SHIPPED), st.sampled_from(COMMANDS)


def words_in(folder):
    return {word for data, _ in tree_of(folder).values() for word in WORD.findall(data)}


class WorkingCopies(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.written, self.named = Path(tempfile.mkdtemp()), 0, set()

    def teardown(self):
        shutil.rmtree(self.folder)

    @initialize(ignore=st.sampled_from(["", "/out/\n/vendor/\n"]))
    def two_clones(self, ignore):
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
        ran = port.run(*command)
        self.named |= {port.root / path for code, path in ran.noticed if code == "saved"} if ran.status < 2 else set()
        return ran

    def checked(self, port, command):
        """Runs a command, and sees that it loses no word, and that a record keeps every byte that it takes."""
        words, output = self.kept(port), tree_of(port.out())
        ran = self.run(port, command)
        assert words <= self.kept(port), ran
        if ran.status == 0 and command[0] == "record":
            assert all(tree_of(port.out()).get(path) == output.get(path) for path in ran.json["recorded"])
        elif ran.status == 0:
            assert {code for code, _ in port.run("verify-sync").found} <= {"undeclared"}
        return ran

    @rule(copy=copies, path=shipped)
    def an_output_file_is_edited(self, copy, path):
        self.add_word(self.ports[copy].out(path))

    @rule(copy=copies, path=shipped)
    def an_output_file_is_deleted(self, copy, path):
        self.ports[copy].out(path).unlink(missing_ok=True)

    @rule(copy=copies, path=shipped, to=shipped)
    def an_output_file_is_renamed(self, copy, path, to):
        old, new = self.ports[copy].out(path), self.ports[copy].out(f"moved-{to}".replace("/", "-"))
        if old.exists() and not new.exists():
            old.rename(new)

    @rule(copy=copies, which=st.integers(0, 2))
    def a_source_is_edited(self, copy, which):
        if sources := sorted(self.ports[copy].root.glob("deltas/*/**/*.md")):
            self.add_word(sources[which % len(sources)])

    @rule(name=st.sampled_from("ab"))
    def upstream_commits(self, name):
        self.upstream.commit({f"kit/skills/{name}.md": TEXT.format(f"{name} at {self.upstream.head[:7]}")})

    @rule(copy=copies, command=commands)
    def a_command_runs(self, copy, command):
        self.checked(self.ports[copy], command)

    @rule(copy=copies, path=shipped)
    def an_edit_is_recorded(self, copy, path):
        self.add_word(self.ports[copy].out(path))
        self.checked(self.ports[copy], RECORD)

    @rule(copy=copies, side=st.sampled_from(["--ours", "--theirs", None]))
    def the_other_copy_is_merged_in(self, copy, side):
        """A conflict in the generated files is left, or goes to one side. One in the deltas ends the merge."""
        ours, theirs = self.ports[copy].root, self.ports[1 - copy].root
        for root in (ours, theirs):
            git(root, "add", ".")
            git(root, "commit", "-qm", "Work", "--allow-empty")
        pull = ["git", *IDENTITY, "-C", ours, "pull", "-q", "--no-rebase", "--no-edit", theirs, "main"]
        if subprocess.run(pull, capture_output=True).returncode:
            conflicts = git(ours, "diff", "--name-only", "--diff-filter=U").split()
            if any(path.startswith("deltas/") for path in conflicts):
                git(ours, "merge", "--abort")
                return
            if side and "baselines/lock.json" in conflicts:
                git(ours, "checkout", side, "baselines/lock.json")
            commit_all(ours)

    @rule(copy=copies, path=shipped, command=commands, other=commands)
    def two_commands_run_at_once(self, copy, path, command, other):
        port = self.ports[copy]
        self.add_word(port.out(path))
        words = self.kept(port)
        with during_the_wait(lambda: self.checked(port, other)):
            self.run(port, command)
        assert words <= self.kept(port)

    @rule(copy=copies, command=commands, path=shipped | st.just("../deltas/files/own.md"))
    def a_file_is_saved_while_a_command_writes(self, copy, command, path):
        port = self.ports[copy]
        words = self.kept(port)
        with before_renaming("journal.json", lambda: words.add(self.add_word(port.out(path))), surely=False):
            self.run(port, command)
        assert words <= self.kept(port)

    @rule(copy=copies, path=shipped, command=commands, at=st.integers(1, 5), then=st.none() | commands)
    def a_command_is_killed(self, copy, path, command, at, then):
        """The next command names the copies that the killed one could not. If it is the same, it ends as that would."""
        port = self.ports[copy]
        self.add_word(port.out(path))
        words, spared = self.kept(port), Port(shutil.copytree(port.root, self.folder / "spared"))
        status = spared.run(*command).status
        if killed(lambda: port.run(*command), at):
            assert words <= self.kept(port) | words_in(port.root / ".pstack-sync/saved")
            ran = self.run(port, then or command)
            assert then or (ran.status, port.tree()) == (status, spared.tree())
            assert words <= self.kept(port)
        shutil.rmtree(spared.root)


TestWorkingCopies = WorkingCopies.TestCase
TestWorkingCopies.settings = settings(max_examples=25, stateful_step_count=15)
