"""A port that follows its base, and upstream with it."""

import shutil

import pytest

from tests.adapters.test_transaction import interruptions
from tests.extending import BASE_DELTAS, README, Team
from tests.merging import BOTH, resolve
from tests.ourport import corpus_port
from tests.world import BREW, RINSE, SAMPLE, Port, commit_all, delta, git, tree_of

WAYS = pytest.mark.parametrize("way", [[], ["--merge"]], ids=["plain", "merge"])
TEXT = SAMPLE[f"kit/{BREW}"]


def said(ran, code):
    return [it["message"] for it in ran.json["notices"] if it["code"] == code]


@WAYS
def test_the_pin_moves_with_the_base_whose_deltas_ask_nothing(base, team, way):
    team.keep(BREW, "Boil the water", "Boil fresh water")
    old, pin = team.stated()["extends"]["rev"], base.upstream.head
    base.advance({f"kit/{BREW}": TEXT.replace("Add milk", "Add cream"), f"kit/{RINSE}": "Rinse with scalding water.\n"})
    base.write("out/notes/more.md", "More.\n")
    rev = base.publish(warm=BASE_DELTAS["warm"] | {"find": "scalding water"})
    ran = team.follow(*way)
    assert (ran.json["from"], ran.json["to"], ran.json["pin"]) == (old, rev, {"from": pin, "to": base.upstream.head})
    assert [[it["id"] for it in ran.json[key]] for key in ("base_commits", "commits")] == [[rev], [base.upstream.head]]
    assert "saved" not in dict(ran.noticed)
    team.edit(BREW, "fresh", "the")
    assert tree_of(team.out()) == tree_of(base.out())


@WAYS
def test_upstream_is_not_asked_while_its_pin_stays(base, team, upstream, cache, way):
    base.publish(warm=None)
    shutil.rmtree(upstream.path)
    out = team.text("update", *way, "--dry-run").out
    assert f"Upstream stays at {upstream.head[:7]}" in out
    assert "[-warm-]{+hot+}" in out
    assert not team.follow(*way).json["same_content"]


def test_a_commit_that_changes_nothing_of_the_port_has_the_same_content(base, team):
    base.write("unrelated.txt", "Other words.\n")
    base.commit()
    assert team.follow().json["same_content"]
    assert team.refuses(0, "update").json["changes"] == []


def test_a_fresh_clone_that_commits_no_vendor_folder_follows(base, team, cache):
    team.keep(BREW, "3 min", "4 min")
    for folder in ("vendor", "out", ".pstack-sync"):
        shutil.rmtree(team.root / folder)
    base.publish(warm=None)
    team.follow("--merge")
    assert "4 min" in team.read(BREW)


def test_our_delta_asks_when_the_base_rewords_its_text_and_a_merge_carries_it(base, team):
    team.declare(delta("replace", f"kit/{RINSE}", find="with warm water", with_="with warm water twice"))
    team.sync()
    base.publish(warm=BASE_DELTAS["warm"] | {"with": "clean and warm water"})
    (question,) = team.refuses(1, "update").json["findings"]
    assert (question["code"], question["delta"]) == ("stale-delta", "a-replace")
    assert "old base  : Rinse with warm water.\nnew base  : Rinse with clean and warm water.\n" in question["detail"]
    team.follow("--merge")
    assert team.read(RINSE).endswith("Rinse with clean and warm water twice.\n")


@pytest.mark.parametrize("finish", ["--continue", "--abort"])
def test_a_conflict_with_the_base_is_settled_in_the_text_or_taken_back(base, team, finish):
    team.keep(RINSE, "warm water", "cold water")
    before = team.tree()
    rev = base.publish(warm=BASE_DELTAS["warm"] | {"with": "tepid water"})
    team.configure(url="https://host.invalid/base")
    before["deltas/port.yaml"] = team.tree()["deltas/port.yaml"]
    ran = team.run("update", "--merge", "--base", base.root)
    assert ran.found == [("conflict", RINSE)]
    assert ran.json["findings"][0]["message"].startswith("The base and the port both changed these lines.")
    assert f">>>>>>> base {rev[:7]}" in team.read(RINSE)
    resolve(team.out(RINSE), BOTH)
    wanted = team.read(RINSE)
    assert team.follow(finish).json["to"] == team.stated()["extends"]["rev"]
    assert team.read(RINSE) == wanted if finish == "--continue" else team.tree() == before


@WAYS
def test_our_edit_of_the_bases_own_file_stays_while_that_file_changes(base, team, way):
    team.keep("README.md", "the base for help", "our team for help")
    base.write("deltas/files/README.md", README.replace("# Tea", "# Good tea"))
    base.advance({"kit/skills/new.md": "New.\n"})
    base.publish()
    team.follow(*way)
    assert team.read("README.md") == f"# Good tea\n\nMade from {base.upstream.head[:7]}.\n\nAsk our team for help.\n"


def test_our_edits_follow_files_that_upstream_and_the_base_move(base, team):
    team.keep("notes/kept.md", "Kept", "Well kept")
    team.keep(RINSE, "Rinse with", "Always rinse with")
    base.out("notes/kept.md").rename(base.out("notes/held.md"))
    base.advance({f"kit/{RINSE}": None, "kit/skills/rinse/GUIDE.md": SAMPLE[f"kit/{RINSE}"]})
    base.publish(warm=BASE_DELTAS["warm"] | {"files": "kit/skills/rinse/GUIDE.md"})
    team.follow("--merge")
    assert team.read("notes/held.md") == "Well kept by hand.\n"
    assert "Always rinse with warm water." in team.read("skills/rinse/GUIDE.md")


def test_our_override_does_not_swallow_the_bases_new_words(base, team):
    team.write("deltas/files/rinse.md", team.read(RINSE) + "\nDry it well.\n")
    team.declare(delta("override", f"kit/{RINSE}", from_="files/rinse.md"))
    team.sync()
    base.publish(warm=BASE_DELTAS["warm"] | {"with": "tepid water"})
    assert team.refuses(1, "update").found == [("stale-baseline", RINSE)]
    team.follow("--merge")
    assert team.read(RINSE).endswith("Rinse with tepid water.\n\nDry it well.\n")


def test_a_file_that_we_edit_and_the_base_stops_shipping_is_a_conflict(base, team):
    team.keep(RINSE, "Rinse with", "Always rinse with")
    base.publish(warm=delta("exclude", f"kit/{RINSE}", id="warm"))
    assert team.run("update", "--merge").found == [("conflict", RINSE)]
    team.out(RINSE).unlink()
    team.follow("--continue")
    assert team.deltas() == []


@WAYS
def test_a_change_that_a_drop_or_a_replacement_keeps_out_is_mentioned(base, team, way):
    team.configure(drop=["no-milk"])
    team.declare(BASE_DELTAS["warm"] | {"with": "cold water"})
    team.sync()
    output = tree_of(team.out())
    base.publish(**{name: BASE_DELTAS[name] | {"with": "Other words."} for name in ("warm", "no-milk")})
    assert said(team.follow(*way), "base") == [
        "The base has changed no-milk, which the port drops.",
        "The base has changed warm, which the port replaces.",
    ]
    assert tree_of(team.out()) == output


def test_so_is_a_change_of_a_file_of_the_bases_that_we_replace(base, team):
    team.write("deltas/files/README.md", "Ours.\n")
    team.declare(BASE_DELTAS["readme"])
    team.sync()
    base.write("deltas/files/README.md", README.replace("for help", "for advice"))
    base.publish()
    (notice,) = team.follow("--merge").json["notices"]
    assert (notice["delta"], "[-help-]{+advice+}" in notice["detail"], team.read("README.md")) == (
        "readme",
        True,
        "Ours.\n",
    )


@pytest.mark.parametrize(
    ("instead", "drop"),
    [({}, None), ({"tepid": BASE_DELTAS["warm"] | {"id": "tepid"}}, ["tepid"])],
    ids=["deleted", "renamed"],
)
def test_a_drop_follows_its_delta_in_a_merge(base, team, instead, drop):
    team.configure(drop=["warm"])
    team.sync()
    base.publish(warm=None, **instead)
    assert [it["delta"] for it in team.refuses(1, "update").json["findings"]] == ["warm"]
    team.follow("--merge")
    assert (team.stated()["extends"].get("drop"), "hot water" in team.read(RINSE)) == (drop, True)


def test_a_drop_is_not_retired_where_another_delta_may_do_the_same(base, team):
    team.configure(drop=["warm"])
    team.sync()
    base.publish(warm=None, tepid=BASE_DELTAS["warm"] | {"id": "tepid", "with": "tepid water"})
    assert team.run("update", "--merge").found == [("stale-delta", None)]
    team.configure(drop=["tepid"])
    team.follow("--continue")
    assert "hot water" in team.read(RINSE)


def test_our_id_does_not_silently_displace_a_new_delta_of_the_bases(base, team):
    assert team.keep(BREW, "Boil", "First boil").json["deltas"] == ["brew"]
    base.publish(brew=delta("replace", f"kit/{BREW}", id="brew", find="Steep", with_="Infuse"))
    (question,) = team.refuses(1, "update").json["findings"]
    assert "pass --accept brew" in question["message"]
    assert team.refuses(0, "update", "--accept", "brew", "--dry-run").json["ok"]
    assert said(team.follow("--merge"), "base") == [
        "The base has a new delta brew, so the port's is now called brew-own."
    ]
    assert "First boil the water.\nInfuse for" in team.read(BREW)


def test_a_merge_that_retires_our_replacement_keeps_the_bases_delta_off(base, team):
    team.declare(BASE_DELTAS["warm"] | {"with": "cold water"})
    team.sync()
    base.advance({f"kit/{RINSE}": SAMPLE[f"kit/{RINSE}"].replace("hot", "cold")})
    base.publish(warm=BASE_DELTAS["warm"] | {"find": "cold water"})
    team.follow("--merge")
    assert (team.deltas(), team.stated()["extends"]["drop"], "cold water" in team.read(RINSE)) == ([], ["warm"], True)


@WAYS
def test_cursor_text_that_the_base_ships_is_no_question_unless_we_forbid_it(base, team, way):
    base.advance({"kit/skills/new.md": "Restart Cursor.\n"})
    base.publish()
    assert ("piism", "skills/new.md") in team.refuses(0, "update", *way, "--dry-run").noticed
    team.declare(forbid=[{"id": "ours", "regex": "Restart"}])
    assert [it["rule"] for it in team.refuses(1, "update", *way, "--dry-run").json["findings"]] == ["ours"]


@WAYS
@pytest.mark.parametrize("old", ["hot water", "Add milk"], ids=["stale", "unaccepted"])
def test_a_base_that_does_not_verify_is_an_error_and_no_question(base, team, way, old):
    base.advance({path: SAMPLE[path].replace(old, "other words") for path in (f"kit/{BREW}", f"kit/{RINSE}")})
    rev = base.commit()
    assert f"The base at {rev[:7]} does not verify by itself" in team.refuses(2, "update", *way).json["error"]
    team.configure(drop=["warm", "no-milk"])
    team.sync()
    team.follow(*way)


def test_a_stale_clone_of_the_base_does_not_take_the_port_back(base, team, tmp_path):
    git(tmp_path, "clone", "-q", base.root, "stale")
    base.publish(warm=None)
    team.follow()
    assert "behind the pin" in team.refuses(2, "update", "--base", tmp_path / "stale").json["error"]


def test_after_a_force_push_of_the_base_the_port_can_move_on(base, team, cache):
    base.declare(*[it for name, it in BASE_DELTAS.items() if name != "warm"])
    shutil.rmtree(base.root / ".git")
    git(base.root, "init", "-q")
    rev = base.commit()
    shutil.rmtree(team.root / "vendor/base")
    assert "A merge needs the old base" in team.refuses(2, "update", "--merge").json["error"]
    assert team.follow().json["to"] == rev


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_update_that_is_killed_at_any_write_is_finished_by_the_next(base, team, tmp_path):
    base.out("notes/kept.md").rename(base.out("notes/held.md"))
    base.advance({"kit/skills/new.md": "New.\n"})
    base.publish(warm=None)

    def copy():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        return Port(shutil.copytree(team.root, tmp_path / "copy"))

    trial = copy()
    trial.ok("update")
    after = trial.tree()
    for _ in interruptions(copy(), ["update"], "killed"):
        assert trial.run("verify-sync").status or trial.tree() in (team.tree(), after)
        trial.ok("update")
        assert trial.tree() == after
        copy()


def test_a_moved_rev_by_hand_is_synced_like_a_moved_pin(base, team):
    team.configure(rev=base.publish(warm=None))
    assert team.refuses(1, "verify-sync").found == [
        ("vendor-tampered", "vendor/base.proof"),
        ("outdated", "baselines/lock.json"),
    ]
    assert team.refuses(1, "sync-upstream", "--locked").found == [("outdated", "baselines/lock.json")]
    assert "saved" not in dict(team.sync().noticed)


@pytest.mark.parametrize("ignored", ["", "/vendor/"])
def test_the_report_tells_the_bases_changes_from_upstreams_and_ours(base, team, ignored):
    team.write(".gitignore", ignored)
    team.commit()
    old = team.stated()["extends"]["rev"]
    base.advance({"kit/skills/new.md": "New.\n"})
    base.write("out/notes/kept.md", "Kept with care.\n")
    rev = base.publish(warm=BASE_DELTAS["warm"] | {"with": "tepid water"})
    team.follow()
    team.keep(BREW, "Boil", "Heat")
    since = team.ok("parity-report", "--against", "HEAD").json["against"]
    assert since["base"] == {"from": old, "to": rev}
    assert {it["path"]: it["causes"] for it in since["files"]} == {
        "README.md": ["base"],
        "notes/kept.md": ["base"],
        RINSE: ["base"],
        BREW: ["delta"],
        "skills/new.md": ["upstream"],
    }
    for page in ("md", "html"):
        assert f"The base moved from {old[:7]}" in team.text("parity-report", "--against", "HEAD", "--format", page).out


@pytest.mark.slow
def test_a_team_on_our_real_port_keeps_its_edit_and_its_drop_while_the_base_moves(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("PSTACK_SYNC_UPSTREAM", str(corpus))
    real = Port(tmp_path / "real")
    corpus_port(real.root, corpus)
    real.write(".gitignore", "/vendor/\n")
    git(real.root, "init", "-q")
    commit_all(real.root)

    team = Team(tmp_path / "team", real.root)
    team.sync()
    assert team.run("check-piisms").found == real.run("check-piisms").found == []
    assert team.run("doctor").found == real.run("doctor").found
    page, rule = "docs/guide/07-overnight.md", "\nOur team starts no overnight run on a Friday.\n"
    team.append(page, rule)
    team.ok("record", "--reason", "Nobody reads it on Saturday.", "--purpose", "policy")
    team.configure(drop=["package-readme"])
    team.sync()

    before = team.read(page)
    real.settings["output"] = "vendor/pi-pstack"
    found = real.run("update", git(corpus, "rev-parse", "HEAD~1"), "--merge").json["findings"]
    assert [finding["rule"] for finding in found] == ["product-name", "host-tool"]
    real.edit(found[0]["path"], "Cursor's built-in", "your")
    real.ok("update", "--continue", "--reason", "Pi has no such tools.")
    commit_all(real.root)
    team.refuses(0, "update", "--dry-run")
    assert team.follow("--merge").json["pin"]["to"] == git(corpus, "rev-parse", "HEAD~1")
    theirs, ours = tree_of(real.out()), tree_of(team.out())
    assert team.read(page) == theirs.pop(page)[0].decode() + rule != before
    assert {path for path in theirs if theirs[path] != ours.get(path)} == {"README.md"}
    team.ok("check-piisms")
