from pstack_sync import Code, Finding, Result
from pstack_sync._values.findings import Place


def test_notices_do_not_count_and_the_json_is_plain_data():
    notice = Finding(Code.SAVED, "a", "Kept.", declared=Place("deltas/a.yaml", 2))
    result = Result(notices=(notice,))
    (row,) = result.as_json()["notices"]
    assert (result.ok, Result(findings=(notice,)).ok) == (True, False)
    assert (type(row["code"]), row["code"], row["declared"], row["line"]) == (str, "saved", "deltas/a.yaml:2", None)


def test_a_finding_keeps_the_parts_of_its_message_so_that_nothing_parses_it():
    finding = Finding.of(Code.COUNT, "a", "a: b has 2 hits.", "Fix it.", Place("deltas/a: b.yaml", 2), text="b")
    moved = finding.declared_at(Place("deltas/c.yaml", 9))
    assert finding.message == "deltas/a: b.yaml:2: a: b has 2 hits. Fix it."
    assert (moved.message, moved.text) == ("deltas/c.yaml:9: a: b has 2 hits. Fix it.", "b")
    assert {"text", "files", "problem", "advice"}.isdisjoint(moved.as_json())
