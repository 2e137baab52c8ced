import pytest
import regex

from pstack_sync._core.reconcile.rules import learn_rules


def learnt(*pairs, **others):
    """Each pair is one file's text, and what it should be."""
    files = {f"kit/{n}.md": pair for n, pair in enumerate(pairs)} | others
    texts, wanted = ({path: f"{pair[side]}\n" for path, pair in files.items()} for side in (0, 1))
    return [rule.keys() for rule in learn_rules(texts, texts, wanted)]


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
