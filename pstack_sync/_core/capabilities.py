"""What a row of the ledger must show: a test that exists, and text that uses what it provides."""

import re
from collections.abc import Collection, Iterable, Iterator

from pstack_sync._core.spec import Capability
from pstack_sync._values import paths
from pstack_sync._values.files import Reader
from pstack_sync._values.findings import Code, Finding

NOT_OBSERVED = "not observed"


def evidence_file(capability: Capability) -> str:
    return capability.evidence.partition("::")[0]


def missing_evidence(capabilities: Iterable[Capability], reader: Reader) -> Iterator[Finding]:
    for capability in [it for it in capabilities if not it.place.inherited]:
        path = evidence_file(capability)
        file = reader.read(path) if paths.is_safe(path) else None
        text = file.text() if file else None
        names = [rf"(?<![\w-]){re.escape(part)}(?![\w-])" for part in capability.evidence.split("::")[1:] if part]
        if capability.evidence != NOT_OBSERVED and not (text and all(re.search(part, text) for part in names)):
            instead = "delete provides" if capability.provides else f"say: {NOT_OBSERVED}"
            advice = f"Name a test, or {instead}."
            message = f"{capability.place}: {capability.id} cites {capability.evidence}, which does not exist. {advice}"
            yield Finding(Code.MISSING_EVIDENCE, None, message, declared=capability.place)


def stale_provisions(capabilities: Iterable[Capability], used: Collection[str]) -> Iterator[Finding]:
    """`used` holds the id of each provided rule that some text matches."""
    for capability in capabilities:
        for rule in [rule for rule in capability.provides if rule not in used]:
            message = f"{capability.place}: {capability.id} provides {rule}, which no text uses. Delete that id."
            yield Finding(Code.STALE_ALLOW, None, message, rule=rule, declared=capability.place)
