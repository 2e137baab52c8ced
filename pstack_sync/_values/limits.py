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
"""Of one delta in one file. Past this they are made without a list of them, and shown as one."""
DENSE_EDITS = 1_000
"""The same, once a delta has edited a file every few characters. A list would take many times the file's size."""
DERIVED_SCAN_BYTES = 500 * MB
"""A file's size times its unlike edits. Past this, record and adopt write an override, which renders at once."""
DERIVED_CHARACTERS = 400_000
"""Of one delta, and likewise. Escaped, a character takes up to ten bytes, so this fits a YAML file."""
LEARNING_BYTES = 20_000 * MB
"""The port's text times the rules that are tried on it. Past this, adopt and tidy learn no more."""
COMPARED_CHARACTERS = 50_000_000
"""Of sentences, for one side of one file. Past this, a merge cannot tell which sentence continues which, and asks."""
WORD_MERGE_EDITS = 1_000
"""Of both sides, in one run of changed lines. Past this, the lines are a conflict."""
ADOPT_COMMITS = 5_000
GIT_SILENCE_SECONDS = 30
LOCK_SECONDS = 60


def enforce(amount: int, limit: int, unit: str, where: str) -> None:
    if amount > limit:
        raise LimitError(f"{where} is over the limit of {limit:,} {unit}. Split it or leave it out.")
