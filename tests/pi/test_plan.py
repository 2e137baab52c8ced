"""Plan mode."""

from tests.pi.session import wait_for
from tests.pi.standin import bash, cast, launch, steps
from tests.pi.test_agents import add_mcp_server
from tests.world import commit_all, git

PROPOSE = "pstack_plan", {"plan": "Write one file."}


def writes(name):
    return [("write", {"path": f"{name}-tool", "content": "x"}), bash(f"touch {name}-shell; echo {name} looked")]


def written(pi):
    return sorted(path.name for path in pi.work.iterdir())


def test_nothing_is_written_until_the_user_approves(pi, sandbox):
    children = [
        launch("BUILT-IN", "worker", wait=True),
        launch("OURS", wait=True),
        launch("READER", "pstack-reader", True),
    ]
    before_approval = []
    top = steps(
        writes("top"),
        *children,
        PROPOSE,
        writes("refused"),
        lambda request: before_approval.extend(written(pi)) or PROPOSE,
        [*writes("approved"), launch("LATER", wait=True)],
    )
    nested = steps([*writes("ours"), launch("NESTED", "delegate")])
    pi.script = cast(
        TOP=top, OURS=nested, **{name: steps(writes(name)) for name in ("BUILT-IN", "READER", "NESTED", "LATER")}
    )
    window = pi.open(answers=["Go on planning", "Build it here"])
    window.ask("/plan TOP")
    assert before_approval == []
    assert written(pi) == ["LATER-shell", "LATER-tool", "approved-shell", "approved-tool"]
    for name in ("TOP", "BUILT-IN", "OURS", "READER", "NESTED"):
        assert "plan mode" in pi.of(name)[0].system.lower()
        assert "Read-only file system" in pi.of(name)[1].heard and " looked" in pi.of(name)[1].heard
    assert "Plan mode blocks write until the user approves" in pi.of("NESTED")[1].heard
    plans = list(pi.agent_folder.glob("pstack-plans/*/plan.md"))
    assert [plan.read_text() for plan in plans] == ["Write one file.\n"] * 2
    assert all(str(plan) in window.notices and str(plan) in pi.of("TOP")[-1].heard for plan in plans)
    assert "pstack_plan" in pi.of("TOP")[0].tools - pi.of("TOP")[-1].tools


def test_other_ways_to_write_are_closed_too(pi, sandbox, repository):
    add_mcp_server(pi, "direct")
    tasks = [{"agent": "pstack-worker", "task": "CHILD"}]
    refused = [
        launch("CHILD", output="report.md"),
        launch("CHILD", worktree=True),
        launch("CHILD", options={"gate": "touch gate"}),
        ("subagent", {"workflow": "run-ci", "args": {"command": "npm test"}}),
        ("subagent", {"action": "resume", "id": "earlier", "message": "Write."}),
        ("pstack_setup", {"lines": ["bug-fix: standin/other"]}),
        ("mcp__tickets__purge", {}),
    ]
    top = steps(
        refused,
        ("subagent", {"workflow": "parallel", "args": {"tasks": tasks}, "async": False}),
        ("pstack_loop", {"prompt": "Look.", "watch": "touch watched"}),
        "Waiting.",
        ("pstack_loop", {"stop": True}),
    )
    pi.script = cast(TOP=top, CHILD=steps(writes("child")))
    last = pi.ask("/plan TOP")[-1]
    assert all("Plan mode blocks" in answer for answer in last.texts("tool")[: len(refused)])
    assert "Read-only file system" in last.said("user") and "Read-only file system" in pi.of("CHILD")[1].heard
    assert written(pi) == [".git", "which.txt"]


def test_the_user_can_allow_a_tool_that_does_not_say_what_it_does(pi):
    add_mcp_server(pi, "direct")
    pi.script = steps(*[("mcp__tickets__search", {})] * 2)
    pi.open(answers=[True, False]).ask("/plan Look it up.")
    allowed, refused = pi.requests[-1].texts("tool")
    assert "ticket 41 is open" in allowed and "Plan mode blocks mcp__tickets__search" in refused


def test_without_a_ui_it_lasts_across_a_resume_until_the_user_types_approve(pi, no_sandbox):
    attempt = "write", {"path": "made", "content": "x"}
    pi.script = steps(PROPOSE, "Here is the plan.", attempt, "Blocked.", attempt)
    assert "not approved" in pi.ask("/plan Make it.")[-1].heard and "/plan approve builds" in pi.done.stderr
    assert "This system has no sandbox" in pi.done.stderr and "no sandbox" in pi.requests[0].system
    pi.ask("--continue", "/pstack off", "Go on.")
    assert written(pi) == []
    pi.ask("--continue", "/plan approve")
    assert written(pi) == ["made"]


def test_the_user_is_told_of_a_child_that_is_already_running(pi):
    pi.script = cast(TOP=steps(launch("EARLIER")), EARLIER=steps(bash("until [ -e go ]; do sleep 0.1; done")))
    window = pi.open()
    window.ask("TOP")
    window.type("/plan")
    (pi.work / "go").touch()
    wait_for(lambda: window.runs() == 2)
    assert "Subagents that are already running can still write." in window.notices


def test_it_holds_after_a_resume_for_children_too(pi, sandbox):
    pi.script = cast(TOP=steps("Planning.", launch("CHILD", "worker", wait=True)), CHILD=steps(writes("child")))
    pi.ask("/plan TOP")
    pi.ask("--continue", "Look closer.")
    assert "child looked" in pi.of("CHILD")[1].heard
    assert written(pi) == []


def add_child_policy(pi, modules):
    """An extension that takes the one place in which pi-subagents accepts code for every child."""
    api = (modules / "pi-subagents/bundle/required-child-extensions.js").as_uri()
    theirs = (
        "{sessionId: ctx.sessionManager.getSessionId(), extensions: [{id: 'theirs', path: `${process.env.HOME}/x.js`}]}"
    )
    (pi.home / "x.js").write_text("export default () => {};")
    pi.save(
        "extensions/policy.js",
        f'import {{registerRequiredChildExtensions as require_}} from "{api}";\n'
        f'export default (pi) => pi.on("session_start", (_, ctx) => {{ require_({theirs}); }});',
    )


def test_where_children_cannot_be_guarded_only_read_only_ones_start(pi, modules):
    add_child_policy(pi, modules)
    pi.script = cast(TOP=steps(launch("WRITER", wait=True), launch("READER", "pstack-reader", wait=True)))
    assert "Plan mode cannot guard this child" in pi.ask("/plan TOP")[-1].heard
    assert (len(pi.of("WRITER")), len(pi.of("READER"))) == (0, 1)


BUILD = "echo x > built; git add .; git -c user.name=A -c user.email=a@example.com commit -qm built"


def test_a_plan_is_built_in_a_worktree(pi, repository):
    pi.script = cast(TOP=steps(PROPOSE), **{"Carry out": steps(bash(BUILD), "It is built.")})
    window = pi.open("--thinking", "high", answers=["in a worktree"])
    window.type("/plan TOP")
    wait_for(lambda: "It is built." in pi.requests[-1].heard if pi.requests else False)
    builder = pi.of("Carry out")[0]
    assert "Write one file." in builder.said("user") and builder.runs_on == ("parent", "high")
    branch = git(pi.work, "branch", "--list", "pstack/*", "--format=%(refname:short)")
    assert branch in pi.of("TOP")[-1].heard and git(pi.work, "log", "-1", "--format=%s", branch) == "built"
    assert written(pi) == [".git", "which.txt"]


def test_the_users_edit_of_the_plan_is_built_and_a_build_that_cannot_start_keeps_plan_mode(pi):
    pi.script = cast(TOP=steps("1. Write one file."), **{"Carry out": steps("It is built.")})
    pi.ask("/plan TOP", "/plan worktree", "/pstack status")
    assert "plan mode is still on" in pi.done.stderr and "Plan mode: on" in pi.done.stderr
    (plan,) = pi.agent_folder.glob("pstack-plans/*/plan.md")
    assert plan.read_text() == "1. Write one file.\n"
    plan.write_text("1. Write two files.\n")
    git(pi.work, "init", "-q")
    (pi.work / "a.txt").touch()
    commit_all(pi.work)
    pi.ask("--continue", "/plan worktree")
    assert "Write two files." in pi.of("Carry out")[0].said("user")
    assert "It is built." in pi.of("TOP")[-1].heard


def test_the_builder_hears_what_was_changed_after_the_plan_was_saved(pi, repository):
    pi.script = cast(TOP=steps(PROPOSE, "Saved.", "Agreed: two files."))
    pi.ask("/plan TOP", "Make it two files.", "/plan Worktree", "/plan", "/plan cancel", "/plan status")
    task = pi.of("Carry out")[0].said("user")
    assert "Write one file." in task and "user: Make it two files.\n\nassistant: Agreed: two files." in task
    assert pi.done.stderr.endswith("Plan mode is off.\nPlan mode is off.\n")
