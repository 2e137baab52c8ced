"""Other people's text, made inert for each place where it is shown."""

import re

from pstack_sync._text.invisible import names, revealed

# None is compiled until it is needed, since a clean run needs none.
_CONTROLS = "[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]"  # with undecodable bytes
_REORDERING = "[\u2028-\u202e\u2066-\u2069]"  # right in some text, but they would act on the lines around that text
_MARKDOWN = r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )"
_ISSUE = r"(?i)(?:\\#|gh-)(?=\d)"


def printable(text: str) -> str:
    """Write a control character as its escape, and any other invisible character as its name."""
    if text.isascii() and text.isprintable():
        return text
    escaped = re.sub(_CONTROLS, lambda match: ascii(match[0])[1:-1], text)
    return re.sub(_REORDERING, lambda match: f"<{names(match[0])}>", revealed(escaped))


def terminal(text: str) -> str:
    """Make one inert line. A CI log also obeys `::` at the start of a line, and `##[` anywhere."""
    return re.sub(r"^(\s*)::", r"\1\\::", printable(text)).replace("##[", "##\\[")


def markdown(text: str) -> str:
    """Make one line for a table cell. A space of no width keeps GitHub from linking a user or an issue."""
    line = terminal(" ".join(text.split()))
    escaped = re.sub(_MARKDOWN, lambda match: _ENTITIES.get(match[0]) or f"\\{match[0]}", line)
    return re.sub(_ISSUE, r"\g<0>&#8203;", escaped)


_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "@": "@&#8203;"}


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *map(terminal, text.rstrip("\n").split("\n")), fence])
