"""What every command returns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pstack_sync._values.findings import Finding, envelope


@dataclass(frozen=True, kw_only=True)
class Result:
    findings: tuple[Finding, ...] = ()
    notices: tuple[Finding, ...] = ()
    root: Path = Path()
    output: str = ""
    """The paths of findings in shipped files are relative to `root / output`."""

    @property
    def ok(self) -> bool:
        return not self.findings

    def as_json(self) -> dict[str, Any]:
        """What `--format json` prints, as plain dicts and lists."""
        document: dict[str, Any] = json.loads(json.dumps(envelope(self.findings, self.notices) | dict(self._fields())))
        return document

    def _fields(self) -> Mapping[str, object]:
        """What the command adds to the JSON."""
        return {}
