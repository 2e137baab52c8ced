"""Other people's text, made inert for each place where it is shown."""

import re

# Neither is compiled until it is needed, since a clean run needs neither.
# Control characters, line separators, direction overrides and undecodable bytes.
_UNPRINTABLE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_MARKDOWN = r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )"
_ISSUE = r"(?i)(?:\\#|gh-)(?=\d)"


def printable(text: str) -> str:
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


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
