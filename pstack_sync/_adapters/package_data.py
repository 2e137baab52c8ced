"""Where the hosts, schemas, templates and the sample that ship with the tool are."""

from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
