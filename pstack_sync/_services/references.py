"""Whether the links, paths, skills and agents that a package's Markdown names exist."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from pstack_sync._adapters.hosts.package import Agent, Package, Skill, resolve
from pstack_sync._adapters.hosts.registry import adapter_for
from pstack_sync._core.host import Host
from pstack_sync._core.piisms import readable
from pstack_sync._text.edits import line_starts
from pstack_sync._text.markdown import Samples, is_markdown, references
from pstack_sync._values import paths
from pstack_sync._values.findings import Code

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
    """Tell whether a name is a placeholder."""
    return bool(_BLANK.search(target))


class Sentence:
    """The one around a name."""

    def __init__(self, lines: list[str], line: int, name: str) -> None:
        above, (before, _, after) = lines[max(0, line - 3) : line - 1], lines[line - 1].partition(name)
        before = "\n".join([*[folder[-_REACH:] for folder in above], before[-_REACH:]]).replace("e.g. ", "e.g., ")
        after = "\n".join([after[:_REACH], *[row[:_REACH] for row in lines[line : line + 2]]])
        self._before = " ".join(re.split(_END, before)[-1].split()) + " " * before[-1:].isspace()
        self.text = f"{self._before}{name}{re.split(_END, after)[0]}"

    def is_example(self) -> bool:
        return bool(re.search(_EXAMPLE, self._before, re.I))

    def promises(self) -> bool:
        """Tell whether the sentence counts on the name.

        An example, a file to write or another project's file does not.
        """
        hedged = re.search(_TO_BE_WRITTEN, self._before, re.I) or re.search(_ELSEWHERE, self.text, re.I)
        return not hedged and not self.is_example()


_NAME = r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
_SKILL = rf"(?:\*\*|`)({_NAME})(?:\*\*|`) (?:principle )?skill\b|\*\*(principle-{_NAME})\*\*"
_AGENT = re.compile(r"""\b(?:agent|subagent_type)(?!: "?agent[._])(?:: "([\w. -]+)"|: ([\w.-]+)`|`: `([\w.-]+)`)""")
_COMMAND_PATH = re.compile(
    r"(?:(?:ba|z)?sh |bun |cat |deno |node |python3? |ruby |source |tsx )?([\w.-]+(?:/[\w.-]*)+)(?: |$)"
)
# A skill also names paths of the user's project. Only these folders, and its own, are taken as the package's.
_SKILL_FOLDERS = ("references", "scripts", "assets", "playbooks", "templates")
_ROOT_FOLDERS = {"tmp", "etc", "usr", "var", "dev", "home", "opt", "bin"}
_REPAIR = "If it was excluded, ship it or reword this."
_HEDGED = "The sentence does not seem to need it."


class _Lack(NamedTuple):
    """A name in a text that resolves to nothing."""

    line: int
    name: str
    problem: str
    is_needed: bool
    """Whether the sentence counts on what the name stands for."""


def check_references(
    package: Package, skills: Sequence[Skill], agents: Sequence[Agent], within: Collection[str], host: Host
) -> None:
    """Note each broken reference of the files `within`. Agents and commands count only if the host lists its own."""
    names = _Names(package, skills, agents, host)
    for path, file in package.files.items():
        text = readable(file) if is_markdown(path) and path in within else None
        for lack in names.lacking(path, text) if text else ():
            if lack.is_needed:
                package.fault(Code.REFERENCE, path, f"{lack.problem} {_REPAIR}", lack.line, lack.name)
            else:
                package.note(Code.REFERENCE, path, f"{lack.problem} {_HEDGED}", lack.line)


def note_unread_links(package: Package, read: Collection[str]) -> None:
    """Note broken links in files that the model never reads. People may still follow such links."""
    for path, file in package.files.items():
        text = readable(file) if is_markdown(path) and path not in read else None
        for line, kind, target in references(text or ""):
            if kind == "link" and _is_broken_link(package, path, target):
                message = f"{unquote(target)} does not exist in the package. Nothing leads the model to this file."
                package.note(Code.REFERENCE, path, message, line)


class _Names:
    def __init__(self, package: Package, skills: Sequence[Skill], agents: Sequence[Agent], host: Host) -> None:
        self._package, self._host, adapter = package, host, adapter_for(host)
        homes = [(skill.name, posixpath.dirname(skill.path)) for skill in skills]
        self._homes = {name: home for own, home in homes for name in (own, home.split("/")[-1])}
        self._skills = {*self._homes, *host.named("skills"), str(package.manifest.get("name")).split("/")[-1]}
        self._agents = {name for agent in agents for name in (agent.name, *agent.aliases)} | host.named("agents")
        self._commands = self._skills | adapter.commands(package) | host.named("commands") | _ROOT_FOLDERS
        calls = "".join(rf"|{re.escape(call)}({_NAME})(?![\w<-])" for call in adapter.skill_calls)
        self._naming_a_skill = re.compile(_SKILL + calls)

    def lacking(self, path: str, text: str) -> Iterator[_Lack]:
        lines, starts, samples = text.split("\n"), line_starts(text), Samples(path, text)
        yield from self._files(path, text, lines)
        for line, match in _named(self._naming_a_skill, lines):
            name = match[match.lastindex or 0]
            if self._skills.isdisjoint((name, f"principle-{name}")) and not is_blank(name):
                yield _Lack(line, name, f"The package has no skill {name}.", Sentence(lines, line, match[0]).promises())
        for line, match in _named(_AGENT, lines) if self._host.named("agents") else ():
            if (name := match[match.lastindex or 0]) not in self._agents and not is_blank(name):
                code = samples.around(starts[line - 1] + match.start())
                needed = "subagent" in code if code else Sentence(lines, line, match[0]).promises()
                yield _Lack(line, name, f"Neither the package nor {self._host.name} has an agent {name}.", needed)

    def _files(self, path: str, text: str, lines: list[str]) -> Iterator[_Lack]:
        package = self._package
        for line, kind, target in references(text):
            lack = f"{unquote(target)} does not exist in the package."
            if kind == "link":
                if _is_broken_link(package, path, target):
                    yield _Lack(line, unquote(target), lack, not Sentence(lines, line, target).is_example())
            elif missing := _missing_path(package, path, target):
                sentence = Sentence(lines, line, target)
                named = [self._homes[word] for word in re.findall(_NAME, sentence.text) if word in self._homes]
                if not any(package.has(resolve(home, missing)) for home in named):
                    yield _Lack(line, unquote(target), lack, sentence.promises())
            elif (
                self._host.named("commands") and re.fullmatch(f"/{_NAME}", target) and target[1:] not in self._commands
            ):
                message = f"If {target} is a command, neither {self._host.name} nor this package has it."
                package.note(Code.REFERENCE, path, message, line)


def _named(pattern: re.Pattern[str], lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(lines, 1):
        yield from ((number, match) for match in pattern.finditer(line))


def _is_broken_link(package: Package, path: str, link: str) -> bool:
    target = unquote(re.split("[#?]", link)[0])
    # One bare word, as in [PR](url), is a blank in a template.
    if re.match(r"[a-zA-Z][\w+.-]*:|[/~]|[a-z]*$|[A-Z_]*URL$", target) or is_blank(target):
        return False
    return not package.has(resolve(posixpath.dirname(path), target))


def _missing_path(package: Package, path: str, code: str) -> str | None:
    """Return a path that does not exist.

    A path stands alone, as a command, or after a program that runs or reads it.
    """
    if not (match := _COMMAND_PATH.match(code)) or is_blank(target := match[1]):
        return None
    above = [*paths.parents(path), ""]
    home = above[0] if (skill := home_of(package, path)) is None else skill
    first, names_a_file = target.split("/")[0], "." in posixpath.basename(target).strip(".")
    if first == ".":
        is_ours = target.endswith(".md")
    elif first == "..":
        is_ours = names_a_file
    else:
        is_ours = (first in _SKILL_FOLDERS and names_a_file) or package.has(paths.join(home, first))
    return target if is_ours and not any(package.has(resolve(folder, target)) for folder in above) else None


_WORD = re.compile(r"[\w%.-]+")
_PATH = re.compile(r"\]\(<?([^)#>\s]+)|(?<![\w./-])(\.\./[\w./-]+)")


def home_of(package: Package, path: str) -> str | None:
    """Return the folder of the skill that holds a file."""
    return next(
        (folder for folder in (*paths.parents(path), "") if paths.join(folder, "SKILL.md") in package.files), None
    )


def reached_files(package: Package, loaded: Iterable[str]) -> frozenset[str]:
    by_home: dict[str | None, list[str]] = {}
    for path in filter(is_markdown, package.files):
        by_home.setdefault(home_of(package, path), []).append(path)
    found = set(pending := [path for path in loaded if is_markdown(path)])
    for path in pending:
        home = home_of(package, path)
        new = set(_led_to(package, path, home, [] if home is None else by_home[home])) - found
        found |= new
        pending += new
    return frozenset(found)


def _led_to(package: Package, path: str, home: str | None, beside: list[str]) -> Iterator[str]:
    """Yield the files that a text leads to.

    A skill's own file needs only its name or folder; others need a link or `../`.
    """
    text = readable(package.files[path]) or ""
    words = {unquote(word).rstrip(".") for word in _WORD.findall(text.lower())}
    for other in beside:
        folder, name = posixpath.split(paths.below(other, home or ""))
        if name.lower() in words or (folder and re.search(rf"(?<![\w-]){re.escape(folder)}/(?![\w.-])", text)):
            yield other
    for link, upward in _PATH.findall(text):
        for start in (posixpath.dirname(path), home or ""):
            if is_markdown(target := resolve(start, unquote(link or upward.rstrip(".")))) and target in package.files:
                yield target
