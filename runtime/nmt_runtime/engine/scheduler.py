"""Puts the sentences of every caller into batches of like length, and runs one batch on each core.

Files, the server and the chat all come here, so sentences that wait for the same model share their batches.
"""

import os
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache

from nmt_runtime.engine.ancestry import padded
from nmt_runtime.engine.protocol import Hypothesis, OnBatch, Request

# Each step reads all the weights, so fuller batches are faster. These two bound a worker's memory.
MAX_BATCH_TOKENS = 4000  # for greedy search
MAX_BATCH_ROWS = 256
LONG_CALL_TOKENS = 512
LONGEST_GATHERING = 0.05  # seconds
_HEARTBEAT = 0.1  # seconds
_NARROW_SHARE = 0.1  # so many more may ride in a full batch, if they use only one of their lanes

# Translates a batch, and may give up once the function that it is given says that nobody is waiting.
Search = Callable[[list[Request], Callable[[], bool]], list[list[Hypothesis]]]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batch_size(longest: int, usual: int, lanes: int, tokens: int = MAX_BATCH_TOKENS) -> int:
    """The most sentences that a batch may hold.

    Half of its state is the sources', padded to the longest. The rest grows only until the usual one ends.
    """
    budget = tokens * 3 // (2 + lanes)  # a wider beam holds more state for each token
    return max(1, min(2 * budget // (padded(longest) + padded(usual)), MAX_BATCH_ROWS // lanes))


def schedule(
    requests: Sequence[Request],
    key: Hashable,
    search: Search,
    on_batch: OnBatch,
    workers: int,
    batch_tokens: int = MAX_BATCH_TOKENS,
) -> None:
    """Answer the requests, and those that `on_batch` returns. Calls with an equal `key` search alike."""
    # A batch cannot be interrupted, so short calls have workers that long ones never occupy.
    is_long = sum(request.tokens for request in requests) > LONG_CALL_TOKENS
    _scheduler(workers, is_long).run(_Call(key, search, batch_tokens), requests, on_batch)


class _Call:
    def __init__(self, key: Hashable, search: Search, batch_tokens: int) -> None:
        self.key, self.search, self.batch_tokens = key, search, batch_tokens
        self.waiting = defaultdict[Hashable, list[Request]](list)  # by kind, with the next to run last
        self.tokens = 0  # of the requests that wait or run
        self.inbox = queue.SimpleQueue[dict[Request, list[Hypothesis]] | Exception]()
        self.abandoned = False


_Batch = dict[Request, _Call]


class _Scheduler:
    """Serves its calls in turn. Workers come and go with the work, so an idle process has no threads."""

    def __init__(self, workers: int) -> None:
        self._workers, self._hired = workers, 0
        self._changed = threading.Condition()
        self._calls: list[_Call] = []  # the next to be served first
        self._crowd, self._gather_until = 0, 0.0  # how many calls were here when the last batch ended

    def run(self, call: _Call, requests: Sequence[Request], on_batch: OnBatch) -> None:
        with self._changed:
            self._calls.append(call)
        try:
            outstanding = 0
            while outstanding := outstanding + len(requests):
                self._submit(call, requests)
                try:
                    reply = call.inbox.get(timeout=_HEARTBEAT)
                except queue.Empty:
                    reply = {}  # the caller's chance to give up
                if isinstance(reply, Exception):
                    raise reply
                outstanding -= len(reply)
                requests = on_batch(reply)
        finally:
            with self._changed:
                call.abandoned = True
                self._calls.remove(call)

    def _submit(self, call: _Call, requests: Sequence[Request]) -> None:
        with self._changed:
            for request in requests:
                call.waiting[request.kind].append(request)
                call.tokens += request.tokens
            for waiting in call.waiting.values() if requests else ():
                waiting.sort(key=lambda request: (-request.turn, len(request.ids)))
            # A sentence that comes alone is not worth handing to another thread.
            is_alone = len(requests) == len(self._calls) == 1 and call.tokens == requests[0].tokens
            if not is_alone or self._hired or self._expected() > 1:
                return self._hire()
            self._hired, batch = 1, self._take(0)
        try:
            self._translate(batch)
        finally:
            with self._changed:
                self._hired -= 1
                self._hire()

    def _hire(self) -> None:
        self._changed.notify_all()
        waiting = sum(len(requests) for call in self._calls for requests in call.waiting.values())
        for _ in range(min(waiting, self._workers - self._hired)):
            threading.Thread(target=self._work, name="nmt-batch", daemon=False).start()
            self._hired += 1

    def _work(self) -> None:
        while batch := self._await_batch():
            self._translate(batch)

    def _expected(self) -> int:
        """Callers that have just been answered tend to ask again, and are given a moment to do so.

        Otherwise the first one back would take a worker to itself. A lone caller is never waited for.
        """
        return self._crowd // self._workers if time.monotonic() < self._gather_until else 0

    def _await_batch(self) -> _Batch:
        with self._changed:
            while ready := sum(bool(call.waiting) for call in self._calls):
                if ready >= (expected := self._expected()):
                    return self._take(expected)
                self._changed.wait(self._gather_until - time.monotonic())
            self._hired -= 1
            return {}

    def _take(self, at_least: int) -> _Batch:
        """The longest sentences first, and no more than one worker's share, so that all finish together."""
        first = next(call for call in self._calls if call.waiting)
        kind, share = next(iter(first.waiting)), sum(call.tokens for call in self._calls) / self._workers
        batch: _Batch = {}
        longest = tokens = narrow = 0
        for call in [each for each in self._calls if each.key == first.key and kind in each.waiting]:
            waiting = call.waiting[kind]
            while waiting and (tokens < share or len(batch) < at_least):
                own = waiting[-1].tokens
                usual = -(-(tokens + own) // (len(batch) + 1))
                size = batch_size(max(longest, own), usual, waiting[-1].lanes, call.batch_tokens)
                if len(batch) >= size + min(narrow, int(size * _NARROW_SHARE)):
                    break
                longest, tokens, narrow = max(longest, own), tokens + own, narrow + waiting[-1].is_narrow
                batch[waiting.pop()] = call
            # Kinds take turns too, or retries with another beam would all wait for the end of the job.
            del call.waiting[kind]
            if waiting:
                call.waiting[kind] = waiting
        self._calls.append(self._calls.pop(self._calls.index(first)))
        return batch

    def _translate(self, batch: _Batch) -> None:
        started, calls = time.monotonic(), list(dict.fromkeys(batch.values()))
        replies: dict[_Call, dict[Request, list[Hypothesis]]] = {call: {} for call in calls}
        requests, failure = sorted(batch, key=lambda request: -len(request.ids)), None
        try:
            found = calls[0].search(requests, lambda: all(call.abandoned for call in calls))
            for request, beam in zip(requests, found, strict=True):
                replies[batch[request]][request] = beam
        except Exception as error:  # raised again on each calling thread
            failure = error
        now = time.monotonic()
        with self._changed:
            for request, call in batch.items():
                call.tokens -= len(request.ids)
            self._crowd = max(len(self._calls), self._crowd if now < self._gather_until else 0)
            if len(self._calls) > 1:  # a lone caller must not keep an earlier crowd's wait going
                self._gather_until = now + min((now - started) / 2, LONGEST_GATHERING)
        for call, reply in replies.items():
            call.inbox.put(failure or reply)


@cache
def _scheduler(workers: int, is_long: bool) -> _Scheduler:
    return _Scheduler(workers)


if hasattr(os, "register_at_fork"):  # a child inherits the count of workers, but no threads
    os.register_at_fork(after_in_child=_scheduler.cache_clear)
