"""Three versions of a text, what git makes of them, and conflicts resolved as in an editor."""

import re
import subprocess
import tempfile
from pathlib import Path

from hypothesis import strategies as st

CONFLICT = re.compile(r"(?ms)^<{7} [^\n]*\n(.*?)^={7}\r?\n(.*?)^>{7} [^\n]*\n")
COMMON = ["the", "tea", "pot", "hot", "and"]
OURS, THEIRS, BOTH = r"\1", r"\2", r"\1\2"


def git_merge_file(base, ours, theirs):
    """Its exit status is the number of conflicts."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("base", base), ("ours", ours), ("theirs", theirs)):
            Path(folder, name).write_bytes(text.encode())
        done = subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder, capture_output=True)
    assert 0 <= done.returncode < 128, done.stderr
    return done


def git_merge(base, ours, theirs):
    """None if it conflicts."""
    done = git_merge_file(base, ours, theirs)
    return None if done.returncode else done.stdout.decode()


def resolve(path, side):
    path.write_bytes(CONFLICT.sub(side, path.read_bytes().decode()).encode())


@st.composite
def repetitive(draw):
    """Base, ours and theirs, of so few different lines that a diff has many choices."""
    line = st.sampled_from(["\n", "\n", "tea\n", "pot\n", "- the tea\n", "the hot pot\n", "# Brew\n", "  }\n"])
    base = draw(st.lists(line, min_size=1, max_size=25))

    def version():
        lines = list(base)
        for _ in range(draw(st.integers(1, 3))):
            at = draw(st.integers(0, len(lines)))
            lines[at : at + draw(st.integers(0, 2))] = draw(st.lists(line, max_size=2))
        return lines

    return tuple(
        "".join(lines)[: -1 if draw(st.integers(0, 9)) == 9 else None] for lines in (base, version(), version())
    )


@st.composite
def prose(draw):
    """Base, ours and theirs. Each sentence starts with its own name, and each side writes words that only it has."""
    words = st.lists(st.sampled_from(COMMON), min_size=1, max_size=3)
    ends = st.sampled_from([" ", "\n", "\n", "\n\n"])
    base = [
        ([f"S{n}", *draw(words), f"a{n}", f"b{n}", *draw(words), f"c{n}"], draw(ends))
        for n in range(draw(st.integers(2, 8)))
    ]

    def version(mark, moves):
        sentences = [(list(words), end) for words, end in base]
        for n in range(draw(st.integers(1, 3))):
            at = draw(st.integers(0, len(sentences) - 1))
            words, how = sentences[at][0], draw(st.sampled_from(["word"] * 4 + ["add", "cut"] + ["move"] * moves))
            if how == "word":
                place = draw(st.integers(1, len(words)))
                words[place : place + draw(st.integers(0, 1))] = [f"{mark}{n}"] * draw(st.sampled_from([1, 1, 0]))
            elif how == "add":
                sentences.insert(
                    at + draw(st.integers(0, 1)), ([f"New{mark}{n}", f"{mark}{n}", f"{mark}{n}x"], draw(ends))
                )
            elif len(sentences) > 1:
                taken = sentences.pop(at)
                sentences[draw(st.integers(0, len(sentences))) : 0] = [taken] * (how == "move")
        return sentences

    sides = (base, version("our", False), version("their", True))
    return tuple("".join(f"{' '.join(words)}.{end}" for words, end in side).rstrip() + "\n" for side in sides)
