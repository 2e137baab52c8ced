"""Characters that a model reads and a person does not see: where they stand, and their names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

# Unicode's Default_Ignorable_Code_Point, the interlinear annotation marks, and the controls that are no white space.
_CONTROLS = "\x00-\x08\x0e-\x1f\x7f-\x9f"
_RUN = (
    f"[{_CONTROLS}\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_ASCII_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x20), 0x7F])
_TAGS = 0xE0000
_PRINTABLE_TAGS = "[\U000e0020-\U000e007e]+"


def _as_tags(letters: str) -> str:
    return "".join(chr(_TAGS + ord(letter)) for letter in letters)


_FLAGS = "|".join(_as_tags(f"{region}\x7f") for region in ("gbeng", "gbsct", "gbwls"))
_PICTURE = r"\p{Extended_Pictographic}"
_JOINING = r"[\u0590-\u0dff\u0f00-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]"  # Hebrew to Sinhala, and the like
_UNSPACED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# Each pattern is a whole run, with the visible characters that the run shapes. A longer run could carry a message.
_SHAPING = (
    rf"(?<=(?![#*0-9])\p{{Emoji}}|{_PICTURE})[\ufe0e\ufe0f]",
    r"(?<=[#*0-9])\ufe0f(?=\u20e3)",
    rf"(?<={_PICTURE}\p{{Emoji_Modifier}}?)\ufe0f?\u200d(?={_PICTURE})",
    rf"(?<=\U0001f3f4)(?:{_FLAGS})",
    rf"(?<={_JOINING})[\u034f\u180b-\u180f\u200c\u200d]",
    rf"[\u200c\u200d](?={_JOINING})",
    rf"(?<={_UNSPACED})\u200b(?={_UNSPACED})",
    r"(?<=\p{Han})[\ufe00-\ufe02\U000e0100-\U000e011f]",
    r"(?<=(?![\x00-\x7f])\p{Sm})\ufe00",
)
_DIRECTIONS = "[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]{1,3}"  # but no override, which reverses letters


def hidden_runs(text: str) -> Iterator[tuple[int, int]]:
    """Yield each run of invisible characters, except those with which an emoji, a flag or a script is written."""
    if text.isascii() and len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text):
        return  # much quicker than the search
    for offset, line in _lines_with_runs(text):
        is_right_to_left = any(sign.isalpha() and unicodedata.bidirectional(sign) in ("R", "AL") for sign in set(line))
        for run in re.finditer(_RUN, line):
            if not (_shapes(line, run) or (is_right_to_left and _sets_direction(line, run))):
                yield offset + run.start(), offset + run.end()


def _lines_with_runs(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and the text of each line that has an invisible character."""
    search, end = re.compile(_RUN).search, 0
    while run := search(text, end):
        start, end = text.rfind("\n", 0, run.start()) + 1, text.find("\n", run.end()) + 1 or len(text)
        yield start, text[start:end]


def _shapes(line: str, run: re.Match[str]) -> bool:
    import regex  # slow to import, and most text has no such run

    found = (regex.match(pattern, line, pos=run.start()) for pattern in _SHAPING)
    return any(match and match.end() == run.end() for match in found)


def _sets_direction(line: str, run: re.Match[str]) -> bool:
    around = line[max(0, run.start() - 1) : run.start()] + line[run.end() : run.end() + 1]
    return bool(re.fullmatch(_DIRECTIONS, run[0])) and not re.fullmatch("[A-Za-z]{2}", around)


def names(run: str) -> str:
    """Name the characters of a run, each once. Tag characters are a copy of ASCII, so their words are given too."""
    if len(run) > 1 and (tags := "".join(re.findall(_PRINTABLE_TAGS, run))):
        words = "".join(chr(ord(tag) - _TAGS) for tag in tags)
        return f'{_name(run[0])} and {len(run) - 1:,} more, which spell "{words}"'
    return ", ".join(
        _name(character) + (f" {times:,} times" if times > 1 else "") for character, times in Counter(run).items()
    )


def _name(character: str) -> str:
    unnamed = "control character" if unicodedata.category(character) == "Cc" else "unassigned"
    return f"U+{ord(character):04X} {unicodedata.name(character, unnamed)}"


def revealed(text: str) -> str:
    """Write the names of hidden characters in their place."""
    parts, at = [], 0
    for start, end in hidden_runs(text):
        parts += [text[at:start], f"<{names(text[start:end])}>"]
        at = end
    return "".join([*parts, text[at:]])
