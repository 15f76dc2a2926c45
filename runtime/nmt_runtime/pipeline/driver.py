"""Runs many sentences' tries and retries side by side, so that a model always gets full batches.

The work on a sentence is a generator, which yields requests for the model and is sent their answers. It goes
on as soon as they have come, so its retries ride in the batches of other sentences' first tries. It may also
have a model `read` a given translation, which waits until there are enough of those to make a batch.
"""

import hashlib
from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import islice
from typing import TypeVar

import msgspec

from nmt_runtime.engine.protocol import Hypothesis, IdPair, Reading, Request, TranslationModel
from nmt_runtime.models.manifest import Direction
from nmt_runtime.options import SearchOptions
from nmt_runtime.pipeline.cache import Cache

# Requests go to the model in growing lots, so that it has work while the later sentences are prepared.
_FIRST_LOT, _LARGEST_LOT = 256, 2048
_QUESTIONS_AT_ONCE = 24
_FAR_FROM_END = 400  # in requests, so that a retry still has batches to ride in


class Question(msgspec.Struct, eq=False):
    """A translation for any model to read. Readings are never cached, so they need no key."""

    model: TranslationModel
    direction: Direction
    pair: IdPair
    reading: Reading | None = None


Result = TypeVar("Result")
Answer = list[Hypothesis]  # best first
Work = Generator[Sequence[Request | Question], list[Answer], Result]
_NO_KEY = ""  # a question's
_ANSWER = msgspec.json.Decoder(Answer)


def read(model: TranslationModel, direction: Direction, pairs: Iterable[IdPair]) -> Work[list[Reading]]:
    yield (questions := [Question(model, direction, pair) for pair in pairs])
    return [question.reading for question in questions if question.reading]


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
    ) -> None:
        """Requests may differ from `search` only in their beam."""
        setting = (model.manifest.checksums, model.manifest.decoding, model.precision, direction, search)
        self._salted = hashlib.blake2b(repr(setting).encode(), digest_size=16)
        self._model, self._direction, self._cache = model, direction, cache
        self._answers: dict[str, Answer] = {_NO_KEY: []}  # by key
        self._keys: dict[Request, str] = {}  # of the requests that the model has
        self._waiting: dict[str, list[tuple[Work[None], list[str]]]] = {}  # who needs each, among which keys
        self._questions: list[tuple[Work[None], list[str], list[Question]]] = []
        self._lot, self._turn = _FIRST_LOT, 0

    def finish(self, works: Iterable[Work[None]], after_batch: Callable[[], None]) -> None:
        """A work is begun only when the model is short of requests."""
        remaining = iter(works)

        def on_batch(answers: dict[Request, Answer]) -> list[Request]:
            requests = self._deliver(answers)
            after_batch()
            return self._with_readings(requests + self._begin(remaining))

        if requests := self._with_readings(self._begin(remaining)):
            self._model.stream(requests, self._direction, on_batch)

    def _begin(self, works: Iterable[Work[None]]) -> list[Request]:
        requests: list[Request] = []
        for work in works if len(self._keys) <= self._lot else ():
            requests += self._advance(work, None)
            if len(requests) >= self._lot:
                self._lot = min(2 * self._lot, _LARGEST_LOT)
                break
        self._turn += 1
        for request in requests:
            request.turn = self._turn
        return requests

    def _with_readings(self, requests: list[Request]) -> list[Request]:
        """Add the requests that follow from the questions, if it is time to answer those."""
        while self._questions and (
            len(self._keys) < _FAR_FROM_END or len(self._questions) >= _QUESTIONS_AT_ONCE
        ):
            askers, self._questions = self._questions, []
            by_reader: dict[tuple[int, int], list[Question]] = {}
            for question in (each for _, _, questions in askers for each in questions):
                by_reader.setdefault((id(question.model), id(question.direction)), []).append(question)
            for group in by_reader.values():
                readings = group[0].model.read([each.pair for each in group], group[0].direction)
                for question, reading in zip(group, readings, strict=True):
                    question.reading = reading
            requests += [request for work, keys, _ in askers for request in self._advance(work, keys)]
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
                if isinstance(request, Question) or key in self._answers or key in self._waiting:
                    continue
                if self._cache is not None and (line := self._cache.get(key)):
                    self._answers[key] = _ANSWER.decode(line)
                else:
                    self._keys[request], self._waiting[key] = key, []
                    new.append(request)
            if _NO_KEY in keys:
                self._questions.append(
                    (work, keys, [each for each in requests if isinstance(each, Question)])
                )
                return new

    def _deliver(self, batch: dict[Request, Answer]) -> list[Request]:
        answers = {self._keys.pop(request): answer for request, answer in batch.items()}
        for answer in answers.values():
            for hypothesis in answer:
                hypothesis.token_scores = ()  # most of its size, and a check that needs them reads it again
        self._answers |= answers
        if self._cache is not None:
            self._cache.update({key: msgspec.json.encode(answer).decode() for key, answer in answers.items()})
        woken = [waiter for key in answers for waiter in self._waiting.pop(key)]
        return [request for work, keys in woken for request in self._advance(work, keys)]

    def _key(self, request: Request | Question) -> str:
        if isinstance(request, Question):
            return _NO_KEY
        digest, search = self._salted.copy(), request.search
        digest.update(f"{search.beam_size} {search.n_best} {request.is_narrow} {request.text}".encode())
        return digest.hexdigest()
