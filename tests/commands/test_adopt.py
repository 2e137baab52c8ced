import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._services.adopt.pi_deltas import python_pattern, python_replacement
from tests.strategies import contents, edited
from tests.world import Port, Repository, git

LONG = " ".join(f"word{number}" for number in range(60)) + "\n"
FILES = {
    "kit/skills/a/SKILL.md": "Open the Task tool.\nThen wait for 3 minutes.\n" + LONG,
    "kit/skills/b/SKILL.md": "Close the Task tool.\n" + LONG,
    "kit/skills/c/SKILL.md": "Untouched.\n",
    "kit/skills/c/notes.md": "Untouched too.\n",
    "kit/skills/c/run.sh": ("#!/bin/sh\n", "100755"),
    "kit/skills/d/SKILL.md": LONG,
    "kit/skills/gone/SKILL.md": "Dropped.\n",
    "kit/agents/x.md": f"An agent. {LONG}",
    "kit/LICENSE": "A licence.\n",
    "kit/README.md": "Upstream's own page.\n",
    "other/skills/c/SKILL.md": "Untouched.\n",
    "other/LICENSE": "A licence.\n",
}


@pytest.fixture
def history(tmp_path):
    upstream = Repository(tmp_path / "upstream")
    upstream.commit(FILES | {"kit/skills/a/SKILL.md": "An early draft.\n"})
    upstream.base = upstream.commit(FILES)
    upstream.commit({"kit/skills/b/SKILL.md": "Close the Task tool at once, and say so.\n" + LONG})
    return upstream


def copy(tmp_path, upstream, prefix="", leave_out=("gone", "README")):
    port = Port(tmp_path / "port")
    port.upstream, port.settings["output"] = upstream, "."
    for path, content in FILES.items():
        if path.startswith("kit/") and not any(word in path for word in leave_out):
            port.write(prefix + path[4:], content if isinstance(content, str) else content[0])
            port.out(prefix + path[4:]).chmod(0o644 if isinstance(content, str) else 0o755)
    return port


def adopt(port, *arguments):
    before = port.tree()
    ran = port.ok("adopt", "--upstream", port.upstream.path, *arguments)
    assert before.items() <= port.tree().items()
    port.ok("verify-sync")
    assert port.refuses(0, "sync-upstream", "--locked").json["changes"] == []
    return ran


def test_it_finds_the_base_and_the_mapping_and_keeps_edits_small(history, tmp_path):
    port = copy(tmp_path, history, "pkg/")
    for name in "ab":
        port.edit(f"pkg/skills/{name}/SKILL.md", "Task", "subagent")
    port.edit("pkg/skills/a/SKILL.md", "3 minutes", "4 minutes")
    port.edit("pkg/agents/x.md", "An agent", "A helper")
    port.write("pkg/skills/d/SKILL.md", "All new.\n")
    port.write("pkg/skills/mine/SKILL.md", "Mine.\n")
    port.write("pkg/README.md", "Nothing alike.\n")
    port.out("pkg/LICENSE").rename(port.out("COPYING"))
    port.out("pkg/skills/c/run.sh").chmod(0o644)
    ran = adopt(port)
    assert (ran.json["rev"], ran.json["confidence"]) == (history.base, "high")
    assert ran.json["mounts"] == {"kit/skills": "pkg/skills", "kit/agents": "pkg/agents", "kit/LICENSE": "COPYING"}
    assert [(it["kind"], it.get("files", it.get("path")), it.get("find")) for it in port.deltas()] == [
        ("exclude", ["kit/README.md"], None),
        ("exclude", ["kit/skills/gone/**"], None),
        ("replace", "kit/skills/a/SKILL.md", "3 minutes."),
        ("replace", "kit/agents/x.md", "An agent."),
        ("override", "kit/skills/d/SKILL.md", None),
        ("chmod", "kit/skills/c/run.sh", None),
        ("replace", "**/*.md", None),
        ("add", "pkg/skills/mine/**", None),
    ]
    assert ran.noticed == [("url", None), ("accident", "pkg/skills/c/run.sh")]
    assert port.ok("parity-report").json["delta_counts"]["unreviewed"] == ran.json["unreviewed"] == 8
    assert port.refuses(1, "update").found == [("new-hit", "pkg/skills/b/SKILL.md")]
    port.ok("update", "--accept", "task")
    assert port.out("pkg/skills/b/SKILL.md").read_text().startswith("Close the subagent tool at once")


def test_a_port_saved_with_crlf_and_boms_has_the_same_base_and_no_override(history, tmp_path):
    port = copy(tmp_path, history)
    for path, (data, _) in port.tree().items():
        port.write(path, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    assert adopt(port).json["rev"] == history.base
    assert [it["id"] for it in port.deltas() if it["kind"] != "exclude"] == ["crlf", "bom"]


def test_a_file_left_at_an_older_version_is_pointed_out(history, tmp_path):
    port = copy(tmp_path, history)
    port.write("skills/a/SKILL.md", "An early draft.\n")
    _, notice = adopt(port, "--rev", history.base, "--mount", "kit/skills=skills").json["notices"]
    assert f"upstream's version from {git(history.path, 'rev-parse', 'main~2')[:7]}" in notice["message"]


def test_ignored_files_and_symlinks_are_left_as_they_are(history, tmp_path):
    port = copy(tmp_path, history)
    git(port.root, "init", "-q")
    port.write(".gitignore", "*.log\nnotes.md\n")
    port.write("skills/a/debug.log", "Noise.\n")
    port.out("skills/d/SKILL.md").unlink()
    port.out("skills/d/SKILL.md").symlink_to("../a/SKILL.md")
    assert adopt(port).json["counts"]["pi-only"] == 1
    port.out("skills/a/debug.log").unlink()
    port.ok("verify-sync")


def test_what_cannot_be_adopted_is_refused_untouched(history, tmp_path):
    port = Port(tmp_path / "unrelated")
    port.write("skills/z.md", "Nothing alike.\n")
    url = ("--upstream", history.path)
    assert "Name it with --rev" in port.refuses(2, "adopt", *url).err
    assert "needs --upstream" in port.refuses(2, "adopt").err
    assert "FROM=TO" in port.refuses(2, "adopt", *url, "--mount", "kit").err
    port = copy(tmp_path, history)
    assert "nothing there" in port.refuses(2, "adopt", *url, "--mount", "kit/skills=skills", "--mount", "kit/no=no").err
    assert port.refuses(0, "adopt", *url, "--dry-run").json["rev"] == history.base
    adopt(port)
    assert "a port already" in port.refuses(2, "adopt", *url).err


def with_spec(history, tmp_path, based_on=LONG, extra=()):
    port = copy(tmp_path, history, leave_out=("gone", "README", "LICENSE"))
    for name in "ab":
        port.edit(f"skills/{name}/SKILL.md", "Task tool", "$1 tool")
    port.edit("skills/a/SKILL.md", "3 minutes.\n", "minutes: 3 ($).\nAdded.\n")
    port.write("skills/d/SKILL.md", "Overridden, Task and all.\n")
    port.write("skills/own/SKILL.md", "Mine.\n")
    rules = [
        {
            "kind": "override",
            "id": "Z.own-d",
            "path": "skills/d/SKILL.md",
            "basedOn": f"sha256:{hashlib.sha256(based_on.encode()).hexdigest()}",
        },
        {"kind": "substitute", "id": "tool", "path": "{skills,agents}/**/*.md", "find": "Task", "replace": "$1"},
        {
            "kind": "substitute",
            "id": "time",
            "path": "skills/a/*",
            "regex": True,
            "find": r"(\d) (?<unit>minutes)",
            "replace": "$<unit>: $1 ($$)",
        },
        {
            "kind": "insert",
            "id": "note",
            "path": "skills/a/SKILL.md",
            "anchor": "^(Then|word0)",
            "position": "after",
            "text": "Added.",
        },
        {"kind": "exclude", "id": "drop", "path": "skills/gone/**"},
        {"kind": "add", "id": "mine", "path": "skills/own/**"},
        *extra,
    ]
    upstream = {"repo": "https://host.invalid/kit", "path": "kit", "ref": history.base, "version": "1"}
    document = {
        "version": 1,
        "upstream": upstream,
        "rules": [rule | {"reason": f"Why {rule['id']}."} for rule in rules],
    }
    port.write("pi-deltas.json", json.dumps(document).encode("utf-8-sig"))
    return port


def test_a_pi_deltas_file_keeps_its_ids_order_and_reasons(history, tmp_path):
    port = with_spec(history, tmp_path)
    port.write("deltas/pi-deltas.json", port.out("pi-deltas.json").read_bytes())
    assert adopt(port, "--from-spec", "deltas/pi-deltas.json").noticed == [("url", None)]
    ids = ["Z.own-d", "tool", "time", "note", "drop", "mine"]
    assert [(it["id"], it["reason"]) for it in port.deltas()[:-1]] == [(name, f"Why {name}.") for name in ids]
    assert port.deltas()[-1]["files"] == ["kit/LICENSE", "kit/README.md"]


def test_idle_rules_and_unexplained_edits_are_noticed(history, tmp_path):
    port = with_spec(
        history, tmp_path, extra=[{"kind": "substitute", "id": "idle", "path": "**", "find": "zzz", "replace": ""}]
    )
    port.append("skills/c/SKILL.md")
    assert adopt(port, "--from-spec", "pi-deltas.json").noticed == [
        ("url", None),
        ("stale-delta", None),
        ("accident", "skills/c/SKILL.md"),
    ]


def test_an_override_based_on_other_text_needs_accepting(history, tmp_path):
    port = with_spec(history, tmp_path, based_on="Older.")
    arguments = ("--from-spec", "pi-deltas.json")
    assert port.refuses(1, "adopt", "--upstream", history.path, *arguments).found == [
        ("stale-baseline", "skills/d/SKILL.md")
    ]
    adopt(port, *arguments, "--accept", "Z.own-d")


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "not valid JSON"), ("[]", "a list of rules"), ('{"rules": [], "upstream": {"repo": 1}}', "needs repo")],
)
def test_a_broken_pi_deltas_file_is_refused(tmp_path, text, message):
    port = Port(tmp_path)
    port.write("spec.json", text)
    assert message in port.refuses(2, "adopt", "--from-spec", "spec.json").err


def test_javascripts_regex_syntax_is_translated():
    assert python_pattern(r"(?<a>[$^]\$)\k<a>[^](?<!x)$", "") == r"(?P<a>[$^]\$)(?P=a)[\s\S](?<!x)\Z"
    assert python_pattern(r"^\w\u{1F600}$", "gim") == r"(?ima)^\w\U0001F600$"
    assert python_replacement(r"$1$&$$1 \n $x") == r"\g<1>\g<0>$1 \\n $x"


@pytest.mark.slow
@settings(max_examples=60)
@given(st.data())
def test_any_edited_copy_adopts_and_keeps_every_byte(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("adopt")
    originals = {name: data.draw(contents) for name in ("a.md", "b c.md", "d/*.md", "d/é")}
    port = Port(folder / "port")
    port.upstream = Repository(folder / "upstream")
    port.upstream.commit({f"kit/skills/{name}": content for name, content in originals.items()})
    for name in ("a.md", *data.draw(st.sets(st.sampled_from([*originals, "d/mine", "mine/x"])))):
        port.write(f"skills/{name}", data.draw(edited(originals.get(name, b""))))
    adopt(port, "--rev", "main", "--mount", "kit/skills=skills")


def test_it_learns_rules_unless_it_is_told_to_be_literal(history, tmp_path):
    learning, literal = (copy(tmp_path / name, history) for name in ("learning", "literal"))
    for port in (learning, literal):
        for name in "ab":
            port.edit(f"skills/{name}/SKILL.md", "Task", "subagent")
        port.edit("agents/x.md", "word1 ", "one ")
        port.edit("agents/x.md", "word9 ", "nine ")
    assert (adopt(learning).json["rules"], adopt(literal, "--literal").json["rules"]) == (["task"], [])
    assert len(learning.deltas()) == len(literal.deltas()) - 2
    assert learning.refuses(0, "tidy").json["changes"] == []
    history.commit({"kit/skills/e/SKILL.md": "One Task, two Tasks.\n"})
    for port, expected in ((learning, "One subagent, two Tasks.\n"), (literal, "One Task, two Tasks.\n")):
        port.ok("update", "--merge", *(["--accept", "task"] if port is learning else []))
        assert port.out("skills/e/SKILL.md").read_text() == expected
