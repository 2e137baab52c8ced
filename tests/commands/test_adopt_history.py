"""What `adopt` makes of a port's history, of renamed files, and of rules."""

import shutil

import pytest

from tests.world import Port, Repository, commit_all, git, tree_of

PAD = "\nKeep the kitchen tidy, and put every spoon back where it came from.\n"
SKILLS = {
    "tea": f"Boil the water. Pour the milk slowly. Wait a while.\n\nRinse the pot.\n{PAD}",
    "gin": f"Chill some milk overnight. Add ice.\n{PAD}",
    "jam": f"Buy milk daily.\n\nWhisk cold milk twice.\n{PAD}",
    **{f"same{n}": f"Leaf number {n} stays as it is.\n" for n in range(3)},
}
TEA, GIN, JAM = (f"skills/{name}/SKILL.md" for name in ("tea", "gin", "jam"))
AGENT = "".join(f"Step {n}: taste the soup and write down what it lacks.\n" for n in range(20))


@pytest.fixture
def port(tmp_path):
    upstream = Repository(tmp_path / "upstream")
    files = {f"kit/skills/{name}/SKILL.md": text for name, text in SKILLS.items()}
    upstream.commit(files | {"kit/agents/taster.md": AGENT, "kit/.cursor-plugin/plugin.json": '{"name": "kit"}'})
    made = Port(tmp_path / "port")
    made.upstream, made.settings["output"] = upstream, "."
    for name, text in SKILLS.items():
        made.write(f"skills/{name}/SKILL.md", text)
    return made


def commit(port, subject, *edits):
    if not (port.root / ".git").exists():
        git(port.root, "init", "-q")
    for edit in edits:
        port.edit(*edit)
    commit_all(port.root, subject)
    return f"REVIEW: {subject} ({git(port.root, 'rev-parse', 'HEAD')[:7]})"


def adopt(port):
    """Adopt, and return what each group does, by its reason."""
    before = port.tree()
    port.ok("adopt", "--upstream", port.upstream.path, "--host", "generic")
    port.sync("--locked")
    assert before.items() <= port.tree().items()
    groups = port.ok("review", "--list").json["groups"]
    return {
        it["reason"]: [change["text"] for change in it["changes"]] for it in groups if "no folder" not in it["reason"]
    }


def test_each_edit_gets_the_reason_of_its_commit_in_a_file_that_states_the_reason_once(port):
    first = commit(port, 'Import: it\'s "ours" # now', (TEA, "Boil", "Heat"), (GIN, "Add ice", "Add rocks"))
    second = commit(port, "Be patient", (TEA, "a while", "an hour"))
    third = commit(port, "No rinsing", (TEA, "Rinse the pot.\n\n", ""))
    commit(port, "Tried and taken back", (GIN, "Chill", "Freeze"))
    commit(port, "Take it back", (GIN, "Freeze", "Chill"))
    assert adopt(port) == {
        first: ["Add [-ice-]{+rocks+}.", "[-Boil-]{+Heat+} the water."],
        second: ["Wait [-a while-]{+an hour+}."],
        third: ["[-Rinse the pot.-]"],
    }
    topics = sorted(port.root.glob("deltas/21-*.yaml"))
    assert [path.name for path in topics] == [
        "21-1-import-it-s-ours-now.yaml",
        "21-2-be-patient.yaml",
        "21-3-no-rinsing.yaml",
    ]
    assert [path.read_text().count("REVIEW:") for path in topics] == [1, 1, 1]


def test_history_is_followed_through_a_move_a_merge_and_a_small_later_change(port):
    (port.root / "skills").rename(port.root / "old")
    commit(port, "Import")
    git(port.root, "checkout", "-qb", "side")
    made = commit(
        port, "Say more", ("old/tea/SKILL.md", "Wait a while.", "Wait until the leaves have sunk to the floor.")
    )
    git(port.root, "checkout", "-q", "-")
    git(port.root, "merge", "-q", "--no-ff", "side", "-m", "Merge the side")
    (port.root / "old").rename(port.root / "skills")
    commit(port, "Move")
    commit(port, "A typo", (TEA, "floor", "bottom"))
    assert list(adopt(port)) == [made]


def test_deleted_files_own_files_and_modes_have_their_commits_too(port):
    commit(port, "Import")
    shutil.rmtree(port.root / "skills/gin")
    dropped = commit(port, "No gin")
    port.write("skills/mine/SKILL.md", "Mine.\n")
    added = commit(port, "SAY WHY we add one").replace("SAY WHY", "say why")
    port.out(TEA).chmod(0o755)
    runs = commit(port, "Let it run")
    assert adopt(port) == {
        dropped: ["(does not ship)"],
        added: ["(the port's own file, 6 bytes)"],
        runs: ["(is an executable file)"],
    }


@pytest.mark.parametrize("history", ["none", "not committed", "shallow"])
def test_edits_that_no_commit_made_go_by_skill(port, tmp_path, history):
    if history != "none":
        commit(port, "Import")
    for edit in ((TEA, "Boil", "Heat"), (TEA, "Rinse", "Wash"), (GIN, "ice", "rocks")):
        port.edit(*edit)
    if history == "shallow":
        commit(port, "The edits")
        git(port.root, "commit", "-qm", "x", "--allow-empty")
        git(tmp_path, "clone", "-q", "--depth=1", port.root.as_uri(), "shallow")
        port.root = tmp_path / "shallow"
    assert {reason: len(changes) for reason, changes in adopt(port).items()} == {
        f"REVIEW: The port had these edits in skills/{name} when it was adopted.": count
        for name, count in (("tea", 2), ("gin", 1))
    }


def test_a_port_in_a_folder_of_its_repository_has_that_history(port, tmp_path):
    git(tmp_path, "init", "-q")
    port.edit(TEA, "Boil", "Heat")
    git(tmp_path, "add", "port")
    git(tmp_path, "commit", "-qm", "From above")
    assert [reason[:18] for reason in adopt(port)] == ["REVIEW: From above"]


@pytest.fixture
def with_rule(port):
    commit(port, "Import")
    port.reason = commit(port, "No milk", *[(path, "milk", "cream") for path in (TEA, GIN, JAM)])
    commit(port, "Gently", (JAM, "cold cream twice", "warm cream gently"))
    adopt(port)
    return port


def test_a_rule_has_its_commit_and_no_named_delta_needs_the_rules_words(with_rule):
    *_, named, rule = with_rule.deltas()
    assert (named["find"], rule["with"], rule["reason"]) == ("cold milk twice.", "cream", with_rule.reason)
    (with_rule.root / "deltas/25-rules.yaml").unlink()
    with_rule.sync()
    assert with_rule.out(JAM).read_text() == SKILLS["jam"].replace("cold milk twice", "warm milk gently")


def test_tidy_keeps_the_output_of_a_rule_that_was_deleted_by_hand(with_rule):
    with_rule.edit(TEA, "cream slowly", "cream at once")
    with_rule.ok("record", "--reason", "We hurry.", "--purpose", "policy", "--id", "hurry")
    output = tree_of(with_rule.out("skills"))
    (with_rule.root / "deltas/25-rules.yaml").unlink()
    assert ("rule", None) in with_rule.ok("tidy").noticed
    with_rule.sync("--locked")
    assert tree_of(with_rule.out("skills")) == output
    assert [(it["id"], it["reason"]) for it in with_rule.deltas() if it.get("purpose")] == [("hurry", "We hurry.")]
    assert not any(it["rule"] for it in with_rule.ok("review", "--list").json["groups"])


@pytest.mark.parametrize("place", ["agents/taster.agent.md", "skills/tea/references/taster.md"])
def test_a_file_that_the_port_renamed_and_edited_follows_upstream(port, place):
    port.write(place, AGENT.replace("Step 3:", "Step three:"))
    adopt(port)
    port.upstream.commit({"kit/agents/taster.md": AGENT + "Add no salt.\n"})
    port.ok("update", "--merge")
    assert port.out(place).read_text() == AGENT.replace("Step 3:", "Step three:") + "Add no salt.\n"


def test_a_skill_that_the_port_renamed_gets_upstreams_next_file(port):
    (port.root / "skills/tea").rename(port.root / "skills/my-tea")
    port.edit("skills/my-tea/SKILL.md", "Boil", "Heat")
    adopt(port)
    port.upstream.commit({"kit/skills/tea/notes.md": "Notes.\n"})
    port.ok("update")
    assert sorted(tree_of(port.out("skills/my-tea"))) == ["SKILL.md", "notes.md"]


def test_a_recorded_copy_of_an_excluded_file_follows_upstream_with_the_rules_and_its_edit(with_rule):
    place, ours = "skills/tea/references/taster.md", AGENT.replace("Step 3:", "Step three:")
    with_rule.write(place, ours)
    with_rule.ok("record", "--reason", "Ours.")
    with_rule.upstream.commit({"kit/agents/taster.md": AGENT + "Add no milk.\n", "kit/agents/new.md": "New.\n"})
    with_rule.ok("update", "--merge", "--accept", "milk")
    assert with_rule.out(place).read_text() == ours + "Add no cream.\n"


def test_a_recorded_deletion_of_a_skill_covers_its_folder_and_no_more(port):
    adopt(port)
    shutil.rmtree(port.root / "skills/gin")
    port.ok("record", "--reason", "No gin.")
    port.upstream.commit({"kit/skills/gin/references/tonic.md": "Tonic.\n", "kit/skills/rum/SKILL.md": "Rum.\n"})
    port.ok("update")
    assert (port.out("skills/gin").exists(), port.out("skills/rum").exists()) == (False, True)


@pytest.mark.parametrize("has_attributes", [False, True])
def test_only_the_tools_own_files_are_marked_for_git(port, has_attributes):
    theirs = ["vendor/library/a.c", "baselines/speed.txt"]
    for path in [*theirs, *([".gitattributes"] if has_attributes else [])]:
        port.write(path, "# Mine.\n")
    commit(port, "Import")
    adopt(port)
    own = [f"vendor/upstream/kit/{TEA}", "vendor/upstream.proof", "baselines/lock.json", "deltas/port.yaml", TEA]
    answers = git(port.root, "check-attr", "text", *theirs, *own).split("\n")
    assert [line.rpartition(" ")[2] for line in answers] == ["unspecified"] * 2 + ["unset"] * 5
