"""One function mapped over many items, on several cores."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from threading import Thread
from typing import Any, TypeVar

from pstack_sync._values.errors import PortError

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 8
_AHEAD = 4  # items in flight for each worker; one may hold a large file
_work: Callable[[Any], Any]


def parallel_map(work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Yield each item with its result, in order. Take the first result before starting any thread.

    The workers are forked, which is safe only on Linux. A spawned Python would import from the working folder, and that
    folder may hold upstream's files.
    """
    workers = min(len(os.sched_getaffinity(0)), _MOST_WORKERS) if sys.platform == "linux" else 1
    if workers == 1:
        yield from ((item, work(item)) for item in items)
        return
    pending: deque[tuple[T, Future[R]]] = deque()
    try:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _become_worker, (work,)) as pool:
            for item in items:
                pending.append((item, pool.submit(_call, item)))
                if len(pending) > _AHEAD * workers:
                    oldest, future = pending.popleft()
                    yield oldest, future.result()
            yield from ((item, future.result()) for item, future in pending)
    except BrokenExecutor:
        raise PortError("A worker process was killed, perhaps for lack of memory. Run it again.") from None


def _become_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the parent does, or the worker of a killed run would wait for ever."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _call(item: object) -> Any:
    return _work(item)
