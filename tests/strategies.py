"""File contents and edits for the properties."""

from hypothesis import strategies as st

# Few different words, so that anchors repeat, and the characters that YAML, regexes and line endings trip over.
PIECES = [
    "tea ",
    "pot ",
    "the ",
    "water",
    "a",
    " ",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\t",
    "é",
    "\ufeff",
    "\\1",
    "# ",
    ": ",
    "'",
    '"',
    "\x85",
    "---\n",
]
words = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
# The same characters as by default, for which Hypothesis would first try to encode each one.
any_text = st.text(st.characters(exclude_categories=["Cs"]), max_size=30)
texts = st.one_of(words, words.map(lambda text: text.replace("\r", "").replace("\n", "\r\n")), any_text)
contents = st.one_of(texts.map(str.encode), words.map(str.encode), st.binary(max_size=30))


@st.composite
def edited(draw, data):
    if draw(st.integers(0, 7)) == 7:
        return draw(
            st.sampled_from([b"", data.replace(b"\n", b"\r\n"), data.replace(b"\r", b""), b"\xef\xbb\xbf" + data])
        )
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        end = draw(st.integers(start, min(len(data), start + draw(st.sampled_from([0, 5, 200])))))
        data = data[:start] + draw(st.one_of(st.sampled_from(PIECES).map(str.encode), contents)) + data[end:]
    return data
