"""A port that builds on another: starting it, changing it and proving it."""

import re
import shutil

import pytest

from pstack_sync import Port as Api
from tests.extending import BASE_DELTAS, Team
from tests.world import BREW, PROJECT, RINSE, SCRIPT, Port, Repository, as_yaml, delta, git, tree_of

TOPIC = "vendor/base/deltas/10-test.yaml"


def test_init_gives_the_bases_output_from_a_few_lines(base, team):
    rev = git(base.root, "rev-parse", "HEAD")
    assert team.stated() == {"format": 2, "extends": {"url": str(base.root), "rev": rev}, "output": "out"}
    assert team.started.json["rev"] == rev
    assert tree_of(team.out()) == tree_of(base.out())
    assert team.ok("verify-sync").json["files"] == base.ok("verify-sync").json["files"]
    for command in ("check-piisms", "doctor"):
        team.refuses(0, command)
    assert team.refuses(0, "sync-upstream", "--locked").json["changes"] == []


def test_only_what_the_base_declares_and_keeps_is_vendored(team):
    assert sorted(tree_of(team.root / "vendor/base")) == [
        "baselines/accepted.json",
        "deltas/10-test.yaml",
        "deltas/files/README.md",
        "deltas/port.yaml",
        "out/notes/kept.md",
    ]


def test_a_clone_needs_neither_the_base_nor_upstream(base, team, upstream, tmp_path, cache):
    team.commit()
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", team.root, "clone")
    for folder in (base.root, upstream.path):
        shutil.rmtree(folder)
    clone = Port(tmp_path / "clone")
    shutil.rmtree(clone.out())
    clone.sync("--locked")
    assert git(clone.root, "status", "--short") == ""


def test_base_names_a_clone_to_read_and_is_not_recorded(base, upstream, tmp_path, cache, monkeypatch):
    team = Team(tmp_path / "team", "https://host.invalid/base", "--base", base.root)
    assert team.stated()["extends"]["url"] == "https://host.invalid/base"
    shutil.rmtree(cache)
    assert "name a mirror with --base" in team.refuses(2, "sync-upstream").json["error"]
    team.sync("--base", "../base")
    base.publish(warm=None)
    monkeypatch.setenv("PSTACK_SYNC_BASE", str(base.root))
    assert Api(team.root).update().ok
    assert "hot water" in team.read(RINSE)
    assert str(base.root).encode() not in b"".join(data for data, _ in team.tree().values())


def test_our_deltas_see_the_bases_result(team):
    team.declare(delta("replace", f"kit/{BREW}", find="3 min.", with_="4 min."))
    team.sync()
    assert "Steep for 4 min.\n" in team.read(BREW)


def test_a_dropped_delta_does_not_apply(team):
    team.configure(drop=["no-milk", "readme"])
    team.sync()
    assert "Add milk last." in team.read(BREW)
    assert not team.out("README.md").exists()


def test_a_drop_that_the_base_lacks_is_stale(team):
    team.configure(drop="no-mlik")
    for command in ("sync-upstream", "verify-sync"):
        (finding,) = team.refuses(1, command).json["findings"]
        assert (finding["code"], finding["delta"], finding["declared"]) == (
            "stale-delta",
            "no-mlik",
            "deltas/port.yaml:5",
        )
        assert "Did you mean no-milk?" in finding["message"]


def test_a_delta_with_the_bases_id_takes_its_place_in_the_order(team):
    later = delta("replace", f"kit/{BREW}", id="first-in-our-file", find="180 s", with_="three minutes")
    team.declare(later, delta("replace", "**/*.md", id="units", find="3 minutes", with_="180 s"))
    team.sync()
    assert "Steep for three minutes." in team.read(BREW)
    assert [it["id"] for it in team.ok("explain", BREW).json["deltas"]] == ["units", "no-milk", "first-in-our-file"]
    team.keep(BREW, "three minutes", "180 s")
    assert [it["id"] for it in team.deltas()] == ["units"]


def test_excluding_or_overriding_a_file_leaves_the_bases_deltas_for_it_in_peace(team):
    team.write("deltas/files/brew.md", "Ours.\n")
    team.declare(delta("exclude", f"kit/{RINSE}"), delta("override", f"kit/{BREW}", from_="files/brew.md"))
    team.sync()
    assert (team.read(BREW), team.out(RINSE).exists()) == ("Ours.\n", False)


def test_a_delta_of_the_bases_that_a_drop_leaves_without_work_says_what_to_do(base, tmp_path):
    base.publish(then=delta("replace", f"kit/{RINSE}", id="then", find="warm", with_="tepid"))
    team = Team(tmp_path / "team", base.root)
    team.configure(drop=["warm"])
    (finding,) = team.refuses(1, "sync-upstream").json["findings"]
    assert (finding["delta"], "extends.drop" in finding["message"]) == ("then", True)


def test_a_wildcard_reaches_the_bases_own_files_only_when_it_says_so(team):
    team.declare(delta("replace", "**", find="the", with_="THE"))
    team.sync()
    assert ("THE" in team.read(BREW), "THE" in team.read("README.md")) == (True, False)
    team.declare(delta("replace", ["**", "base://**", "!**/notes/*"], find="e", with_="E"))
    team.sync()
    assert ("thE" in team.read("README.md"), team.read("notes/kept.md")) == (True, "Kept by hand.\n")


def test_the_manuals_example_works(team):
    team.write(
        "deltas/a.yaml", re.search(r"```yaml\n(deltas:.*?)```", (PROJECT / "docs/extending.md").read_text(), re.S)[1]
    )
    team.sync()
    assert "Ask our team for help." in team.read("README.md")


def test_settings_rules_and_allowances_are_inherited_and_added_to(base, tmp_path):
    base.write("deltas/files/README.md", "From Cursor, with a samovar.\n")
    allow = [{"files": "README.md", "text": "From Cursor", "reason": "Attribution."}]
    base.declare(name="20-checks", allow=allow, forbid=[{"id": "old", "regex": "kettle"}])
    base.configure(ignore=["*.tmp"])
    base.publish()
    team = Team(tmp_path / "team", base.root)
    team.write("out/a.tmp", "")
    team.configure(mount={"kit/skills/brew": "tea"})
    team.sync()
    team.ok("check-piisms")
    assert team.out("tea/SKILL.md").exists()
    team.write("out/a.tmp", "A kettle, and AskUserQuestion.")
    assert [it["rule"] for it in team.run("check-piisms").json["findings"]] == ["old"]
    team.configure(host="pi", drop=["readme"])
    team.declare(forbid=[{"id": "old", "regex": "samovar"}])
    team.sync()
    assert [it["rule"] for it in team.run("check-piisms").json["findings"]] == ["question-tool"]


def test_the_bases_host_file_is_inherited(base, tmp_path):
    base.write("deltas/hosts/own.yaml", as_yaml({"rules": [{"id": "tea", "regex": "Boil"}]}))
    base.configure(host="deltas/hosts/own.yaml")
    base.publish()
    team = Team(tmp_path / "team", base.root)
    team.sync()
    assert team.run("check-piisms").found == [("piism", BREW)]


def test_with_the_output_at_the_root_the_vendored_base_is_no_part_of_the_package(base, tmp_path):
    team = Team(tmp_path / "team", base.root)
    team.configure(output=".")
    team.sync()
    assert team.ok("doctor").json["counts"]["skills"] == 2
    assert team.ok("check-piisms").json["counts"]["files"] == 5


class TestRecord:
    def test_an_edit_becomes_a_delta_of_our_own(self, team):
        before = tree_of(team.root / "vendor")
        team.keep(BREW, "3 min", "4 min")
        team.keep(RINSE, "warm water", "warm, clean water")
        assert [it["files"] for it in team.deltas()] == [f"kit/{BREW}", f"kit/{RINSE}"]
        assert tree_of(team.root / "vendor") == before

    @pytest.mark.parametrize(("path", "old"), [("README.md", "the base"), ("notes/kept.md", "hand")])
    def test_so_does_one_of_a_file_that_the_base_adds(self, team, path, old):
        team.keep(path, old, "our team")
        assert [(it["kind"], it["files"]) for it in team.deltas()] == [("replace", f"base://{path}")]
        row = next(it for it in team.ok("verify-sync").json["files"] if it["path"] == path)
        assert (row["class"], row["upstream"], len(row["deltas"])) == ("pi-only", None, 2)

    def test_taking_back_all_that_a_delta_of_the_bases_does_drops_it(self, team):
        team.write("deltas/port.yaml", as_yaml(team.stated()).replace("  rev:", "  drop:\n    - notes  # ours\n  rev:"))
        team.sync()
        team.keep(RINSE, "warm water", "hot water")
        assert (team.stated()["extends"]["drop"], team.deltas()) == (["notes", "warm"], [])
        assert "# ours" in (team.root / "deltas/port.yaml").read_text()

    def test_taking_back_our_replacement_does_not_bring_the_bases_back(self, team):
        team.declare(BASE_DELTAS["warm"] | {"with": "cold water"})
        team.sync()
        team.keep(RINSE, "cold water", "hot water")
        assert (team.stated()["extends"]["drop"], team.deltas()) == (["warm"], [])

    def test_files_can_be_deleted_renamed_rewritten_and_made_executable(self, team):
        team.out(RINSE).unlink()
        team.out("notes/kept.md").rename(team.out("notes/moved.md"))
        team.out(SCRIPT).rename(team.out("rinse.sh"))
        team.out("README.md").write_bytes(b"\0")
        team.out("README.md").chmod(0o755)
        team.out(BREW).write_bytes(b"\xff")
        edited = tree_of(team.out())
        team.ok("record", "--reason", "Our way.")
        shutil.rmtree(team.out())
        team.sync("--locked")
        assert tree_of(team.out()) == edited
        assert team.stated()["mount"] == {"base://notes/kept.md": "notes/moved.md", f"kit/{SCRIPT}": "rinse.sh"}
        team.out("notes/moved.md").unlink()
        team.ok("record", "--reason", "Our way.")
        assert ("excluded", "base://notes/kept.md") in [
            (it["class"], it["path"]) for it in team.ok("verify-sync").json["files"]
        ]

    def test_a_file_that_the_base_excludes_can_be_brought_back(self, team):
        team.write("out/skills/old/a.md", "An old way.\n")
        team.ok("record", "--reason", "We use it.")
        assert [(it["id"], it["files"]) for it in team.deltas()] == [
            ("no-old", ["kit/skills/old/**", "!kit/skills/old/a.md"])
        ]
        assert team.ok("explain", "skills/old/a.md").json["class"] == "identical"

    def test_a_file_that_the_base_overrides_is_edited_without_touching_its_source(self, base, tmp_path):
        base.write("deltas/files/rinse.md", "Rinse it twice.\nDry it.\n")
        base.publish(warm=delta("override", f"kit/{RINSE}", id="warm", from_="files/rinse.md"))
        team = Team(tmp_path / "team", base.root)
        team.sync()
        team.keep(RINSE, "twice", "thrice")
        assert [it["kind"] for it in team.deltas()] == ["replace"]


def test_tidy_folds_only_our_own_deltas(team):
    same = {"find": "water", "with_": "spring water"}
    team.declare(*[delta("replace", f"kit/{path}", id=name, **same) for name, path in (("a", BREW), ("b", RINSE))])
    team.declare(delta("replace", f"kit/{BREW}", id="undo", find="3 min", with_="3 minutes"), name="20-undo")
    team.sync()
    output, vendored = tree_of(team.out()), tree_of(team.root / "vendor")
    assert len(team.ok("tidy").json["deltas"]) == 2
    assert (tree_of(team.out()), tree_of(team.root / "vendor")) == (output, vendored)
    assert "drop" not in team.stated()["extends"]


class TestTampering:
    @pytest.mark.parametrize(
        "path", [TOPIC, "vendor/base/out/notes/kept.md", "vendor/base/deltas/new.yaml", "vendor/base.proof"]
    )
    def test_it_fails_and_a_sync_restores_the_base(self, team, path):
        before = team.tree()
        team.write(path, "deltas: []\n")
        for command in ("verify-sync", "parity-report"):
            assert team.refuses(1, command).found == [("vendor-tampered", path)]
        assert f"/{path},title=vendor-tampered" in team.text("verify-sync", "--format", "github").out
        assert "vendor/upstream" not in team.text("verify-sync", "--format", "github").out
        assert team.text("parity-report", "--format", "html").status == 1
        saved = [it for it in team.sync().noticed if it[0] == "saved"]
        assert (team.tree(), len(saved)) == (before, int("proof" not in path))

    def test_a_forged_allowance_does_not_pass_the_check(self, team):
        team.write(TOPIC, (team.root / TOPIC).read_text() + "allow: [{files: '**', text: Cursor, reason: x}]\n")
        for command in (["check-piisms"], ["explain", BREW], ["doctor"]):
            assert "Run sync-upstream" in team.refuses(2, *command).json["error"]
        assert team.refuses(1, "record", "--reason", "x").found == [("vendor-tampered", TOPIC)]

    def test_the_report_shows_the_words(self, team):
        team.write(TOPIC, (team.root / TOPIC).read_text().replace("warm water", "poison"))
        assert [it["path"] for it in team.run("parity-report").json["on_disk"]] == [TOPIC]

    @pytest.mark.slow
    def test_the_guards_cover_the_base(self, team):
        team.configure(drop=["warm"], mount={"kit/skills/rinse": "rinse"})
        team.declare(BASE_DELTAS["units"] | {"with": r"\1m"}, delta("exclude", "base://notes/*"))
        team.sync()
        team.keep("README.md", "help", "advice")
        kinds = team.refuses(0, "verify-guards").json["kinds"]
        for kind, amount in (
            ("base edited", 5),
            ("base forged with proof", 5),
            ("base delta dropped", 4),
            ("drop stale", 1),
        ):
            assert kinds[kind] == {"caught": amount}

    def test_the_guards_see_a_base_that_is_not_checked(self, team, monkeypatch):
        monkeypatch.setattr("pstack_sync._core.proof.Vendored.surplus", lambda *_: ())
        assert team.run("verify-guards", "--only", "base proof altered: one more object").json["counts"]["missed"] == 1


class TestWhoseItIs:
    def test_explain_says(self, team):
        team.keep(BREW, "3 min", "4 min")
        assert [(it["id"], it["owner"]) for it in team.ok("explain", f"{BREW}:9").json["deltas"]] == [
            ("units", "base"),
            ("brew", "port"),
        ]
        assert f"units (the base, at {TOPIC}:" in team.text("explain", BREW).out
        team.keep("README.md", "help", "advice")
        assert "the base's line 5\n    | Ask the base for help." in team.text("explain", "README.md:5").out

    def test_the_report_says(self, base, team):
        team.configure(drop=["no-milk"])
        team.declare(BASE_DELTAS["warm"] | {"with": "cold water"}, delta("chmod", "base://README.md", executable=True))
        team.sync()
        report = team.ok("parity-report").json
        assert report["base"] == {
            "url": str(base.root),
            "commit": team.stated()["extends"]["rev"],
            "inherited": 4,
            "dropped": ["no-milk"],
            "replaced": ["warm"],
        }
        assert [it["id"] for it in report["deltas"] if it["owner"] == "port"] == ["warm", "a-chmod"]
        own, theirs = team.text("parity-report").out.split("The port's own deltas")[1].split("The base's deltas")
        assert ("a-chmod" in own, "units" in own, "units" in theirs) == (True, False, True)
        assert team.text("parity-report", "--format", "html").out.count("s · replace") == 1


class TestABaseThatCannotBeUsed:
    def refused(self, tmp_path, url, *options):
        team = Team(tmp_path / "team", url, *options)
        assert (team.started.status, team.tree(), list(team.root.iterdir())) == (2, {}, [])
        return team.started.json["error"]

    def test_unreachable(self, tmp_path):
        assert "Cannot read the base" in self.refused(tmp_path, tmp_path / "nowhere")

    def test_no_port(self, tmp_path, upstream):
        assert "It is no port: it has no deltas/port.yaml" in self.refused(tmp_path, upstream.path)

    def test_one_that_extends_another(self, tmp_path, base, team):
        team.commit()
        assert f"It extends another port itself, and only one level is supported. Extend {base.root}" in self.refused(
            tmp_path, team.root
        )

    @pytest.mark.parametrize(
        ("files", "message"),
        [
            ({"deltas/port.yaml": "format: 4\nnew: key\n"}, "deltas/port.yaml: format 4 is newer"),
            ({"deltas/port.yaml": ("/etc/hostname", "120000")}, "deltas/port.yaml is a symlink"),
            ({"deltas/a.yaml": "deltas: !!python/object/apply:print [ran]\n"}, "YAML reads"),
            (
                {"deltas/a.yaml": as_yaml({"deltas": [delta("add", path="../x", from_="f")]})},
                "reaches outside the port",
            ),
            (
                {"deltas/a.yaml": as_yaml({"deltas": [delta("add", path="x", from_="../../x")]})},
                "reaches outside deltas/",
            ),
            (
                {
                    "deltas/f": ("../../x", "120000"),
                    "deltas/a.yaml": as_yaml({"deltas": [delta("add", path="x", from_="f")]}),
                },
                "deltas/f is a symlink",
            ),
            ({"baselines/accepted.json": "{"}, "baselines/accepted.json is damaged"),
        ],
    )
    def test_one_with_a_wrong_file(self, tmp_path, base, files, message):
        other = Repository(tmp_path / "other")
        other.commit({"deltas/port.yaml": (base.root / "deltas/port.yaml").read_bytes()} | files)
        error = self.refused(tmp_path, other.path)
        assert error.startswith(f"The base {other.path} at {other.head[:7]} cannot be used. ")
        assert message in error
        assert "vendor/base" not in error

    def test_a_later_commit_of_that_kind_leaves_the_port_as_it_is(self, base, team):
        base.configure(format=4)
        rev = base.commit()
        for merge in ([], ["--merge"]):
            assert "format 4 is newer" in team.refuses(2, "update", *merge).json["error"]
        team.configure(rev=rev)
        assert "format 4 is newer" in team.refuses(2, "sync-upstream").json["error"]

    def test_a_symlink_that_it_keeps_cannot_lead_out(self, tmp_path, base):
        base.out("notes/link.md").symlink_to("../../deltas/port.yaml")
        base.commit()
        assert "leads out of the output" in Team(tmp_path / "team", base.root).refuses(2, "sync-upstream").json["error"]

    @pytest.mark.parametrize("path", ["deltas/own.yaml", "vendor/base/deltas/a.yaml", "baselines/x"])
    def test_it_cannot_write_our_records(self, tmp_path, base, path):
        base.publish(planted=delta("add", path=path, from_="files/README.md"))
        team = Team(tmp_path / "team", base.root)
        team.configure(output=".")
        assert "which is not output" in team.refuses(2, "sync-upstream").json["error"]

    def test_from_elsewhere_it_cannot_name_a_folder_of_this_machine(self, base, team, upstream):
        team.configure(url="https://host.invalid/base")
        shutil.rmtree(team.root / "vendor/upstream")
        assert "gives a local path" in team.refuses(2, "sync-upstream").json["error"]
        team.sync("--upstream", upstream.path)

    def test_a_link_in_place_of_the_vendored_base_is_not_written_through(self, team, tmp_path):
        shutil.move(team.root / "vendor/base", tmp_path / "elsewhere")
        (team.root / "vendor/base").symlink_to(tmp_path / "elsewhere")
        assert team.refuses(1, "verify-sync").found[0][0] == "vendor-tampered"
        assert "vendor/base is a symlink" in team.refuses(2, "sync-upstream").json["error"]


def test_a_relative_upstream_is_taken_from_the_base(base, tmp_path):
    base.configure(url="../upstream")
    base.publish()
    Team(tmp_path / "far/away", base.root).sync()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"format": 1}, "extends came with format 2"),
        ({"upstream": {"url": "x", "rev": "0" * 40, "paths": ["a"]}}, "Delete upstream"),
        ({"rev": "main"}, "rev must be a full commit id"),
        ({"url": "--upload-pack=x"}, "git would take it as an option"),
        ({"output": "vendor/base"}, "holds the port's declarations or records"),
    ],
)
def test_a_mistake_in_our_settings_is_named(team, settings, message):
    team.configure(**settings)
    assert message in team.refuses(2, "sync-upstream").json["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--base", "."], "Give that port's URL with --extends"), (["--extends", ".", "--path", "kit"], "no --path")],
)
def test_init_refuses_options_that_do_not_go_together(tmp_path, options, message):
    assert message in Port(tmp_path / "new").refuses(2, "init", *options).json["error"]


def test_a_port_that_extends_nothing_may_still_have_its_output_in_vendor_base(port):
    port.configure(output="vendor/base")
    port.sync()
    port.append(BREW)
    assert port.run("verify-sync").found == [("edited", BREW)]


def test_dropping_the_bases_code_turns_on_the_rules_that_the_base_provides(base, tmp_path):
    base.upstream.commit({"kit/skills/ask.md": "Ask with AskQuestion.\n"})
    base.configure(rev=base.upstream.head)
    row = {"id": "q", "feature": "F", "mechanism": "M", "status": "translated", "evidence": "unrelated.txt"}
    base.write("deltas/files/q.js", "register()\n")
    base.declare(name="20-ledger", capabilities=[row | {"provides": ["question-tool"]}])
    base.publish(code=delta("add", id="code", path="extensions/q.js", from_="files/q.js"))
    team = Team(tmp_path / "team", base.root)
    team.configure(drop=["readme"])
    team.sync()
    team.ok("check-piisms")
    assert team.ok("verify-guards", "--only", "supplier dropped: code").json["counts"]["caught"] == 1
    team.configure(drop=["code"])
    team.sync()
    ran = team.run("check-piisms")
    assert (ran.found, ran.noticed) == ([("piism", "skills/ask.md")], [("base", "extensions/q.js")])
    assert team.run("parity-report").json["verdict"] == "blocked"
