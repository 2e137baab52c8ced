"""`--against`: a delta's words are never taken for upstream's, and no flagged change is lost."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._core.deltas.registry import KINDS
from pstack_sync._core.render import Shipped, translate
from pstack_sync._services.report.word_causes import Versions
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place
from tests.commands.test_parity_report_against import UP_BREW, against, commit, page, words
from tests.world import BREW, RINSE, SAMPLE, Port, commit_all, delta, git

BY_UPSTREAM = st.sampled_from(["keeps", "keeps", "rewords", "deletes", "inserts"])
BY_A_DELTA = st.sampled_from([None, None, "", "x"])
SPACES = st.sampled_from([" ", " ", " ", ", ", ".\n", " `", "\n\n- "])


def rendered(slots, edits):
    """Every word stands once. `edits` has, for some words, the letter that a delta writes in their place."""
    text = "Start. " + "".join(word + space for word, space in slots) + "End.\n"
    entries = [
        delta("replace", id=f"{word}-{letter}", find=word + space, with_=f"{letter}{word}{space}" * bool(letter))
        for word, space in slots
        if (letter := edits.get(word)) is not None
    ]
    file, steps = translate(File(text.encode()), [KINDS["replace"](entry, Place("x"), {}) for entry in entries])
    return Shipped("a", file, "a", File(text.encode()), steps), {entry["id"] for entry in entries}


@settings(max_examples=400)
@given(st.lists(st.tuples(BY_UPSTREAM, BY_A_DELTA, BY_A_DELTA, BY_A_DELTA, SPACES), min_size=1, max_size=12))
def test_a_removed_word_is_upstreams_only_if_the_new_upstream_lacks_it(plan):
    old_slots, new_slots, old_edits, new_edits = [], [], {}, {}
    for number, (step, was, now, on_new, space) in enumerate(plan):
        word, new = f"w{number}z", f"n{number}z"
        old_slots.append((word, space))
        new_slots += [(new, space)] * (step in ("rewords", "inserts")) + [(word, space)] * (
            step in ("keeps", "inserts")
        )
        old_edits[word], new_edits[word], new_edits[new] = was, now, on_new
    (old, old_ids), (new, new_ids) = rendered(old_slots, old_edits), rendered(new_slots, new_edits)
    versions = Versions(old, new, old_ids ^ new_ids)
    had, has = ({word for word, _ in slots} for slots in (old_slots, new_slots))
    still = set(re.findall(r"\w+", versions.was)) & set(re.findall(r"\w+", versions.now))
    rebuilt, at = "", 0
    for change in versions.changes():
        sides = versions.was[change.old_start : change.old_end], versions.now[change.start : change.end]
        # A word that ships on both sides has at most moved.
        gone, come = (set(re.findall(r"\w+", side)) - still for side in sides)
        if change.cause == "upstream":
            assert not gone & has
            assert come <= has - had
        elif gone or come:
            assert change.deltas and set(change.deltas) <= old_ids ^ new_ids
            come -= set(re.findall(r"\w+", change.instead_of or ""))
            assert change.cause == "merge" or not (gone & (had - has) or come & (has - had))
        rebuilt, at = rebuilt + versions.was[at : change.old_start] + sides[1], change.old_end
    assert rebuilt + versions.was[at:] == versions.now


def edited_after_an_update(port, files, path, old, new):
    commit(port)
    port.upstream.commit(files)
    port.ok("update")
    port.edit(path, old, new)
    port.ok("record", "--reason", "Ours.", "--id", "ours")


def flagged(port):
    changes = [change for file in against(port)["files"] for change in file["changes"] if change["flag"]]
    return [
        (it["old"].strip() or it["instead_of"].strip(), it["new"].strip(), it["cause"], it["flag"]) for it in changes
    ]


@pytest.mark.parametrize("new", ["It truly does NOT boil.", "It does NOT simmer.", "That truly does NOT simmer."])
def test_a_negation_that_a_delta_deletes_beside_upstreams_edit_is_the_deltas(port, new):
    port.advance({UP_BREW: "It does NOT boil.\n"})
    edited_after_an_update(port, {UP_BREW: f"{new}\n"}, BREW, "does NOT ", "")
    assert flagged(port) == [("does NOT", "", "delta", "drops a negation")]


def test_so_is_one_in_a_sentence_that_upstream_moved(port):
    lines = ["You must never boil milk.\n", *[f"Cup {letter} is clean and dry.\n" for letter in "ABCD"]]
    port.advance({UP_BREW: "".join(lines)})
    edited_after_an_update(port, {UP_BREW: "".join([*lines[1:], lines[0]])}, BREW, "never ", "")
    assert [cause for old, _, cause, *_ in words(port) if "never" in old] == ["delta"]
    assert [found[::2] for found in flagged(port)] == [("never", "delta"), ("never boil", "delta")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("not eat.", "eat!", ("not eat.", "eat!", "delta", "drops a negation")),
        ("Never leave", "Always leave", ("Never", "Always", "delta", "drops a negation")),
        (" not eat", " eat", ("not eat.", "eat.", "delta", "drops a negation")),
        ("`3` (hot), or", "`5` (cold), and", ("`3` (hot), or", "`5` (cold), and", "delta", "changes a number")),
    ],
)
def test_a_deltas_edit_of_an_added_file_is_flagged_and_whole(port, old, new, expected):
    text = "Never leave the stove at `3` (hot), or it will cool down and you will not eat.\n"
    edited_after_an_update(port, {"kit/skills/new.md": text}, "skills/new.md", old, new)
    assert flagged(port) == [expected]
    assert [cause for _, _, cause, *_ in words(port, "skills/new.md")].count("delta") == 1
    assert "(upstream has <del>" in page(port)
    assert all(re.search(r"\w", new) for _, new, *_ in words(port, "skills/new.md"))


def test_a_delta_that_takes_another_deltas_place_makes_one_change(port):
    port.declare(delta("replace", UP_BREW, "lemon", find="milk", with_="lemon"))
    commit(port)
    port.declare(delta("replace", UP_BREW, "lime", find="milk", with_="lime"))
    port.sync()
    assert words(port) == [("lemon", "lime", "delta", "lemon", "lime")]


def test_an_old_rules_edit_of_an_added_file_is_flagged_too(port):
    port.declare(delta("replace", "**/*.md", "rule", regex="milk|never", with_="now"))
    commit(port)
    port.advance({"kit/skills/new.md": "You should never go.\n"})
    port.sync()
    assert flagged(port) == [("never", "now", "upstream", "drops a negation")]


@pytest.mark.parametrize(
    ("new", "flag"),
    [
        ("/no-crumbs", None),
        ("`no-op`", None),
        ("docs/not.md", None),
        ("do-not-merge", None),
        ("--no-verify", "adds"),
        ("not", "adds"),
    ],
)
def test_a_negating_word_inside_a_name_is_no_negation(port, new, flag):
    commit(port)
    port.advance({UP_BREW: SAMPLE[UP_BREW].replace("Pour it", f"Pour {new}")})
    port.sync()
    assert [change["flag"] for change in against(port)["files"][0]["changes"]] == [flag and f"{flag} a negation"]


def test_a_count_in_a_template_names_what_changed_it(port):
    port.write(
        "deltas/files/a.md",
        "At {{ short_rev }}\nthere are {{ counts.skills }} skills,\nall of them plain.\n",
    )
    readme = delta("add", id="readme", path="a.md", from_="files/a.md", template=True)
    port.declare(readme)
    commit(port)
    old = port.upstream.head[:7]
    port.advance({"elsewhere.txt": "x"})
    port.write(
        "deltas/files/a.md",
        "At {{ short_rev }}\nthere are {{ counts.skills }} skills,\nall of them fine.\n",
    )
    port.declare(readme, delta("exclude", f"kit/{RINSE}", "no-rinse"))
    port.sync()
    assert words(port, "a.md") == [
        (old, port.upstream.head[:7], "upstream", "readme"),
        ("2", "1", "delta", "no-rinse"),
        ("plain", "fine", "delta", "readme"),
    ]
    commit_all(port.root)
    port.advance({"kit/skills/new/SKILL.md": "New.\n"})
    port.sync()
    assert words(port, "a.md")[1] == ("1", "2", "upstream", "readme")


def test_the_markdown_keeps_every_flagged_change_before_anything_else(port):
    filler = "".join(f"Line {number} says stir it slowly, for a good while.\n" for number in range(40))
    files = {f"kit/skills/{number:03}.md": f"{filler}You may go.\n" for number in range(120)}
    port.advance(files)
    commit(port)
    long = " and so on" * 200
    endings = [f"You may{long} not go{long}." if number >= 95 else "You may go." for number in range(120)]
    port.advance({path: f"{filler.replace('slowly', 'fast')}{end}\n" for path, end in zip(files, endings, strict=True)})
    port.sync()
    said = page(port)
    rows = re.findall(r"\| skills/(\d+)\.md:41 \| upstream \| adds a negation \|.*\| .* not go", said)
    assert (rows, "Left out to fit" in said, len(said.encode()) <= 65_536) == (
        [f"{n:03}" for n in range(95, 120)],
        True,
        True,
    )


def test_a_branch_that_is_behind_is_compared_from_the_merge_base(port):
    port.declare(name="10-test")
    commit(port, vendored=True)
    git(port.root, "branch", "work")
    git(port.root, "branch", "-m", "trunk")
    port.declare(delta("replace", UP_BREW, "theirs", find="Boil", with_="Never boil"), name="20-trunk")
    port.sync()
    commit_all(port.root)
    git(port.root, "checkout", "-q", "work")
    port.declare(delta("replace", f"kit/{RINSE}", "ours", find="hot", with_="cold"))
    port.sync()
    commit_all(port.root)
    found = port.ok("parity-report", "--against", "trunk").json["against"]
    assert ([file["path"] for file in found["files"]], found["commit"]) == (
        [RINSE],
        git(port.root, "rev-parse", "HEAD~"),
    )
    assert "trunk has newer commits" in port.text("parity-report", "--against", "trunk").out
    git(port.root.parent, "clone", "-q", "--depth=1", "--no-single-branch", port.root.as_uri(), "shallow")
    assert (
        "knows no merge base"
        in Port(port.root.parent / "shallow").text("parity-report", "--against", "origin/trunk").out
    )


def test_a_count_in_a_template_of_the_base_names_the_ports_delta(base, team):
    base.write("deltas/files/README.md", "It has {{ counts.skills }} skills.\n")
    base.publish()
    team.follow()
    team.commit()
    team.declare(delta("exclude", f"kit/{RINSE}", "no-rinse"))
    team.sync()
    assert words(team, "README.md") == [("2", "1", "delta", "no-rinse")]
