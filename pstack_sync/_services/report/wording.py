"""The sentences that the report's formats share, as plain text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pstack_sync._core.spec import Capability
from pstack_sync._services.report.changes import Cause, Diff, WordChange
from pstack_sync._services.report.model import Group, Report
from pstack_sync._values.findings import plural
from pstack_sync._values.hosts import NO_HOST

if TYPE_CHECKING:
    from pstack_sync._services.report.causes import ChangedFile


UNKNOWN = "unknown"
_AGENTS = {
    Cause.UPSTREAM: "upstream",
    Cause.BASE: "the base",
    Cause.DELTA: "a delta",
    Cause.MERGE: "a merge",
    Cause.SETTINGS: "the settings",
    Cause.HAND: "hand",
}


def headline(report: Report) -> str:
    piisms = "could not run" if report.piisms is None else f"has {plural(report.piisms, 'finding')}"
    accounted = f"file is accounted for at {report.spec.upstream.rev[:7]}."
    if report.findings:
        return f"Failed: {plural(len(report.findings), 'finding')}." + f" check-piisms {piisms}." * bool(report.piisms)
    return (
        f"Verified: every {accounted}"
        if report.verdict == "passed"
        else f"Not ready: check-piisms {piisms}. Every {accounted}"
    )


def standing(report: Report) -> Iterator[str]:
    words, deltas = report.total.words, report.delta_counts
    if not report.rendered:
        yield "The snapshot is not authentic, so the words kept, the hits, the overrides and the flags are unknown."
    elif words.upstream:
        yield f"{words.percent} of upstream's {words.upstream:,} shipped words are kept, and {words.added:,} added."
    if report.on_disk and report.rendered:
        yield f"The figures are for what should be on disk. Files that differ from that: {len(report.on_disk):,}."
    overrides = f"; {plural(report.total.overrides, 'whole-file override')}" if report.rendered else ""
    yield f"{plural(len(report.deltas), 'delta')}: {deltas['host']:,} host, {deltas['policy']:,} policy{overrides}."
    if (base := report.base) and report.spec.base:
        replacing = f"replace {len(base['replaced']):,} of the base's, and {len(base['dropped']):,} are dropped"
        yield f"{base['inherited']:,} of them are the base's. The port's own {len(report.spec.own()):,} {replacing}."
    if deltas["unreviewed"]:
        yield f"Reasons still marked for review: {deltas['unreviewed']:,}."
    if report.rendered:
        yield f"Edits that touch a negation or a number: {len(report.flags):,}."
    if report.piisms is None:
        yield "check-piisms could not run, so its findings are unknown."
    elif report.spec.host == NO_HOST and not report.spec.forbid:
        yield "Nothing looks for Cursor-only text: the host is none, and the port forbids nothing."
    else:
        allowances = plural(len(report.spec.allow), "allowance")
        yield f"check-piisms has {plural(report.piisms, 'finding')}, with {allowances}."
    if report.spec.capabilities:
        _, differences, unproven = map(len, report.ledger.values())
        total = plural(len(report.spec.capabilities), "capability", "capabilities")
        yield f"{total}: {plural(differences, 'host difference')}, {unproven:,} without evidence."
    if any(it.place.inherited for it in report.spec.capabilities):
        yield "The base's evidence is in its own repository, and was not looked for."


def sources(report: Report) -> list[tuple[str, str]]:
    hosts = [(f"Tested with {name}", version) for name, version in report.spec.tested_with.items()]
    base = [("Base", it["url"]), ("Base's commit", it["commit"])] if (it := report.base) else []
    base += [(f"Base's deltas {fate}", ", ".join(it[fate])) for fate in ("dropped", "replaced") if it and it[fate]]
    return [
        *base,
        ("Upstream", report.url or UNKNOWN),
        ("Commit", report.spec.upstream.rev or UNKNOWN),
        *report.versions.items(),
        *hosts,
    ]


def group_figures(report: Report, group: Group) -> list[str]:
    """The files of each class, the overrides, and the words kept and added. Empty where upstream has no words."""
    if not report.rendered:
        return [*[f"{it:,}" if it else UNKNOWN for it in group.counts.values()], *[UNKNOWN] * 3]
    words = [group.words.percent, f"{group.words.added:,}"] if group.words.upstream else ["", ""]
    return [*[f"{it:,}" for it in (*group.counts.values(), group.overrides)], *words]


def count(report: Report, amount: int) -> str:
    """For a figure that comes of the render."""
    return f"{amount:,}" if report.rendered else UNKNOWN


def since_summary(report: Report) -> list[str]:
    since = report.since
    if not since or not since.comparison:
        return ["What changed is unknown until the snapshot is restored."]
    found = since.comparison
    changes = found.changes
    tallies = {
        "Shipped files": [it.action for it in found.files if it.action != "kept"],
        "Changes in them": [f"by {_AGENTS[it.cause]}" for it in changes if it.cause],
        "Deltas": [it.action for it in found.deltas or ()],
        "Checks and settings": [it.action for it in found.checks or ()],
    }
    counts = {
        "Changes that weaken the checks": sum(it.weakens for it in found.checks or ()),
        "Changes that touch a negation or a number": sum(bool(it.risk) for it in changes),
        "Files in which a delta keeps out new words of upstream's": sum(bool(it.withheld) for it in found.files),
    }
    old, new = since.pin or (None, None)
    lines = [f"The pin moved from {old[:7]} to {new[:7]}." if old else "That commit has no lock."] if new else []
    lines += [f"The base moved from {found.bases[0][:7]} to {found.bases[1][:7]}."] if found.bases else []
    lines += [found.unknown] if found.unknown else []
    for title, items in tallies.items():
        if items:
            lines.append(f"{title}: {', '.join(f'{n:,} {name}' for name, n in Counter(items).most_common())}.")
    lines += [f"{title}: {amount:,}." for title, amount in counts.items() if amount]
    lines += ["No shipped file changed."] if lines and not (tallies["Shipped files"] or found.unknown) else []
    lines = lines or ["Nothing in the lock has changed, and no hand-kept file, reason or check."]
    return lines + ["That is what the declarations give. The files on disk differ from it."] * bool(report.on_disk)


def fate(file: "ChangedFile") -> str:
    if file.action == "kept":
        return "ships as before, though upstream changed it"
    action = f"moved from {file.moved_from}" if file.moved_from else file.action
    return f"{action} by {_named(*file.why)}" if file.why else action


def cause(change: WordChange) -> str:
    return f"by {_named(change.cause, change.deltas)}" if change.cause else ""


def _named(cause: Cause, deltas: Sequence[str]) -> str:
    if not deltas or cause is Cause.HAND:
        return _AGENTS[cause]
    joint = {Cause.UPSTREAM: "upstream, through", Cause.BASE: "the base, through", Cause.MERGE: "a merge with"}.get(
        cause, "the delta"
    )
    return f"{joint} {', '.join(deltas)}"


def state(diff: Diff) -> str:
    """Of a file on disk."""
    return "missing" if diff.after is None else "should not be there" if diff.before is None else "differs"


def mechanism(capability: Capability) -> str:
    provided = f" Provides {', '.join(capability.provides)}." if capability.provides else ""
    return capability.mechanism + provided
