"""Files, folders and sentences that upstream may have moved."""

import shlex

import pytest
import yaml

from tests.commands.test_update_merge import MILK, TEXT, UP_BREW, UP_RINSE, UP_TEA, diverge
from tests.world import BREW, RINSE, SAMPLE, SCRIPT, Port, delta

TEA = "skills/tea/SKILL.md"
ALIKE = TEXT.replace("brew", "tea").replace("3 minutes", "an hour")
RENAME = ("--rename", f"{UP_BREW}={UP_TEA}")


@pytest.mark.parametrize("keys", [{}, {"purpose": "policy"}], ids=["host", "policy"])
@pytest.mark.parametrize(("answer", "word"), [(RENAME, "cream"), (("--accept", MILK["id"]), "milk")], ids=["yes", "no"])
def test_an_edit_follows_a_file_that_is_only_alike_when_a_person_says_so(port, keys, answer, word):
    diverge(port, [MILK | keys], {UP_BREW: None, UP_TEA: ALIKE})
    assert port.refuses(1, "update").found == [("stale-delta", TEA)]
    ran = port.run("update", "--merge")
    assert (ran.found, ran.noticed) == ([("conflict", TEA)], [])
    assert shlex.join(answer) in ran.json["findings"][0]["message"]
    port.refuses(1, "update", "--continue")
    port.ok("update", "--continue", *answer)
    assert (port.out(TEA).read_text(), port.out(BREW).exists()) == (ALIKE.replace("milk", word), False)
    port.ok("verify-sync")


def test_a_rename_is_remembered_while_the_merge_is_open(port):
    diverge(port, [MILK], {UP_BREW: None, UP_TEA: ALIKE.replace("milk", "honey")})
    assert port.run("update", "--merge", *RENAME).found == [("conflict", TEA)]
    port.write(f"out/{TEA}", ALIKE.replace("milk", "jam"))
    port.ok("update", "--continue")
    assert [(it["id"], it["files"]) for it in port.deltas()] == [(MILK["id"], UP_TEA)]


def test_an_exclusion_neither_takes_a_similar_file_nor_lets_it_ship_unasked(port):
    diverge(port, [delta("exclude", "kit/skills/brew/**")], {UP_BREW: None, UP_TEA: ALIKE})
    assert port.run("update", "--merge").found == [("conflict", TEA)]
    port.ok("update", "--continue", *RENAME)
    assert not port.out(TEA).exists()


@pytest.mark.parametrize("declared", [delta("exclude", UP_BREW), MILK], ids=["excluded", "edited"])
def test_a_text_that_moves_and_leaves_its_file_behind_does_not_ship_unasked(port, declared):
    diverge(port, [declared], {UP_BREW: f"{TEXT}\nRinse the pot.\n", UP_TEA: TEXT})
    assert port.refuses(1, "update").found == [("stale-delta", TEA)]
    assert port.run("update", "--merge").found == [("conflict", TEA)]
    port.ok("update", "--continue", "--accept", declared["id"])
    assert port.out(TEA).read_text() == TEXT
    port.ok("verify-sync")


def test_a_text_that_moved_can_be_excluded_in_its_new_file(port):
    diverge(port, [delta("exclude", UP_BREW)], {UP_BREW: "See the skill for tea.\n", UP_TEA: TEXT})
    assert port.run("update", "--merge").found == [("conflict", TEA)]
    port.declare(delta("exclude", UP_TEA) | {"id": "no-tea"}, name="30-more")
    port.ok("update", "--continue")
    assert not port.out(TEA).exists()
    port.ok("verify-sync")


def test_a_policy_exclusion_does_not_go_unasked_with_its_file(port):
    diverge(port, [policy := delta("exclude", UP_BREW, purpose="policy")], {UP_BREW: None})
    ran = port.run("update", "--merge")
    assert ran.found == [("conflict", UP_BREW)] and ("retired", UP_BREW) not in ran.noticed
    assert ("retired", UP_BREW) in port.ok("update", "--continue", "--accept", policy["id"]).noticed
    port.ok("verify-sync")


def test_an_edit_does_not_go_unasked_when_its_file_is_no_longer_text(port):
    diverge(port, [MILK], {UP_BREW: (latin := f"{TEXT}Caf\xe9.\n".encode("latin-1"))})
    assert port.run("update", "--merge").found == [("conflict", BREW)]
    port.ok("update", "--continue", "--accept", MILK["id"])
    assert port.out(BREW).read_bytes() == latin
    port.ok("verify-sync")


def test_a_similar_file_is_no_question_where_no_delta_would_have_to_follow(port):
    diverge(port, [delta("replace", "**/*.md", find="milk", with_="cream")], {UP_BREW: None, UP_TEA: ALIKE})
    port.ok("update")


@pytest.mark.parametrize(
    ("renames", "cause"),
    [
        (["brew"], "is not OLD=NEW"),
        ([f"{UP_BREW}=kit/absent.md"], "has not removed the first and added the second"),
        ([RENAME[1], f"{UP_RINSE}={UP_TEA}"], "for two files"),
    ],
)
def test_a_rename_that_cannot_be_is_refused(port, renames, cause):
    diverge(port, [MILK], {UP_BREW: None, UP_RINSE: None, UP_TEA: ALIKE})
    assert cause in port.refuses(2, "update", "--merge", *[f"--rename={it}" for it in renames]).err


@pytest.mark.parametrize("words", ["Add the cream after the tea.", ""], ids=["reworded", "deleted"])
def test_a_sentence_that_moves_to_another_file_does_not_lose_its_edit_unasked(port, words):
    sentence = "Add the milk after the tea."
    port.advance({UP_BREW: f"{TEXT}\n{sentence}\n"})
    edit = delta("replace", UP_BREW, find=sentence, with_=words)
    diverge(port, [edit], {UP_BREW: TEXT, UP_RINSE: f"{SAMPLE[UP_RINSE]}\n{sentence}\n"})
    assert port.refuses(1, "update", "--merge", "--dry-run").found == [("conflict", RINSE)]
    port.run("update", "--merge")
    port.refuses(0, "update", "--continue", "--accept", edit["id"], "--dry-run")
    port.edit(RINSE, sentence, words)
    port.ok("update", "--continue", "--reason", "As before.")
    assert "milk" not in port.out(RINSE).read_text()


def moved_to(folder, **changed):
    files = {path: content for path, content in SAMPLE.items() if path.startswith("kit/")}
    return dict.fromkeys(files) | {path.replace("kit", folder): changed.get(path, files[path]) for path in files}


def test_a_renamed_folder_of_paths_is_named_and_its_edits_and_rules_follow(port):
    rule = delta("replace", "kit/**/*.md", id="rule", find="water", with_="rain")
    files = moved_to("box", **{UP_BREW: TEXT.replace("3", "5")}) | {"box/skills/new.md": "More water.\n"}
    diverge(port, [MILK, rule], files)
    assert "Upstream renamed kit to box" in port.refuses(1, "update").json["findings"][0]["message"]
    assert ("moved", "box") in port.ok("update", "--merge").noticed
    settings = yaml.safe_load((port.root / "deltas/port.yaml").read_text())
    assert (settings["upstream"]["paths"], settings["mount"]) == (["box"], {"box/skills": "skills"})
    assert port.out(BREW).read_text() == TEXT.replace("3", "5").replace("milk", "cream").replace("water", "rain")
    assert port.out("skills/new.md").read_text() == "More rain.\n"
    port.ok("verify-sync")


def test_edits_follow_when_the_maintainer_has_corrected_paths_first(port):
    diverge(port, [MILK], moved_to("box"))
    port.configure(paths=["box"], mount={"box/skills": "skills"})
    port.ok("update", "--merge")
    assert "Add cream last." in port.out(BREW).read_text()
    port.ok("verify-sync")


@pytest.fixture
def one_skill(tmp_path, upstream):
    port = Port(tmp_path / "port", upstream, paths=["kit/skills/brew"], mount={"kit/skills/brew": "skills/brew"})
    port.declare(MILK)
    port.sync()
    return port


def test_a_vendored_skill_that_is_renamed_ships_under_its_new_name_also_after_a_conflict(one_skill, upstream):
    upstream.commit({UP_BREW: None, UP_TEA: TEXT.replace("milk", "honey")})
    assert one_skill.run("update", "--merge").found == [("conflict", TEA)]
    one_skill.write(f"out/{TEA}", TEXT.replace("milk", "jam"))
    one_skill.ok("update", "--continue")
    assert [it["path"] for it in one_skill.ok("verify-sync").json["files"]] == [TEA]


def test_a_folder_whose_new_name_is_not_clear_is_refused_with_the_candidate(one_skill, upstream):
    upstream.commit({UP_BREW: None, UP_TEA: ALIKE, f"kit/{SCRIPT}": None})
    assert "--rename kit/skills/brew=kit/skills/tea" in one_skill.refuses(2, "update", "--merge").err
    one_skill.ok("update", "--merge", "--rename", "kit/skills/brew=kit/skills/tea")
    assert one_skill.out(TEA).read_text() == ALIKE.replace("milk", "cream")


def test_a_folder_that_is_deleted_is_refused(one_skill, upstream):
    upstream.commit({UP_BREW: None, UP_TEA: "Unlike.\n"})
    assert "Upstream has no kit/skills/brew" in one_skill.refuses(2, "update", "--merge").err
