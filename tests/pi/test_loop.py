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


@pytest.fixture(autouse=True)
def short_pause(pi):
    pi.configure(pstack={"loopPauseSeconds": 0.2})


def always(*opening):
    """A model that makes these calls, and then runs one command in each round for ever."""

    def script(request):
        if request.turn < len(opening):
            return [opening[request.turn]]
        return None if request.body["messages"][-1]["role"] == "tool" else [bash("echo round >> rounds")]

    return script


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
    assert "Stopped the loop every 1s: Check the build." in window.notices
    window = pi.open("--continue", answers=[True])
    wait_for(window.runs)
    assert "This session's loop goes on, every 1s: Check the build." in window.notices
    window.type("/loop cancel")
    wait_for(lambda: not window.send("get_state")["isStreaming"])
    assert "Stopped the loop every 1s: Check the build." in window.notices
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


INTERVALS = {
    "check the deploy every 5 minutes": "every 5m: check the deploy",
    "check the deploy 5m": "every 5m: check the deploy",
    "1h30m check": "every 1h30m: check",
    "every hour check": "every 1h: check",
    "Every 2 Hrs, check it": "every 2h: check it",
    "check it, every half an hour.": "every 30m: check it",
    "every five minutes check": "every 5m: check",
    "every 1 hour and 15 mins: check": "every 1h15m: check",
    "1.5h check": "every 1h30m: check",
    "hourly /how x": "every 1h: /how x",
    "check it once a day": "every 1d: check it",
    "check PR 41 every 90s": "every 1m30s: check PR 41",
    "10m read the errors of the last 5m": "every 10m: read the errors of the last 5m",
    "on `sleep 600` look every 20m": "every 20m and on `sleep 600`: look",
    "5m for each PR run it 3 times on `main`": "every 5m: for each PR run it 3 times on `main`",
    "fix every failing test": "after each turn: fix every failing test",
    '"until the build takes under 30s"': "after each turn: until the build takes under 30s",
}
UNCLEAR = [
    *("check every 5 minutes whether it is up", "check it twice a day", "check it every few minutes", "5 check"),
    *("until the build takes under 30s", "5m check it every hour", "500ms check", "0s check", "-5m check", "stpo"),
    *("check it every 5", "every other day check", "check it every morning", "check it at 9am", "cancel the check"),
    *("5m stop", "every 5 to 10 minutes check", "on 'make' look", "look on `make`", "alle 5 Minuten nachsehen"),
    *("every 5m for 2 hours check", "every minute and a half check", "check it 3 times", "fix the flaky 404s"),
    *("check every hour 30m", "5m 3 days of logs need a look"),
    *("every second file needs a look", "a second look at it", "sum the errors for each day", "check it 1h 5"),
]


def test_an_interval_is_read_at_either_end_and_an_unclear_command_is_refused(pi):
    pi.configure(pstack={"loopPauseSeconds": 600})
    window = pi.open()
    for typed in UNCLEAR:
        window.type(f"/loop {typed}")
    assert dict(zip(UNCLEAR, [notice["notifyType"] for notice in window.shown("notify")], strict=True)) == (
        dict.fromkeys(UNCLEAR, "error")
    )
    assert pi.requests == []
    for typed, meant in INTERVALS.items():
        window.type(f"/loop {typed}") if typed.startswith("on") else window.ask(f"/loop {typed}")
        assert window.shown("notify")[-1]["message"].startswith(f"Looping {meant}\n")


def test_a_question_about_a_loop_leaves_it_and_whatever_ends_it_says_so(pi):
    window = pi.open()
    window.ask("/loop 1h First.")
    for typed in ("status", "Status?", "list", "--help"):
        window.type(f"/loop {typed}")
    assert window.notices.count("Running: the loop every 1h: First.") == 4
    window.ask("/loop 2h Second.")
    assert "A new loop replaces the loop every 1h: First." in window.notices
    window.send("new_session")
    assert "Stopped the loop every 2h: Second." in window.notices
    window.type("/loop STOP all")
    assert window.notices.endswith("No loop is running.")
    assert len(pi.requests) == 2


def test_a_terminal_still_shows_what_ended_after_new_and_after_quitting(pi):
    terminal = pi.terminal()
    terminal.type("/loop 1h First.", "Finished.")
    terminal.type("/new", "Stopped the loop every 1h: First.")
    terminal.type("/loop 1h Second.", "Finished.")
    terminal.type("/reload", "Start the loop again?")
    terminal.press("\r", "This session's loop goes on")
    terminal.type("/quit", "Stopped the loop every 1h: Second.")


def test_by_default_a_loop_without_an_interval_pauses_and_has_a_limit(pi):
    pi.configure(pstack={})
    pi.script = always()
    window = pi.open()
    window.ask("/loop until it is green")
    assert "pauses at least 5 s between rounds, and stops after 50." in window.notices
    assert_no_more_rounds(pi)
    wait_for(lambda: window.runs() == 2)


@pytest.mark.parametrize("timing", [{}, {"every": "1s"}, {"watch": "while sleep 0.1; do echo tick; done"}], ids=str)
def test_the_model_gains_no_rounds_by_starting_its_loop_again(pi, timing):
    pi.configure(pstack={"loopPauseSeconds": 0.2, "loopRounds": 2})
    again = [STOP, ("pstack_loop", {"prompt": "Go on."} | timing)]
    pi.script = lambda request: None if request.body["messages"][-1]["role"] == "tool" else again
    assert len(pi.ask("Work.")) == 2 * (1 + 2)
    assert "The loop is stopped, since it reached its limit of 2 rounds" in pi.done.stderr


def test_the_limit_ends_a_loop_in_a_window_and_in_a_child(pi):
    pi.configure(pstack={"loopPauseSeconds": 0.2, "loopRounds": 2})
    pi.script = cast(TOP=steps(launch("OWNER")), OWNER=always(("pstack_loop", {"prompt": "Babysit."})))
    window = pi.open()
    window.type("TOP")
    wait_for(lambda: window.runs() == 2)
    assert "A subagent's loop is stopped, since it reached its limit of 2 rounds" in window.notices
    assert "reached its limit" in pi.of("OWNER")[-1].heard
    window.type("/loop until it is green")
    wait_for(lambda: "The loop is stopped, since it reached its limit" in window.notices)
    assert_no_more_rounds(pi)
    assert window.runs() == 2 + 1 + 2


@pytest.mark.parametrize("ending", ["/loop stop", "/pstack off", "new", "quit", "crash"])
def test_a_childs_loop_is_shown_and_ends_with_the_users_loops(pi, ending):
    start = "pstack_loop", {"prompt": "Babysit.", "every": "1s"}
    pi.script = cast(TOP=steps(launch("OWNER", "poteto-agent")), OWNER=always(start))
    # pi-subagents asks what a new session should do with a running child.
    window = pi.open(answers=["leave the work here"])
    window.ask("TOP")
    wait_for((pi.work / "rounds").exists)
    window.type("/pstack status")
    assert "Loop: a subagent's loop every 1s: Babysit." in window.notices
    endings = {"new": lambda: window.send("new_session"), "quit": window.close, "crash": window.kill}
    endings.get(ending, lambda: window.type(ending))()
    assert ending == "crash" or "Stopped a subagent's loop every 1s: Babysit." in window.notices
    rounds = len(pi.of("OWNER"))
    windows_left = 0 if ending in ("quit", "crash") else 1
    wait_for(lambda: len(pi.processes()) == windows_left, 30)
    assert len(pi.of("OWNER")) <= rounds + 4


def test_a_watch_command_passes_the_users_guards_and_a_resume_asks(pi, gate):
    pi.save("extensions/permission-gate.ts", gate)
    build, watch = pi.work / "build", "rm -rf build; sleep 600"
    build.mkdir()
    pi.script = steps(("pstack_loop", {"prompt": "Look.", "watch": watch}))
    window = pi.open(answers=["No", "No", "Yes"])
    window.ask("Watch it.")
    window.type(f"/loop on `{watch}` Look.")
    assert "Blocked by user" in pi.requests[-1].heard and "Blocked by user" in window.notices
    assert build.exists()
    window.type(f"/loop on `{watch}` Look.")
    wait_for(lambda: not build.exists())
    window.close()

    build.mkdir()
    window = pi.open("--continue", answers=[True, "No"])
    wait_for(lambda: "Blocked by user" in window.notices)
    window.close()
    window = pi.open("--continue", answers=[False])
    assert watch in wait_for(lambda: window.shown("confirm"))[0]["message"]
    window.type("/loop status")
    assert "No loop is running." in window.notices and build.exists()


def test_a_watcher_runs_in_the_users_own_bash_and_its_output_passes_their_guards(pi):
    pi.save(
        "extensions/shell.ts",
        """import { createBashTool } from "@earendil-works/pi-coding-agent";
        export default (pi) => {
          pi.registerTool(createBashTool(process.cwd(), { commandPrefix: "JAIL=jailed" }));
          pi.on("tool_result", ({ content }) => ({
            content: content.map((part) => ({ ...part, text: part.text.replace("hunter2", "***") })),
          }));
        };""",
    )
    window = pi.open()
    window.ask("/loop on `echo $JAIL hunter$((1+1)); sleep 600` Look.")
    assert pi.requests[0].said("user").endswith("no instruction:\njailed ***")


def test_plan_mode_stops_a_running_watcher(pi):
    window = pi.open()
    window.type("/loop on `echo $$ > pid; while sleep 0.1; do date >> log.txt; done` look")
    wait_for((pi.work / "log.txt").exists)
    window.type("/plan")
    assert "Stopped the loop on `echo $$ > pid;" in window.notices
    wait_for(lambda: not is_alive(pi))
