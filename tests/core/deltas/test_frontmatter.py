import pytest

from tests.core.memory import A, Memory, applied, misfit, refusal
from tests.world import delta

BODY = "\nname: in the body\n---\n"
NOT_YAML = "d cannot edit the frontmatter as YAML: {}. Use a replace delta for this file."


@pytest.mark.parametrize(
    ("before", "keys", "after", "hits"),
    [
        ("a:   'x'  # why\nb: 1\n", {"set": {"b": 2, "c": "no"}}, "a:   'x'  # why\nb: 2\nc: 'no'\n", 2),
        (
            "a: 'x'\nb: [1, {c: 2}]\n",
            {"set": {"a": "x", "b": [1, {"c": 2}], "d": 1}},
            "a: 'x'\nb: [1, {c: 2}]\nd: 1\n",
            1,
        ),
        (
            "a: [1]\nb: {c: 1}\nd: {e: 1}\nf: '1'\n",
            {"set": {"a": [2], "b": {"c": 2}, "d": {"x": 1}, "f": 1}},
            "a:\n- 2\nb:\n  c: 2\nd:\n  x: 1\nf: 1\n",
            4,
        ),
        ("a: |\n  one\n\n  two\n\n# About b.\nb: 1\n", {"remove": ["a", "absent"]}, "\n# About b.\nb: 1\n", 1),
        ("# About a.\n", {"set": {"a": 1}}, "# About a.\na: 1\n", 1),
        ("z: 0\n'a': 1 # kept\n", {"rename": {"a": "b", "absent": "c"}}, "z: 0\nb: 1 # kept\n", 1),
        ("a: 1\n", {"rename": {"a": "my key"}}, "my key: 1\n", 1),
        ("a: 1\n", {"rename": {"a": "yes"}}, "'yes': 1\n", 1),
        ("a: é\nb: 2\nc: 3\n", {"to_metadata": ["a", "c", "absent"]}, "b: 2\nmetadata:\n  a: é\n  c: 3\n", 2),
        (
            "metadata:\n    x: 1\nz: 0\na:\n- 1\n",
            {"to_metadata": ["a"]},
            "metadata:\n    x: 1\n    a:\n    - 1\nz: 0\n",
            1,
        ),
        ("metadata: {x: 1}\na: b\n", {"to_metadata": ["a"]}, "metadata: {a: b, x: 1}\n", 1),
        ("metadata: {}\nz: 0\na: b\n", {"to_metadata": ["a"]}, "metadata:\n  a: b\nz: 0\n", 1),
        (
            "a: 1\nb: 2\n",
            {"rename": {"a": "c"}, "remove": ["b"], "to_metadata": ["c"], "set": {"c": 3}},
            "metadata:\n  c: 1\nc: 3\n",
            4,
        ),
    ],
)
def test_only_the_named_keys_change(before, keys, after, hits):
    rendered = Memory({A: f"---\n{before}---\n{BODY}"}, delta("frontmatter", A, "d", **keys)).render()
    assert rendered.files["a.md"].file.data.decode() == f"---\n{after}---\n{BODY}"
    assert (rendered.findings, rendered.matches) == ((), {"d": {A: hits}})


def test_a_header_is_made_where_there_is_none_and_endings_are_kept():
    setting = delta("frontmatter", A, set={"a": 1})
    assert applied("\ufeffText.\r\n", setting) == "\ufeff---\r\na: 1\r\n---\r\nText.\r\n"


def test_a_wildcard_passes_over_what_it_does_not_concern():
    files = {A: "---\nold: 1\n---\n", "kit/b": "---\nnot: yaml: here\n---\n", "kit/c": b"\0", "kit/d": "old: 1\n"}
    rendered = Memory(files, delta("frontmatter", "**", "d", remove=["old"])).render()
    assert (rendered.findings, rendered.matches) == ((), {"d": {A: 1}})


@pytest.mark.parametrize(
    ("header", "keys", "message"),
    [
        ("a: b: c\n", {"remove": ["a"]}, NOT_YAML.format("mapping values are not allowed in this context")),
        ("{a: 1}\n", {"remove": ["a"]}, NOT_YAML.format("it does not have one key on each line")),
        ("- a\n", {"remove": ["a"]}, NOT_YAML.format("it does not have one key on each line")),
        ("a: 1\na: 2\n", {"remove": ["a"]}, NOT_YAML.format("it has a twice")),
        ("z: 0\na: &x 1\nb: *x\n", {"remove": ["z", "a"]}, NOT_YAML.format("found undefined alias")),
        (
            "a: 1\nb: 2\n",
            {"rename": {"a": "b"}},
            "d would rename a to b, which is there already. Remove either key first.",
        ),
        (
            "a: 1\nmetadata: x\n",
            {"to_metadata": ["a"]},
            "d cannot move a: metadata is not a map. Remove or rename metadata first.",
        ),
        (
            "a: 1\nmetadata: {a: 2}\n",
            {"to_metadata": ["a"]},
            "d cannot move a: metadata has it already. Remove either key first.",
        ),
    ],
)
def test_a_header_that_cannot_take_the_change_is_a_finding(header, keys, message):
    assert misfit(f"---\n{header}---\n", delta("frontmatter", A, "d", **keys)) == ("stale-delta", message)


def test_a_delta_with_nothing_to_do_is_refused():
    assert (
        refusal(delta("frontmatter", A, "d", remove=[]))
        == "d needs at least one of set, rename, remove and to_metadata."
    )


def test_a_header_past_a_limit_is_refused():
    message = refusal(delta("frontmatter", A, remove=["a"]), content=f"---\na: {'[' * 40}{']' * 40}\n---\n")
    assert message.startswith("LimitError: The frontmatter is over the limit")


@pytest.mark.parametrize(
    ("header", "renamed"), [("title: T\nabout: A\n", "name: T\ntitle: A\n"), ("about: A\n", "name: A\n")]
)
def test_keys_are_renamed_in_the_order_of_their_names_or_if_that_cannot_be_as_declared(header, renamed):
    keys = delta("frontmatter", A, rename={"title": "name", "about": "title"})
    assert applied(f"---\n{header}---\n", keys) == f"---\n{renamed}---\n"
