import pytest

from tests.world import BREW, RINSE, SCRIPT, Port, commit_all, delta, git

UP_BREW, UP_RINSE = f"kit/{BREW}", f"kit/{RINSE}"


def capability(name, status, evidence):
    return {"id": name, "feature": f"The {name}", "mechanism": "Some way.", "status": status, "evidence": evidence}


def test_it_counts_classes_overrides_purposes_and_words(port):
    port.advance({"kit/agents/a.md": "one two three four five six seven eight nine ten\n"})
    port.configure(mount={"kit/skills": "skills", "kit/agents": "agents"}, tested_with={"pi": "1.10"})
    port.write("deltas/files/r.md", "Rinse it.\n")
    port.declare(
        delta("replace", "kit/agents/a.md", find="three four five", with_="and", purpose="policy"),
        delta("override", UP_RINSE, from_="files/r.md"),
        delta("exclude", "**/*.sh"),
        delta("add", path="README.md", from_="files/r.md"),
    )
    port.sync()
    report = port.ok("parity-report").json
    assert report["counts"] == {"identical": 1, "translated": 2, "pi-only": 1, "excluded": 1, "unexplained": 0}
    assert (report["overrides"], report["delta_counts"]) == (1, {"host": 3, "policy": 1, "unreviewed": 0})
    assert report["sources"]["hosts"] == {"pi": "1.10"}
    agents = next(part for part in report["parts"] if part["name"] == "agents")
    assert agents["words"] == {"upstream": 10, "removed": 3, "added": 1, "kept": 0.7}
    assert [(it["name"], sum(it["counts"].values())) for it in report["plugins"]] == [("kit", 4), ("the port's own", 1)]
    assert report["most_removed"] == ["a-override", "a-replace"]
    assert (report["deltas"][0]["declared"], report["deltas"][0]["hits"]) == ("deltas/10-test.yaml:2", 1)
    assert "| agents/a.md | 70% | a-replace: A test. |" in port.text("parity-report").out


@pytest.mark.parametrize(
    ("text", "find", "replacement", "flag"),
    [
        ("Always push.", "Always", "Never", "adds a negation"),
        ("Do not push.", " not", "", "drops a negation"),
        ("You can push.", "can", "can't", "adds a negation"),
        ("Wait 30s.", "3", "6", "changes a number"),
        ("Try three times.", "three", "two", "changes a number"),
        ("Use 2-4 workers.", "-4", "", "changes a number"),
        ("Ask one reviewer.", "one", "two", "changes a number"),
        ("Ask one reviewer.", "one reviewer", "several reviewers", "drops a number"),
        ("Wait twelve hours.", "twelve", "forty", "changes a number"),
        ("Read twenty-one lines.", "one", "five", "changes a number"),
        ("Read a hundred lines.", "hundred", "thousand", "changes a number"),
        ("Retry once.", "once", "twice", "changes a number"),
        ("Take the first one.", "first", "eighth", "changes a number"),
        ("Try 3 times.", "3", "four", "changes a number"),
        ("Pass 2 of 3.", "2 of 3", "3 of 2", "changes a number"),
        ("Keep the top-3.", "3", "5", "changes a number"),
        ("Try 3 times.", "3", "three", None),
        ("Prefer it.", "Prefer", "Where the pool offers one, prefer", None),
        ("Run it.", "it", "it 2>&1 at 67797f1", None),
        ("Do not push it.", "not push", "never pull", None),
        ("Use model-4-8-max.", "model-4-8-max", "inherit", None),
    ],
)
def test_an_edit_of_a_negation_or_a_number_is_flagged(port, text, find, replacement, flag):
    port.advance({UP_RINSE: text})
    port.declare(delta("replace", UP_RINSE, find=find, with_=replacement))
    port.sync()
    assert [it["what"] for it in port.ok("parity-report").json["flags"]] == ([flag] if flag else [])


def test_an_override_is_flagged_change_by_change(port):
    port.advance({UP_RINSE: "Do not rinse it.\n\nA line that stays.\n\nDry it.\n"})
    port.write("deltas/files/r.md", "Do rinse it.\n\nA line that stays.\n\nNever dry it.\n")
    port.declare(delta("override", UP_RINSE, from_="files/r.md"))
    port.sync()
    assert [it["what"] for it in port.ok("parity-report").json["flags"]] == ["drops a negation", "adds a negation"]


def test_a_changes_link_outlives_an_edit_elsewhere_in_its_file(port):
    def links(*more):
        port.declare(delta("replace", UP_BREW, find="milk", with_="no milk"), *more)
        port.sync()
        return [it["change"] for it in port.ok("parity-report").json["flags"]]

    (link,) = links()
    assert links(delta("replace", UP_BREW, "early", find="Boil", with_="Do not\nboil"))[1] == link
    assert f'id="{link}"' in port.text("parity-report", "--format", "html").out


def test_the_ledger_has_three_sections_and_its_evidence_must_exist(synced):
    synced.write("tests/test_a.py", "def test_rules_load(): ...\n")
    ledger = [
        capability("rules", "translated", "tests/test_a.py::test_rules_load"),
        capability("loop", "host difference", "not observed"),
    ]
    synced.declare(capabilities=ledger)
    page = synced.text("parity-report")
    native, different, unproven = page.out.split("## Native translations")[1].split("## ")[:3]
    assert (page.status, "The rules" in native, "The rules" in different + unproven) == (0, True, False)
    assert all("The loop" in section for section in (different, unproven))
    assert "Text parity is not behaviour parity" in page.out
    for evidence in ("tests/test_a.py::test_rules", "tests/absent.py", "../upstream/HEAD"):
        synced.declare(capabilities=[capability("rules", "native", evidence)])
        assert synced.run("parity-report").found == [("missing-evidence", None)]


def test_against_leads_with_what_changed_since_a_commit(port):
    port.declare(
        delta("replace", UP_BREW, "edited", find="milk", with_="cream"),
        delta("chmod", f"kit/{SCRIPT}", executable=False),
    )
    port.sync()
    git(port.root.parent, "init", "-q")
    git(port.root.parent, "commit", "-q", "--allow-empty", "-m", "No port yet")
    commit_all(port.root, "The port")
    old = port.upstream.head
    assert "Nothing in the lock has changed" in port.text("parity-report", "--against", "HEAD").out
    port.advance({"elsewhere.txt": "x"})
    port.declare(delta("replace", UP_BREW, "edited", find="milk", with_="lemon"), delta("exclude", UP_RINSE, "__new"))
    port.sync()
    found = port.ok("parity-report", "--against", "HEAD").json["against"]
    assert {key: found[key] for key in ("ref", "pin", "classes", "rewritten", "deltas")} == {
        "ref": "HEAD",
        "pin": {"from": old, "to": port.upstream.head},
        "classes": [
            {"path": UP_RINSE, "from": None, "to": "excluded"},
            {"path": RINSE, "from": "identical", "to": None},
            {"path": SCRIPT, "from": "translated", "to": "identical"},
        ],
        "rewritten": [BREW],
        "deltas": {"added": ["__new"], "changed": ["edited"], "removed": ["a-chmod"]},
    }
    assert port.text("parity-report", "--against", "HEAD~").out.split("## ")[2].startswith("Since HEAD")
    assert "not a commit" in port.run("parity-report", "--against", "nowhere").err


@pytest.mark.parametrize("damaged", [f"out/{BREW}", f"vendor/upstream/{UP_BREW}"])
def test_a_failing_port_gets_its_report_with_findings_first(synced, tmp_path, damaged):
    synced.write(damaged, "Damaged.\n")
    for suffix, heading in (("md", "## Findings"), ("html", "<h2>Findings"), ("json", '"findings"')):
        assert synced.text("parity-report", "--output", tmp_path / f"new/report.{suffix}").status == 1
        text = (tmp_path / f"new/report.{suffix}").read_text()
        assert text.index(heading) < text.index("Text parity is not")


def test_the_markdown_fits_a_comment_and_says_what_it_left_out(port):
    port.advance({f"kit/skills/größe/{'long-name-' * 5}{number}.md": "Do not.\n" for number in range(1500)})
    port.declare(delta("replace", "**", find="Do not", with_="Do", reason="Why. " * 20_000))
    port.sync()
    page = port.text("parity-report").out
    assert 40_000 < len(page) <= 65_536
    flagged = page.partition("## Edits for a human to read")[2].partition("\n## ")[0]
    assert len(flagged) > 50_000 and "Left out to fit a comment" in flagged
    assert "| Commit |" in page and "| All files |" in page and "of 1,503. `--format json` has them all." in page
    assert "## Allowances" in page


def test_a_summary_quotes_nothing_and_reports_are_the_same_anywhere(port, tmp_path):
    ports = [port, Port(tmp_path / "elsewhere", port.upstream)]
    for each in ports:
        each.declare(delta("replace", UP_BREW, regex=r"\d minutes", with_="no time"))
        each.sync()
    assert "3 minutes" in port.text("parity-report").out
    assert "minutes" not in port.text("parity-report", "--summary").out
    assert len({each.text("parity-report", "--format", "html").out for each in ports}) == 1


def test_the_report_does_not_overwrite_the_port(synced):
    for path in (f"out/{BREW}", "deltas/port.yaml"):
        assert "the port's own files" in synced.refuses(2, "parity-report", "--output", path).err
