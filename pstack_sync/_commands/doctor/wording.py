"""Whether a sentence promises that what it names is there, or only talks of it."""

import re

_REACH = 300
_END = r"[.!?]\s+(?=[A-Z*`\[(])|\n\s*(?:\n|[-*+|#] |\d+[.)] )"
_BLANK = re.compile(
    r"\.\.\.|…|[<{$*]|path/to|(?<![A-Za-z])(?:N+|X+|Y{4}|M{2})(?![A-Za-z])"
    r"|(?i:(?:^|/)(?:foo|bar|baz|xyz|(?:my|your|some)[-_][\w-]+)(?:[./]|$))"
)
_EXAMPLE = r"(?:\bfor (?:example|instance)|\be\.g\.|\bsuch as|\blike|\b(?:good|bad|avoid|examples?)\W{0,2}:)[^)]*$"
_TO_BE_WRITTEN = (
    r"\b(?:write|save|store|put|add|append|record|output|move|copy|generate|draft|log|create)s?\b"
    r"(?:[^`,;:]*(?<!according)(?<!refer) (?:to|into|under|as)|(?: an?| the)?(?: new)?(?: file)?) \W*$"
    r"|\b(?:save|store|put|create|keep)s?\b(?: [\w'-]+){0,3} (?:in|at) \W*$"
)
_ELSEWHERE = (
    r"://|\b(?:user's|your|their|target|that|its|another) (?:own )?(?:project|repo|repository|codebase)\b"
    r"|\b(?:if|when|where)\b[^,;]*\b(?:present|available|installed|exists?)\b"
)


def is_blank(target: str) -> bool:
    """Whether it is one to fill in."""
    return bool(_BLANK.search(target))


class Sentence:
    """The one around a name."""

    def __init__(self, lines: list[str], line: int, name: str) -> None:
        above, (before, _, after) = lines[max(0, line - 3) : line - 1], lines[line - 1].partition(name)
        before = "\n".join([*[it[-_REACH:] for it in above], before[-_REACH:]]).replace("e.g. ", "e.g., ")
        after = "\n".join([after[:_REACH], *[it[:_REACH] for it in lines[line : line + 2]]])
        self._before = " ".join(re.split(_END, before)[-1].split()) + " " * before[-1:].isspace()
        self.text = f"{self._before}{name}{re.split(_END, after)[0]}"

    def is_example(self) -> bool:
        return bool(re.search(_EXAMPLE, self._before, re.I))

    def promises(self) -> bool:
        """Not if it gives an example, names a file to write, speaks of another project, or allows for the lack."""
        hedged = re.search(_TO_BE_WRITTEN, self._before, re.I) or re.search(_ELSEWHERE, self.text, re.I)
        return not hedged and not self.is_example()
