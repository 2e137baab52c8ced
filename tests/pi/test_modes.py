"""Skills that stay on, and what outlasts compaction."""

import pytest

from tests.pi.standin import bash, steps

ON, OFF = "poteto-mode is on", "turned poteto-mode off"
TODOS = "pstack_todo", {"items": [{"text": "Boil", "status": "done"}, {"text": "Pour"}]}


def test_the_mode_lasts_across_turns_and_a_resume_until_it_is_turned_off(pi):
    assert [ON in request.system for request in pi.ask("Hello.", "/poteto-mode x", "And?")] == [False, True, True]
    back, plain = pi.ask("--continue", "I am back.", "/poteto-mode off", "Plainly now.")
    assert ON in back.system
    assert plain.system.rfind(OFF) > plain.system.rfind(ON)


@pytest.mark.parametrize(
    "header", ["mode: true\nreminder: >-\n  Be\n  brief.", '\r\nmetadata:\r\n  mode: "true"\r\n  reminder: Be brief.\r']
)
def test_a_users_skill_is_a_mode_if_it_says_so_and_any_other_when_asked(pi, header):
    pi.save("skills/my-mode/SKILL.md", f"---\nname: my-mode\ndescription: Mine.\n{header}\n---\nShort answers.\n")
    mine, once, asked, off = pi.ask("/my-mode x", "/how y", "/pstack mode tdd", "Go.", "/tdd off", "Go.")
    assert "my-mode is on" in mine.system and "Be brief." in mine.system
    assert "how is on" not in once.system
    assert asked.system.rfind("tdd is on") > asked.system.rfind("my-mode is on")
    assert "The user turned tdd off" in off.system


def test_the_mode_and_the_todos_survive_compaction_and_a_resume(pi):
    def script(request):
        if not request.tools:
            pi.tokens_used = 100
            return "A summary."
        if "A summary." in request.said("user"):
            return None
        pi.tokens_used = [100, 100_000, 101_000, 120_000][request.turn]
        return steps(TODOS, *[bash("seq 500")] * 3)(request)

    pi.configure(compaction={"keepRecentTokens": 50})
    pi.script = script
    window = pi.open()
    window.ask("/poteto-mode x")
    in_the_same_run = pi.requests[-1]
    kinds = [event.get("method") or event["type"] for event in window.events]
    assert window.notices.count("Pi compacts it at 111616") == 1
    assert kinds.index("notify") < kinds.index("compaction_start")
    window.close()

    for request in (in_the_same_run, *pi.ask("--continue", "I am back.")):
        assert "A summary." in request.said("user") and "Boil" not in request.said("tool")
        assert "1. [x] Boil\n2. [ ] Pour" in request.said("user")
        assert ON in request.system
    assert "Todos: 1 open of 2" in pi.tell("--continue", "/pstack status")


def test_tab_completes_a_playbooks_name(pi):
    terminal = pi.terminal()
    terminal.press("/poteto-mode bug-f", "/poteto-mode bug-f")
    terminal.press("\t", "/poteto-mode bug-fix")
    terminal.type("the export", "Finished.")
    assert pi.requests[0].said("user").endswith("bug-fix the export")
