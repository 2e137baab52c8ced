"""Calls of `subagent` as the extension corrects them, and how their results come back."""

import re

import pytest

from tests.pi.session import wait_for
from tests.pi.standin import bash, cast, launch, report, steps

CONFIG = "extensions/subagent/config.json"


def passing_on(request):
    return f"I heard: {request.heard}"


@pytest.mark.parametrize("wait", [False, True], ids=["async", "foreground"])
def test_a_report_comes_up_through_three_levels_and_a_fourth_is_refused(pi, wait):
    def relay(task):
        return steps(launch(task, "poteto-agent", wait), *[] if wait else ["I am waiting."], passing_on)

    third = steps(launch("FOURTH", wait=True), lambda request: f"{report('third')} {request.heard}")
    pi.script = cast(TOP=relay("FIRST"), FIRST=relay("SECOND"), SECOND=relay("THIRD"), THIRD=third)
    heard = pi.ask("--thinking", "low", "TOP")[-1].heard
    assert report("third") in heard
    assert "depth=3, max=3" in heard
    assert "/1024 used" in heard
    assert pi.of("THIRD")[0].runs_on == ("parent", "low")
    assert pi.of("FOURTH") == []


def test_the_users_own_limits_and_overrides_stand(pi):
    pi.save(CONFIG, {"maxSubagentDepth": 1})
    pi.environment["PI_SUBAGENT_MAX_SPAWNS_PER_RUN"] = "7"
    pi.configure(subagents={"maxThinking": "medium", "agentOverrides": {"pstack-reader": {"model": "standin/other"}}})
    top = steps(launch("FIRST", wait=True), launch("READER", "pstack-reader", wait=True))
    pi.script = cast(TOP=top, FIRST=steps(launch("SECOND", wait=True)))
    assert "1/7 used" in pi.ask("--thinking", "high", "TOP")[-1].heard
    assert pi.of("SECOND") == []
    assert pi.of("FIRST")[0].runs_on == ("parent", "medium")
    assert pi.of("READER")[0].runs_on[0] == "other"


def test_inherit_keeps_the_level_and_can_name_one_in_a_parallel_call_too(pi):
    models = {"SAME": "inherit", "LOWER": "inherit:low", "OTHER": "standin/other:minimal"}
    tasks = [{"agent": "pstack-reader", "task": task, "model": model} for task, model in models.items()]
    pi.script = cast(TOP=steps(("subagent", {"workflow": "parallel", "args": {"tasks": tasks}, "async": False})))
    pi.ask("--thinking", "high", "TOP")
    assert [pi.of(task)[0].runs_on for task in models] == [("parent", "high"), ("parent", "low"), ("other", "minimal")]


@pytest.mark.parametrize("caller", ["TOP", "OWNER"])
def test_an_async_workflow_and_two_foreground_calls_all_report_in_full(pi, caller):
    parallel = "subagent", {"workflow": "parallel", "args": {"tasks": [{"agent": "pstack-reader", "task": "A"}]}}
    scripts = {"TOP": steps(launch("OWNER", wait=True))}
    scripts[caller] = steps([parallel, launch("B", wait=True), launch("C", wait=True)])
    pi.script = cast(**scripts, **{name: steps(report(name)) for name in "ABC"})
    pi.ask("TOP")
    assert [pi.of(caller)[-1].heard.count(report(name)) for name in "ABC"] == [1, 1, 1]


def test_a_child_takes_reports_as_they_come_and_a_failure_loses_no_other(pi):
    until_told = bash("until [ -e go ]; do sleep 0.1; done")
    workers = [launch("QUICK"), launch("FAILING", options={"timeoutMs": 1}), launch("SLOW")]

    def owner(request):
        if request.turn == 0:
            return workers
        if report("quick") not in request.heard:
            # QUICK may end just before this call, which would then wait for SLOW for ever.
            return [("bg_wait", {"timeoutMs": 5000})]
        (pi.work / "go").touch()
        return "Waiting."

    slow = steps(until_told, report("slow"))
    pi.script = cast(TOP=steps(launch("OWNER")), OWNER=owner, QUICK=steps(report("quick")), SLOW=slow)
    pi.ask("TOP")
    heard = pi.of("OWNER")[-1].heard
    assert [heard.count(report(name)) for name in ("quick", "slow")] == [1, 1]
    assert re.search(r"Subagent run \S+: failed\n\n.*timed out", heard)


def test_a_resumed_worker_reports_again(pi):
    def resume(request):
        run = re.search(r"Subagent run (\S+):", request.heard)[1]
        return "subagent", {"action": "resume", "id": run, "message": "Once more."}

    owner = steps(launch("WORKER"), "Waiting.", resume)
    pi.script = cast(TOP=steps(launch("OWNER", wait=True)), OWNER=owner, WORKER=steps("First.", report("again")))
    pi.ask("TOP")
    assert report("again") in pi.of("OWNER")[-1].heard


def test_print_mode_outwaits_the_limit_at_which_it_would_leave_a_child_running(pi):
    pi.save(CONFIG, {"timeoutMs": 500})
    pi.script = cast(TOP=steps(launch("SLOW")), SLOW=steps(bash("sleep 1"), report("slow")))
    pi.ask("TOP")
    assert report("slow") in pi.of("TOP")[-1].heard


def test_a_long_wait_wakes_the_parent_only_with_its_result(pi):
    pi.save(CONFIG, {"control": {"activeNoticeAfterMs": 300, "needsAttentionAfterMs": 300}})
    launches = [launch("WATCH", "pstack-reader"), launch("WATCH", "ci-watcher", options={"control": {"enabled": True}})]
    pi.script = cast(TOP=steps(launches), WATCH=steps(bash("sleep 3"), "It merged."))
    pi.open().type("TOP")
    wait_for(lambda: any(request.heard.count("It merged.") == 2 for request in pi.of("TOP")))
    assert set(re.findall(r"needs attention: ([\w-]+)", pi.of("TOP")[-1].heard)) == {"ci-watcher"}


@pytest.mark.parametrize("caller", ["TOP", "OWNER"])
def test_cursors_parameters_are_refused_with_the_right_form(pi, caller):
    wrong = {
        "readonly": (True, '`agent: "pstack-reader"`'),
        "run_in_background": (False, "use `async`"),
        "environment": ("cloud", "`worktree: true`"),
        "prompt": ("Look.", "use `task`"),
        "subagent_type": ("generalPurpose", "use `agent`"),
        "cloud_base_branch": ("topic", "`options.baseRef`"),
    }
    scripts = {"TOP": steps(launch("OWNER", wait=True))}
    scripts[caller] = steps([launch("CHILD", "delegate", **{key: value}) for key, (value, _) in wrong.items()])
    pi.script = cast(**scripts)
    pi.ask("TOP")
    for answer, (key, (_, form)) in zip(pi.of(caller)[-1].texts("tool"), wrong.items(), strict=True):
        assert f"has no `{key}`" in answer and form in answer
    assert pi.of("CHILD") == []
