"""Puts the sentences of many requests into shared batches.

Each request runs the whole library call on a thread of its own, with a `LaneModel` in the place of each
model. So text, HTML, alternatives, retries and the legs of a pivot all meet in the same batches.
"""

import queue
import threading
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any, NamedTuple

from nmt_runtime.engine.model import Model
from nmt_runtime.engine.protocol import Hypothesis, OnBatch, Request
from nmt_runtime.engine.scheduler import MAX_BATCH_ROWS, batch_size
from nmt_runtime.models.manifest import Direction

_Inbox = queue.SimpleQueue[dict[Request, list[Hypothesis]] | Exception]
_LONGEST_GATHERING = 0.05  # seconds


class AbandonedError(Exception):
    """The client has gone, or the server is stopping."""


class _Sentence(NamedTuple):
    tokens: int
    request: Request


@dataclass(eq=False, slots=True)
class _Call:
    model: Model
    direction: Direction
    kind: Hashable  # of all its requests
    abandoned: threading.Event
    waiting: deque[_Sentence]  # longest first
    inbox: _Inbox

    def can_join(self, other: "_Call") -> bool:
        return self.model is other.model and (self.direction, self.kind) == (other.direction, other.kind)


_Batch = list[tuple[_Call, _Sentence]]


class Lane:
    """Workers that each run one batch at a time, taking the waiting calls in turn."""

    def __init__(self, name: str, workers: int) -> None:
        self._changed = threading.Condition()
        self._calls: list[_Call] = []  # those with sentences waiting, the next to be served first
        self._running: dict[int, _Batch] = {}  # by worker
        self._crowd = 0  # the calls that were here when the last batch ended
        self._gather_until = 0.0
        self._closed = False
        self._workers = [
            threading.Thread(target=self._work, args=(number,), name=f"nmt-{name}-{number}", daemon=True)
            for number in range(workers)
        ]
        for worker in self._workers:
            worker.start()

    def submit(self, call: _Call) -> None:
        with self._changed:
            if self._closed:
                raise AbandonedError
            self._calls.append(call)
            self._changed.notify_all()

    def close(self) -> None:
        """Turn away whatever is waiting, and let the running batches end."""
        with self._changed:
            self._closed = True
            self._drop_abandoned()
            self._changed.notify_all()
        for worker in self._workers:
            worker.join()

    def _work(self, number: int) -> None:
        # No local variable holds a batch, which would keep its text and its model alive while idle.
        while self._await_batch(number):
            self._run(number)

    def _await_batch(self, number: int) -> bool:
        """Clients that have just been answered tend to ask again, and are given a moment to do so.

        Otherwise the first one back would take a worker to itself. A lone client is never waited for.
        """
        with self._changed:
            while not self._closed:
                self._drop_abandoned()
                patience = self._gather_until - time.monotonic()
                expected = self._crowd // len(self._workers) if patience > 0 else 0
                if len(self._calls) >= max(expected, 1):
                    self._running[number] = self._take(at_least=expected)
                    return True
                self._changed.wait(patience if self._calls else None)
        return False

    def _drop_abandoned(self) -> None:
        for call in [call for call in self._calls if self._closed or call.abandoned.is_set()]:
            self._calls.remove(call)
            call.inbox.put(AbandonedError())

    def _take(self, at_least: int) -> _Batch:
        """One worker's share of all the work, as far as one batch holds it."""
        first = self._calls[0]
        fitting = ((call, each) for call in self._calls if call.can_join(first) for each in call.waiting)
        batch = list(islice(fitting, MAX_BATCH_ROWS))
        lengths = [sentence.tokens for _, sentence in batch]
        running = sum(sentence.tokens for each in self._running.values() for _, sentence in each)
        share = (sum(lengths) + running) / len(self._workers)
        fair = bisect_left(list(accumulate(lengths)), share) + 1
        capacity = batch_size(max(lengths), max(lengths), first.waiting[0].request.search.beam_size)
        del batch[min(max(fair, at_least), capacity) :]
        for call, _ in batch:
            call.waiting.popleft()
        self._calls = [call for call in (*self._calls[1:], first) if call.waiting]
        return batch

    def _run(self, number: int) -> None:
        started = time.monotonic()
        replies = _translate(self._running[number])
        now = time.monotonic()
        with self._changed:
            present = {*self._calls, *(call for batch in self._running.values() for call, _ in batch)}
            self._crowd = max(len(present), self._crowd if now < self._gather_until else 0)
            if len(present) > 1:  # a lone client must not keep an earlier crowd's wait going
                self._gather_until = now + min((now - started) / 2, _LONGEST_GATHERING)
            del self._running[number]
        for call, reply in replies.items():
            call.inbox.put(reply)


def _translate(batch: _Batch) -> dict[_Call, Any]:
    """What to tell each call: its candidates, or the failure."""
    first = batch[0][0]
    try:
        # The lanes' workers take the place of the engine's own.
        found = first.model.answer([sentence.request for _, sentence in batch], first.direction, workers=1)
    except Exception as error:  # the worker must outlive it
        return {call: error for call, _ in batch}
    replies: dict[_Call, dict[Request, list[Hypothesis]]] = {}
    for (call, sentence), candidates in zip(batch, found, strict=True):
        replies.setdefault(call, {})[sentence.request] = candidates
    return replies


class LaneModel:
    """One request's view of a model, whose `stream` goes through a lane."""

    def __init__(self, model: Model, lane: Lane, abandoned: threading.Event) -> None:
        self._model, self._lane, self._abandoned = model, lane, abandoned

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def stream(self, requests: Sequence[Request], direction: Direction, on_batch: OnBatch) -> None:
        inbox = _Inbox()
        while requests:
            measured = [_Sentence(each.tokens, each) for each in requests]
            kinds: dict[Hashable, deque[_Sentence]] = {}
            for sentence in sorted(measured, key=lambda sentence: -sentence.tokens):
                kinds.setdefault(sentence.request.kind, deque()).append(sentence)
            for kind, waiting in kinds.items():
                self._lane.submit(_Call(self._model, direction, kind, self._abandoned, waiting, inbox))
            # Retries are gathered, since each call is a turn at the lane.
            outstanding, retries = len(requests), list[Request]()
            while outstanding:
                if isinstance(reply := inbox.get(), Exception):
                    raise reply
                outstanding -= len(reply)
                retries += on_batch(reply)
            requests = retries
