"""Real git repositories and real ports in temporary folders."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from pstack_sync import PortError
from pstack_sync._cli.app import run

PROJECT = Path(__file__).resolve().parents[1]
CORPUS = PROJECT.parent / "shared/corpus/cursor-plugins-text.bundle"
FULL_UPSTREAM = os.environ.get("PSTACK_SYNC_UPSTREAM")
# By the variable that names a clone of it: its name, its commit, and upstream's that it was taken from.
REAL_PORTS = {
    "PSTACK_CLAUDE": ("michael-denyer/pstack-claude", "ce6af67", "3fe2823"),
    "OMP_PSTACK": ("DefaceRoot/omp-pstack", "30598c7", "195d935"),
}
PROGRAM = [sys.executable, "-m", "pstack_sync"]
IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]

SAMPLE = {
    "kit/skills/brew/SKILL.md": "---\nname: brew\ndescription: Brew tea.\n---\n\n"
    "# Brew\n\nBoil the water.\nSteep for 3 minutes.\n\n"
    "## Serve\n\nPour it. Add milk last.\n",
    "kit/skills/rinse/SKILL.md": "---\nname: rinse\ndescription: Rinse the pot.\n---\n\nRinse with hot water.\n",
    "kit/skills/rinse/rinse.sh": ("#!/bin/sh\necho rinsed\n", "100755"),
    "elsewhere.txt": "Not vendored.\n",
}
BREW, RINSE, SCRIPT = "skills/brew/SKILL.md", "skills/rinse/SKILL.md", "skills/rinse/rinse.sh"


def git(folder, *arguments, stdin=None):
    done = subprocess.run(["git", *IDENTITY, "-C", folder, *arguments], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(errors="surrogateescape").strip()


def commit_all(folder, message="A change"):
    git(folder, "add", ".")
    git(folder, "commit", "-qm", message)


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def as_yaml(document, sort_keys=False):
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=sort_keys)


class Repository:
    """Commits are written with fast-import, so that no checkout or attribute can change a byte."""

    def __init__(self, path):
        self.path = path
        self.head = None
        path.mkdir(parents=True)
        git(path, "init", "-q", "--bare", "--template=", "-b", "main")

    def commit(self, files, message="A change"):
        """A value is the content, (content, mode), or None to delete."""
        stream = bytearray(b"commit refs/heads/main\nmark :1\ncommitter Test <test@example.invalid> 1700000000 +0000\n")
        stream += b"data %d\n%s\n" % (len(message.encode()), message.encode())
        stream += f"from {self.head}\n".encode() if self.head else b""
        for path, value in files.items():
            name = b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(path)) + b'"'
            content, mode = value if isinstance(value, tuple) else (value, "100644")
            if content is None:
                stream += b"D %s\n" % name
            elif mode == "160000":
                stream += b"M 160000 %s %s\n" % (content.encode(), name)
            else:
                stream += b"M %s inline %s\ndata %d\n%s\n" % (
                    mode.encode(),
                    name,
                    len(as_bytes(content)),
                    as_bytes(content),
                )
        self.head = git(self.path, "fast-import", "--quiet", "--force", stdin=stream + b"\nget-mark :1\n")
        return self.head


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def found(self):
        return [(finding["code"], finding["path"]) for finding in self.json["findings"]]

    @property
    def noticed(self):
        return [(notice["code"], notice["path"]) for notice in self.json["notices"]]


def cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    return Ran(status, out.getvalue(), err.getvalue())


def in_this_process(root, command):
    """The guards' real command, but here, where it is quick and a test can switch a check off."""
    answer = cli("-C", root, command, "--format", "json").json
    if "error" in answer:
        raise PortError(answer["error"])
    return answer["findings"]


def delta(kind, files=None, id=None, **keys):
    """`with_` and `from_` stand for the keys that Python reserves."""
    entry = {"id": id or f"a-{kind}", "kind": kind, "reason": "A test."} | ({"files": files} if files else {})
    return entry | {key.rstrip("_"): value for key, value in keys.items()}


def tree_of(folder, skip=(".pstack-sync", ".git")):
    """Every file's bytes and executable bit, or a link's target."""
    tree = {}
    for at, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in skip]
        for path in (Path(at, name) for name in (*names, *folders)):
            key = path.relative_to(folder).as_posix()
            if path.is_symlink():
                tree[key] = os.readlink(path)
            elif path.is_file():
                tree[key] = (path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return tree


class Port:
    def __init__(self, root, upstream=None, **settings):
        self.root, self.upstream = root, upstream
        root.mkdir(parents=True, exist_ok=True)
        self.settings = {"output": "out", "mount": {"kit/skills": "skills"}}
        if upstream:
            self.pin = {"url": str(upstream.path), "rev": upstream.head, "paths": ["kit"]}
            self.configure(**settings)

    def configure(self, **settings):
        self.pin |= {key: settings.pop(key) for key in ("url", "rev", "paths", "track") if key in settings}
        self.settings |= settings
        self.write("deltas/port.yaml", as_yaml({"format": 1, "upstream": self.pin, **self.settings}, sort_keys=True))

    def declare(self, *deltas, name="10-test", **sections):
        self.write(f"deltas/{name}.yaml", as_yaml({"deltas": list(deltas), **sections}))

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(as_bytes(content))

    def out(self, path=""):
        return self.root / self.settings["output"] / path

    def append(self, path, text="My own line.\n"):
        self.out(path).write_bytes(self.out(path).read_bytes() + text.encode())

    def edit(self, path, old, new):
        self.out(path).write_bytes(self.out(path).read_bytes().replace(old.encode(), new.encode()))

    def advance(self, files):
        """A new upstream commit, with the pin moved to it by hand."""
        self.configure(rev=self.upstream.commit(files))

    def deltas(self):
        """As they are declared now, in order."""
        topics = sorted(path for path in self.root.glob("deltas/*.y*ml") if path.stem != "port")
        return [entry for path in topics for entry in yaml.safe_load(path.read_bytes()).get("deltas") or ()]

    def tree(self):
        return tree_of(self.root)

    def text(self, *arguments):
        return cli("-C", self.root, *arguments)

    def run(self, *arguments):
        return self.text(*arguments, "--format", "json")

    def ok(self, *arguments):
        ran = self.run(*arguments)
        assert ran.status == 0, ran.err + ran.out
        return ran

    def sync(self, *arguments):
        """Sync, and see that the result verifies."""
        ran = self.ok("sync-upstream", *arguments)
        self.ok("verify-sync")
        return ran

    def refuses(self, status, *arguments):
        """The command fails so, and leaves every file as it was."""
        before = self.tree()
        ran = self.run(*arguments)
        assert ran.status == status, ran.err + ran.out
        assert self.tree() == before
        return ran


HOSTILE = '<script>document.title="planted"</script><img src=x> | [a](b) ``` *c*\n::error::planted\r\x1b[31m'


def hostile_port(port):
    """A failing port with `HOSTILE` in upstream's text, a path, a reason and an edit. Returns that path."""
    name = "skills/" + HOSTILE.replace("/", "")
    port.advance({f"kit/{name}": f"Old, not Cursor. {HOSTILE}\n", "kit/skills/b.md": f"Old {HOSTILE}\n"})
    ledger = {"id": "c", "feature": HOSTILE, "mechanism": HOSTILE, "status": "native", "evidence": HOSTILE}
    port.declare(
        delta("replace", "**", id="<b>x</b>", find="Old", with_=f"Never {HOSTILE}", reason=HOSTILE),
        delta("span", "kit/skills/b.md", from_="Never", to="*c*", with_="", reason=HOSTILE),
        capabilities=[ledger],
    )
    port.ok("sync-upstream")
    port.append(name, HOSTILE)
    return name


def paste_fixes(port, ran):
    """Do with an update's proposals what a maintainer who agrees with all of them would."""
    fixes = {
        (it["delta"], it["declared"], it["fix"]): None for it in ran.json["findings"] if it["code"] != "stale-baseline"
    }
    documents = {}
    for delta_id, declared, fix in fixes:
        path = port.root / (declared.partition(":")[0] if declared else "deltas/00-pasted.yaml")
        if path not in documents:
            documents[path] = yaml.load(path.read_text(), yaml.CSafeLoader) if path.exists() else {"deltas": []}
        ids = [entry["id"] for entry in documents[path]["deltas"]]
        at = slice(ids.index(delta_id), ids.index(delta_id) + 1) if delta_id else slice(len(ids), None)
        documents[path]["deltas"][at] = yaml.safe_load(fix) or []
    for path, document in documents.items():
        path.write_text(as_yaml(document))


def bash_blocks(page):
    return re.findall(r"```bash\n(.*?)```", (PROJECT / page).read_text(), re.S)


def documented_host():
    """The manual's example of a host file."""
    return re.search(r"```yaml\n(.*?)```", (PROJECT / "docs/hosts.md").read_text(), re.S)[1]
