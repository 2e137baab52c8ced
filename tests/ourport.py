"""This repository's deltas, rendered on the corpus. The corpus lacks the scripts, so no sync would accept it."""

import re
import shutil

import yaml

from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.render import render
from pstack_sync._values.memo import Memo
from tests.world import PROJECT, as_yaml, cli, git


def our_spec():
    return load_spec(Folder(PROJECT), Memo())


def corpus_snapshot(corpus):
    spec = our_spec()
    return spec, Upstream(str(corpus), PROJECT).snapshot(git(corpus, "rev-parse", "HEAD"), spec.upstream.paths)


def render_corpus(corpus, change=None):
    spec, snapshot = corpus_snapshot(corpus)
    if change:
        snapshot = snapshot._replace(files={path: change(file) for path, file in snapshot.files.items()})
    return render(spec, snapshot, Memo())


def corpus_port(root, corpus):
    """A port that syncs from the corpus: our deltas, without those for the files that the corpus lacks."""
    for folder in ("deltas", "tests/pi"):
        shutil.copytree(PROJECT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    rendered, settings = render_corpus(corpus), root / "deltas/port.yaml"
    settings.write_text(re.sub(r"rev: \w+", f"rev: {git(corpus, 'rev-parse', 'HEAD')}", settings.read_text()))
    unfit = {finding.delta for finding in rendered.findings}
    for topic in root.glob("deltas/[0-9]*.yaml"):
        document = yaml.load(topic.read_text(), yaml.CSafeLoader)
        document["deltas"] = [entry for entry in document.get("deltas", []) if entry["id"] not in unfit]
        document["allow"] = [entry for entry in document.get("allow", []) if "scripts/" not in str(entry["files"])]
        topic.write_text(as_yaml(document))
    assert cli("-C", root, "sync-upstream", "--upstream", corpus).status == 0
