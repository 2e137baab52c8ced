"""The merge of one file's text. A `/` in these texts stands for the end of a line."""

import pytest

from pstack_sync._core.merge.hunks import ConflictCause, Outcome, carry_edits, take_theirs, with_markers, with_our_side
from pstack_sync._core.merge.texts import EditRules, merge
from pstack_sync._values import limits

BOTH, DELETED, MOVED, RULE, BROKEN = ConflictCause
APART = "Boil it./Steep it./Serve it."


def lines(text):
    return text.replace("/", "\n").replace("÷", "/") + "\n" if text else ""


def merged(*texts, path="a.md", may_retire=True, guarded=(), policy=False):
    return merge(path, *map(lines, texts), EditRules(lambda _: may_retire, lambda _: policy, guarded))


def outcome(*texts, **keys):
    """The text, or the cause of the first conflict."""
    result = merged(*texts, **keys)
    if causes := [hunk.conflict for hunk in result.conflicts()]:
        return causes[0]
    return result.text()


def expect(expected, *texts, **keys):
    """Also below a paragraph whose length differs in each text, so that no two texts have the same offsets."""
    wanted = expected if isinstance(expected, ConflictCause) else lines(expected)
    assert outcome(*texts, **keys) == wanted
    if not texts[0].startswith("---") and keys.get("path", "a.md") == "a.md":
        heads = ("Alpha./Beta./Gamma.//", "Alpha one./Beta./Gamma.//", "Alpha./Beta./Gamma two three.//")
        below = outcome(*[head + "Delta.//" + text for head, text in zip(heads, texts, strict=True)], **keys)
        top = lines("Alpha one./Beta./Gamma two three.//Delta./")
        assert below == (wanted if isinstance(expected, ConflictCause) else top + wanted)


PROSE = {
    "words apart": (
        "Launch 3 big printers.",
        "Start 3 big printers.",
        "Launch 3 big plotters.",
        "Start 3 big plotters.",
    ),
    "the same word": ("Pour a cup now.", "Pour a mug now.", "Pour a glass now.", BOTH),
    "adjacent words": ("Pour a cup now.", "Pour a mug now.", "Pour one cup now.", BOTH),
    "adjacent, the other way": ("Pour a cup now.", "Pour one cup now.", "Pour a mug now.", BOTH),
    "a comma between": ("Pour a cup, now.", "Pour a mug, now.", "Pour a cup, later.", "Pour a mug, later."),
    "the same edit": ("Pour a cup, and go.", "Pour a mug, and go.", "Pour a mug, and stay.", "Pour a mug, and stay."),
    "one name": ("Use tea-5.5 here.", "Use pot-5.5 here.", "Use tea-5.6 here.", BOTH),
    "one path": ("Look in a÷b÷c÷d now.", "Look in x÷b÷c÷d now.", "Look in a÷b÷c÷y now.", BOTH),
    "one command": ("Run `rm -r the old` now.", "Run `ls -r the old` now.", "Run `rm -r the new` now.", BOTH),
    "one emphasis": ("Do **not ever go far** now.", "Do **just ever go far** now.", "Do **not ever go in** now.", BOTH),
    "one link": ("See [a b c](d) now.", "See [x b c](d) now.", "See [a b c](y) now.", BOTH),
    "one comment": ("Go <!-- a b c d --> on.", "Go <!-- x b c d --> on.", "Go <!-- a b c y --> on.", BOTH),
    "struck out": ("Go ~~a b c d~~ on.", "Go ~~x b c d~~ on.", "Go ~~a b c y~~ on.", BOTH),
    "combining marks": ("Il faut pre\u0301parer.", "Il faut re\u0301parer.", "Il faut pre\u0301lever.", BOTH),
    "no spaces, one sentence": ("烧水\uff0c泡茶\u3002", "烧汤\uff0c泡茶\u3002", "烧水\uff0c泡面\u3002", BOTH),
    "no spaces, two sentences": (
        "烧水\u3002泡茶\u3002",
        "烧汤\u3002泡茶\u3002",
        "烧水\u3002泡面\u3002",
        "烧汤\u3002泡面\u3002",
    ),
    "a new bullet": (
        "- Rinse it./- Dry up.",
        "- Wash it./- Dry up.",
        "- Rinse it./- Unplug./- Dry up.",
        "- Wash it./- Unplug./- Dry up.",
    ),
    "two new lines": ("One./Two.", "One./Mine./Two.", "One./Theirs./Two.", BOTH),
    "two new words": ("Pour it now.", "Pour all it now.", "Pour some it now.", BOTH),
    "a longer line above ours": (
        "Boil it./Serve.",
        "Boil it./Mine./Serve.",
        "Boil it. Stay near./Serve.",
        "Boil it. Stay near./Mine./Serve.",
    ),
    "a new word below our line": (
        "Boil./Serve it.",
        "Boil./Mine./Serve it.",
        "Boil./Now Serve it.",
        "Boil./Mine./Now Serve it.",
    ),
    "a new word below their line": (
        "Boil./Serve it.",
        "Boil./Now Serve it.",
        "Boil./Theirs./Serve it.",
        "Boil./Theirs./Now Serve it.",
    ),
    "another line above ours": (
        "Boil the water./Serve.",
        "Boil the water./Mine./Serve.",
        "Heat some water./Serve.",
        BOTH,
    ),
    "another line below ours": ("Boil./Serve the tea.", "Boil./Mine./Serve the tea.", "Boil./Drink some tea.", BOTH),
    "our line's neighbour is gone": ("One./Two./Six.", "One./Two./Mine./Six.", "One./Six.", DELETED),
    "each deletes a line": ("One./Two./Six./Ten.", "One./Six./Ten.", "One./Two./Ten.", BOTH),
    "we delete more": ("One./Two./Six./Ten.", "One./Ten.", "One./Two./Ten.", "One./Ten."),
    "they delete more": ("One./Two./Six./Ten.", "One./Two./Ten.", "One./Ten.", "One./Ten."),
    "we delete what they edit": ("One./Pour a cup./Ten.", "One./Ten.", "One./Pour a mug./Ten.", BOTH),
    "rewrapped": (
        "Boil the cold water/in a pot.",
        "Heat the cold water/in a pot.",
        "Boil the cold/water in a pot.",
        BOTH,
    ),
    "half of the words stay": ("Go and get tea.", "Run and get tea.", "Go and buy jam.", "Run and buy jam."),
    "extended": ("Go get tea.", "Run get tea.", "Go get tea at once and say so.", "Run get tea at once and say so."),
    "two words, extended": ("Go, get.", "Run, get.", "Go, get tea at once and say so.", BOTH),
    "a line in a quotation": ("one a b./two c d.", "> one a b./> two c d.", "one a b./new x y./two c d.", BOTH),
    "one italic": ("Use a b c d e f g.", "Use *a b c* d e f g.", "Use a *b c d e* f g.", BOTH),
    "a comment of two lines": ("Go <!-- a b/c d --> on.", "Go <!-- x b/c d --> on.", "Go <!-- a b/c y --> on.", BOTH),
    "two sentences apart": (
        "A b c. D e f. G h i.",
        "A b c. Mine. D e f. G h i.",
        "A b c. D e f. X y z.",
        "A b c. Mine. D e f. X y z.",
    ),
    "two sentences before": (
        "A b c. D e f. G h i.",
        "A b c. D e f. Mine. G h i.",
        "X y z. D e f. G h i.",
        "X y z. D e f. Mine. G h i.",
    ),
    "the sentence before ours": ("A b c. D e f. G h i.", "A b c. D e f. Mine. G h i.", "A b c. X y f. G h i.", BOTH),
    "the sentence after ours": ("A b c. D e f.", "A b c. Mine. D e f.", "A b c. D y z.", BOTH),
    "the line after our sentence": ("A b c./D e f.", "A b c. Mine./D e f.", "A b c./X y z.", "A b c. Mine./X y z."),
    "the line before our sentence": ("A b c./D e f.", "A b c./Mine. D e f.", "X y z./D e f.", "X y z./Mine. D e f."),
    "a word of another sentence": (
        "A b c d. E f g h.",
        "A b c h. E f g h.",
        "X b c d. E f g h h.",
        "X b c h. E f g h h.",
    ),
    "a label of its own": (
        "- Staging. Drop it all./- Live. Drop it all now./End.",
        "- Staging. Drop it, ha./- Live. Drop it all now./End.",
        "- Live. Drop it all./End.",
        MOVED,
    ),
    "one of two like lines": (
        "- Aa. B c d. Go./Z./- Ee. B c d. Run.",
        "- Aa. B c d. Stop./Z./- Ee. B c d. Run.",
        "- Ff. B c d. Go./Z./- Ee. B c d. Run.",
        BOTH,
    ),
    "a distant likeness": (
        "A b c d e f.//A b c x y z.",
        "Q b c d e f.//A b c x y z.",
        "A b c d e r.//A b c x y z.",
        "Q b c d e r.//A b c x y z.",
    ),
    "into a sentence that it had": (
        "A b c d.//A b x y z w.//A b y z.",
        "Q b c d.//A b x y z w.//A b y z.",
        "A b y z.//A b x y z w.//A b y z.",
        BOTH,
    ),
    "one of twins apart": ("A b c d.//Z.//A b c d.", "Q b c d.//Z.//A b c d.", "A b c x.//Z.//A b c x.", BOTH),
    "too few words stay": ("Go and get hot tea.", "Run and get hot tea.", "Go and buy some jam.", BOTH),
    "too few of ours stay": ("Go and get hot tea.", "Go and buy some jam.", "Run and get hot tea.", BOTH),
    "a rewritten line with our sentence": (
        "Go on. A b c d.",
        "Run on. A b c d.",
        "Go on. W x y z.",
        "Run on. W x y z.",
    ),
    "a word that both add": ("Go and get the tea.", "Please Go and get the tea.", "Go and get the tea please.", BOTH),
    "a word that it had": (
        "Go and get the tea.",
        "The Go and get the tea.",
        "Go and get the tea the.",
        "The Go and get the tea the.",
    ),
    "reordered": ("A b c d e f g h.", "A b c d e f g x.", "C d A b e f g h.", BOTH),
    "a common word moves": ("A b a d e f g h.", "A b a d e f g x.", "b a d a e f g h.", "b a d a e f g x."),
    "a clause that repeats": (
        "On a, wipe it now; on b, wipe it now.",
        "On a, wipe all now; on b, wipe it now.",
        "On a, wipe it now; on c, wipe it now.",
        BOTH,
    ),
    "a clause that they repeat": (
        "On a, wipe it now, b c d e.",
        "On a, wipe all now, b c d e.",
        "On a, wipe it now, b c d e wipe it now.",
        BOTH,
    ),
    "a word that repeats": (
        "Wipe it now or dry it later.",
        "Wipe all now or dry it later.",
        "Wipe it now or dry it soon.",
        "Wipe all now or dry it soon.",
    ),
    "twins side by side": ("Wipe it./Wipe it./End.", "Wipe all./Wipe it./End.", "Wipe it./Wipe it now./End.", BOTH),
    "twins in a line": ("Wipe it. Wipe it. End.", "Wipe all. Wipe it. End.", "Wipe it. Wipe it. Stop.", BOTH),
    "a twin that they add": ("Wipe it. End. Go on.", "Wipe all. End. Go on.", "Wipe it. End. Go on. Wipe it.", BOTH),
    "near-duplicates": (
        "On a wipe the old pot.//On b wipe the old pot.",
        "On a wipe the old cup.//On b wipe the old pot.",
        "On c wipe the old pot.//On b wipe the old pot.",
        BOTH,
    ),
    "split into two": ("A b c d e f.", "A b c d e x.", "Z b c d e f.//Z./Z.//A b c y.", BOTH),
    "joined from two": ("A b c d e f.//Z.//A b c z.", "A b c d e x.//Z.//A b c z.", "Y b c d e f.//Z.", BOTH),
    "renumbered": (
        "1. Boil it./2. Pour a cup.",
        "1. Boil it./2. Pour a mug.",
        "1. Fill./2. Boil it./3. Pour a cup.",
        "1. Fill./2. Boil it./3. Pour a mug.",
    ),
    "both add a bullet": (
        "- One./- Two./- Six.",
        "- One./- Mine./- Two now./- Six.",
        "- One./- Two./- Theirs./- Six.",
        BOTH,
    ),
    "cells": (
        "|A|B|/|-|-|/| one | two |/| six | ten |",
        "|A|B|/|-|-|/| one | x |/| six | ten |",
        "|A|B|/|-|-|/| one | two |/| y | ten |",
        "|A|B|/|-|-|/| one | x |/| y | ten |",
    ),
    "cells under another header": (
        "|A|B|/|-|-|/| one | two |/| six | ten |",
        "|B|A|/|-|-|/| one | x |/| six | ten |",
        "|A|B|/|-|-|/| one | two |/| y | ten |",
        BOTH,
    ),
    "a table and its caption": (
        "|A|/|-|/| one two |/Six ten.",
        "|A|/|-|/| one x |/Six ten.",
        "|A|/|-|/| one two |/Six y.",
        "|A|/|-|/| one x |/Six y.",
    ),
    "fenced code": ("```/a b c d/```", "```/x b c d/```", "```/a b c y/```", BOTH),
    "indented code": ("    a b c d", "    x b c d", "    a b c y", BOTH),
    "HTML": ("<div>/a b c d/<÷div>", "<div>/x b c d/<÷div>", "<div>/a b c y/<÷div>", BOTH),
    "prose between code": (
        "```/a/```/Nine two six ten./```/b/```",
        "```/a/```/X two six ten./```/b/```",
        "```/a/```/Nine two six y./```/b/```",
        "```/a/```/X two six y./```/b/```",
    ),
}


@pytest.mark.parametrize("case", PROSE)
def test_words_merge_only_in_prose_and_only_where_each_edit_has_one_place(case):
    *texts, expected = PROSE[case]
    expect(expected, *texts)


def test_words_do_not_merge_outside_markdown():
    *texts, expected = PROSE["words apart"]
    assert [outcome(*texts, path=path) for path in ("a.txt", "a.sh", "a.mdc")] == [BOTH, BOTH, lines(expected)]


MILK, CREAM = "Add the milk when cool.", "Add the cream when cool."
STAGING, LIVE = "- On staging, drop tables after a review.", "- On live, drop tables after a review."
MOVES = {
    "down": (f"{MILK}/{APART}", f"{CREAM}/{APART}", f"{APART}/{MILK}", f"{APART}/{CREAM}"),
    "up": (f"{APART}/{MILK}", f"{APART}/{CREAM}", f"{MILK}/{APART}", f"{CREAM}/{APART}"),
    "from further on": (
        f"Go on./{MILK}/{APART}",
        f"Go in./{CREAM}/{APART}",
        f"Go on./{APART}/{MILK}",
        f"Go in./{APART}/{CREAM}",
    ),
    "into a comment": ("A b.//C d.//E f.", "<!--/A b.//C d./-->//E f.", "A b.//Never.//C d.//E f.", MOVED),
    "out of a block of code": ("```/a/b/c/d/```", "```/a/b/x/c/d/```", "a/b/c/d", MOVED),
    "below a block of code": (
        "A b.//C d.//E f.",
        "```/A b./```//C d.//E f.",
        "A b.//C d.//E x.",
        "```/A b./```//C d.//E x.",
    ),
    "swapped columns": ("|a|b|/|-|-|/|s|s|/|t|t|", "|b|a|/|-|-|/|s|s|/|t|t|", "|a|b|/|-|-|/|s|s|/|t|t|/|y|2|", MOVED),
    "a renamed column": (
        "|a|b|/|-|-|/|s|s|",
        "|a|c|/|-|-|/|s|s|",
        "|a|b|/|-|-|/|s|s|/|y|2|",
        "|a|c|/|-|-|/|s|s|/|y|2|",
    ),
    "a step that we name": (
        "1. Fill./2. Boil.//Done.",
        "1. Fill./2. Boil.//Done. See Step 2.",
        "1. Fill./2. Wash./3. Boil.//Done.",
        MOVED,
    ),
    "a step that they name": (
        "1. Fill./2. Boil.//Done.",
        "1. Fill./2. Wash./3. Boil.//Done.",
        "1. Fill./2. Boil.//Done. See step 2.",
        MOVED,
    ),
    "a step that keeps its number": (
        "1. Fill./2. Boil.//Done.",
        "1. Fill./2. Boil.//See step 1.",
        "1. Pour./2. Wash./3. Boil.//Done.",
        "1. Pour./2. Wash./3. Boil.//See step 1.",
    ),
    "a step that was named before": (
        "1. Fill./2. Boil.//See step 2.",
        "1. Fill./2. Boil.//Read step 2.",
        "1. Fill./2. Wash./3. Boil.//See step 2.",
        "1. Fill./2. Wash./3. Boil.//Read step 2.",
    ),
    "into a list": (f"{MILK}/{APART}", f"{CREAM}/{APART}", f"{APART}/- Now. {MILK}", f"{APART}/- Now. {CREAM}"),
    "two edits": (
        f"{MILK}/{APART}",
        f"Stir the milk when hot./{APART}",
        f"{APART}/{MILK}",
        f"{APART}/Stir the milk when hot.",
    ),
    "two sentences": (
        f"{MILK}/{APART}/Wait./Wash your own cup.",
        f"{CREAM}/{APART}/Wait./Wash your own mug.",
        f"Boil it./Steep it./Wash your own cup./Serve it./{MILK}/Wait.",
        f"Boil it./Steep it./Wash your own mug./Serve it./{CREAM}/Wait.",
    ),
    "with a sentence between": (
        f"{MILK} Wait./{APART}",
        f"{MILK} Look. Wait./{APART}",
        f"{APART}/{MILK} Wait.",
        f"{APART}/{MILK} Look. Wait.",
    ),
    "with a last sentence": (f"{MILK}/{APART}", f"{MILK} Look./{APART}", f"{APART}/{MILK}", f"{APART}/{MILK} Look."),
    "apart from its neighbour": (
        f"{MILK} Wait./{APART}",
        f"{MILK} Look. Wait./{APART}",
        f"{APART}/Wait. {MILK}",
        MOVED,
    ),
    "reworded": (f"{MILK}/{APART}", f"{CREAM}/{APART}", f"{APART}/Add the milk when cold.", MOVED),
    "copied": (f"{MILK}/{APART}", f"{CREAM}/{APART}", f"{APART}/{MILK} {MILK}", MOVED),
    "inside a longer one too": (
        f"{MILK}/{APART}",
        f"{CREAM}/{APART}",
        f"{APART}/{MILK} A b c d e f g h i j: {MILK}",
        MOVED,
    ),
    "into code": (f"{MILK}/{APART}", f"{CREAM}/{APART}", f"{APART}/```/{MILK}/```", MOVED),
    "a twin stays": (f"{MILK}/{APART}/{MILK}", f"{CREAM}/{APART}/{MILK}", f"{APART}/{MILK}", MOVED),
    "a sibling is reworded": (
        f"{STAGING}/- Log./{LIVE}",
        f"{STAGING.replace('after', 'before')}/- Log./{LIVE}",
        f"- Log./{LIVE.replace('drop', 'cut')}",
        MOVED,
    ),
    "a sibling becomes it": (
        f"{MILK}/{APART}/Add the milk when hot.",
        f"{CREAM}/{APART}/Add the milk when hot.",
        f"{APART}/{MILK}",
        MOVED,
    ),
    "a line that we deleted": (f"{MILK}/{APART}", APART, f"{APART}/{MILK}", MOVED),
    "a line that they deleted": (f"{MILK}/{APART}", f"{APART}/{MILK}", APART, MOVED),
    "a line that we deleted, reworded": (f"{MILK}/{APART}", APART, f"{APART}/{CREAM}", MOVED),
    "a line that they deleted, reworded": (f"{MILK}/{APART}", f"{APART}/{CREAM}", APART, MOVED),
    "both reworded it alike": (
        f"{MILK}/{APART}",
        f"{CREAM}/{APART}",
        f"{CREAM}/{APART}/Add the jam when cool.",
        f"{CREAM}/{APART}/Add the jam when cool.",
    ),
    "one of two twins that we deleted": (
        f"{MILK}/{APART}/{MILK}/Wait./Go.",
        f"{APART}/{MILK}/Wait./Go.",
        f"{MILK}/{APART}/{MILK}/Wait./Run.",
        f"{APART}/{MILK}/Wait./Run.",
    ),
    "by both": (
        f"{APART}/{MILK}/Wait./Go./Run.",
        f"{MILK}/{APART}/Wait./Go./Run.",
        f"{APART}/Wait./Go./Run./{MILK}",
        BROKEN,
    ),
    "swapped sections": (
        "# A//Wipe it.//Go./Run.//# B//Wipe it.//Go./Run.",
        "# A//Wipe all.//Go./Run.//# B//Wipe it.//Go./Run.",
        "# B//Wipe it.//Go./Run.//# A//Wipe it.//Go./Run.",
        MOVED,
    ),
    "sections that we swapped": (
        "# A//Wipe it.//Go./Run.//# B//Wipe it.//Go./Run.",
        "# B//Wipe it.//Go./Run.//# A//Wipe it.//Go./Run.",
        "# A//Wipe all.//Go./Run.//# B//Wipe it.//Go./Run.",
        MOVED,
    ),
    "a renamed section": ("# A//Wipe it.", "# A//Wipe all.", "# B//Wipe it.", "# B//Wipe all."),
    "a line that moves within its section": (
        f"# A/{MILK}/{APART}/Wait./Go.",
        f"# A/{MILK}/{APART}/Wait./Run.",
        f"# A/{APART}/{MILK}/Wait./Go.",
        f"# A/{APART}/{MILK}/Wait./Run.",
    ),
}


@pytest.mark.parametrize("case", MOVES)
def test_an_edit_follows_only_a_sentence_that_moved_unchanged_and_stands_once(case):
    *texts, expected = MOVES[case]
    expect(expected, *texts)


def test_an_edit_does_not_end_up_under_another_key_or_in_another_function():
    old = "a:/  x: 1/  y: 1/  z: 1/b:/  x: 1/  y: 1/  z: 1"
    swapped = old.replace("a:", "c:").replace("b:", "a:").replace("c:", "b:")
    assert outcome(old, old.replace("y: 1", "y: 2", 1), swapped, path="a.yaml") is MOVED
    old, swapped = "# a/x/y: 1/z/# b/x/y: 1/z", "# b/x/y: 1/z/# a/x/y: 1/z"
    assert outcome(old, old.replace("1", "2", 1), swapped, path="a.txt") == lines(swapped.replace("1", "2", 1))


@pytest.mark.parametrize("swap", [False, True], ids=["by upstream", "by the port"])
@pytest.mark.parametrize(
    ("path", "old", "edited", "rearranged"),
    [
        ("a.yaml", "a:/  x: 1/  y: 1", "a:/  x: 1/  y: 1/  z: 1", "a:/  x: 1/b:/  y: 1"),
        ("a.toml", "[a]/x = 1/y = 1", "[a]/x = 1/y = 1/z = 1", "[a]/x = 1/[b]/y = 1"),
        ("a.md", "```/a:/  x/  y/```", "```/a:/  x/  y/  z/```", "```/a:/  x/b:/  y/```"),
        ("a.md", "---/a: >/  x/  y/---", "---/a: >/  x/  y/  z/---", "---/a: >/  x/b: >/  y/---"),
        ("a.py", "a()/b()/c()/d()", "a()/b()/x()/c()/d()", "'''/a()/b()/c()/d()/'''"),
        ("a.sh", "a/b/c/d", "a/b/x/c/d", ": <<END/a/b/c/d/END"),
        ("a.ts", "a();/b();/c();/d();", "a();/b();/x();/c();/d();", "÷*/a();/b();/c();/d();/*÷"),
    ],
)
def test_a_new_line_does_not_end_up_in_a_comment_or_under_a_new_key(path, old, edited, rearranged, swap):
    assert outcome(old, *[edited, rearranged][:: -1 if swap else 1], path=path) is MOVED


def test_an_edit_stays_under_a_key_that_is_renamed():
    assert outcome("a:/  x: 1/  y: 1", "a:/  x: 1/  y: 2", "b:/  x: 1/  y: 1", path="a.yaml") == lines(
        "b:/  x: 1/  y: 2"
    )


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        (f"# A//Go. {MILK.replace('cool', 'hot')}/{APART}//# B", BOTH),
        (f"# A//Go./{APART}//# B//{MILK}", MOVED),
        (f"# A//# C//Go. {MILK}/{APART}//# B", MOVED),
        (f"# A//Run. {MILK}/{APART}//# B", None),
        (f"# A//Go./{APART}/{MILK}//# B", None),
        (f"# C//Go. {MILK}/{APART}//# B", None),
    ],
    ids=["reworded", "in another section", "under a new heading", "beside new words", "moved", "a renamed heading"],
)
def test_a_policy_holds_only_for_its_sentence_in_its_section(theirs, cause):
    old, expected = f"# A//Go. {MILK}/{APART}//# B", theirs.replace("milk", "cream")
    expect(expected, old, old.replace("milk", "cream"), theirs)
    expect(cause or expected, old, old.replace("milk", "cream"), theirs, policy=True)


def test_no_move_is_followed_in_a_file_that_has_a_conflict():
    result = merged(f"{MILK}/{APART}/Wait./One.", f"{CREAM}/{APART}/Wait./Two.", f"{APART}/{MILK}/Wait./Six.")
    assert result.text(take_theirs) == lines(f"{APART}/{MILK}/Wait./Six.")
    assert result.text() == lines(f"{CREAM}/{APART}/Wait./Two.")


def test_an_edit_of_deleted_text_is_retired_only_if_it_may_be():
    texts = f"Go./{MILK}/{APART}", f"Go on now./{CREAM}/{APART}", f"Go./{APART}"
    result = merged(*texts)
    ((fate, in_base, in_ours),) = result.hunks[0].retired
    assert (fate, result.base[slice(*in_base)], result.ours[slice(*in_ours)]) == (
        Outcome.DELETED,
        f"{MILK}\n",
        f"{CREAM}\n",
    )
    expect(f"Go on now./{APART}", *texts)
    expect(DELETED, *texts, may_retire=False)
    asked, policies = [], []
    merge("a.md", *map(lines, texts), EditRules(asked.append, policies.append))
    assert (asked, in_ours in policies, None in policies) == ([in_ours], True, False)


def test_a_sentence_of_our_own_does_not_go_with_the_text_around_it():
    expect(DELETED, f"Go. {MILK} Wait./{APART}", f"Go. {MILK} Look. Wait./{APART}", APART)
    expect(DELETED, f"Go./{MILK}/Wait./{APART}", f"Go./{MILK}/Look./Wait./{APART}", APART)


@pytest.mark.parametrize("moved", [MILK, CREAM], ids=["unchanged", "reworded"])
def test_a_sentence_that_we_moved_does_not_go_with_the_one_that_it_replaced(moved):
    expect(DELETED, f"{MILK}/{APART}/Wait./End.", f"{APART}/{moved}/End.", f"{MILK}/{APART}/End.")


def test_past_a_limit_of_edits_words_do_not_merge(monkeypatch):
    *texts, expected = PROSE["words apart"]
    monkeypatch.setattr(limits, "WORD_MERGE_EDITS", 2)
    assert outcome(*texts) == lines(expected)
    monkeypatch.setattr(limits, "WORD_MERGE_EDITS", 1)
    assert outcome(*texts) is BOTH


@pytest.mark.parametrize("swap", [False, True])
def test_past_a_limit_of_comparisons_all_changes_are_one_conflict(monkeypatch, swap):
    sides = [f"{APART}/One./Two./Six.", f"Go./{APART}/One."][:: -1 if swap else 1]
    texts = f"Go./{APART}/One./Two./Six./End.", sides[0] + "/New./Last.", sides[1] + "/New./Last."
    monkeypatch.setattr(limits, "COMPARED_CHARACTERS", 0)
    result = merged(*texts)
    assert [hunk.fault for hunk in result.hunks] == ["has too many changes to tell which sentence is which"]
    assert [result.text(), result.text(take_theirs)] == list(map(lines, texts[1:]))


def test_deleted_code_is_always_a_conflict():
    assert outcome("a/b/c", "a/x/c", "a/c", path="a.sh") is DELETED


@pytest.mark.parametrize(("tail", "made"), [("", f"{CREAM}\n"), (" Wait.", "cream")], ids=["the line", "the word"])
def test_an_edit_that_upstream_has_made_is_retired(tail, made):
    result = merged(f"Go.//{MILK}", f"Go on.//{CREAM}", f"Go.//{CREAM}{tail}", may_retire=False)
    ((fate, in_base, in_ours),) = result.hunks[1].retired
    assert (fate, result.base[slice(*in_base)], result.ours[slice(*in_ours)]) == (
        Outcome.MADE,
        made.replace("cream", "milk"),
        made,
    )
    assert result.text() == lines(f"Go on.//{CREAM}{tail}")


KEYS = {
    "neighbours": ("a: 1/b: 1", "a: 2/b: 1", "a: 1/b: 3", "a: 2/b: 3"),
    "words of one value": ("a: b c d e", "a: x c d e", "a: b c d y", BOTH),
    "new keys": ("a: 1/b: 1", "a: 1/x: 2/z: 2/b: 1", "a: 1/y: 3/b: 1", "a: 1/x: 2/z: 2/y: 3/b: 1"),
    "a new key after an edited one": ("a: 1/b: 1", "a: 2/x: 2/b: 1", "a: 1/b: 3", "a: 2/x: 2/b: 3"),
    "the same new key": ("a: 1", "a: 1/x: 2", "a: 3/x: 2", "a: 3/x: 2"),
    "one new key, two values": ("a: 1", "a: 1/x: 2", "a: 1/x: 3", BOTH),
    "we remove": ("a: 1/b: 1", "b: 1", "a: 1/b: 3", "b: 3"),
    "they remove": ("a: 1/b: 1", "a: 1/b: 2", "b: 1", "b: 2"),
    "removed and changed": ("a: 1/b: 1", "b: 1", "a: 3/b: 1", BOTH),
    "whole lists": ("a:/- 1/b:/  c: 1", "a:/- 1/b: 2", "x:/- 3/b:/  c: 1", "x:/- 3/b: 2"),
    "a part of a key": ("a: 1/b:/  c: 1", "a: 2/b:/  c: 1", "a: 1/x:/  c: 1", BOTH),
    "items of a list": ("a:/- 1/- 2", "a:/- 3/- 2", "a:/- 1/- 4", BOTH),
    "our order": ("a: 1/b: 1/c: 1", "c: 2/b: 2/a: 2", "x: 1/a: 1/b: 1/c: 1", BOTH),
    "a key twice": ("a: 1/b: 1", "x: 2/a: 1/b: 1", "a: 1/b: 1/x: 3", BROKEN),
    "a key twice on one side": ("a: 1/b: 1", "a: 2/a: 4/b: 1", "a: 1/b: 3", BOTH),
}


@pytest.mark.parametrize("case", KEYS)
def test_frontmatter_merges_by_whole_keys(case):
    *texts, expected = (it if isinstance(it, ConflictCause) else f"---/{it}/---/Body." for it in KEYS[case])
    expect(expected, *texts)


def test_lines_that_look_like_keys_are_prose_outside_the_frontmatter():
    header = "---/a: 1/---//"
    expect(f"{header}note: x c d y", f"{header}note: b c d e", f"{header}note: x c d e", f"{header}note: b c d y")


def test_a_fault_makes_one_conflict_of_the_changes_that_cause_it_and_of_no_others():
    old = "a: 1/b: 1/c: 1/d: 1/e: 1/f: 1/g: 1"
    ours, theirs = (
        old.replace("c: 1", "x: 2").replace("g: 1", "g: 2"),
        old.replace("e: 1", "x: 3").replace("a: 1", "a: 3"),
    )
    result = merged(old, ours, theirs, path="a.yaml")
    text, numbers = with_markers(result, "new")
    assert text == lines("a: 3/b: 1/<<<<<<< the port/x: 2/d: 1/e: 1/=======/c: 1/d: 1/x: 3/>>>>>>> new/f: 1/g: 2")
    ((cause, fault, base),) = [(it.conflict, it.fault, result.base[slice(*it.base)]) for it in result.conflicts()]
    assert (cause, fault, base, numbers) == (BROKEN, "has x twice", lines("c: 1/d: 1/e: 1"), [range(3, 12)])
    assert with_our_side(text) == lines("a: 3/b: 1/x: 2/d: 1/e: 1/f: 1/g: 2")


@pytest.mark.parametrize("swap", [False, True])
def test_a_conflict_grows_until_either_side_of_it_is_sound(swap):
    sides = ["a: 2/b: 1/x: 2", "x: 3/b: 1/c: 1"][:: -1 if swap else 1]
    result = merged("a: 1/b: 1/c: 1", *sides, path="a.yaml")
    assert [result.text(), result.text(take_theirs)] == [lines(side) for side in sides]


def test_a_fault_that_a_side_had_is_no_conflict():
    old, twice = "a: 1/b: 1/c: 1", "a: 1/a: 2/b: 1/c: 1"
    for sides in ((twice, old.replace("c: 1", "c: 3")), (old.replace("c: 1", "c: 3"), twice)):
        assert outcome(old, *sides, path="a.yaml") == lines("a: 1/a: 2/b: 1/c: 3")


@pytest.mark.parametrize(
    ("path", "line", "fault"),
    [
        ("a.md", "Warm the cups.", 'has "Warm the cups." twice'),
        ("a.md", "Warm up.", None),
        ("a.sh", "warm the cups", None),
    ],
)
def test_a_sentence_that_both_add_to_a_document_stands_once(path, line, fault):
    result = merged(APART, f"{line}/{APART}", f"{APART}/{line}", path=path)
    assert [hunk.fault for hunk in result.conflicts()] == ([fault] if fault else [])


def test_a_sentence_that_a_side_has_twice_may_stand_more_often():
    line = "Warm the cups."
    for sides in ((f"{line}/{line}/{APART}", f"{APART}/{line}"), (f"{line}/{APART}", f"{APART}/{line}/{line}")):
        assert outcome(APART, *sides).count(line) == 3


@pytest.mark.parametrize(
    ("guarded", "expected"),
    [((9, 18), RULE), ((9, 9), RULE), ((18, 18), RULE), ((0, 8), None), ((19, 28), None)],
    ids=["the line", "its start", "its end", "the line before", "the line after"],
)
def test_a_change_of_guarded_text_is_a_conflict(guarded, expected):
    theirs = APART.replace("Steep", "Leave")
    assert outcome(APART, APART, theirs, guarded=[guarded]) == (expected or lines(theirs))
    assert outcome(APART, theirs, APART, guarded=[guarded]) == lines(theirs)


def test_a_conflict_over_guarded_text_is_sound_on_both_sides():
    result = merged("a: 1/b: 1/c: 1", "a: 1/b: 1/c: 1", "x: 1/b: 1/a: 2", path="a.yaml", guarded=[(0, 4)])
    assert result.text() == lines("a: 1/b: 1/c: 1")


def test_markers_stand_on_lines_of_their_own_and_are_numbered():
    text, numbers = with_markers(merge("a.sh", "a\nb\nc\nd\ne", "b\nc\nd\nx", "y\nb\nz\nz\nd\nw", EditRules()), "new")
    first, last = "<<<<<<< the port/=======/y/>>>>>>> new", "<<<<<<< the port/x/=======/w/>>>>>>> new"
    assert (text, numbers) == (lines(f"{first}/b/z/z/d/{last}"), [range(1, 5), range(9, 14)])


@pytest.mark.parametrize(
    ("texts", "insisting", "yielding"),
    [
        (("a b c", "a x c", "a b y"), "a x y", "a x y"),
        (("a b c", "a x c", "a y c"), "a x c", "a y c"),
        (("a/b c/d", "a/b x/d", "a/d"), "a/b x/d", "a/d"),
        (("a/b", "a/x/b", "a/y b"), "a/x/y b", "a/x/y b"),
        (("a/b", "a/y b", "a/x/b"), "a/x/y b", "a/x/y b"),
        (("a/b", "a/x/b", "a/y/b"), "a/x/b", "a/y/b"),
        (("a b", "a x b", "a y b"), "a x b", "a y b"),
        (("a/b/c", "a/x/b/c", "a/c"), "a/x/c", "a/x/c"),
    ],
)
def test_a_first_try_at_a_deltas_words_insists_or_yields(texts, insisting, yielding):
    texts = list(map(lines, texts))
    assert (carry_edits(*texts), carry_edits(*texts, ())) == (lines(insisting), lines(yielding))


def test_two_sentences_that_leave_one_paragraph_each_take_their_edit():
    first, second, stays = "Add the milk last.", "Rinse every cup twice.", "Warm a pot."
    old = f"{first} {stays} {second}//{APART}/Go./Sit./Rest."
    new = f"{stays}//{APART}/Go./Sit./Rest./{first}/{second}"

    def edited(text):
        return text.replace("milk", "cream").replace("cup", "mug")

    expect(edited(new), old, edited(old), new)


def test_an_edit_does_not_vanish_when_its_sentence_moves_into_code():
    old = f"{MILK}//{APART}"
    expect(MOVED, old, old.replace(MILK, CREAM), f"{APART}//```//{MILK}//```")


@pytest.mark.parametrize("swap", [False, True], ids=["by upstream", "by the port"])
def test_one_side_past_the_limit_of_comparisons_is_enough_for_a_conflict(monkeypatch, swap):
    sides = [f"Go on./{APART}/Sit down.", f"Go./{APART}/Sit./Rest."][:: -1 if swap else 1]
    monkeypatch.setattr(limits, "COMPARED_CHARACTERS", 0)
    assert outcome(f"Go./{APART}/Sit.", *sides) is BROKEN


def test_a_section_that_both_sides_add_in_different_places_does_not_ship_twice():
    old = f"# Tea//{APART}"
    expect(BROKEN, old, f"# Tea//## Setup//Buy a pot.//{APART}", f"{old}//## Setup//Find some cups.")


@pytest.mark.parametrize("swap", [False, True])
def test_a_number_from_one_side_does_not_get_its_unit_from_the_other(swap):
    old = "The limit is 5 whole minutes for each run."
    sides = [old.replace("5", "9"), old.replace("minutes", "seconds")]
    expect(BOTH, old, *sides[:: -1 if swap else 1])
    expect(sides[0].replace("run", "job"), old, sides[0], old.replace("run", "job"))


@pytest.mark.parametrize(("was", "now"), [("three", "four"), ("3", "4")])
@pytest.mark.parametrize("theirs", ["- Ask./- Boil./- Steep./- Pour.", "- Boil./- Ask./- Steep./- Pour."])
def test_a_list_that_both_sides_lengthen_does_not_ship_under_a_wrong_count(was, now, theirs):
    old = f"Take {was} steps:/- Boil./- Steep./- Pour."
    expect(BROKEN, old, old.replace(was, now) + "/- Rinse.", f"Take {now} steps:/{theirs}")
