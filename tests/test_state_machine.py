"""Upstream commits, deltas, hand edits and syncs in any order, against a model that shares no code with the tool."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.world import Port, Repository, delta, tree_of

names = st.sampled_from(["a.md", "b.md", "c/d.md"])
files = st.tuples(st.sampled_from([b"tea\n", b"pot\r\n", b"tea pot tea", b"", b"\0tea"]), st.booleans())
swaps = st.lists(st.sampled_from([("tea", "pot"), ("pot", "cup"), ("tea", "chai")]), unique=True, max_size=2)


class PortMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.upstream, self.swaps, self.excluded = {"fixed.md": (b"tea pot\n", False)}, [], None
        repository = Repository(self.folder / "upstream")
        repository.commit({"kit/skills/fixed.md": "tea pot\n"})
        self.port = Port(self.folder / "port", repository)
        self.port.sync()
        self.disk, self.written, self.synced_as = self.render(), self.render(), self.inputs()

    def teardown(self):
        shutil.rmtree(self.folder)

    def inputs(self):
        return self.port.upstream.head, self.swaps, self.excluded

    def render(self):
        """None if a delta has nothing to do."""
        if self.excluded and self.excluded not in self.upstream:
            return None
        tree = {path: file for path, file in self.upstream.items() if path != self.excluded}
        for old, new in self.swaps:
            swapped = {
                path: (data if b"\0" in data else data.replace(old.encode(), new.encode()), run)
                for path, (data, run) in tree.items()
            }
            if swapped == tree:
                return None
            tree = swapped
        return tree

    @rule(name=names, file=st.none() | files)
    def upstream_commits(self, name, file):
        self.upstream = {path: it for path, it in (self.upstream | {name: file}).items() if it}
        self.port.advance({f"kit/skills/{name}": file and (file[0], "100755" if file[1] else "100644")})

    @rule(swaps=swaps, excluded=st.sampled_from([None, None, None, "a.md"]))
    def deltas_change(self, swaps, excluded):
        self.swaps, self.excluded = swaps, excluded
        declared = [delta("replace", "**", f"{old}-{new}", find=old, with_=new) for old, new in swaps]
        self.port.declare(*declared, *([delta("exclude", f"kit/skills/{excluded}")] if excluded else []))

    @rule(name=names | st.just("fixed.md"), file=st.none() | files | st.just((b"Mine.\n", False)))
    def a_hand_edits(self, name, file):
        self.disk = {path: it for path, it in (self.disk | {name: file}).items() if it}
        self.port.out(f"skills/{name}").unlink(missing_ok=True)
        if file:
            self.port.write(f"out/skills/{name}", file[0])
            self.port.out(f"skills/{name}").chmod(0o755 if file[1] else 0o644)

    @rule()
    def sync(self):
        self._sync(force=False)

    @rule()
    def sync_with_force(self):
        self._sync(force=True)

    def _sync(self, force):
        wanted = self.render()
        status = self.port.run("sync-upstream", *["--force"] * force).status
        if wanted is None:
            assert status == 1
            return
        by_hand = {path for path, file in self.disk.items() if file not in (wanted.get(path), self.written.get(path))}
        edits, in_the_way = by_hand & self.written.keys(), (by_hand - self.written.keys()) & wanted.keys()
        assert status == int(bool(in_the_way or (edits and not force)))
        if status == 0:
            saved = tree_of(self.port.root / ".pstack-sync/saved").values()
            assert all(self.disk[path] in saved for path in edits)
            self.disk = {path: file for path, file in self.disk.items() if path not in self.written} | wanted
            self.written, self.synced_as = wanted, self.inputs()

    @invariant()
    def the_tree_is_the_models_and_verify_passes_exactly_when_it_should(self):
        assert tree_of(self.port.out("skills")) == self.disk
        in_step = self.synced_as == self.inputs() and self.disk == self.render()
        assert self.port.run("verify-sync").status == (0 if in_step else 1)


TestPortMachine = pytest.mark.slow(PortMachine.TestCase)
TestPortMachine.settings = settings(max_examples=60, stateful_step_count=25)
