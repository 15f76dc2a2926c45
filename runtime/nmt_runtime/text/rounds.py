"""Runs many sentences' tries and retries side by side, so that a model always gets full batches.

The work on a sentence is a generator, which yields inputs for the model and is sent their answers. Each round
gathers the inputs of all unfinished work.
"""

import hashlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec

from nmt_runtime.manifest import Direction
from nmt_runtime.options import SearchOptions
from nmt_runtime.text import invention
from nmt_runtime.text.memo import Memo

if TYPE_CHECKING:
    from nmt_runtime.model import Candidate, Model

RETRY_BEAM = 4
_FIRST_ROUND_SHARE = 0.97  # of a progress bar
_SUSPECTS_AT_ONCE = 48  # enough to fill a batch, and few enough to lose little if the job is killed


class Draft(NamedTuple):
    text: str
    score: float
    finished: bool
    invented: bool

    @property
    def fault(self) -> str | None:
        """The kind of problem that shows without reading the text."""
        return "unfinished" if not self.finished else "invented" if self.invented else None


Result = TypeVar("Result")
Answer = list[Draft]  # best first
Work = Generator[list[str], list[Answer], Result]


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
        received = iter((yield [text for texts in inputs.values() for text in texts]))
        answers = {index: list(islice(received, len(texts))) for index, texts in inputs.items()}


def run(
    work: Work[Result],
    model: "Model",
    direction: Direction,
    search: SearchOptions,
    memo: Memo | None,
    on_progress: Callable[[float], None],
) -> Result:
    """Finish the work. Every round but the first reads the whole beam. Progress goes from 0 to 1."""
    width = max(search.beam_size, RETRY_BEAM)
    try:
        inputs = next(work)
        answers = _ask(
            inputs, model, direction, search, memo, lambda share: on_progress(share * _FIRST_ROUND_SHARE)
        )
        wide = replace(search, beam_size=width, n_best=width)
        while True:
            answers = _ask(
                work.send(answers), model, direction, wide, memo, lambda _: on_progress(_FIRST_ROUND_SHARE)
            )
    except StopIteration as stop:
        on_progress(1.0)
        result: Result = stop.value
        return result


def _ask(
    inputs: list[str],
    model: "Model",
    direction: Direction,
    search: SearchOptions,
    memo: Memo | None,
    on_progress: Callable[[float], None],
) -> list[Answer]:
    setting = repr((model.manifest.checksums, model.manifest.decoding, model.precision, direction, search))
    salt = hashlib.sha256(setting.encode()).digest()
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16, key=salt).hexdigest() for text in inputs}
    stored = {} if memo is None else {text: memo.get(key) for text, key in keys.items()}
    answers = {text: msgspec.json.decode(line, type=Answer) for text, line in stored.items() if line}
    new = [text for text in keys if text not in answers]
    total, done = sum(map(len, keys)), sum(map(len, answers))
    suspects: dict[str, Sequence[Candidate]] = {}

    def take(indices: Sequence[int], found: "Sequence[Sequence[Candidate]]") -> None:
        batch = {new[index]: candidates for index, candidates in zip(indices, found, strict=True)}
        suspects.update((text, beam) for text, beam in batch.items() if any(map(invention.is_suspect, beam)))
        settle({text: beam for text, beam in batch.items() if text not in suspects})
        if len(suspects) >= _SUSPECTS_AT_ONCE:
            settle(suspects)
            suspects.clear()

    def settle(beams: "dict[str, Sequence[Candidate]]") -> None:
        nonlocal done
        invented = invention.find([each for beam in beams.values() for each in beam], model, direction)
        batch = {text: list(_drafts(beam, invented)) for text, beam in beams.items()}
        answers.update(batch)
        if memo is not None:
            memo.update({keys[text]: msgspec.json.encode(answer).decode() for text, answer in batch.items()})
        done += sum(map(len, batch))
        on_progress(done / max(total, 1))

    if new:
        model.translate(new, direction, search, on_batch=take)
        settle(suspects)
    return [answers[text] for text in inputs]


def _drafts(beam: "Sequence[Candidate]", invented: "set[Candidate]") -> Iterator[Draft]:
    """What a model ranks below an invention is usually a variation on it."""
    astray = False
    for each in beam:
        astray = astray or each in invented
        yield Draft(each.text, each.score, each.finished, astray)
