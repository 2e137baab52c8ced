"""The guards hold on a sound checker, and report a miss for each check that is switched off."""

import shlex

import pytest

from pstack_sync._adapters.declarations.hosts import built_in, rules_for
from pstack_sync._adapters.workspace import folder
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._core import baselines, hidden_text, piisms, proof, render, verify
from pstack_sync._core.host import HostRule
from pstack_sync._core.proof import read_snapshot
from pstack_sync._core.render import misfits
from pstack_sync._core.verify import _baselines, owned_paths, survey
from pstack_sync._services import scan, tool_calls
from pstack_sync._services.guards.trials import TrialOutcome, mutants, read_clean, run_trials
from pstack_sync._values.files import Mode
from pstack_sync._values.findings import Code, Finding
from tests.world import BREW, RINSE, SAMPLE, SCRIPT, Port, Repository, delta, git, in_this_process

UP_BREW = f"kit/{BREW}"
CODES = (
    "edited missing mode undeclared vendor-tampered outdated "
    "stale-delta count stale-baseline unmapped collision piism hidden-text stale-allow"
)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A port with every kind of declaration."""
    folder = tmp_path_factory.mktemp("guards")
    upstream = Repository(folder / "upstream")
    upstream.commit(
        SAMPLE | {"kit/skills/old.md": "Old.\n", "kit/skills/link": ("brew", "120000"), "kit/skills/a.bin": b"\0"}
    )
    port = Port(
        folder / "port", upstream, ignore=["**/*.tmp"], mount={"kit/skills": "skills", "kit/skills/brew": "skills/brew"}
    )
    port.write("deltas/files/a.md", "By Cursor.\n")
    port.write("out/mine/kept.md", "Kept.\n")
    port.declare(
        delta("replace", UP_BREW, find="milk", with_="lemon", count=1),
        delta("insert", UP_BREW, after="Boil", text="Wait."),
        delta("span", UP_BREW, from_="Steep", to="minutes.", with_="Brew."),
        delta("frontmatter", UP_BREW, set={"license": "MIT"}),
        delta("chmod", f"kit/{SCRIPT}", executable=False),
        delta("exclude", "kit/skills/old.md"),
        delta("override", f"kit/{RINSE}", from_="files/a.md"),
        delta("add", path="a.md", from_="files/a.md"),
        delta("add", id="kept", path="mine/*"),
        allow=[{"files": ["a.md", RINSE], "text": "By Cursor", "reason": "Credit."}],
        forbid=[{"id": "old-name", "regex": r"\bacme-bot\b"}],
    )
    port.sync()
    return port


def trials(port):
    return run_trials(read_clean(open_port(port.root)), in_this_process, lambda _: None, None, False)


def test_the_real_command_catches_every_mutant_and_touches_nothing(guarded):
    ran = guarded.refuses(0, "verify-guards")
    counts = ran.json["counts"]
    assert counts["caught"] == counts["mutants"] > 100
    assert len(ran.json["kinds"]) >= 34
    assert counts["harmless"] > 5
    assert [notice["message"] for notice in ran.json["notices"]] == [
        "mount deleted: kit/skills/brew changes neither the render nor the lock."
    ]


def test_every_code_of_the_checker_has_a_mutant(guarded):
    assert {expected.code for trial in trials(guarded) for expected in trial.expected} == set(CODES.split())


def nothing(*arguments):
    return ()


def surveying_without(code):
    def without(*arguments):
        found = survey(*arguments)
        return found._replace(differences=[it for it in found.differences if it.code != code])

    return verify, "survey", without


def misfits_without(code, misfits=misfits):
    return render, "misfits", lambda *arguments: [it for it in misfits(*arguments) if it.code != code]


def snapshot_without(words):
    def read(*arguments):
        found, findings = read_snapshot(*arguments)
        return found, [it for it in findings if words not in it.message]

    return verify, "read_snapshot", read


def walking_without(is_lost, walk=Folder.walk):
    return Folder, "walk", lambda *arguments: [path for path in walk(*arguments) if not is_lost(path)]


def reading_without(mode, read=Folder.read):
    def broken(disk, path):
        file = read(disk, path)
        return None if file and file.mode is mode and b"guard" in file.data else file

    return Folder, "read", broken


@pytest.mark.parametrize(
    ("switch", "kind"),
    [
        (surveying_without(Code.EDITED), "output byte changed"),
        (surveying_without(Code.MISSING), "output deleted"),
        (surveying_without(Code.MODE), "output symlink swap"),
        (surveying_without(Code.UNDECLARED), "excluded file back"),
        (surveying_without(Code.OUTDATED), "replacement changed"),
        ((verify, "survey", lambda *arguments: survey(*arguments)._replace(idle_adds=())), "anchor broken"),
        (misfits_without(Code.STALE_DELTA), "anchor broken"),
        (misfits_without(Code.COUNT), "count wrong"),
        ((render, "collisions", nothing), "collision"),
        ((render, "unmapped", lambda path: Finding(Code.UNMAPPED, "elsewhere", "")), "mount deleted"),
        ((baselines, "stale", nothing), "baseline stale"),
        (
            (
                verify,
                "_baselines",
                lambda *arguments, check=_baselines: [it for it in check(*arguments) if it.delta],
            ),
            "baseline unused",
        ),
        ((verify, "_outdated_lock", nothing), "lock altered"),
        ((verify, "_moved_pin", nothing), "pin changed"),
        (snapshot_without("does not hash"), "forged together"),
        (snapshot_without("is not in the pinned"), "snapshot stray file"),
        (snapshot_without("has been altered"), "proof altered"),
        ((proof, "object_id", lambda kind, data: type("Any", (), {"__ne__": lambda *_: False})()), "forged with proof"),
        ((scan, "rules_for", lambda spec, rules=rules_for: rules(spec)[1:]), "rule example"),
        ((scan, "rules_for", lambda spec: built_in("pi").rules), "rule example"),
        ((piisms, "set_apart", str), "rule example in Chinese"),
        ((hidden_text, "hidden_runs", nothing), "hidden text"),
        ((tool_calls, "tool_calls", nothing), "unknown tool"),
        ((HostRule, "flowed_spans", nothing), "rule example spaced"),
        (
            (scan, "owned_paths", lambda spec, reader, skip: owned_paths(spec, reader)),
            "text in an ignored file",
        ),
        (
            (folder, "keeps_modes", lambda root: not (root / "baselines/lock.json").stat().st_mode & 0o100),
            "records executable too",
        ),
        (walking_without(lambda path: path.startswith("out/") and path.count("/") > 2), "stray file"),
        (walking_without(lambda path: path.startswith("out/") and path.count("/") > 2), "text in a stray file"),
        (walking_without(lambda path: "/." in path), "stray file"),
        (walking_without(lambda path: path.endswith(".folder")), "stray file"),
        (walking_without(lambda path: path.startswith("vendor/upstream/kit/skills/brew/")), "snapshot stray file"),
        (reading_without(Mode.LINK), "output symlink swap"),
        ((scan, "stale_allowance", lambda allowance: Finding(Code.PIISM, None, "")), "allowance stale"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[1],
)
def test_a_check_that_is_switched_off_is_a_miss(guarded, monkeypatch, switch, kind):
    monkeypatch.setattr(*switch)
    monkeypatch.setattr(
        "pstack_sync._services.guards.trials.mutants",
        lambda port: [it for it in mutants(port) if it.kind == kind],
    )
    assert kind in {trial.kind for trial in trials(guarded) if trial.outcome is TrialOutcome.MISSED}


def test_a_checker_that_fails_on_harmless_changes_does_not_score(guarded, monkeypatch):
    monkeypatch.setattr(
        "pstack_sync._core.verify._walk",
        lambda spec, reader, top, skip: [at[4:] for at in reader.walk(f"out/{top}".strip("/"), lambda _: False)],
    )
    assert {trial.kind for trial in trials(guarded) if trial.outcome is TrialOutcome.FALSE_ALARM} == {"ignored file"}


def test_a_miss_says_how_to_reproduce_it(guarded, monkeypatch):
    monkeypatch.setattr(render, "collisions", nothing)
    monkeypatch.setattr("pstack_sync._commands.verify_guards.real_command", in_this_process)
    (miss,) = guarded.run("verify-guards").json["findings"]
    command = shlex.split(miss["message"].partition("Reproduce it: pstack-sync ")[2])
    assert guarded.refuses(1, *command).json["counts"]["mutants"] == 1


def test_a_port_that_is_not_clean_cannot_be_tested(synced):
    synced.append(BREW)
    assert "not clean to begin with" in synced.refuses(2, "verify-guards").err


def test_a_mutant_that_the_disk_cannot_show_is_not_scored(synced):
    git(synced.root, "init", "-q")
    git(synced.root, "config", "core.fileMode", "false")
    outcomes = {(trial.kind, trial.outcome) for trial in trials(synced)}
    assert {kind for kind, outcome in outcomes if outcome not in (TrialOutcome.CAUGHT, TrialOutcome.PASSED)} == {
        "output mode flipped",
        "records executable too",
    }
    ran = synced.ok("verify-guards", "--only", f"output mode flipped: {BREW}")
    assert (ran.json["counts"]["caught"], ran.json["counts"]["not_tried"]) == (0, 1)
    assert "1 not tried" in ran.json["notices"][1]["message"]


def test_a_mutant_that_cannot_be_rendered_is_caught_only_by_a_refusal(port, monkeypatch):
    port.advance({"kit/skills/link": ("../../../elsewhere", "120000")})
    port.declare(delta("exclude", "kit/skills/link"))
    port.sync()
    only = ("verify-guards", "--only", "delta deleted: a-exclude")
    assert port.ok(*only).json["counts"]["caught"] == 1
    monkeypatch.setattr("pstack_sync._commands.verify_guards.real_command", nothing)
    assert "should refuse" in port.run(*only).json["findings"][0]["message"]
