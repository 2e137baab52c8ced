"""Ports in memory, for the quick tests that mutation testing runs once for each mutant."""

import base64
import hashlib
import json

from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._core.plan import Options, plan
from pstack_sync._core.proof import Snapshot, list_commit
from pstack_sync._core.render import render
from pstack_sync._services.verify import verify
from pstack_sync._values.files import File, Mode, Overlay
from pstack_sync._values.memo import Memo
from tests.world import as_bytes

A = "kit/a.md"


def as_file(content):
    return content if isinstance(content, File) else File(as_bytes(content))


def link(target):
    return File(target.encode(), Mode.LINK)


def script(text):
    return File(text.encode(), Mode.EXECUTABLE)


def store(objects, kind, data):
    oid = hashlib.sha1(b"%s %d\0%s" % (kind.encode(), len(data), data)).hexdigest()
    objects[oid] = data
    return oid


def store_tree(objects, files):
    data = b""
    for name in sorted({path.partition("/")[0] for path in files}):
        if name in files:
            mode, oid = files[name].mode, store({}, "blob", files[name].data)
        else:
            inside = {path.partition("/")[2]: file for path, file in files.items() if path.startswith(f"{name}/")}
            mode, oid = "40000", store_tree(objects, inside)
        data += f"{mode} {name}\0".encode() + bytes.fromhex(oid)
    return store(objects, "tree", data)


def commit_of(files):
    objects = {}
    return store(objects, "commit", f"tree {store_tree(objects, files)}\n\nA commit\n".encode()), objects


def proof_of(objects):
    encoded = {oid: base64.b64encode(objects[oid]).decode() for oid in sorted(objects)}
    return json.dumps({"format": 1, "objects": encoded}, indent=1).encode() + b"\n"


class Memory:
    """`kit` is mounted at the top of `out`. Each delta stands on a line of its own, from line 2."""

    def __init__(self, upstream, *deltas, sources=None, **settings):
        self.upstream = {path: as_file(content) for path, content in upstream.items()}
        self.rev, self.objects = commit_of(self.upstream)
        self.files = {f"deltas/{path}": as_file(content) for path, content in (sources or {}).items()}
        pin = {"url": "https://me:secret@host.invalid/kit", "rev": self.rev, "paths": settings.pop("paths", ["kit"])}
        self["deltas/port.yaml"] = json.dumps(
            {"format": 1, "upstream": pin, "output": "out", "mount": {"kit": "."}} | settings
        )
        self.declare(*deltas)

    def __setitem__(self, path, content):
        self.files[path] = content if content is None else as_file(content)

    def __getitem__(self, path):
        return self.files[path].data.decode()

    def declare(self, *deltas, name="a"):
        self[f"deltas/{name}.yaml"] = "deltas:\n" + "".join(
            f"- {json.dumps(it, ensure_ascii=False)}\n" for it in deltas
        )

    @property
    def reader(self):
        return Overlay(None, self.files)

    def spec(self):
        return load_spec(self.reader, Memo())

    def snapshot(self):
        listing = list_commit(self.rev, self.spec().upstream.paths, self.objects)
        return Snapshot(listing, {path: self.upstream[path] for path in listing.files})

    def render(self, memo=None):
        return render(self.spec(), self.snapshot(), memo or Memo())

    def planned(self):
        return plan(self.reader, self.spec(), self.snapshot(), Options(), Memo(), {})

    def synced(self):
        planned = self.planned()
        assert planned.findings == ()
        self.files |= {change.path: change.new for change in planned.changes}
        return self

    def verify(self, memo=None):
        return verify(self.reader, memo or Memo())


def said(findings):
    return [(finding.code, finding.path, finding.message) for finding in findings]


def applied(content, *deltas, **keys):
    """What the deltas make of one file, which they must fit."""
    rendered = Memory({A: content}, *deltas, **keys).render()
    assert rendered.findings == ()
    return rendered.files["a.md"].file.data.decode()


def misfit(content, *deltas):
    """The one finding, from the end of the delta's place on."""
    (finding,) = Memory({A: content}, *deltas).render().findings
    return finding.code, finding.message.partition(": ")[2]


def error_of(action):
    try:
        action()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    raise AssertionError("nothing was raised")


def refusal(*deltas, content="Text.\n", **keys):
    return error_of(Memory({A: content}, *deltas, **keys).render).removeprefix("ConfigError: deltas/a.yaml:2: ")
