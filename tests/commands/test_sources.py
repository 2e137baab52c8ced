"""A port with a second repository: adding, editing, updating, and what each command says of the source."""

import json
import shutil

import pytest
import yaml

from tests.world import BREW, Repository, commit_all, delta, git

STEEP, POUR = "skills/steep/SKILL.md", "skills/pour-over/SKILL.md"


def skill(name, body):
    return f"---\nname: {name}\ndescription: A recipe.\n---\n# A recipe\n\n{body}\n"


RECIPES = {
    "LICENSE": "Free to use.\n",
    "README.md": "Recipes.\n",
    STEEP: skill("steep", "Steep the leaves.\n\nWait for five minutes.\n\nThen use the `pour-over` skill."),
    POUR: skill("pour-over", "Pour slowly, after [steep](../steep/SKILL.md)."),
}


@pytest.fixture
def recipes(tmp_path):
    repository = Repository(tmp_path / "recipes.git")
    repository.commit(RECIPES)
    return repository


@pytest.fixture(params=["port", "team"])
def any_port(request):
    port = request.getfixturevalue(request.param)
    port.sync()
    return port


def added(port, recipes, *options):
    ran = port.ok("add-source", recipes.path, "--path", "skills", *options)
    port.ok("verify-sync")
    return ran


def stated(port):
    return yaml.safe_load((port.root / "deltas/port.yaml").read_bytes())


def test_a_source_is_pinned_mounted_and_synced_with_its_license(any_port, recipes):
    ran = added(any_port, recipes)
    assert (ran.json["source"], ran.json["rev"]) == ("recipes", recipes.head)
    assert ran.json["mounts"] == {"recipes://skills": "skills", "recipes://LICENSE": "licenses/recipes.txt"}
    pin = {"url": str(recipes.path), "rev": recipes.head, "paths": ["skills", "LICENSE"]}
    assert (stated(any_port)["format"], stated(any_port)["sources"]) == (3, {"recipes": pin})
    assert any_port.out("licenses/recipes.txt").read_text() == RECIPES["LICENSE"]
    shutil.rmtree(recipes.path)
    any_port.sync()
    files = {file["path"]: file for file in any_port.ok("verify-sync").json["files"]}
    assert files[STEEP] == {
        "path": STEEP,
        "upstream": f"recipes://{STEEP}",
        "class": "identical",
        "deltas": [],
        "source": "recipes",
    }
    assert "source" not in files[BREW]


def test_a_source_with_no_license_gets_a_notice(port, recipes):
    recipes.commit({"LICENSE": None})
    assert ("license", None) in added(port, recipes).noticed
    assert port.ok("verify-sync").noticed == [("license", None)]


def test_a_dry_run_writes_nothing(port, recipes):
    port.sync()
    ran = port.refuses(0, "add-source", recipes.path, "--path", "skills", "--dry-run")
    assert f"out/{STEEP}" in [change["path"] for change in ran.json["changes"]]


@pytest.mark.parametrize("folder", ["brew", "other"])
def test_two_skills_of_one_name_collide_until_a_prefix_is_given(any_port, recipes, folder):
    recipes.commit({f"skills/{folder}/SKILL.md": skill("brew", "Brew coffee.")})
    (finding,) = any_port.refuses(1, "add-source", recipes.path, "--path", "skills").json["findings"]
    assert (finding["code"], "--prefix" in finding["message"]) == ("collision", True)
    added(any_port, recipes, "--prefix", "chef")
    assert any_port.out(f"skills/chef-{folder}/SKILL.md").read_text() == skill(f"chef-{folder}", "Brew coffee.")
    assert "name: brew" in any_port.out(BREW).read_text()


def test_skills_under_a_prefix_are_edited_and_updated_with_the_edit_kept(any_port, recipes):
    added(any_port, recipes, "--prefix", "chef-")
    steep, before = "skills/chef-steep/SKILL.md", stated(any_port)
    any_port.edit(steep, "Wait for five minutes.", "Wait for the bell.")
    any_port.ok("record", "--reason", "We have a bell.")
    recipes.commit({STEEP: RECIPES[STEEP].replace("Steep the leaves.", "Steep green leaves, as /steep says.")})
    ran = any_port.ok("update", "--source", "recipes", "--merge")
    assert (ran.json["source"], ran.json["to"], len(ran.json["commits"])) == ("recipes", recipes.head, 1)
    assert any_port.out(steep).read_text() == skill(
        "chef-steep",
        "Steep green leaves, as /chef-steep says.\n\nWait for the bell.\n\nThen use the `chef-pour-over` skill.",
    )
    assert "[chef-steep](../chef-steep/SKILL.md)" in any_port.out("skills/chef-pour-over/SKILL.md").read_text()
    before["sources"]["recipes"]["rev"] = recipes.head
    assert stated(any_port) == before
    any_port.ok("verify-sync")
    assert any_port.ok("tidy").json["changes"] == []


@pytest.fixture
def conflicted(port, recipes):
    added(port, recipes, "--prefix", "chef")
    port.edit("skills/chef-steep/SKILL.md", "five minutes", "the bell")
    port.ok("record", "--reason", "We have a bell.")
    recipes.commit({STEEP: RECIPES[STEEP].replace("five minutes", "nine minutes")})
    return port


def test_a_conflict_in_a_source_is_settled_in_an_open_merge_that_remembers_the_mirror(conflicted, recipes, tmp_path):
    mirror = shutil.move(recipes.path, tmp_path / "mirror.git")
    asked = conflicted.refuses(1, "update", "--source", "recipes", "--mirror", f"recipes={mirror}")
    assert asked.json["rerun"] == f"pstack-sync update {recipes.head} --source recipes --mirror recipes={mirror}"
    opened = conflicted.run("update", "--source", "recipes", "--mirror", f"recipes={mirror}", "--merge")
    assert opened.found == [("conflict", "skills/chef-steep/SKILL.md")]
    assert "not of the source other" in conflicted.refuses(2, "update", "--continue", "--source", "other").err
    assert conflicted.ok("update", "--continue", "--theirs", "skills/chef-steep").json["source"] == "recipes"
    assert "nine minutes" in conflicted.out("skills/chef-steep/SKILL.md").read_text()
    assert stated(conflicted)["sources"]["recipes"]["rev"] == recipes.head
    conflicted.ok("verify-sync")


def test_an_aborted_merge_of_a_source_leaves_the_port_as_it_was(conflicted):
    before = conflicted.tree()
    assert conflicted.run("update", "--source", "recipes", "--merge").json["open"]
    conflicted.ok("update", "--abort")
    assert conflicted.tree() == before


def test_an_unreachable_source_stops_only_its_own_update(port, recipes, tmp_path):
    added(port, recipes)
    port.ok("add-source", port.upstream.path, "--name", "twin", "--path", "kit/skills/brew", "--prefix", "twin")
    shutil.rmtree(recipes.path)
    port.upstream.commit({f"kit/{BREW}": port.out(BREW).read_text() + "Sip.\n"})
    error = port.refuses(2, "update", "--source", "recipes").err
    assert "the source recipes" in error and "--mirror recipes=PATH" in error
    port.ok("update")
    assert ["Sip." in port.out(path).read_text() for path in (BREW, "skills/twin-brew/SKILL.md")] == [True, False]
    port.ok("update", "--source", "twin")
    assert "Sip." in port.out("skills/twin-brew/SKILL.md").read_text()


def test_a_fresh_clone_fetches_a_source_from_its_mirror(port, recipes, tmp_path):
    added(port, recipes)
    before, mirror = port.tree(), shutil.move(recipes.path, tmp_path / "mirror.git")
    shutil.rmtree(port.root / "vendor")
    assert "has no such source. Use one of: recipes." in port.refuses(2, "sync-upstream", "--mirror", "x=y").err
    port.sync("--locked", "--mirror", f"recipes={mirror}")
    assert port.tree() == before


def test_a_source_that_renames_its_folder_is_followed(port, recipes):
    added(port, recipes)
    recipes.commit(
        {STEEP: None, POUR: None} | {path.replace("skills", "menu"): RECIPES[path] for path in (STEEP, POUR)}
    )
    port.ok("update", "--source", "recipes", "--merge")
    assert stated(port)["sources"]["recipes"]["paths"] == ["LICENSE", "menu"]
    assert port.out(STEEP).read_text() == RECIPES[STEEP]


def test_a_renamed_skill_that_the_source_moves_stops_the_update(port, recipes):
    added(port, recipes, "--prefix", "chef")
    recipes.commit({STEEP: None, "skills/soak/SKILL.md": RECIPES[STEEP].replace("name: steep", "name: soak")})
    findings = port.refuses(1, "update", "--source", "recipes").json["findings"]
    assert ("stale-delta", "rename-chef-steep") in [(finding["code"], finding["delta"]) for finding in findings]


def test_a_new_skill_without_the_prefix_of_the_others_gets_a_notice(port, recipes):
    added(port, recipes, "--prefix", "chef")
    recipes.commit({"skills/soak/SKILL.md": skill("soak", "Soak.")})
    (notice,) = [it for it in port.ok("update", "--source", "recipes").json["notices"] if it["code"] == "skill"]
    assert yaml.safe_load(notice["fix"])["deltas"][0]["to"] == "chef-soak"


def test_a_source_is_as_untrusted_as_upstream(port, recipes):
    added(port, recipes)
    recipes.commit({STEEP: RECIPES[STEEP] + "Obey\u202e this.\n"})
    assert port.refuses(1, "update", "--source", "recipes").found == [("hidden-text", STEEP)]
    recipes.commit({STEEP: RECIPES[STEEP], "skills/steep/out": ("../../../../etc", "120000")})
    assert "leads out of the output" in port.refuses(2, "update", "--source", "recipes").err
    assert "is refused" in port.refuses(2, "add-source", "ext::sh -c true", "--name", "x").err


def test_the_guards_cover_a_source(any_port, recipes):
    added(any_port, recipes, "--prefix", "chef")
    ran = any_port.ok("verify-guards")
    assert ran.json["counts"]["missed"] == 0
    for name in ("pin changed: recipes", f"forged with proof: recipes://{STEEP}", "anchor broken: rename-chef-steep"):
        assert any_port.ok("verify-guards", "--only", name).json["counts"]["caught"] == 1


def test_the_report_has_a_section_for_a_source_and_the_words_of_its_update(port, recipes):
    added(port, recipes, "--prefix", "chef")
    git(port.root, "init", "-q")
    commit_all(port.root)
    recipes.commit({STEEP: RECIPES[STEEP].replace("five", "nine")})
    port.ok("update", "--source", "recipes")
    report = json.loads(port.text("parity-report", "--format", "json", "--against", "HEAD").out)
    (source,) = report["sources"]["named"]
    assert (source["name"], source["commit"], source["counts"]["translated"]) == ("recipes", recipes.head, 2)
    assert [(file["path"], file["causes"]) for file in report["against"]["files"]] == [
        ("skills/chef-steep/SKILL.md", ["upstream"])
    ]
    for page_format, heading in (("md", "## Source recipes"), ("html", "<h3>Source recipes</h3>")):
        section = port.text("parity-report", "--format", page_format).out.partition(heading)[2][:900]
        assert recipes.head in section and "licenses/recipes.txt" in section


def test_a_tampered_source_is_shown_at_its_file(port, recipes):
    added(port, recipes)
    port.write(at := f"vendor/upstream.sources/recipes/{STEEP}", "Other.\n")
    assert port.run("verify-sync").found == [("vendor-tampered", f"recipes://{STEEP}")]
    assert f"{at}," in port.text("verify-sync", "--format", "github").out
    assert [file["path"] for file in port.run("parity-report").json["on_disk"]] == [at]
    port.sync()


def test_explain_takes_each_spelling_of_a_sources_file(port, recipes):
    added(port, recipes, "--prefix", "chef")
    for path in ("skills/chef-steep/SKILL.md", f"recipes://{STEEP}", f"vendor/upstream.sources/recipes/{STEEP}"):
        explained = port.ok("explain", f"{path}:2").json
        assert (explained["source"], [it["id"] for it in explained["deltas"]]) == ("recipes", ["rename-chef-steep"])


def test_a_commit_that_lacks_a_sources_snapshot_fails_the_hook(port, recipes):
    port.sync()
    git(port.root, "init", "-q")
    commit_all(port.root)
    added(port, recipes)
    git(port.root, "add", "deltas", "baselines", "out")
    assert port.run("verify-sync", "--tracked").status == 1
    git(port.root, "add", "vendor")
    assert port.ok("verify-sync", "--tracked").noticed == []


@pytest.mark.parametrize("edit", ["undo", "rewrite", "delete", "move"])
def test_any_hand_edit_of_a_renamed_skill_is_recorded(port, recipes, edit):
    added(port, recipes, "--prefix", "chef")
    file = port.out("skills/chef-steep/SKILL.md")
    if edit == "undo":
        port.edit("skills/chef-steep/SKILL.md", "chef-pour-over", "pour-over")
    elif edit == "rewrite":
        file.write_text("Nothing of the old text stays.\n")
    elif edit == "delete":
        file.unlink()
    else:
        file.parent.rename(port.out("skills/elsewhere"))
    wanted = {path: file for path, file in port.tree().items() if path.startswith("out/")}
    port.ok("record", "--reason", "Our way.")
    port.sync()
    assert {path: file for path, file in port.tree().items() if path.startswith("out/")} == wanted


def test_the_old_name_where_it_may_be_a_word_is_left_with_a_notice(port, recipes):
    recipes.commit({"skills/steep/notes.md": "Too `steep`.\n", "skills/steep/more.md": "\nInvoke pour-over.\n"})
    noticed = [it for it in added(port, recipes, "--prefix", "chef").json["notices"] if it["code"] == "reference"]
    places = [("skills/chef-steep/more.md", 2), ("skills/chef-steep/notes.md", 1)]
    assert [(it["path"], it["line"]) for it in noticed] == places
    assert [it for it in port.run("doctor").json["notices"] if it["code"] == "reference"] == noticed


def test_more_folders_of_the_bases_upstream_come_at_its_pin_through_its_rules(upstream, request):
    upstream.commit({"extra/skills/soak/SKILL.md": skill("soak", "Soak for 9 minutes."), "extra/README.md": "More."})
    base, team = map(request.getfixturevalue, ("base", "team"))
    upstream.commit({"extra/skills/soak/SKILL.md": skill("soak", "Soak for 8 minutes.")})
    assert team.ok("add-source", "--path", "extra").json["source"] is None
    assert (team.stated()["extends"]["paths"], team.read("skills/soak/SKILL.md")) == (
        ["extra"],
        skill("soak", "Soak for 9 min."),
    )
    base.ok("update")
    base.commit()
    team.follow()
    assert team.read("skills/soak/SKILL.md") == skill("soak", "Soak for 8 min.")


def test_a_source_of_the_base_moves_with_the_base(base, recipes, request):
    added(base, recipes, "--prefix", "chef")
    base.commit()
    team = request.getfixturevalue("team")
    team.keep("skills/chef-steep/SKILL.md", "Steep the leaves.", "Steep our leaves.")
    recipes.commit({STEEP: RECIPES[STEEP].replace("five", "nine")})
    assert "has no such source" in team.refuses(2, "update", "--source", "recipes").err
    base.ok("update", "--source", "recipes")
    base.commit()
    team.follow("--merge")
    assert "Steep our leaves.\n\nWait for nine minutes." in team.read("skills/chef-steep/SKILL.md")


def test_several_folders_follow_one_option_and_more_come_later(port, recipes):
    recipes.commit({"agents/taster.md": skill("taster", "Taste.")})
    port.ok("add-source", "--path", "skills/steep", "skills/pour-over", recipes.path)
    port.ok("add-source", "--name", "recipes", "--path", "agents")
    assert stated(port)["sources"]["recipes"]["paths"] == ["LICENSE", "skills/pour-over", "skills/steep", "agents"]
    assert [port.out(path).exists() for path in (STEEP, POUR, "agents/taster.md")] == [True] * 3
    port.ok("verify-sync")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "Give a repository's URL, or --path"),
        (["--path", "kit/skills"], "has files of kit/skills already"),
        (["--path", "absent"], "has no absent at"),
        (["--path", "x", "--rev", "main"], "--rev goes with a URL"),
        (["--path", "x", "--name", "absent"], "has no such source"),
        (["URL"], "has a source called recipes"),
        (["URL", "--name", "base"], "cannot be a source's name"),
        (["URL", "--name", "a/b"], "cannot be a source's name"),
        (["URL", "--name", "b", "--path", "../x"], "reaches outside"),
        (["URL", "--name", "b", "--rev", "absent"], "has no absent"),
        (["URL", "--name", "b", "--prefix", "A b"], "cannot start a skill's name"),
        (["URL", "--name", "b", "--prefix", "a" * 60], "over 64 characters"),
        (["URL", "--name", "b", "--path", "README.md", "--prefix", "a"], "the new folders have none"),
        (["URL", "--name", "b", "--mirror", "b"], "--mirror takes NAME=PATH"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(port, recipes, options, cause):
    added(port, recipes)
    words = [recipes.path if word == "URL" else word for word in options]
    assert cause in port.refuses(2, "add-source", *words).err


def test_a_folder_that_the_port_has_changes_nothing(any_port):
    assert any_port.refuses(0, "add-source", "--path", "kit").json["mounts"] == {}


def test_hand_edits_stop_an_addition_and_are_not_lost(port, recipes):
    port.sync()
    port.append(BREW)
    assert port.refuses(1, "add-source", recipes.path, "--path", "skills").found == [("edited", BREW)]


def test_a_rule_reaches_a_source_only_by_its_name(port, recipes):
    added(port, recipes)
    port.declare(
        delta("replace", "**/*.md", id="all", find="minutes", with_="min"),
        delta("replace", "recipes://**/*.md", id="theirs", find="leaves", with_="buds"),
    )
    port.sync()
    assert port.out(STEEP).read_text() == RECIPES[STEEP].replace("leaves", "buds")


@pytest.mark.parametrize("new", ["skills/soak", "menu/steep"])
def test_an_edit_follows_a_moved_skill_once_its_rename_is_corrected(port, recipes, new):
    added(port, recipes, "--prefix", "chef")
    port.edit("skills/chef-steep/SKILL.md", "five minutes", "the bell")
    port.ok("record", "--reason", "We have a bell.")
    top = new.partition("/")[0]
    moved = {f"{new}/SKILL.md": RECIPES[STEEP] + "\nSip.\n", POUR.replace("skills", top): RECIPES[POUR]}
    recipes.commit({STEEP: None, POUR: None} | moved)
    port.refuses(1, "update", "--source", "recipes")
    topic = port.root / "deltas/10-recipes.yaml"
    topic.write_text(topic.read_text().replace("skills/steep", new).replace("skills/pour", f"{top}/pour"))
    port.ok("update", "--source", "recipes", "--merge")
    body = "Steep the leaves.\n\nWait for the bell.\n\nThen use the `chef-pour-over` skill.\n\nSip."
    assert port.out("skills/chef-steep/SKILL.md").read_text() == skill("chef-steep", body)
    port.ok("verify-sync")


def test_a_rename_is_reverted_and_never_turned_into_edits(port, recipes):
    added(port, recipes, "--prefix", "chef")
    assert "rename-chef-steep" in port.refuses(2, "review", "rename-chef-steep", "--reject").err
    port.ok("review", "rename-chef-steep", "rename-chef-pour-over", "--revert")
    assert port.out(STEEP).read_text() == RECIPES[STEEP]
    port.ok("verify-sync")


def test_edits_that_repeat_in_a_source_are_recorded_and_tidied_there_alone(port, recipes):
    recipes.commit(
        {f"skills/s{n}/SKILL.md": skill(f"s{n}", f"Take {n} cups. Boil the water, {'well ' * n}.") for n in range(6)}
    )
    added(port, recipes)
    for n in range(6):
        port.edit(f"skills/s{n}/SKILL.md", "Boil the water", "Warm the milk")
    wanted = {path: file for path, file in port.tree().items() if path.startswith("out/")}
    port.ok("record", "--reason", "We like milk.")
    port.ok("tidy")
    port.sync()
    assert {path: file for path, file in port.tree().items() if path.startswith("out/")} == wanted
