"""Each kind of delta, but for frontmatter."""

import hashlib

import pytest

from pstack_sync._core.render import Applied
from pstack_sync._text.edits import Edit
from pstack_sync._values import limits
from pstack_sync._values.files import File, Mode
from tests.core.memory import A, Memory, applied, link, misfit, refusal, script
from tests.world import delta

IDLE = f"does not change {A}: it finds nothing to change there. Correct it or delete it."
DOCUMENT = (
    "---\nname: x\n---\n# Top\n\n## One\n\nFirst.\n\n```\n## Two\n```\n\n### Inner\n\nDeep.\n\n## Two\n\nSecond.\n"
)


def step_of(content, entry, **keys):
    (step,) = Memory({A: content}, entry, **keys).render().files["a.md"].steps
    return step


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("a.a aaa", {"find": "a.", "with_": r"\1"}, r"\1a aaa"),
        ("aaaaa", {"find": "aa", "with_": "b", "count": 2}, "bba"),
        ("ab cb", {"regex": r"(\w)(?P<last>b)", "with_": r"\g<last>\1"}, "ba bc"),
        ("\ufeffa\r\nb\r\nc", {"find": "a\nb", "with_": "x\ny\nz"}, "\ufeffx\r\ny\r\nz\r\nc"),
        ("a\nb\n", {"find": "a\r\nb", "with_": "x\r\ny"}, "x\ny\n"),
        ("a\r\nb\nc\r\n", {"regex": "(?m)^[bc]$", "with_": "x\ny"}, "a\r\nx\ny\nx\r\ny\r\n"),
        ("", {"regex": r"\A", "with_": "\ufeff"}, "\ufeff"),
    ],
)
def test_replace(before, keys, after):
    assert applied(before, delta("replace", A, **keys)) == after


def test_a_step_holds_its_edits_on_the_stored_text():
    step = step_of("\ufeffa\r\nb b", delta("replace", A, find="b", with_="cc"))
    assert step == Applied("a-replace", 2, (Edit(4, 5, "cc"), Edit(6, 7, "cc")))


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("a\nb b\nc\n", {"before": "b", "text": "x"}, "a\nx\nb b\nc\n"),
        ("a\nb\nc\n", {"after": "b", "text": "x\ny\n"}, "a\nb\nx\ny\nc\n"),
        ("a\nb\nc", {"after": "a\nb", "text": "x"}, "a\nb\nx\nc"),
        ("a\nb", {"after": "b", "text": "xyz"}, "a\nb\nxyz"),
        ("a\nb", {"after": "a", "text": "x"}, "a\nx\nb"),
        ("a\r\nb", {"after": "b", "text": "x"}, "a\r\nb\r\nx"),
        ("ab\nb1\nb2\n", {"after": "^b", "match": "first-regex", "text": "x"}, "ab\nb1\nx\nb2\n"),
        ("a.\nb\n", {"after": ".", "match": "unique-text", "text": "x"}, "a.\nx\nb\n"),
    ],
)
def test_insert(before, keys, after):
    assert applied(before, delta("insert", A, **keys)) == after
    assert step_of(before, delta("insert", A, **keys)).hits == 1


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("end start a end b end", {"from_": "start", "to": "end", "with_": "X"}, "end X b end"),
        ("<a> <b>", {"from_": "<a>", "to": ">", "with_": ""}, ""),
        ("abab", {"from_": "aba", "to": "b", "with_": "x"}, "x"),
        (DOCUMENT, {"heading": "One", "with_": "New."}, "---\nname: x\n---\n# Top\n\nNew.\n## Two\n\nSecond.\n"),
        (DOCUMENT, {"heading": "Two", "with_": ""}, DOCUMENT.removesuffix("## Two\n\nSecond.\n")),
        (DOCUMENT, {"heading": "Top", "with_": "All.\n"}, "---\nname: x\n---\nAll.\n"),
    ],
)
def test_span(before, keys, after):
    assert applied(before, delta("span", A, **keys)) == after


def test_a_span_hides_the_hash_of_the_text_that_it_received():
    step = step_of("a [b\r\nc] d", delta("span", A, from_="[", to="]", with_=""))
    assert (step.hits, step.hides) == (1, hashlib.sha256(b"[b\nc]").hexdigest())


@pytest.mark.parametrize(
    ("text", "kind", "keys", "code", "message"),
    [
        (
            "b\nb\n",
            "insert",
            {"after": "b", "text": "x"},
            "count",
            "finds its anchor on 2 lines. Lengthen the anchor until only one line has the anchor.",
        ),
        (
            "a\nb\nb b\nb",
            "insert",
            {"after": "b", "text": "x"},
            "count",
            "finds its anchor on 3 lines. Lengthen the anchor until only one line has the anchor.",
        ),
        ("a\n", "insert", {"after": "b", "text": "x"}, "stale-delta", IDLE),
        (b"b\0", "insert", {"after": "b", "text": "x"}, "stale-delta", IDLE),
        (
            "a b a b",
            "span",
            {"from_": "a", "to": "b", "with_": ""},
            "count",
            "finds its from 2 times. Choose a unique anchor.",
        ),
        (
            "# A\n# A\n",
            "span",
            {"heading": "A", "with_": ""},
            "count",
            "finds its heading 2 times. Choose a unique anchor.",
        ),
        (
            "b a",
            "span",
            {"from_": "a", "to": "b", "with_": ""},
            "stale-delta",
            "finds from, but no to after it. Choose a new to.",
        ),
        ("b", "span", {"from_": "a", "to": "b", "with_": ""}, "stale-delta", IDLE),
        ("Only text.\n", "span", {"heading": "Only text.", "with_": ""}, "stale-delta", IDLE),
        (b"a b\xff", "span", {"from_": "a", "to": "b", "with_": ""}, "stale-delta", IDLE),
        (link("b"), "replace", {"find": "b", "with_": "c"}, "stale-delta", IDLE),
        (link("b"), "chmod", {"executable": True}, "stale-delta", IDLE),
        ("plain", "chmod", {"executable": False}, "stale-delta", IDLE),
    ],
)
def test_a_delta_that_does_not_fit_says_why(text, kind, keys, code, message):
    assert misfit(text, delta(kind, A, "d", **keys)) == (code, f"d {message}")


@pytest.mark.parametrize(
    ("before", "after"), [(File(b"\xff"), File(b"\xff", Mode.EXECUTABLE)), (script("x"), File(b"x"))]
)
def test_chmod(before, after):
    item = Memory({A: before}, delta("chmod", A, executable=after.mode is Mode.EXECUTABLE)).render().files["a.md"]
    assert (item.file, item.steps) == (after, (Applied("a-chmod", 1),))


@pytest.mark.parametrize("source", ["files/o", "./files/o", "deltas/files/o"])
def test_an_override_keeps_the_mode_and_hides_upstreams_blob(source):
    port = Memory(
        {A: script("hello\n")}, delta("override", A, from_=source), sources={"files/o": "New.", "files/other": ""}
    )
    item = port.render().files["a.md"]
    assert item.file == script("New.")
    assert item.steps == (
        Applied("a-override", 1, (Edit(0, 6, "New."),), hides="ce013625030ba8dba906f756967f9e9ca394464a"),
    )


@pytest.mark.parametrize(("old", "new"), [(b"text", b"\0new"), (b"\0old", b"text"), (b"\0old", b"\0new")])
def test_an_override_of_or_by_a_binary_has_no_edits(old, new):
    item = Memory({A: old}, delta("override", A, from_="o"), sources={"o": new}).render().files["a.md"]
    assert (item.file.data, item.steps[0].edits, item.steps[0].changed) == (new, (), True)


def test_later_deltas_edit_an_override_and_an_earlier_chmod_holds():
    deltas = (
        delta("chmod", A, executable=True),
        delta("override", A, from_="o"),
        delta("replace", A, find="a", with_="b"),
    )
    assert Memory({A: b"\0"}, *deltas, sources={"o": "a\r\n"}).render().files["a.md"].file == script("b\r\n")


def test_add_copies_a_file_or_a_folder_with_modes_and_leaves_braces_alone():
    sources = {"f/one": "{{ rev }}", "f/dirX/in/run": script("x")}
    adds = (delta("add", path="1.txt", from_="f/one", template=False), delta("add", id="d", path="to", from_="f/dirX/"))
    files = Memory({A: ""}, *adds, sources=sources).render().files
    assert [(it.path, it.file, it.source, it.steps) for it in files.values() if not it.upstream] == [
        ("1.txt", File(b"{{ rev }}"), "deltas/f/one", (Applied("a-add", 1),)),
        ("to/in/run", script("x"), "deltas/f/dirX/in/run", (Applied("d", 1),)),
    ]


def test_a_template_gets_the_pin_the_versions_and_the_counts():
    upstream = dict.fromkeys(
        ["kit/skills/a/SKILL.md", "kit/skills/a/b.md", "more/skills/b/SKILL.md", "kit/rules/r.mdc"], ""
    )
    upstream["kit/.cursor-plugin/plugin.json"] = '{"version": "1.2-b"}'
    names = "url rev short_rev versions.kit counts.skills counts.kit.skills"
    names += " counts.more.rules counts.agents counts.pi-only.agents"
    sources = {
        "t/a.txt": script(" ".join(f"{{{{ {name} }}}}" for name in names.split()) + " ${{ rev }}"),
        "t/b": b"\0{{rev}}",
        "x.md": "",
    }
    adds = (
        delta("add", path="t", from_="t", template=True),
        delta("add", id="agent", path="agents/x.md", from_="x.md"),
    )
    port = Memory(upstream, *adds, sources=sources, paths=["kit", "more"], mount={"kit": ".", "more": "."})
    files = port.render().files
    assert files["t/a.txt"].file == script(
        f"https://host.invalid/kit {port.rev} {port.rev[:7]} 1.2-b 2 1 0 1 1 ${{{{ rev }}}}"
    )
    assert files["t/b"].file.data == b"\0{{rev}}"


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("replace", {"with_": ""}, "d needs exactly one of find and regex."),
        ("replace", {"find": "a", "regex": "a", "with_": ""}, "d needs exactly one of find and regex."),
        (
            "replace",
            {"regex": "(", "with_": ""},
            "d: the regex is invalid: missing ) at position 1. Write it in Python's syntax.",
        ),
        (
            "replace",
            {"regex": "T", "with_": r"\2"},
            r"d: with does not fit the regex: no such group. Write a backslash as \\.",
        ),
        ("insert", {"text": "x"}, "d needs exactly one of before and after."),
        (
            "insert",
            {"after": "(", "match": "first-regex", "text": "x"},
            "d: the regex is invalid: missing ) at position 1. Write it in Python's syntax.",
        ),
        ("span", {"from_": "a", "with_": ""}, "d needs from and to together, or heading alone."),
        ("span", {"heading": "a", "to": "b", "with_": ""}, "d needs from and to together, or heading alone."),
        ("override", {"from_": "../x"}, "d: from reaches outside deltas/. Put the source in deltas/files/."),
        ("override", {"from_": "absent"}, "d: deltas/absent does not exist. from is a path under deltas/."),
        ("override", {"from_": "f"}, "d: deltas/f is a folder. Name one file in it."),
        ("override", {"from_": "link/x"}, "d: deltas/link is a symlink. Put the file itself there."),
        ("override", {"from_": "g"}, "d: deltas/g/link is a symlink. Put the file itself there."),
        ("override", {"from_": "f/a", "files": "kit/*"}, "d: an override names one file, with no wildcard."),
        ("override", {"from_": "f/a", "files": [A, "kit/b"]}, "d: an override names one file, with no wildcard."),
        ("add", {"path": "x", "template": True, "files": None}, "d: a template needs from."),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(kind, keys, message):
    sources = {"f/a": "", "link": link("f"), "g/link": link("x")}
    assert refusal(delta(kind, **{"id": "d", "files": A} | keys), sources=sources) == message


def test_a_template_that_asks_for_the_unknown_gets_the_list():
    message = refusal(delta("add", id="d", path="x", from_="t", template=True), sources={"t": "{{ revv }}"})
    assert message.startswith("d: deltas/t asks for revv. Use one of: counts.agents, counts.kit.agents, ")
    assert message.endswith(", rev, short_rev, url.")


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "replace", "regex": "(a|aa)+$", "with_": ""},
        {"kind": "insert", "after": "(a|aa)+$", "match": "first-regex", "text": ""},
    ],
)
def test_a_timeout_names_the_delta(monkeypatch, keys):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.005)
    assert refusal(delta(files=A, id="d", **keys), content="a" * 60 + "b").startswith(
        "LimitError: deltas/a.yaml:2: d: the regex timed out"
    )


def test_a_result_may_reach_the_size_limit_and_not_pass_it(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 7)
    assert applied("-a-a-", delta("replace", A, find="a", with_="bb")) == "-bb-bb-"
    message = "LimitError: deltas/a.yaml:2: d: the result is over the limit of 7 bytes. Split it or leave it out."
    assert refusal(delta("replace", A, "d", find="a", with_="bb"), content="-a-a--") == message


def quiet(value):
    return f"---\nquiet: {value}\n---\n"


def beside(upstream, *more, **keys):
    entry = delta("add", id="d", **{"beside": "*/a.md", "if_true": "quiet", "path": "x/hush", "from_": "f"} | keys)
    files = {f"kit/{path}": text for path, text in upstream.items()}
    return Memory(
        files, {key: value for key, value in entry.items() if value}, *more, sources={"f": "{{ short_rev }}"}, format=3
    )


def added(port):
    rendered = port.render()
    assert rendered.findings == ()
    return [path for path, item in rendered.files.items() if item.steps and item.steps[0].delta == "d"]


def test_add_puts_a_file_beside_each_file_whose_key_is_true():
    values = {"a": "true", "b": "' Yes '", "c": "ON", "d": "1", "e": "false", "f": "[true]"}
    upstream = {f"{name}/a.md": quiet(value) for name, value in values.items()}
    upstream |= {
        "g/a.md": "quiet: true\n",
        "h/b.md": quiet("true"),
        "i/a.md": b"\0",
        "j/a.md": "\ufeff---\r\nquiet: on\r\n---\r\n",
    }
    port = beside(upstream, template=True)
    assert added(port) == [f"{name}/x/hush" for name in "abcdj"]
    assert port.render().files["a/x/hush"] == (
        "a/x/hush",
        File(port.rev[:7].encode()),
        None,
        None,
        (Applied("d", 1),),
        "deltas/f",
        None,
    )
    assert port.synced().verify().findings == ()


def test_beside_needs_no_key_and_reaches_the_top_and_deep_folders():
    assert added(beside({"a.md": "", "b/c/a.md": ""}, beside=["**/a.md"], if_true=None, path=".")) == ["b/c/f", "f"]


def test_beside_reads_the_text_that_ships():
    loud = delta("frontmatter", "kit/a/a.md", remove=["quiet"])
    assert added(beside({"a/a.md": quiet("true"), "b/a.md": quiet("true")}, loud)) == ["b/x/hush"]


def test_a_file_that_ships_or_is_kept_takes_precedence_over_one_added_beside():
    upstream = {f"{name}/a.md": quiet("true") for name in "abc"} | {"a/x/hush": "Upstream's."}
    assert added(beside(upstream, delta("add", path="b/x/*"))) == ["c/x/hush"]
    assert added(beside({"a/a.md": quiet("true"), "a/x/hush": "Upstream's."})) == []


def test_beside_is_stale_if_no_file_calls_for_it():
    (finding,) = beside({"a/a.md": quiet("false")}).render().findings
    problem = "d matches nothing: no output file is among its beside, with any key that it needs."
    assert (finding.code, finding.path, finding.delta) == ("stale-delta", None, "d")
    assert finding.message == f"deltas/a.yaml:2: {problem} Correct it or delete it."
    assert beside({"a.md": ""}).spec().delta("d").with_anchor("z") == {"beside": "z"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"beside": "*"}, "d: beside needs from."),
        ({"if_true": "quiet", "from_": "f"}, "d: if_true needs beside."),
        (
            {"beside": "*", "from_": "f"},
            "d has beside, which came with format 3. Write `format: 3` in deltas/port.yaml.",
        ),
    ],
)
def test_beside_is_refused_where_it_cannot_work(keys, message):
    assert refusal(delta("add", id="d", path="x", **keys), sources={"f": ""}) == message
