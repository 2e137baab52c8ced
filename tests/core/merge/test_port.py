"""The merge of a port in memory: which texts are merged, what the rules hit, and what becomes of the deltas."""

from dataclasses import replace

import pytest

from pstack_sync._core.merge.hunks import ConflictCause
from pstack_sync._core.merge.moved import acting_on, follow_moved_files, renamed_globs
from pstack_sync._core.merge.port import (
    FileMerge,
    MergeInput,
    PortMerge,
    edited_files,
    edits_within_deltas,
    for_the_old_text,
)
from pstack_sync._core.provenance import apply_delta, rewritten, text_of, with_text
from pstack_sync._core.reconcile.draft import Draft, drafted
from pstack_sync._core.reconcile.refit import refitted
from pstack_sync._core.render import render
from pstack_sync._core.spec import Base
from pstack_sync._values import limits
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import Globs
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory, as_file, script
from tests.world import delta

B = "kit/b.md"
TEA = "Boil the water.\n\nSteep for 3 minutes.\n\nPour it. Add milk last.\n"
MILK = delta("replace", A, id="milk", find="Add milk last", with_="Add cream last", count=1)
WATER = delta("replace", A, id="water", find="Boil the water", with_="Boil the rain", count=1)
RULE = delta("replace", "**/*.md", id="rule", find="milk", with_="cream")
POLICY = {"purpose": "policy"}


class Merging:
    def __init__(self, old, new, *deltas, moved=None, fresh=(), unsure=(), sources=None, flagged=(), asked=()):
        old, new = (side if isinstance(side, dict) else {A: side} for side in (old, new))
        self.old, self.new = (
            Memory({"kit/other": "Other.\n"} | side, *deltas, sources=sources, format=3) for side in (old, new)
        )
        spec, moved = self.new.spec(), moved or {}
        earlier = for_the_old_text(spec, fresh)
        step = MergeInput(earlier, spec, self.old.upstream, self.new.upstream, moved, fresh, flagged, asked)
        step = follow_moved_files(step, {}, fresh)
        self.merge = PortMerge(step, render(step.after, self.new.snapshot(), Memo()), unsure, Memo())

    def deltas(self, wanted=None):
        after = self.merge.step.after
        rewrites = refitted(self.merge.refit(wanted or {}), Draft("", [it.id for it in after.deltas]))
        return rewritten(after.deltas, rewrites)

    def keys(self, wanted=None):
        hidden = ("id", "kind", "reason")
        return {it.id: {key: it.entry[key] for key in it.entry if key not in hidden} for it in self.deltas(wanted)}

    def ships(self, wanted=None, path="a.md"):
        rendered = render(self.merge.step.after.with_deltas(self.deltas(wanted)), self.new.snapshot(), Memo())
        assert rendered.findings == ()
        return rendered.files[path].file.data.decode()

    def conflicts(self):
        return [
            (hunk.conflict, [owner.id for owner in file.owners(hunk)])
            for file in self.merge.files
            for hunk in file.texts.conflicts()
        ]

    def hits(self):
        files = self.merge.translated
        new = [
            (hit.delta, file.new.original[slice(*hit.before)], file.new.sentence(hit))
            for file in files
            for hit in file.new_hits
        ]
        return new, [file.old.original[slice(*hit.before)] for file in files for hit in file.lost_hits]


def replacing(find, words, path=A, **more):
    return {"files": (path,), "find": find, "with": words, **more}


HITS = {
    "another paragraph": (TEA.replace("Boil", "Heat"), [], []),
    "another sentence": (TEA.replace("Pour it", "Serve it"), [], []),
    "a bullet": (TEA.replace("Pour it. Add", "Pour it.\n-  Add"), [], []),
    "a new sentence": (TEA + "Keep milk cold.\n", [("rule", "Keep milk cold.", "Keep cream cold.")], []),
    "a copy": (TEA + "Add milk last.\n", [("rule", "Add milk last.", "Add cream last.")], []),
    "reworded around it": (TEA.replace("last", "first"), [("rule", "Add milk first.", "Add cream first.")], []),
    "twice now": (
        TEA.replace("last", "last or no milk"),
        [("rule", "Add milk last or no milk.", "Add cream last or no cream.")],
        [],
    ),
    "reworded away": (TEA.replace("milk", "honey"), [], ["Add milk last."]),
    "deleted": (TEA.replace(" Add milk last.", ""), [], ["Add milk last."]),
    "made by upstream": (TEA.replace("milk", "cream"), [], []),
    "lost here and gained there": (
        TEA.replace("milk last.", "honey last. Add no cold milk."),
        [("rule", "Add no cold milk.", "Add no cold cream.")],
        ["Add milk last."],
    ),
}


@pytest.mark.parametrize("case", HITS)
def test_a_hit_is_new_or_lost_by_its_sentence(case):
    new, *expected = HITS[case]
    merging = Merging(TEA, new, RULE)
    assert (list(merging.hits()), merging.merge.files) == (expected, [])
    assert Merging(TEA, new, RULE | POLICY).conflicts() == [(ConflictCause.RULE, ["rule"])] * len(expected[1])


def test_one_of_two_hits_in_a_sentence_is_lost_too():
    assert Merging("Add milk or more milk.\n", "Add milk or more jam.\n", RULE).hits()[1] == ["Add milk or more milk."]


def test_a_hit_in_a_sentence_that_may_continue_another_is_a_new_one():
    old, new = "On a, add milk last.\nOn b, add jam last.\n", "On b, add milk last.\n"
    assert Merging(old, new, RULE).hits()[1] == ["On a, add milk last."]
    assert Merging(old.replace("jam", "milk"), new.replace("last", "first") * 2, RULE).hits()[1] == []


@pytest.mark.parametrize(("limit", "lost"), [(31, []), (30, ["Add milk last."]), (0, ["Add milk last."])])
def test_past_a_limit_of_comparisons_a_reworded_hit_counts_as_lost(monkeypatch, limit, lost):
    monkeypatch.setattr(limits, "COMPARED_CHARACTERS", limit)
    assert Merging("Go. Add milk last.\n", "Add milk first.\n", RULE).hits()[1] == lost


def test_other_words_that_a_rule_hides_are_a_new_hit():
    rule = delta("replace", "**/*.md", id="rule", regex=r"\d+ minutes", with_="a while")
    found = Merging(TEA, TEA.replace("3", "5"), rule).hits()
    assert found == ([("rule", "Steep for 5 minutes.", "Steep for a while.")], [])


def test_a_line_that_a_rule_deletes_is_lost_only_if_it_ships_in_other_words():
    rule = delta("replace", "**/*.md", id="rule", find="Steep for 3 minutes.\n", with_="")
    others = [TEA.replace("Boil", "Heat"), TEA.replace("Steep for 3 minutes.\n", ""), TEA.replace("3", "5")]
    found = [Merging(TEA, new, rule).hits() for new in others]
    assert found == [([], []), ([], []), ([], ["Steep for 3 minutes.\n"])]


@pytest.mark.parametrize("old", [{}, {A: b"\0"}], ids=["new", "not text before"])
def test_every_hit_in_a_new_text_is_new(old):
    merging = Merging(old | {B: "milk\n"}, {A: TEA, B: "milk\n", "kit/c.md": b"\0milk"}, RULE)
    assert merging.hits() == ([("rule", "Add milk last.", "Add cream last.")], [])
    ((old_path, path, old, _, stages, chain, meant, _),) = [file.file for file in merging.merge.translated]
    assert (old_path, path, old, stages, [it.id for it in chain], meant) == (None, A, "", (), ["rule"], {})


def test_a_moved_file_keeps_its_hits_and_its_edits():
    merging = Merging({A: TEA}, {B: TEA}, RULE | {"files": "kit/a*"}, WATER, moved={A: B})
    assert merging.hits() == ([], [])
    assert [keys["files"] for keys in merging.keys().values()] == [("kit/a*", B), (B,)]
    assert merging.ships(path="b.md") == TEA.replace("milk", "cream").replace("water", "rain")


@pytest.mark.parametrize("rest", ["Steep for 5 minutes.\n{}", "{}Steep for 5 minutes.\n"], ids=["in place", "moved"])
def test_a_line_that_a_policy_rule_deletes_does_not_come_back_in_other_words(rest):
    rule = delta("replace", "**", id="rule", find="Steep for 3 minutes.\n", with_="") | POLICY
    merging = Merging("Boil.\nSteep for 3 minutes.\nPour.\n", "Boil.\n" + rest.format("Pour.\n"), rule)
    assert merging.conflicts() == [(ConflictCause.RULE, ["rule"])]


def test_a_policy_about_a_key_does_not_go_with_the_key():
    declared = delta("frontmatter", A, id="key", rename={"a": "x"}) | POLICY
    assert Merging("---\na: 1\n---\n", "---\nb: 1\n---\n", declared).conflicts() == [
        (ConflictCause.BOTH_CHANGED, ["key"])
    ]


def test_a_conflict_names_only_the_deltas_that_wrote_there():
    declared = [WATER, MILK, delta("replace", "**", id="rule", find="minutes", with_="min") | POLICY]
    words = {"water": "sea", "minutes": "hours", "milk": "honey"}
    found = [Merging(TEA, TEA.replace(*pair), *declared).conflicts() for pair in words.items()]
    assert found[::2] == [[(ConflictCause.BOTH_CHANGED, ["water"])], [(ConflictCause.BOTH_CHANGED, ["milk"])]]
    assert (found[1][0][0], found[1][0][1][0]) == (ConflictCause.RULE, "rule")
    merging = Merging(TEA, TEA.replace("milk", "honey"), *declared)
    assert merging.merge.files[0].first_owner().id == "milk"
    assert Merging(TEA, TEA.replace("3", "5"), *declared).merge.files[0].first_owner().id == "water"


def test_each_policy_rule_has_its_own_conflict():
    rules = RULE | POLICY, delta("replace", "**", id="rain", find="water", with_="rain") | POLICY
    merging = Merging(TEA, TEA.replace("milk", "honey").replace("water", "sea"), *rules)
    assert merging.conflicts() == [(ConflictCause.RULE, ["rain"]), (ConflictCause.RULE, ["rule"])]
    assert merging.merge.text(merging.merge.files[0]) == TEA.replace("milk", "cream").replace("water", "rain")


@pytest.mark.parametrize(
    "new", [{}, {A: b"\0"}, {A: TEA.replace(" Add milk last.", "")}], ids=["file", "text", "passage"]
)
@pytest.mark.parametrize("keys", [{}, POLICY, {"reason": "REVIEW: Why?"}], ids=["host", "policy", "unreviewed"])
def test_only_a_reviewed_translation_goes_with_its_text(new, keys):
    merging = Merging(TEA, new, MILK | keys)
    assert merging.conflicts() == ([(ConflictCause.DELETED, ["milk"])] if keys else [])
    assert keys or merging.keys() == {}


def test_a_deleted_file_with_a_policy_rules_hit_is_one_conflict_of_all_its_text():
    merging = Merging({A: TEA, B: "milk\n"}, {B: "milk\n"}, RULE | POLICY)
    texts, ours = merging.merge.files[0].texts, TEA.replace("milk", "cream")
    assert (merging.conflicts(), texts[:3]) == ([(ConflictCause.DELETED, ["rule"])], (ours, ours, ""))
    assert texts.hunks[0][:3] == ((0, len(ours)), (0, len(ours)), (0, 0))


def test_a_file_that_may_have_moved_or_was_just_excluded_is_not_merged():
    assert Merging(TEA, {}, MILK | POLICY, unsure=[A]).merge.files == []
    gone = delta("exclude", B, id="gone")
    assert Merging(TEA, {B: TEA}, MILK | POLICY, gone, moved={A: B}, fresh=["gone"]).merge.files == []
    assert Merging(TEA, TEA, MILK | POLICY, gone | {"files": A}, fresh=["gone"]).merge.files == []


def test_an_unchanged_file_is_not_merged():
    merging = Merging({A: TEA, B: TEA}, {A: TEA, B: TEA + "More.\n"}, MILK, WATER | {"files": B})
    assert [file.file.path for file in merging.merge.translated] == [B]


PATTERN = delta("replace", A, id="time", regex=r"\d+ minutes", with_="a while")


def test_a_pattern_with_no_count_stays_and_takes_new_matches():
    merging = Merging(TEA, TEA.replace("3", "5") + "Rest 9 minutes.\n", RULE, PATTERN)
    assert merging.keys()["time"]["regex"] == PATTERN["regex"]
    assert [hit[::2] for hit in merging.hits()[0]] == [("time", "Steep for a while."), ("time", "Rest a while.")]


@pytest.mark.parametrize(
    "declared", [PATTERN | {"count": 1}, delta("replace", A, id="time", find="minutes", with_="min")]
)
def test_any_other_named_delta_keeps_to_its_places(declared):
    merging = Merging(TEA, TEA + "\nRest 9 minutes now.\n", declared)
    assert merging.ships().endswith("last.\n\nRest 9 minutes now.\n")
    assert merging.hits() == ([], [])


def test_a_pattern_that_loses_its_sentence_or_needs_a_named_deltas_words_is_merged():
    assert Merging(TEA, TEA.replace("3 minutes", "ages") + "\nRest 9 minutes.\n", PATTERN).conflicts()
    earlier = delta("replace", A, id="earlier", find="Pour it", with_="Wait 2 minutes")
    assert list(Merging(TEA, TEA.replace("Boil", "Heat"), earlier, PATTERN).merge.files[0].file.intents) == [
        "earlier",
        "time",
    ]
    assert Merging(TEA, {}, PATTERN | POLICY).conflicts() == [(ConflictCause.DELETED, ["time"])]


def test_a_pattern_may_need_a_rules_words():
    pattern = delta("replace", A, id="oat", regex=r"cream\b.", with_="oat ")
    assert Merging(TEA, TEA + "No milk here.\n", RULE, pattern).ships().endswith("No oat here.\n")


REWRITES = {
    "as it is": (MILK, ("Boil", "Heat"), {"milk": replacing("Add milk last", "Add cream last", count=1)}),
    "another anchor": (
        MILK | {"with": "Stir milk last"},
        ("last", "first"),
        {"milk": replacing("Add milk", "Stir milk", count=1)},
    ),
    "no count before": (
        delta("replace", A, id="milk", find="Add milk last", with_="Stir milk last"),
        ("last", "first"),
        {"milk": replacing("Add milk", "Stir milk")},
    ),
    "other words": (
        delta("span", A, id="milk", from_="Pour", to="last.", with_="Serve it. Add milk last."),
        ("milk", "jam"),
        {"milk": {"files": (A,), "from": "Pour", "to": "last.", "with": "Serve it. Add jam last."}},
    ),
    "still a span": (
        delta(
            "span",
            A,
            id="milk",
            from_="Boil",
            to="last.",
            with_=TEA[:-1].replace("Boil", "Heat").replace("milk", "jam"),
        ),
        ("Boil the water.\n\nSteep", "Boil the water.\n\nRest"),
        None,
    ),
    "an insert": (
        delta("insert", A, id="milk", after="Boil the", text="Wait."),
        ("Boil", "Heat"),
        {"milk": {"files": (A,), "after": "Heat the", "text": "Wait.\n"}},
    ),
    "made by upstream": (MILK, ("milk", "cream"), {}),
    "in one of two files": (
        MILK | {"files": [A, B], "count": 2},
        ("milk", "cream"),
        {"milk": replacing("Add milk last", "Add cream last", B, count=1)},
    ),
    "two ways": (
        MILK | {"files": [A, B], "count": 2, "with": "Stir milk last"},
        ("last", "first"),
        {
            "milk": replacing("Add milk last", "Stir milk last", B, count=1),
            "milk-a": replacing("Add milk", "Stir milk", count=1),
        },
    ),
    "two places": (
        delta("replace", A, id="milk", find=TEA[:-1], with_=TEA[:-1].replace("Boil", "Heat").replace("milk", "jam")),
        ("3", "5"),
        {"milk": replacing("Boil the", "Heat the"), "milk-2": replacing("Add milk", "Add jam", count=1)},
    ),
}


@pytest.mark.parametrize("case", REWRITES)
def test_a_delta_changes_as_little_as_it_must(case):
    declared, change, expected = REWRITES[case]
    merging = Merging({A: TEA, B: TEA}, {A: TEA.replace(*change), B: TEA}, declared)
    assert merging.conflicts() == []
    assert merging.ships() == merging.merge.files[0].texts.text()
    assert merging.keys() == expected if expected is not None else [it.kind for it in merging.deltas()] == ["span"]


def test_a_span_whose_anchor_is_gone_stays_a_span():
    span = delta(
        "span", A, from_="Boil the", to="last.", with_=TEA[:-1].replace("water", "rain").replace("last", "first")
    )
    merging = Merging(TEA, TEA.replace("Boil", "Heat"), span)
    ((kind, keys),) = [(it.kind, it.entry) for it in merging.deltas()]
    assert (kind, keys["from"], keys["with"][:5], keys["reason"]) == ("span", "water.\n\nSteep", "rain.", "A test.")


def test_two_edits_of_one_line_stay_one_delta_with_its_purpose():
    declared = delta(
        "replace", A, id="both", find="Pour it. Add milk last", with_="Serve it. Add milk first", purpose="host"
    )
    merging = Merging(TEA, TEA.replace("Add", "Stir"), declared)
    assert merging.keys() == {
        "both": replacing("Pour it. Stir milk last.", "Serve it. Stir milk first.", purpose="host")
    }


@pytest.mark.parametrize(
    "wanted",
    [
        "Boil the sea.\n\nSteep for 3 minutes.\n\nPour it. Add cream last.\n",
        "Boil the rain.\n\nSteep for 3 minutes.\n\nPour it. Add honey or cream last.\n",
        "Boil the rain now.\n\nSteep for 3 minutes.\n\nNow pour it. Add honey last.\n",
    ],
)
def test_a_resolution_goes_to_the_nearest_delta(wanted):
    merging = Merging(TEA, TEA.replace("milk", "honey"), WATER, MILK)
    assert merging.ships({A: wanted}) == wanted
    for it in merging.deltas({A: wanted}):
        assert (it.entry["find"] in "Boil the water.") == it.id.startswith("water")


def test_an_edit_that_followed_its_sentence_keeps_its_id():
    new = "Pour it. Add milk last.\n\nBoil the water.\n\nSteep for 3 minutes.\n\nRest.\n"
    assert [it.id for it in Merging(TEA + "\nRest.\n", new, MILK, WATER).deltas()] == ["milk", "water"]


def test_a_delta_that_builds_on_another_stays_as_it_is():
    later = delta("replace", A, id="oat", find="cream", with_="oat cream")
    merging = Merging(
        TEA,
        TEA.replace("it. Add milk last", "it. Add milk last of all").replace("Pour", "Serve"),
        MILK | {"find": "Pour it. Add milk", "with": "Pour it. Add cream"},
        later,
    )
    assert merging.keys()["oat"] == replacing("cream", "oat cream")
    assert merging.ships().endswith("Serve it. Add oat cream last of all.\n")


def test_a_delta_goes_once_a_later_rule_does_its_work():
    declared = delta("replace", A, id="jam", find="Pour it. Add milk", with_="Serve it. Add cream")
    merging = Merging({A: TEA, B: "milk\n"}, {A: TEA.replace("Pour", "Serve"), B: "milk\n"}, declared, WATER, RULE)
    assert list(merging.keys()) == ["water", "rule"]


def test_a_rule_gets_its_new_count_and_goes_with_its_last_hit():
    assert Merging(TEA, TEA + "milk\n", RULE | {"count": 1}).keys()["rule"]["count"] == 2
    assert Merging(TEA, TEA.replace("milk", "jam"), RULE).keys() == {}


def test_an_exclusion_loses_a_deleted_file_and_an_added_file_stays():
    declared = delta("exclude", [A, B], id="out"), delta("add", id="own", path="own.md", from_="own.md")
    merging = Merging({A: TEA, B: TEA}, {B: TEA}, *declared, sources={"own.md": "Own.\n"})
    assert [(it.id, it.files.patterns) for it in merging.deltas()] == [("out", (B,)), ("own", ())]


def test_a_delta_that_was_written_for_the_new_text_applies_as_it_is_and_last_if_it_needs_our_words():
    new = TEA.replace("3 minutes", "5 minutes")
    early, late = (
        delta("replace", A, id="early", find="5", with_="five"),
        delta("replace", A, id="late", find="cream", with_="oat"),
    )
    merging = Merging(TEA, new, early, MILK, late, fresh=["early", "late"])
    assert merging.merge.text(merging.merge.files[0]) == new.replace("5", "five").replace("milk", "oat")
    assert list(merging.keys()) == ["early", "milk", "late"]


def test_a_new_rule_takes_its_turn_last_on_the_old_text_and_a_new_exclusion_none():
    declared = RULE, delta("exclude", "**/b*", id="out"), MILK, WATER
    spec = Memory({A: TEA}, *declared).spec()
    assert [it.id for it in for_the_old_text(spec, ["rule", "out", "water"]).deltas] == ["milk", "rule"]
    merging = Merging(TEA, TEA, RULE, MILK | {"with": "Add milk first"}, fresh=["rule"])
    assert merging.ships().endswith("Add cream first.\n")


OVERRIDE = delta("override", A, id="whole", from_="mine.md")


@pytest.mark.parametrize("word", ["cream", "milk"], ids=["translated", "not translated"])
def test_an_overrides_source_is_merged_with_the_rules_that_its_author_used(word):
    mine = TEA.replace("water", "rain").replace("milk", word)
    merging = Merging(
        {A: TEA, B: "milk\n"}, {A: TEA + "\nKeep milk cold.\n", B: "milk\n"}, RULE, OVERRIDE, sources={"mine.md": mine}
    )
    assert merging.ships() == f"{mine}\nKeep {word} cold.\n"
    assert len(merging.hits()[0]) == (word == "cream")


def test_a_delta_after_an_override_keeps_its_edit_and_the_source_takes_the_rest():
    merging = Merging(TEA, TEA.replace("3", "5"), OVERRIDE, MILK, sources={"mine.md": TEA.replace("water", "rain")})
    wanted = TEA.replace("water", "rain").replace("3", "7").replace("milk", "cream")
    whole, milk = merging.deltas({A: wanted})
    assert (whole.copied[whole.top].data.decode(), milk.entry["with"]) == (
        wanted.replace("cream", "milk"),
        MILK["with"],
    )


def test_a_source_that_two_deltas_copy_is_not_changed_for_one():
    sources, other = {"mine.md": TEA.replace("water", "rain")}, OVERRIDE | {"id": "other", "files": B}
    merging = Merging({A: TEA, B: TEA}, {A: TEA.replace("3", "5"), B: TEA}, OVERRIDE, other, sources=sources)
    assert [(it.top, it.place.line) for it in merging.deltas()] == [
        ("deltas/files/recorded/kit/a.md", 2),
        ("deltas/mine.md", 3),
    ]
    assert merging.ships() == sources["mine.md"].replace("3", "5")


@pytest.mark.parametrize(
    ("new", "keys", "asks"),
    [
        ({A: b"\0new"}, {}, True),
        ({A: b"\0old"}, {}, False),
        ({A: b"\0ours"}, {}, False),
        ({}, {}, False),
        ({}, POLICY, True),
    ],
    ids=["changed", "unchanged", "now ours", "deleted", "deleted, policy"],
)
def test_an_override_that_is_not_text_is_held_for_a_person(new, keys, asks):
    merging = Merging({A: b"\0old"}, new, OVERRIDE | keys, sources={"mine.md": b"\0ours"})
    assert [(it.id, path) for it, path in merging.merge.unmerged] == [("whole", A)] * asks
    assert not asks or list(merging.keys()) == ["whole"]


def test_a_binary_override_of_a_text_follows_its_file_and_is_held():
    merging = Merging({A: TEA}, {B: TEA + "More.\n"}, OVERRIDE, moved={A: B}, sources={"mine.md": b"\0ours"})
    assert ([path for _, path in merging.merge.unmerged], merging.keys()["whole"]["files"]) == ([A], (B,))


@pytest.mark.parametrize(
    ("pattern", "words", "new"), [(r"\n", r"\r\n", TEA.replace("\n", "\r\n")), (r"\A", "\ufeff", f"\ufeff{TEA}")]
)
def test_line_endings_or_a_bom_that_upstream_has_taken_over_are_not_doubled(pattern, words, new):
    declared = delta("replace", A, id="form", regex=pattern, with_=words)
    merging = Merging({A: TEA}, {B: new}, declared, MILK, moved={A: B})
    assert (merging.merge.doubled, list(merging.keys())) == ([("form", B)], ["milk"])
    assert Merging(TEA, TEA + "More.\n", declared).merge.doubled == []


def test_a_frontmatter_delta_is_merged_only_when_a_value_that_it_hides_changes():
    old, declared = "---\na: 1\nb: 1\n---\n", delta("frontmatter", A, set={"a": "2"})
    assert Merging(old, old.replace("b: 1", "b: 3"), declared).merge.files == []
    assert Merging(old, old.replace("a: 1", "a: 3"), declared).conflicts() == [
        (ConflictCause.BOTH_CHANGED, ["a-frontmatter"])
    ]


@pytest.mark.parametrize(
    ("edit", "is_shared"),
    [
        (("Add cream last.", "Add honey last."), True),
        (("cream last.\n", "cream last.\nMine.\n"), True),
        (("Pour it.", "Mine.\n\nPour it."), True),
        (("Boil", "Heat"), True),
        (("rain.", "rain. Mine."), True),
        (("Steep", "Rest"), False),
        (("minutes.", "minutes now."), False),
    ],
)
def test_a_persons_edit_belongs_to_the_deltas_in_a_conflict_or_in_a_sentence_of_theirs(edit, is_shared):
    (file,) = Merging(TEA, TEA.replace("milk", "honey"), WATER, MILK).merge.files
    text = TEA.replace("water", "rain").replace("milk", "cream")
    assert edits_within_deltas(file, text.replace(*edit)) == (text.replace(*edit) if is_shared else text)


def test_every_edit_of_an_overridden_file_belongs_to_the_override():
    (file,) = Merging(
        TEA, TEA.replace("3", "5"), OVERRIDE, sources={"mine.md": TEA.replace("water", "rain")}
    ).merge.files
    assert edits_within_deltas(file, "Mine.\n") == "Mine.\n"


def test_globs_follow_files_and_folders():
    globs = Globs(("a/**/*.md", "!a/x.md", "b.md", "c/*"))
    moved = {"a/x.md": "n/y.md", "b.md": "d*.md", "c/e": "f", "c/g": "c/h"}
    assert renamed_globs(globs, moved, ["c/e", "c/g"], {"a": "n"}) == ("n/**/*.md", "!n/y.md", "d\\*.md", "c/*", "f")


def test_only_a_delta_that_acted_on_a_file_follows_it():
    idle, out = RULE | {"id": "idle", "files": "kit/a*", "find": "jam"}, delta("exclude", "kit/a*", id="out")
    port = Memory({A: TEA}, idle, MILK, RULE | {"id": "fresh", "files": "kit/a*", "find": "Boil"})
    spec = port.spec()
    step = MergeInput(spec, spec, port.upstream, {}, {A: B})
    after = follow_moved_files(step, {}, ["fresh"]).after
    assert [it.files.patterns for it in after.deltas] == [("kit/a*",), (B,), ("kit/a*",)]
    after = follow_moved_files(step._replace(moved={A: "new/a.md"}), {"kit": "new"}, ()).after
    assert after.deltas[0].files.patterns == ("new/a*",)
    assert [it.id for it in acting_on(Memory({A: TEA}, MILK, out, out | {"id": "b"}).spec(), A, as_file(TEA))] == [
        "out"
    ]


def test_a_stage_sees_lf_text_and_tells_a_misfit_from_no_hit():
    assert with_text(script("\ufeffa\r\n"), "b\nc\n") == script("\ufeffb\r\nc\r\n")
    assert with_text(as_file(""), "b\n") == as_file("b\n")
    assert [text_of(file) for file in (None, as_file("\0"), as_file(""), as_file("a\r\n"))] == [None, None, "", "a\n"]
    declared = delta("insert", A, after="a", text="b"), delta("replace", A, find="a\n", with_="")
    insert, cut = Memory({A: TEA}, *declared).spec().deltas
    assert [apply_delta(insert, text)[1:] for text in ("a\n", "a\na\n", "c\n")] == [
        ("a\n", "a\nb\n", 1, False),
        ("a\na\n", "a\na\n", 0, True),
        ("c\n", "c\n", 0, False),
    ]
    assert apply_delta(cut, "a\na\n")[2:] == ("", 2, False)


def test_a_policy_edit_asks_when_upstream_rewords_its_own_sentence():
    new = TEA.replace("Pour it. Add milk last", "Pour it. Add milk last of all")
    declared = MILK | {"with": "Stir milk last"}
    assert Merging(TEA, new, WATER | POLICY, declared).conflicts() == []
    assert Merging(TEA, new, WATER, declared | POLICY).conflicts() == [(ConflictCause.BOTH_CHANGED, ["milk"])]


def test_a_file_that_is_not_text_does_not_end_the_merge_of_the_next():
    old, files = {A: b"\0", "kit/aa.md": "\n", B: TEA}, {"mine.md": b"\0ours"}
    new = {A: b"\0new", "kit/aa.md": "New.\n", B: TEA.replace("milk", "honey")}
    merging = Merging(old, new, OVERRIDE | {"files": "kit/aa.md"}, MILK | {"files": B}, sources=files)
    assert [file.file.path for file in merging.merge.translated] == [B]


def test_an_overrides_source_is_rewritten_in_its_place():
    merging = Merging(TEA, TEA.replace("3", "5"), OVERRIDE, sources={"mine.md": TEA.replace("water", "rain")})
    ((top, source),) = [pair for it in merging.deltas() for pair in it.copied.items()]
    assert (top, source.data.decode()) == ("deltas/mine.md", TEA.replace("3", "5").replace("water", "rain"))


def test_a_resolution_away_from_a_later_delta_goes_to_the_override_and_one_in_its_words_to_that_delta():
    merging = Merging(TEA, TEA.replace("3", "5"), OVERRIDE, MILK, sources={"mine.md": TEA.replace("water", "rain")})
    wanted = TEA.replace("water", "sea").replace("3", "5").replace("milk", "jam")
    whole, milk = merging.deltas({A: wanted})
    assert whole.copied[whole.top].data.decode() == wanted.replace("jam", "milk")
    assert milk.entry["with"] == "Add jam last"


def test_a_resolution_goes_to_the_nearest_of_three_deltas():
    steep = delta("replace", A, id="steep", find="Steep for", with_="Rest for", count=1)
    merging = Merging(TEA, TEA.replace("milk", "honey"), WATER, steep, MILK)
    wanted = "Boil the rain.\n\nRest for 4 minutes.\n\nPour it. Add honey last.\n"
    assert merging.ships({A: wanted}) == wanted
    assert [it.id.partition("-")[0] for it in merging.deltas({A: wanted})] == ["water", "steep"]


def test_a_rewritten_delta_is_dropped_if_a_later_rule_then_does_its_work():
    both = delta("replace", A, id="both", find="Pour it. Add milk", with_="Serve it. Add cream")
    steep = delta("replace", A, id="steep", find="Steep for 3", with_="Rest for 3")
    new = TEA.replace("Pour", "Serve").replace("3", "5")
    merging = Merging({A: TEA, B: "milk\n"}, {A: new, B: "milk\n"}, both, steep, RULE)
    assert list(merging.keys()) == ["steep", "rule"]
    assert merging.ships() == new.replace("Steep", "Rest").replace("milk", "cream")


def test_an_edit_of_a_bases_words_is_merged_when_only_the_base_changes():
    port = Memory({A: TEA}, MILK, delta("replace", A, id="oat", find="cream", with_="oat cream"))
    ours = port.spec().deltas[1]

    def on_a_base(words):
        entry = MILK | {"with": words, "files": (A,)}
        theirs = drafted(entry, Place("vendor/base/deltas/a.yaml"))
        return replace(port.spec(), base=Base(port.spec().top, None, {}, None)).with_deltas([theirs, ours])

    def merged_files(words):
        step = MergeInput(on_a_base("Add cream last"), on_a_base(words), port.upstream, port.upstream, {})
        return [FileMerge(file, step) for file in edited_files(step, Memo())]

    assert merged_files("Add cream last") == []
    (file,) = merged_files("Add cream, but last")
    assert (file.texts.text(), file.new_hits) == (TEA.replace("milk last", "oat cream, but last"), [])


def test_a_resolution_in_a_file_whose_only_edit_upstream_has_made_goes_to_that_delta():
    merging, wanted = Merging(TEA, TEA.replace("milk", "cream"), MILK), TEA.replace("milk", "jam")
    assert (merging.ships({A: wanted}), list(merging.keys({A: wanted}))) == (wanted, ["milk"])


def test_a_delta_for_the_new_text_or_with_no_effect_is_not_merged():
    idle = delta("replace", [A, B], id="idle", find="jam", with_="honey")
    fresh = RULE | {"id": "fresh", "files": A}
    merging = Merging({A: TEA, B: "jam\n"}, {A: TEA + "More.\n", B: "jam\n"}, WATER, idle, fresh, fresh=["fresh"])
    assert [list(file.file.intents) for file in merging.merge.files] == [["water"]]


def test_a_rule_for_other_files_does_not_translate_an_overridden_file():
    rule, mine = RULE | {"files": "kit/b*"}, TEA.replace("milk", "cream")
    old, new = {A: TEA, B: "milk\n"}, {A: f"Keep milk cold.\n\n{TEA}", B: "milk\n"}
    assert Merging(old, new, rule, OVERRIDE, sources={"mine.md": mine}).ships() == f"Keep milk cold.\n\n{mine}"
    new[A] = TEA.replace("milk", "honey")
    merging = Merging(old, new, rule, OVERRIDE, sources={"mine.md": mine})
    assert merging.merge.files[0].texts.base == TEA


def test_a_policy_rules_conflict_leaves_the_other_changes_merged():
    merging = Merging(TEA, TEA.replace("milk", "honey").replace("Boil", "Heat"), RULE | POLICY)
    assert merging.merge.text(merging.merge.files[0]) == TEA.replace("milk", "cream").replace("Boil", "Heat")


def test_a_named_delta_that_loses_one_of_its_places_gets_the_new_count():
    declared = delta("replace", A, id="milk", find="dd milk", with_="dd cream", count=2)
    old = "Add milk now.\n\nGo.\n\nThen add milk.\n"
    merging = Merging(old, "Add milk now.\n\nGo.\n", declared)
    assert (merging.ships(), merging.keys()["milk"]["count"]) == ("Add cream now.\n\nGo.\n", 1)
