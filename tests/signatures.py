"""What a module offers, in a form that can be stored and compared."""

import inspect
from enum import Enum


def parameters(function):
    """Each parameter as `name`, `name=` if it has a default, and with `*` before it if it is not positional."""
    return [
        "*" * (it.kind not in (it.POSITIONAL_ONLY, it.POSITIONAL_OR_KEYWORD))
        + it.name
        + "=" * (it.default is not it.empty)
        for it in inspect.signature(function).parameters.values()
    ]


def shape(value):
    """None for what is not called."""
    is_called = inspect.isroutine(value) or (inspect.isclass(value) and not issubclass(value, Enum | Exception))
    return " ".join(parameters(value)) if is_called else None
