"""The HTML report of small ports, in which every change is known."""

import re

import pytest

from tests.world import BREW, HOSTILE, RINSE, SAMPLE, SCRIPT, commit_all, delta, git, hostile_port

WATER = delta("replace", "**/*.md", "water", find="water", with_="rain", reason="The tap is dry.")
MILK = delta("replace", f"kit/{BREW}", "milk", find="Add milk last", with_="Add no lemon last")
POUR = delta("replace", f"kit/{BREW}", "pour", find="Pour", with_="Share")


@pytest.fixture
def translated(port):
    port.advance({f"kit/{RINSE}": "Before it. " * 200 + "Rinse with hot water. " + "After it. " * 200})
    port.declare(WATER, MILK, POUR)
    port.sync()
    return port


def files(page):
    return page.texts(".file > summary code")


def changes(page, within="#files"):
    return page.texts(f"{within} .change:not(.other) :is(del, ins)")


def test_the_filters_narrow_by_class_and_by_flag(show, translated):
    page = show(translated)
    page.choose("#by-class", "identical")
    assert (files(page), page.text("#shown"), page.visible(".delta")) == ([SCRIPT], "1 of 3 files", [])
    page.click("#clear")
    assert len(files(page)) == 3
    page.choose("#by-tag", "flagged")
    assert changes(page) == ["milk", "no lemon"]


def test_choosing_a_delta_shows_its_changes_alone(show, translated):
    page = show(translated, f"#file-{BREW}")
    assert changes(page) == ["water", "rain", "Pour", "Share", "milk", "no lemon"]
    page.click('.change a[href="#delta-milk"]')
    page.click(".why a")
    assert (files(page), page.texts(".delta > summary code")) == ([BREW], ["milk"])
    # The other change of that line reads as what ships.
    assert page.texts("#files del") == ["milk"]
    assert "Share it. Add milk" in page.text("#files .hunk")
    page.choose("#by-delta", "water")
    assert (files(page), changes(page)) == ([BREW, RINSE], ["water", "rain"] * 2)


@pytest.mark.parametrize(
    ("typed", "found", "deltas"),
    [
        ("RINSE/skill", ["water", "rain"], ["water"]),
        ("pour", ["Pour", "Share"], ["pour"]),
        ("tap is", ["water", "rain"] * 2, ["water"]),
        ("lemon", ["milk", "no lemon"], ["milk"]),
        ("hot  rain. after", ["water", "rain"], ["water"]),
        ("share it. add no", ["Pour", "Share", "milk", "no lemon"], ["milk", "pour"]),
        ("pour it. add milk", ["Pour", "Share", "milk", "no lemon"], ["milk", "pour"]),
        ("pour it. add no", [], []),
    ],
)
def test_search_covers_paths_ids_reasons_and_words_across_changes(show, translated, typed, found, deltas):
    page = show(translated)
    page.press("/", typed)
    assert (changes(page), page.texts(".delta > summary code")) == (found, deltas)
    assert (page.text("#shown") == "Nothing matches") == (not found)


@pytest.mark.parametrize(
    ("typed", "path"), [("steep for 3", BREW), ("echo rinsed", SCRIPT), ("it. before it. rinse with hot rain", RINSE)]
)
def test_search_finds_and_shows_text_that_no_delta_touched(show, translated, typed, path):
    page = show(translated, height=500)
    page.press("/", typed, "ENTER")
    assert files(page) == [path]
    top, text = page.value("[...CSS.highlights.get('found')].map((it) => [it.getBoundingClientRect().top, `${it}`])[0]")
    assert page.value("filters.getBoundingClientRect().bottom") < top < 500 or path == RINSE
    assert text.lower().startswith(typed[:10])


def test_where_deltas_overlap_each_ones_view_shows_its_own_edit(show, port):
    port.declare(MILK, delta("replace", f"kit/{BREW}", "lime", find="lemon", with_="lime"))
    port.sync()
    page = show(port, f"#file-{BREW}")
    assert changes(page) == ["milk", "no lime"]
    page.choose("#by-delta", "milk")
    assert changes(page) == ["milk", "no lemon"]
    page.choose("#by-delta", "lime")
    assert changes(page) == ["lemon", "lime"]


def test_a_tag_shows_its_reason_in_the_file(show, translated):
    page = show(translated, f"#file-{BREW}")
    page.click('.change a[href="#delta-water"]')
    assert (page.text(".file .why").startswith("The tap is dry."), page.fragment) == (True, f"#file-{BREW}")
    assert len(changes(page)) == 6
    page.click('.change a[href="#delta-water"]')
    assert page.visible(".why") == []


def test_a_copied_link_keeps_the_filters(show, translated):
    page = show(translated, "#?q=lemon&class=translated")
    links = [page.visible(f"#files a.{name}")[0].get_attribute("href").partition("#")[2] for name in ("own", "self")]
    assert [link.partition("?")[2] for link in links] == ["q=lemon&class=translated"] * 2
    page = show(translated, f"#{links[0]}")
    assert (changes(page), page.texts(".current ins")) == (["milk", "no lemon"], ["no lemon"])
    page.click("#clear")
    assert "?" not in page.visible("#files a.own")[0].get_attribute("href")


@pytest.fixture
def long(port):
    """Forty files with ten changes each, in as many unreviewed groups."""
    port.advance(
        {f"kit/skills/{n:02}.md": "".join(f"Old f{n}l{m}.\n\nKeep it.\n\n" for m in range(10)) for n in range(40)}
    )
    reasons = [f"REVIEW: why {n:02}" for n in range(40)]
    port.declare(
        *[
            delta("replace", f"kit/skills/{n:02}.md", f"d{n}", find="Old", with_="New", reason=why)
            for n, why in enumerate(reasons)
        ]
    )
    port.sync()
    return port


def scroll_to(page, path):
    """Returns where the file's row then is."""
    page.value("document.getElementById(arguments[0]).scrollIntoView()", f"file-{path}")
    return top_of(page, path)


def top_of(page, path):
    return page.value("document.getElementById(arguments[0]).getBoundingClientRect().top", f"file-{path}")


def test_j_goes_on_from_where_the_reader_has_scrolled(show, long):
    page = show(long, "#?q=new")
    page.press("j", "j")
    scroll_to(page, "skills/20.md")
    page.press("j")
    assert page.text(".hunk:has(.current) .text").split(".")[0].endswith("f20l0")
    page.press("j")
    assert "f20l1" in page.text(".hunk:has(.current) .text")


def test_clear_and_back_leave_the_reader_in_place(show, long):
    page = show(long, "#?q=new")
    top = scroll_to(page, "skills/20.md")
    page.value("clear.click()")
    assert (page.fragment, top_of(page, "skills/20.md")) == ("", pytest.approx(top, abs=2))
    page.click("#expand")
    top = scroll_to(page, "skills/30.md")
    page.press("n")
    page.back()
    assert top_of(page, "skills/30.md") == pytest.approx(top, abs=2)
    assert len(page.visible(".file[open]")) == 43


def test_n_goes_on_from_the_last_group_after_the_reader_has_left_it(show, long):
    page = show(long)
    page.press("nnn", "ESCAPE")
    assert page.is_in_sight(".file[open]")
    page.press("n")
    assert page.text(".review").startswith("Unreviewed, group 4 of 40")


@pytest.mark.parametrize("options", [[], ["--against", "HEAD"]])
def test_the_counts_are_on_the_first_screen_of_a_phone(show, long, options):
    git(long.root, "init", "-q")
    git(long.root, "commit", "-q", "--allow-empty", "-m", "No port yet")
    page = show(long, "", *options, width=390, height=720)
    counts = page.visible("#counts, #classes tbody tr")[0]
    assert counts.rect["y"] + counts.rect["height"] < 720
    assert re.findall(r"\d+", counts.text)[:2] == ["3", "40"]


def test_what_can_run_leads_a_pull_request_and_hidden_text_has_its_name(show, translated):
    git(translated.root, "init", "-q")
    commit_all(translated.root)
    translated.advance({f"kit/{SCRIPT}": ("#!/bin/sh\necho\u200b rinsed https://a.invalid\n", "100755")})
    translated.sync()
    page = show(translated, "", "--against", "HEAD")
    assert (page.texts("h2")[0], page.texts("#can-run b")) == ("What can run 2", ["executable", "web host"])
    page.click("#can-run a")
    assert "<U+200B ZERO WIDTH SPACE>" in page.texts(".current ins")[0]


def test_reload_back_and_a_shared_link_keep_the_filters(show, translated):
    page = show(translated)
    page.choose("#by-class", "translated")
    page.click("#by-text")
    page.press("no lemon")
    link = page.fragment
    assert link == "#?q=no+lemon&class=translated"
    page.driver.refresh()
    assert (changes(page), page.value("filters.q.value")) == (["milk", "no lemon"], "no lemon")
    page.back()
    assert (files(page), page.value("filters.q.value")) == ([BREW, RINSE], "")
    page.back()
    assert len(files(page)) == 3
    assert changes(show(translated, link)) == ["milk", "no lemon"]


@pytest.mark.parametrize("width", [390, 1200])
def test_a_flag_leads_to_its_change_with_the_cause_marked_and_back_returns(show, translated, width):
    page = show(translated, width=width, height=600)
    page.click(".flag a")
    link = page.fragment
    for _ in range(2):
        assert page.texts(".current :is(mark, .tag)") == ["no", "milk", "adds a negation"]
        assert page.is_in_sight(".current")
        page.driver.refresh()
    page.back()
    assert page.is_in_sight(".flag")
    assert show(translated, f"{link}?delta=water", width=width).is_in_sight(link)


def test_a_link_to_what_this_report_lacks_says_so(show, translated):
    assert "not in this report" in show(translated, "#change-000").text("#shown")
    assert show(translated, "#?delta=gone%").text("#shown") == "Nothing matches"


def test_a_long_line_is_folded(show, translated):
    page = show(translated, f"#file-{RINSE}")
    assert len(page.text(".file[open] .diff")) < 300
    page.click(".fold summary")
    assert len(page.text(".file[open] .diff")) > 2000


def test_the_keys_step_through_the_changes_that_the_filters_leave(show, translated):
    page = show(translated)
    page.press("/", "tap is", "ENTER")
    first = page.fragment
    page.press("j")
    assert page.value("document.activeElement.closest('.file').id") == f"file-{RINSE}"
    page.press("k")
    assert (page.fragment, first.endswith("?q=tap+is")) == (first, True)
    page.press("ESCAPE")
    assert len(files(page)) == 3


def test_it_follows_the_systems_theme_and_can_be_switched(show, translated):
    page, background = show(translated), "getComputedStyle(document.body).backgroundColor"
    assert page.value(background) == "rgb(20, 23, 28)"
    page.click("#theme")
    assert page.value(background) == "rgb(255, 255, 255)"


def test_the_picture_shows_each_classes_share(show, translated):
    identical, changed = (bar.rect["width"] for bar in show(translated).visible("#classes rect")[:2])
    assert changed == pytest.approx(2 * identical, rel=0.01)


def test_pi_only_files_can_be_read(show, port):
    port.write("deltas/files/a.md", "Copied words.\n")
    port.write("out/b.md", "Words kept by hand.\n")
    port.declare(delta("add", path="a.md", from_="files/a.md"), delta("add", id="kept", path="b.md"))
    port.sync()
    page = show(port, "#?class=pi-only")
    page.click("#expand")
    assert changes(page) == ["Copied words.", "Words kept by hand."]


def test_a_failing_port_shows_the_disk_beside_what_should_be(show, translated):
    translated.edit(BREW, "3 minutes", "an hour")
    page = show(translated)
    assert page.texts(".disk .heads b") == ["Should be", "On disk"]
    (wanted,), (found,) = page.visible(".disk del"), page.visible(".disk ins")
    assert (wanted.text, found.text) == ("3 minutes", "an hour")
    assert wanted.rect["x"] < 600 < found.rect["x"] and abs(wanted.rect["y"] - found.rect["y"]) < 2


def test_cursor_only_text_makes_the_verdict_red(show, synced):
    colour = "getComputedStyle(document.querySelector('.verdict')).backgroundColor"
    assert show(synced).value(colour) == "rgb(23, 64, 42)"
    synced.declare(forbid=[{"id": "no-milk", "regex": "milk"}])
    page = show(synced)
    assert (page.value(colour), page.text("#piisms code")) == ("rgb(82, 36, 39)", f"{BREW}:13:14")


def test_a_pull_request_leads_with_its_change(show, translated):
    git(translated.root, "init", "-q")
    commit_all(translated.root)
    translated.advance({f"kit/{BREW}": SAMPLE[f"kit/{BREW}"].replace("3", "5")})
    translated.declare(WATER | {"reason": "The well is dry."}, MILK, forbid=[{"id": "no-mud", "regex": "mud"}])
    translated.sync()
    page = show(translated, "", "--against", "HEAD")
    assert page.texts("h2")[0].startswith("Since HEAD")
    assert page.texts("#since-files :is(del, ins, .change .tag)") == [
        *["3", "5", "upstream", "changes a number"],
        *["Share", "Pour", "delta", "pour"],
    ]
    assert page.texts("#since .entry > summary code") == ["no-mud", "water", "pour"]
    assert changes(page, "#edit-delta-water") == ["tap", "well"]
    page.choose("#by-tag", "upstream")
    assert changes(page, "main") == ["3", "5"]
    page.click("#clear")
    page.click('#since-files a[href="#delta-pour"]')
    assert (changes(page, "#since-files"), page.text(".entry .action")) == (["Share", "Pour"], "removed")


def test_800_unreviewed_deltas_come_group_by_group_by_key(show, port):
    sizes = [1 + n * 337 % 800 for n in range(800)]
    port.advance({f"kit/skills/{n}.md": "".join(f"Old d{20 * n + m}.\n" for m in range(20)) for n in range(40)})
    port.declare(
        *[
            delta(
                "replace",
                f"kit/skills/{n // 20}.md",
                f"d{n}",
                find=f"Old d{n}.",
                with_="new " * (size if n < 400 else 1),
                reason=f"REVIEW: why {n % 400}",
            )
            for n, size in enumerate(sizes)
        ]
    )
    port.sync()
    page, lines = show(port), (port.root / "deltas/10-test.yaml").read_text().split("\n")
    order = sorted(range(400), key=sizes.__getitem__, reverse=True)
    for keys, place in (("n", 0), ("nnn", 3), ("p", 2)):
        page.press(keys)
        n = order[place]
        assert page.text(".delta .reason") == f"REVIEW: why {n}"
        assert sorted(changes(page)[::2]) == sorted([f"Old d{n}.", f"Old d{n + 400}."])
        line = int(page.text(".place").removeprefix("deltas/10-test.yaml:"))
        assert (lines[line - 3], lines[line - 1]) == (f"- id: d{n}", f"  reason: 'REVIEW: why {n}'")
        assert page.is_in_sight(".delta:not([hidden]) .command")
    listed = port.ok(*page.text(".command").split()[1:]).json["groups"]
    assert [group["deltas"] for group in listed] == [[f"d{n}", f"d{n + 400}"]]
    page.choose("#by-delta", f"d{order[-3]}")
    page.click('[data-key="n"]')
    page.press("n")
    assert page.text(".review").startswith("Unreviewed, group 400 of 400")


def test_hostile_text_stays_text_and_fits(show, port):
    git(port.root, "init", "-q")
    git(port.root, "commit", "-q", "--allow-empty", "-m", "No port yet")
    hostile_port(port)
    port.declare(name="20-more", allow=[{"files": "x" * 300, "text": HOSTILE + "y" * 300, "reason": HOSTILE}])
    page = show(port, "", "--against", "HEAD", width=390)
    assert page.driver.title.startswith("Parity report")
    assert page.value("[document.scripts.length, document.images.length]") == [1, 0]
    page.choose("#by-delta", "<b>x</b>")
    page.driver.refresh()
    assert HOSTILE.split("\n")[0] in page.text(".delta .reason")
    page.click("#clear")
    assert page.overflowing() == []
