"""The sentences that the report's formats share, as plain text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pstack_sync._core.proof import Source
from pstack_sync._core.spec import Capability
from pstack_sync._services.powers import NO_POWER_CHANGES
from pstack_sync._services.report.changes import Cause, Diff, WordChange
from pstack_sync._services.report.model import Group, Report
from pstack_sync._values.findings import FileClass, plural
from pstack_sync._values.hosts import NO_HOST
from pstack_sync._values.paths import is_license, source_of
from pstack_sync._values.urls import redact

if TYPE_CHECKING:
    from pstack_sync._services.report.causes import ChangedFile
    from pstack_sync._services.report.since import Comparison


NO_LEDGER = "The port has no ledger of capabilities, so what differs on its host is not known."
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
        return f"Failed: {plural(len(report.findings), 'finding')}." + (
            f" check-piisms {piisms}." if report.piisms else ""
        )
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
    if report.unread:
        yield f"Not read, and so not checked: {plural(len({notice.path for notice in report.unread}), 'file')}."
    if report.spec.capabilities:
        _, differences, unproven = map(len, report.ledger.values())
        total = plural(len(report.spec.capabilities), "capability", "capabilities")
        yield f"{total}: {plural(differences, 'host difference')}, {unproven:,} without evidence."
    if any(capability.place.inherited for capability in report.spec.capabilities):
        yield "The base's evidence is in its own repository, and was not looked for."


def sources(report: Report) -> list[tuple[str, str]]:
    hosts = [(f"Tested with {name}", version) for name, version in report.spec.tested_with.items()]
    base = []
    if about := report.base:
        base = [("Base", about["url"]), ("Base's commit", about["commit"])]
        base += [(f"Base's deltas {how}", ", ".join(about[how])) for how in ("dropped", "replaced") if about[how]]
    return [
        *base,
        ("Upstream", report.url or UNKNOWN),
        ("Commit", report.spec.upstream.rev or UNKNOWN),
        *report.versions.items(),
        *hosts,
    ]


def about_source(report: Report, pin: Source) -> list[tuple[str, str]]:
    """Describe one named source."""
    group, files = report.sources[pin], [row for row in report.files if source_of(row.entry.upstream) == pin.name]
    licenses = [row.entry for row in files if is_license(row.entry.upstream or "")]
    shipped = [entry.path for entry in licenses if entry.file_class is not FileClass.EXCLUDED]
    deltas = dict.fromkeys(name for row in files for name in row.entry.deltas)
    counts = ", ".join(f"{amount:,} {name}" for name, amount in group.counts.items() if amount)
    derived = [
        ("Files", counts or "none"),
        ("Words kept", group.words.percent if group.words.upstream else "none to keep"),
        ("Deltas", ", ".join(deltas) or "none"),
        ("License", ", ".join(shipped) or "none ships"),
    ]
    return [
        ("Repository", redact(pin.url)),
        ("Commit", pin.rev),
        ("Folders", ", ".join(folder or "." for folder in pin.paths)),
        *[(name, value if report.rendered else UNKNOWN) for name, value in derived],
    ]


def group_figures(report: Report, group: Group) -> list[str]:
    """Return the files of each class, the overrides, and the words kept and added.

    Empty where upstream has no words.
    """
    if not report.rendered:
        return [*[f"{amount:,}" if amount else UNKNOWN for amount in group.counts.values()], *[UNKNOWN] * 3]
    words = [group.words.percent, f"{group.words.added:,}"] if group.words.upstream else ["", ""]
    return [*[f"{amount:,}" for amount in (*group.counts.values(), group.overrides)], *words]


def count(report: Report, amount: int) -> str:
    """Format a figure that comes from the render."""
    return f"{amount:,}" if report.rendered else UNKNOWN


def no_power_changes(report: Report) -> str:
    """Say why the list of what can run is empty."""
    is_known = report.since and report.since.comparison and report.since.comparison.powers is not None
    return (
        NO_POWER_CHANGES if is_known else "What changed in that is unknown, since the two versions were not compared."
    )


def since_summary(report: Report) -> list[str]:
    since = report.since
    if not since or not since.comparison:
        return ["What changed is unknown until the snapshot is restored."]
    found = since.comparison
    lines = [*_moves(since.pin, found), *_tallies(found), *_warnings(found)]
    if not lines:
        lines = ["Nothing in the lock has changed, and no hand-kept file, reason or check."]
    elif not found.unknown and all(file.action == "kept" for file in found.files):
        lines.append("No shipped file changed.")
    if since.is_behind is None:
        why = "Git knows no merge base, as in a shallow clone"
        lines.insert(0, f"{why}. Any change that only {since.ref} has is shown here as undone.")
    elif since.is_behind:
        lines.insert(
            0, f"{since.ref} has newer commits, so the port is compared with the merge base, {found.commit[:7]}."
        )
    if report.on_disk:
        lines.append("That is what the declarations give. The files on disk differ from it.")
    return lines


def _moves(pin: tuple[str | None, str] | None, found: "Comparison") -> Iterator[str]:
    if pin:
        yield f"The pin moved from {pin[0][:7]} to {pin[1][:7]}." if pin[0] else "That commit has no lock."
    if found.bases:
        yield f"The base moved from {found.bases[0][:7]} to {found.bases[1][:7]}."
    if found.unknown:
        yield found.unknown


def _tallies(found: "Comparison") -> Iterator[str]:
    tallies = {
        "Shipped files": [file.action for file in found.files if file.action != "kept"],
        "Changes in them": [f"by {_AGENTS[change.cause]}" for change in found.changes if change.cause],
        "Deltas": [row.action for row in found.deltas or ()],
        "Checks and settings": [row.action for row in found.checks or ()],
    }
    for title, items in tallies.items():
        if items:
            yield f"{title}: {', '.join(f'{amount:,} {name}' for name, amount in Counter(items).most_common())}."


def _warnings(found: "Comparison") -> list[str]:
    counts = {
        "Changes that weaken the checks": sum(row.weakens for row in found.checks or ()),
        "Changes that touch a negation or a number": sum(bool(change.risk) for change in found.changes),
        "Files in which a delta keeps out new words of upstream's": sum(bool(file.withheld) for file in found.files),
    }
    return [f"{title}: {amount:,}." for title, amount in counts.items() if amount]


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
    """Describe a file on disk."""
    return "missing" if diff.after is None else "should not be there" if diff.before is None else "differs"


def mechanism(capability: Capability) -> str:
    provided = f" Provides {', '.join(capability.provides)}." if capability.provides else ""
    return capability.mechanism + provided
