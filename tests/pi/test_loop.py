"""/loop, typed by the user and called by the model."""

import re
import time
from pathlib import Path

import pytest

from tests.pi.session import wait_for
from tests.pi.standin import bash, cast, launch, steps

STOP = "pstack_loop", {"stop": True}
# Like the PR watcher on a merge queue, it reports and does not exit.
WATCH = "echo $$ > pid; echo pending; until [ -e merged ]; do sleep 0.1; done; echo ADVANCE 41; sleep 600"


def is_alive(pi):
    status = Path(f"/proc/{(pi.work / 'pid').read_text().strip()}/status")
    return status.exists() and "zombie" not in status.read_text()


def assert_no_more_rounds(pi):
    rounds = len(pi.requests)
    time.sleep(1.5)
    assert len(pi.requests) == rounds


def test_an_interval_repeats_until_the_user_stops_it(pi):
    window = pi.open()
    window.type("/loop 1s Check the build.")
    wait_for(lambda: window.runs() >= 3)
    assert all("Check the build." in message for message in pi.requests[2].texts("user"))
    window.close()

    pi.requests.clear()
    window = pi.open("--continue")
    wait_for(window.runs)
    assert "This session's loop goes on, every 1s: Check the build." in window.notices
    window.type("/loop stop")
    wait_for(lambda: not window.send("get_state")["isStreaming"])
    assert_no_more_rounds(pi)


def test_a_line_from_a_watcher_that_keeps_running_wakes_the_model(pi):
    pi.script = steps(("pstack_loop", {"prompt": "Ship.", "watch": WATCH, "match": "ADVANCE"}), "Waiting.", STOP)
    window = pi.open()
    window.ask("Land the stack.")
    wait_for((pi.work / "pid").exists)
    assert_no_more_rounds(pi)
    (pi.work / "merged").touch()
    wait_for(lambda: window.runs() == 2)
    assert pi.requests[2].texts("user")[-1].endswith("no instruction:\nADVANCE 41")
    wait_for(lambda: not is_alive(pi))


def test_a_watcher_that_exits_is_rearmed_and_ends_with_pi(pi):
    window = pi.open()
    window.type("/loop on `echo $$ > pid; [ -e ran ] && echo again && sleep 600; touch ran; exit 3` Look.")
    wait_for(lambda: window.runs() == 2)
    assert [message.splitlines()[-1] for message in pi.requests[-1].texts("user")] == [
        "It exited with status 3.",
        "again",
    ]
    window.close()
    wait_for(lambda: not is_alive(pi))


def test_with_nothing_to_wait_for_it_restarts_a_model_that_ends_its_turn(pi):
    pi.script = steps(bash("true"), "Ended early.", "Ended early again.", STOP)
    assert len(pi.ask("/loop until the diff is zero")) == 5
    assert "until the diff is zero" in pi.requests[3].texts("user")[-1]


@pytest.mark.parametrize("wait", [False, True], ids=["async", "foreground"])
def test_a_child_can_hold_a_loop(pi, wait):
    owner = steps(
        ("pstack_loop", {"prompt": "Babysit.", "watch": "sleep 2; echo READY"}), "Waiting.", STOP, "It is green."
    )
    pi.script = cast(TOP=steps(launch("OWNER", "poteto-agent", wait)), OWNER=owner)
    pi.ask("TOP")
    assert "READY" in pi.of("OWNER")[2].said("user").replace("echo READY", "")
    assert "It is green." in pi.of("TOP")[-1].heard


@pytest.mark.parametrize("wait", [False, True], ids=["async", "foreground"])
def test_stopping_a_child_ends_its_loop(pi, wait):
    def stop(request):
        return "subagent", {"action": "stop", "id": re.search(r"\[(\S+)\]", request.heard)[1]}

    owner = steps(("pstack_loop", {"prompt": "Babysit.", "watch": WATCH, "match": "ADVANCE"}))
    pi.script = cast(TOP=steps(launch("OWNER", wait=wait), "Waiting.", *[] if wait else [stop]), OWNER=owner)
    window = pi.open()
    window.type("TOP")
    wait_for(lambda: len(pi.of("OWNER")) == 2 and (pi.work / "pid").exists())
    window.send("abort") if wait else window.ask("Stop it.")
    wait_for(lambda: not is_alive(pi))


def test_an_interrupt_stops_it_and_a_wrong_command_starts_none(pi):
    pi.script = steps(bash("touch started; sleep 600"))
    window = pi.open()
    for typed in ("/loop 5x Look.", "/loop 5m", "/loop", "/loop every 1 second Look."):
        window.type(typed)
    wait_for((pi.work / "started").exists)
    window.send("abort")
    wait_for(lambda: "The loop is stopped" in window.notices)
    assert all(said in window.notices for said in ("5x is no interval", "A loop needs a prompt", "No loop is running"))
    assert pi.requests[0].said("user") == "Look."
    assert_no_more_rounds(pi)
