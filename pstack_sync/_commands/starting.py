"""The part of `Port` that needs no port yet: its folder, and the methods that make one there."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pstack_sync._commands.invocation import Text, Texts, as_text, as_texts, running

if TYPE_CHECKING:
    import pstack_sync as public


class Starting:
    def __init__(self, path: Text = ".", *, progress: Callable[[str], None] | None = None) -> None:
        """`progress` gets a line now and then during a fetch or the guards."""
        self.path = Path(path)
        self._progress = progress or (lambda _: None)

    def init(
        self,
        directory: Text = ".",
        *,
        upstream: Text | None = None,
        rev: str | None = None,
        path: Texts = (),
        output: Text = "vendor/port",
        host: Text | None = None,
        github: bool = False,
        extends: Text | None = None,
        base: Text | None = None,
    ) -> public.InitResult:
        """Start a port that syncs straight away. The folder need not exist yet."""
        from pstack_sync._commands.init import init_port

        options = (as_text(upstream), rev, as_texts(path), os.fspath(output), as_text(host), github)
        with running():
            return init_port(self.path, os.fspath(directory), *options, self._progress, as_text(extends), as_text(base))

    def adopt(
        self,
        *,
        upstream: Text | None = None,
        rev: str | None = None,
        mount: Mapping[str, str] | Texts = (),
        host: Text | None = None,
        from_spec: Text | None = None,
        accept: Texts = (),
        dry_run: bool = False,
        literal: bool = False,
    ) -> public.AdoptResult:
        """Declare the hand-edited port in this folder, without changing a byte of it."""
        from pstack_sync._commands.adopt.command import adopt_port

        mounts = mount if isinstance(mount, Mapping) else as_texts(mount)
        options = (as_text(upstream), rev, mounts, as_text(host), as_text(from_spec), as_texts(accept), dry_run)
        with running(self.path):
            return adopt_port(self.path, *options, self._progress, literal)
