"""A port on a base, in memory: the render, the vendored copy and the lock."""

import json

import pytest

from pstack_sync._adapters.declarations.load import base_from, known_base, load_spec, read_base
from pstack_sync._core.lock import parse_lock
from pstack_sync._core.plan import Options, plan
from pstack_sync._core.proof import Snapshot, Source, list_commit
from pstack_sync._core.render import render
from pstack_sync._values.files import File
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory, as_file, commit_of, error_of, link, said, script
from tests.world import delta

B, TOPIC = "kit/b.md", "vendor/base/deltas/a.yaml"
RESTORE = "Run sync-upstream to restore the snapshot."
THEIRS = [
    delta("replace", A, id="two", find="one", with_="two", count=1),
    delta("span", B, id="hide", from_="secret", to="end", with_="hidden"),
    delta("exclude", "kit/old.md", id="no-old"),
    delta("add", id="extra", path="skills/x/SKILL.md", from_="x.md", template=True),
]


def base_port(*deltas, synced=True, kept=None, **settings):
    upstream = {A: "one cup\n", B: "a secret end\n", "kit/old.md": "old\n"}
    base = Memory(upstream, *(deltas or THEIRS), sources={"x.md": "{{ counts.pi-only.skills }} own\n"}, **settings)
    for path, content in (kept or {}).items():
        base[path] = content
    return base.synced() if synced else base


class Extending(Memory):
    def __init__(self, base, *deltas, sources=None, drop=(), **settings):
        self.base, self.committed = base, {path: file for path, file in base.files.items() if file}
        self.rev, self.objects = commit_of(self.committed)
        self.files = {f"deltas/{path}": as_file(content) for path, content in (sources or {}).items()}
        extends = {"url": "https://me:secret@host.invalid/base", "rev": self.rev, "drop": list(drop)}
        self["deltas/port.yaml"] = json.dumps({"format": 2, "extends": extends, "output": "out"} | settings)
        self.declare(*deltas)
        self.pin = Source(extends["url"], self.rev, ())

    def take(self, tops, wanted):
        listing = list_commit(self.rev, tops, self.objects, wanted)
        return Snapshot(listing, {path: self.committed[path] for path in listing.files})

    def spec(self):
        memo = Memo()
        known_base(self.pin, memo, lambda: base_from(self.pin, self.take, memo))
        return load_spec(self.reader, memo)

    def snapshot(self):
        return self.base.snapshot()

    def texts(self):
        rendered = self.render()
        assert rendered.findings == ()
        return {path: item.file.data.decode() for path, item in rendered.files.items()}

    def hidden(self):
        return [(step.delta, step.hides) for it in self.render().files.values() for step in it.steps if step.hides]


def test_with_no_deltas_it_ships_what_the_base_does():
    base = base_port()
    team = Extending(base).synced()
    assert team.texts() == {"a.md": "two cup\n", "b.md": "a hidden\n", "skills/x/SKILL.md": "1 own\n"}
    assert team.verify().entries == base.verify().entries
    assert team.verify().findings == team.verify().notices == ()
    assert team.render().matches == base.render().matches
    assert json.loads(team["baselines/accepted.json"])["accepted"] == []


def test_own_deltas_follow_the_bases_or_take_their_place():
    three, mug = (
        delta("replace", A, id="three", find="2", with_="3"),
        delta("replace", A, id="two", find="one", with_="2"),
    )
    team = Extending(base_port(), three, mug, drop=["hide"])
    assert [(it.id, it.inherited) for it in team.spec().deltas] == [
        ("two", False),
        ("no-old", True),
        ("extra", True),
        ("three", False),
    ]
    assert (team.texts()["a.md"], team.texts()["b.md"]) == ("3 cup\n", "a secret end\n")


def test_a_stale_drop_is_named_with_what_may_be_meant():
    findings = Extending(base_port(), drop=["no-olds", "no-o", "hide"]).render().findings
    start = "deltas/port.yaml:1: drop names"
    assert said(findings) == [
        ("stale-delta", None, f"{start} no-olds, and the base has no such delta. Did you mean no-old?"),
        ("stale-delta", None, f"{start} no-o, and the base has no such delta. Did you mean no-old?"),
    ]
    assert [(it.delta, str(it.declared)) for it in findings[:1]] == [("no-olds", "deltas/port.yaml:1")]
    (finding,) = Extending(base_port(), drop=["old"]).render().findings
    assert finding.message.endswith("has no such delta. Delete it there.")


def test_settings_and_checks_are_the_bases_and_then_ours():
    base = base_port(ignore=["*.tmp"], tested_with={"a": "1", "b": "1"}, format=2, mount={"kit": ".", B: "c.md"})
    row = {"id": "c", "feature": "F", "mechanism": "M", "status": "native", "evidence": "t", "provides": ["readonly"]}
    checks = {"forbid": [{"id": "f", "regex": "x"}, {"id": "g", "regex": "x"}], "capabilities": [row]}
    base["deltas/checks.yaml"] = json.dumps(checks | {"allow": [{"files": "a", "text": "t", "reason": "r"}]})
    team = Extending(base, ignore=["!a.tmp"], tested_with={"b": "2"}, mount={"kit": "k"})
    own = {"forbid": [{"id": "f", "regex": "y"}], "capabilities": [row | {"id": "d", "provides": ["task-tool"]}]}
    team["deltas/checks.yaml"] = json.dumps(own | {"allow": [{"files": "a", "text": "u", "reason": "r"}]})
    spec = team.spec()
    assert (spec.upstream, spec.host, spec.output) == (base.spec().upstream, "pi", "out")
    assert (spec.ignore.patterns, spec.tested_with) == (("*.tmp", "!a.tmp"), {"a": "1", "b": "2"})
    assert spec.mounts == {"kit": "k", B: "c.md"}
    assert ([it.pattern.source for it in spec.forbid], [it.text for it in spec.allow]) == (["y", "x"], ["t", "u"])
    assert (spec.provided(), [it.id for it in spec.providers()]) == ({"readonly", "task-tool"}, ["d"])
    theirs = base_port(host="h.yaml", synced=False)
    theirs["deltas/h.yaml"] = "name: Theirs"
    assert (Extending(theirs).spec().host, Extending(theirs).spec().own_host.name) == (
        "vendor/base/deltas/h.yaml",
        "Theirs",
    )
    team = Extending(base, host="h.yaml", sources={"h.yaml": "name: Ours"})
    assert (team.spec().host, team.spec().own_host.name, team.spec().provided()) == ("deltas/h.yaml", "Ours", set())


class TestWhatTheBaseAdds:
    key = "base://skills/x/SKILL.md"

    def test_it_is_edited_as_it_is_filled_in(self):
        own = delta("add", id="own", path="skills/y/SKILL.md", from_="y.md")
        team = Extending(base_port(), delta("replace", self.key, find="own", with_="ours"), own, sources={"y.md": "y"})
        assert team.texts()["skills/x/SKILL.md"] == "2 ours\n"
        entry = next(it for it in team.synced().verify().entries if it.path == "skills/x/SKILL.md")
        assert entry[1:] == (None, "pi-only", ("extra", "a-replace"))
        row = next(it for it in json.loads(team["baselines/lock.json"])["files"] if it["path"] == entry.path)
        assert (row["source"], "upstream" in row) == ("vendor/base/deltas/x.md", False)

    def test_it_is_excluded_or_mounted_elsewhere(self):
        team = Extending(base_port(), delta("exclude", self.key)).synced()
        assert (sorted(team.texts()), team.verify().findings) == (["a.md", "b.md"], ())
        team = Extending(base_port(), mount={"base://skills": "more", "base://none": "x"}).synced()
        assert team.texts()["more/x/SKILL.md"] == "0 own\n"
        assert [it.path for it in team.verify().notices] == ["base://none"]

    def test_a_name_that_it_lacks_is_stale(self):
        (finding,) = Extending(base_port(), delta("exclude", "base://x.md")).render().findings
        assert "does not change base://x.md: the base adds no such file." in finding.message

    def test_two_files_at_one_place_collide(self):
        twice = delta("add", id="again", path="skills/x/SKILL.md", from_="x.md")
        for team in (
            Extending(base_port(), twice, sources={"x.md": ""}),
            Extending(base_port(*THEIRS, twice, synced=False)),
        ):
            assert [it.code for it in team.render().findings] == ["collision"]

    def test_what_it_keeps_by_hand_is_copied_once_with_its_mode(self):
        adds = [
            delta("add", id="all", path="own/*"),
            delta("add", id="one", path="own/run"),
            delta("add", id="c", path="c", from_="x.md"),
        ]
        kept = {
            "out/own/run": script("run"),
            "out/own/deep/x": "x",
            "out/own/a.tmp": "",
            "own/run": "",
            "deltas/node_modules/x": "",
        }
        team = Extending(base_port(*adds, kept=kept, synced=False, ignore=["**/*.tmp"])).synced()
        assert team.render().files["own/run"].file == script("run")
        assert sorted(team.render().files) == ["a.md", "b.md", "c", "old.md", "own/run"]
        assert [path for path in team.files if path.startswith("vendor/base/") and "deltas/" not in path] == [
            "vendor/base/out/own/run"
        ]
        assert team.verify().findings == ()
        assert json.loads(team["baselines/lock.json"])["base"] == {
            "commit": team.rev,
            "executables": ["vendor/base/out/own/run"],
        }
        parsed = parse_lock(team["baselines/lock.json"].encode())
        assert (parsed.executables, parsed.base) == ({"out/own/run", "vendor/base/out/own/run"}, team.rev)
        other = Extending(base_port(*adds, kept={"out/own/run": "other"}, synced=False))
        assert other.spec().delta("all").digest != team.spec().delta("all").digest

    def test_our_chmod_does_not_make_its_source_executable(self):
        team = Extending(base_port(), delta("chmod", self.key, executable=True)).synced()
        assert parse_lock(team["baselines/lock.json"].encode()).executables == {"out/skills/x/SKILL.md"}


class TestShadows:
    def test_the_bases_deltas_for_a_file_that_we_exclude_or_override_are_not_stale(self):
        ours = [delta("exclude", A), delta("override", B, from_="b.md")]
        assert Extending(base_port(), *ours, sources={"b.md": "ours"}).texts()["b.md"] == "ours"
        assert "a.md" not in Extending(base_port(), *ours[:1], drop=["two"]).texts()

    def test_nor_is_its_exclusion_of_a_file_that_ours_takes_first(self):
        team = Extending(base_port(), delta("exclude", "kit/old.md", id="two"))
        assert (team.render().excluded, team.render().findings) == ({"kit/old.md": "two"}, ())

    def test_one_that_our_replacement_leaves_without_work_is(self):
        base = base_port(*THEIRS, delta("replace", A, id="then", find="two", with_="2"))
        (finding,) = Extending(base, THEIRS[0] | {"with": "three"}).render().findings
        assert (finding.code, finding.delta, finding.declared.file) == ("stale-delta", "then", TOPIC)
        assert "it finds nothing to change there. It is the base's: list its id under extends.drop" in finding.message

    def test_our_override_hides_the_bases_result_and_may_restore_upstreams(self):
        team = Extending(base_port(), delta("override", A, from_="a.md"), sources={"a.md": "one cup\n"})
        assert (team.hidden(), team.texts()["a.md"]) == ([("a-override", File(b"two cup\n").blob)], "one cup\n")
        team = Extending(
            base_port(), delta("override", "kit/old.md", from_="a.md"), sources={"a.md": ""}, drop=["no-old"]
        )
        assert team.hidden() == [("a-override", File(b"old\n").blob)]

    def test_an_override_that_changes_nothing_is_stale(self):
        base = base_port(THEIRS[1])
        team = Extending(base, delta("override", A, from_="a.md"), sources={"a.md": "one cup\n"})
        assert [it.code for it in team.render().findings] == ["stale-delta"]

    @pytest.mark.parametrize("synced", [True, False])
    def test_what_the_bases_span_hides_is_accepted_only_as_the_base_has_it(self, synced):
        base = base_port(
            delta("replace", B, id="first", find="secret ", with_="secret, long "), THEIRS[1], synced=synced
        )
        assert Extending(base).hidden() == []
        team = Extending(base, drop=["first"])
        assert [(it.code, it.delta) for it in team.planned().findings] == [("stale-baseline", "hide")]

    def test_the_base_must_have_accepted_it(self):
        base = base_port()
        base["baselines/accepted.json"] = '{"format": 1, "accepted": []}'
        assert [name for name, _ in Extending(base).hidden()] == ["hide"]

    def test_our_own_span_has_its_own_baseline(self):
        team = Extending(base_port(), delta("span", B, from_="a", to="den", with_="x")).synced()
        assert [name for name, _ in team.hidden()] == ["a-span"]
        assert len(json.loads(team["baselines/accepted.json"])["accepted"]) == 1


class TestTheVendoredCopy:
    @pytest.fixture
    def team(self):
        return Extending(base_port()).synced()

    @pytest.mark.parametrize(
        ("path", "content", "how"),
        [
            (TOPIC, "deltas:\n", "does not hash to the pinned commit"),
            (TOPIC, None, "is missing"),
            (TOPIC, link("x"), "is a symlink, and the base's is a plain file"),
            ("vendor/base/deltas/z.yaml", "", "is not in the pinned commit"),
        ],
    )
    def test_a_wrong_file_is_found_and_put_right(self, team, path, content, how):
        before = dict(team.files)
        team[path] = content
        assert said(team.verify().findings) == [("vendor-tampered", path, f"{path} {how}. {RESTORE}")]
        assert list(team.planned().displaced) == [path] * (content is not None)
        assert {at: file for at, file in team.synced().files.items() if file} == before

    def test_a_wrong_proof_is_found(self, team):
        team["vendor/base.proof"] += " "
        assert said(team.verify().findings) == [
            ("vendor-tampered", "vendor/base.proof", f"The proof has been altered. {RESTORE}")
        ]
        team["vendor/base.proof"] = '{"format": 2}'
        assert "vendor/base.proof: format 2 is newer" in error_of(team.verify)
        team["vendor/base.proof"] = None
        assert [it.path for it in team.verify().findings] == ["vendor/base.proof"]
        assert {it.file_class for it in team.verify().entries} == {"unexplained"}

    def test_a_kept_file_is_proven_too(self):
        team = Extending(base_port(delta("add", path="k"), kept={"out/k": "k"})).synced()
        team["vendor/base/out/k"] = "forged"
        assert read_base(team.pin, team.reader, Memo())[0] is None
        assert [it.path for it in team.verify().findings] == ["vendor/base/out/k"]

    def test_before_the_first_sync_there_is_nothing_to_verify(self):
        assert "no snapshot to verify against yet" in error_of(Extending(base_port()).verify)

    def test_another_commit_replaces_it_with_nothing_to_save(self, team):
        later = Extending(base_port(*THEIRS[1:]))
        later.files = team.files | later.files
        assert (
            said(later.verify().findings)[1][2]
            == f"The pin is {later.rev[:7]}, and the lock is for another commit. Run sync-upstream."
        )
        assert later.planned().displaced == {}
        assert later.synced().verify().findings == ()

    def test_a_lock_cannot_list_it_as_output(self, team):
        forged = team["baselines/lock.json"].replace('"output": "out"', '"output": "vendor/base"')
        assert "which cannot be output" in error_of(lambda: parse_lock(forged.encode()))

    def test_nothing_ships_into_it(self):
        team = Extending(base_port(mount={"kit": "vendor/base"}), output=".")
        assert "which is not output" in error_of(
            lambda: plan(team.reader, team.spec(), team.snapshot(), Options(), Memo(), {})
        )


def test_each_base_is_rendered_by_itself_for_its_own_commit():
    memo, texts = Memo(), []
    for words in ("two", "three"):
        base = base_port(THEIRS[0] | {"with": words})
        team = Extending(base, delta("override", A, from_="a.md"), sources={"a.md": "ours"})
        texts.append(render(team.spec(), team.snapshot(), memo).files["a.md"].steps[0].hides)
    assert texts == [File(b"two cup\n").blob, File(b"three cup\n").blob]


@pytest.mark.parametrize(
    ("path", "content", "why"),
    [
        ("deltas/port.yaml", None, "It is no port: it has no deltas/port.yaml. Name a port's repository."),
        (
            "deltas/port.yaml",
            json.dumps({"format": 2, "extends": {"url": "far", "rev": "0" * 40}}),
            "It extends another port itself, and only one level is supported. Extend far instead.",
        ),
        ("deltas/a.yaml", "deltas: 1", "deltas/a.yaml:1: deltas must be a list."),
    ],
)
def test_a_base_that_cannot_be_used_is_named(path, content, why):
    base = base_port()
    base[path] = content
    team = Extending(base)
    assert (
        error_of(team.spec)
        == f"ConfigError: The base https://host.invalid/base at {team.rev[:7]} cannot be used. {why}"
    )


def test_an_unsafe_name_in_the_base_is_refused():
    base = base_port()
    base["deltas/.git/x"] = ""
    assert error_of(Extending(base).spec).startswith("UpstreamError: The base has an entry that is unsafe")


def test_what_the_base_adds_beside_a_file_follows_the_ports_own_files():
    base = base_port(delta("add", beside="b.md", path="note", from_="x.md"), format=3)
    assert set(Extending(base, format=3).synced().texts()) == {"a.md", "b.md", "old.md", "note"}
    assert set(Extending(base, delta("exclude", B), format=3).texts()) == {"a.md", "old.md"}
