import pytest

from pstack_sync._core.piisms import missing_evidence, stale_provisions
from pstack_sync._core.spec import Capability
from pstack_sync._values.findings import Finding, Place
from tests.core.memory import Memory

PLACE = Place("deltas/a.yaml", 7)


def row(evidence="not observed", *provides):
    return Capability("ask", "Questions", "A tool.", "translated", evidence, PLACE, provides)


def missing(capability):
    port = Memory({"a.md": "Text.\n"})
    port["t.py"] = "class Asks:\n    def test_one(): ...\n    def re-test_two-fold(): ...\n"
    port["../t.py"] = port["t.py"]
    return list(missing_evidence([capability], port.reader))


@pytest.mark.parametrize("evidence", ["not observed", "t.py", "t.py::", "t.py::test_one", "t.py::Asks::test_one"])
def test_evidence_that_exists_is_no_finding(evidence):
    assert missing(row(evidence)) == []


@pytest.mark.parametrize(
    "evidence", ["u.py", "../t.py", "t.py::test_on", "t.py::est_one", "t.py::test_two", "t.py::Asks::test.one"]
)
def test_evidence_that_does_not_exist_is_named(evidence):
    message = f"deltas/a.yaml:7: ask cites {evidence}, which does not exist. Name a test, or say: not observed."
    assert missing(row(evidence)) == [Finding("missing-evidence", None, message, declared=PLACE)]


def test_a_row_that_provides_is_not_told_to_go_without_evidence():
    assert missing(row("u.py", "tea"))[0].message.endswith("does not exist. Name a test, or delete provides.")


def test_each_provided_rule_that_no_text_uses_is_stale():
    message = "deltas/a.yaml:7: ask provides pot, which no text uses. Delete that id."
    stale = Finding("stale-allow", None, message, rule="pot", declared=PLACE)
    assert list(stale_provisions([row("t.py", "tea", "pot")], {"tea"})) == [stale]
