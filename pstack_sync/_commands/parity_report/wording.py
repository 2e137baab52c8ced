"""The sentences that the report's formats share, as plain text."""

from collections.abc import Iterator

from pstack_sync._commands.parity_report.model import Report, Since
from pstack_sync._core.spec import Capability
from pstack_sync._values.findings import plural


def headline(report: Report) -> str:
    if report.findings:
        return f"Failed: {plural(len(report.findings), 'finding')}."
    return f"Verified: every file is accounted for at {report.spec.pin.rev[:7]}."


def standing(report: Report) -> Iterator[str]:
    words, deltas = report.total.words, report.delta_counts
    if report.rendered:
        yield f"{words.percent} of upstream's {words.upstream:,} shipped words are kept, and {words.added:,} added."
    overrides = plural(report.total.overrides, "whole-file override")
    yield f"{plural(len(report.deltas), 'delta')}: {deltas['host']:,} host, {deltas['policy']:,} policy; {overrides}."
    if deltas["unreviewed"]:
        yield f"Reasons still marked for review: {deltas['unreviewed']:,}."
    yield f"Edits that touch a negation or a number: {len(report.flags):,}."
    if report.piisms is not None and (report.spec.host != "none" or report.spec.forbid):
        allowances = plural(len(report.spec.allow), "allowance")
        yield f"check-piisms has {plural(report.piisms, 'finding')}, with {allowances}."
    if report.spec.capabilities:
        _, differences, unproven = map(len, report.ledger.values())
        total = plural(len(report.spec.capabilities), "capability", "capabilities")
        yield f"{total}: {plural(differences, 'host difference')}, {unproven:,} without evidence."


def sources(report: Report) -> list[tuple[str, str]]:
    hosts = [(f"Tested with {name}", version) for name, version in report.spec.tested_with.items()]
    return [("Upstream", report.url), ("Commit", report.spec.pin.rev), *report.versions.items(), *hosts]


def since_lines(since: Since) -> list[str]:
    lines = [f"The pin moved from {(since.pin[0] or 'nothing')[:7]} to {since.pin[1][:7]}."] if since.pin else []
    lines += [f"Delta {action}: {name}" for action, names in since.deltas.items() for name in names]
    lines += [f"{path}: was {old or 'absent'}, is {new or 'absent'}" for path, old, new in since.classes]
    lines += [f"{path}: same class, other content" for path in since.rewritten]
    return lines or ["Nothing in the lock has changed."]


def mechanism(capability: Capability) -> str:
    provided = f" Provides {', '.join(capability.provides)}." if capability.provides else ""
    return capability.mechanism + provided
