"""`--against`: the changed words with their causes, and the changes to what is declared."""

import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pstack_sync._core.deltas.registry import KINDS
from pstack_sync._core.render import Shipped, translate
from pstack_sync._services.report.word_causes import Versions
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place
from tests.merging import OURS, resolve
from tests.world import BREW, HOSTILE, RINSE, SAMPLE, SCRIPT, Port, commit_all, delta, git, hostile_port

UP_BREW, UP_RINSE = f"kit/{BREW}", f"kit/{RINSE}"
LEMON = delta("replace", UP_BREW, "lemon", find="Add milk last", with_="Add lemon last")


def commit(port, vendored=False):
    """As most ports are kept: with neither the snapshot nor the output."""
    port.sync()
    git(port.root, "init", "-q")
    port.write(".gitignore", ".pstack-sync/\n" + "/vendor/\n/out/skills/\n" * (not vendored))
    commit_all(port.root)


def reword(port, old, new):
    return port.upstream.commit({UP_BREW: SAMPLE[UP_BREW].replace(old, new)})


def against(port, *options):
    return port.run("parity-report", "--against", "HEAD", *options).json["against"]


def words(port, path=BREW):
    (file,) = [it for it in against(port)["files"] if it["path"] == path]
    return [(it["old"].strip(), it["new"].strip(), it["cause"], *it["deltas"]) for it in file["changes"]]


def fates(port):
    return [(it["path"], it["action"], it["from"], it["causes"]) for it in against(port)["files"]]


def page(port, *options):
    return port.text("parity-report", "--against", "HEAD", *options).out


def test_upstream_a_merge_and_a_delta_are_told_apart_in_one_file(port):
    port.declare(delta("replace", UP_BREW, "lemon", find="Pour it. Add milk", with_="Pour it. Add lemon"))
    commit(port)
    port.upstream.commit({UP_BREW: SAMPLE[UP_BREW].replace("3 min", "5 min").replace("Pour", "Share")})
    port.ok("update", "--merge")
    port.edit(BREW, "Boil", "Warm")
    port.ok("record", "--reason", "Gentler.", "--id", "warm")
    assert words(port) == [
        ("Boil", "Warm", "delta", "warm"),
        ("3", "5", "upstream"),
        ("Pour", "Share", "merge", "lemon"),
    ]
    assert [(it["line"], it["flag"]) for it in against(port)["files"][0]["changes"]][:2] == [
        (8, None),
        (9, "changes a number"),
    ]
    assert "- Line 9, by upstream, **changes a number**: Steep for <del>3</del> <ins>5</ins> minutes." in page(port)
    assert "- Line 13, by a merge with lemon: <del>Pour</del> <ins>Share</ins> it. Add lemon last." in page(port)


def test_new_text_is_upstreams_through_an_old_rule_and_a_new_deltas_where_that_writes(port):
    rule = delta("replace", "**/*.md", "rain", find="water", with_="rain")
    port.declare(rule)
    commit(port)
    port.advance({UP_BREW: SAMPLE[UP_BREW] + "\nSpill no water on the lace cloth by the door.\n"})
    port.declare(rule, delta("replace", UP_BREW, "linen", find="lace", with_="linen"))
    port.sync()
    assert words(port) == [
        ("", "Spill no rain on the", "upstream", "rain"),
        ("", "linen", "delta", "linen"),
        ("", "cloth by the door.", "upstream"),
    ]


def test_a_deleted_delta_is_the_cause_of_the_words_that_come_back(port):
    port.declare(LEMON)
    commit(port)
    port.declare()
    port.sync()
    assert words(port) == [("lemon", "milk", "delta", "lemon")]


def test_words_of_upstreams_that_a_merge_left_out_are_shown_though_nothing_ships_otherwise(port):
    port.declare(LEMON)
    commit(port)
    reword(port, "milk", "honey")
    assert port.run("update", "--merge").status == 1
    resolve(port.out(BREW), OURS)
    port.ok("update", "--continue")
    (file,) = against(port)["files"]
    assert (file["action"], [(it["words"], it["deltas"]) for it in file["withheld"]]) == (
        "kept",
        [("honey", ["lemon"])],
    )
    assert "Upstream now has <del>honey</del>, which lemon keeps out." in page(port)


@given(st.lists(st.sampled_from(["none", "upstream", "kept", "added", "removed", "edited"]), min_size=1, max_size=12))
def test_each_word_gets_the_cause_that_wrote_it(plan):
    def shipped(marked, acting):
        text = "".join(
            f"Sentence {n} says {'u' if marked(it) else 'w'}{n}x and then some more. " for n, it in enumerate(plan)
        )
        entries = [
            delta("replace", id=f"d{n}", find=f"says w{n}x", with_=f"says {acting[it]}{n}x")
            for n, it in enumerate(plan)
            if it in acting
        ]
        file, steps = translate(File(text.encode()), [KINDS["replace"](it, Place("x"), {}) for it in entries])
        return Shipped("a", file, "a", File(text.encode()), steps)

    old = shipped(lambda _: False, {"kept": "k", "removed": "r", "edited": "e"})
    new = shipped("upstream".__eq__, {"kept": "k", "added": "a", "edited": "f"})
    versions = Versions(old, new, {f"d{n}" for n, it in enumerate(plan) if it in ("added", "removed", "edited")})
    letters = {"upstream": "wu", "added": "wa", "removed": "rw", "edited": "ef"}
    assert [
        (versions.was[it.old_start : it.old_end], versions.now[it.start : it.end], it.cause, it.deltas)
        for it in versions.changes()
    ] == [
        (
            *[f"{letter}{n}x" for letter in letters[it]],
            *(("upstream", ()) if it == "upstream" else ("delta", (f"d{n}",))),
        )
        for n, it in enumerate(plan)
        if it in letters
    ]


def test_a_renamed_file_is_one_move_with_its_changed_words(port):
    commit(port)
    port.advance({UP_BREW: None, "kit/skills/steep/SKILL.md": SAMPLE[UP_BREW].replace("Boil", "Heat")})
    port.configure(mount={"kit/skills": "skills", "kit/skills/rinse/rinse.sh": "skills/wash.sh"})
    port.sync()
    assert fates(port) == [
        ("skills/steep/SKILL.md", "moved", BREW, ["upstream"]),
        ("skills/wash.sh", "moved", SCRIPT, ["settings"]),
    ]
    assert words(port, "skills/steep/SKILL.md") == [("Boil", "Heat", "upstream")]
    assert f"| skills/wash.sh | moved from {SCRIPT} by the settings | settings |" in page(port)


def test_files_that_come_and_go_and_bytes_that_are_no_words(port):
    port.advance({"kit/skills/old.md": "Gone soon.\n", "kit/skills/cup.png": b"\0a", "kit/skills/dos.md": "A b.\nC.\n"})
    commit(port)
    port.advance({"kit/skills/old.md": None, "kit/skills/new.md": "Fresh.\n", "kit/skills/cup.png": b"\0bc"})
    port.advance({"kit/skills/dos.md": "A b.\r\nD.\r\n"})
    port.declare(delta("exclude", UP_RINSE), delta("chmod", f"kit/{SCRIPT}", executable=False))
    port.sync()
    assert {it["path"]: (it["action"], *it["causes"], *it["remarks"]) for it in against(port)["files"]} == {
        "skills/cup.png": ("changed", "upstream", "It is 3 bytes of binary data, in place of 2 bytes of binary data."),
        "skills/dos.md": ("changed", "upstream", "The line endings or the byte-order mark differ."),
        "skills/new.md": ("added", "upstream"),
        "skills/old.md": ("removed", "upstream"),
        RINSE: ("removed", "delta"),
        SCRIPT: ("changed", "delta", "It is a plain file, in place of an executable file."),
    }
    assert words(port, "skills/dos.md") == [("C", "D", "upstream")]
    assert words(port, "skills/old.md") == [("Gone soon.", "", "upstream")]


def test_pi_only_files_change_by_their_source_by_hand_or_with_the_pin(port):
    for path, text in {"deltas/files/a.md": "Red tea.\n", "deltas/files/b.md": "At {{ short_rev }}.\n"}.items():
        port.write(path, text)
    port.write("out/mine.md", "Keep calm.\n")
    port.declare(
        delta("add", id="a", path="a.md", from_="files/a.md"),
        delta("add", id="b", path="b.md", from_="files/b.md", template=True),
        delta("add", id="mine", path="mine.md"),
    )
    commit(port)
    old = port.upstream.head
    port.advance({"elsewhere.txt": "x"})
    port.write("deltas/files/a.md", "Green tea.\n")
    port.write("out/mine.md", "Keep going.\n")
    port.sync()
    assert words(port, "a.md") == [("Red", "Green", "delta", "a")]
    assert words(port, "b.md") == [(old[:7], port.upstream.head[:7], "upstream", "b")]
    assert words(port, "mine.md") == [("calm", "going", "hand", "mine")]
    assert [it["remarks"] for it in against(port)["delta_edits"]] == [["Its source differs: deltas/files/a.md."]]


def test_deltas_are_shown_before_and_after_even_for_a_reason_or_an_order(port):
    one, two, three = (delta("replace", UP_BREW, word, find=word, with_="x") for word in ("Boil", "Steep", "Pour"))
    header = delta("frontmatter", UP_BREW, "header", set={"level": [1, 2]})
    port.declare(LEMON, one, two, three, delta("chmod", f"kit/{SCRIPT}", executable=False))
    commit(port)
    port.declare(three, LEMON | {"with": "Add lime last"}, one | {"reason": "Better."}, two, header)
    port.sync()
    found = {it["name"]: it for it in against(port)["delta_edits"]}
    assert {name: it["action"] for name, it in found.items()} == {
        **dict.fromkeys(("Pour", "lemon", "Boil"), "edited"),
        **{"header": "added", "a-chmod": "removed"},
    }
    assert [found["lemon"][side]["with"] for side in ("before", "after")] == ["Add lemon last", "Add lime last"]
    assert found["Pour"]["remarks"] == ["It has another place in the order of the deltas."]
    assert "  find: Boil\n  with: x\n  purpose: host\n- reason: A test.\n+ reason: Better.\n" in page(port)
    assert "+   level:" in page(port)


ALLOW = {"files": "skills/**", "text": "milk", "reason": "Why."}
FORBID = {"id": "no-milk", "regex": "milk"}
LEDGER = {"id": "ask", "feature": "F", "mechanism": "M", "status": "native", "evidence": "deltas/port.yaml"}


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ({}, {"allow": [ALLOW]}, ("allowance", "milk", "added", True)),
        ({"allow": [ALLOW]}, {"allow": [ALLOW | {"files": "**"}]}, ("allowance", "milk", "edited", True)),
        ({"allow": [ALLOW]}, {"allow": [ALLOW | {"reason": "So."}]}, ("allowance", "milk", "edited", False)),
        ({"allow": [ALLOW]}, {"allow": [ALLOW | {"files": "a"}, ALLOW]}, ("allowance", "milk in a", "added", True)),
        ({"allow": [ALLOW]}, {}, ("allowance", "milk", "removed", False)),
        ({}, {"forbid": [FORBID]}, ("forbid rule", "no-milk", "added", False)),
        ({"forbid": [FORBID]}, {"forbid": [FORBID | {"regex": "milky"}]}, ("forbid rule", "no-milk", "edited", True)),
        ({"forbid": [FORBID]}, {}, ("forbid rule", "no-milk", "removed", True)),
        ({}, {"capabilities": [LEDGER]}, ("capability", "ask", "added", False)),
        (
            {"capabilities": [LEDGER]},
            {"capabilities": [LEDGER | {"provides": ["question-tool"]}]},
            ("capability", "ask", "edited", True),
        ),
        ({}, {"deltas": [delta("exclude", UP_RINSE)]}, ("exclusion", "a-exclude", "added", True)),
        ({"deltas": [delta("exclude", UP_RINSE)]}, {}, ("exclusion", "a-exclude", "removed", False)),
        ({}, {"deltas": [delta("add", path="mine/**")]}, ("hand-kept files", "a-add", "added", True)),
        ({}, {"host": "none"}, ("setting", "host", "edited", True)),
        ({"host": "none"}, {"host": "pi"}, ("setting", "host", "edited", False)),
        ({}, {"ignore": ["*.log"]}, ("setting", "ignore", "added", True)),
        ({"ignore": ["*.log", "!a.log"]}, {"ignore": ["*.log"]}, ("setting", "ignore", "edited", True)),
        ({"ignore": ["*.log", "b"]}, {"ignore": ["*.log"]}, ("setting", "ignore", "edited", False)),
        ({}, {"paths": ["kit/skills/brew"]}, ("setting", "paths", "edited", True)),
    ],
)
def test_a_change_to_a_check_is_shown_and_marked_if_it_weakens_it(port, before, after, found):
    def declare(keys):
        settings = {key: keys[key] for key in keys.keys() & {"host", "ignore", "paths"}}
        port.configure(format=2, **settings)
        port.declare(**{key: keys[key] for key in keys.keys() - settings.keys()})

    declare(before)
    commit(port)
    declare(after)
    port.run("sync-upstream")
    assert [(it["topic"], it["name"], it["action"], it["weakens"]) for it in against(port)["checks"]] == [found]
    assert ("This weakens the checks" in page(port)) is found[3]
    assert ("weakens the checks</span>" in page(port, "--format", "html")) is found[3]


def test_an_unchanged_exclusion_that_takes_a_new_file_is_shown(port):
    port.declare(delta("exclude", "**/*.sh"))
    commit(port)
    port.advance({"kit/skills/more.sh": "x"})
    port.sync()
    assert [it["remarks"] for it in against(port)["checks"]] == [["It newly leaves out: kit/skills/more.sh."]]


def test_saving_the_declarations_otherwise_is_no_change(port):
    port.declare(LEMON, allow=[ALLOW], forbid=[FORBID], capabilities=[LEDGER])
    commit(port)
    topic = port.root / "deltas/10-test.yaml"
    port.write("deltas/20-other.yml", b"\xef\xbb\xbf# Mine.\r\n" + topic.read_bytes().replace(b"\n", b"\r\n"))
    topic.unlink()
    assert [against(port)[key] for key in ("files", "delta_edits", "checks")] == [[], [], []]


@pytest.mark.parametrize("vendored", [True, False])
def test_the_old_pin_is_read_from_the_commit_or_else_upstream_and_is_unknown_without_both(cache, port, vendored):
    commit(port, vendored)
    port.configure(rev=reword(port, "Boil", "Heat"))
    port.declare(forbid=[{"id": "no-mud", "regex": "mud"}])
    port.sync()
    mirror = port.upstream.path.rename(port.upstream.path.with_name("mirror"))
    shutil.rmtree(cache)
    ran = port.refuses(0, "parity-report", "--against", "HEAD")
    assert len(ran.json["against"]["checks"]) == 1
    if not vendored:
        assert (fates(port), ran.noticed) == ([(BREW, "changed", None, None)], [("unchecked", None)])
        assert re.search(r"changed words are unknown.*name a mirror with --upstream", page(port))
        assert ran.json["against"]["can_run"] is None and "What changed in that is unknown" in page(port)
        assert "Its changed words are unknown" in page(port, "--format", "html")
    (file,) = against(port, *["--upstream", mirror] * (not vendored))["files"]
    assert [it["new"] for it in file["changes"]] == ["Heat"]


def test_a_commit_whose_port_is_invalid_is_named_and_not_taken_as_empty(port):
    commit(port)
    port.write("deltas/10-test.yaml", "deltas: [{id: x, kind: swap}]\n")
    commit_all(port.root)
    port.declare()
    found = against(port)
    assert (found["checks"], found["delta_edits"]) == (None, None)
    assert "has no valid port: deltas/10-test.yaml:1" in found["unknown"]


def test_adopting_a_port_below_the_repositorys_root_changes_no_shipped_file(tmp_path, upstream):
    port = Port(tmp_path / "repository/port")
    for path in (BREW, RINSE):
        port.write(path, SAMPLE[f"kit/{path}"].replace("milk", "lemon"))
    git(port.root.parent, "init", "-q")
    commit_all(port.root)
    port.ok("adopt", "--upstream", upstream.path)
    found = against(port)
    assert (found["files"], [it["action"] for it in found["delta_edits"]]) == ([], ["added"])
    assert "No shipped file changed." in page(port)


def test_the_markdown_of_a_large_change_fits_and_gives_up_upstreams_words_first(port):
    text = "Take {} cups of it, and then stir it slowly for a good while.\n"
    files = [f"kit/skills/{number}.md" for number in range(150)]
    port.advance({path: "".join(f"{n}: {text.format('big')}" for n in range(12)) for path in files})
    commit(port)
    port.advance({path: "".join(f"{n}: {text.format('small')}" for n in range(12)) for path in files})
    port.declare(delta("replace", UP_RINSE, find="hot", with_="warm " * 300), allow=[ALLOW])
    port.sync()
    said = page(port)
    change = said.partition("## In short")[0]
    assert 45_000 < len(change) < len(said.encode()) <= 65_536
    assert re.findall(r"Left out to fit a comment: [\d,]+ of ([\d,]+)", change) == ["1,801"]
    assert all(it in change for it in ("Allowance **milk** added", "| skills/149.md |", "(50 more words left out)"))


def test_a_summary_of_a_change_quotes_nothing(port):
    commit(port)
    port.configure(rev=reword(port, "Boil", "Heat"))
    port.declare(LEMON, allow=[ALLOW])
    port.sync()
    said = page(port, "--summary").partition("## In short")[0]
    assert ("Shipped files: 1 changed" in said, re.findall("Boil|Heat|milk", said)) == (True, [])


def test_hostile_words_stay_text_in_the_markdown(port):
    git(port.root, "init", "-q")
    git(port.root, "commit", "-q", "--allow-empty", "-m", "No port yet")
    hostile_port(port)
    port.declare(name="20-more", allow=[{"files": "**", "text": HOSTILE, "reason": HOSTILE}])
    html = MarkdownIt("commonmark").enable("table").render(page(port))
    assert html.partition("Changed words")[2].partition("<h2>")[0].count("&lt;script&gt;") > 2
    assert not {"script", "img", "a", "em"} & set(re.findall(r"<(\w+)", html))
    assert not re.search(r"(?m)^\s*::|\x1b", page(port))
