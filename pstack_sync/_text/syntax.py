"""The syntax errors and repeated keys of data and program files. Nothing is run."""

import ast
import csv
import json
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from xml.parsers import expat

import tree_sitter_bash
import tree_sitter_typescript
import yaml
from tree_sitter import Language, Node, Parser

from pstack_sync._text import yaml_nodes
from pstack_sync._values.errors import LimitError

UNPARSABLE = "does not parse"

_PARSE_ERRORS = (
    ValueError,
    SyntaxError,
    RecursionError,
    MemoryError,
    yaml.YAMLError,
    expat.ExpatError,
    csv.Error,
    LimitError,
)
_INTERPRETER = re.compile(r"#!.*\b(bash|sh|python|node|bun)")
# Types of node, in the grammars for shell and TypeScript.
_SCOPES = {"object", "statement_block", "class_body", "interface_body", "object_type", "compound_statement"}
_QUOTING = {"comment", "string", "raw_string", "template_string", "heredoc_redirect"}
_DECLARATIONS = {
    *("pair", "property_signature", "variable_declarator", "variable_assignment", "import_specifier"),
    *("function_declaration", "function_definition", "class_declaration", "method_definition"),
}
# The shell's grammar takes these for names of commands, where the shell itself stops with an error.
_RESERVED = {b"then", b"elif", b"else", b"fi", b"do", b"done", b"esac", b"}"}
_NEEDS_A_COMMAND = {"if", "then", "else", "do", "{"}
_ENDS_A_BODY = {"elif_clause", "else_clause", "fi", "done", "}"}


def language_of(path: str, text: str) -> str:
    """Return the file's suffix, or for a script without a suffix the name of the interpreter."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    script = None if dot else _INTERPRETER.match(text)
    return script[1] if script else suffix.lower()


def syntax_faults(language: str, text: str) -> list[str]:
    """Return what is wrong, each as words that follow "the file". An unknown language has no faults."""
    check = _CHECKS.get(language)
    try:
        return list(check(text)) if check else []
    except _PARSE_ERRORS:
        return [UNPARSABLE, *_keys_by_line(text)]


def quoted_lines(language: str, text: str) -> set[int]:
    """Return the indexes of a program's lines in a comment, a string or a here-document of several lines."""
    spans: list[tuple[int, int]] = []
    with suppress(*_PARSE_ERRORS):
        if _CHECKS.get(language) is _python:
            strings = (node for node in ast.walk(_python_tree(text)) if isinstance(node, ast.Constant | ast.JoinedStr))
            spans = [(node.lineno - 1, (node.end_lineno or node.lineno) - 1) for node in strings]
        elif grammar := _GRAMMARS.get(language):
            nodes = (node for node, _ in _parsed(grammar, text) if node.type in _QUOTING)
            spans = [(node.start_point.row, node.end_point.row) for node in nodes]
    return {index for first, last in spans if first < last for index in range(first, last + 1)}


def repeated(names: Iterable[object]) -> list[str]:
    return [f"has {name} twice" for name, count in Counter(names).items() for _ in range(count - 1)]


def _keys_by_line(text: str) -> list[str]:
    """Find repeated keys without a parser: in settings files, and in frontmatter that only a lenient host reads."""
    sections = re.split(r"(?m)^\[.*\]$", text)
    return [fault for section in sections for fault in repeated(re.findall(r"(?m)^([\w.-]+) *[:=]", section))]


def _json(text: str) -> list[str]:
    faults: list[str] = []
    if re.search(r"(?m)^\s*/[/*]", text):  # with comments, as tsconfig.json may have
        return _declared_twice(_parsed(tree_sitter_typescript.language_typescript, f"({text}\n)"))
    json.loads(text, object_pairs_hook=lambda pairs: faults.extend(repeated(name for name, _ in pairs)))
    return faults


def _toml(text: str) -> list[str]:
    tomllib.loads(text)  # which refuses a repeated key
    return []


def _xml(text: str) -> list[str]:
    expat.ParserCreate().Parse(text, True)  # which refuses a repeated attribute
    return []


def _table(delimiter: str, text: str) -> list[str]:
    widths = [len(row) for row in csv.reader(text.splitlines(), delimiter=delimiter) if row]
    return [f"has a row of width {width} in a table of width {widths[0]}" for width in widths if width != widths[0]]


def _yaml(text: str) -> Iterator[str]:
    nodes = [yaml_nodes.compose(document, "A merged file") for document in re.split(r"(?m)^---[ \t]*$", text)]
    for node in nodes:
        if isinstance(node, yaml.MappingNode):
            yield from repeated(str(name.value) for name, _ in node.value)
            nodes += [value for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            nodes += node.value


def _python_tree(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        compile(text, "merged", "exec", dont_inherit=True)  # which also refuses a repeated argument
        return ast.parse(text)


def _python(text: str) -> Iterator[str]:
    for node in ast.walk(_python_tree(text)):
        if isinstance(node, ast.Dict):
            yield from repeated(ast.unparse(key) for key in node.keys if key)
        elif isinstance(node, ast.Module | ast.ClassDef):
            yield from repeated(name for statement in node.body for name in _defined_by(statement))


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.AnnAssign):
        return [ast.unparse(statement.target)]
    return [ast.unparse(target) for target in statement.targets] if isinstance(statement, ast.Assign) else []


def _parsed(grammar: Callable[[], object], text: str) -> list[tuple[Node, Node]]:
    """Return every node, with the block or the object that holds the node."""
    root = Parser(Language(grammar())).parse(text.encode()).root_node
    if root.has_error:
        raise SyntaxError
    nodes = [(root, root)]
    for node, scope in nodes:
        nodes += [(child, node if node.type in _SCOPES else scope) for child in node.children]
    return nodes


def _declared_twice(nodes: Iterable[tuple[Node, Node]]) -> list[str]:
    names: dict[int, list[str]] = {}
    for node, scope in nodes:
        name = node.type in _DECLARATIONS and (node.child_by_field_name("name") or node.child_by_field_name("key"))
        if name and name.text:
            names.setdefault(scope.id, []).append(name.text.decode().strip("\"'"))
    return [fault for declared in names.values() for fault in repeated(declared)]


def _shell(text: str) -> list[str]:
    nodes = _parsed(tree_sitter_bash.language, text)
    tokens = [node for node, _ in nodes if node.type in _NEEDS_A_COMMAND]
    if any(node.type == "command_name" and node.text in _RESERVED for node, _ in nodes) or any(map(_is_empty, tokens)):
        raise SyntaxError
    return _declared_twice(nodes)


def _is_empty(opening: Node) -> bool:
    """Tell whether no command follows a word such as `then`."""
    following = opening.next_sibling
    while following and following.type == "comment":
        following = following.next_sibling
    return following is None or following.type in _ENDS_A_BODY


def _script(language: str, text: str) -> list[str]:
    return _declared_twice(_parsed(_GRAMMARS[language], text))


# Each table is by a file's suffix, an interpreter or a fence's language.
_SHELLS = ("sh", "bash", "shell", "env")
_GRAMMARS: dict[str, Callable[[], object]] = {
    **dict.fromkeys(_SHELLS, tree_sitter_bash.language),
    **dict.fromkeys(("ts", "mts", "cts", "typescript", "bun"), tree_sitter_typescript.language_typescript),
    **dict.fromkeys(("js", "mjs", "cjs", "jsx", "tsx", "javascript", "node"), tree_sitter_typescript.language_tsx),
}
_CHECKS: dict[str, Callable[[str], Iterable[str]]] = {
    **{language: partial(_script, language) for language in _GRAMMARS},
    **dict.fromkeys(_SHELLS, _shell),
    **dict.fromkeys(("json", "jsonc"), _json),
    **dict.fromkeys(("yaml", "yml"), _yaml),
    **dict.fromkeys(("py", "python"), _python),
    **dict.fromkeys(("ini", "cfg", "conf", "properties"), _keys_by_line),
    **dict.fromkeys(("xml", "svg"), _xml),
    "csv": partial(_table, ","),
    "tsv": partial(_table, "\t"),
    "toml": _toml,
}
