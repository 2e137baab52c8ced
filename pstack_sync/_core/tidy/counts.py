"""Which counts a person wrote. Such a count says that no other match is meant, so no learnt rule may replace it."""

from pstack_sync._core.deltas import Delta


def has_a_persons_count(delta: Delta) -> bool:
    """`record` and `adopt` give each `replace` a count, which only says that its anchor is unique."""
    return bool(delta.count) and delta.is_reviewed and "recorded" not in delta.place.file
