"""Scores and aligns given outputs, by leading a decoder through them.

A score is an upper bound on the log-probability: an id outside a step's best `TOP_K` scores as the last of
those, which spares sorting the vocabulary.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from nmt_runtime.engine.decoder import Decoder, Network
from nmt_runtime.engine.protocol import IdPair, Reading
from nmt_runtime.engine.search import Ids, Scores

TOP_K = 32
_MOST_ROWS = 48  # this runs beside the batches, and a row with so many results takes much memory


def read_pairs(network: Network, pairs: Sequence[IdPair], start_id: int, mask: Scores) -> list[Reading]:
    waiting = sorted(range(len(pairs)), key=lambda index: (-len(pairs[index][1]), len(pairs[index][0])))
    at_once, readings = network.reads_at_once and not network.aligns, dict[int, Reading]()
    while waiting:
        rows = [len(pairs[index][1]) if at_once else 1 for index in waiting[:_MOST_ROWS]]
        lanes, size = rows[0], max(1, bisect_right(list(accumulate(rows)), _MOST_ROWS))
        indices, waiting = waiting[:size], waiting[size:]
        batch = [pairs[index] for index in indices]
        decoder = network.encode([source for source, _ in batch], lanes, mask, greedy=False)
        found = (
            _at_once(decoder, batch, start_id)
            if at_once
            else _in_steps(decoder, batch, start_id, network.aligns)
        )
        readings.update(zip(indices, found, strict=True))
    return [readings[index] for index in range(len(pairs))]


def _at_once(decoder: Decoder, pairs: Sequence[IdPair], start_id: int) -> list[Reading]:
    outputs = [ids for _, ids in pairs]
    lengths, previous = np.array(list(map(len, outputs))), [(start_id, *ids[:-1]) for ids in outputs]
    scores = _chosen(*decoder.read(np.concatenate(previous), lengths, TOP_K), np.concatenate(outputs))
    return [Reading(part.tolist()) for part in np.split(scores, lengths.cumsum()[:-1])]


def _in_steps(decoder: Decoder, pairs: Sequence[IdPair], start_id: int, aligns: bool) -> list[Reading]:
    """`decoder` has one lane for each pair, the longest output first."""
    shape, width = (len(pairs), len(pairs[0][1])), max(len(source) for source, _ in pairs)
    scores, alignments = np.zeros(shape), np.zeros((*shape, width), np.float32)
    previous = np.full(len(pairs), start_id)
    for position in range(shape[1]):
        wanted = np.array([ids[position] for _, ids in pairs if position < len(ids)])  # [rows]
        rows = np.arange(len(wanted))
        if len(rows) < len(previous):
            decoder.select(rows, np.zeros((len(rows), 1), np.int64))
        if aligns:
            decoder.watch_alignment()
        scores[rows, position] = _chosen(*decoder.step(previous[rows], TOP_K), wanted)
        if aligns:
            alignments[rows, position] = decoder.alignment()[:, :width]
        previous = wanted
    return [
        Reading(row[: len(ids)].tolist(), alignment[: len(ids), : len(source)] if aligns else None)
        for row, alignment, (source, ids) in zip(scores, alignments, pairs, strict=True)
    ]


def _chosen(log_probs: Scores, ids: Ids, wanted: Ids) -> Scores:
    scores: Scores = np.where(ids == wanted[:, None], log_probs, log_probs[:, -1:]).max(axis=1)
    return scores
