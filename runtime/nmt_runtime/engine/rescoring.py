"""Scores given outputs, by leading a decoder through them.

A score is an upper bound on the log-probability: an id outside a step's best `TOP_K` scores as the last of
those, which spares sorting the vocabulary.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from nmt_runtime.engine.decoder import Network
from nmt_runtime.engine.search import Ids, Scores, StepDecoder

TOP_K = 32
_MOST_ROWS = 48  # this runs beside the batches, and a row with so many results takes much memory

Outputs = Sequence[Sequence[int]]


def score_outputs(
    network: Network, source: Sequence[int], outputs: Outputs, start_id: int, vocabulary_mask: Scores
) -> list[list[float]]:
    """The score of each id, with each output as a translation of the same source."""
    waiting = sorted(range(len(outputs)), key=lambda index: -len(outputs[index]))
    scores: dict[int, list[float]] = {}
    while waiting:
        rows = [len(outputs[index]) if network.reads_at_once else 1 for index in waiting[:_MOST_ROWS]]
        lanes, size = rows[0], max(1, bisect_right(list(accumulate(rows)), _MOST_ROWS))
        indices, waiting = waiting[:size], waiting[size:]
        batch = [outputs[index] for index in indices]
        decoder = network.encode([source] * len(batch), lanes, vocabulary_mask)
        if network.reads_at_once:
            lengths = np.array([len(ids) for ids in batch])
            previous = np.concatenate([(start_id, *ids[:-1]) for ids in batch])
            each = _chosen(*decoder.read(previous, lengths, TOP_K), np.concatenate(batch))
            found = [part.tolist() for part in np.split(each, lengths.cumsum()[:-1])]
        else:
            found = force(decoder, batch, start_id)
        scores.update(zip(indices, found, strict=True))
    return [scores[index] for index in range(len(outputs))]


def force(decoder: StepDecoder, outputs: Outputs, start_id: int) -> list[list[float]]:
    """A step at a time. `decoder` has one lane for each output, longest first."""
    scores, previous = np.zeros((len(outputs), len(outputs[0]))), np.full(len(outputs), start_id)
    for position in range(len(outputs[0])):
        wanted = np.array([ids[position] for ids in outputs if position < len(ids)])  # [rows]
        rows = np.arange(len(wanted))
        if position:
            decoder.select(rows, np.zeros((len(rows), 1), np.int64))
        scores[rows, position] = _chosen(*decoder.step(previous[rows], TOP_K), wanted)
        previous = wanted
    return [row[: len(ids)].tolist() for row, ids in zip(scores, outputs, strict=True)]


def _chosen(log_probs: Scores, ids: Ids, wanted: Ids) -> Scores:
    scores: Scores = np.where(ids == wanted[:, None], log_probs, log_probs[:, -1:]).max(axis=1)
    return scores
