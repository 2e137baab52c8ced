"""Every kind of delta by its name, found in `kinds/`."""

import pkgutil
from importlib import import_module

from pstack_sync._core.deltas import kinds
from pstack_sync._core.deltas.delta import Delta

KINDS: dict[str, type[Delta]] = {
    member.kind: member
    for module in pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}.")
    for member in vars(import_module(module.name)).values()
    if isinstance(member, type) and issubclass(member, Delta) and member.__module__ == module.name
}
