"""Groups sentences of like length into batches, and runs one batch on each core."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Generic, Protocol, TypeVar

from nmt_runtime.engine.ancestry import padded

# Each step reads all the weights, so fuller batches are faster. These two bound a worker's memory.
MAX_BATCH_TOKENS = 4000  # for greedy search
MAX_BATCH_ROWS = 256
_LAST_TOKENS = 2 * MAX_BATCH_TOKENS  # of each worker, in which a long job's loose ends are tied up
_SHORTEST_TASKS = 128
_NARROW_SHARE = 0.1  # so many more may ride in a full batch, if they use only one of their lanes


class Batchable(Protocol):
    @property
    def tokens(self) -> int: ...

    @property
    def lanes(self) -> int: ...

    @property
    def is_narrow(self) -> bool: ...

    @property
    def kind(self) -> Hashable:
        """Only tasks of one kind can share a batch."""


Task = TypeVar("Task", bound=Batchable)
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batch_size(longest: int, usual: int, lanes: int) -> int:
    """The most sentences that a batch may hold.

    Half of its state is the sources', padded to the longest. The rest grows only until the usual one ends.
    """
    budget = MAX_BATCH_TOKENS * 3 // (2 + lanes)  # a wider beam holds more state for each token
    return max(1, min(2 * budget // (padded(longest) + padded(usual)), MAX_BATCH_ROWS // lanes))


class Backlog(Generic[Task]):
    """Hands out tasks from the longest down, so that the workers run out of work together.

    A long job does its very shortest before those.
    """

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._waiting: dict[Hashable, deque[Task]] = {}
        self._misfits: list[Task] = []  # retries that would pad a whole batch to their own length
        self._unfinished_tokens = 0  # without the misfits
        self._end_is_far = False
        self._lock = threading.Lock()

    def add(self, tasks: Iterable[Task]) -> None:
        """They go before those that are waiting: a retry is about as long as the batch that comes next."""
        with self._lock:
            was_empty, fitting = not self._waiting, list[Task]()
            for task in tasks:
                (self._misfits if self._end_is_far and not self._fits(task) else fitting).append(task)
            self._put_first(fitting)
            if was_empty and self._unfinished_tokens > self._workers * _LAST_TOKENS:
                self._end_is_far = True
                # The shortest lead to the longest chains of retries, which can then ride in later batches.
                for waiting in self._waiting.values():
                    waiting.rotate(min(_SHORTEST_TASKS, len(waiting)))

    def take(self) -> list[Task]:
        """The next batch, which is empty if nothing is waiting."""
        with self._lock:
            waiting, batch = next(filter(None, self._waiting.values()), None), list[Task]()
            longest = tokens = narrow = 0
            share = self._unfinished_tokens / self._workers  # a small job still gives each worker something
            while waiting and tokens < share:
                longest, tokens = max(longest, waiting[0].tokens), tokens + waiting[0].tokens
                size = batch_size(longest, -(-tokens // (len(batch) + 1)), waiting[0].lanes)
                if len(batch) >= size + min(narrow, int(size * _NARROW_SHARE)):
                    break
                narrow += waiting[0].is_narrow
                batch.append(waiting.popleft())
            return batch

    def finish(self, batch: Sequence[Task]) -> None:
        with self._lock:
            self._unfinished_tokens -= sum(task.tokens for task in batch)
            if self._end_is_far and self._unfinished_tokens <= self._workers * _LAST_TOKENS:
                self._end_is_far = False
                self._put_first(self._misfits)

    def _fits(self, task: Task) -> bool:
        following = islice(self._waiting.get(task.kind, ()), MAX_BATCH_ROWS)
        return any(task.tokens <= padded(each.tokens) for each in following)

    def _put_first(self, tasks: Sequence[Task]) -> None:
        for task in sorted(tasks, key=lambda task: task.tokens):
            self._waiting.setdefault(task.kind, deque()).appendleft(task)
            self._unfinished_tokens += task.tokens


def run_batches(
    tasks: Sequence[Task],
    work: Callable[[list[Task], threading.Event], Result],
    on_batch: Callable[[list[Task], Result], Sequence[Task]],
    workers: int,
) -> None:
    """Run the tasks, and those that `on_batch` returns, which is called on this thread as each batch ends.

    The event tells `work` that nobody is waiting any more.
    """
    backlog, abandoned = Backlog[Task](workers), threading.Event()
    finished = queue.SimpleQueue[tuple[list[Task], Result] | BaseException]()

    def run_next() -> bool:
        if batch := backlog.take():
            result = work(batch, abandoned)
            backlog.finish(batch)
            finished.put((batch, result))
        return bool(batch)

    def serve() -> None:
        try:
            while not abandoned.is_set() and run_next():
                pass
        except BaseException as error:  # raised again on the calling thread
            finished.put(error)

    with ThreadPoolExecutor(workers, thread_name_prefix="nmt-batch") as pool:
        try:
            outstanding = 0
            while outstanding := outstanding + len(tasks):
                backlog.add(tasks)
                if workers == 1 or outstanding == len(tasks) == 1:
                    run_next()
                else:
                    for _ in range(min(workers, len(tasks))):
                        pool.submit(serve)
                if isinstance(reply := finished.get(), BaseException):
                    raise reply
                outstanding -= len(reply[0])
                tasks = on_batch(*reply)
        finally:
            abandoned.set()
