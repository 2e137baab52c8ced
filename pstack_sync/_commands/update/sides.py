"""The port before and after a move of the pin."""

from dataclasses import dataclass
from functools import cached_property

from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.files import File, Reader, Tree


@dataclass(frozen=True)
class Sides:
    spec: Spec
    disk: Reader
    old: Snapshot
    new: Snapshot
    before: Rendered
    """Today's deltas on the old snapshot. Those already fixed for the new text do not fit it, which is no fault."""
    after: Rendered
    earlier: Spec | None = None
    """The port on its old base, if it has one."""

    @property
    def whose(self) -> str:
        """What brings the new text. To a port with a base, upstream's changes come as the base's."""
        return "the base" if self.spec.base else "upstream"

    @cached_property
    def old_files(self) -> Tree:
        """All that the port's deltas can edit: upstream's files, and those that the base adds."""
        return {**self.old.files, **self.before.added}

    @cached_property
    def new_files(self) -> Tree:
        return {**self.new.files, **self.after.added}

    @cached_property
    def shipped_before(self) -> dict[str, Shipped]:
        return self.before.by_upstream()

    @cached_property
    def shipped_after(self) -> dict[str, Shipped]:
        return self.after.by_upstream()

    def port_file(self, old_upstream: str) -> File | None:
        """What the port ships today. A clone that has not synced has no output, so the render stands in."""
        item = self.shipped_before.get(old_upstream)
        return (self.disk.read(paths.join(self.spec.output, item.path)) or item.file) if item else None
