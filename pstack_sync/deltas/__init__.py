"""The kinds of delta, one a file."""

from pstack_sync.deltas.add import Add
from pstack_sync.deltas.base import Delta
from pstack_sync.deltas.chmod import Chmod
from pstack_sync.deltas.exclude import Exclude
from pstack_sync.deltas.frontmatter import Frontmatter
from pstack_sync.deltas.insert import Insert
from pstack_sync.deltas.override import Override
from pstack_sync.deltas.replace import Replace
from pstack_sync.deltas.span import Span

__all__ = ["KINDS", "Add", "Delta", "Exclude", "Override"]

KINDS: dict[str, type[Delta]] = {
    kind.kind: kind for kind in (Replace, Insert, Span, Frontmatter, Chmod, Exclude, Override, Add)
}
