"""The tools that a text tells the model to call, and which of them neither the host nor the package has."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import built_in
from pstack_sync._adapters.hosts.package import package_of
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._core.host import Allowance, Host, HostRule, Rule
from pstack_sync._core.piisms import Match, Scan, find_matches, judged, readable
from pstack_sync._text.edits import view
from pstack_sync._text.flow import Flowed
from pstack_sync._text.markdown import Samples, is_markdown
from pstack_sync._values.files import Tree
from pstack_sync._values.hosts import GENERIC_HOST
from pstack_sync._values.memo import Memo

RULE = HostRule(
    id="unknown-tool",
    family="tools that neither the host nor the package has",
    hint="Name a tool that exists, or say what to do in words. If users install the tool or its MCP server, allow it.",
    example="Then call the `ZqGuardProbe` tool.",
    regex="",
    needs=(),
)

_HUMPS = r"[A-Z][a-z0-9]*(?:[A-Z]+[a-z0-9]+)+"
_SNAKE = r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+"
# A plain lower-case word before "tool" is mostly a program, as in "the `jq` tool". It counts only if it is called.
_SHAPED = r"(?=\w*[A-Z_])[A-Za-z]\w{1,60}"
_ANY = r"[A-Za-z][\w.-]{1,60}"
_QUOTE = r"(?:\*\*`|`|\*\*|[\"\u201c\u201d])"
_OPEN, _CLOSE = rf"(?<!\w){_QUOTE}", rf"(?:\(\))?(?:`\*\*|{_QUOTE})"
_MORE = rf"(?:(?:,|,? and|,? or) {_QUOTE}{_ANY}{_CLOSE}){{0,8}}"
_TOOL = r"(?: ?(?:\u5de5\u5177|\u30c4\u30fc\u30eb|\ub3c4\uad6c)| [Tt]ools?\b(?![-/]| ?(?:chain|kit|tip|bar|box)))"
_CALL = r"\b(?i:call|calls|calling|invoke|invokes|invoking)"
_USE = rf"(?:{_CALL}|\b(?i:use|uses|using|run|via|with|through))"
_THE = r"(?:the|your|a|an|its|\w+'s)(?: built-in| native| new)?"
_AS_AN_ORDER = (
    r"(?:\b(?:Call|Invoke)|(?:[,:] |\b(?:[Tt]hen|and|must|should|[Aa]lways|[Ff]irst|[Nn]ow) )(?:call|invoke))"
)
_IS_CODE = r"(?! (?:function|method|constructor|class|type|helper|macro|hook|API|endpoint|on)\b)"

_NAMED_A_TOOL = (
    rf"{_OPEN}({_SHAPED})(?={_CLOSE}{_MORE}{_TOOL})",
    rf"{_CALL} (?:{_THE} )?{_OPEN}({_ANY})(?={_CLOSE}{_MORE}{_TOOL})",
    rf"(?<![\w`*./-])({_SNAKE})(?={_TOOL})",
    rf"{_USE} (?:{_THE} )?({_HUMPS})(?={_TOOL}(?<!s))",
    rf"{_CALL} {_THE} ([A-Z][a-z]+)(?={_TOOL})",
    rf"(?<![\w-])[Tt]ool(?: named| called| call to|:)? {_OPEN}({_SHAPED})(?={_CLOSE})",
    rf"{_CALL} {_THE} tool(?: named| called)? {_OPEN}({_ANY})(?={_CLOSE})",
    rf"{_CALL} {_THE} tool(?: named| called)? ({_HUMPS}|{_SNAKE})\b",
    rf"`({_HUMPS}|{_SNAKE})(?=` is (?:a|the) (?:built-in )?tool\b)",
)
_ONLY_CALLED = rf"{_AS_AN_ORDER} (?:`|\*\*)?({_HUMPS}|{_SNAKE})(?:`|\*\*|(?=[ ,;]|\.(?!\w))){_IS_CODE}"


def tool_calls(path: str, text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield where prose names a tool to call, and whether the text says that the name is a tool's."""
    if not re.search(r"[Tt]ool|[Cc]all|[Ii]nvoke|[\u30c4\u5de5\ub3c4]", text):
        return
    flowed, samples = Flowed(text), Samples(path, text)
    found = {match.span(1): False for match in re.finditer(_ONLY_CALLED, flowed.text)}
    found |= {match.span(1): True for shape in _NAMED_A_TOOL for match in re.finditer(shape, flowed.text, re.A)}
    for (start, end), is_named in sorted(found.items()):
        start, end = flowed.in_original(start, end)
        if not samples.around(start):
            yield start, end, is_named


class KnownTools:
    """What a host and a package give the model. `rules` are the port's, and judge the names that they match."""

    def __init__(self, host: Host, files: Tree, rules: Sequence[Rule], memo: Memo) -> None:
        self._files, self._memo, self._rules = files, memo, (*built_in(GENERIC_HOST).rules, *host.rules, *rules)
        self._tools = host.named("tools") | adapter_for(host).tools(package_of(Path(), files))

    def scan(self, path: str, allowances: Sequence[Allowance]) -> Scan:
        file = self._files[path]
        text = (
            view(file.data.decode(errors="replace")) if is_markdown(path) else ""
        )  # past a NUL too, as the scan reads
        calls = [
            Match(RULE, start, end)
            for start, end, is_named in self._memo.of(
                ("tool calls", path, file.fingerprint), lambda: list(tool_calls(path, text))
            )
            if text[start:end] not in self._tools and (is_named or not self._is_defined(text[start:end]))
        ]
        listed = find_matches(text, self._rules) if calls else []
        unknown = [call for call in calls if not any(hit.start < call.end and call.start < hit.end for hit in listed)]
        return judged(path, text, unknown, allowances)

    def _is_defined(self, name: str) -> bool:
        """Tell whether the package's code or sample code has the name, which is then a function's or a type's."""
        for path, file in self._files.items():
            if name.encode() in file.data and (text := readable(file)):
                samples = Samples(path, text)
                if any(samples.around(match.start()) for match in re.finditer(rf"\b{name}\b", text)):
                    return True
        return False
