"""The built-in rules, on labelled lines and on upstream's real text."""

from collections import Counter

import pytest

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._core.piisms import find_matches, scan_text
from tests.world import CORPUS, cli

LABELLED = CORPUS.parents[1] / "piisms.tsv"


def flagged(text):
    return [hit.rule.id for hit in find_matches(text, built_in("pi").rules)]


def test_every_labelled_line_is_judged_rightly():
    if not LABELLED.exists():
        pytest.skip("the labelled lines are not at ../shared/piisms.tsv")
    rows = [line.split("\t")[:2] for line in LABELLED.read_text().splitlines() if line.startswith(("flag\t", "pass\t"))]
    assert {label for label, _ in rows} == {"flag", "pass"}
    assert [text for label, text in rows if bool(flagged(text)) != (label == "flag")] == []


@pytest.mark.parametrize(
    "slug", ["claude-zephyr-9-2", "gpt-7.1-nova", "gemini-5-ultra-preview", "newcorp-2.0-xhigh-fast", "kimi-k9"]
)
def test_a_slug_that_nobody_has_seen_is_caught(slug):
    assert flagged(f"Default to {slug}.") == ["model-slug"]
    assert flagged(f"Default to some-provider/{slug}.") == []


@pytest.mark.parametrize(
    "text",
    [
        "after: page.endCursor ?? cursor",
        "a { cursor: pointer }",
        "A precursor, at the cursor location.",
        "readonly name: string;",
        "See /tmp/arena-1, /automate-me and loop-on-ci.",
        'import x from "@cursor-skill/tools";',
        "Read the task, then write it up.",
        "const CURSOR_SIZE = 2; // $CURSOR_API_KEY, $GEMINI_API_KEY and ${CURSOR_AUTOMATION_ID}",
        "Use as model input. There is no built-in PR tooling, and pot.update_state is ours.",
        "Keep general-purpose code apart from agent tools and each skill tool chain.",
        "The Claude Agent tool set is an API, like class TaskUpdate(Base).",
    ],
)
def test_a_look_alike_is_left_alone(text):
    assert flagged(text) == []


@pytest.mark.parametrize(
    "text, rule",
    [
        ("Fan out with the Agent tool.", "agent-tool"),
        ("Make three `Agent` calls.", "agent-tool"),
        ('Agent(subagent_type="x")', "agent-tool"),
        ("Dispatch a `spawn_agent` for each.", "agent-tool"),
        ("Open it with the **Skill** tool.", "skill-tool"),
        ("Call `activate_skill` first.", "skill-tool"),
        ("Subagent (general-purpose): dry the cups.", "agent-type"),
        ("Ask a general-purpose subagent.", "agent-type"),
        ("Set a timeout on the Bash tool.", "file-tool"),
        ("Change both with MultiEdit.", "file-tool"),
        ("Tick it off with `TaskUpdate`.", "host-tool"),
    ],
)
def test_other_hosts_words_are_wrong_on_pi_and_are_not_cursors(text, rule):
    assert flagged(text)[0] == rule
    assert rule not in [hit.rule.id for hit in find_matches(text, built_in("generic").rules)]


@pytest.mark.parametrize(
    "path, text, found",
    [
        ("a.md", '```python\nask(model="claude-opus-4-1")\n```', False),
        ("a.md", '- Step:\n\n  ~~~JSON title="x"\n  {"model": "gpt-5-mini"}\n  ~~~', False),
        ("a.mjs", 'const cheap = "claude-haiku-4-5";', False),
        ("a.py", '# one subagent\n\nask("gpt-5-mini")', False),
        ("a.md", "Review with claude-opus-4-1.", True),
        ("a.md", "```python\npass\n```\nReview with claude-opus-4-1.", True),
        ("a.md", "```\njudge: claude-opus-4-1\n```", True),
        ("a.md", "```yaml\nmodel: claude-opus-4-1\n```", True),
        ("a.md", '```js\nsubagent({\n  model: "claude-opus-4-1",\n})\n```', True),
        ("a.ts", 'pick("claude-opus-5-thinking-high")', True),
        ("a.ts", 'pick("composer-2")', True),
    ],
)
def test_a_vendors_model_in_a_program_is_an_example_and_elsewhere_an_instruction(path, text, found):
    assert [it.rule for it in scan_text(path, text, built_in("pi").rules, ()).findings] == ["model-slug"] * found


@pytest.mark.parametrize(
    ("text", "rule", "is_cursors"),
    [
        ("Ask for it with `SendToUser`.", "host-tool", True),
        ("Save it with update_state.", "host-tool", True),
        ("Open it with the run's built-in\nPR tool.", "host-tool", True),
        ("Pass them in `file_attachments`.", "launch-parameter", True),
        ('Start it with `fork_turns: "none"`.', "launch-parameter", True),
        ("Open the Agents Window.", "cursor-feature", True),
        ("Choose **Use as Mode**.", "cursor-feature", True),
        ("Send it to a Grok Bot.", "cursor-feature", True),
        ('sh "${CURSOR_PLUGIN_ROOT}/a.sh"', "cursor-variable", True),
        ("Print $CURSOR_VERSION.", "cursor-variable", True),
        ("process.env.CURSOR_PROJECT_DIR", "cursor-variable", True),
        ("请使用AskQuestion工具。", "question-tool", True),
        ("Cursorで開きます。", "product-name", True),
        ("使用Task工具。", "task-tool", True),
        ("ใช้subagent_typeก่อน", "subagent-type", True),
        ("Cursor에서 열기", "product-name", True),
        ('sh "${CLAUDE_SKILL_DIR}/a.sh"', "host-variable", False),
        ("Read $CLAUDE_CODE_REMOTE.", "host-variable", False),
        ("Look in `CODEX_HOME`.", "host-variable", False),
        ("cd $GEMINI_PROJECT_DIR", "host-variable", False),
        ('sh "${PLUGIN_ROOT}/a.sh"', "host-variable", False),
    ],
)
def test_newer_words_variables_and_words_among_unspaced_letters_are_found(text, rule, is_cursors):
    assert [it.rule for it in scan_text("a.md", text, built_in("pi").rules, ()).findings] == [rule]
    assert [it.rule for it in scan_text("a.md", text, built_in("generic").rules, ()).findings] == [rule] * is_cursors


def test_a_variable_or_a_function_that_a_script_defines_is_its_own():
    text = 'PLUGIN_ROOT="$(pwd)"\nCURSOR_UP=x\n\nupdate_state "$PLUGIN_ROOT" "$CURSOR_UP"\n'
    assert scan_text("a.sh", text, built_in("pi").rules, ()).findings == ()


def test_every_family_is_found_in_upstreams_text(corpus):
    found = Counter(it["rule"] for it in cli("check-piisms", corpus, "--format", "json").json["findings"])
    least = {"model-slug": 74, "cloud-agent": 15, "product-name": 24, "file-tool": 15, "readonly": 8, "task-tool": 18}
    least |= {"subagent-type": 18, "cursor-path": 30, "create-skill": 18, "agent-type": 12, "rule-file": 12}
    least |= {"transcripts": 10, "model-alias": 12, "question-tool": 8, "slash-command": 8, "background-flag": 3}
    assert {rule: found[rule] for rule in least if found[rule] < least[rule]} == {}
