from pstack_sync import Code, Finding, Result
from pstack_sync._values.findings import Place


def test_notices_do_not_count_and_the_json_is_plain_data():
    notice = Finding(Code.SAVED, "a", "Kept.", declared=Place("deltas/a.yaml", 2))
    result = Result(notices=(notice,))
    (row,) = result.as_json()["notices"]
    assert (result.ok, Result(findings=(notice,)).ok) == (True, False)
    assert (type(row["code"]), row["code"], row["declared"], row["line"]) == (str, "saved", "deltas/a.yaml:2", None)
