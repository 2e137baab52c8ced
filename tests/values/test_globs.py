"""Which paths a glob names. A wrong answer here translates or allows the wrong file."""

import pytest

from pstack_sync._values.globs import Globs, covering, escape
from pstack_sync._values.paths import ADDED

PATHS = sorted(["!a.md", "*.md", "a.md", "a.mdx", "a\nb.md", "a\\b", "ab.md", "b/a.md", "b/c/a.md", "bc/a.md", "z"])


@pytest.mark.parametrize(
    ("globs", "chosen"),
    [
        ([], []),
        (["a.md"], ["a.md"]),
        (["b"], []),
        (["a*.md"], ["a\nb.md", "a.md", "ab.md"]),
        (["a?md"], []),
        (["b/*"], ["b/a.md"]),
        (["b/**"], ["b/a.md", "b/c/a.md"]),
        (["b**/a.md"], ["b/a.md", "b/c/a.md", "bc/a.md"]),
        (["b/**/a.md"], ["b/a.md", "b/c/a.md"]),
        (["**/a.md"], ["a.md", "b/a.md", "b/c/a.md", "bc/a.md"]),
        (["a**b.md"], ["a\nb.md", "ab.md"]),
        (["\\*.md"], ["*.md"]),
        (["\\!a.md"], ["!a.md"]),
        (["\\!*"], ["!a.md"]),
        (["a\\\\b"], ["a\\b"]),
        (["b/**", "!b/c/**"], ["b/a.md"]),
        (["b/**", "!b/a.md"], ["b/c/a.md"]),
        (["!b/a.md", "b/**"], ["b/a.md", "b/c/a.md"]),
        (["b/**", "!b/**", "b/a.md"], ["b/a.md"]),
        (["z", "a.md"], ["a.md", "z"]),
    ],
)
def test_a_glob_selects_and_matches_the_same_paths(globs, chosen):
    assert Globs(tuple(globs)).select(PATHS) == chosen
    assert list(filter(Globs(tuple(globs)).matches, PATHS)) == chosen


@pytest.mark.parametrize("path", PATHS)
def test_an_escaped_path_names_only_itself(path):
    assert Globs((escape(path),)).select(PATHS) == Globs((escape(path),)).named() == [path]


def test_a_wildcard_reaches_the_files_that_a_base_adds_only_by_their_prefix_or_to_take_away():
    added = f"{ADDED}a.md"
    assert not Globs(("**",)).matches(added)
    assert Globs((f"{ADDED}**",)).matches(added)
    assert not Globs((added, "!**")).matches(added)


@pytest.mark.parametrize(
    ("globs", "named", "has_wildcard", "tops"),
    [
        (["a.md", "b/a.md"], ["a.md", "b/a.md"], False, ["a.md", "b/a.md"]),
        (["b/c/a*", "*.md"], [], True, ["b/c", ""]),
        (["a.md", "b/a.md", "!b/*"], ["a.md"], False, ["a.md", "b/a.md"]),
        (["b/*", "!z", "z/y"], ["z/y"], True, ["b", "z/y"]),
        (["!z", "z"], ["z"], False, ["z"]),
    ],
)
def test_what_globs_say_without_any_paths(globs, named, has_wildcard, tops):
    globs = Globs(tuple(globs))
    assert (globs.named(), globs.has_wildcard(), globs.tops()) == (named, has_wildcard, tops)


def test_a_cover_takes_the_highest_folder_that_holds_no_other_path():
    wanted = ["a/b/c/d/1", "a/b/c/2", "a/3", "e*/4", "*"]
    assert covering(wanted, ["a/other"]) == ["\\*", "a/3", "a/b/**", "e\\*/**"]
