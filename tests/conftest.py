import gc
import json
import os
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.world import CORPUS, FULL_UPSTREAM, PROJECT, SAMPLE, Port, Ran, Repository, cli, git

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """As the program does for itself. By default Python looks for cycles among all that is loaded, again and again."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True, scope="session")
def sealed(tmp_path_factory):
    """No test sees the user's git settings or cache, and git can reach nothing but files unless a test says so."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "PSTACK_SYNC_"))]:
            patch.delenv(name)
        quick = tmp_path_factory.mktemp("git") / "config"
        quick.write_text("[core]\nfsync = none\n[pack]\nthreads = 1\n")
        patch.setenv("GIT_CONFIG_GLOBAL", str(quick))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_ALLOW_PROTOCOL", "file")
        patch.setenv("PSTACK_SYNC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PSTACK_SYNC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def upstream(tmp_path):
    repository = Repository(tmp_path / "upstream")
    repository.commit(SAMPLE)
    return repository


@pytest.fixture
def port(tmp_path, upstream):
    """Declared, and not yet synced."""
    return Port(tmp_path / "my port", upstream)


@pytest.fixture
def synced(port):
    port.sync()
    return port


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """A folder that is built by the first worker to ask, or by an earlier session of nox. Do not change it."""
    base = tmp_path_factory.getbasetemp()
    shelf = Path(os.environ.get("TEST_BUILDS") or (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base))

    def built(name, build):
        with FileLock(shelf / f"{name}.lock"):
            if not (shelf / f"{name}.done").exists():
                shutil.rmtree(shelf / name, ignore_errors=True)
                (shelf / name).mkdir()
                build(shelf / name)
                (shelf / f"{name}.done").touch()
        return shelf / name

    return built


@pytest.fixture(scope="session")
def corpus(built_once):
    if not CORPUS.exists():
        pytest.skip("the corpus of upstream's text is not at ../shared/corpus/")
    return built_once("corpus", lambda folder: git(folder, "clone", "-q", CORPUS, "."))


@pytest.fixture(scope="session")
def demo(built_once):
    """The folder that `pstack-sync demo` filled, and the run. The user has a mirror, and a cache beside that folder."""

    def build(folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PSTACK_SYNC_UPSTREAM", str(folder / "nowhere"))
            patch.setenv("PSTACK_SYNC_CACHE", str(folder / "cache"))
            (folder / "ran.json").write_text(json.dumps(asdict(cli("demo", folder / "sample"))))

    folder = built_once("demo", build)
    return folder / "sample", Ran(**json.loads((folder / "ran.json").read_text()))


@pytest.fixture(scope="session")
def full_port(built_once):
    """This repository's port as a fresh clone has it, synced from the real upstream."""
    if not FULL_UPSTREAM:
        pytest.skip("set PSTACK_SYNC_UPSTREAM to a clone of cursor/plugins")

    def build(root):
        for folder in ("deltas", "baselines", "tests"):
            shutil.copytree(PROJECT / folder, root / folder)
        Port(root).sync("--locked", "--upstream", FULL_UPSTREAM)

    port = Port(built_once("full-port", build))
    port.settings["output"] = "vendor/pi-pstack"
    return port
