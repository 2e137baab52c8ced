"""The changes of upstream's that a merge keeps out unasked: swapped matches of a host rule, and owned passages."""

from dataclasses import replace

import pytest

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._core.merge.hunks import ConflictCause, take_theirs
from pstack_sync._core.merge.kept import overlaps
from pstack_sync._core.merge.port import FileMerge, MergeInput, edited_files
from pstack_sync._core.reconcile.draft import drafted
from pstack_sync._core.spec import Base
from pstack_sync._values import limits
from pstack_sync._values.findings import Place
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory, error_of
from tests.core.merge.test_port import Merging
from tests.world import delta

HOST = built_in("generic").rules
KEEP = {"on_change": "keep"}
OLD, NEW, THIRD = "gpt-7", "grok-9", "gemini-8"


def edit(old, new, name="ours", **keys):
    return delta("replace", A, id=name, find=old, with_=new, count=1, **keys)


def rule(old, new, name="rule", **keys):
    return delta("replace", "**/*.md", id=name, regex=old, with_=new, **keys)


def kept(merging):
    return [(it.old, it.new, it.owner.id if it.owner else it.rule) for file in merging.merge.files for it in file.kept]


def merged(merging):
    """The merged text, or None if it conflicts."""
    if merging.conflicts():
        return None
    (file,) = merging.merge.translated
    return merging.merge.text(file) if file.needs_merging else file.new.text


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ((0, 2), (2, 4), False),
        ((0, 3), (2, 4), True),
        ((2, 2), (2, 4), True),
        ((4, 4), (2, 4), True),
        ((5, 5), (2, 4), False),
        ((1, 1), (2, 4), False),
    ],
)
def test_ranges_overlap_if_they_share_text_or_an_empty_one_touches(one, other, expected):
    assert overlaps(one, other) == overlaps(other, one) == expected


class TestSwappedMatches:
    TEXT = f"Boil it. Ask {OLD} for help. Pour it.\n\nServe it.\n"
    OURS = edit(f"Ask {OLD}", "Ask your model")

    def test_the_ports_text_stays_and_the_other_changes_arrive(self):
        new = self.TEXT.replace(OLD, NEW).replace("Pour it", "Pour it slowly").replace("Boil it. ", "")
        merging = Merging(self.TEXT, new, self.OURS, flagged=HOST)
        assert merging.ships() == "Ask your model for help. Pour it slowly.\n\nServe it.\n"
        assert kept(merging) == [(f"Ask {OLD} for help.", f"Ask {NEW} for help.", "model-slug")]
        assert NEW in merging.keys()["ours"]["find"]

    def test_without_a_host_rule_it_is_a_conflict(self):
        assert merged(Merging(self.TEXT, self.TEXT.replace(OLD, NEW), self.OURS)) is None

    @pytest.mark.parametrize(
        "sentence",
        [f"Ask {NEW} for advice", "Ask Cursor for help", f"Ask {NEW} or {THIRD} for help", "Ask nobody for help"],
        ids=["another word too", "another rule", "one more match", "no match"],
    )
    def test_any_other_change_of_the_sentence_is_a_conflict(self, sentence):
        new = self.TEXT.replace(f"Ask {OLD} for help", sentence)
        assert merged(merging := Merging(self.TEXT, new, self.OURS, flagged=HOST)) is None
        assert kept(merging) == []

    def test_a_match_that_the_port_ships_follows_upstream(self):
        merging = Merging(self.TEXT, self.TEXT.replace(OLD, NEW), edit("Boil", "Heat"), flagged=HOST)
        assert (merging.ships(), kept(merging)) == (f"Heat it. Ask {NEW} for help. Pour it.\n\nServe it.\n", [])

    @pytest.mark.parametrize("words", [f"my/{OLD}", f"{OLD}/mini"])
    def test_a_match_that_the_port_only_adds_to_is_shipped(self, words):
        assert kept(Merging(self.TEXT, self.TEXT.replace(OLD, NEW), edit(OLD, words), flagged=HOST)) == []

    def test_a_match_that_the_port_moved_is_shipped(self):
        moved = [edit(f" Ask {OLD} for help.", ""), edit("Serve it.", f"Serve it with {OLD}.", "second")]
        assert merged(Merging(self.TEXT, self.TEXT.replace(OLD, NEW), *moved, flagged=HOST)) is None

    def test_a_sentence_with_a_shipped_swap_too_is_a_conflict(self):
        old, new = f"Use {OLD} or {THIRD}.\n", f"Use {THIRD} or {OLD}.\n"
        assert merged(Merging(old, new, edit(f"{OLD} or ", ""), flagged=HOST)) is None

    def test_a_shipped_match_that_stays_the_same_is_no_obstacle(self):
        old, new = f"Use {OLD} or {THIRD}.\n", f"Use {NEW} or {THIRD}.\n"
        assert Merging(old, new, edit(f"{OLD} or ", ""), flagged=HOST).ships() == f"Use {THIRD}.\n"

    @pytest.mark.parametrize(
        "new",
        [f"- {THIRD}\n- {NEW}\n", f"- {NEW}\n- {THIRD}\n- opus-3\n", f"- {NEW}\n- {OLD}\n"],
        ids=["shifted", "grown", "pushed down"],
    )
    def test_a_list_of_matches_whose_members_are_unclear_is_not_masked(self, new):
        assert kept(Merging(f"- {OLD}\n- {THIRD}\n", new, edit(f"- {OLD}\n", ""), flagged=HOST)) == []

    def test_lines_of_code_are_masked_too(self):
        old = f"```\nfast: {OLD}\nslow: {OLD}\n```\n"
        ours = edit(f"fast: {OLD}\nslow: {OLD}", "fast: a\nslow: b")
        assert Merging(old, old.replace(OLD, NEW), ours, flagged=HOST).ships() == "```\nfast: a\nslow: b\n```\n"

    def test_a_conflict_on_the_same_line_shows_upstreams_own_text(self):
        old = f"Stir {OLD} in.\n\n{self.TEXT}"
        new = old.replace(OLD, NEW).replace("Pour", "Spill").replace("Stir", "Stir")
        deltas = edit(f"Stir {OLD}", "Stir my own long name", "first"), self.OURS, edit("Pour", "Tip", "second")
        merging = Merging(old, new, *deltas, flagged=HOST)
        assert kept(merging) == [(f"Stir {OLD} in.", f"Stir {NEW} in.", "model-slug")]
        assert merging.merge.files[0].texts.text(take_theirs) == new.replace(f"Stir {NEW}", "Stir my own long name")

    @pytest.mark.parametrize("keys", [{}, {"purpose": "policy"}])
    def test_the_words_of_a_rule_stay_if_no_rule_translates_the_new_match(self, keys):
        merging = Merging(self.TEXT, self.TEXT.replace(OLD, NEW), rule(OLD, "mine", **keys), flagged=HOST)
        (file,) = merging.merge.files
        assert (merged(merging), file.lost_hits) == (self.TEXT.replace(OLD, "mine"), [])
        assert file.first_owner().id == "rule"

    def test_a_rule_that_translates_both_matches_carries_the_change(self):
        merging = Merging(self.TEXT, self.TEXT.replace(OLD, "gpt-8"), rule(r"gpt-(\d)", r"mine/\1"), flagged=HOST)
        assert (merging.ships(), kept(merging)) == (self.TEXT.replace(OLD, "mine/8"), [])

    def test_a_rule_that_gives_both_matches_the_same_words_leaves_nothing_to_keep_out(self):
        old = f"Heat it with Cursor.\n{self.TEXT}"
        new = old.replace(OLD, "gpt-8").replace("Serve", "Share")
        assert kept(Merging(old, new, rule(r"gpt-\d", "mine"), flagged=HOST)) == []

    def test_a_translation_that_the_port_takes_out_again_is_not_shipped(self):
        deltas = rule(r"gpt-(\d)", r"mine\1"), edit(" Ask mine7 for help.", "")
        merging = Merging(self.TEXT, self.TEXT.replace(OLD, "gpt-8"), *deltas, flagged=HOST)
        assert (merged(merging), merging.merge.files[0].new_hits) == ("Boil it. Pour it.\n\nServe it.\n", [])

    def test_a_rule_that_takes_more_than_the_sentence_is_not_masked(self):
        assert kept(Merging(self.TEXT, self.TEXT.replace(OLD, NEW), rule(f"it. Ask {OLD}", "X"), flagged=HOST)) == []

    def test_a_delta_that_was_written_for_the_new_match_decides(self):
        deltas = rule(OLD, "mine"), edit(NEW, "the new one", "fresh")
        merging = Merging(self.TEXT, self.TEXT.replace(OLD, NEW), *deltas, fresh=["fresh"], flagged=HOST)
        assert (merged(merging), kept(merging)) == (self.TEXT.replace(OLD, "the new one"), [])

    def test_a_match_across_a_line_wrap_or_inside_another_match_does_not_stop_the_masking(self):
        old = f"Use a cloud\nagent. Ask {OLD} in `~/.cursor/rules/a.mdc` of Cursor.\n"
        merging = Merging(old, old.replace(OLD, NEW), edit(OLD, "mine"), flagged=[*HOST, *HOST])
        assert merging.ships() == old.replace(OLD, "mine")

    @pytest.mark.parametrize("words", ["the next one", NEW])
    def test_the_words_of_the_base_count_as_upstreams(self, words):
        port = Memory({A: self.TEXT}, edit("Ask gpt-1", "Ask mine"))

        def on_a_base(translation):
            entry = {"id": "theirs", "kind": "replace", "files": A, "find": OLD, "with": translation, "reason": ""}
            deltas = [drafted(entry, Place("vendor/base/deltas/a.yaml")), *port.spec().deltas]
            return replace(port.spec(), base=Base(port.spec().top, None, {}, None)).with_deltas(deltas)

        step = MergeInput(on_a_base("gpt-1"), on_a_base(words), port.upstream, port.upstream, {}, (), HOST)
        (file,) = [FileMerge(file, step) for file in edited_files(step, Memo())]
        expected = [f"Ask {NEW} for help."] if words == NEW else []
        assert ([it.new for it in file.kept], bool(file.texts.conflicts())) == (expected, not expected)

    def test_a_swap_in_a_conflict_is_found_after_an_earlier_swap_of_another_length(self):
        old = f"Stir {OLD} in.\n\nBoil it. Ask {OLD}.\n\nServe it.\n"
        new = old.replace(f"Stir {OLD}", f"Stir {NEW}{'-thinking' * 5}").replace(OLD, NEW).replace("Boil", "Warm")
        deltas = edit(f"Stir {OLD}", "Stir mine", "first"), edit(f"Boil it. Ask {OLD}", "Heat it. Ask mine")
        assert [was for was, _, _ in kept(Merging(old, new, *deltas, flagged=HOST))] == [f"Stir {OLD} in."]


class TestOwnedPassages:
    TEXT = (
        "# Tea\n\nBoil the water. Steep the leaves for a while. Pour it out.\nServe it hot.\n\n## Milk\n\nAdd some.\n"
    )
    SENTENCE = "Steep the leaves for a while."
    OURS = edit(SENTENCE, "Use a bag.", **KEEP)
    SHIPS = TEXT.replace(SENTENCE, "Use a bag.")

    @pytest.mark.parametrize(
        "now",
        [
            "Steep the leaves for an hour.",
            "Wait patiently!",
            "Steep them. Do that for a while.",
            "Now steep the leaves.",
        ],
    )
    def test_a_change_there_is_kept_out_and_changes_beside_it_arrive(self, now):
        def beside(text):
            return text.replace("the water", "the rain water").replace("it hot", "it very hot")

        merging = Merging(self.TEXT, beside(self.TEXT.replace(self.SENTENCE, now)), self.OURS)
        assert (merging.ships(), kept(merging)) == (beside(self.SHIPS), [(self.SENTENCE, now, "ours")])
        assert all(keys["on_change"] == "keep" for keys in merging.keys().values())

    def test_a_passage_that_upstream_deletes_stays(self):
        assert Merging(self.TEXT, self.TEXT.replace(f"{self.SENTENCE} ", ""), self.OURS).ships() == self.SHIPS

    @pytest.mark.parametrize("how", [{"on_change": "ask"}, {"asked": ["ours"]}])
    def test_it_asks_without_the_key_or_in_the_merge_that_set_the_key(self, how):
        ours = self.OURS | {"on_change": how.get("on_change", "keep")}
        new = self.TEXT.replace("a while", "an hour")
        assert merged(Merging(self.TEXT, new, ours, asked=how.get("asked", ()))) is None

    @pytest.mark.parametrize("now", ["", "Go for coffee!"])
    def test_the_rest_of_the_line_stays_too_if_one_change_takes_both(self, now):
        line = f"Boil the water. {self.SENTENCE} Pour it out."
        merging = Merging(self.TEXT, self.TEXT.replace(line, now).replace("it hot", "it very hot"), self.OURS)
        assert merging.ships() == self.SHIPS.replace("it hot", "it very hot")
        assert [(old.strip(), new.strip()) for old, new, _ in kept(merging)] == [(line, now)]

    @pytest.mark.parametrize(("start", "end"), [("Boil", "\n## Milk"), ("# Tea", "Serve")])
    def test_a_deletion_that_takes_other_lines_too_is_a_conflict(self, start, end):
        new = self.TEXT[: self.TEXT.index(start)] + self.TEXT[self.TEXT.index(end) :]
        assert Merging(self.TEXT, new, self.OURS).conflicts()[0][1] == ["ours"]

    def test_a_conflict_that_leaves_the_passages_sentence_alone_is_asked(self):
        new = self.TEXT.replace("Pour", "Spill")
        assert merged(Merging(self.TEXT, new, self.OURS, rule("Pour", "Tip", purpose="policy"))) is None

    def test_a_deletion_of_two_owned_sentences_is_kept_out(self):
        deltas = self.OURS, edit("Boil the water.", "Heat it.", "first", **KEEP)
        merging = Merging(self.TEXT, self.TEXT.replace(f"Boil the water. {self.SENTENCE} ", ""), *deltas)
        assert merged(merging) == self.SHIPS.replace("Boil the water.", "Heat it.")

    def test_the_edit_follows_a_sentence_that_moves(self):
        new = self.TEXT.replace(f"{self.SENTENCE} ", "").replace("Add some.", f"Add some.\n\n{self.SENTENCE}")
        merging = Merging(self.TEXT, new, edit("the leaves", "the bags", **KEEP))
        assert (merged(merging), kept(merging)) == (new.replace("the leaves", "the bags"), [])

    @pytest.mark.parametrize("new", ["One.\n\nTwo, changed.\n\nNew rule.\n\nThree.\n", "Two.\n\nOne more.\n\nThree.\n"])
    def test_a_paragraph_that_arrives_beside_a_removed_passage_is_not_kept_out(self, new):
        merging = Merging("One.\n\nTwo.\n\nThree.\n", new, edit("Two.\n\n", "", **KEEP))
        assert merged(merging) in (None, new.replace("Two, changed.\n\n", "").replace("Two.\n\n", ""))

    def test_a_sentence_that_moves_into_the_passage_is_a_conflict(self):
        ours = delta("span", A, id="ours", heading="Milk", with_="## Milk\n\nNo milk.", **KEEP)
        new = self.TEXT.replace("Serve it hot.\n", "").replace("Add some.", "Add some. Serve it hot.")
        assert kept(Merging(self.TEXT, new, ours)) == []

    def test_a_sentence_that_moves_and_changes_is_a_conflict(self):
        new = self.TEXT.replace(f"{self.SENTENCE} ", "").replace("some.", "some.\n\nSteep the leaves for an hour.")
        assert merged(Merging(self.TEXT, new, self.OURS)) is None

    def test_a_text_that_is_too_large_to_tell_what_moved_is_a_conflict(self, monkeypatch):
        monkeypatch.setattr(limits, "COMPARED_CHARACTERS", 1)
        assert merged(Merging(self.TEXT, self.TEXT.replace("a while", "an hour"), self.OURS)) is None

    def test_a_change_of_other_words_of_the_sentence_ships_if_it_merges(self):
        merging = Merging(self.TEXT, self.TEXT.replace("a while", "a long while"), edit("Steep", "Soak", **KEEP))
        assert merged(merging) == self.TEXT.replace("Steep", "Soak").replace("a while", "a long while")

    @pytest.mark.parametrize(
        ("find", "now"), [("Steep", "Steep all leaves for a"), ("while", "Steep the leaves for one")]
    )
    def test_a_change_that_would_conflict_with_the_passage_is_kept_out(self, find, now):
        merging = Merging(self.TEXT, self.TEXT.replace("Steep the leaves for a", now), edit(find, "Mine", **KEEP))
        assert merged(merging) == self.TEXT.replace(find, "Mine")

    def test_words_of_other_sentences_in_the_anchor_are_not_owned(self):
        ours = edit("water. Steep the leaves for a while. Pour", "water. Use a bag. Pour", **KEEP)
        new = self.TEXT.replace("the water", "the fresh rain").replace("Pour it out", "Tip it out")
        assert kept(Merging(self.TEXT, new, ours)) == []

    def test_a_whole_sentence_that_a_span_repeats_is_owned(self):
        ours = delta("span", A, id="ours", from_="Boil", to="out.", with_="Boil the water. Mine. Pour it out.", **KEEP)
        new = self.TEXT.replace("the water", "the rain water")
        assert Merging(self.TEXT, new, ours).ships() == self.TEXT.replace(self.SENTENCE, "Mine.")

    @pytest.mark.parametrize("tail", ["", "\n## Sugar\n\nNone.\n"])
    def test_a_section_is_owned_up_to_the_next_heading(self, tail):
        ours = delta("span", A, id="ours", heading="Milk", with_="## Milk\n\nNo milk.\n\n", **KEEP)
        old = f"{self.TEXT}\n## Cups\n\nWarm them.\n"
        new = old.replace("Add some.\n", f"Add some.\n\nThen stir.\n{tail}")
        merging = Merging(old, new, ours)
        assert (merged(merging), kept(merging)[0][2]) == (old.replace("Add some.\n", f"No milk.\n{tail}"), "ours")

    def test_a_section_whose_heading_is_reworded_stays(self):
        ours = delta("span", A, id="ours", heading="Milk", with_="## Milk\n\nNo milk.", **KEEP)
        new = self.TEXT.replace("## Milk", "## Milk and cream")
        assert Merging(self.TEXT, new, ours).ships() == self.TEXT.replace("Add some.", "No milk.")

    def test_a_span_does_not_grow_to_a_later_match_of_its_anchor(self):
        old = "Start here. Middle. The end.\n\nAnother rule.\n\nThe end.\n"
        ours = delta("span", A, id="ours", from_="Start here", to="The end.", with_="Mine.", **KEEP)
        merging = Merging(old, old.replace("Middle. The end.", "Middle. Finish."), ours)
        assert (merging.ships(), merging.keys()["ours"]["with"]) == ("Mine.\n\nAnother rule.\n\nThe end.\n", "Mine.")

    @pytest.mark.parametrize(("now", "ships"), [("Serve this hot.",) * 2, ("Go!", "Serve it hot.")])
    def test_the_line_beside_an_insertion_stays_only_if_its_change_does_not_merge(self, now, ships):
        ours = delta("insert", A, after="Serve it", text="Mine.", **KEEP)
        merging = Merging(self.TEXT, self.TEXT.replace("Serve it hot.", now), ours)
        assert merging.ships() == self.TEXT.replace("Serve it hot.", f"{ships}\nMine.")

    def test_the_notice_of_an_anchors_line_names_the_insertion(self):
        ours = delta("insert", A, id="ours", after="Serve it", text="Mine.", **KEEP)
        merging = Merging(self.TEXT, self.TEXT.replace("Serve it hot.", "Go!"), ours)
        assert [owner for _, _, owner in kept(merging)] == ["ours"]

    def test_another_deltas_words_in_the_same_sentence_still_ask(self):
        deltas = edit("Steep", "Soak", **KEEP), edit("while", "minute", "other")
        assert merged(Merging(self.TEXT, self.TEXT.replace("Steep", "Brew").replace("while", "bit"), *deltas)) is None

    def test_another_deltas_words_on_the_next_line_are_no_obstacle(self):
        old, deltas = "a = 1\nb = 2\nc = 3\n", [edit("a = 1", "a = 7", **KEEP), edit("b = 2", "z = 2", "other")]
        assert merged(Merging(f"```\n{old}```\n", f"```\n{old.replace('1', '5')}```\n", *deltas)) == (
            "```\na = 7\nz = 2\nc = 3\n```\n"
        )

    def test_a_conflict_of_another_delta_shows_upstreams_own_line(self):
        new = self.TEXT.replace("a while", "an hour").replace("Pour", "Spill")
        merging = Merging(self.TEXT, new, self.OURS, edit("Pour", "Tip", "other"))
        assert (kept(merging), merging.merge.files[0].texts.text(take_theirs)) == ([], new)

    def test_in_code_the_whole_line_is_owned_and_the_next_line_merges(self):
        path = "kit/a.py"
        old, new = "say('Hi. Go', 1)\nwait(2)\n", "say('Ho. Go', 5)\nwait(3)\n"
        merging = Merging({path: old}, {path: new}, edit("Hi", "Hey", **KEEP) | {"files": path})
        assert merging.ships(path="a.py") == "say('Hey. Go', 1)\nwait(3)\n"

    @pytest.mark.parametrize("line", ["Hi there. Go {}.\n", "```\nHi there. Go {}.\n```\n"])
    def test_a_line_beside_a_fence_is_judged_by_itself(self, line):
        old, new = (f"```\ncode\n```\n{line.format(word)}```\ncode\n```\n" for word in ("on", "home"))
        merging = Merging(old, new.replace("Hi", "Ho"), edit("Hi", "Hey", **KEEP))
        assert merged(merging) == (old if "```" in line else new).replace("Hi", "Hey")

    def test_a_key_of_the_frontmatter_is_owned_whole(self):
        old = "---\nname: a\nabout: Tea.\n  Hot.\nicon: x\n---\nText.\n"
        new = old.replace("Hot.\n", "Hot.\n  Very.\n").replace("icon: x", "icon: y")
        merging = Merging(old, new, delta("frontmatter", A, set={"about": "Mine"}, **KEEP))
        assert merging.ships() == "---\nname: a\nabout: Mine\nicon: y\n---\nText.\n"

    def test_upstreams_making_the_same_edit_retires_the_delta(self):
        merging = Merging(self.TEXT, self.SHIPS, self.OURS)
        assert (kept(merging), merging.keys()) == ([], {})

    def test_an_override_keeps_the_whole_file_even_where_a_merge_would_be_clean(self):
        ours = delta("override", A, id="ours", from_="mine.md", **KEEP)
        new = self.TEXT.replace("Add some", "Add lots")
        merging = Merging(self.TEXT, new, ours, sources={"mine.md": self.SHIPS})
        assert (merging.ships(), kept(merging)) == (self.SHIPS, [(self.TEXT, new, "ours")])
        assert list(merging.merge.owned_files()) == []

    @pytest.mark.parametrize("content", [TEXT, b"\0\xff"], ids=["text", "binary"])
    def test_an_overrides_file_outlives_upstreams(self, content):
        ours = delta("override", A, id="ours", from_="mine.md", **KEEP)
        merging = Merging({A: content}, {}, ours, sources={"mine.md": content * 2})
        assert [(it.id, path) for it, path in merging.merge.owned_files()] == [("ours", A)]
        assert (merging.conflicts(), merging.keys()) == ([], {})

    def test_an_override_of_a_binary_file_that_changes_stays(self):
        ours = delta("override", A, id="ours", from_="mine.md", **KEEP)
        merging = Merging({A: b"\0\xff"}, {A: b"\0\xfe"}, ours, sources={"mine.md": b"\0\xfd"})
        assert (list(merging.merge.owned_files()), list(merging.keys())) == ([], ["ours"])

    def test_a_passage_does_not_decide_about_a_deleted_file(self):
        assert Merging(self.TEXT, {}, self.OURS).conflicts() == [(ConflictCause.DELETED, ["ours"])]

    def test_a_rule_owns_the_sentences_in_which_it_loses_a_hit(self):
        new = self.TEXT.replace("the leaves", "the herbs")
        merging = Merging(self.TEXT, new, rule("leaves", "bags", purpose="policy", **KEEP))
        assert (merged(merging), kept(merging)[0][2]) == (self.TEXT.replace("leaves", "bags"), "rule")

    def test_a_policy_rule_after_a_kept_passage_still_guards_its_own_sentence(self):
        ours = edit(self.SENTENCE, "Use one of those little paper bags that we keep in the tin by the door.", **KEEP)
        new = self.TEXT.replace("a while", "an hour").replace("Add some.", "Add any.")
        merging = Merging(self.TEXT, new, ours, rule("some", "none", purpose="policy"))
        (file,) = merging.merge.files
        assert [file.texts.versions(hunk)[1:] for hunk in file.texts.conflicts()] == [("Add none.\n", "Add any.\n")]
        assert merging.conflicts()[0][1][0] == "rule"


def test_the_key_needs_format_3_and_changes_no_digest():
    plain, keeping = edit("a", "b"), edit("a", "b", **KEEP)
    assert error_of(Memory({A: "a"}, keeping, format=2).spec) == (
        "ConfigError: deltas/a.yaml:2: ours has on_change, which came with format 3. "
        "Write `format: 3` in deltas/port.yaml."
    )
    assert len({Memory({A: "a"}, it, format=3).spec().deltas[0].digest for it in (plain, keeping)}) == 1


def test_a_rule_whose_match_a_named_delta_took_first_translates_both_of_upstreams_texts():
    old = "Whisk cold milk twice.\n\nServe it.\n"
    deltas = edit("cold milk twice", "a warm drink"), rule("milk", "cream")
    merging = Merging({A: old, "kit/b.md": "milk"}, {A: old.replace("Serve", "Share"), "kit/b.md": "milk"}, *deltas)
    assert (merging.ships(), merging.merge.files[0].new_hits) == ("Whisk a warm drink.\n\nShare it.\n", [])


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"kit/rum/a.md": "A"}, ("kit/rum/**",)),
        ({"kit/rum/a.md": "A", "kit/gin/b.md": "B"}, ("kit/gin/**", "kit/rum/a.md")),
        ({"kit/rum/a.md": "A", "kit/rum/SKILL.md": "New"}, ("kit/gin/**", "kit/rum/a.md")),
        ({"kit/rum/c.md": "A"}, ("kit/gin/**", "kit/rum/c.md")),
        ({"kit/a.md": "A"}, ("kit/gin/**", "kit/a.md")),
    ],
    ids=["renamed", "the folder stays", "into a new skill", "under another name", "into an old folder"],
)
def test_an_exclusion_follows_a_renamed_folder_whole(new, expected):
    moved = {"kit/gin/a.md": next(iter(new))}
    merging = Merging({"kit/gin/a.md": "A", "kit/gin/b.md": "B"}, new, delta("exclude", "kit/gin/**"), moved=moved)
    assert merging.merge.step.after.deltas[0].files.patterns == expected


def test_an_exclusion_follows_a_renamed_skill_and_a_rule_does_not_widen():
    old, new = ({f"kit/{name}/SKILL.md": "A"} for name in ("gin", "rum"))
    moved = {"kit/gin/SKILL.md": "kit/rum/SKILL.md"}
    for keys, expected in (({"kind": "exclude"}, ("kit/rum/**",)), ({"kind": "chmod", "executable": True}, None)):
        (after,) = Merging(old, new, delta(files="kit/gin/**", **keys), moved=moved).merge.step.after.deltas
        assert after.files.patterns == (expected or ("kit/gin/**", "kit/rum/SKILL.md"))
