import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.world import CORPUS, FULL_UPSTREAM, PROJECT, SAMPLE, Port, Repository, git

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def sealed(tmp_path_factory):
    """No test sees the user's git settings or cache, and git can reach nothing but files unless a test says so."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "PSTACK_SYNC_"))]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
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
def corpus(tmp_path_factory):
    if not CORPUS.exists():
        pytest.skip("the corpus of upstream's text is not at ../shared/corpus/")
    folder = tmp_path_factory.mktemp("corpus")
    git(folder, "clone", "-q", CORPUS, ".")
    return folder


@pytest.fixture(scope="session")
def full_port(tmp_path_factory):
    """This repository's port as a fresh clone has it, synced from the real upstream. Do not change it."""
    if not FULL_UPSTREAM:
        pytest.skip("set PSTACK_SYNC_UPSTREAM to a clone of cursor/plugins")
    port = Port(tmp_path_factory.mktemp("full"))
    port.settings["output"] = "vendor/pi-pstack"
    for folder in ("deltas", "baselines", "tests"):
        shutil.copytree(PROJECT / folder, port.root / folder)
    port.sync("--locked", "--upstream", FULL_UPSTREAM)
    return port
