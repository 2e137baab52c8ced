"""Each command's result in a few lines for people."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pstack_sync._text.edits import excerpt
from pstack_sync._values.findings import Finding, plural
from pstack_sync._values.paths import in_base

if TYPE_CHECKING:
    import pstack_sync as public


def class_line(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{amount:,} {name}" for name, amount in counts.items())


def verdict_line(findings: Sequence[Finding], clean: str) -> str:
    return f"Failed: {plural(len(findings), 'finding')}." if findings else clean


def refusal_line(findings: Sequence[Finding]) -> str:
    return f"Refused: {plural(len(findings), 'finding')}. Nothing was written."


def of_sync(result: public.SyncResult) -> list[str]:
    rev, files = result.rev[:7], plural(len(result.changes), "file")
    if result.findings:
        return [refusal_line(result.findings)]
    if result.dry_run:
        return [
            *[f"would {change.action} {change.path}" for change in result.changes],
            f"Dry run at {rev}: {files} would change.",
        ]
    done = f"Synced to {rev}: {files} changed." if result.changes else f"Already in step with {rev}."
    return [class_line(result.counts), done]


def of_add_source(result: public.AddSourceResult) -> list[str]:
    if result.findings:
        return [refusal_line(result.findings)]
    if not (result.mounts or result.changes):
        return ["The port has those folders already.", *of_sync(result)]
    powers = [f"  {change}{change.values and f': {change.values[:200]}'}" for change in result.can_run]
    return [
        *[f"mount {source or '.'} -> {target or '.'}" for source, target in result.mounts.items()],
        *(
            ["The new files can run or reach these. Read them before you install the package:", *powers]
            if powers
            else []
        ),
        *of_sync(result),
        *([] if result.dry_run else ["Next: pstack-sync check-piisms, and pstack-sync doctor"]),
    ]


def of_verify(result: public.VerifyResult) -> list[str]:
    upstream = plural(sum(entry.upstream is not None for entry in result.files), "upstream file")
    clean = f"Verified: {upstream} at {result.rev[:7]}, {plural(len(result.deltas), 'delta')}."
    return [class_line(result.counts), verdict_line(result.findings, clean)]


def of_check(result: public.CheckResult) -> list[str]:
    families = [f"{amount:6,}  {family}" for family, amount in result.families.most_common()]
    return [
        *families,
        verdict_line(result.findings, f"Clean: no Cursor-only text in {plural(result.scanned, 'file')}."),
    ]


def of_doctor(result: public.DoctorResult, loaded: bool) -> list[str]:
    counts = result.counts
    return [
        f"{plural(counts['skills'], 'skill')}, {counts['visible']} visible to the model "
        f"(about {counts['prompt_tokens']:,} tokens a request); {plural(counts['agents'], 'agent')}.",
        verdict_line(result.findings, "Healthy, and the real Pi agrees." if loaded else "Healthy."),
    ]


def of_guards(result: public.GuardsResult) -> list[str]:
    from pstack_sync._services.guards.trials import TrialOutcome

    counts = result.counts
    table = [f"{'kind':<26}" + "".join(f"{outcome:>12}" for outcome in TrialOutcome)]
    table += [
        f"{kind:<26}" + "".join(f"{tally[outcome] or '-':>12}" for outcome in TrialOutcome)
        for kind, tally in result.kinds.items()
    ]
    total = (
        f"{plural(counts['mutants'], 'mutant')}: {counts['caught']:,} caught, {counts['missed']:,} missed. "
        f"{counts['harmless'] - counts['false_alarms']} of {counts['harmless']} harmless changes passed."
    )
    if counts["among_others"]:
        total += f" {counts['among_others']:,} shared a run; --singly runs each mutant alone."
    return [*table, total, verdict_line(result.findings, "The guards hold.")]


def of_explain(result: public.ExplainResult) -> list[str]:
    entry, line = result.file, result.line
    origin = (
        f"{entry.upstream} at {result.rev[:7]}" if entry.upstream else result.source or "kept in the output by hand"
    )
    lines, whose = [f"{entry.path}: {entry.file_class}", f"  from      {origin}"], "upstream"
    if result.source and in_base(result.source) and line and line.upstream_text is not None:
        whose = "the base"

    def quoted(text: str) -> list[str]:
        return [f"    | {part if len(part) < 4000 else excerpt(part, 0, len(part))}" for part in text.split("\n")[:40]]

    if line:
        lines += [f"  line {line.number}", *quoted(line.text)]
        if line.upstream_text is None:
            lines.append("  upstream has no such line")
        elif line.upstream_text == line.text and not result.deltas:
            lines.append(f"  is {whose}'s line {line.upstream_number}, unchanged")
        else:
            lines += [f"  {whose}'s line {line.upstream_number}", *quoted(line.upstream_text)]
        if line.by_hand:
            lines.append("  changed by hand, which no delta declares")
    for delta in result.deltas:
        declared = f"the base, at {delta['declared']}" if delta["owner"] == "base" else delta["declared"]
        lines += [f"  {delta['kind']:<9} {delta['id']} ({declared})", f"            {delta['reason']}"]
    return lines


def of_record(result: public.RecordResult) -> list[str]:
    if result.findings:
        return [refusal_line(result.findings)]
    if not result.recorded:
        return ["There is no hand edit to record."]
    verb = "Would record" if result.dry_run else "Recorded"
    return [
        *[f"{'would ' if result.dry_run else ''}{change.action} {change.path}" for change in result.changes],
        f"{verb} {plural(len(result.recorded), 'file')}, with {plural(len(result.deltas), 'new delta')}.",
    ]


def of_tidy(result: public.TidyResult) -> list[str]:
    if result.findings:
        return [refusal_line(result.findings)]
    if not result.changes:
        return [f"There is nothing to tidy in {plural(len(result.deltas), 'delta')}."]
    verb = "Would tidy" if result.dry_run else "Tidied"
    return [
        *[f"{'would ' if result.dry_run else ''}{change.action} {change.path}" for change in result.changes],
        f"{verb} {plural(len(result.before), 'delta')} into {len(result.deltas):,}. The output is the same.",
    ]


def of_init(result: public.InitResult, directory: Path) -> list[str]:
    elsewhere = "" if directory == Path() else f"-C {shlex.quote(str(directory))} "
    written = [f"wrote {name}" for name in result.written]
    if result.counts is None:
        step = "Correct the deltas, then run" if result.findings else "Next:"
        return [*written, f"Pinned to {result.rev[:7]}. {step} pstack-sync {elsewhere}sync-upstream"]
    return [
        *written,
        class_line(result.counts),
        f"Synced to {result.rev[:7]}. These commands list what still needs your decision:",
        *[f"  pstack-sync {elsewhere}{command}" for command in ("check-piisms", "doctor")],
        *(["To install the port:"] if result.install else []),
        *[f"  {command}" for command in result.install],
    ]


def of_base(result: public.AdoptResult) -> list[str]:
    mounts = [f"  mount {source or '.'} -> {target or '.'}" for source, target in result.mounts.items()]
    return [f"Base {result.rev} (confidence: {result.confidence}). {result.evidence}", *mounts]


def of_adopt(result: public.AdoptResult) -> list[str]:
    if result.findings:
        return [refusal_line(result.findings)]
    kinds = f"{plural(len(result.rules), 'rule')}, {plural(result.overrides, 'override')}"
    deltas, groups = f"{plural(len(result.deltas), 'delta')} ({kinds})", plural(len(result.groups), "group")
    return [
        class_line(result.counts),
        f"{'Would adopt' if result.dry_run else 'Adopted'} with {deltas}, and {groups} to review.",
        *(["Next: pstack-sync review"] if result.groups and not result.dry_run else []),
    ]


def of_demo(directory: Path | None) -> list[str]:
    kept = f"The port is in {directory / 'port'}, and its report in {directory / 'parity.html'}." if directory else ""
    return ["", f"That is the flow. {kept or 'To keep the files and the HTML report: pstack-sync demo DIR'}"]
