import pytest

from pstack_sync._core import renames
from pstack_sync._core.renames import closeness, displaced_texts, find_copies, find_renames, under_new_name
from tests.core.memory import as_file, link, script

TEXT = "one two three four five six seven eight nine ten\n"
OTHER = "red green blue\n"


def changed(words):
    return "x " * words + " ".join(TEXT.split()[words:]) + "\n"


def skill(name, body=TEXT):
    return f"---\nname: {name}\n---\n# {name}\n{body}"


def found(old, new):
    return find_renames(*({path: as_file(text) for path, text in side.items()} for side in (old, new)))


CLEAR = {
    "the same bytes": ({"a.md": TEXT}, {"b.md": TEXT}, {"a.md": "b.md"}),
    "the same binary": ({"a.png": "\0a"}, {"b.png": "\0a"}, {"a.png": "b.png"}),
    "the same name": ({"x/a.md": TEXT}, {"y/a.md": changed(3)}, {"x/a.md": "y/a.md"}),
    "another suffix": (
        {"a.b.md": TEXT, "a.c.md": OTHER},
        {"a.b.mdc": changed(1), "a.c.md": OTHER},
        {"a.b.md": "a.b.mdc"},
    ),
    "no suffix": ({"x/a": TEXT, "b": OTHER}, {"y/a": changed(1), "b": OTHER}, {"x/a": "y/a"}),
    "twins, by name": (
        {"x/a.md": TEXT, "y/b.md": TEXT},
        {"z/a.md": TEXT, "z/b.md": TEXT},
        {"x/a.md": "z/a.md", "y/b.md": "z/b.md"},
    ),
    "twins, by folder": ({"a/one/L": TEXT, "a/two/L": TEXT}, {"b/two/L": TEXT}, {"a/two/L": "b/two/L"}),
    "into a folder": ({"x/L": TEXT, "L": OTHER}, {"y/x/L": changed(1), "L": OTHER}, {"x/L": "y/x/L"}),
    "beside a weaker candidate": ({"a.md": TEXT}, {"b.md": TEXT, "c.md": changed(2)}, {"a.md": "b.md"}),
    "a skill's new name": (
        {"s/a/SKILL.md": skill("a"), "s/a/0.md": TEXT * 2},
        {"s/b/SKILL.md": skill("b"), "s/b/r/0.md": TEXT + changed(1)},
        {"s/a/SKILL.md": "s/b/SKILL.md", "s/a/0.md": "s/b/r/0.md"},
    ),
    "a skill's file's new name": (
        {"a/SKILL.md": skill("a"), "a/r.md": OTHER},
        {"b/SKILL.md": skill("b"), "b/q.md": OTHER},
        {"a/SKILL.md": "b/SKILL.md", "a/r.md": "b/q.md"},
    ),
    "a skill's header": (
        {"a/SKILL.md": skill("a")},
        {"b/SKILL.md": skill("a", changed(1))},
        {"a/SKILL.md": "b/SKILL.md"},
    ),
    "a skill's folder": ({"x/a/SKILL.md": TEXT}, {"y/a/SKILL.md": changed(1)}, {"x/a/SKILL.md": "y/a/SKILL.md"}),
    "out of a skill that stays": (
        {"a/SKILL.md": OTHER, "a/r.md": TEXT},
        {"a/SKILL.md": OTHER, "q.md": TEXT},
        {"a/r.md": "q.md"},
    ),
}


@pytest.mark.parametrize("case", CLEAR)
def test_a_rename_is_clear_by_content_and_name(case):
    old, new, expected = CLEAR[case]
    assert found(old, new) == (expected, expected, {})


UNCLEAR = {
    "another name and other words": ({"a.md": TEXT}, {"b.md": changed(1)}, {"a.md": ["b.md"]}),
    "half of the words": ({"a.md": TEXT}, {"b.md": changed(5)}, {"a.md": ["b.md"]}),
    "the same name, too few words": ({"x/a.md": TEXT}, {"y/a.md": changed(4)}, {"x/a.md": ["y/a.md"]}),
    "a common name": ({"x/L": TEXT, "L": OTHER}, {"y/L": changed(1), "L": OTHER}, {"x/L": ["y/L"]}),
    "two copies": ({"a.md": TEXT}, {"b.md": TEXT, "c.md": TEXT}, {"a.md": ["b.md", "c.md"]}),
    "two namesakes": ({"x/a.md": TEXT}, {"y/a.md": TEXT, "z/a.md": changed(1)}, {"x/a.md": ["y/a.md", "z/a.md"]}),
    "the name or the bytes": (
        {"x/a.md": TEXT},
        {"y/a.md": changed(1), "z/b.md": TEXT},
        {"x/a.md": ["z/b.md", "y/a.md"]},
    ),
    "a twin that stays": ({"a.md": TEXT, "c.md": TEXT}, {"b.md": TEXT, "c.md": TEXT}, {"a.md": ["b.md"]}),
    "a template": ({"a/SKILL.md": skill("a")}, {"b/SKILL.md": skill("b", changed(1))}, {"a/SKILL.md": ["b/SKILL.md"]}),
    "only a header": (
        {"a/SKILL.md": skill("a", "")},
        {"b/SKILL.md": skill("b", "").replace("# b", "# a")},
        {"a/SKILL.md": ["b/SKILL.md"]},
    ),
    "another heading": ({"a.md": f"# a\n{TEXT}# c\n"}, {"b.md": f"# a\n{TEXT}# d\n"}, {"a.md": ["b.md"]}),
    "another name below": (
        {"a.md": f"name: a\n{TEXT}name: c\n"},
        {"b.md": f"name: a\n{TEXT}name: d\n"},
        {"a.md": ["b.md"]},
    ),
    "another skill's licence": (
        {"a/SKILL.md": OTHER, "a/L": TEXT},
        {"b/SKILL.md": "tea\n", "b/L": TEXT},
        {"a/L": ["b/L"]},
    ),
    "to a third skill": (
        {"a/SKILL.md": skill("a", OTHER), "a/L": TEXT},
        {"b/SKILL.md": skill("b", OTHER), "c/L": changed(1)},
        {"a/L": ["c/L"]},
    ),
}


@pytest.mark.parametrize("case", UNCLEAR)
def test_any_other_match_is_only_likely(case):
    old, new, expected = UNCLEAR[case]
    clear, likely, unclear = found(old, new)
    assert (unclear, likely) == (expected, {**clear, **{path: others[0] for path, others in expected.items()}})


def test_a_name_alone_is_a_question_and_no_match():
    assert found({"x/a.md": TEXT}, {"y/a.md": OTHER}) == ({}, {}, {"x/a.md": ["y/a.md"]})


def test_unlike_files_and_empty_files_are_no_candidates():
    assert found({"a.md": TEXT, "b": ""}, {"c.md": changed(6), "d": ""}) == ({}, {}, {})


def test_a_new_file_is_the_likely_match_of_one_file_the_nearest_by_name():
    old = {"a/one/L": TEXT, "a/two/L": TEXT, "a/two/M": TEXT}
    assert found(old, {"b/two/L": changed(4)}).likely == {"a/two/L": "b/two/L"}


@pytest.mark.parametrize(("most", "candidates"), [(9, ["e.md", "y/a.md"]), (8, ["e.md"]), (1, ["e.md"]), (0, None)])
def test_past_a_limit_only_the_files_that_no_name_or_bytes_match_are_compared(monkeypatch, most, candidates):
    old = {"x/a.md": changed(4), "b.md": OTHER, "c.md": TEXT}
    new = {"y/a.md": changed(3).replace("x", "y"), "d.md": OTHER, "e.md": TEXT.replace("ten", "x")}
    monkeypatch.setattr(renames, "_MOST_PAIRS", most)
    assert (found(old, new).clear, found(old, new).unclear.get("c.md")) == ({"b.md": "d.md"}, candidates)


def test_a_link_is_no_version_of_a_file_and_a_script_is():
    pairs = [(link("a"), as_file("a")), (as_file("a"), link("a")), (link("a"), link("a")), (script("a"), as_file("a"))]
    assert [closeness(*pair) for pair in pairs] == [0, 0, 2, 2]
    assert closeness(as_file("a"), as_file("a\0")) == 0


def test_a_path_takes_the_new_name_of_the_nearest_renamed_folder():
    names = {"a": "x", "a/b": "y/z", "c.md": "d.md"}
    assert [under_new_name(path, names) for path in ("a/b/c", "a/c", "c.md", "ab")] == ["y/z/c", "x/c", "d.md", "ab"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"a": TEXT}, {"a": OTHER, "b": changed(3)}, ["b"]),
        ({"a": TEXT}, {"a": OTHER, "b": changed(4)}, []),
        ({"a": TEXT}, {"a": changed(4), "b": changed(1)}, ["b"]),
        ({"a": TEXT}, {"a": changed(3), "b": changed(1)}, []),
        ({"a": TEXT}, {"a": changed(1), "b": TEXT, "c": TEXT}, ["b", "c"]),
        ({"a": TEXT}, {"a": TEXT, "b": TEXT}, []),
        ({"a": TEXT, "b": OTHER}, {"b": TEXT}, ["b"]),
        ({"a": TEXT, "b": changed(1)}, {"b": TEXT}, []),
        ({"a": TEXT, "b": OTHER}, {"a": changed(1), "b": TEXT}, []),
        ({"a": TEXT}, {"b": TEXT}, []),
        ({"a": ""}, {"a": OTHER, "b": ""}, []),
    ],
    ids=[
        *("a stub stays", "too unlike", "more is elsewhere", "most stays", "the bytes are elsewhere", "a copy"),
        *("over another file", "a file that was alike", "a copy over another file", "a plain rename", "empty"),
    ],
)
def test_a_text_is_displaced_if_another_file_newly_has_more_of_it(old, new, expected):
    trees = ({path: as_file(text) for path, text in side.items()} for side in (old, new))
    assert displaced_texts(["a"], *trees) == [("a", path) for path in expected]


TASTING = "".join(f"Step {n} is to taste soup{n} slowly.\n" for n in range(10))
LIGHTLY, HEAVILY = TASTING.replace("Step 3", "Then"), TASTING.replace("is to taste", "asks for taste")


@pytest.mark.parametrize(
    ("source", "files", "expected"),
    [
        ("p/agents/a.md", {"agents/a.agent.md": HEAVILY}, "agents/a.agent.md"),
        ("p/agents/a.md", {"notes/a.md": LIGHTLY}, "notes/a.md"),
        ("p/agents/a.md", {"notes/a.md": TASTING.replace("is to taste", "asks for some")}, None),
        ("p/agents/a.md", {"agents/a.md": TASTING.replace("is to taste", "asks for some")}, "agents/a.md"),
        ("p/agents/a.md", {"agents/b.md": LIGHTLY}, None),
        ("p/agents/a.md", {"notes/b.md": TASTING}, "notes/b.md"),
        ("p/agents/a.md", {"one/a.md": LIGHTLY, "two/a.md": LIGHTLY}, None),
        ("p/agents/a.md", {"one/a.md": LIGHTLY, "two/a.md": TASTING}, "two/a.md"),
        ("p/agents/a.md", {"one/b.md": TASTING, "two/a.md": TASTING}, "two/a.md"),
        ("p/agents/a.md", {"one/a.md": TASTING, "agents/a.md": TASTING}, "agents/a.md"),
        ("p/.one/plugin.json", {".two/plugin.json": LIGHTLY}, None),
        ("p/one/.env.a", {"one/.env.b": LIGHTLY, "one/.other": LIGHTLY}, "one/.env.b"),
    ],
)
def test_a_copy_has_the_same_text_or_the_same_stem_and_no_rival(source, files, expected):
    found = find_copies({source: as_file(TASTING)}, {path: as_file(text) for path, text in files.items()})
    assert found == ({source: expected} if expected else {})


@pytest.mark.parametrize(
    ("text", "path", "is_copy"),
    [("1 2 3 4", "b.md", False), ("1 2 3 4 5", "b.md", True), ("1", "a.md", True), ("", "a.md", False)],
)
def test_a_short_text_is_a_copy_only_under_its_own_name(text, path, is_copy):
    assert bool(find_copies({"p/a.md": as_file(text)}, {path: as_file(text)})) == is_copy


def test_a_text_that_two_sources_have_is_the_copy_of_neither():
    assert find_copies(dict.fromkeys(("p/a/L", "p/b/L"), as_file(TASTING)), {"c/L": as_file(TASTING)}) == {}
