"""Choosing each role's model."""

import re

from tests.pi.standin import cast, launch, steps

FILE = "pstack-models.md"


def saved(pi):
    return (pi.agent_folder / FILE).read_bytes().decode()


def test_the_wizards_choices_reach_a_child(pi):
    single = ["Every role", "inherit", "low", "bug-fix", "standin/other", "high"]
    panel = ["how critics", "standin/plain", "inherit", "default level", "whole panel"]
    window = pi.open(answers=[*single, *panel, "hillclimb", None, "Save"])
    settings = (pi.agent_folder / "settings.json").read_text()
    window.type("/pstack setup")
    assert len(window.shown("select")[0]["options"]) == 3 + 18
    assert window.shown("select")[1]["options"] == ["inherit", "standin/parent", "standin/other", "standin/plain"]
    assert {"bug-fix: standin/other:high", "hillclimb: inherit:low", "how critics: standin/plain, inherit"} <= set(
        saved(pi).splitlines()
    )

    def by_role(role):
        return lambda request: launch(role, wait=True, model=re.search(f"{role}: (.*)", request.system)[1])

    pi.script = cast(TOP=steps(by_role("bug-fix"), by_role("hillclimb")))
    window.ask("TOP")
    assert [pi.of(role)[0].runs_on for role in ("bug-fix", "hillclimb")] == [("other", "high"), ("parent", "low")]
    assert (pi.agent_folder / "settings.json").read_text() == settings


def test_many_models_can_be_searched_and_a_dismissed_wizard_saves_nothing(pi):
    many = pi.provider() | {"models": [{"id": f"size-{number}:free"} for number in range(20)]}
    pi.save("models.json", {"providers": {"standin": pi.provider(), "many": many}})
    window = pi.open(answers=["bug-fix", "Search", "SIZE-17", "size-17", None])
    window.type("/pstack setup")
    *_, found, roles = [dialog["options"] for dialog in window.shown("select")]
    assert found == ["Search…", "many/size-17:free"]
    assert "bug-fix: many/size-17:free" in roles
    assert window.notices == "Nothing was changed."
    assert not (pi.agent_folder / FILE).exists()


def test_without_a_ui_it_lists_checks_and_keeps_every_other_line(pi):
    pi.save(FILE, "\ufeff# Mine.\r\nbug-fix: gone/model\r\nmy role: x\r\nperf-issue: 'standin/plain'")
    mistakes = {
        "bug-fix: gone/model": '"gone/model" is not among your models',
        "bug-fix: standin/plain:high": "standin/plain has no level high",
        "bug-fix: inherit, inherit": "bug-fix takes one model",
        "hillclimb: inherit; bugs: inherit": '"bugs" is no role',
        "bug-fix": "should have the form ROLE: MODEL",
    }
    change = "bug-fix: standin/other:low; arena runners: inherit,standin/other"
    said = pi.tell("/pstack setup", *[f"/pstack setup {typed}" for typed in (*mistakes, change)])
    assert "perf-issue: standin/plain\n" in said and "standin/plain (off)" in said
    assert [cause for cause in mistakes.values() if cause not in said] == []
    assert saved(pi).split("\r\n") == [
        "# Mine.",
        "bug-fix: standin/other:low",
        "my role: x",
        "perf-issue: 'standin/plain'",
        "arena runners: inherit, standin/other",
        "",
    ]


def test_the_setup_skill_lists_and_saves_through_the_tool(pi):
    lines = ["reflect judgment, divergent, synthesizer: standin/other:high"]
    pi.script = steps(("pstack_setup", {}), ("pstack_setup", {"lines": lines}))
    first, listed, _, later = pi.ask("/setup-pstack", "Thanks.")
    assert "`pstack_setup`" in first.said("user")
    assert not re.search(r"\brule\b|plugin", first.said("user").partition("# Setup")[2])
    assert "standin/other (off, minimal, low, medium, high)" in listed.heard
    assert lines[0] in later.system


def test_the_budget_caps_the_thinking_of_every_launch(pi):
    window = pi.open("--thinking", "high", answers=["budget", "small", "Save"])
    window.type("/pstack setup")
    assert "budget: small" in saved(pi).splitlines()
    models = {"INHERITS": {}, "ABOVE": {"model": "standin/other:high"}, "BELOW": {"model": "standin/other:low"}}
    pi.script = cast(TOP=steps(*[launch(name, wait=True, **model) for name, model in models.items()]))
    window.ask("TOP")
    assert [pi.of(name)[0].runs_on for name in models] == [("parent", "medium"), ("other", "medium"), ("other", "low")]
    assert pi.of("TOP")[-1].runs_on == ("parent", "high")
    window.type("/pstack setup budget: tiny")
    window.type("/pstack status")
    assert '"tiny" is no budget' in window.notices and "Reasoning budget: small" in window.notices
