"""Decisions that are made once: masked matches, `on_change: keep`, and `--ours`, `--theirs` and `--always`."""

import pytest

from tests.world import Port, Repository, commit_all, delta, git, tree_of

TEXT = "# Tea\n\nAsk gpt-7 for help.\n\nSteep the leaves for a while.\n\nServe it hot.\n"
A, B = "kit/skills/a.md", "kit/skills/b.md"
OURS = TEXT.replace("a while", "ten minutes")
THEIRS = TEXT.replace("a while", "an hour").replace("it hot", "it very hot")


def synced(tmp_path, *deltas, files=None, forbid=(), sources=None, **settings):
    upstream = Repository(tmp_path / "upstream")
    upstream.commit(files or {A: TEXT, B: TEXT})
    port = Port(tmp_path / "port", upstream, **{"host": "generic", "format": 2} | settings)
    for path, content in (sources or {}).items():
        port.write(f"deltas/{path}", content)
    port.declare(*deltas, forbid=list(forbid))
    port.sync()
    return port


def edit(path, old, new, **keys):
    return delta("replace", path, id=path[-4], find=old, with_=new, count=1, **keys)


def text(port, name="a"):
    return port.out(f"skills/{name}.md").read_bytes().decode()


def kept(ran):
    return [(it["path"], it["detail"]) for it in ran.json["notices"] if it["code"] == "kept"]


@pytest.mark.parametrize("files", [A, "**/a*.md"], ids=["a named delta", "a rule"])
@pytest.mark.parametrize("by", ["the host", "forbid"])
def test_a_new_name_for_a_model_that_the_port_removed_needs_no_person_time_after_time(tmp_path, files, by):
    rules = {} if by == "the host" else {"host": "none", "forbid": [{"id": "models", "regex": r"g\w+-\d"}]}
    port = synced(tmp_path, delta("replace", files, find="gpt-7", with_="your model"), files={A: TEXT}, **rules)
    for old, new in (("gpt-7", "grok-9"), ("grok-9", "gemini-8")):
        port.upstream.commit({A: TEXT.replace("gpt-7", new).replace("hot", f"hot, {new[-1]} times")})
        port.refuses(1, "update")
        assert kept(port.ok("update", "--merge")) == [("skills/a.md", f"- Ask {old} for help.\n+ Ask {new} for help.")]
        assert text(port) == TEXT.replace("gpt-7", "your model").replace("hot", f"hot, {new[-1]} times")
        port.sync("--locked")
    assert {it["reason"] for it in port.deltas()} == {"A test."}


def test_a_span_that_the_port_owns_passes_a_plain_update_and_shows_what_it_keeps_out(tmp_path):
    span = delta("span", A, from_="Steep", to="for a", with_="Use a bag for a", on_change="keep")
    port = synced(tmp_path, span, format=3)
    port.upstream.commit({A: TEXT.replace("the leaves", "green leaves").replace("it hot", "it very hot")})
    assert "green leaves" in port.text("update", "--dry-run", "--format", "md").out
    ran = port.ok("update")
    assert ran.noticed.count(("new-hit", "skills/a.md")) == 0
    assert kept(ran) == [("skills/a.md", "- Steep the leaves for a while.\n+ Steep green leaves for a while.")]
    assert text(port) == TEXT.replace("Steep the leaves", "Use a bag").replace("it hot", "it very hot")
    port.sync("--locked")


@pytest.mark.parametrize("content", [TEXT.encode(), b"\0\xff"], ids=["text", "binary"])
def test_an_override_that_the_port_owns_outlives_a_change_and_a_deletion(tmp_path, content):
    override = delta("override", A, from_="mine", on_change="keep")
    port = synced(tmp_path, override, files={A: content, B: "B.\n"}, sources={"mine": b"Mine." + content}, format=3)
    for now in (content + b"\nMore.\n", None):
        port.upstream.commit({A: now})
        assert [path for path, _ in kept(port.ok("update", "--merge"))] == ["skills/a.md"]
        assert port.out("skills/a.md").read_bytes() == b"Mine." + content
        port.sync("--locked")


def test_an_owned_sentence_that_moves_to_another_file_is_a_question(tmp_path):
    port = synced(tmp_path, edit(A, "the leaves", "a bag", on_change="keep"), files={A: TEXT, B: "B.\n"}, format=3)
    sentence = "Steep the leaves for a while.\n"
    port.upstream.commit({A: TEXT.replace(f"{sentence}\n", ""), B: f"B.\n\n{sentence}"})
    assert port.run("update", "--merge").found == [("conflict", "skills/b.md")]


@pytest.fixture
def opened(tmp_path):
    port = synced(tmp_path, *[edit(path, "a while", "ten minutes") for path in (A, B)])
    git(port.root, "init", "-q")
    commit_all(port.root)
    port.upstream.commit({A: THEIRS, B: THEIRS})
    port.before = port.tree()
    assert port.run("update", "--merge").found == [("conflict", "skills/a.md"), ("conflict", "skills/b.md")]
    return port


def test_each_file_gets_its_side_and_the_clean_changes_too(opened):
    opened.refuses(0, "update", "--ours", "skills/a.md", "--dry-run")
    ran = opened.ok("update", "--ours", "skills/a.md")
    assert (ran.json["settled"], ran.json["open"], ran.noticed[-1]) == (
        ["skills/a.md"],
        True,
        ("conflict", "skills/b.md"),
    )
    assert kept(ran) == [("skills/a.md", "- Steep the leaves for a while.\n+ Steep the leaves for an hour.")]
    assert opened.run("update", "--continue").found == [("conflict", "skills/b.md")]
    opened.ok("update", "--theirs", "out/skills/b.md")
    opened.ok("update", "--continue")
    assert (text(opened), text(opened, "b")) == (OURS.replace("it hot", "it very hot"), THEIRS)
    assert [(it["id"], "on_change" in it) for it in opened.deltas()] == [("a", False)]
    opened.sync("--locked")


@pytest.mark.parametrize(
    "words",
    [
        ["--ours", "skills/a.md", "skills/b.md", "--always"],
        ["--always", "--ours", "skills"],
        ["--ours", "--always", "."],
    ],
)
def test_always_makes_the_decision_hold_for_later_merges(opened, words):
    opened.ok("update", *words, "--continue")
    assert [it["on_change"] for it in opened.deltas()] == ["keep", "keep"]
    assert "format: 3" in (opened.root / "deltas/port.yaml").read_text()
    opened.upstream.commit({A: THEIRS.replace("an hour", "two days").replace("Tea", "Green tea")})
    assert "two days" in kept(opened.ok("update", "--merge"))[0][1]
    assert text(opened) == OURS.replace("it hot", "it very hot").replace("Tea", "Green tea")


def test_both_sides_can_be_named_at_once_and_a_side_can_be_changed(opened):
    opened.ok("update", "--theirs", "skills/a.md", "--ours", "skills/b.md")
    ran = opened.ok("update", "--ours", "skills/a.md", "--theirs", "skills/b.md", "--continue")
    assert (text(opened), text(opened, "b")) == (OURS.replace("it hot", "it very hot"), THEIRS)
    assert not [it for it in ran.json["notices"] if it["code"] == "saved" and "out/" in str(it)]


def test_abort_takes_back_a_side_and_the_key(opened):
    opened.ok("update", "--ours", "skills/a.md", "--always")
    opened.ok("update", "--abort")
    assert opened.tree() == opened.before


def test_a_hand_edit_outside_the_conflict_stays_and_one_inside_is_saved(opened):
    opened.edit("skills/a.md", "# Tea", "# My tea")
    opened.edit("skills/a.md", "an hour", "my own time")
    opened.edit("skills/a.md", "\n", "\r\n")
    assert "saved" in dict(opened.ok("update", "--theirs", "skills").noticed)
    assert text(opened) == THEIRS.replace("# Tea", "# My tea")
    assert "my own time" in (opened.root / ".pstack-sync/saved/1/out/skills/a.md").read_text()


def test_the_ports_side_counts_even_where_it_gives_the_bytes_that_git_has(tmp_path):
    old = "Title\n=======\nStir"
    port = synced(tmp_path, edit(A, "Title\n=======\nStir", "Name\n=======\nShake"), files={A: old})
    git(port.root, "init", "-q")
    commit_all(port.root)
    port.upstream.commit({A: "Head\n=======\nSwirl"})
    assert port.run("update", "--merge").status == 1
    port.ok("update", "--ours", "skills/a.md")
    git(port.root, "status")
    port.ok("update", "--continue")
    assert text(port) == "Name\n=======\nShake"


@pytest.mark.parametrize(("side", "left"), [("--ours", ["a.md", "b.md"]), ("--theirs", ["b.md"])])
def test_a_file_that_upstream_deleted_stays_or_goes(tmp_path, side, left):
    port = synced(tmp_path, edit(A, "a while", "ten minutes", purpose="policy"))
    port.upstream.commit({A: None})
    assert port.run("update", "--merge").status == 1
    port.ok("update", side, "skills/a.md", *(["--always"] if side == "--ours" else []))
    port.ok("update", "--continue")
    assert {name: data.decode() for name, (data, _) in tree_of(port.out("skills")).items()} == {
        name: OURS if name == "a.md" else TEXT for name in left
    }
    port.sync("--locked")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--ours", "skills/a.md", "skills/c.md"], "skills/c.md has no conflict with two sides"),
        (["--ours", "skills", "--theirs", "skills/a.md"], "both --ours and --theirs"),
        (["--theirs", "skills/a.md", "--always"], "--always goes with --ours"),
        (["--ours", "skills/a.md", "--abort"], "nothing to settle"),
        (["main", "--ours", "skills/a.md"], "takes no REV"),
    ],
)
def test_wrong_arguments_are_refused_with_their_cause(opened, words, cause):
    assert cause in opened.refuses(2, "update", *words).err


def test_a_side_needs_a_path_and_an_open_merge(opened):
    assert "--ours" in opened.refuses(2, "update", "--ours").err
    opened.ok("update", "--abort")
    assert "No merge is open" in opened.refuses(2, "update", "--merge", "--ours", "skills/a.md").err


def test_a_new_file_of_a_skill_that_is_excluded_file_by_file_does_not_ship_alone(tmp_path):
    port = synced(
        tmp_path, delta("exclude", "kit/skills/gin/SKILL.md"), files={A: TEXT, "kit/skills/gin/SKILL.md": "G"}
    )
    port.upstream.commit({"kit/skills/gin/references/tonic.md": "Add tonic.\n"})
    assert port.refuses(1, "update").found == [("stale-delta", "skills/gin/references/tonic.md")]
    port.ok("update", "--accept", "a-exclude")
    assert port.out("skills/gin/references/tonic.md").exists()


def test_an_excluded_folder_stays_excluded_whole_under_its_new_name(tmp_path):
    port = synced(tmp_path, delta("exclude", "kit/skills/gin/**"), files={A: "A.\n", "kit/skills/gin/SKILL.md": TEXT})
    port.upstream.commit({"kit/skills/gin/SKILL.md": None, "kit/skills/rum/SKILL.md": TEXT, "kit/skills/rum/x.md": "X"})
    port.ok("update", "--merge")
    assert (port.deltas()[0]["files"], port.out("skills/rum").exists()) == ("kit/skills/rum/**", False)
