"""The rules of the layout that the import linter cannot state."""

import ast
import json
import os
import re
import shutil
import subprocess

import pytest

from pstack_sync._core.deltas.registry import KINDS
from tests.world import PROGRAM, PROJECT, RINSE, SAMPLE, cli, delta

PACKAGE = PROJECT / "pstack_sync"
SOURCES = {path.relative_to(PACKAGE).as_posix(): path.read_text() for path in sorted(PACKAGE.rglob("*.py"))}

SHOUT = """
from pstack_sync._core.deltas.delta import Delta, Effect
from pstack_sync._text.edits import Edit


class Shout(Delta):
    kind = "shout"

    def apply(self, upstream, mode, text):
        return Effect(1, (Edit(len(text), len(text), "!" * self.entry["times"]),))
"""


def test_an_init_file_only_names_things():
    def only_names(node):
        is_all = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__"
        return is_all or isinstance(node, ast.ImportFrom)

    inner = {name: ast.parse(text).body[1:] for name, text in SOURCES.items() if name.endswith("/__init__.py")}
    assert len(inner) > 10
    assert [name for name, body in inner.items() if not all(map(only_names, body))] == []


def asks_for_a_kind(source):
    """The lines that compare a `kind` with the name of one."""

    def asks(node):
        names = {it.value for it in ast.walk(node) if isinstance(it, ast.Constant)} & KINDS.keys()
        return names and "kind" in ast.unparse(node)

    return [
        node.lineno for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Compare | ast.Match) and asks(node)
    ]


def test_no_file_asks_which_kind_a_delta_is():
    assert asks_for_a_kind("pass\nif delta.kind in ('span', 'other'): pass") == [2]
    # That file reads another tool's rules, whose kinds have some of the same names.
    ours = {name: text for name, text in SOURCES.items() if name != "_services/adopt/pi_deltas.py"}
    assert {name: lines for name, text in ours.items() if (lines := asks_for_a_kind(text))} == {}


def test_the_core_and_the_generic_host_do_not_know_pi():
    """The class `pi-only` and the code `pi-load` are released names."""
    core = "\n".join(text for name, text in SOURCES.items() if name.startswith(("_core/", "_text/")))
    core += (PACKAGE / "data/hosts/generic.yaml").read_text()
    assert re.findall(r"(?<![a-z])[Pp]i(?![a-z]).*", re.sub(r"(?i)pi[-_](?:only|load)", "", core)) == []


def test_every_kind_has_its_entry_in_the_schema():
    schema = cli("schema", "deltas").json
    listed = schema["properties"]["deltas"]["items"]["properties"]["kind"]["enum"]
    defined = [name for name, rule in schema["definitions"].items() if "kind" in rule.get("properties", ())]
    assert sorted(listed) == sorted(defined) == sorted(KINDS)


@pytest.fixture
def with_a_new_kind(tmp_path):
    """Runs a copy of the program that has one more file, and one more entry in its schema."""
    copy = shutil.copytree(PACKAGE, tmp_path / "program/pstack_sync")
    (copy / "_core/deltas/kinds/shout.py").write_text(SHOUT)
    schema = json.loads((copy / "data/schemas/deltas.json").read_text())
    entry = schema["definitions"]["shout"] = json.loads(json.dumps(schema["definitions"]["exclude"]))
    entry["properties"] |= {"kind": {"enum": ["shout"]}, "times": {"type": "integer"}}
    items = schema["properties"]["deltas"]["items"]
    items["properties"]["kind"]["enum"].append("shout")
    items["else"]["allOf"].append({"if": {"properties": {"kind": {"enum": ["shout"]}}}, "then": entry})
    (copy / "data/schemas/deltas.json").write_text(json.dumps(schema))

    def run(port, *arguments):
        command = [*PROGRAM, *arguments, "--format", "json"]
        environment = os.environ | {"PYTHONPATH": str(copy.parent)}
        return json.loads(subprocess.check_output(command, cwd=port.root, env=environment))

    return run


def test_a_new_kind_is_one_file_and_one_schema_entry(port, with_a_new_kind):
    port.declare(delta("shout", f"kit/{RINSE}", times=3))
    with_a_new_kind(port, "sync-upstream")
    assert port.out(RINSE).read_text().endswith("water.\n!!!")
    assert with_a_new_kind(port, "explain", f"{RINSE}:7")["deltas"][0]["kind"] == "shout"
    assert with_a_new_kind(port, "verify-guards", "--only", "anchor broken: a-shout")["counts"]["caught"] == 1
    port.upstream.commit({f"kit/{RINSE}": SAMPLE[f"kit/{RINSE}"].replace("the pot", "it")})
    with_a_new_kind(port, "update")
    assert port.out(RINSE).read_text().endswith("Rinse it.\n---\n\nRinse with hot water.\n!!!")
