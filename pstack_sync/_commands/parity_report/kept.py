"""Files that are kept by hand, in the form of those that a render ships."""

from collections.abc import Mapping, Sequence

from pstack_sync._core.render import Shipped, Step
from pstack_sync._values import paths
from pstack_sync._values.errors import LimitError
from pstack_sync._values.files import Reader
from pstack_sync._values.findings import Code, Finding


def hand_kept(
    reader: Reader, output: str, declared: Mapping[str, Sequence[str]]
) -> tuple[dict[str, Shipped], list[Finding]]:
    """`declared` has the deltas of each output path. A file that is too large to read gets a notice."""
    files, unread = {}, []
    for path, deltas in declared.items():
        try:
            if file := reader.read(paths.join(output, path)):
                files[path] = Shipped(path, file, steps=tuple(Step(delta, 1) for delta in deltas))
        except LimitError:
            unread.append(Finding(Code.UNCHECKED, path, "This file is too large for the report to show or compare."))
    return files, unread
