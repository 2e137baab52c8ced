"""Every place where a document breaks its schema, found by jsonschema and put in the maintainer's terms."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any

from jsonschema import Draft7Validator, ValidationError, validators

from pstack_sync._values.findings import Place

_Steps = tuple[str | int, ...]

_TYPES = {
    "string": "text (quote it; empty text is '')",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a map of keys",
}


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Any:
    """Check a pattern as JavaScript and the quick validator do: `$` does not match before a last newline."""
    strict = pattern.removesuffix("$") + r"\Z" if pattern.endswith("$") else pattern
    return Draft7Validator.VALIDATORS["pattern"](validator, strict, value, schema)


_Validator = validators.extend(Draft7Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


def violations(path: str, document: Any, rules: Any) -> Iterator[tuple[Place, str, _Steps]]:
    # A value of the wrong type breaks other rules too, so each value gets only its first.
    first: dict[_Steps, ValidationError] = {}
    required: dict[_Steps, list[str]] = {}
    for error in _Validator(rules).iter_errors(document):
        first.setdefault(steps := tuple(error.absolute_path), error)
        required.setdefault(steps, []).extend(error.validator_value if error.validator == "required" else ())
    for steps, error in first.items():
        if error.validator in ("required", "additionalProperties"):
            # The file as a whole may need a key only on a condition.
            definition = error.schema if steps else rules | {"required": dict.fromkeys(required[steps])}
            yield from ((place, what, steps) for place, what in _of_keys(error.instance, definition))
        else:
            place, name = _locate(path, document, steps)
            yield place, f"{name} {_of_value(str(error.validator), error.instance, error.schema)}", steps


def _of_value(rule: str, value: Any, definition: Any) -> str:
    if rule == "enum":
        return f"cannot be {value}. {_nearest(str(value), map(str, definition['enum']))}"
    if rule == "type":
        types = [definition["type"]] if isinstance(definition["type"], str) else definition["type"]
        return f"must be {' or '.join(_TYPES[kind] for kind in types if kind in _TYPES)}."
    if rule == "pattern":
        return f"must be {definition['description']}."
    if rule == "minimum":
        return f"must be at least {definition['minimum']}."
    return "is empty. Give it a value."


def _of_keys(value: Any, definition: Any) -> Iterator[tuple[Place, str]]:
    known = definition["properties"]
    missing = [key for key in definition.get("required", ()) if key not in value]
    unknown = [key for key in value if key not in known]
    if definition.get("additionalProperties") is not False:
        # The other keys depend on the kind, so only a misspelling of that can be told.
        unknown = get_close_matches(missing[0], unknown, n=1, cutoff=0.7)
    for key in unknown:
        yield value.place(key), f"unknown key {key}. {_nearest(key, known)}"
    misspelt = {_meant(key, known) for key in unknown}
    if absent := [key for key in missing if key not in misspelt]:
        yield value.place(), f"{value.get('id', 'this entry')} needs {' and '.join(absent)}. Add it."


def _locate(path: str, node: Any, steps: _Steps) -> tuple[Place, str]:
    place, name = Place(path, 1), "the file"
    for step in steps:
        place, name = (node.place(step), step) if isinstance(step, str) else (place, f"each item of {name}")
        node = node[step]
    return place, name


def _meant(typed: str, valid: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(typed.lower(), list(valid), n=1)), None)


def _nearest(typed: str, valid: Iterable[str]) -> str:
    names = list(valid)
    meant = _meant(typed, names)
    return f"Did you mean {meant}?" if meant else f"Use one of: {', '.join(names)}."
