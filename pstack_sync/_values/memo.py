"""Results kept by the content that they were computed from."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """A key must hold every byte, or a hash of every byte, that the result depends on."""

    def __init__(self, shared: "Memo | None" = None) -> None:
        """Start with a copy of the results in `shared`."""
        self._results: dict[Hashable, Any] = dict(shared._results) if shared else {}

    def of(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = compute()
        result: T = self._results[key]
        return result
