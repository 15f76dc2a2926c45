"""All that the pipeline knows of a model: what it may ask, and what it gets back."""

from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.models.manifest import Direction, Manifest
from nmt_runtime.options import Precision, SearchOptions


class Request(Struct, eq=False, gc=False):
    """One sentence to translate. It equals only itself, so it is a cheap key."""

    text: str
    ids: list[int]  # from `source_ids`, so that whoever counts the tokens also spares the engine the work
    search: SearchOptions
    narrow: bool = False  # where the search prunes, keep only its leader, in a batch of any beam
    turn: int = 0  # a caller's requests run by turn, so a retry goes before first tries that have one

    @property
    def tokens(self) -> int:
        return len(self.ids)

    @property
    def lanes(self) -> int:
        return self.search.beam_size

    @property
    def is_narrow(self) -> bool:
        return self.narrow and self.search.beam_size > 1

    @property
    def kind(self) -> Hashable:
        """Requests of one kind can share a batch. `n_best` need not agree."""
        return self.search.beam_size, self.search.length_penalty, self.search.max_length


class Hypothesis(Struct, array_like=True, gc=False):
    """One translation of a sentence, exactly as the model wrote it."""

    ids: tuple[int, ...]  # the end token included, when it was reached
    token_scores: tuple[float, ...]  # the log-probability of each id
    score: float  # their sum, under the length penalty
    finished: bool  # False when the length limit stopped it
    text: str = ""  # the search knows only ids, and the model spells them


class Reading(Struct):
    """What a model makes of a translation that it is given."""

    token_scores: list[float]  # about the log-probability of each id
    alignment: NDArray[np.float32] | None = (
        None  # [output, source], each row summing to 1, if the model aligns
    )


IdPair = tuple[Sequence[int], Sequence[int]]  # a source, from `source_ids`, and an output with its end token
# Takes each request of a finished batch with its `n_best` hypotheses, best first, and returns more requests.
OnBatch = Callable[[dict[Request, list[Hypothesis]]], Sequence[Request]]


class TranslationModel(Protocol):
    """Safe to share between threads."""

    manifest: Manifest
    precision: Precision
    search: SearchOptions  # what it was made for
    aligns: bool  # whether its readings have an alignment
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary

    def source_ids(self, sentence: str, direction: Direction) -> list[int]:
        """With the prefix and the end token. A request may hold the manifest's `max_source_tokens`."""

    def stream(self, requests: Sequence[Request], direction: Direction, on_batch: OnBatch) -> None:
        """Call `on_batch` as each batch finishes, on the calling thread, until no request is left.

        The requests that it returns join the batches that are still to run. While the batches take long, it
        is also called with none, and an exception that it raises ends the stream.
        """

    def read(self, pairs: Sequence[IdPair], direction: Direction) -> list[Reading]:
        """Score and align given translations, on the calling thread. Many at once are much the quicker."""

    def suggestions(self, source_id: int) -> list[int] | None:
        """The target ids that this piece usually leads to, if the model has a lexical table."""
