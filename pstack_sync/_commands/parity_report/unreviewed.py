"""The deltas whose reasons a tool wrote, in the order in which to review them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pstack_sync._adapters.declarations.document import read_document
from pstack_sync._commands.parity_report.figures import DeltaRow
from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._values.files import Reader, Tree
from pstack_sync._values.findings import Place


class Unreviewed(NamedTuple):
    effect: int | None
    """The words that it removes and adds, those of whole files included."""
    reason_at: Place


def unreviewed(
    rows: Sequence[DeltaRow], reader: Reader, upstream: Tree | None, output: Tree
) -> Mapping[str, Unreviewed]:
    """By id, the largest effect first."""
    rows = [row for row in rows if row.delta.reason.startswith(UNREVIEWED) and not row.delta.inherited]
    places = {
        entry["id"]: entry.place("reason")
        for topic in {row.delta.place.file for row in rows}
        if (file := reader.read(topic))
        for entry in read_document(topic, file)["deltas"]
    }

    def effect(row: DeltaRow) -> int | None:
        if upstream is None:
            return None
        whole = upstream if row.delta.drops_files else output if row.delta.adds_files else {}
        texts = [whole[path].text() or "" for path in row.hits if path in whole]
        return row.words.removed + row.words.added + sum(len(re.findall(r"\w+", text)) for text in texts)

    found = {row.delta.id: Unreviewed(effect(row), places[row.delta.id]) for row in rows}
    return dict(sorted(found.items(), key=lambda pair: -(pair[1].effect or 0)))
