import pytest

from tests.world import BREW, SCRIPT, cli, delta

UP_BREW = f"kit/{BREW}"


@pytest.fixture
def translated(port):
    port.write("deltas/files/a.md", "Mine.\n")
    port.declare(
        delta("insert", UP_BREW, "warm", before="Boil", text="Warm the pot."),
        delta("replace", UP_BREW, "longer", find="3 minutes", with_="4 minutes"),
        delta("replace", UP_BREW, "longest", find="4 minutes", with_="4 hours", reason="Cold brew."),
        delta("exclude", f"kit/{SCRIPT}"),
        delta("add", path="a.md", from_="files/a.md"),
    )
    port.sync()
    return port


@pytest.mark.parametrize(
    ("line", "upstream_line", "upstream_text", "deltas"),
    [(8, None, None, ["warm"]), (9, 8, "Boil the water.", []), (10, 9, "Steep for 3 minutes.", ["longer", "longest"])],
)
def test_a_line_is_traced_to_upstreams_and_to_each_delta(translated, line, upstream_line, upstream_text, deltas):
    found = translated.ok("explain", f"{BREW}:{line}").json
    assert (found["line"]["upstream_number"], found["line"]["upstream_text"]) == (upstream_line, upstream_text)
    assert [it["id"] for it in found["deltas"]] == deltas


def test_the_text_gives_class_origin_reason_and_place(translated):
    said = cli("-C", translated.out("skills/brew"), "explain", "SKILL.md:10").out
    assert said.startswith(f"{BREW}: translated\n  from      {UP_BREW} at {translated.upstream.head[:7]}\n")
    assert said.endswith("  replace   longest (deltas/10-test.yaml:14)\n            Cold brew.\n")


def test_lines_are_those_on_disk_after_a_hand_edit(translated):
    translated.out(BREW).write_text("Mine.\n" + translated.out(BREW).read_text())
    assert translated.ok("explain", f"{BREW}:1").json["line"]["by_hand"]
    assert translated.ok("explain", f"{BREW}:11").json["line"]["upstream_number"] == 9


def test_excluded_and_added_files_are_explained(translated):
    assert [translated.ok("explain", path).json["class"] for path in (SCRIPT, f"kit/{SCRIPT}")] == ["excluded"] * 2
    assert "from      deltas/files/a.md" in translated.text("explain", "out/a.md:1").out


def test_an_unknown_file_or_line_is_refused(translated):
    assert "no file of this port" in translated.refuses(2, "explain", "nowhere.md:1").err
    assert "has 14 lines" in translated.refuses(2, "explain", f"{BREW}:15").err
