import pytest

from pstack_sync._values.findings import Place
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory, applied, error_of, link, said, script
from tests.world import delta

B = "kit/b.md"
REPAIR = "Correct it or delete it."
TEA = {A: "tea", B: "tea tea", "kit/c.md": "water"}


def swap(files, id, find="tea", with_="pot", **keys):
    return delta("replace", files, id, find=find, with_=with_, **keys)


def faults(port):
    return [(code, path, message.partition(": ")[2]) for code, path, message in said(port.render().findings)]


def test_deltas_apply_in_order_each_to_what_the_last_one_left():
    assert applied("tea\r\n", swap(A, "one", with_="pot\nlid"), swap(A, "two", "pot\nlid\n", "cup")) == "cup"


def test_the_longest_mount_wins_and_exclusions_beat_mounts():
    upstream = dict.fromkeys(["kit/z/a", "kit/z/deep/b", "kit/z/deep/c", "kit/z/.d", "kit/e"], "")
    mounts = {"kit/z": "z", "kit/z/deep": "y", "kit/z/deep/c": "x.txt"}
    rendered = Memory(
        upstream, delta("exclude", "kit/e", "one"), delta("exclude", ["kit/e", "**/*d"], "two"), mount=mounts
    ).render()
    assert [(it.path, it.upstream) for it in rendered.files.values()] == [
        ("x.txt", "kit/z/deep/c"),
        ("y/b", "kit/z/deep/b"),
        ("z/a", "kit/z/a"),
    ]
    assert rendered.excluded == {"kit/e": "one", "kit/z/.d": "two"}
    assert rendered.matches == {"one": {"kit/e": 1}, "two": {"kit/z/.d": 1}}


def test_classes_and_deltas_of_shipped_files():
    deltas = (
        swap("**", "there"),
        swap(A, "back", "pot", "tea"),
        swap("**", "same", "water", "water"),
        delta("add", path="n", from_="n"),
    )
    rendered = Memory(TEA, *deltas, sources={"n": ""}).render()
    assert {path: (it.file_class(), it.deltas()) for path, it in rendered.files.items()} == {
        "a.md": ("identical", ("there", "back")),
        "b.md": ("translated", ("there",)),
        "c.md": ("identical", ()),
        "n": ("pi-only", ("a-add",)),
    }
    assert rendered.matches == {"there": {A: 1, B: 2}, "back": {A: 1}, "same": {"kit/c.md": 1}, "a-add": {"n": 1}}
    assert list(rendered.by_upstream()) == list(TEA)


def test_a_shared_memo_tells_content_mode_paths_and_deltas_apart():
    memo = Memo()
    ports = [
        Memory({A: "tea"}, swap("**", "d")),
        Memory({A: "teas", B: "tea"}, swap("**", "d")),
        Memory({A: script("tea")}, swap("**", "d")),
        Memory({A: "tea"}, swap("**", "d", with_="cup")),
        Memory({A: "tea"}, swap("**", "other")),
        Memory({A: "teas", B: "tea"}, swap(A, "d")),
    ]
    assert [port.render(memo) for port in ports] == [port.render() for port in ports]


def test_an_unmapped_file_is_a_finding():
    message = "This upstream file has no place. Mount it in deltas/port.yaml or exclude it."
    assert said(Memory({A: "", B: ""}, mount={A: "a"}).render().findings) == [("unmapped", B, message)]


@pytest.mark.parametrize(
    ("deltas", "expected"),
    [
        ([swap("**", "d", count=3)], []),
        (
            [swap("**", "d", count=2)],
            [
                (
                    "count",
                    None,
                    "d has 3 matches, and its count is 2. Read the matches, then correct the count or the anchor.",
                )
            ],
        ),
        (
            [swap(A, "d", count=2)],
            [
                (
                    "count",
                    "a.md",
                    "d has 1 match, and its count is 2. Read the matches, then correct the count or the anchor.",
                )
            ],
        ),
        (
            [swap([A, "kit/c.md"], "d", count=9)],
            [("stale-delta", "c.md", f"d does not change kit/c.md: it finds nothing to change there. {REPAIR}")],
        ),
        (
            [swap("**", "d", "milk")],
            [("stale-delta", None, f"d matches nothing: it finds nothing to change in 3 files. {REPAIR}")],
        ),
        (
            [swap("*.md", "d")],
            [
                (
                    "stale-delta",
                    None,
                    f"d matches nothing: no upstream file matches its files, which are whole upstream paths. {REPAIR}",
                )
            ],
        ),
        (
            [swap("a.md", "d")],
            [
                (
                    "stale-delta",
                    "a.md",
                    f"d does not change a.md: upstream has no such file; files are whole upstream paths. {REPAIR}",
                )
            ],
        ),
        (
            [swap(A, "d", with_="tea")],
            [("stale-delta", "a.md", f"d does not change {A}: its result is what was there already. {REPAIR}")],
        ),
        (
            [swap("**", "first"), swap(A, "more", "pot", "cup"), swap("**", "d")],
            [
                (
                    "stale-delta",
                    None,
                    "d matches nothing: first (line 2) already replaced that text. Move it up or delete it.",
                )
            ],
        ),
        (
            [swap(A, "first"), swap(A, "second", "pot", "cup"), swap(A, "d", "pot")],
            [
                (
                    "stale-delta",
                    "a.md",
                    f"d does not change {A}: second (line 3) already replaced that text. Move it up or delete it.",
                )
            ],
        ),
        (
            [swap(A, "d"), delta("exclude", A, "x")],
            [("stale-delta", A, f"d does not change {A}: x (line 3) excludes that file. {REPAIR}")],
        ),
        (
            [swap(A, "d", "milk"), delta("exclude", A, "x")],
            [("stale-delta", A, f"d does not change {A}: x (line 3) excludes that file. {REPAIR}")],
        ),
        (
            [delta("exclude", [A, "kit/c.md"], "x"), swap(["kit/a*", "kit/c*"], "d", "water")],
            [("stale-delta", None, f"d matches nothing: x (line 2) excludes that file. {REPAIR}")],
        ),
        (
            [delta("exclude", A, "x"), swap("kit/a*", "d", "milk")],
            [("stale-delta", None, f"d matches nothing: x (line 2) excludes that file. {REPAIR}")],
        ),
        (
            [delta("exclude", A, "x"), swap("**", "d", "milk")],
            [("stale-delta", None, f"d matches nothing: it finds nothing to change in 3 files. {REPAIR}")],
        ),
        (
            [delta("exclude", [A, B], "x"), delta("exclude", ["kit/a*", "kit/b*"], "d")],
            [("stale-delta", None, f"d matches nothing: x (line 2) excludes that file. {REPAIR}")],
        ),
        (
            [swap(A, "d", "milk"), delta("override", A, "o", from_="o")],
            [("stale-delta", "a.md", f"d does not change {A}: o (line 3) later overrides that file. {REPAIR}")],
        ),
        (
            [swap("**", "d", "water"), delta("override", "kit/c.md", "o", from_="o")],
            [("stale-delta", None, f"d matches nothing: o (line 3) later overrides that file. {REPAIR}")],
        ),
        (
            [swap("**", "d", "milk"), delta("override", A, "o", from_="o")],
            [("stale-delta", None, f"d matches nothing: it finds nothing to change in 3 files. {REPAIR}")],
        ),
        (
            [swap(A, "d", "milk"), swap(A, "later")],
            [("stale-delta", "a.md", f"d does not change {A}: it finds nothing to change there. {REPAIR}")],
        ),
        (
            [delta("add", path="x", from_="o"), delta("override", A, "o", from_="same")],
            [("stale-delta", "a.md", f"o does not change {A}: its result is what was there already. {REPAIR}")],
        ),
    ],
)
def test_a_delta_that_no_longer_does_its_job_says_why(deltas, expected):
    assert faults(Memory(TEA, *deltas, sources={"o": "Other.", "same": "tea"})) == expected


def test_a_finding_points_at_its_delta_and_at_a_consumer_in_another_file():
    port = Memory(TEA, swap(A, "first"))
    port.declare(swap(A, "d"), name="b")
    (finding,) = port.render().findings
    assert (finding.delta, finding.declared) == ("d", Place("deltas/b.yaml", 2))
    assert finding.message.startswith(f"deltas/b.yaml:2: d does not change {A}: first (deltas/a.yaml:2) already")


def test_among_two_files_an_exclusion_is_blamed_only_if_it_took_a_match():
    (fault,) = faults(Memory({A: "", B: ""}, delta("exclude", A, "x"), swap("**", "d")))
    assert fault[2] == f"d matches nothing: it finds nothing to change in 2 files. {REPAIR}"


def test_a_misfit_is_at_its_output_path_and_has_no_hits():
    rendered = Memory({A: "b\nb\n"}, delta("insert", "**", "d", after="b", text="x")).render()
    assert ([it.path for it in rendered.findings], rendered.matches) == (["a.md"], {"d": {}})


def test_a_delta_on_an_unmounted_file_says_so():
    assert (
        faults(Memory({A: "tea", B: ""}, swap(A, "d"), mount={B: "b"}))[0][2]
        == f"d does not change {A}: no mount ships that file. Mount it."
    )


def test_an_override_of_a_link_does_nothing():
    port = Memory({A: link("b")}, delta("override", A, "d", from_="o"), sources={"o": "x"})
    assert faults(port) == [
        ("stale-delta", "a.md", f"d does not change {A}: it finds nothing to change there. {REPAIR}")
    ]


@pytest.mark.parametrize(("first", "second"), [("x", "x"), ("X", "x"), ("caf\u00e9", "cafe\u0301"), ("x", "X/inner")])
def test_two_files_with_one_place_collide(first, second):
    port = Memory({A: ""}, delta("add", path=second, from_="o"), sources={"o": ""}, mount={A: first})
    message = (
        f"{A} (at {first}) and deltas/o (at {second}) need the same place. Mount either file elsewhere, or exclude it."
    )
    assert said(port.render().findings) == [("collision", second, message)]


def test_a_shipped_file_cannot_also_be_kept_by_hand():
    message = (
        "d keeps this path by hand, and the port also ships a file there. Exclude that file, or narrow this delta."
    )
    assert faults(Memory({A: ""}, delta("add", id="d", path="*.md"))) == [("collision", "a.md", message)]


def test_no_file_may_land_among_the_ports_own():
    message = "ConfigError: kit/deltas/x would be written to deltas/x, which is not output. Mount it elsewhere."
    assert error_of(Memory({"kit/deltas/x": ""}, output=".").render) == message
    assert list(Memory({"kit/deltas/x": ""}).render().files) == ["deltas/x"]
    port = Memory({A: ""}, delta("add", path="vendor", from_="f"), sources={"f/upstream/x": ""}, output=".")
    assert error_of(port.render).startswith("ConfigError: deltas/f/upstream/x would be written to vendor/upstream/x,")


def chain(length):
    return {f"kit/l{number}": link(f"l{number + 1}") for number in range(length)}


@pytest.mark.parametrize(
    "links",
    [
        {"kit/d/l": link("../a")},
        {"kit/d/l": link(".//e/../..")},
        {"kit/d/up": link(".."), "kit/l": link("d/up/d")},
        chain(40),
    ],
)
def test_a_link_that_stays_inside_is_shipped(links):
    assert len(Memory(links).render().files) == len(links)


@pytest.mark.parametrize(
    "links",
    [
        {"kit/l0": link("..")},
        {"kit/l0": link("./d//../..")},
        {"kit/l0": link("/etc")},
        {"kit/l0": link("d/UP/.."), "kit/d/up": link("..")},
        {"kit/l0": link("d/e/up/../.."), "kit/d/e/up": link("../x/..")},
        {"kit/l0": link("l0")},
        chain(41),
    ],
)
def test_a_link_that_leads_out_is_refused(links):
    assert (
        error_of(Memory(links).render) == "UpstreamError: kit/l0 is a symlink that leads out of the output. Exclude it."
    )


@pytest.mark.parametrize(
    ("declared", "what"),
    [
        (delta("replace", A, "d", find="a", with_="Use THE HOST'S WORDS."), "THE HOST'S WORDS in its with"),
        (delta("insert", A, "d", after="a", text="THE HOST'S WORDS"), "THE HOST'S WORDS in its text"),
        (delta("add", id="d", path="kept", reason="SAY WHY"), "SAY WHY in its reason"),
    ],
)
def test_a_placeholder_of_a_proposal_is_a_finding(declared, what):
    message = f"deltas/a.yaml:2: d still has {what}. Write your own words there."
    assert said(Memory({A: "a"}, declared).render().findings) == [("placeholder", None, message)]
