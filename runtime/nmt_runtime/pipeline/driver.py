"""Runs many sentences' tries and retries side by side, so that a model always gets full batches.

The work on a sentence is a generator, which yields inputs for the model and is sent their answers. It goes
on as soon as they have come, so its retries ride in the batches of other sentences' first tries.
"""

import hashlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Generic, Literal, NamedTuple, TypeVar

import msgspec

from nmt_runtime.engine.protocol import Hypothesis, Request, TranslationModel
from nmt_runtime.models.manifest import Direction
from nmt_runtime.options import SearchOptions
from nmt_runtime.pipeline.cache import Memo
from nmt_runtime.pipeline.checks import hallucination

RETRY_BEAM = 4
_FIRST_TRIES_SHARE = 0.97  # of a progress bar
_SUSPECTS_AT_ONCE = 8
_FAR_FROM_END = 400  # in requests, so that a retry still has batches to ride in


# Of a search. A narrow one mends a sentence as often as the usual one, with a third of the rows. A wide one
# gives the whole of an unpruned beam.
Width = Literal["narrow", "usual", "wide"]


class Ask(NamedTuple):
    text: str
    width: Width = "usual"


class Draft(NamedTuple):
    text: str
    score: float
    finished: bool
    gain: float  # what it owes to its source; see `invention`
    tokens: int

    def fault(self, least_gain: float) -> str | None:
        """The kind of problem that shows without reading the text."""
        return "unfinished" if not self.finished else "invented" if self.gain < least_gain else None


Result = TypeVar("Result")
Answer = list[Draft]  # best first
Work = Generator[list[Ask], list[Answer], Result]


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
        received = iter((yield [ask for asks in inputs.values() for ask in asks]))
        answers = {index: list(islice(received, len(asks))) for index, asks in inputs.items()}


def narrowed(work: Work[Result]) -> Work[Result]:
    """As a retry, in which a first try's search is narrow."""
    try:
        asks = next(work)
        while True:
            asks = work.send(
                (yield [Ask(ask.text, "narrow") if ask.width == "usual" else ask for ask in asks])
            )
    except StopIteration as stop:
        result: Result = stop.value
        return result


class Runner(Generic[Result]):
    """Finishes some works with one model."""

    def __init__(
        self,
        model: TranslationModel,
        direction: Direction,
        search: SearchOptions,
        memo: Memo | None,
        on_progress: Callable[[float], None],
    ) -> None:
        """Progress goes from 0 to 1."""
        self._model, self._direction, self._memo, self._on_progress = model, direction, memo, on_progress
        width = max(search.beam_size, RETRY_BEAM)
        self._searches: dict[Width, tuple[SearchOptions, bool]] = {
            "narrow": (search, True),
            "usual": (search, False),
            "wide": (replace(search, beam_size=width, n_best=width), False),
        }
        setting = (model.manifest.checksums, model.manifest.decoding, model.precision, direction)
        self._salts = {
            each: hashlib.sha256(repr((*setting, each)).encode()).digest() for each in self._searches.values()
        }
        self._requests: dict[tuple[str, SearchOptions, bool], Request] = {}
        self._answers: dict[Request, Answer] = {}
        self._waiting: dict[Request, list[Work[Result]]] = {}  # who needs each unanswered request
        self._needs: dict[Work[Result], list[Request]] = {}
        self._results: dict[Work[Result], Result] = {}
        self._unjudged: dict[Request, list[Hypothesis]] = {}
        self._first_tries: set[Request] = set()
        self._done = self._total = 0  # characters of first tries

    def finish(self, works: Sequence[Work[Result]]) -> list[Result]:
        requests = [request for work in works for request in self._advance(work)]
        self._first_tries = {*requests, *self._answers}
        self._done = sum(len(request.text) for request in self._answers)
        self._total = sum(len(request.text) for request in self._first_tries)
        if requests:
            self._model.stream(requests, self._direction, self._take)
        self._on_progress(1.0)
        return [self._results[work] for work in works]

    def _advance(self, work: Work[Result]) -> list[Request]:
        """Run the work until it must wait, and return what nobody has requested yet."""
        while not (missing := [each for each in self._needs.get(work, ()) if not self._recall(each)]):
            needs = self._needs.pop(work, None)
            try:
                asks = next(work) if needs is None else work.send([self._answers[each] for each in needs])
            except StopIteration as stop:
                self._results[work] = stop.value
                return []
            self._needs[work] = [self._request(ask.text, *self._searches[ask.width]) for ask in asks]
        new = [request for request in dict.fromkeys(missing) if request not in self._waiting]
        self._waiting.update((request, []) for request in new)
        self._waiting[missing[0]].append(work)  # it looks at the others when this one comes
        return new

    def _request(self, text: str, search: SearchOptions, narrow: bool) -> Request:
        if (key := (text, search, narrow)) not in self._requests:
            self._requests[key] = Request(text, self._model.source_ids(text, self._direction), search, narrow)
        return self._requests[key]

    def _recall(self, request: Request) -> bool:
        is_new = request not in self._answers and request not in self._waiting
        if is_new and self._memo is not None and (line := self._memo.get(self._key(request))):
            self._answers[request] = msgspec.json.decode(line, type=Answer)
        return request in self._answers

    def _take(self, beams: Mapping[Request, list[Hypothesis]]) -> list[Request]:
        answers = self._judge(beams)
        self._answers |= answers
        if self._memo is not None:
            self._memo.update(
                {self._key(each): msgspec.json.encode(answers[each]).decode() for each in answers}
            )
        self._done += sum(len(request.text) for request in answers if request in self._first_tries)
        self._on_progress(_FIRST_TRIES_SHARE * self._done / max(self._total, 1))
        woken = [work for request in answers for work in self._waiting.pop(request)]
        return [request for work in woken for request in self._advance(work)]

    def _judge(self, beams: Mapping[Request, list[Hypothesis]]) -> dict[Request, Answer]:
        """Each search for inventions reads all the weights, so a long job saves up its suspects."""
        beams = {**self._unjudged, **beams}
        suspects = [
            (request, each)
            for request, beam in beams.items()
            for each in beam
            if hallucination.is_suspect(each, request.text)
        ]
        can_wait = len(self._waiting) - len(beams) > _FAR_FROM_END and len(suspects) < _SUSPECTS_AT_ONCE
        self._unjudged = {request: beams[request] for request, _ in suspects if can_wait}
        due = [each for _, each in suspects if not can_wait]
        for each, gain in zip(due, hallucination.gains(due, self._model, self._direction), strict=True):
            each.gain = gain
        return {
            request: list(_drafts(beam)) for request, beam in beams.items() if request not in self._unjudged
        }

    def _key(self, request: Request) -> str:
        return hashlib.blake2b(
            request.text.encode(), digest_size=16, key=self._salts[request.search, request.narrow]
        ).hexdigest()


def _drafts(beam: Sequence[Hypothesis]) -> Iterator[Draft]:
    """What a model ranks below an invention is usually a variation on it."""
    gain = hallucination.CLEAR_GAIN
    for each in beam:
        gain = gain if each.gain is None else min(gain, each.gain)
        yield Draft(each.text, each.score, each.finished, gain, len(each.ids))
