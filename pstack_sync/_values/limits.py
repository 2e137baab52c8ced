"""The stated limits, set well above real use."""

from pstack_sync._values.errors import LimitError

MB = 1024 * 1024
FILE_BYTES = 64 * MB
TREE_BYTES = 1024 * MB
GROWTH_BYTES = 128 * MB
"""What the text deltas may add to all files together."""
FILES = 100_000
FOLDER_DEPTH = 100
YAML_BYTES = 4 * MB
YAML_VALUES = 200_000
YAML_DEPTH = 32
REGEX_SECONDS = 3
REGEX_REPEATS = 100_000
LISTED_EDITS = 200_000
"""Edits of one delta in one file. More edits than this are made without listing them, and are shown as one edit."""
DENSE_EDITS = 1_000
"""The limit in place of `LISTED_EDITS` once a delta has edited a file every few characters, to save memory."""
DERIVED_SCAN_BYTES = 500 * MB
"""A file's size times its unlike edits. Past this, record and adopt write an override, which renders at once."""
DERIVED_CHARACTERS = 400_000
"""Characters of one derived delta, past which the file gets an override. Escaped, this many still fit a YAML file."""
LEARNING_BYTES = 20_000 * MB
"""The port's text times the rules that are tried on it. Past this, adopt and tidy learn no more."""
COMPARED_CHARACTERS = 50_000_000
"""Characters of sentences compared for one side of one file. Past this, a merge asks instead of matching sentences."""
WORD_MERGE_EDITS = 1_000
"""Edits of both sides in one run of changed lines. Past this, the lines are a conflict."""
ADOPT_COMMITS = 5_000
GIT_SILENCE_SECONDS = 30
LOCK_SECONDS = 60


def enforce(amount: int, limit: int, unit: str, where: str) -> None:
    if amount > limit:
        raise LimitError(f"{where} is over the limit of {limit:,} {unit}. Split it or leave it out.")
