"""`verify-guards`: plant every kind of fault in a copy of the port, and see whether the checker reports each."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.workspace.folder import open_port
from pstack_sync._services.guards.mutant import Expected
from pstack_sync._services.guards.planting import unguarded
from pstack_sync._services.guards.trials import Trial, TrialOutcome, read_clean, real_command, run_trials
from pstack_sync._values.findings import Code, Finding, Result


@dataclass(frozen=True, kw_only=True)
class GuardsResult(Result):
    counts: Mapping[str, int]
    kinds: Mapping[str, Counter[TrialOutcome]]

    def _fields(self) -> dict[str, object]:
        return {"counts": self.counts, "kinds": self.kinds}


def verify_guards(start: Path, only: str | None, progress: Callable[[str], None], singly: bool) -> GuardsResult:
    folder = open_port(start)
    port = read_clean(folder)
    trials = run_trials(port, real_command, progress, only, singly)
    kinds: dict[str, Counter[TrialOutcome]] = {}
    for trial in trials:
        kinds.setdefault(trial.kind, Counter())[trial.outcome] += 1
    return GuardsResult(
        findings=tuple(_miss(trial) for trial in trials if trial.why),
        notices=(*folder.notices(), *unguarded(port), *_not_scored(trials, kinds)),
        root=folder.root,
        counts=_counts(trials),
        kinds=kinds,
    )


def _miss(trial: Trial) -> Finding:
    message = f"{trial.name}: {trial.why} Reproduce it: pstack-sync verify-guards --only {shlex.quote(trial.name)}"
    first = trial.expected[0] if trial.expected else Expected(Code.GUARD_MISSED)
    return Finding(Code.GUARD_MISSED, first.path, message, delta=first.delta)


def _counts(trials: Sequence[Trial]) -> dict[str, int]:
    total = Counter(trial.outcome for trial in trials)
    return {
        "mutants": total[TrialOutcome.CAUGHT] + total[TrialOutcome.MISSED],
        "caught": total[TrialOutcome.CAUGHT],
        "missed": total[TrialOutcome.MISSED],
        "equivalent": total[TrialOutcome.EQUIVALENT],
        "harmless": total[TrialOutcome.PASSED] + total[TrialOutcome.FALSE_ALARM],
        "false_alarms": total[TrialOutcome.FALSE_ALARM],
        "not_tried": total[TrialOutcome.NOT_TRIED],
        "on_real_files": total.total() - total[TrialOutcome.EQUIVALENT] - total[TrialOutcome.NOT_TRIED],
        "among_others": sum(not trial.alone for trial in trials),
    }


def _not_scored(trials: Sequence[Trial], kinds: Mapping[str, Counter[TrialOutcome]]) -> Iterator[Finding]:
    for kind, tally in kinds.items():
        if amount := tally[TrialOutcome.NOT_TRIED]:
            yield Finding(Code.UNCHECKED, None, f"{kind}: {amount:,} not tried, since this disk cannot show it.")
    for trial in trials:
        if trial.outcome is TrialOutcome.EQUIVALENT:
            yield Finding(Code.EQUIVALENT, None, f"{trial.name} changes neither the render nor the lock.")
