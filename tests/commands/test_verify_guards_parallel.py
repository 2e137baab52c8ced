"""The guards' worker processes: results, faults, and what a killed run leaves behind."""

import os
import signal
import subprocess
import sys

import pytest

from pstack_sync._services.guards.parallel import parallel_map
from pstack_sync._values.errors import ConfigError, PortError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")

ENDLESS = """
import itertools, os
from pstack_sync._services.guards.parallel import parallel_map
os.sched_getaffinity = lambda _: {0, 1}
for number, _ in parallel_map(abs, itertools.count()):
    if number == 20:
        print("started", flush=True)
"""


@pytest.fixture
def cores(request, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(getattr(request, "param", 2))))


@pytest.mark.parametrize(("cores", "here"), [(1, True), (3, False)], indirect=["cores"])
def test_every_item_gets_its_own_result_in_order(cores, here):
    parent = os.getpid()
    results = list(parallel_map(lambda number: (number * 2, os.getpid() == parent), range(50)))
    assert results == [(number, (number + number, here)) for number in range(50)]


def test_a_workers_error_reaches_the_caller(cores):
    def refuse(number):
        raise ConfigError(f"{number} is wrong.")

    with pytest.raises(ConfigError, match="7 is wrong"):
        list(parallel_map(refuse, [7]))


def test_a_killed_worker_is_an_error_and_no_pass(cores):
    parent = os.getpid()
    with pytest.raises(PortError, match="worker process was killed"):
        list(parallel_map(lambda _: os.getpid() != parent and os.kill(os.getpid(), signal.SIGKILL), range(50)))


def test_workers_end_with_a_killed_run():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert run.stdout.readline() == b"started\n"
        run.kill()
        # The workers hold the pipe too, so it closes only when the last of them is gone.
        assert run.communicate(timeout=60)[0] == b""
