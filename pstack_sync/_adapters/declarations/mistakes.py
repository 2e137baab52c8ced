"""The mistakes in declaration files, collected so that one run lists them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pstack_sync._adapters.declarations.document import Map, read_document
from pstack_sync._adapters.declarations.schemas import is_valid
from pstack_sync._values.errors import FORMAT, PORT_FORMAT, ConfigError, PortError, refuse_newer
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place


class Mistake(NamedTuple):
    place: Place
    error: PortError
    inside: tuple[str | int, ...] = ()
    """The keys and indexes that lead to the value which breaks the schema."""


class Mistakes(list[Mistake]):
    @contextmanager
    def at(self, place: Place) -> Iterator[None]:
        """Notes what the block raises, and goes on after it."""
        try:
            yield
        except PortError as error:
            self.append(Mistake(place, error))

    def spoilt(self) -> set[tuple[str | int, ...]]:
        """The keys of every value that breaks the schema, or holds one that does."""
        return {it.inside[:depth] for it in self for depth in range(1, len(it.inside) + 1)}

    def refuse(self) -> None:
        errors = [it.error for it in sorted(self, key=lambda it: (it.place.file, it.place.line or 0))]
        if errors:
            raise type(errors[0])(*dict.fromkeys(message for error in errors for message in error.messages))


def read_checked(path: str, file: File, schema: str) -> tuple[Any, Mistakes]:
    """A document, with every place where it breaks its schema."""
    document = read_document(path, file)
    if isinstance(document, Map):
        refuse_newer(document.get("format"), path, PORT_FORMAT if schema == "port" else FORMAT)
    if is_valid(document, schema):
        return document, Mistakes()
    # jsonschema takes about as long to import as a whole verify takes to run.
    from pstack_sync._adapters.declarations.explanation import violations

    found = violations(path, document, schema)
    return document, Mistakes(Mistake(place, ConfigError(f"{place}: {what}"), inside) for place, what, inside in found)
