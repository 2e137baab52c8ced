"""What `init` leaves of the real upstream's Cursor-only text, for each host with a starter."""

import pytest

from tests.world import FULL_UPSTREAM, Port


@pytest.mark.parametrize(("host", "findings"), [("claude", 115), ("codex", 114)])
def test_the_starter_leaves_a_third_of_upstreams_findings_and_keeps_its_words(tmp_path, host, findings):
    if not FULL_UPSTREAM:
        pytest.skip("set PSTACK_SYNC_UPSTREAM to a clone of cursor/plugins")
    port = Port(tmp_path / "port")
    port.ok("init", "--host", host, "--upstream", FULL_UPSTREAM, "--rev", "195d935")
    assert len(port.run("check-piisms").found) == findings <= 353 / 3
    assert port.run("parity-report").json["fidelity"]["kept"] > 0.99
