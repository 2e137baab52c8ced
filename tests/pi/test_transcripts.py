"""Finding this chat, other chats and earlier runs."""

import json
import re
from pathlib import Path

from tests.pi.standin import bash, cast, launch, steps
from tests.pi.test_package import body


def test_a_child_is_told_where_the_workspaces_chats_are(pi):
    pi.script = cast(TOP=steps(launch("FIRST")), FIRST=steps(launch("SECOND", "pstack-reader", wait=True)))
    pi.ask("TOP")
    (chat,) = pi.agent_folder.glob("sessions/*/*.jsonl")
    for name in ("TOP", "FIRST", "SECOND"):
        assert f"`agent-transcripts/` directory is {chat.parent}. " in pi.of(name)[0].system


def test_the_commands_in_reflect_find_the_transcripts(pi, package):
    commands = re.search(r"```bash\n(.*?)```", body(package / "skills/reflect/SKILL.md"), re.S)[1]
    pi.script = cast(TOP=steps(launch("CHILD-TASK", "pstack-reader", wait=True), bash(commands)))
    own, *others = map(Path, pi.ask("TOP")[-1].texts("tool")[-1].split())
    assert own.parent == pi.home / ".pi/agent/sessions" / f"--{str(pi.work)[1:].replace('/', '-')}--"
    header, *entries = map(json.loads, own.read_text().splitlines())
    assert header["type"] == "session"
    assert "TOP" in str(next(entry for entry in entries if entry.get("message", {}).get("role") == "user"))
    assert any("CHILD-TASK" in other.read_text() for other in others)


def test_a_new_session_is_given_the_transcript_of_a_run_that_it_knows_by_id(pi):
    pi.script = cast(TOP=steps([launch("EARLIER"), launch("EARLIER", wait=True)]))
    pi.ask("TOP")
    transcripts = {path.parts[-3]: path for path in pi.agent_folder.glob("sessions/*/*/*/run-0/session.jsonl")}
    assert len(transcripts) == 2
    asked = [
        (action, run)
        for action in ({"action": "status"}, {"action": "resume", "message": "Go."})
        for run in transcripts
    ]
    pi.script = steps([("subagent", action | {"id": run}) for action, run in asked])
    for answer, (_, run) in zip(pi.ask("Pick it up.")[-1].texts("tool"), asked, strict=True):
        assert answer.endswith(f"Read its transcript: {transcripts[run]}")
