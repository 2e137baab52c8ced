import pytest

from pstack_sync._core.host import Allowance, ForbidRule, Host, HostRule, Narrowed
from pstack_sync._core.piisms import Scan, _Keywords, find_matches, readable, scan_text, stale_allowance
from pstack_sync._text.patterns import Pattern
from pstack_sync._values import limits
from pstack_sync._values.files import File
from pstack_sync._values.findings import Finding, Place
from pstack_sync._values.globs import Globs
from tests.core.memory import error_of, link

PLACE = Place("deltas/a.yaml", 7)
TEA = HostRule("tea", "drinks", "Say water.", "", r"^cha|\btea\b", ("tea", "cha"))
POT = ForbidRule("pot", "Say cup.", None, Pattern("pot", ""), PLACE)


def allowing(text, rule=None, files=("a.md",)):
    return Allowance(Globs(files), text, "Why.", PLACE, rule)


def places(text, *allowances, rules=(TEA, POT)):
    return [(it.rule, it.line, it.column) for it in scan_text("a.md", text, rules, allowances).findings]


def test_a_finding_has_its_place_rule_family_hint_and_line():
    (finding,) = scan_text("a.md", "First.\nSome tea now.\n", [TEA], []).findings
    keys = {"detail": "Some tea now.", "rule": "tea", "family": "drinks", "column": 6, "hint": "Say water."}
    assert finding == Finding("piism", "a.md", "tea (drinks)", 2, **keys)
    assert finding.text == "tea"


def test_hits_come_once_each_in_the_order_of_the_text():
    text = "tea pot tea cha\n\nteapot\nchai tea\nx\ntea"
    assert places(text) == [
        ("tea", 1, 1),
        ("pot", 1, 5),
        ("tea", 1, 9),
        ("pot", 3, 4),
        ("tea", 4, 1),
        ("tea", 4, 6),
        ("tea", 6, 1),
    ]
    assert places("\nchai\nchai\nchai") == [("tea", 2, 1), ("tea", 3, 1), ("tea", 4, 1)]


def test_needs_only_and_unless_each_look_at_one_line():
    text = "hot tea\niced tea\nhot iced tea\ntea\nhot"
    assert places(text, rules=[TEA._replace(only="hot", unless="iced")]) == [("tea", 1, 5)]
    assert places(text, rules=[TEA._replace(needs=("iced",))]) == [("tea", 2, 6), ("tea", 3, 10)]


@pytest.mark.parametrize(
    ("allowance", "left"),
    [
        (allowing("green tea"), [1, 5, 19, 23]),
        (allowing("tea"), [5, 19]),
        (allowing("tea pot"), [23]),
        (allowing("tea pot", "pot"), [1, 15, 23]),
    ],
)
def test_an_allowance_covers_the_hits_inside_its_text(allowance, left):
    found = scan_text(
        "a.md", "tea pot green tea pot tea", [TEA, POT], [allowance, allowing("green te"), allowing("ea")]
    )
    assert [finding.column for finding in found.findings] == left
    assert found.used == {allowance}


def test_every_allowance_that_covers_a_hit_is_used():
    both = [allowing("tea"), allowing("pot")]
    assert scan_text("a.md", "tea pot", [TEA, POT], both) == Scan((), frozenset(both))


@pytest.mark.parametrize(("files", "path"), [(("a.md", "b.md"), "a.md"), (("*.md",), None)])
def test_a_stale_allowance_points_at_its_declaration(files, path):
    message = "deltas/a.yaml:7: the allowance for tea allows nothing. Correct it or delete it."
    assert stale_allowance(allowing("tea", files=files)) == Finding("stale-allow", path, message, declared=PLACE)


def test_any_text_is_read_and_binaries_and_links_are_not():
    files = [File(b"\xef\xbb\xbfa\r\n"), File(b"caf\xe9"), File(b"a\0"), link("a")]
    assert [readable(file) for file in files] == ["a\n", "caf\ufffd", None, None]


def test_a_rule_that_times_out_is_named(monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.005)
    slow = POT._replace(pattern=Pattern("(a|aa)+$", "deltas/a.yaml:7: pot"))
    assert error_of(lambda: places("a" * 60 + "b", rules=[slow])).startswith(
        "LimitError: deltas/a.yaml:7: pot: the regex timed out"
    )


PHRASE = HostRule("green", "drinks", "", "", r"green tea(?! end$)", ("tea",))


@pytest.mark.parametrize(
    "rule",
    [
        PHRASE,
        PHRASE._replace(regex=r"green\stea(?!\send$)"),
        PHRASE._replace(regex=r"(?x) green[ ]tea (?![ ]end$)"),
        POT._replace(id="green", pattern=Pattern(r"green tea(?! end\n)", "")),
    ],
)
def test_a_phrase_is_found_once_at_its_start_across_wraps_and_odd_spaces(rule):
    text = "A  green tea\n  and green\n   tea,\n\nso\xa0green\xa0 tea green\n\ntea green tea end\nof it"
    assert places(text, rules=[rule]) == [("green", 1, 4), ("green", 2, 7), ("green", 5, 4)]


def test_its_message_is_one_line_and_its_detail_is_the_text():
    (finding,) = scan_text("a.md", "Some\ngreen\n  tea now\n", [PHRASE], []).findings
    assert (finding.message, finding.detail) == ("green tea (drinks)", "green\n  tea now")


def test_only_and_unless_look_at_the_lines_of_a_wrapped_phrase():
    text = "hot\ngreen\ntea\nhot green\ntea\nhot green\ntea iced\ngreen\ntea hot\niced"
    assert places(text, rules=[PHRASE._replace(only="hot", unless="iced")]) == [("green", 4, 5), ("green", 8, 1)]


@pytest.mark.parametrize(
    ("pattern", "found"), [("a.*b", 0), ("a.+b", 0), ("a.{1,5}b", 0), ("a[^\n]+b", 0), (r"a\.* b", 1), ("a.b", 1)]
)
def test_a_pattern_about_the_rest_of_a_line_stays_on_it(pattern, found):
    assert len(places("a\nb", rules=[POT._replace(pattern=Pattern(pattern, ""))])) == found


@pytest.mark.parametrize("allowed", ["no green tea", "no\ngreen  tea", "green\n tea"])
def test_an_allowance_covers_its_words_however_they_are_wrapped(allowed):
    assert places("so  no green\n tea, or\ngreen tea", allowing(allowed), rules=[PHRASE]) == (
        [("green", 3, 1)] if "no" in allowed else []
    )


def test_an_allowance_that_ends_inside_a_gap_still_covers_what_it_did():
    assert places("a\n  tea\n  b", allowing("  tea\n "), rules=[TEA]) == []


def test_a_text_with_no_hit_uses_no_allowance():
    assert scan_text("a.md", "Water.", [TEA], [allowing("Water")]) == Scan((), frozenset())


def test_a_narrowed_rule_passes_what_is_right_for_the_host():
    def found(text, right=None, line=None, example="a big tool"):
        rule = ForbidRule("r", "Hint.", example, Pattern(r"\w+ tool", ""), Place("h.yaml", 1), "tools")
        narrowed = Narrowed(rule, right and Pattern(right, ""), line and Pattern(line, ""), Place("h.yaml", 2))
        assert (narrowed.id, narrowed.hint, narrowed.family, narrowed.place.line) == ("r", "Hint.", "tools", 2)
        return [text[hit.start : hit.end] for hit in find_matches(text, [narrowed])], narrowed.example

    text = "one tool, our tool\nyour tool, like Theirs\nwrapped\ntool, our\ntool\n"
    assert found(text, right="our tool") == (["one tool", "your tool", "wrapped\ntool"], "a big tool")
    assert found("a tool\nb tool, like Theirs\nc tool", line="Theirs")[0] == ["a tool", "c tool"]
    assert found("", right="big tool")[1] is found("", example=None)[1] is None


SORT = HostRule("sort", "", "", "", r"\w+ tea", ("tea",), data="green tea", launch="brew")


@pytest.mark.parametrize(
    "path, text, lines",
    [
        ("a.py", "green tea\nblack tea", [2]),
        ("a.b.PY", "green tea", []),
        ("a.md", "green tea", [1]),
        ("a.md", "green tea\n```Sh x\ngreen tea\n```\ngreen tea", [1, 5]),
        ("a.md", "~~~c#\ngreen tea\n~~~\n```text\ngreen tea\n```\n```go\ngreen tea\n```", [5]),
        ("a.md", "brew\n```sh\ngreen tea\n```\nbrew", []),
        ("a.py", "brew\ngreen tea\n\nx\n\ngreen tea\n\nx\n\ngreen tea\nbrew", [2, 10]),
        ("a.py", "x\n\nbrew\n\ngreen tea\n\nbrew\n\nx", []),
        ("a.py", f"brew{'.' * 1997}green tea{'.' * 1988}brew", []),
        ("a.py", f"brew{'.' * 1996}green tea", [1]),
    ],
)
def test_data_in_program_code_is_no_finding_unless_that_code_launches(path, text, lines):
    for rule in (SORT, Narrowed(SORT, None, None, PLACE)):
        assert [it.line for it in scan_text(path, text, [rule], []).findings] == lines


def test_a_forbidden_word_is_a_finding_in_code_too():
    assert len(scan_text("a.py", "pot", [POT], []).findings) == 1


def test_an_allowance_for_an_example_is_still_in_use():
    allowance = Allowance(Globs(("**",)), "green tea", "A sample.", PLACE)
    assert scan_text("a.py", "green tea", [SORT], [allowance]) == ((), {allowance})


def test_a_literal_that_only_a_wrap_hides_still_wakes_its_rule():
    rule = HostRule("green", "", "", "", "green tea", ("green tea",))
    assert [(hit.start, hit.end) for hit in find_matches("a\n\nb green\n  tea", [rule])] == [(5, 16)]


def test_among_many_rules_the_same_text_is_found():
    others = [POT._replace(id=f"r{number}", pattern=Pattern(f"word{number}x", "")) for number in range(70)]
    spaces = POT._replace(id="spaces", pattern=Pattern("(?<=pot)  ", ""))
    text = "tea word7x\nword69x pot  cha"
    expected = [("tea", 1, 1), ("r7", 1, 5), ("r69", 2, 1), ("spaces", 2, 12)]
    assert places(text, rules=[TEA, spaces, *others])[:4] == expected
    assert places(text, rules=[TEA, spaces, others[7], others[69]])[:4] == expected


@pytest.mark.parametrize("source", [r"green tea", r"\w{5} [t][e][a]\b|x?[q]", r"green\s[t]ea"])
def test_a_wrapped_phrase_is_found_in_whichever_paragraph(source):
    text = "A green\ntea.\n\nNo.\n\nA green\n\ntea, green\ntea, green\ntea.\n\n\ngreen\ntea"
    assert places(text, rules=[POT._replace(pattern=Pattern(source, ""))]) == [
        ("pot", 1, 3),
        ("pot", 8, 6),
        ("pot", 9, 6),
        ("pot", 13, 1),
    ]


def test_a_paragraph_is_not_the_start_or_the_end_of_the_text():
    rule = POT._replace(pattern=Pattern(r"\Agreen tea|green tea\Z", ""))
    assert places("No.\n\ngreen\ntea\n\nNo.", rules=[rule]) == []


@pytest.mark.parametrize("number", [1, 64])
def test_a_wrapped_phrase_is_found_in_every_paragraph(number):
    others = [POT._replace(id=f"r{other}", pattern=Pattern(f"absent{other}", "")) for other in range(number - 1)]
    paragraphs = ["black\ncoffee", "no match", "a black\ncoffee", "coffee, black\ncoffee\nagain", "black", "coffee"]
    text = "\n\n".join([*paragraphs, "black\ncoffee"])
    # These regexes need a keyword, no known literal, and only a space.
    for regex in ["black coffee", "(?i)black coffee", "[black]{5} [cofe]{6}"]:
        rule = POT._replace(pattern=Pattern(regex, ""))
        starts = [match.start for match in find_matches(text, [*others, rule])]
        assert starts == [at for at in range(len(text)) if text.startswith("black\ncoffee", at)]


def test_a_text_is_searched_only_for_the_rules_whose_keywords_it_holds():
    few = _Keywords([("green tea", "cha"), ("pot",), ()])
    many = _Keywords([("green tea",), *[(f"word{number}x",) for number in range(63)]])
    assert few.of_rule == [{"green", "cha"}, {"pot"}, set()]
    assert few.maybe_in("a green pot") == {"green", "pot"}
    assert many.maybe_in("a green word7x") == {"green", "word7x", ""}


def test_a_host_with_no_list_of_names_has_none():
    host = Host("id", "Name", (), {"skills": frozenset({"loop"})})
    assert (host.named("skills"), host.named("agents")) == ({"loop"}, frozenset())


@pytest.mark.parametrize("letter", "茶のカ차ช\U00020000")
def test_a_word_is_found_beside_the_letters_of_a_script_with_no_spaces(letter):
    word = POT._replace(pattern=Pattern(r"\bpot\b", ""))
    text = f"{letter}tea{letter}pot\ntea{letter} {letter}{letter}pot"
    assert places(text, rules=[TEA, word]) == [("tea", 1, 2), ("pot", 1, 6), ("tea", 2, 1), ("pot", 2, 8)]


def test_there_a_match_is_found_once_and_holds_only_the_texts_own_characters():
    assert places("tea 茶pot茶 étea teaж") == [("tea", 1, 1), ("pot", 1, 6)]
    assert places("茶apot", rules=[POT._replace(pattern=Pattern(r"\w+pot", ""))]) == [("pot", 1, 1)]
    assert places("a茶pot", rules=[POT._replace(pattern=Pattern(r"a\Wpot", ""))]) == []
    assert places("茶pot pot", rules=[POT._replace(pattern=Pattern(r"\bpot\b", ""))]) == [("pot", 1, 2), ("pot", 1, 6)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [("tea=1\n\ntea", []), ("tea\nchai=1", [1, 2]), ("tea\niced_tea=1", [1]), ("tea\ntea 1", [1, 2])],
)
def test_a_name_that_the_file_assigns_is_its_own(text, lines):
    assert [line for _, line, _ in places(text, rules=[TEA._replace(assigned="=")])] == lines
    assert places("tea=1") == [("tea", 1, 1)]
