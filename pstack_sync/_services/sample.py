"""The demo's sample: a small upstream with a history, and what a maintainer does to its port."""

from pathlib import Path

import yaml

from pstack_sync._adapters.declarations.document import DATA
from pstack_sync._adapters.git.process import run_git
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.transaction import write_files
from pstack_sync._values.files import File, Mode

SKILL = "skills/release/SKILL.md"
_OUTPUT = "vendor/port"
_WHO = "Sample <sample@example.invalid>"
_SAMPLE = DATA / "sample"


def build_upstream(repository: Path) -> None:
    """Build a real bare repository, with the same commit ids on every machine."""

    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    stream, texts = "", dict[str, str]()
    for number, commit in enumerate(yaml.load((_SAMPLE / "upstream.yaml").read_bytes(), yaml.CSafeLoader), 1):
        stream += f"commit refs/heads/main\nmark :{number}\ncommitter {_WHO} {number} +0000\n"
        stream += data(commit["subject"])
        texts |= commit.get("write", {})
        for path, text in texts.items():
            for old, new in commit.get("replace", {}).items():
                texts[path] = text = text.replace(old, new)
            stream += f"M {Mode.EXECUTABLE if text.startswith('#!') else Mode.FILE} inline {path}\n{data(text)}"
        stream += f"reset refs/tags/v{number}\nfrom :{number}\n"
    repository.mkdir(parents=True)
    run_git(repository, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", ".")
    run_git(repository, "--git-dir=.", "fast-import", "--quiet", stdin=stream.encode())


def add_deltas(port: Path) -> None:
    write_files(Folder(port), {"deltas/20-pi.yaml": File((_SAMPLE / "deltas.yaml").read_bytes())})


def commit_port(port: Path) -> None:
    """Commit the port to a new repository. The commit is written as an object, and so needs no name, key or clock."""
    run_git(port, "init", "--quiet", "--template=", "--initial-branch=main", ".")
    run_git(port, "-c", "core.safecrlf=false", "add", "--all")
    tree = run_git(port, "write-tree").decode().strip()
    text = f"tree {tree}\nauthor {_WHO} 1 +0000\ncommitter {_WHO} 1 +0000\n\nPort the sample\n"
    made = run_git(port, "hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode())
    run_git(port, "update-ref", "HEAD", made.decode().strip())


def edit(port: Path, old: str, new: str) -> None:
    path = f"{_OUTPUT}/{SKILL}"
    write_files(Folder(port), {path: File((port / path).read_bytes().replace(old.encode(), new.encode()))})


def copy_by_hand(port: Path, copy: Path) -> None:
    """Copy the output alone, and lose the executable bits on the way."""
    output = Folder(port / _OUTPUT)
    files = {path: file for path in output.walk("", lambda _: False) if (file := output.read(path))}
    write_files(Folder(copy), {path: File(file.data) for path, file in files.items()})
