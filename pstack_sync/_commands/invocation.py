"""How `Port` calls any command: paths go in as text, and whatever stops it comes out as a `PortError`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pstack_sync._values.errors import ConfigError, LimitError, PortError, from_os_error
from pstack_sync._values.urls import redact

Text = str | os.PathLike[str]
Texts = Text | Iterable[Text]


def as_text(value: Text | None) -> str | None:
    return None if value is None else os.fspath(value)


def as_texts(values: Texts) -> tuple[str, ...]:
    """One string is one value, and not a list of letters."""
    return (os.fspath(values),) if isinstance(values, str | os.PathLike) else tuple(os.fspath(it) for it in values)


@contextmanager
def running(folder: Path | None = None) -> Iterator[None]:
    """Without `folder`, a mistyped path would find the port above it. No error keeps a credential."""
    try:
        if folder and not folder.is_dir():
            raise ConfigError(f"{folder}: there is no such folder. Name one that exists.")
        try:
            yield
        except OSError as error:
            raise from_os_error(error) from error
        except MemoryError:
            raise LimitError("Out of memory. Look for a delta that multiplies the text, or allow more.") from None
    except PortError as error:
        error.args = tuple(map(redact, error.messages))
        raise
