"""Cursor-only text planted in shipped files, and changes that must not be reported at all."""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle, product

from pstack_sync._adapters.declarations import PORT_FILES, is_topic
from pstack_sync._adapters.declarations.hosts import rules_for
from pstack_sync._commands.check_piisms.command import allowances_for
from pstack_sync._commands.verify_guards.mutant import (
    CHECK,
    NONSENSE,
    VERIFY,
    Expected,
    Mutant,
    Original,
    at_path,
    longer,
)
from pstack_sync._core.host_rules import ForbidRule, HostRule, Rule
from pstack_sync._core.render import Shipped
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding

_SPACES = {"wrapped": "\n  ", "with no-break spaces": "\xa0"}


def example_of(rule: Rule) -> str | None:
    """A rule of the port's that is plain text but for escapes and boundaries is its own example."""
    if rule.example or not isinstance(rule, ForbidRule):
        return rule.example
    guess = re.sub(r"\\(\W)", r"\1", re.sub(r"\\b|^\(\?\w+\)|^\^|\$$", "", rule.pattern.pattern))
    return guess if any(rule.spans(guess)) else None


def unguarded(port: Original) -> list[Finding]:
    return [
        Finding(
            Code.UNCHECKED, None, f"{rule.place}: {rule.id} has no mutant. Give it an example.", declared=rule.place
        )
        for rule in rules_for(port.spec)
        if not isinstance(rule, HostRule) and not example_of(rule)
    ]


def rule_mutants(port: Original) -> Iterator[Mutant]:
    texts = [item for item in port.rendered.files.values() if item.file.text() is not None]
    # One file of each class leads, so that a scan that skips a class is found out.
    leading = {item.file_class(): item for item in texts}
    unallowed = [item for item in (*leading.values(), *texts) if not allowances_for(port.spec, item.path)]
    for rule, item in zip(rules_for(port.spec), cycle(unallowed or texts), strict=False):
        if example := example_of(rule):
            planted = File(item.file.data + f"\n{example}\n".encode(), item.file.mode)
            expected = Expected(Code.PIISM, item.path, rule=rule.id, line=item.file.data.count(b"\n") + 2)
            yield Mutant("rule example", rule.id, {port.at(item.path): planted}, [expected], CHECK)
    yield from _hidden_text(port, unallowed or texts)


def _hidden_text(port: Original, texts: Sequence[Shipped]) -> Iterator[Mutant]:
    """The first rule's example where only a walk finds it, and a phrase with each space that could hide it."""
    rules = [(rule, example) for rule in rules_for(port.spec) if (example := example_of(rule))]
    folders = sorted({folder for path in port.rendered.files for folder in (*paths.parents(path), "")})
    strays = [path for folder in folders if port.is_free(path := paths.join(folder, f"{NONSENSE}.md"))]
    for kind, places in (("text in a stray file", strays), ("text in an ignored file", _ignored(port))):
        for (rule, example), path in product(rules[:1], places):
            if not allowances_for(port.spec, path) and not paths.is_clutter(path) and port.spec.owns(path):
                expected = Expected(Code.PIISM, path, rule=rule.id)
                yield at_path(kind, path, {port.at(path): File(example.encode())}, expected, CHECK)
    phrases = [(rule, example) for rule, example in rules if isinstance(rule, HostRule)]
    for (rule, example), item, (name, space) in product(phrases, texts[:1], _SPACES.items()):
        spaced = File(f"{example.replace(' ', space)}\n".encode(), item.file.mode)
        if not rule.only:  # that needs other words on the same line
            expected = Expected(Code.PIISM, item.path, rule=rule.id)
            yield Mutant("rule example spaced", f"{rule.id} {name}", {port.at(item.path): spaced}, [expected], CHECK)


def _ignored(port: Original) -> list[str]:
    """Free places that the port skips."""
    globs = [glob.replace("**", "*").replace("*", NONSENSE) for glob in port.spec.ignore.patterns]
    return [
        path
        for path in (".DS_Store", f"node_modules/{NONSENSE}/index.js", *globs)
        if paths.is_safe(path) and port.spec.skips(at := port.at(path)) and not port.spec.reserves(at)
        if not any(paths.within(own, at) or paths.within(at, own) for own in port.files)
    ]


def harmless_changes(port: Original) -> Iterator[Mutant]:
    for path, file in port.files.items():
        # A comment in UTF-8 is only harmless in a file that is UTF-8.
        if (is_topic(path) or path in PORT_FILES) and (text := file.text()) is not None:
            commented = File(f"# a comment\n{text.removeprefix(chr(0xFEFF))}".encode())
            yield Mutant("comment in a delta file", path, {path: commented}, [])
    for path in _ignored(port):
        for command in (VERIFY, CHECK) if paths.is_clutter(path) else (VERIFY,):
            planted = {port.at(path): File(b"Restart Cursor.\n")}
            yield Mutant("ignored file", f"{path} for {command}", planted, [], command)
    for add in port.spec.adds():
        kept = add.kept.select(
            sorted(paths.below(at, port.spec.output) for at in port.files if paths.within(at, port.spec.output))
        )
        for path in [path for path in kept if not port.spec.skips(port.at(path))][:1]:
            yield Mutant("hand-kept file edited", path, {port.at(path): longer(port.files[port.at(path)])}, [])
