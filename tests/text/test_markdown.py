"""The parts of a Markdown text."""

from pstack_sync._text.markdown import fenced_blocks, references, sections


def test_a_section_runs_to_the_next_heading_of_its_level_or_above():
    headings = [f"{'#' * level} h{level}\n" for level in range(1, 7)]
    text = "---\nname: a\n---\n" + "".join(headings) + "> # quoted\n" + "".join(reversed(headings))
    found = [(title, text[start:end].count("\n")) for title, start, end in sections(text)]
    nested = [(f"h{level}", 14 - 2 * level) for level in range(1, 7)]
    assert found == [*nested, *[(f"h{level}", 1) for level in range(6, 0, -1)]]


def test_references_are_links_pictures_and_code_spans_outside_code_blocks():
    text = "---\na: '`no`'\n---\n[a](one.md)\n`two`\\\n![c](three.png)\n\n```\n[no](no.md)\n```\n\n`four`\n"
    found = [(4, "link", "one.md"), (5, "code", "two"), (6, "link", "three.png"), (12, "code", "four")]
    assert list(references(text)) == found


def test_a_fence_may_be_of_tildes():
    assert fenced_blocks("a\n~~~c#\nb\n~~~\nc\n") == [("c#", 2, 14)]
