"""How the time of `verify-guards` grows with the port."""

import random
from pathlib import Path

from benchmarks.scale import WORDS
from benchmarks.timing import PROGRAM, Job, judged, medians, once
from tests.world import Port, Repository, delta


def generate(folder: Path, files: int) -> Path:
    """Shaped like this repository's port: two files a folder, two deltas to three files, and one in seven a rule."""
    chance, upstream = random.Random(1), Repository(folder / "upstream")
    names = [f"kit/skills/s{number // 2}/f{number}.md" for number in range(files)]
    prose = ["\n\n".join(" ".join(chance.choices(WORDS, k=60)) for _ in range(8)) for _ in names]
    upstream.commit({name: f"Use token-{number}. {prose[number]}\n" for number, name in enumerate(names)})
    declared = [
        delta("replace", names[it] if it % 7 else "**/*.md", f"d{it}", find=f"token-{it}.", with_="another.")
        for it in range(files * 2 // 3)
    ]
    Port(folder / "port", upstream).declare(*declared)
    once(Job([PROGRAM, "sync-upstream"], folder / "port"))
    return folder / "port"


def run(scratch: Path) -> list[bool]:
    ports = {f"{files} files": generate(scratch / str(files), files) for files in (200, 400)}
    costs = medians({name: Job([PROGRAM, "verify-guards"], port) for name, port in ports.items()}, 3)
    print("verify-guards: " + ", ".join(f"{name} {cost.seconds:.1f} s" for name, cost in costs.items()))
    small, large = costs.values()
    return [judged("time for twice the port", large.seconds / small.seconds, 2.3, "x")]
