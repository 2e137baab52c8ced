"""A port that leaves out files of its base loses the `provides` that those files may supply."""

import json

import pytest

from pstack_sync._adapters.declarations.hosts import host_of
from pstack_sync._core.supplies import lapsed
from tests.core.memory import A, Memory
from tests.core.test_extending import Extending
from tests.world import delta

BOTH = {"question-tool", "create-skill"}
ROW = {"id": "c", "feature": "F", "mechanism": "M", "status": "native", "evidence": "t", "provides": sorted(BOTH)}
ADDED = {
    "code": ("extensions/q.js", "register()"),
    "readme": ("README.md", "It has AskQuestion."),
    "licence": ("LICENSE", "Do as you like."),
    "manifest": ("package.json", "{}"),
    "guide": ("docs/guide.md", "It has AskQuestion."),
    "writer": ("skills/create-skill/SKILL.md", "Write one."),
    "asker": ("agents/asker.md", "Use AskQuestion."),
    "other": ("skills/other/SKILL.md", "Boil."),
}


def team(*deltas, **keys):
    adds = [delta("add", id=name, path=path, from_=f"files/{name}") for name, (path, _) in ADDED.items()]
    base = Memory({A: "one\n"}, *adds, sources={f"files/{name}": text for name, (_, text) in ADDED.items()}, format=2)
    base["deltas/ledger.yaml"] = json.dumps({"capabilities": [ROW]})
    return Extending(base, *deltas, sources={"files/q.js": "ours()"}, **keys)


@pytest.mark.parametrize(
    ("dropped", "lost"),
    [
        ("code", BOTH),
        ("writer", {"create-skill"}),
        ("asker", {"question-tool"}),
        ("readme", set()),
        ("manifest", BOTH),
        ("licence", set()),
        ("guide", set()),
        ("other", set()),
    ],
)
def test_code_may_supply_any_feature_and_prose_only_a_feature_that_it_names(dropped, lost):
    spec = team(drop=[dropped]).spec()
    assert spec.provided() == BOTH - lost
    assert lapsed(spec, host_of(spec).rules) == dict.fromkeys(lost, ADDED[dropped][0])


def test_a_file_is_also_lost_to_an_exclusion_a_mount_or_another_delta_of_the_same_id():
    assert team().spec().provided() == BOTH
    assert team(delta("exclude", "base://extensions/*")).spec().provided() == set()
    assert team(mount={"base://extensions": "attic"}).spec().provided() == set()
    assert team(delta("add", id="code", path="lib/q.js", from_="files/q.js")).spec().provided() == set()


def test_a_file_that_the_port_edits_or_ships_itself_is_not_lost():
    assert team(delta("replace", "base://extensions/q.js", find="reg", with_="Reg")).spec().provided() == BOTH
    assert team(delta("add", id="code", path="extensions/q.js", from_="files/q.js")).spec().provided() == BOTH
    assert team(delta("add", path="extensions/**"), drop=["code"]).spec().provided() == BOTH


def test_the_ports_own_row_provides_the_rule_again():
    port = team(drop=["code"])
    port["deltas/ledger.yaml"] = json.dumps({"capabilities": [ROW | {"id": "ours", "provides": ["question-tool"]}]})
    assert port.spec().provided() == {"question-tool"}
