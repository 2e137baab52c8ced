"""Puts each schema into the wheel as Python too. Compiling them would otherwise be a tenth of every verify."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import fastjsonschema
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The generated code imports these from two libraries, which take longer to import than all the validation.
_STANDALONE = "JsonSchemaValueException = JsonSchemaValuesException = ValueError\nDecimal = float\n"


class CompiledSchemas(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        # In an editable install the schemas may still change.
        for schema in [] if version == "editable" else sorted(Path(self.root, "pstack_sync/data/schemas").iterdir()):
            module = Path(self._scratch.name, f"_compiled_{schema.stem}.py")
            code = fastjsonschema.compile_to_code(json.loads(schema.read_bytes()), detailed_exceptions=False)
            module.write_text(
                _STANDALONE + re.sub(r"(?m)^from (decimal|fastjsonschema) import .*\n", "", code), "utf-8"
            )
            build_data["force_include"][str(module)] = f"pstack_sync/_adapters/declarations/{module.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
