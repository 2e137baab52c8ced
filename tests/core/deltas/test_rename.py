"""`rename`: the folder, the header, and which words are references."""

import pytest

from pstack_sync._values.files import File
from tests.core.memory import Memory, refusal, said
from tests.world import delta

SKILL, OTHER = "kit/skills/brew/SKILL.md", "kit/skills/pour/SKILL.md"
HEADER = "---\nname: brew\n---\n"


def rename(files="kit/skills/brew", to="new", **keys):
    return delta("rename", files, to=to, **keys)


def port_of(files, *deltas, **settings):
    return Memory({SKILL: HEADER} | files, *(deltas or [rename()]), format=3, **settings)


def texts(files, *deltas):
    rendered = port_of(files, *deltas).render()
    assert rendered.findings == ()
    return {path: item.file.data.decode() for path, item in rendered.files.items()}


@pytest.mark.parametrize(
    "files", ["kit/skills/brew", "kit/skills/brew/", "kit/skills/brew/**", SKILL, ["kit/skills/brew"]]
)
def test_the_folder_and_the_header_get_the_new_name(files):
    assert texts({"kit/skills/brew/a/b.txt": "brew", "kit/skills/brewer/c": ""}, rename(files)) == {
        "skills/new/SKILL.md": "---\nname: new\n---\n",
        "skills/new/a/b.txt": "brew",
        "skills/brewer/c": "",
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("---\nname: 'Brew Tea' # x\nb: c\n---\nname: d\n", "---\nname: new\nb: c\n---\nname: d\n"),
        ('---\na: b\n"name" :  /brew\n---\n', '---\na: b\n"name" :  new\n---\n'),
        ("---\nname: >\n  brew\n  tea\nb: c\n---\n", "---\nname: new\nb: c\n---\n"),
        ("---\nname:\n  brew\n---\n", "---\nname: new\n---\n"),
        ("---\nm:\n  name: brew\n---\nname: d\n", "---\nname: new\nm:\n  name: brew\n---\nname: d\n"),
        ("/brew now\n", "---\nname: new\n---\n/new now\n"),
        ("\ufeff---\r\nname: brew\r\nb: /brew\r\n---\r\n", "\ufeff---\r\nname: new\r\nb: /new\r\n---\r\n"),
        ("---\nname: new\n---\n", "---\nname: new\n---\n"),
    ],
)
def test_a_header_in_any_layout_gets_the_name(old, new):
    assert texts({SKILL: old}) == {"skills/new/SKILL.md": new}


@pytest.mark.parametrize(("to", "value"), [("no", '"no"'), ("12", '"12"'), ("note", "note")])
def test_a_name_that_yaml_would_misread_is_quoted(to, value):
    assert texts({}, rename(to=to)) == {f"skills/{to}/SKILL.md": f"---\nname: {value}\n---\n"}


@pytest.mark.parametrize(
    "text",
    [
        "Run /NAME.",
        "/NAME tea, `/NAME`, (/NAME), **/NAME**, '/NAME' and /skill:NAME",
        "Use the NAME skill. The NAME skill helps.",
        "The `NAME` skill, a **NAME** principle skill, **`NAME`** skill, skill `NAME`, Skill: **NAME**",
        "See skills/NAME, ~/.pi/skills/NAME/a.md, ../NAME/a.md, ../../NAME and NAME/SKILL.md",
        "[NAME](../NAME/SKILL.md), [`NAME`](../NAME/) and [NAME](../NAME/SKILL.md#top)",
        "Call kit:NAME.",
        "---\nname: brew\nskills: a, NAME\nb: brew\n---\nskills: brew\n",
        "---\nskills:\n- NAME\n- brew-two\n---\n",
        "https://a.invalid/ has /NAME",
    ],
)
def test_a_reference_follows(text):
    assert texts({OTHER: text.replace("NAME", "brew")})["skills/pour/SKILL.md"] == text.replace("NAME", "new")


@pytest.mark.parametrize(
    "text",
    [
        "Now brew the tea, `brew install x`, `brew`, **brew**, a brew skillfully, the brew skillet",
        "/brewer, /brew-two, /brew.sh, /brew/a, a/brew, GET /brew, PUT /brew, POST /brew",
        "skills/brewer, skills/brew-two, my-skills/brew, skills/brew.md, home-brew/SKILL.md, other/brew/SKILL.md",
        "https://a.invalid/skills/brew and [brew](https://a.invalid) and [brew](../homebrew/SKILL.md)",
        "npm run test:brew, my-kit:brew, /skill:brewer, skill `brew it`",
        "---\nname: brew\n---\n",
    ],
)
def test_another_use_of_the_word_stays(text):
    assert texts({OTHER: text})["skills/pour/SKILL.md"] == text


def test_a_name_with_a_hyphen_needs_less_around_it():
    old = "`a-b`, **a-b**, an a-b skill, any:a-b. But a-b, `a-b c`, x-a-b skill, `a-b-c`, any:a-b-c"
    files = {"kit/skills/a-b/SKILL.md": "", "kit/a.mdc": old}
    assert texts(files, rename("kit/skills/a-b"))["a.mdc"] == old.replace("a-b", "new", 4)


def test_code_has_only_paths_renamed_and_a_sibling_only_beside_the_skill():
    text = "cd ../brew; cat skills/brew/a /brew # the brew skill\n"
    code = "---\nskills: brew\n---\n"
    assert texts({"kit/skills/pour/a.sh": text, "kit/docs/a.sh": text, "kit/b.yaml": code}) == {
        "skills/pour/a.sh": text.replace("brew", "new", 2),
        "docs/a.sh": text.replace("skills/brew", "skills/new"),
        "b.yaml": code,
        "skills/new/SKILL.md": HEADER.replace("brew", "new"),
    }


def test_files_of_the_same_bytes_are_each_taken_for_what_they_are():
    rendered = port_of({"kit/skills/a.md": HEADER, "kit/skills/b": File(b"\0\xff skills/brew")}).render()
    assert [item.file_class() for item in rendered.files.values()] == ["identical", "identical", "translated"]
    assert port_of({OTHER: "/brew or /brew"}).render().matches == {"a-rename": {SKILL: 1, OTHER: 2}}


def test_a_negated_glob_keeps_a_files_words():
    files = {OTHER: "/brew", "kit/a.md": "/brew"}
    shipped = texts(files, rename(["kit/skills/brew", "!kit/a.md"]))
    assert (shipped["a.md"], shipped["skills/pour/SKILL.md"]) == ("/brew", "/new")


def test_a_skill_with_a_mount_of_its_own_is_renamed_there_and_owned():
    port = port_of({}, mount={"kit/skills/brew": "at/tea"}, output=".")
    assert (list(port.render().files), port.spec().owned()) == (["at/new/SKILL.md"], ["at/new"])


def test_a_later_override_or_an_exclusion_leaves_the_rename_in_force():
    override = delta("override", SKILL, from_="own.md")
    assert port_of({}, rename(), override, sources={"own.md": "Own."}).render().findings == ()
    assert texts({OTHER: "/brew"}, rename(), delta("exclude", SKILL)) == {"skills/pour/SKILL.md": "/new"}


@pytest.mark.parametrize(
    ("entry", "settings", "cause"),
    [
        (rename("kit/skills/gone"), {}, "kit/skills/gone/SKILL.md: upstream has no such file"),
        (rename(to="brew"), {}, f"{SKILL}: its result is what was there already."),
        (rename(), {"mount": {"kit/x": "x"}}, f"{SKILL}: no mount ships that file."),
    ],
)
def test_a_rename_that_renames_nothing_is_stale(entry, settings, cause):
    finding = port_of({}, entry, **settings).render().findings[0]
    assert (finding.code, f"does not change {cause}" in finding.message) == ("stale-delta", True)


@pytest.mark.parametrize("files", ["kit/skills/*", ["kit/skills/a", "kit/skills/b"], "!kit/skills/a"])
def test_files_must_be_one_folder(files):
    assert refusal(rename(files), format=3) == "a-rename: files must be the folder of one skill, with no wildcard."


def test_an_older_format_and_a_name_that_no_skill_may_have_are_refused():
    assert refusal(rename()) == "a-rename is a rename, which came with format 3. Write `format: 3` in deltas/port.yaml."
    assert refusal(rename(to="../a"), format=3).startswith("to must be a skill's name")


def test_a_second_skill_of_the_old_name_must_be_told_apart():
    files = {"kit/more/brew/SKILL.md": "/brew", "kit/more/homebrew/SKILL.md": ""}
    assert said(port_of(files).render().findings) == [
        (
            "collision",
            "more/brew/SKILL.md",
            "deltas/a.yaml:2: a-rename cannot tell the references to kit/skills/brew from those to kit/more/brew. "
            'Add "!FOLDER/**" to its files, for each folder whose text means the second skill.',
        )
    ]
    assert texts(files, rename(["kit/skills/brew", "!kit/more/**"]))["more/brew/SKILL.md"] == "/brew"


def test_a_rewrite_of_the_files_keeps_the_folder():
    (first,) = port_of({}).spec().deltas
    narrowed = first.changed({"files": (*first.files.patterns, "!kit/a.md", "kit/b.md")})
    assert (narrowed.entry["files"], narrowed.is_rule, narrowed.is_fixed) == (
        ("kit/skills/brew", "!kit/a.md"),
        True,
        True,
    )
    assert first.changed({"files": ("kit/skills/pour",)}).folder == "kit/skills/pour"
    assert first.changed(first.with_other_result("x")).new_name == "new-other"
    assert [it.is_the_skill for path in (SKILL, OTHER) for it in port_of({}).spec().reaching(path)] == [True, False]
