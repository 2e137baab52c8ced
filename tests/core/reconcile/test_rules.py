import pytest
import regex

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._core.reconcile.rules import learn_rules


def learnt(*pairs, flagged=(), **others):
    """Each pair is one file's text, and what it should be."""
    files = {f"kit/{n}.md": pair for n, pair in enumerate(pairs)} | others
    texts, wanted = ({path: f"{pair[side]}\n" for path, pair in files.items()} for side in (0, 1))
    return [rule.keys() for rule in learn_rules(texts, wanted, flagged)]


def translated(text, rules):
    for rule in rules:
        text = regex.sub(rule["regex"], rule["with"], text)
    return text


@pytest.mark.parametrize(
    ("pairs", "later", "expected"),
    [
        (
            [("See ~/.cursor/a.", "See ~/.pi/a."), ("In .cursor/b now.", "In .pi/b now.")],
            "Move the cursor to .cursor/c.",
            "Move the cursor to .pi/c.",
        ),
        (
            [
                ("Read the **how** skill.", "Read `skill://how`."),
                ("Try the **why** skill now.", "Try `skill://why` now."),
            ],
            "Ask the **tea-pot** skill, not the **hot** pot.",
            "Ask `skill://tea-pot`, not the **hot** pot.",
        ),
        (
            [("a: 1\nhidden: true\nb: 2", "a: 1\nb: 2"), ("hidden: true\nc: 3", "c: 3")],
            "not hidden: true\nhidden: true\n",
            "not hidden: true\n",
        ),
        (
            [("Use c++ (v1.2) here.", "Use a\\1 (v1.3) here."), ("Or c++ (v1.2) there.", "Or a\\1 (v1.3) there.")],
            "Take v1.2, not v1x2 or v1.25.",
            "Take v1.3, not v1x2 or v1.25.",
        ),
        (
            [("Ask the house robot now.", "Ask the cook now."), ("A house robot pours.", "A cook pours.")],
            "The house\nrobot, a\n> house\n> robot, no house\n\nrobot.",
            "The cook, a\n> cook, no house\n\nrobot.",
        ),
        (
            [("Type /brew now.", "Type /skill:brew now."), ("Or /brew it.", "Or /skill:brew it.")],
            "~/brew, a/brew, /brew/x, https://example.invalid/?a=/brew `/brew`\n```\n/brew\n```\n(/brew)",
            "~/brew, a/brew, /brew/x, https://example.invalid/?a=/brew `/brew`\n```\n/brew\n```\n(/skill:brew)",
        ),
        (
            [("In `a/jars/b`.", "In `a/tins/b`."), ("Or `c/jars/d` too.", "Or `c/tins/d` too.")],
            "`e/jars/f` and https://example.invalid/jars/g\n~~~\nh/jars/i\n~~~\n",
            "`e/tins/f` and https://example.invalid/jars/g\n~~~\nh/jars/i\n~~~\n",
        ),
        (
            [("```\nrun Task\n```", "```\nrun Agent\n```"), ("One Task.", "One Agent.")],
            "```\nstop Task\n```\n`Task`",
            "```\nstop Agent\n```\n`Task`",
        ),
        (
            [("Il the\u0301 x.", "Il tea x."), ("Du the\u0301 y.", "Du tea y.")],
            "the\u0301 the\u0301\u0323 the",
            "tea the\u0301\u0323 the",
        ),
        (
            [("Set OLD_HOME first.", "Set NEW_HOME first."), ("Read $OLD_API_KEY.", "Read $NEW_API_KEY.")],
            "OLD_PATH, $OLD_X, OLD, GOLD_BAR, MY_OLD_HAT",
            "NEW_PATH, $NEW_X, OLD, GOLD_BAR, MY_OLD_HAT",
        ),
        (
            [("Use env.OLD_APP_HOME.", "Use env.MY_HOME."), ("Or get(OLD_APP_KEY).", "Or get(MY_KEY).")],
            "OLD_APP_X, env.OLD_APP_Y and OLD_Z",
            "MY_X, env.MY_Y and OLD_Z",
        ),
        (
            [("See jars/a.", "See shelf/jars/a."), ("In jars/b now.", "In shelf/jars/b now.")],
            "jars/c and shelf/jars/d",
            "shelf/jars/c and shelf/jars/d",
        ),
        (
            [("Type /loop now.", "Type /loop(all) now."), ("A /loop helps.", "A /loop(all) helps.")],
            "/loop, /loop(all)",
            "/loop(all), /loop(all)",
        ),
    ],
    ids=[
        "a folder",
        "a shape around a name",
        "a line",
        "characters of a regex",
        "a line wrap",
        "from prose",
        "from paths",
        "from a block",
        "combining marks",
        "a prefix",
        "a longer prefix",
        "words before the match",
        "words after the match",
    ],
)
def test_a_rule_translates_the_next_use_and_nothing_else(pairs, later, expected):
    assert translated(later, learnt(*pairs)) == expected


@pytest.mark.parametrize(
    "pairs",
    [
        [("One Task here. A Task there.", "One Agent here. A Agent there."), ("Other.", "Other.")],
        [("A Task.", "A Agent."), ("My Task.", "My Agent."), ("One Task.", "One Task.")],
        [("A Task.", "A Agent."), ("My Task.", "My Agent."), ("One Task.", "One job."), ("No Task.", "No chore.")],
        [("A cloud worker.", "A worker."), ("The cloud box.", "The box.")],
        [("A.\n## Start", "A.\nMy note.\n## Start"), ("B.\n## Start", "B.\nMy note.\n## Start")],
        [("Wait 300 seconds.", "Wait 600 seconds."), ("Or 300 seconds more.", "Or 600 seconds more.")],
        [("Wait 300 seconds.", "Wait many seconds."), ("Or 300 seconds more.", "Or many seconds more.")],
        [("Hot tea; now.", "Hot tea: now."), ("Cold tea; later.", "Cold tea: later.")],
        [("Ask three cooks.", "Ask four cooks."), ("Wait three days.", "Wait four days.")],
        [("Ask Three cooks.", "Ask 4 cooks."), ("The Three stay.", "The 4 stay.")],
        [("A two-step plan.", "A three-step plan."), ("My two-step way.", "My three-step way.")],
        [("The first cook.", "The second cook."), ("A first try.", "A second try.")],
        [("Ask the Cook.", "Ask the cook."), ("One Cook pours.", "One cook pours.")],
        [("Now fetch milk.", "Now bring milk."), ("Go fetch water.", "Go bring water."), ("A fetch.", "A fetch.")],
        [("Use the hot pan in there.", "Use a very cold and clean bowl there.")] * 2,
        [("A stove for tea.", "A pot for tea."), ("My stove for soup.", "My pot for soup."), ("A stove.", "A stove.")],
    ],
    ids=[
        "one file",
        "kept elsewhere",
        "as often other words",
        "a deleted word",
        "an added line",
        "a number",
        "a number in words",
        "punctuation",
        "a number word",
        "a number word for a number",
        "a number word in a compound",
        "an ordinal",
        "letter case",
        "a name after a plain word",
        "one sentence that two files repeat",
        "a particle as context",
    ],
)
def test_no_rule_is_learnt_from_weak_evidence(pairs):
    assert learnt(*pairs) == []


def test_a_rule_passes_over_a_rare_file_that_keeps_the_word_and_over_other_types():
    pairs = [(f"{word} Task.", f"{word} Agent.") for word in ("One", "My", "Your")]
    kept = {"kit/keeps.md": ("Task",) * 2, "kit/code.ts": ("class Task",) * 2}
    assert [rule["files"] for rule in learnt(*pairs, **kept)] == [["**/*.md", "!kit/keeps.md"]]


def test_a_rule_keeps_to_the_folders_that_agree():
    files = {f"kit/tea-{n}/a.md": (f"{n} Task.", f"{n} Agent.") for n in "xy"}
    files |= {f"kit/pot-{n}/a.md": (f"{n} Task.",) * 2 for n in "vw"}
    assert [rule["files"] for rule in learnt(**files)] == ["kit/tea-*/**/*.md"]


def test_a_rule_keeps_to_the_folder_that_its_new_words_name():
    files = {f"kit/tea/{n}.md": (f"{n} jars/{n}.", f"{n} skill://tea/jars/{n}.") for n in "xy"}
    assert [rule["files"] for rule in learnt(**files)] == ["kit/tea/**/*.md"]


def test_a_rule_passes_over_a_file_in_which_the_ports_own_words_match():
    pairs = [(f"{word} Task.", f"{word} Agent.") for word in ("One", "My", "Your")]
    own = {"kit/own.md": ("Hello.", "Hello. Upstream says Task.")}
    assert [rule["files"] for rule in learnt(*pairs, **own)] == [["**/*.md", "!kit/own.md"]]


def test_words_that_the_host_flags_need_less_evidence():
    pairs = [
        ("Use AskQuestion.", "Use a question in the chat."),
        ("AskQuestion helps.", "a question in the chat helps."),
    ]
    assert learnt(*pairs) == []
    rules = learnt(*pairs, flagged=built_in("generic").rules, **{"kit/keeps.md": ("AskQuestion",) * 2})
    assert translated("Try AskQuestion.", rules) == "Try a question in the chat."
