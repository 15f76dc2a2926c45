"""Scores given outputs, by leading a decoder through them."""

from collections.abc import Sequence

import numpy as np

from nmt_runtime.engine.search import StepDecoder

TOP_K = 32


def force(decoder: StepDecoder, outputs: Sequence[Sequence[int]], start_id: int) -> list[float]:
    """An upper bound on each output's log-probability. `decoder` has one lane for each, longest first.

    An id outside a step's best `TOP_K` scores as the last of those, which spares sorting the vocabulary.
    """
    totals, previous = np.zeros(len(outputs)), np.full(len(outputs), start_id)
    for position in range(len(outputs[0])):
        wanted = np.array([ids[position] for ids in outputs if position < len(ids)])  # [rows]
        rows = np.arange(len(wanted))
        if position:
            decoder.select(rows, np.zeros((len(rows), 1), np.int64))
        log_probs, ids = decoder.step(previous[rows], TOP_K)
        totals[rows] += np.where(ids == wanted[:, None], log_probs, log_probs[:, -1:]).max(axis=1)
        previous = wanted
    return [float(total) for total in totals]
