"""Text in a reason, a path or upstream stays text wherever it is shown."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.world import HOSTILE, delta, hostile_port


def test_it_makes_no_markup_in_markdown(port):
    hostile_port(port)
    port.upstream.commit({"kit/skills/b.md": f"Changed {HOSTILE}\n"}, message=HOSTILE)
    for command in ("parity-report", "update"):
        html = MarkdownIt("commonmark").enable("table").render(port.text(command, "--format", "md").out)
        assert "&lt;script&gt;" in html
        tags = set(re.findall(r"<(\w+)", html))
        assert tags <= {
            "h1",
            "h2",
            "p",
            "strong",
            "ul",
            "li",
            "table",
            "thead",
            "tbody",
            "tr",
            "th",
            "td",
            "details",
            "summary",
            "pre",
            "code",
            "del",
            "ins",
        }


@pytest.mark.parametrize("reference", ["#12", "GH-4", "gh-4", "team/kit#7", "@someone"])
def test_upstreams_issues_and_users_are_not_taken_for_the_ports(synced, reference):
    synced.upstream.commit({"kit/skills/b.md": "New.\n"}, message=f"Fixes {reference}")
    shown = MarkdownIt().enable("table").render(synced.text("update", "--format", "md").out)
    assert reference not in shown
    assert f"<td>Fixes {reference}</td>" in shown.replace("\u200b", "")


def test_a_bar_stays_in_its_table_cell(port):
    port.declare(delta("replace", "**", find="milk", with_="tea", reason="One | two\nthree"))
    port.sync()
    assert "<td>One | two three</td>" in MarkdownIt().enable("table").render(port.text("parity-report").out)


@pytest.mark.parametrize("output_format", ["text", "github"])
def test_it_gives_no_command_to_a_terminal_or_to_github(port, output_format):
    name = hostile_port(port)
    commands = (["verify-sync"], ["check-piisms"], ["explain", f"{name}:1"], ["sync-upstream"], ["explain", HOSTILE])
    runs = [port.text(*command, "--format", output_format) for command in commands]
    said = "".join(ran.out + ran.err for ran in runs)
    assert "planted" in said
    assert not re.search("[\x1b\r]", said)
    assert all(
        re.match(r"::(error|notice) (file|title)=", line) for line in said.split("\n") if line.lstrip()[:2] == "::"
    )
