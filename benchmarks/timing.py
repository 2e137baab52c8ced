"""Whole processes, timed in turns so that a slow moment of the machine hits all of them alike."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("pstack-sync"))


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    folder: Path
    prepare: Callable[[], object] = lambda: None
    status: int = 0


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def removing(*folders: Path) -> Callable[[], object]:
    """A job's preparation for a cold run."""
    return lambda: [shutil.rmtree(folder, ignore_errors=True) for folder in folders]


def once(job: Job) -> Cost:
    job.prepare()
    started = time.perf_counter()
    process = subprocess.Popen(job.command, cwd=job.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != job.status:
        raise SystemExit(f"{' '.join(job.command)} exited with {process.returncode} in {job.folder}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def medians(jobs: Mapping[str, Job], rounds: int) -> dict[str, Cost]:
    """Median time and highest peak memory."""
    costs = [{name: once(job) for name, job in jobs.items()} for _ in range(rounds)]
    return {
        name: Cost(statistics.median(run[name].seconds for run in costs), max(run[name].megabytes for run in costs))
        for name in jobs
    }


def judged(label: str, value: float, limit: float, unit: str) -> bool:
    print(
        f"  {label:<52} {value:8.2f} {unit:<3} limit {limit:<7.4g} {'ok' if value <= limit else 'MISSED'}", flush=True
    )
    return value <= limit
