"""Baselines: the upstream text that spans and overrides may hide."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pstack_sync._core.lock import DamagedError, dump_rows, load_record
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import FORMAT, ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding


class Hidden(NamedTuple):
    upstream: str
    hash: str
    delta: str
    path: str


Accepted = frozenset[tuple[str, str]]


def hidden(rendered: Rendered) -> list[Hidden]:
    return [
        Hidden(item.upstream, step.hides, step.delta, item.path)
        for item in rendered.files.values()
        for step in item.steps
        if item.upstream and step.hides
    ]


def needed(rendered: Rendered) -> Accepted:
    return frozenset((entry.upstream, entry.hash) for entry in hidden(rendered))


def dump(accepted: Accepted) -> bytes:
    return dump_rows({"format": FORMAT, "accepted": [{"path": path, "hash": at} for path, at in sorted(accepted)]})


def parse(file: File | None) -> Accepted:
    if file is None:
        return frozenset()
    try:
        rows = load_record(_with_commas(file.data), paths.ACCEPTED)["accepted"]
        return frozenset((row["path"], row["hash"]) for row in rows)
    except (DamagedError, TypeError, KeyError) as error:
        how = error if isinstance(error, DamagedError) else "is damaged"
        raise ConfigError(
            f"{paths.ACCEPTED} {how}. It records decisions, so sync cannot rebuild it: "
            "restore it from git, or keep the entries of both sides."
        ) from None


def _with_commas(data: bytes) -> bytes:
    """Repair the commas and brackets after git's union merge, which keeps the lines of both sides."""
    rows = re.findall(rb'(?m)^  (\{"path": .*\}),?\r?$', data)
    frame = re.sub(rb'(?m)^  \{"path": .*\},?\r?$|\s', b"", data)
    joined = re.fullmatch(rb'\{"format":1,(?:"accepted":\[\]?|\])+\}', frame)
    return b'{"format": 1, "accepted": [%s]}' % b",".join(rows) if joined else data


def unknown(rendered: Rendered, accepted: Accepted, accept: Collection[str] = ()) -> list[Hidden]:
    return [
        entry
        for entry in hidden(rendered)
        if (entry.upstream, entry.hash) not in accepted and entry.delta not in accept
    ]


def stale(spec: Spec, rendered: Rendered, accepted: Accepted) -> Iterator[Finding]:
    return (unaccepted(spec, entry) for entry in unknown(rendered, accepted))


def unaccepted(spec: Spec, entry: Hidden) -> Finding:
    problem = f"hides text of {entry.upstream} that nobody has accepted."
    advice = f"Read it, then pass --accept {entry.delta}."
    return spec.delta(entry.delta).finding(Code.STALE_BASELINE, entry.path, problem, advice)
