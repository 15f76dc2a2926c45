"""Runs many sentences' tries and retries side by side, so that a model always gets full batches.

The work on a sentence is a generator, which yields requests for the model and is sent their answers. It goes
on as soon as they have come, so its retries ride in the batches of other sentences' first tries.
"""

import hashlib
from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import islice
from typing import TypeVar

import msgspec

from nmt_runtime.engine.protocol import Hypothesis, Request, TranslationModel
from nmt_runtime.models.manifest import Direction
from nmt_runtime.options import SearchOptions
from nmt_runtime.pipeline.cache import Cache

# Requests go to the model in growing lots, so that it has work while the later sentences are prepared.
_FIRST_LOT, _LARGEST_LOT = 256, 2048

Result = TypeVar("Result")
Answer = list[Hypothesis]  # best first
Work = Generator[list[Request], list[Answer], Result]
# Takes a batch's answers and the number of requests still to come, and gives the answers that may be used.
Screen = Callable[[dict[Request, Answer], int], dict[Request, Answer]]
_ANSWER = msgspec.json.Decoder(Answer)


def together(works: Sequence[Work[Result]]) -> Work[list[Result]]:
    """Advance all the works in step."""
    results: dict[int, Result] = {}
    answers: dict[int, list[Answer] | None] = dict.fromkeys(range(len(works)))
    while True:
        inputs = {}
        for index, answer in answers.items():
            try:
                inputs[index] = next(works[index]) if answer is None else works[index].send(answer)
            except StopIteration as stop:
                results[index] = stop.value
        if not inputs:
            return [results[index] for index in range(len(works))]
        received = iter((yield [request for requests in inputs.values() for request in requests]))
        answers = {index: list(islice(received, len(requests))) for index, requests in inputs.items()}


class Driver:
    """Finishes some works with one model. Equal requests are answered once."""

    def __init__(
        self,
        model: TranslationModel,
        direction: Direction,
        search: SearchOptions,
        cache: Cache | None,
        screen: Screen | None,
    ) -> None:
        """Requests may differ from `search` only in their beam."""
        setting = (model.manifest.checksums, model.manifest.decoding, model.precision, direction, search)
        self._salted = hashlib.blake2b(repr(setting).encode(), digest_size=16)
        self._model, self._direction, self._cache, self._screen = model, direction, cache, screen
        self._answers: dict[str, Answer] = {}  # by key
        self._keys: dict[Request, str] = {}  # of the requests that the model has
        self._waiting: dict[str, list[tuple[Work[None], list[str]]]] = {}  # who needs each, among which keys
        self._lot = _FIRST_LOT

    def finish(self, works: Iterable[Work[None]], after_batch: Callable[[], None]) -> None:
        """A work is begun only when the model is short of requests."""
        remaining = iter(works)

        def on_batch(answers: dict[Request, Answer]) -> list[Request]:
            requests = self._deliver(answers)
            after_batch()
            return requests + self._begin(remaining)

        if requests := self._begin(remaining):
            self._model.stream(requests, self._direction, on_batch)

    def _begin(self, works: Iterable[Work[None]]) -> list[Request]:
        requests: list[Request] = []
        for work in works if len(self._keys) <= self._lot else ():
            requests += self._advance(work, None)
            if len(requests) >= self._lot:
                self._lot = min(2 * self._lot, _LARGEST_LOT)
                break
        return requests

    def _advance(self, work: Work[None], keys: list[str] | None) -> list[Request]:
        """Run the work until it must wait, and return what nobody has requested yet."""
        new: list[Request] = []
        while True:
            for key in keys or ():
                if key in self._waiting:  # it looks at the others when this one comes
                    self._waiting[key].append((work, keys or []))
                    return new
            try:
                requests = next(work) if keys is None else work.send([self._answers[key] for key in keys])
            except StopIteration:
                return new
            keys = list(map(self._key, requests))
            for key, request in zip(keys, requests, strict=True):
                if key in self._answers or key in self._waiting:
                    continue
                if self._cache is not None and (line := self._cache.get(key)):
                    self._answers[key] = _ANSWER.decode(line)
                else:
                    self._keys[request], self._waiting[key] = key, []
                    new.append(request)

    def _deliver(self, batch: dict[Request, Answer]) -> list[Request]:
        if self._screen:
            batch = self._screen(batch, len(self._keys))
        answers = {self._keys.pop(request): answer for request, answer in batch.items()}
        for answer in answers.values():
            for hypothesis in answer:
                hypothesis.token_scores = ()  # most of its size, and only the screen reads them
        self._answers |= answers
        if self._cache is not None:
            self._cache.update({key: msgspec.json.encode(answer).decode() for key, answer in answers.items()})
        woken = [waiter for key in answers for waiter in self._waiting.pop(key)]
        return [request for work, keys in woken for request in self._advance(work, keys)]

    def _key(self, request: Request) -> str:
        digest, search = self._salted.copy(), request.search
        digest.update(f"{search.beam_size} {search.n_best} {request.is_narrow} {request.text}".encode())
        return digest.hexdigest()
