"""In a port, a dead reference is a finding if upstream's resolved, or if the port wrote it."""

import pytest

from tests.world import BREW, RINSE, SAMPLE, delta

UP_BREW = f"kit/{BREW}"
OTHERS = {"kit/skills/brew/data/times.csv": "3\n", "kit/skills/pre-heat/SKILL.md": "---\ndescription: Heat.\n---\n"}


def references(port, line, *deltas, host="pi"):
    """The lines of the findings, and of the notices."""
    port.advance({UP_BREW: f"{SAMPLE[UP_BREW]}{line}\n", **OTHERS})
    port.configure(host=host)
    port.declare(*deltas)
    port.sync()
    ran = port.run("doctor").json
    return [[it["line"] for it in ran[key] if it["code"] == "reference"] for key in ("findings", "notices")]


@pytest.mark.parametrize("host", ["pi", "generic", "none"])
@pytest.mark.parametrize(
    ("line", "excluded"),
    [
        ("See [the times](data/times.csv).", "brew/data/*"),
        ("For example, write to `data/times.csv` if it is installed.", "brew/data/*"),
        ("```sh\ncat {baseDir}/data/times.csv\n```", "brew/data/*"),
        ("Then the **rinse** skill.", "rinse/*"),
        ("Then `/rinse`.", "rinse/*"),
        ("Start with `pre-heat`.", "pre-heat/*"),
        ("Read `../rinse/SKILL.md`.", "rinse/*"),
    ],
)
def test_what_resolved_upstream_must_resolve_whatever_the_wording(port, host, line, excluded):
    assert references(port, line, host=host) == [[], []]
    found = [14 + line.startswith("```")]
    assert references(port, line, delta("exclude", f"kit/skills/{excluded}"), host=host) == [found, []]


def test_so_must_a_path_from_upstreams_root_and_a_link_that_leaves_the_vendored_folders(port):
    assert references(port, "Read `kit/skills/rinse/SKILL.md`.\nSee [it](../../../elsewhere.txt).") == [[14, 15], []]


def test_a_file_that_any_project_may_have_is_not_upstreams(port):
    port.advance({"kit/.tool/settings.json": "{}", "kit/README.md": "The kit.\n"})
    line = "Write `.tool/settings.json` and `README.md`."
    assert references(port, line, delta("exclude", ["kit/.tool/*", "kit/README.md"])) == [[], []]


DEAD = ["See [it](gone.md).", "Read `references/gone.md`.", "Use the **gone** skill."]


@pytest.mark.parametrize("line", DEAD)
def test_what_upstream_lacks_too_is_a_notice(port, line):
    assert references(port, line) == [[], [14]]


@pytest.mark.parametrize("line", [*DEAD, "Run /skill:gone.", 'Pass `agent: "gone"`.', "Read `skills/gone/SKILL.md`."])
def test_what_the_port_wrote_is_a_finding(port, line):
    assert references(port, "Enjoy.", delta("replace", UP_BREW, find="Enjoy.", with_=line)) == [[14], []]


def test_so_is_a_reference_that_a_rule_translated_and_one_in_a_file_of_the_ports_own(port):
    rule = delta("replace", "**", find="subagent_type:", with_="agent:")
    assert references(port, 'Pass `subagent_type: "explore"`.', rule) == [[14], []]
    port.write("deltas/files/own.md", "---\nname: own\ndescription: Ours.\n---\nRead `references/gone.md`.\n")
    assert references(port, "", delta("add", path="skills/own/SKILL.md", from_="files/own.md")) == [[5], []]


def test_without_a_snapshot_doctor_says_that_it_could_not_compare(synced):
    synced.write(f"vendor/upstream/kit/{RINSE}", "Tampered.\n")
    assert ("unchecked", None) in synced.ok("doctor").noticed


def test_a_port_with_no_host_is_not_checked_as_pi(port):
    port.advance({"kit/skills/rinse/inner/SKILL.md": "---\nname: inner\ndescription: Inside.\n---\nUse .claude/x.\n"})
    port.configure(host="none")
    port.sync()
    ran = port.ok("doctor")
    assert (ran.json["counts"]["skills"], ran.noticed) == (3, [])
    port.ok("check-piisms", "vendor/upstream")
