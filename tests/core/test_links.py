import pytest

from tests.core.memory import Memory, link, said
from tests.world import delta

FILES = {"kit/a/b.md": "B", "kit/gone.md": "G", "kit/alias": link("a"), "common/c.md": "C"}
DELTAS = [delta("exclude", "kit/gone.md"), delta("add", path="mine/deep/*.md")]


def notices(target):
    port = Memory(FILES | {"kit/a/link": link(target)}, *DELTAS)
    port["out/mine/deep/x.md"] = "Mine."
    return said(port.synced().verify().notices)


@pytest.mark.parametrize("target", ["b.md", ".", "..", "../alias/b.md", "../mine", "../mine/deep", "../mine/deep/x.md"])
def test_a_link_to_what_ships_is_not_mentioned(target):
    assert notices(target) == []


@pytest.mark.parametrize(
    ("target", "resolved"), [("../gone.md", "gone.md"), ("../alias/none", "a/none"), ("B.md", "a/B.md")]
)
def test_a_link_to_anything_else_is_named(target, resolved):
    message = f"This is a symlink to {resolved}, which does not ship. Mount its target there, or exclude the link."
    assert notices(target) == [("dangling-link", "a/link", message)]
