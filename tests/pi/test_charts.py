"""/visualize."""

import re
from xml.etree import ElementTree

from tests.pi.standin import steps


def shapes(text, kind):
    return ElementTree.parse(re.search(r"Saved as (.*)", text)[1]).findall(f".//{{*}}{kind}")


def test_typed_numbers_become_bars_from_zero(pi):
    said = pi.tell("/visualize bar New York=30, b=-10, <i>&=0")
    assert said.splitlines()[:3] == [
        "New York           │" + "█" * 30 + " 30",
        "b        ██████████│ -10",
        "<i>&               │ 0",
    ]
    _background, *bars = shapes(said, "rect")
    assert [int(bar.get("width")) for bar in bars] == [480, 160, 0]
    assert "<i>&" in [text.text for text in shapes(said, "text")]
    assert list(pi.work.iterdir()) == []


def test_the_model_draws_a_line_for_a_request_in_words(pi):
    points = [{"label": label, "value": value} for label, value in (("v1", 120), ("v2", 80), ("v3", 100))]
    pi.script = steps(("pstack_chart", {"kind": "line", "title": "Start </title>\x00 in ms", "points": points}))
    first, last = pi.ask("/visualize the start time of each version")
    assert "pstack_chart" in first.said("user") and "the start time of each version" in first.said("user")
    rows = last.heard.splitlines()[1:12]
    assert [(row, line.index("●")) for row, line in enumerate(rows) if "●" in line] == [(0, 5), (5, 31), (10, 18)]
    assert rows[0].startswith("120 │") and rows[10].startswith(" 80 │")
    assert [int(dot.get("cy")) for dot in shapes(last.heard, "circle")] == [40, 340, 190]


def test_what_is_no_number_draws_nothing_and_one_point_is_drawn(pi):
    said = pi.tell(*[f"/visualize bar {data}" for data in ("a=1,000 b=2", "a=3 ms, b=4", "a=x", "a=1e999")])
    assert said.count("is not LABEL=NUMBER") == 3 and "finite number" in said
    assert not (pi.agent_folder / "pstack-charts").exists()
    said = pi.tell("/visualize line a=0", "/visualize bar a=0")
    assert said.count("Saved as") == 2 and "NaN" not in said
