"""How time and memory grow on generated ports."""

import multiprocessing
import os
import random
import shutil
from pathlib import Path

from benchmarks.timing import PROGRAM, Cost, Job, judged, medians, removing
from tests.world import Port, Repository, delta

FILE_BYTES = 4000
WORDS = [f"word{number}" for number in range(3000)]


def generate(folder: Path, files: int, deltas: int) -> None:
    """Every delta has a wildcard over all files, which is the costly kind. Every file has a hit."""
    chance = random.Random(1)
    upstream = Repository(folder / "upstream")
    texts = {}
    for number in range(files):
        prose = "\n\n".join(" ".join(chance.choices(WORDS, k=60)) for _ in range(8))
        texts[f"kit/skills/s{number // 10}/f{number}.md"] = f"Use token-{number % deltas}. {prose}"[:FILE_BYTES]
    upstream.commit(texts)
    declared = [delta("replace", "**/*.md", f"d{it}", find=f"token-{it}.", with_="another.") for it in range(deltas)]
    Port(folder / "port", upstream).declare(*declared)


def measure(folder: Path, files: int, deltas: int) -> dict[str, Cost]:
    # In a process of its own: a child's peak memory counts that of the parent it was forked from.
    builder = multiprocessing.Process(target=generate, args=(folder, files, deltas))
    builder.start()
    builder.join()
    port = folder / "port"
    cold = removing(port / "vendor", port / "out", port / ".pstack-sync", Path(os.environ["PSTACK_SYNC_CACHE"]))
    jobs = {
        "sync": Job([PROGRAM, "sync-upstream"], port, cold),
        "verify": Job([PROGRAM, "verify-sync"], port),
        "check": Job([PROGRAM, "check-piisms"], port),
        "report": Job([PROGRAM, "parity-report", "--output", "../report.html"], port),
    }
    costs = medians(jobs, 3)
    print(
        f"{files:,} files, {deltas:,} deltas: " + ", ".join(f"{name} {it.seconds:.1f} s" for name, it in costs.items())
    )
    shutil.rmtree(folder)
    return costs


def run(scratch: Path) -> list[bool]:
    met, base, grown = [], measure(scratch / "base", 2_000, 100), {}
    for what, files, deltas in (("files", 20_000, 100), ("deltas", 2_000, 1_000)):
        grown[what] = measure(scratch / what, files, deltas)
        for name, cost in grown[what].items():
            met.append(judged(f"{name}: time for 10 x the {what}", cost.seconds / base[name].seconds, 12, "x"))
            met.append(within_memory(name, cost, files))
    for name, cost in measure(scratch / "both", 20_000, 1_000).items():
        met.append(judged(f"{name}: time for 10 x the deltas", cost.seconds / grown["files"][name].seconds, 3, "x"))
        met.append(within_memory(name, cost, 20_000))
    return met


def within_memory(name: str, cost: Cost, files: int) -> bool:
    return judged(f"{name}: peak memory", cost.megabytes, 100 + 4 * files * FILE_BYTES / 2**20, "MB")
