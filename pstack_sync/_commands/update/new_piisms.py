"""What `check-piisms` would say after the move that it does not say today."""

from collections import Counter
from collections.abc import Mapping, Sequence

from pstack_sync._commands.check_piisms.command import check_port
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.plan import Plan
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Writes
from pstack_sync._values.findings import Finding
from pstack_sync._values.memo import Memo


def new_piisms(sides: Sides, moved: Mapping[str, str], planned: Plan, memo: Memo) -> list[Finding]:
    def check(writes: Writes) -> Sequence[Finding]:
        try:
            return check_port(Overlay(sides.disk, writes), memo).findings
        except ConfigError:  # the output has no text
            return ()

    shipped = {paths.join(sides.spec.output, path): item.file for path, item in sides.before.files.items()}
    before = check({path: file for path, file in shipped.items() if sides.disk.read(path) is None})
    after = check({change.path: change.new for change in planned.changes})
    places = {item.path: sides.spec.mounted(moved[old]) for old, item in sides.shipped_before.items() if old in moved}
    known = Counter((places.get(found.path or "", found.path), found.rule, found.message) for found in before)
    # Where a file now has the same hit more often, the new ones are those on lines that it did not have.
    lines = {found.detail for found in before}
    new = []
    for found in sorted(after, key=lambda found: found.detail not in lines):
        known[key := (found.path, found.rule, found.message)] -= 1
        if known[key] < 0:
            new.append(found)
    return sorted(new, key=lambda found: (found.path or "", found.line or 0))
