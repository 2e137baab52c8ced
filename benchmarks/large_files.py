"""Every command on one very large file, and on one very long line, with 10,000 edits."""

import random
import shutil
from pathlib import Path

from benchmarks.scale import WORDS
from benchmarks.timing import PROGRAM, Job, judged, once
from tests.world import Port, Repository, delta

EDITS = 10_000
PATH = "skills/big/SKILL.md"


def run(scratch: Path) -> list[bool]:
    return [
        *_one(scratch / "file", "One 10 MB file", 10**7, "\n"),
        *_one(scratch / "line", "One 1 MB line", 10**6, " "),
    ]


def _one(folder: Path, label: str, size: int, separator: str) -> list[bool]:
    chance = random.Random(1)
    parts = [f"{' '.join(chance.choices(WORDS, k=size // EDITS // 8 - 2))} mark{it} AskQuestion" for it in range(EDITS)]
    text = "---\nname: big\ndescription: Big.\n---\n" + separator.join(parts) + "\n"
    upstream = Repository(folder / "upstream")
    upstream.commit({f"kit/{PATH}": text})
    port = Port(folder / "port", upstream)
    port.declare(delta("replace", "**/*.md", find="AskQuestion", with_="a question", count=EDITS))
    next_commit = upstream.commit({f"kit/{PATH}": text.replace(" mark", " note")})
    questioned = upstream.commit({f"kit/{PATH}": text.replace("AskQuestion", "TodoWrite")})
    longer = separator.join(part.replace(" ", " new ", 1) for part in parts)
    later = upstream.commit({f"kit/{PATH}": text.replace(separator.join(parts), longer).replace(" mark", " note")})

    def ours(*arguments: str, status: int = 0, prepare=lambda: None, at: Path = port.root) -> Job:
        return Job([PROGRAM, *arguments], at, prepare, status)

    def edit() -> None:
        port.edit(PATH, " note", " mine")

    def copy() -> None:
        shutil.copytree(port.out(), folder / "copy")

    jobs = {
        "sync-upstream": ours("sync-upstream"),
        "verify-sync": ours("verify-sync"),
        "check-piisms": ours("check-piisms"),
        "check-piisms, 10,000 findings": ours("check-piisms", "vendor/upstream", status=1),
        "doctor": ours("doctor"),
        "explain": ours("explain", f"{PATH}:5"),
        "parity-report, HTML": ours("parity-report", "--output", "../report.html"),
        "verify-guards": ours("verify-guards"),
        "update, 10,000 questions": ours("update", questioned, status=1),
        "update": ours("update", next_commit),
        "verify-sync, edited": ours("verify-sync", status=1, prepare=edit),
        "record": ours("record", "--reason", "Mine."),
        "adopt": ours(
            "adopt",
            "--upstream",
            str(upstream.path),
            "--rev",
            next_commit,
            "--mount",
            "kit/skills=skills",
            prepare=copy,
            at=folder / "copy",
        ),
        "tidy": ours("tidy"),
        "update --merge, to a conflict": ours("update", later, "--merge", status=1),
    }
    print(f"{label}, {EDITS:,} edits")
    return [judged(name, once(job).seconds, 60, "s") for name, job in jobs.items()]
