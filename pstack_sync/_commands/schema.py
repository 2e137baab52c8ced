"""`schema`: the JSON Schema of a port's YAML files, for editors."""

import json
from dataclasses import dataclass
from typing import Any

from pstack_sync._adapters.declarations.document import SCHEMAS, schema_text
from pstack_sync._values.errors import refuse_unknown
from pstack_sync._values.findings import Result


@dataclass(frozen=True, kw_only=True)
class SchemaResult(Result):
    text: str

    def as_json(self) -> dict[str, Any]:
        """Return the schema itself, which is all that the command prints."""
        document: dict[str, Any] = json.loads(self.text)
        return document


def schema(name: str) -> SchemaResult:
    refuse_unknown("The schema", name, SCHEMAS)
    return SchemaResult(text=schema_text(name))
