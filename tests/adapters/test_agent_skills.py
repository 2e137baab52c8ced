"""The generic host against the Agent Skills specification, and against its reference validator."""

from itertools import product

import pytest
from skills_ref import validate

from tests.world import cli

NAMES = ["brew", " brew ", '"brew"', "Brew", "b--rew", "other", "b_rew", "", "[brew]", "\uff42rew", "b" * 65]
DESCRIPTIONS = [
    *["Tea.", '"Tea: hot"', "Tea: hot", "", '" "', ">\n  Tea\n  now.", "a --- b", '"a --- b"', "12", "!!str Tea"],
    *["x" * 1024, "x" * 1025, f"|\n  {'x' * 1023}", f"|\n  {'x' * 1024}", "\n  - a", "&a Tea", "Tea #hot"],
]
MORE = [
    *["", "license: MIT\n", "compatibility: Any.\n", f"compatibility: {'x' * 501}\n", "compatibility:\n  - a\n"],
    *["metadata:\n  a: b\n", "metadata:\n  a: b\n  a: c\n", "metadata: {a: b}\n", "name: brew\n", "# A comment.\n"],
    *["allowed-tools: Read Grep\n", "allowed-tools: [Read]\n"],
]


def skill(name="brew", description="Tea.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nBoil.\n"


def doctor(folder, content, name="SKILL.md", host="generic"):
    (folder / "brew").mkdir(exist_ok=True)
    (folder / "brew" / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return cli("doctor", folder, "--host", host, "--format", "json")


def is_refused(folder):
    try:
        return bool(validate(folder))
    except UnicodeDecodeError:
        return True


def test_a_skill_has_a_finding_exactly_when_the_validator_refuses_it(tmp_path):
    texts = [skill(name, more=more) for name, more in product(NAMES, MORE[:2])]
    texts += [skill(description=description, more=more) for description, more in product(DESCRIPTIONS, MORE)]
    texts += ["\ufeff" + skill(), skill().replace("\n", "\r\n"), "\n" + skill(), "Boil.\n", "---\nname: brew\n"]
    texts.append(skill(description="Th\xe9.").encode("latin-1"))
    verdicts = [(text, bool(doctor(tmp_path, text).found), is_refused(tmp_path / "brew")) for text in texts]
    # The validator never sees what stands after a --- in a value, where the specification still holds.
    differing = [text for text, ours, theirs in verdicts if ours != theirs and "a --- b\n" not in str(text)]
    assert differing == []
    assert 30 < sum(theirs for _, _, theirs in verdicts) < len(verdicts) - 30


@pytest.mark.parametrize(
    "more",
    [
        "metadata: hot\n",
        "metadata:\n  a:\n    b: c\n",
        "allowed-tools:\n  - Read\n",
        'compatibility: ""\n',
        "license:\n  a: b\n",
    ],
)
def test_a_value_that_only_the_specification_forbids_is_a_finding_too_but_for_a_host_file(tmp_path, more):
    assert doctor(tmp_path, skill(more=more)).found == [("skill", "brew/SKILL.md")]
    (tmp_path / "host.yaml").write_text("name: Ours\n")
    ran = doctor(tmp_path, skill(more=more), host=tmp_path / "host.yaml")
    assert (ran.found, ran.noticed) == ([], [("skill", "brew/SKILL.md")])


@pytest.mark.parametrize(("name", "status"), [("skill.md", 0), ("SKILL.MD", 1), ("Skill.md", 1)])
def test_a_file_name_in_another_letter_case_is_named(tmp_path, name, status):
    (tmp_path / "README.md").write_text("One skill.\n")
    ran = doctor(tmp_path, skill(), name)
    assert (ran.status, ran.found + ran.noticed) == (status, [("skill", f"brew/{name}")])


@pytest.mark.parametrize("host", ["pi", "generic"])
@pytest.mark.parametrize(("description", "notices"), [("Posts to #tea.", 1), ('"Posts to #tea."', 0), ("In C#.", 0)])
def test_a_description_that_a_hash_cuts_short_is_a_notice(tmp_path, host, description, notices):
    assert (
        doctor(tmp_path, skill(description=description), host=host).noticed.count(("skill", "brew/SKILL.md")) == notices
    )
