"""Puts a second core to work on a sentence that comes alone, as in a chat.

onnxruntime fixes a session's threads, and a session that shares its work would slow a file's batches. So it
takes a second copy of the network, which is opened in the background once lone sentences keep coming.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakSet

LONE_THREADS = 2
_JOBS_BEFORE_OPENING = 2  # a command that translates one sentence would only pay for the copy

Network = TypeVar("Network")


class Networks(Generic[Network]):
    """Chooses between two networks that give the same results."""

    def __init__(self, usual: Network, open_lone: Callable[[], Network] | None) -> None:
        self._usual, self._open_lone = usual, open_lone
        self._lone: Future[Network] | None = None
        self._running = self._lone_jobs = 0
        self._lock = threading.Lock()
        _all_networks.add(self)

    def close_lone(self) -> None:
        with self._lock:
            self._lone, self._lone_jobs = None, 0

    @contextmanager
    def lend(self, sentences: int) -> Iterator[Network]:
        """The network for one job. If the second cannot be opened, the usual one goes on serving."""
        with self._lock:
            self._running += 1
            is_lone, lone = sentences == self._running == 1, self._lone
        try:
            yield lone.result() if is_lone and lone and lone.done() and not lone.exception() else self._usual
        finally:
            with self._lock:
                self._running -= 1
                self._lone_jobs += is_lone
                if self._open_lone and not self._lone and self._lone_jobs >= _JOBS_BEFORE_OPENING:
                    opener = ThreadPoolExecutor(1, thread_name_prefix="nmt-open")
                    self._lone = opener.submit(self._open_lone)
                    opener.shutdown(wait=False)


_all_networks = WeakSet[Networks[Any]]()


def _close_before_fork() -> None:
    """A child inherits no threads, and would wait for ever for a session's helper to end."""
    for networks in list(_all_networks):
        networks.close_lone()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_before_fork)
