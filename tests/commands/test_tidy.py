import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.world import Port, Repository, delta, tree_of

TEXTS = {
    "a": "# A\n\nStart the Task tool. Then wait for it.\n\nTasks are cheap, and a Task-list is not.\n",
    "b": "# B\n\nEach Task gets a brief.\n\nPour the milk in first, and stir it with a spoon.\n",
    "c": "# C\n\nNothing to see here.\n",
}
A, B, C = (f"kit/skills/{name}.md" for name in TEXTS)
IN_A = delta("replace", A, id="in-a", find="the Task tool", with_="the Agent tool")
IN_B = delta("replace", B, id="in-b", find="Each Task", with_="Each Agent")
RULE = delta("replace", "**/*.md", id="rule", regex=r"\bTask\b(?!-)", with_="Agent")


@pytest.fixture
def port(tmp_path):
    upstream = Repository(tmp_path / "upstream")
    upstream.commit({f"kit/skills/{name}.md": text for name, text in TEXTS.items()})
    return Port(tmp_path / "port", upstream, host="none")


def with_deltas(port, *deltas):
    port.declare(*deltas)
    port.sync()
    return port


def tidy(port):
    """Tidy, see that the output stays and that nothing is left to do, and return the deltas."""
    output = tree_of(port.out())
    preview = port.refuses(0, "tidy", "--dry-run").json
    port.ran = port.ok("tidy")
    assert (preview["deltas"], preview["changes"]) == (port.ran.json["deltas"], port.ran.json["changes"])
    port.sync("--locked")
    assert tree_of(port.out()) == output
    assert port.refuses(0, "tidy").json["changes"] == []
    return port.deltas()


@pytest.mark.parametrize(
    "declared",
    [
        [IN_A, IN_B],
        [IN_A | {"reason": "REVIEW: One."}, IN_B | {"reason": "REVIEW: Another."}],
        [delta("replace", [A, B], find="Task ", with_="Agent ")],
    ],
    ids=["one reason", "unreviewed", "one delta"],
)
def test_an_edit_in_several_files_becomes_a_rule_for_upstreams_next_use_of_the_whole_word(port, declared):
    (rule,) = tidy(with_deltas(port, *declared))
    assert (rule["id"], rule["reason"]) == (
        declared[-1]["id"],
        "REVIEW: " + declared[0]["reason"].removeprefix("REVIEW: "),
    )
    assert ("rule", None) in port.ran.noticed
    others = "Tasks, subTask, sub-Task, Task.md, Task_id, `Task`, a/Task, https://example.invalid/?q=Task\n"
    port.upstream.commit({"kit/skills/d.md": f"My Task. {others}"})
    assert port.refuses(1, "update").found == [("new-hit", "skills/d.md")]
    port.ok("update", "--accept", rule["id"])
    assert port.out("skills/d.md").read_text() == f"My Agent. {others}"


def test_a_count_that_a_person_wrote_is_never_replaced_by_a_learnt_rule(port):
    port.advance({C: "One more Task.\n", "kit/skills/d.md": "A last Task.\n"})
    others = [delta("replace", f"kit/skills/{name}.md", id=name, find="Task.", with_="Agent.") for name in "cd"]
    after = tidy(with_deltas(port, IN_A | {"count": 1}, IN_B | {"count": 1}, *others))
    assert [(it["files"], it.get("count")) for it in after] == [(A, 1), (B, 1), ("**/*.md", None)]


def test_the_count_that_record_writes_does_not_keep_a_rule_from_being_learnt(port):
    port.sync()
    port.edit("skills/a.md", "the Task", "the Agent")
    port.edit("skills/b.md", "Task", "Agent")
    port.ok("record", "--reason", "Ours.", "--purpose", "policy")
    assert [(it["files"], it["purpose"], it["reason"]) for it in tidy(port)] == [("**/*.md", "policy", "REVIEW: Ours.")]


def test_a_policy_edit_is_not_dropped_for_a_host_rule_that_would_do_the_same(port):
    declared = [IN_A | {"purpose": "policy"}, RULE]
    assert tidy(with_deltas(port, *declared)) == declared


@pytest.mark.parametrize("keys", [{"reason": "Another."}, {"reason": "REVIEW: Unknown."}, {"purpose": "policy"}])
def test_deltas_with_other_reasons_or_purposes_stay_apart(port, keys):
    assert tidy(with_deltas(port, IN_A, IN_B | keys)) == [IN_A, IN_B | keys]


def test_a_word_that_the_port_keeps_elsewhere_is_folded_without_a_rule(port):
    port.advance({A: "Start the Task tool.\n", C: "This Task stays.\n"})
    (folded,) = tidy(with_deltas(port, IN_A, IN_B))
    assert folded["files"] == [A, B]


def test_what_a_rule_does_not_touch_keeps_its_bytes_and_the_file_is_saved_first(port):
    kept = (
        f"deltas:\n  # Ours.\n  - {{id: oat, kind: replace, files: {B}, find: 'milk', with: oats, reason: A test.}}\n"
    )
    port.declare(IN_A, IN_B, name="20-more")
    port.write("deltas/10-test.yaml", kept)
    port.sync()
    before = (port.root / "deltas/20-more.yaml").read_text()
    assert [it["id"] for it in tidy(port)] == ["oat", "in-b"]
    assert (port.root / "deltas/10-test.yaml").read_text() == kept
    assert (port.root / ".pstack-sync/saved/1/deltas/20-more.yaml").read_text() == before


def test_a_delta_that_finds_its_text_by_shape_is_not_made_less_general(port):
    shaped = delta("replace", [A, B], regex=r"T\w+k(?= )", with_="Agent")
    assert tidy(with_deltas(port, shaped)) == [shaped]
    (rule,) = tidy(with_deltas(port, shaped | {"regex": r"\bTask ", "with": "Agent "}))
    assert rule["files"] == "**/*.md"


def test_a_delta_whose_words_another_reason_needs_stays(port):
    later = delta("replace", A, id="later", find="Agent tool", with_="Agent kit", reason="Another.")
    assert tidy(with_deltas(port, IN_A, later, IN_B)) == [IN_A, later, IN_B]


def test_edits_of_one_sentence_become_one(port):
    milk, spoon = (
        delta("replace", B, id=old, find=old, with_=new) for old, new in (("milk", "tea"), ("spoon", "fork"))
    )
    (joined,) = tidy(with_deltas(port, milk, spoon))
    assert joined["with"] == "tea in first, and stir it with a fork."


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (IN_A, delta("replace", A, find="Agent", with_="Task")),
        (RULE, delta("replace", "**", find="Agent", with_="Task")),
        (delta("insert", C, id="in", after="Nothing", text="Mine."), delta("replace", C, find="Mine.\n", with_="")),
        (delta("chmod", C, id="on", executable=True), delta("chmod", C, executable=False)),
        (delta("frontmatter", C, id="set", set={"a": "b"}), delta("replace", C, find="---\na: b\n---\n", with_="")),
    ],
    ids=["words", "rules", "a line", "modes", "a header"],
)
def test_deltas_that_cancel_are_dropped_whatever_their_reasons(port, one, other):
    stays = delta("replace", B, id="stays", find="milk", with_="tea", reason="A third.")
    assert tidy(with_deltas(port, one, stays, other | {"reason": "Another."})) == [stays]
    assert [it["delta"] for it in port.ran.json["notices"] if it["code"] == "retired"] == [one["id"], other["id"]]


def test_a_delta_that_takes_one_hit_of_a_rule_back_is_needed(port):
    back = delta("replace", A, find="Agent", with_="Task")
    assert tidy(with_deltas(port, RULE, back)) == [RULE, back]


@pytest.mark.parametrize("name", ["00-first", "90-last"])
def test_a_new_rule_takes_over_the_named_deltas_that_did_its_work(port, name):
    with_deltas(port, IN_A | {"reason": "One."}, IN_B)
    port.declare(RULE, name=name)
    port.refuses(1, "sync-upstream")
    assert tidy(port) == [RULE]


def test_a_named_delta_keeps_its_id_and_reason_and_the_rest_of_its_edit(port):
    with_deltas(port, IN_A | {"with": "the Agent kit", "reason": "One."}, IN_B)
    port.declare(RULE, name="00-first")
    rule, rest = tidy(port)
    assert (rule, rest["id"], rest["reason"], "Task" in rest["find"]) == (RULE, "in-a", "One.", False)


def test_text_that_only_the_new_rule_would_change_is_kept_by_a_delta_to_delete(port):
    with_deltas(port, IN_A)
    port.declare(RULE, name="00-first")
    rule, keeping = tidy(port)
    assert (rule, keeping["files"], keeping["reason"][:7]) == (RULE, B, "REVIEW:")
    (notice,) = [it for it in port.ran.json["notices"] if it["path"] == "skills/b.md"]
    assert (keeping["id"] in notice["message"], notice["detail"]) == (True, "Each [-Task-]{+Agent+} gets a brief.")


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda port: port.append("skills/c.md"), "edited"),
        (lambda port: port.declare(IN_A, IN_B | {"with": "Each helper"}), "outdated"),
        (lambda port: port.declare(delta("replace", "**", find="milk", with_="tea"), name="00-first"), "outdated"),
        (lambda port: port.declare(delta("replace", "**", find="absent", with_="tea"), name="00-first"), "stale-delta"),
        (lambda port: (port.declare(RULE, name="00-first"), port.append("skills/a.md")), "edited"),
        (lambda port: port.declare(RULE, IN_A, IN_B | {"with": "Each helper"}), "stale-delta"),
    ],
    ids=["a hand edit", "a changed delta", "a rule to sync", "a rule for nothing", "rule and edit", "rule and delta"],
)
def test_it_refuses_a_port_whose_output_is_not_settled(port, change, code):
    change(with_deltas(port, IN_A, IN_B))
    assert code in dict(port.refuses(1, "tidy").found)


words = st.lists(
    st.sampled_from(["Task ", "Tasks ", "the ", "tea ", "pot.\n", "`Task`, ", "\n"]), min_size=3, max_size=14
)
swaps = st.sampled_from(
    [("Task", "Agent"), ("Agent", "Task"), ("the tea", "a brew"), ("pot.\n", ""), ("tea", "tea tea")]
)


@pytest.mark.slow
@settings(max_examples=40)
@given(
    st.lists(words.map("".join), min_size=3, max_size=3),
    st.sampled_from(["\n", "\r\n"]),
    st.lists(
        st.tuples(swaps, st.sets(st.sampled_from("abc"), min_size=1), st.sampled_from(["One.", "One.", "Two."])),
        max_size=5,
    ),
)
def test_whatever_was_recorded_the_bytes_stay_and_the_deltas_do_not_grow(texts, newline, records):
    with tempfile.TemporaryDirectory() as folder:
        upstream = Repository(Path(folder, "upstream"))
        upstream.commit({path: text.replace("\n", newline) for path, text in zip((A, B, C), texts, strict=True)})
        port = with_deltas(Port(Path(folder, "port"), upstream, host="none"))
        for swap, names, reason in records:
            for name in sorted(names):
                port.edit(f"skills/{name}.md", *swap)
                port.ok("record", "--reason", reason)
        before = port.deltas()
        after = tidy(port)
        assert len(after) <= len(before)
        assert {it["reason"].removeprefix("REVIEW: ") for it in after} <= {it["reason"] for it in before}
