"""The HTML report of the demo, of this repository's port, of an update of it, and of ports that were adopted."""

import json
import shutil
from collections import Counter

import pytest

from tests.merging import OURS, THEIRS, resolve
from tests.ourport import corpus_port
from tests.upstream.test_real_ports import adopted
from tests.world import FULL_UPSTREAM, REAL_PORTS, Port, commit_all, git

BACK = 12
"""The update is from this many commits before the corpus's last one."""


def write(port, folder, *options):
    for suffix in ("html", "json"):
        port.text("parity-report", "--output", folder / f"report.{suffix}", *options)


def merge(port, rev, corpus, side):
    if (ran := port.run("update", rev, "--merge", "--upstream", corpus)).status:
        for _, path in ran.found:
            resolve(port.out(path), side)
        port.ok("update", "--continue", "--upstream", corpus)


def on_corpus(request, folder):
    corpus_port(folder / "port", request.getfixturevalue("corpus"))
    port = Port(folder / "port")
    port.settings["output"] = "vendor/pi-pstack"
    return port


def of_the_demo(request, folder):
    port = Port(shutil.copytree(request.getfixturevalue("demo")[0], folder / "demo", symlinks=True) / "port")
    write(port, folder, "--against", "main")


def of_our_port(request, folder):
    write(request.getfixturevalue("full_port") if FULL_UPSTREAM else on_corpus(request, folder), folder)


def of_an_update(request, folder):
    """Back first, to have the port at an older commit. With no host, no Cursor-only text stops either step.

    The step back keeps the port's side of each conflict, so that the step forward has edits to merge.
    """
    port, corpus = on_corpus(request, folder), request.getfixturevalue("corpus")
    settings = port.root / "deltas/port.yaml"
    settings.write_text(settings.read_text().replace("host: pi", "host: none"))
    (port.root / "deltas/90-capabilities.yaml").unlink()
    merge(port, git(corpus, "rev-parse", f"HEAD~{BACK}"), corpus, OURS)
    git(port.root, "init", "-q")
    port.write(".gitignore", "/vendor/\n/.pstack-sync/\n")
    commit_all(port.root)
    shutil.copytree(port.out(), folder / "before")
    merge(port, git(corpus, "rev-parse", "HEAD"), corpus, THEIRS)
    write(port, folder, "--against", "HEAD", "--upstream", corpus)


def of_our_output_adopted(request, folder):
    port = Port(shutil.copytree(on_corpus(request, folder).out(), folder / "by-hand"))
    port.ok("adopt", "--literal", "--upstream", request.getfixturevalue("corpus"))
    shutil.rmtree(folder / "port")
    write(Port(port.root.rename(folder / "port")), folder)


def of_a_public_port(variable):
    return lambda _, folder: write(adopted(folder, variable, "--literal"), folder, "--against", "HEAD")


PAGES = {"demo": of_the_demo, "ours": of_our_port, "update": of_an_update, "adopted": of_our_output_adopted}
PAGES |= {variable: of_a_public_port(variable) for variable in REAL_PORTS}


@pytest.fixture
def real(request, built_once, page, name):
    """The page, open at a phone's width, the same report as JSON, and the folder with the port."""
    folder = built_once(f"page-{name}", lambda folder: PAGES[name](request, folder))
    return page.open(folder / "report.html", width=390), json.loads((folder / "report.json").read_text()), folder


@pytest.mark.parametrize("name", PAGES)
def test_nothing_overflows_on_a_phone_in_dark_or_light(real):
    page = real[0]
    assert page.overflowing() == []
    page.click("#theme")
    assert page.overflowing() == []


@pytest.mark.parametrize("name", PAGES)
def test_every_link_has_one_target_and_a_flag_leads_to_its_change_below_the_bar(real):
    page, report, folder = real
    ids = Counter(page.value("[...document.querySelectorAll('[id]')].map((it) => it.id)"))
    links = page.value("[...document.links].map((it) => it.getAttribute('href').slice(1))")
    assert [link for link in links if ids[link] != 1] == []
    assert page.value("document.querySelectorAll('.change[id]:not(:has(> .tags > .own))').length") == 0
    for flag in (report["flags"][0], report["flags"][-1]):
        page.open(folder / "report.html", f"#{flag['change']}", width=390)
        assert page.is_in_sight(f"#{flag['change']}")
        assert {flag["delta"], flag["what"]} <= set(page.texts(".current .tag")) and page.texts(".current mark")
    for section in ("#read", "#ledger", "#files", "#deltas"):
        page.click(f'nav a[href="{section}"]')
        assert page.is_in_sight(section)


@pytest.mark.parametrize("name", PAGES)
def test_the_delta_with_most_hits_shows_its_changes_alone(real):
    page, report, _ = real
    chosen = max((it for it in report["deltas"] if it["words_added"]), key=lambda it: it["hits"])
    page.choose("#by-delta", chosen["id"])
    page.driver.refresh()
    assert len(page.visible(".file")) == len(chosen["files"])
    tags = page.texts("#files .change > .tags")
    assert tags and all(chosen["id"] in it for it in tags)


@pytest.mark.parametrize("name", ["ours"])
def test_our_extension_can_be_found_and_read(real):
    page, _, _ = real
    page.press("/", "extensions/reports.js")
    assert "export " in page.text("#files ins")


@pytest.mark.parametrize("name", ["update"])
def test_an_update_shows_the_words_that_turn_each_old_file_into_the_new(real):
    page, report, folder = real
    changed = [it for it in report["against"]["files"] if it["action"] == "changed" and it["changes"]]
    assert len(changed) > 20 and {"upstream", "merge"} <= {cause for it in changed for cause in it["causes"]}
    for file in changed:
        old, new = ((folder / top / file["path"]).read_text() for top in ("before", "port/vendor/pi-pstack"))
        # What the page calls unchanged is the same on both sides.
        for text, side, other in ((old, "del", "ins"), (new, "ins", "del")):
            shown = page.value(
                """((row, other) => {
                  const copy = row.querySelector(".diff").cloneNode(true);
                  for (const it of copy.querySelectorAll(`${other}, .tags, summary`)) it.remove();
                  return copy.textContent;
                })(document.getElementById(arguments[0]), arguments[1])""",
                f"changed-{file['path']}",
                other,
            )
            assert "".join(shown.replace("¶", "").split()) == "".join(text.split()), (file["path"], side)
    page.choose("#by-tag", "merge")
    assert set(page.texts("#since-files .change .cause")) == {"merge"}


@pytest.mark.parametrize("name", ["adopted", *REAL_PORTS])
def test_an_adopted_ports_groups_come_by_key_with_the_command_and_the_place_of_the_reason(real):
    page, report, folder = real
    effects = [it["effect"] for it in report["groups"]]
    assert len(report["unreviewed"]) > 100 > len(effects) > 8 and effects == sorted(effects, reverse=True)
    for group in report["groups"][:8]:
        page.press("n")
        assert (page.text(".delta > summary code"), page.text(".command")) == (group["id"], group["command"])
        topic, line = page.text(".place").split(":")
        assert "reason: " in (written := (folder / "port" / topic).read_text().split("\n")[int(line) - 1])
        assert "REVIEW:" in written
        assert page.is_in_sight(".delta:not([hidden]) .command") and page.visible(".file")
