"""`check-piisms` reads everything that ships, and names what it could not."""

import os

import pytest

from pstack_sync._values import limits
from tests.world import RINSE, delta

PHRASE = "Hand the job to the Task tool.\n"


def rules_found(port, text):
    port.write(f"out/{RINSE}", text)
    return [finding["rule"] for finding in port.run("check-piisms").json["findings"]]


@pytest.mark.parametrize("how", [[], ["out"]], ids=["the port", "a path"])
def test_an_ignored_file_is_read_with_the_ports_rules(port, how):
    port.configure(ignore=["extra"])
    port.declare(forbid=[{"id": "old", "regex": "acme"}])
    port.sync()
    port.write("out/extra/SKILL.md", f"{PHRASE}By acme.\n")
    assert [it["rule"] for it in port.run("check-piisms", *how).json["findings"]] == ["task-tool", "old"]


@pytest.mark.parametrize(
    "space", ["\n", "\r\n", " \n    ", "\n> ", "\n// ", "\n# ", "\xa0", "\u202f", "\t", "  ", "&nbsp;", "\xa0\n"]
)
def test_a_phrase_is_found_across_any_space(synced, space):
    text = "- Use the Task~tool.\n- Use a cloud~agent.\n- See the in-app~browser.\n- Use the Project~store.\n"
    assert rules_found(synced, text.replace("~", space)) == ["task-tool", "cloud-agent", "host-tool", "cursor-project"]


def test_a_no_break_space_in_latin_1_too(synced):
    assert rules_found(synced, "Use Plan\xa0Mode.\n".encode("latin-1")) == ["chat-mode"]


@pytest.mark.parametrize(
    "text",
    [
        "Name the Task\n\ntool by tool.\n",
        "- Plan\n- Mode\n",
        "Ask an agent\n## Mode\n",
        "interface A {\n  readonly agent: Name\n  readonly mode: Kind\n}\n",
        "Pick a model for each.\nSet the colour to `auto`.\n",
    ],
)
def test_lines_that_are_no_wrap_make_no_phrase(synced, text):
    assert rules_found(synced, text) == []


def test_the_ports_own_phrases_and_allowances_cross_a_wrap_too(synced):
    synced.declare(
        forbid=[{"id": "old", "regex": "acme bot"}, {"id": "line", "regex": "import.*secret"}],
        allow=[{"files": RINSE, "text": "no Task tool", "reason": "It says so."}],
    )
    assert rules_found(synced, "There is no\nTask\ntool. Ask acme\nbot to import it,\nand keep the secret.\n") == [
        "old"
    ]


@pytest.mark.parametrize("top", ["", "out/"], ids=["the port", "a path"])
def test_each_file_that_could_not_be_read_is_named(synced, monkeypatch, top):
    monkeypatch.setattr(limits, "FILE_BYTES", 5000)
    synced.configure(ignore=["big.md"])
    synced.declare(delta("add", path="skills/*"))
    for path, data in {"wide.md": PHRASE.encode("utf-16"), "big.md": "x" * 5001, "a/node_modules/b.md": PHRASE}.items():
        synced.write(f"out/{path}", data)
    synced.out("skills/inside").symlink_to("brew")
    synced.out("skills/outside").symlink_to("../../deltas")
    os.mkfifo(synced.out("pipe"))
    assert synced.ok("check-piisms", *[top] * bool(top)).noticed == [
        ("unchecked", top + path) for path in ("big.md", "pipe", "skills/outside", "wide.md", "a/node_modules")
    ]
