"""The context meter, and compaction in a mode."""

import pytest

from tests.pi.standin import bash, steps

HEADINGS = ["Playbook and step", "Decisions", "Verified, and how", "Paths", "Next actions"]


def is_for_notes(request):
    return all(f"## {heading}" in request.system for heading in HEADINGS)


def compacted(pi, package, first_message, notes):
    """Runs a playbook's first steps, compacts twice, and returns the next request."""
    playbook = ("read", {"path": str(package / "skills/poteto-mode/playbooks/bug-fix.md")})

    def script(request):
        if not request.tools:
            return notes if is_for_notes(request) else "Pi's own summary."
        opening = steps(playbook, bash("echo 3 passed"), bash("seq 200"))(request) if len(pi.requests) < 4 else None
        return opening or "A long answer. " * 30

    pi.configure(compaction={"keepRecentTokens": 50}, retry={"enabled": False})
    pi.script = script
    window = pi.open()
    window.ask(first_message)
    for instructions in ("Keep the ticket's number.", ""):
        window.send("compact", customInstructions=instructions)
        window.ask("Go on.")
    return window, pi.requests[-1]


def test_compaction_in_a_mode_keeps_the_run(pi, package):
    _, after = compacted(pi, package, "/poteto-mode x", "The notes of the run.")
    first, second = [request for request in pi.requests if not request.tools]
    assert "3 passed" in first.said("user") and "Keep the ticket's number." in first.said("user")
    assert "<earlier-notes>\nThe notes of the run." in second.said("user")
    assert "The notes of the run." in after.said("user")
    assert f"Playbooks read: {package}/skills/poteto-mode/playbooks/bug-fix.md" in after.said("user")


@pytest.mark.parametrize("failure", [" ", 400], ids=["empty", "error"])
def test_when_the_notes_fail_pis_own_summary_is_used(pi, package, failure):
    window, after = compacted(pi, package, "/poteto-mode x", failure)
    assert "Pi's own summary." in after.said("user") and "the run's notes failed" in window.notices


def test_outside_a_mode_pi_compacts_as_it_would(pi, package):
    _, after = compacted(pi, package, "Hello.", "The notes of the run.")
    assert "Pi's own summary." in after.said("user") and not any(map(is_for_notes, pi.requests))


def test_the_meter_asks_for_files_then_for_the_state_and_then_offers_compaction(pi):
    def script(request):
        pi.tokens_used = [100, 60_000, 61_000, 80_000, 100_000, 100_000][request.turn]
        return steps(*[bash("true")] * 5)(request)

    pi.script = script
    window = pi.open()
    window.ask("/poteto-mode x")
    told = [(it.heard.count("long output to files"), it.heard.count("Save your state")) for it in pi.requests]
    assert told == [(0, 0), (0, 0), (1, 0), (1, 0), (1, 1), (1, 1)]
    meter = [event.get("statusText") for event in window.shown("setStatus") if event["statusKey"] == "pstack-context"]
    assert "context 54% of its limit" in meter and window.notices.count("run /compact") == 1
    assert "The context is at" not in pi.ask("Hello.")[-1].heard
