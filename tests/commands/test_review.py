import os
import pty
import re
import select
import subprocess
import sys

import pytest

import pstack_sync
from tests.world import BREW, HOSTILE, RINSE, SCRIPT, Port, Repository, delta, tree_of

TEXTS = {
    "a": "Pour the milk slowly. Then wait.\n",
    "b": "Chill some milk overnight.\n\nWhisk cold milk twice.\n",
    "c": "Nothing to see here.\n",
}
A, B, C = (f"kit/skills/{name}.md" for name in TEXTS)
RULE = delta("replace", "**/*.md", id="milk", find="milk", with_="cream", reason="REVIEW: No milk (abc1234)")
WAIT = delta("replace", A, id="wait", find="Then wait.", with_="Then rest for ten long minutes.", reason="REVIEW: Calm")
SEE = delta("replace", C, id="see", find="see", with_="do", reason="REVIEW:  Calm")
WHISK = delta("replace", B, id="whisk", find="cold cream twice", with_="warm cream gently", reason="Ours.")


@pytest.fixture
def made(tmp_path):
    upstream = Repository(tmp_path / "upstream")
    upstream.commit({f"kit/skills/{name}.md": text for name, text in TEXTS.items()})
    port = Port(tmp_path / "port", upstream, host="none")
    port.declare(RULE, WAIT, SEE, WHISK)
    port.sync()
    port.calm = groups(port)[0]["id"]
    return port


def groups(port):
    return port.refuses(0, "review", "--list").json["groups"]


def decide(port, *words):
    """Decide, and see that a dry run foretells the changes and that the port verifies."""
    preview = port.refuses(0, "review", *words, "--dry-run").json
    ran = port.ok("review", *words)
    assert preview["changes"] == ran.json["changes"]
    port.sync("--locked")
    return ran


def reasons(port):
    return {it["id"]: it["reason"] for it in port.deltas()}


def test_the_list_has_each_rule_and_each_shared_reason_with_the_largest_effect_first(made):
    assert [(it["deltas"], it["reason"], it["rule"], it["effect"]) for it in groups(made)] == [
        (["wait", "see"], "REVIEW: Calm", False, 8),
        (["milk"], "REVIEW: No milk (abc1234)", True, 6),
    ]
    assert made.text("review").out == made.text("review", "--list").out


def test_a_group_shows_its_changed_words_in_their_sentences(made):
    assert made.text("review", made.calm).out.splitlines()[2:] == [
        "  skills/a.md",
        "    | Then [-wait-]{+rest for ten long minutes+}.",
        "  skills/c.md",
        "    | Nothing to [-see-]{+do+} here.",
    ]


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ((), {"reason": "Calm"}),
        (("--reason", "We: rest.", "--purpose", "policy"), {"reason": "We: rest.", "purpose": "policy"}),
    ],
)
def test_accepting_a_group_changes_only_its_reasons(made, options, keys):
    output = tree_of(made.out())
    assert [it["id"] for it in decide(made, made.calm, "--accept", *options).json["groups"]] == ["milk"]
    assert (made.deltas(), tree_of(made.out())) == ([RULE, WAIT | keys, SEE | keys, WHISK], output)


def test_a_group_keeps_its_id_when_one_of_its_deltas_is_accepted(made):
    decide(made, "wait", "--accept")
    assert {it["id"]: it["deltas"] for it in groups(made)} == {"milk": ["milk"], made.calm: ["see"]}


def test_a_rejected_rule_becomes_named_deltas_that_leave_new_text_alone_and_stay_named(made):
    output = tree_of(made.out())
    decide(made, "milk", "--reject")
    named = [it for it in made.deltas() if it["id"].startswith("rejected-milk")]
    assert (tree_of(made.out()), {it["reason"] for it in named}) == (output, {RULE["reason"]})
    assert not any(it["rule"] for it in groups(made))
    assert made.refuses(0, "tidy").json["changes"] == []
    made.upstream.commit({"kit/skills/d.md": "Buy milk.\n"})
    made.ok("update")
    assert made.out("skills/d.md").read_text() == "Buy milk.\n"


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "frontmatter", "files": "**/SKILL.md", "set": {"icon": "cup"}},
        {"kind": "chmod", "files": "**/*.sh", "executable": False},
        {"kind": "insert", "files": "**/*.md", "after": "description", "text": "x: y"},
        {"kind": "span", "files": "**/*.md", "heading": "Serve", "with": ""},
        {"kind": "replace", "files": "**", "regex": r"\n", "with": r"\r\n"},
    ],
    ids=lambda keys: keys["kind"],
)
def test_a_rule_of_any_kind_can_be_rejected(port, keys):
    port.declare({"id": "rule", "reason": "REVIEW: x", **keys})
    port.sync()
    output = tree_of(port.out())
    decide(port, "rule", "--reject", "--reason", "Only here.")
    assert (tree_of(port.out()), groups(port)) == (output, [])
    assert "*" not in str([it["files"] for it in port.deltas()])


def test_reverting_a_rule_ships_upstreams_words_and_keeps_the_edits_around_them(made):
    ran = decide(made, "milk", "--revert")
    assert made.out("skills/b.md").read_text() == "Chill some milk overnight.\n\nWhisk warm milk gently.\n"
    assert reasons(made) == {it["id"]: it["reason"] for it in (WAIT, SEE, WHISK)}
    assert "saved" in dict(ran.noticed)
    assert "No milk" in (made.root / ".pstack-sync/saved/1/deltas/10-test.yaml").read_text()


def test_reverting_a_group_leaves_the_other_deltas(made):
    decide(made, made.calm, "--revert")
    assert made.deltas() == [RULE, WHISK]
    assert made.out("skills/a.md").read_text() == "Pour the cream slowly. Then wait.\n"


def test_words_that_another_delta_edits_are_not_reverted_alone(made):
    made.declare(delta("replace", A, id="later", find="ten", with_="nine"), name="20-more")
    made.sync()
    assert "later edits words in kit/skills/a.md that" in made.refuses(2, "review", "wait", "--revert").err
    decide(made, "wait", "later", "--revert")
    assert made.out("skills/a.md").read_text() == "Pour the cream slowly. Then wait.\n"


def test_reverting_files_brings_back_upstreams_and_saves_the_ports_own(port):
    why = {"reason": "REVIEW: Files"}
    port.write("deltas/files/mine.md", "My brew.\n")
    port.write("out/skills/notes.md", "My notes.\n")
    port.declare(
        delta("exclude", f"kit/{RINSE}", **why),
        delta("override", f"kit/{BREW}", from_="files/mine.md", **why),
        delta("chmod", f"kit/{SCRIPT}", executable=False, **why),
        delta("add", path="skills/notes.md", **why),
    )
    port.sync()
    (group,) = groups(port)
    assert [it["path"] for it in group["changes"] if "(" in it["text"]] == [SCRIPT, "skills/notes.md", f"kit/{RINSE}"]
    decide(port, group["id"], "--revert")
    assert tree_of(port.out("skills")) == tree_of(port.root / "vendor/upstream/kit/skills")
    saved = tree_of(port.root / ".pstack-sync/saved/1")
    assert (saved["out/skills/notes.md"][0], saved["deltas/files/mine.md"][0]) == (b"My notes.\n", b"My brew.\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["mlik", "--accept"], "mlik is no unreviewed group and no delta."),
        (["milk", "wait", "--reject"], "wait is no rule"),
        (["--accept"], "--accept needs the id"),
        (["milk", "--accept", "--revert"], "only one of"),
        (["milk", "--reason", "x"], "go with --accept"),
        (["milk", "--accept", "--reason", " "], "--reason is empty"),
        (["milk", "--accept", "--reason", "REVIEW: x"], "starts with REVIEW:"),
        (["milk", "--accept", "--list"], "not both"),
    ],
)
def test_wrong_arguments_are_refused_with_their_cause(made, words, cause):
    assert cause in made.refuses(2, "review", *words).err


@pytest.mark.parametrize("action", ["--accept", "--reject", "--revert"])
def test_a_hand_edit_stops_a_decision_and_is_not_lost(made, action):
    made.append("skills/a.md")
    assert made.refuses(1, "review", "milk", action).found == [("edited", "skills/a.md")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_reason_that_is_stated_once_stays_so(made, newline):
    entries = [
        f"  - id: {name}\n    kind: replace\n    files: {C}\n    find: {name}\n    with: X{name}\n"
        for name in ("to", "see", "here")
    ]
    text = "deltas:\n" + "    reason: *why\n".join([*entries, ""]).replace("*why", "&why 'REVIEW: Calm'", 1)
    made.write("deltas/10-test.yaml", text.replace("\n", newline))
    made.sync()
    for words, reason in (
        (["to", "--revert"], "REVIEW: Calm"),
        ([made.calm, "--accept", "--reason", "Mine."], "Mine."),
    ):
        decide(made, *words)
        assert reasons(made) == {"see": reason, "here": reason}
        assert (made.root / "deltas/10-test.yaml").read_text().count(reason) == 1


def test_the_method_of_port_lists_and_decides(made):
    port = pstack_sync.Port(made.root)
    assert port.review().as_json() == made.ok("review", "--list").json
    assert [group.id for group in port.review(made.calm, accept=True, purpose="policy").groups] == ["milk"]
    assert port.review("milk", reject=True, reason="Here only.").groups == ()


class Terminal:
    """The real program on a pseudo-terminal."""

    def __init__(self, port, *words):
        self._side, theirs = pty.openpty()
        command = [sys.executable, "-m", "pstack_sync", "-C", port.root, "review", *words]
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
        os.close(theirs)

    def read(self):
        """Return the output up to the next prompt, or to the end."""
        data = b""
        while not data.endswith((b"? ", b"back): ")):
            assert select.select([self._side], [], [], 60)[0], data
            try:
                data += os.read(self._side, 4096)
            except OSError:  # the program has ended
                break
        return data.decode()

    def answer(self, keys):
        os.write(self._side, keys.encode())
        return self.read()

    def status(self):
        status = self.process.wait(60)
        os.close(self._side)
        return status


def test_in_a_terminal_the_walk_can_be_left_and_taken_up_again(made):
    terminal = Terminal(made)
    screen = terminal.read()
    assert "Then \x1b[31m[-wait-]\x1b[0m" in screen and "re[j]ect" not in screen
    assert "drop the edits" in terminal.answer("r\n")
    assert "re[j]ect" in terminal.answer("s\n")
    assert "Reason" in terminal.answer("w\n")
    assert "1 group to review" in terminal.answer("We have no milk.\n")
    assert (terminal.status(), reasons(made)["milk"], reasons(made)["wait"]) == (0, "We have no milk.", "REVIEW: Calm")
    terminal = Terminal(made)
    assert "No milk" not in terminal.read()
    assert "Nothing is left to review" in terminal.answer("policy\n")
    assert (terminal.status(), made.deltas()[1]) == (0, WAIT | {"reason": "Calm", "purpose": "policy"})


@pytest.mark.parametrize("leave", ["q\n", "\x04", None], ids=["quit", "end of input", "killed"])
def test_in_a_terminal_each_decision_is_written_at_once(made, leave):
    terminal = Terminal(made)
    terminal.read()
    terminal.answer("v\n")
    assert "rejected" not in terminal.answer("?\n")
    terminal.answer("j\n")
    terminal.answer(leave) if leave else terminal.process.kill()
    assert terminal.status() == (0 if leave else -9)
    made.sync("--locked")
    assert [(it["rule"], it["reason"]) for it in groups(made)] == [(False, RULE["reason"])]
    assert made.out("skills/a.md").read_text() == "Pour the cream slowly. Then wait.\n"


def test_in_a_terminal_long_and_hostile_text_stays_text(made):
    made.declare(WAIT | {"with": "Line.\n" * 30 + HOSTILE, "reason": f"REVIEW: {HOSTILE}"})
    made.sync()
    terminal = Terminal(made, "wait")
    first, rest = terminal.read(), terminal.answer("m\n")
    assert "more lines" in first and "planted" in rest
    assert "\x1b[31m" not in re.sub(r"\x1b\[31m\[-", "", first + rest)
    terminal.answer("a\n")
    assert (terminal.status(), groups(made)) == (0, [])
