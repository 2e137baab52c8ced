"""The report of a port that fails a check, or that has reasons still to write."""

import re
import shutil

import pytest

from tests.world import BREW, RINSE, SCRIPT, delta


def test_a_hand_edit_is_shown_whole_beside_what_should_be(port):
    port.advance({f"kit/{BREW}": "".join(f"Step {n} is plain.\n\n" for n in range(9))})
    port.sync()
    long = " ".join(f"word{n}" for n in range(200))
    port.edit(BREW, "plain", "odd")
    port.append(BREW, long)
    port.out(RINSE).unlink()
    port.out(SCRIPT).chmod(0o644)
    port.write("out/skills/stray.md", "A stray.\n")
    found = {it["path"]: it for it in port.run("parity-report").json["on_disk"]}
    assert [(it["old"], it["new"]) for it in found[BREW]["changes"]] == [("plain", "odd")] * 9 + [("", long)]
    assert [it["new"] for it in found["skills/stray.md"]["changes"]] == ["A stray.\n"]
    assert found[RINSE]["changes"][0]["old"].endswith("Rinse with hot water.\n")
    assert found[SCRIPT]["remarks"] == ["It is a plain file, in place of an executable file."]
    for name in ("md", "html"):
        page = port.text("parity-report", "--format", name).out
        assert (page.count("<ins>odd</ins>"), f"<ins>{long}</ins>" in page) == (9, True)


@pytest.mark.parametrize(
    "sections",
    [{"forbid": [{"id": "no-milk", "regex": "milk"}]}, {"allow": [{"files": "**", "text": "x", "reason": "Why."}]}],
)
def test_the_verdict_is_not_green_while_check_piisms_has_findings(synced, sections):
    assert synced.ok("parity-report").json["verdict"] == "passed"
    synced.declare(**sections)
    report = synced.refuses(1, "parity-report").json
    assert report["ok"] is False
    assert (report["verdict"], report["piism_findings"]) == ("blocked", synced.run("check-piisms").json["findings"])
    assert "**Not ready: check-piisms has 1 finding." in synced.text("parity-report").out
    assert 'class="verdict blocked">Not ready' in synced.text("parity-report", "--format", "html").out


def test_the_verdict_is_not_green_if_check_piisms_cannot_run(port):
    port.advance({"kit/pictures/cup.png": b"\0"})
    port.configure(paths=["kit/pictures"], mount={"kit/pictures": "pictures"})
    port.sync()
    report = port.refuses(1, "parity-report").json
    assert (report["verdict"], report["piisms"], report["piism_findings"]) == ("blocked", None, None)
    assert "its findings are unknown" in port.text("parity-report").out


def test_what_a_tampered_snapshot_hides_is_unknown_and_not_zero(port):
    port.declare(delta("replace", "**", find="Boil", with_="Never boil"), delta("exclude", "**/*.sh"))
    port.sync()
    port.write(f"vendor/upstream/kit/{BREW}", "Tampered.\n")
    report = port.run("parity-report").json
    assert {*report["fidelity"].values(), report["overrides"], *[it["hits"] for it in report["deltas"]]} == {None}
    page = port.text("parity-report").out
    assert f"| All files |{' unknown |' * 4} 2 |{' unknown |' * 3}" in page
    assert not re.search(r"\| 0 \||: 0\.|100%|0 whole-file", page)
    html = port.text("parity-report", "--format", "html").out
    assert not re.search(r">0</td>|0 hits|removed: 0|100% kept", html)
    assert 'or a number <span class="count">unknown' in html


def test_a_tampered_snapshot_is_shown_beside_upstreams_text_if_that_can_be_read(cache, synced):
    path = f"vendor/upstream/kit/{BREW}"
    synced.write(path, (synced.root / path).read_text().replace("milk", "mud"))
    (found,) = synced.refuses(1, "parity-report").json["on_disk"]
    assert (found["path"], [(it["old"], it["new"]) for it in found["changes"]]) == (path, [("milk", "mud")])
    assert f'<a href="#disk-{path}">' in synced.text("parity-report", "--format", "html").out
    for folder in (cache, synced.upstream.path):
        shutil.rmtree(folder)
    assert synced.refuses(1, "parity-report").json["on_disk"] == []


def test_unreviewed_deltas_come_largest_first_with_the_line_of_each_reason(port):
    port.write("deltas/files/new.md", "One two three four five.\n")
    port.write(
        "deltas/10-test.yaml",
        f"""\
deltas:
  - {{id: small, kind: replace, files: "**", find: milk, with: tea, reason: "REVIEW: why?"}}
  - {{id: done, kind: replace, files: "**", find: Pour it, with: Serve the tea at once, reason: Done.}}
  - id: gone
    kind: exclude
    files: kit/{RINSE}
    reason: "REVIEW: why?"
  - id: new
    reason: "REVIEW: why?"
    kind: add
    path: new.md
    from: files/new.md
""",
    )
    port.sync()
    report, listed = port.ok("parity-report").json, port.ok("review", "--list").json["groups"]
    why = listed[0]["id"]
    assert [tuple(it.values()) for it in report["unreviewed"]] == [
        ("gone", 10, "deltas/10-test.yaml:7", why),
        ("new", 5, "deltas/10-test.yaml:9", why),
        ("small", 2, "deltas/10-test.yaml:2", "small"),
    ]
    assert [it | {"changes": None} for it in report["groups"]] == [it | {"changes": None} for it in listed]
    assert f"| 2 | 15 | pstack-sync review {why} |" in port.text("parity-report").out


def test_a_hand_kept_file_over_the_limit_is_named_and_stops_nothing(port, monkeypatch):
    port.write("out/big.txt", "x" * 5000)
    port.declare(delta("add", path="big.txt"))
    port.sync()
    monkeypatch.setattr("pstack_sync._values.limits.FILE_BYTES", 4000)
    assert port.ok("parity-report").noticed == [("unchecked", "big.txt")]


def test_the_report_lists_what_was_not_read(port):
    port.advance({"kit/skills/wide.md": "Ask with AskQuestion.\n".encode("utf-16")})
    port.sync()
    assert port.ok("parity-report").noticed == [("unchecked", "skills/wide.md")]
    for options in (["--summary"], ["--format", "html"]):
        page = port.text("parity-report", *options).out
        assert "Not read, and so not checked: 1 file." in page
        assert "skills/wide.md" in re.split("## Not read|<summary>Not read", page)[1][:300]


@pytest.mark.parametrize("page_format", ["md", "html"])
def test_a_port_with_no_ledger_claims_nothing_about_its_host(synced, page_format):
    page = synced.text("parity-report", "--format", page_format).out
    assert "has no ledger" in page and "host difference" not in page
