"""Every subagent call that the shipped text describes, read from that text and made in the real Pi."""

import json
import re

import pytest
import yaml

from tests.pi.standin import cast, report, steps
from tests.pi.test_package import AGENTS

LAUNCH = re.compile(
    r"(?i)`subagent` call|`agent[`:]|\b(?:spawn|launch|delegate)\w*\b[^.]*\b(?:subagent|agent|worker)s?\b"
)
# `key: value`, or `key`: `value` as a list of parameters has it.
PARAMETER = re.compile(r"`([a-z][\w.]*)(?:: |`: `)([^`]+)`")
NAME = re.compile(rf"""[`"]({"|".join(AGENTS)})[`"]""")
BASE = "PARENT-COMMIT"


def passages(text):
    """Paragraphs and numbered steps. A list of parameters is one passage, and any other list one for each item."""
    for block in re.split(r"\n\n+|\n(?=\d+\. )", re.sub(r"(?s)```.*?```", "", text)):
        yield from [block] if re.search(r"(?m)^- `agent`", block) else block.split("\n- ")


def calls_in(passage, default_agent):
    keys = {key: yaml.safe_load(value) for key, value in PARAMETER.findall(passage) if "<" not in value}
    if action := keys.pop("action", None):
        yield {"action": action}
    agents = {*NAME.findall(passage), *([keys.pop("agent")] if "agent" in keys else [])}
    if LAUNCH.search(passage) or keys.get("worktree") or agents:
        keys |= {"options": {"baseRef": BASE}} if "`options.baseRef`" in passage else {}
        keys |= {"model": "inherit"} if "`inherit" in passage else {}
        yield from ({"agent": agent} | keys for agent in agents or [default_agent])


def described_calls(package):
    """Each different call, with the files that describe it."""
    found = {}
    for path in sorted([*package.glob("skills/**/*.md"), *package.glob("agents/*.md")]):
        default_agent = "poteto-agent" if "poteto-mode" in path.parts else "pstack-worker"
        for passage in passages(path.read_text()):
            for call in calls_in(passage, default_agent):
                found.setdefault(json.dumps(call, sort_keys=True), set()).add(path.relative_to(package).as_posix())
    return found


def test_a_call_is_found_in_every_file_that_names_the_tool(package):
    # These three quote the tool's name as something to look for in a transcript.
    reviewers = set(package.glob("skills/reflect/references/*-reviewer.md"))
    naming = {path for path in package.glob("[sa]*/**/*.md") if "`subagent`" in path.read_text()} - reviewers
    assert naming <= {package / path for paths in described_calls(package).values() for path in paths}
    assert len(naming) >= 10


def test_a_parameter_that_the_text_gains_is_part_of_its_call():
    passage = "Spawn a subagent with `agent: pstack-reader` and `readonly: true`."
    assert list(calls_in(passage, "")) == [{"agent": "pstack-reader", "readonly": True}]


@pytest.mark.parametrize("caller", ["TOP", "OWNER"], ids=["from the top session", "from a child"])
def test_every_call_brings_its_whole_result_to_the_caller(pi, package, repository, caller):
    (pi.work / "unfinished.txt").write_text("Work in progress.\n")
    calls = [json.loads(call.replace(BASE, repository)) for call in described_calls(package)]
    launches = [call | {"task": f"CALL-{index}."} for index, call in enumerate(calls) if "agent" in call]
    actions = [call for call in calls if "action" in call]

    def act(request):
        run = re.search(r"Async: \S+ \[(\S+)\]", request.heard)[1]
        return [("subagent", call | ({"id": run} if call["action"] == "status" else {})) for call in actions]

    scripts = {caller: steps([("subagent", call) for call in launches], act)}
    scripts.setdefault("TOP", steps(("subagent", {"agent": "poteto-agent", "task": "OWNER"})))
    pi.script = cast(**scripts, **{call["task"]: steps(report(call["task"])) for call in launches})
    pi.ask("TOP")
    last = pi.of(caller)[-1]
    assert [call for call in launches if report(call["task"]) not in last.heard] == []
    answers = dict(zip([call["action"] for call in actions], last.texts("tool")[len(launches) :], strict=True))
    assert answers.keys() == {"models", "status"}
    assert "standin/other" in answers["models"]
    assert re.search("State: (running|complete)", answers["status"])
