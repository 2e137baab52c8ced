"""A capability with `provides` turns a host's rule off, on evidence and while some text needs it."""

import pytest

from tests.world import RINSE, delta

ROW = {"id": "ask", "feature": "Questions", "mechanism": "A tool.", "status": "translated"}


def provide(port, *rules, evidence="checks.py::test_asks", version=2):
    port.configure(format=version)
    port.write("checks.py", "def test_asks(): ...\n")
    port.declare(name="90-ledger", capabilities=[ROW | {"evidence": evidence, "provides": list(rules)}])


@pytest.fixture
def asking(port):
    port.write("deltas/files/ask.md", "Check with AskQuestion.\n")
    port.declare(delta("add", path="ask.md", **{"from": "files/ask.md"}))
    return port.sync() and port


@pytest.mark.parametrize("how", [[], ["out"]], ids=["the port", "a path"])
def test_the_provided_rule_alone_is_off(asking, how):
    asking.append(RINSE, "Restart Cursor.\n")
    assert [it["rule"] for it in asking.run("check-piisms", *how).json["findings"]] == ["question-tool", "product-name"]
    provide(asking, "question-tool")
    assert [it["rule"] for it in asking.run("check-piisms", *how).json["findings"]] == ["product-name"]


def test_a_rule_that_no_text_uses_is_stale(asking):
    provide(asking, "question-tool", "slash-command")
    (found,) = asking.run("check-piisms").json["findings"]
    assert (found["code"], found["rule"]) == ("stale-allow", "slash-command")
    assert found["declared"] == "deltas/90-ledger.yaml:3"


def test_evidence_that_does_not_exist_fails_the_check_and_is_reported_once(asking):
    provide(asking, "question-tool", evidence="checks.py::test_gone")
    for command in ("check-piisms", "parity-report"):
        assert [it["code"] for it in asking.run(command).json["findings"]] == ["missing-evidence"]


@pytest.mark.parametrize(
    ("rule", "keys", "cause"),
    [
        ("question-tool", {"version": 1}, "Write `format: 2` in deltas/port.yaml"),
        ("question-tool", {"version": 4}, "format 4 is newer than this release reads (3)"),
        ("question-tool", {"evidence": "not observed"}, "turns a rule off with no evidence"),
        ("questions", {}, "provides questions, which is no rule of host pi. Use one of: task-tool"),
    ],
)
def test_a_wrong_provides_is_refused_with_its_cause(asking, rule, keys, cause):
    provide(asking, rule, **keys)
    assert cause in asking.refuses(2, "check-piisms").err


def test_the_report_names_the_rule_and_the_guards_try_its_evidence(asking):
    provide(asking, "question-tool")
    asking.sync()
    assert asking.ok("parity-report").json["capabilities"][0]["provides"] == ["question-tool"]
    assert "A tool. Provides question-tool." in asking.text("parity-report").out
    asking.ok("verify-guards", "--only", "evidence gone: ask")


def test_with_no_host_the_port_still_syncs_and_what_it_provides_is_stale(asking):
    provide(asking, "question-tool")
    asking.configure(host="none")
    asking.sync()
    assert [it["code"] for it in asking.run("check-piisms").json["findings"]] == ["stale-allow"]


def test_an_update_that_drops_the_last_use_says_so(port):
    port.advance({f"kit/{RINSE}": "Check with AskQuestion.\n"})
    provide(port, "question-tool")
    port.sync()
    port.upstream.commit({f"kit/{RINSE}": "Just do it.\n"})
    (found,) = port.run("update", "--merge").json["findings"]
    assert "provides question-tool, which no text uses" in found["message"]
    provide(port)
    port.ok("update", "--continue")
    port.ok("check-piisms")
