"""Batches of nearly equal-length sentences, in an order that depends only on the seed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nmt_export.networks.checkpoint import Checkpoint
from nmt_runtime.errors import InputError
from nmt_train.corpora.dataset import PairSet
from nmt_train.corpora.sampling import epoch_size
from nmt_train.networks.base import PADDING
from nmt_train.recipe.schema import Recipe
from nmt_train.training.noise import Noise

POOL_PAIRS = 20_000  # sorted by length together: more would save little padding


class Example(NamedTuple):
    source: list[int]
    target: list[int]  # from the start token to the end token
    language: str  # the target's


@dataclass(frozen=True, slots=True)
class Batch:
    source: Tensor  # [batch, source]
    previous: Tensor  # [batch, target], the decoder's inputs
    labels: Tensor  # [batch, target]
    language: str


class Position(NamedTuple):
    """How far a stream has been read."""

    pool: int = 0
    batch: int = 0


class Encoder:
    """Turns a pair of sentences into the ids that the runtime would give the network."""

    def __init__(self, model: Checkpoint) -> None:
        self._source, self._target = model.source_vocabulary, model.target_vocabulary
        self._directions = {f"{each.source}-{each.target}": each for each in model.directions}
        self.limit = min(model.decoding.max_source_tokens, model.decoding.max_target_tokens)

    def __call__(self, source: str, target: str, direction: str) -> Example:
        facing = self._directions[direction]
        return Example(
            [*facing.prefix_ids, *self._source.encode(source), self._source.end_id],
            [facing.start_id, *self._target.encode(target), self._target.end_id],
            facing.target,
        )


def longest_side(example: Example) -> int:
    return max(len(example.source), len(example.target) - 1)


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    def padded(rows: Sequence[list[int]]) -> Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [PADDING] * (width - len(row)) for row in rows], device=device)

    targets = padded([example.target for example in examples])
    return Batch(
        padded([each.source for each in examples]), targets[:, :-1], targets[:, 1:], examples[0].language
    )


def group(examples: Sequence[Example], batch_tokens: int) -> list[list[Example]]:
    """Batches of one target language and at most `batch_tokens` with padding, unless one pair is more."""

    def order(example: Example) -> tuple[str, int, int]:
        # Bands of target length that widen as sentences grow rarer, walked up and down by source length.
        band = int(8 * np.log(len(example.target)))
        return example.language, band, len(example.source) * (-1) ** band

    batches: list[list[Example]] = []
    widths = (0, 0)
    for example in sorted(examples, key=order):
        own = len(example.source), len(example.target) - 1
        widths = max(widths[0], own[0]), max(widths[1], own[1])
        if (
            batches
            and batches[-1][0].language == example.language
            and (len(batches[-1]) + 1) * sum(widths) <= batch_tokens
        ):
            batches[-1].append(example)
        else:
            batches.append([example])
            widths = own
    return batches


class BatchStream:
    """An endless stream, in which each corpus is gone through in full before any of it is repeated."""

    def __init__(self, recipe: Recipe, sets: Sequence[PairSet], encoder: Encoder) -> None:
        self._seed, self._batch_tokens = recipe.seed, recipe.training.batch_tokens
        self._max_tokens = min(recipe.training.max_tokens, encoder.limit)
        self._sets, self._encode = sets, encoder
        self._noise = Noise(recipe.noise, sets)
        self.epoch_size = epoch_size(sets)

    def read_from(self, start: Position) -> Iterator[tuple[list[Example], Position]]:
        """Each batch, with the position that follows it."""
        for pool in count(start.pool):
            batches = group(self._pool(pool), self._batch_tokens)
            Random(f"{self._seed} order {pool}").shuffle(batches)
            for number in range(start.batch if pool == start.pool else 0, len(batches)):
                yield batches[number], Position(pool, number + 1)

    def piece_counts(self) -> dict[str, Counter[int]]:
        """How often each target language uses each id, in a sample."""
        counts: dict[str, Counter[int]] = defaultdict(Counter)
        for example in self._pool(0) + self._pool(1):
            counts[example.language].update(example.target[1:])
        return counts

    def _pool(self, pool: int) -> list[Example]:
        random, examples = Random(f"{self._seed} noise {pool}"), []
        size = min(POOL_PAIRS, max(self.epoch_size, len(self._sets)))
        for number, each in enumerate(self._sets):
            quota = size * each.weight * len(each.sources) / self.epoch_size
            for row in self._rows(number, round(pool * quota), round((pool + 1) * quota)):
                pair = self._noise.apply((each.sources[row], each.targets[row]), each.direction, random)
                examples.append(self._encode(*pair, each.direction))
        if not (fitting := [example for example in examples if longest_side(example) <= self._max_tokens]):
            raise InputError(f"every pair is over {self._max_tokens} tokens: split the corpus into sentences")
        return fitting

    def _rows(self, number: int, start: int, stop: int) -> Iterator[int]:
        """A stretch of the rows of one set, which are shuffled afresh for each pass."""
        size = len(self._sets[number].sources)
        for lap in range(start // size, -(-stop // size)):
            order = np.random.default_rng([self._seed, number, lap]).permutation(size)
            yield from order[max(0, start - lap * size) : stop - lap * size].tolist()
