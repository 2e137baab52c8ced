"""The last check of a merge: what would ship is as sound as the port's old file and upstream's new file were."""

import shlex
from collections.abc import Collection

from pstack_sync._commands.update.merging.carry import Carried
from pstack_sync._core.merge.port import PortMerge
from pstack_sync._core.merge.stages import text_of
from pstack_sync._text.structure import faults
from pstack_sync._values.findings import Code, Finding


def new_faults(
    merge: PortMerge, draft: Carried, done: Carried, accept: Collection[str]
) -> tuple[list[Finding], list[Finding]]:
    """Return findings where the deltas break a file, and notices where a person's resolution does."""
    findings, notices, shipped = [], [], done.shape.rendered.by_upstream()
    for file in [file.file for file in merge.translated]:
        item = shipped.get(file.path or "")
        deltas = [delta for delta in done.shape.spec.own() if item and delta.id in item.deltas()]
        if not (item and deltas) or item.path in done.conflicts:
            continue
        if broken := faults(item.path, text_of(item.file) or ""):
            ours = file.stages[-1].after if file.stages else file.old
            broken -= faults(item.path, file.new) | faults(item.path, ours if file.old_path else file.new)
        for fault in list(broken)[:1]:
            if item.path in draft.conflicts:
                notices.append(Finding(Code.CONFLICT, item.path, f"As you have resolved it, this file {fault}."))
            elif item.path not in accept:
                message = (
                    f"With {', '.join(delta.id for delta in deltas)} applied to the new text, this file {fault}. "
                    f"Correct the file or the delta; if the file is right, pass --accept {shlex.quote(item.path)}."
                )
                findings.append(Finding(Code.CONFLICT, item.path, message, delta=deltas[0].id))
    return findings, notices
