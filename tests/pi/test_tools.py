"""The todo list, questions and pictures."""

import json
import re
from pathlib import Path

from tests.pi.session import wait_for
from tests.pi.standin import cast, launch, steps

QUESTION = {"prompt": "Which tea?", "options": ["Green", "Black", "Done"]}


def ask(*questions):
    return "AskQuestion", {"questions": list(questions)}


def test_the_todo_list_is_shown_and_keeps_a_skipped_step(pi):
    def update(number, status, **keys):
        return "pstack_todo", {"updates": [{"number": number, "status": status} | keys]}

    pi.script = steps(
        ("pstack_todo", {"items": [{"text": "Boil"}, {"text": "Warm the pot"}, {"text": "Pour"}]}),
        [update(1, "done"), update(2, "skipped"), update(4, "done")],
        update(2, "skipped", reason="It is warm"),
    )
    window = pi.open()
    window.ask("Make tea.")
    _, _, no_reason, no_step, last = pi.requests[-1].texts("tool")
    assert "Step 2 is skipped, so it needs a reason." in no_reason
    assert "There is no step 4" in no_step
    assert last.splitlines() == ["1. [x] Boil", "2. [-] Warm the pot (skipped: It is warm)", "3. [ ] Pour"]
    widgets = [event for event in window.shown("setWidget") if event["widgetKey"] == "pstack-todos"]
    assert widgets[-1]["widgetLines"] == last.splitlines()[1:]


def test_questions_take_one_pick_several_or_the_users_own_words(pi):
    several = QUESTION | {"options": ["Green", "Black", "White"], "allow_multiple": True}
    pi.script = steps(ask(QUESTION, several, QUESTION), ask(QUESTION, QUESTION))
    answers = ["Done", "Green", "White", "Black", "Green", "Done", "Something else", "Mint", None]
    pi.open(answers=answers).ask("Ask me.")
    answered, dismissed = pi.requests[-1].texts("tool")
    picks = [json.loads(answer) for answer in re.findall("Answer: (.*)", answered)]
    assert picks == [["Done"], ["Black", "White"], ["Mint"]]
    assert dismissed == "Which tea?\nDismissed with no answer."


def test_an_interrupt_closes_an_open_question(pi):
    pi.script = steps(ask(QUESTION))
    window = pi.open()
    window.type("Ask me.")
    wait_for(lambda: window.shown("select"))
    window.send("abort")
    assert not window.send("get_state")["isStreaming"]


def test_without_a_ui_a_question_returns_at_once(pi):
    pi.script = cast(TOP=steps([ask(QUESTION), launch("CHILD", wait=True)]), CHILD=steps(ask(QUESTION)))
    pi.ask("TOP")
    assert "Nobody was asked: this session has no picker. Ask in your reply" in pi.of("TOP")[-1].heard
    assert "Ask your parent with `contact_supervisor`" in pi.of("CHILD")[-1].heard


def test_a_picture_is_drawn_and_saved(pi):
    pi.script = steps(("pstack_image", {"prompt": "A teapot"}))
    assert "The user has no image model" in pi.ask("Draw.")[-1].heard

    pi.save("extensions/painter.js", Path(__file__).with_name("painter.js").read_text())
    wishes = [{"prompt": "A teapot"}, {"prompt": "Nothing"}, {"prompt": "A cup", "model": "x/y"}]
    pi.script = steps([("pstack_image", wish) for wish in wishes])
    drawn, failed, unknown = pi.ask("Draw.")[-1].texts("tool")
    picture = Path(re.search(r"Saved as (\S+\.png)", drawn)[1])
    assert picture.read_bytes().startswith(b"\x89PNG") and picture.is_relative_to(pi.agent_folder)
    assert "studio/brush made no picture: It draws only teapots." in failed
    assert "Use one of: studio/brush" in unknown
