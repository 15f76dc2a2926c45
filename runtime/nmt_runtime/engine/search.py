"""Batched beam search. It sees a model only through `StepDecoder`.

A batch is a grid of sentences by lanes, and each live lane holds one hypothesis. The decoder's rows are the
live lanes, in row-major order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nmt_runtime.engine.protocol import Hypothesis
from nmt_runtime.options import SearchOptions

Ids = NDArray[np.int64]
Scores = NDArray[np.float32]
DEAD = -1

# Pruning drops a hypothesis that is this far behind the best live one, in log-probability, or this far behind
# a finished one, which may have left words out. Of two that end in as many equal tokens, it drops the worse,
# since they go on alike.
LIVE_MARGIN, FINISHED_MARGIN, SHARED_TOKENS = 1.5, 5.0, 3
NARROW_MARGIN, UNPRUNED = 0.0, float("inf")  # in place of LIVE_MARGIN: only the leader goes on, or all do


class StepDecoder(Protocol):
    """Starts with one live lane, the first, for each sentence."""

    def step(self, tokens: Ids, top_k: int) -> tuple[Scores, Ids]:
        """Map the latest tokens [rows] to the best log-probabilities and their ids, each [rows, <= top_k]."""

    def select(self, sentences: Ids, parents: Ids) -> None:
        """Keep `sentences` in that order. `parents` [kept, lanes] gives the lane each continues, or DEAD.

        Without this call after a step, every lane continues itself.
        """


@dataclass(frozen=True, slots=True, kw_only=True)
class TokenRules:
    start_id: int
    end_id: int
    banned_ids: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class _Beams:
    """Hypotheses of equal length, each sentence's best first."""

    totals: Scores  # [sentences, lanes]; minus infinity in a dead lane
    parents: Ids  # [sentences, lanes]
    ids: Ids  # [sentences, lanes, length]
    token_scores: Scores  # [sentences, lanes, length]

    def take(self, sentences: Ids, lanes: Ids) -> "_Beams":
        cells = (sentences[:, None], lanes)
        return _Beams(self.totals[cells], self.parents[cells], self.ids[cells], self.token_scores[cells])

    def hypothesis(self, sentence: int, lane: int, divisor: float, *, finished: bool) -> Hypothesis:
        ids, token_scores = self.ids[sentence, lane].tolist(), self.token_scores[sentence, lane].tolist()
        return Hypothesis(
            tuple(ids), tuple(token_scores), float(self.totals[sentence, lane]) / divisor, finished
        )


def beam_search(
    decoder: StepDecoder,
    max_lengths: Sequence[int],
    rules: TokenRules,
    options: SearchOptions,
    abandoned: Callable[[], bool] = lambda: False,
    margins: Sequence[float] | float = UNPRUNED,
) -> list[list[Hypothesis]]:
    """The `n_best` hypotheses of each sentence, best first. No sentence's result depends on another's.

    A sentence with a finite margin wants only its winner, and drops hypotheses that would hardly ever win.
    """
    count, width = len(max_lengths), options.beam_size
    if width == 1:
        return _greedy_search(decoder, max_lengths, rules, options, abandoned)
    limits, live_margins = np.array(max_lengths), np.broadcast_to(np.array(margins, np.float32), count)
    found: list[list[Hypothesis]] = [[] for _ in range(count)]
    # A sentence goes on while its best live hypothesis outscores the worst of a full beam of finished ones.
    to_beat = np.full(count, -np.inf)
    best_scores = np.full(count, -np.inf)  # of the finished ones
    active = np.arange(count)
    beams = _first_beams(count, width)
    tokens = np.full(count, rules.start_id)

    while len(active) and not abandoned():
        # Twice the beam, so that hypotheses which end cannot starve it.
        candidates = _extend(
            beams, *decoder.step(tokens, width + 1 + len(rules.banned_ids)), rules, 2 * width
        )
        length = candidates.ids.shape[2]
        divisor = float(length) ** options.length_penalty
        ended = (candidates.ids[:, :, -1] == rules.end_id) & np.isfinite(candidates.totals)
        for row, lane in np.argwhere(ended[:, :width]).tolist():
            best = found[active[row]]
            best.append(candidates.hypothesis(row, lane, divisor, finished=True))
            best.sort(key=lambda hypothesis: -hypothesis.score)
            best_scores[active[row]] = best[0].score
            if len(best) >= width:
                to_beat[active[row]] = best[width - 1].score

        hopeless = _hopeless(candidates, ended, best_scores[active] * divisor, live_margins[active])
        beams = _survivors(candidates, ended | hopeless, width)
        at_limit = limits[active] <= length
        for row, lane in np.argwhere(at_limit[:, None] & np.isfinite(beams.totals)).tolist():
            found[active[row]].append(beams.hypothesis(row, lane, divisor, finished=False))
        kept = _fill_gaps(~at_limit & (beams.totals[:, 0].astype(float) / divisor > to_beat[active]))
        active, beams = active[kept], beams.take(kept, np.arange(width))
        live = np.isfinite(beams.totals)
        tokens = beams.ids[:, :, -1][live]
        if len(active):
            decoder.select(kept, np.where(live, beams.parents, DEAD))
    return [best[: options.n_best] for best in found]


def _greedy_search(
    decoder: StepDecoder,
    max_lengths: Sequence[int],
    rules: TokenRules,
    options: SearchOptions,
    abandoned: Callable[[], bool],
) -> list[list[Hypothesis]]:
    """A beam of one without a beam's bookkeeping, which takes as long as a small decoder's step."""
    count, limits = len(max_lengths), np.array(max_lengths)
    paths, scores = np.zeros((count, limits.max()), np.int64), np.zeros((count, limits.max()), np.float32)
    found: list[list[Hypothesis]] = [[] for _ in max_lengths]
    active, tokens, length = np.arange(count), np.full(count, rules.start_id), 0
    while len(active) and not abandoned():
        log_probs, ids = decoder.step(tokens, 1 + len(rules.banned_ids))
        best: tuple[Ids | slice, Ids | int] = (slice(None), 0)
        if rules.banned_ids:
            best = np.arange(len(ids)), (ids[:, :, None] != rules.banned_ids).all(axis=2).argmax(axis=1)
        paths[active, length] = tokens = ids[best]
        scores[active, length] = log_probs[best]
        length += 1
        going_on = (tokens != rules.end_id) & (limits > length)
        if going_on.all():
            continue
        for sentence in active[~going_on].tolist():
            path, own = paths[sentence, :length].tolist(), scores[sentence, :length].tolist()
            score = sum(own) / length**options.length_penalty
            found[sentence].append(Hypothesis(tuple(path), tuple(own), score, path[-1] == rules.end_id))
        kept = _fill_gaps(going_on)
        active, tokens, limits = active[kept], tokens[kept], limits[kept]
        if len(kept):
            decoder.select(kept, np.zeros((len(kept), 1), np.int64))
    return found


def _first_beams(count: int, width: int) -> _Beams:
    totals = np.full((count, width), -np.inf, np.float32)
    totals[:, 0] = 0
    empty = (count, width, 0)
    return _Beams(
        totals, np.zeros(totals.shape, np.int64), np.zeros(empty, np.int64), np.zeros(empty, np.float32)
    )


def _extend(beams: _Beams, log_probs: Scores, ids: Ids, rules: TokenRules, keep: int) -> _Beams:
    """Each sentence's `keep` best ways to add one token."""
    count, width = beams.totals.shape
    top_k = ids.shape[1]
    for banned in rules.banned_ids:
        log_probs = np.where(ids == banned, -np.inf, log_probs)
    live = np.isfinite(beams.totals)
    grid_scores = np.full((count, width, top_k), -np.inf, np.float32)
    grid_ids = np.zeros((count, width, top_k), np.int64)
    grid_scores[live], grid_ids[live] = log_probs, ids
    totals = (beams.totals[:, :, None] + grid_scores).reshape(count, -1)  # [sentences, lanes * top_k]
    order = np.argsort(-totals, axis=1, kind="stable")[:, :keep]  # [sentences, keep]
    rows = np.arange(count)[:, None]
    parents, ranks = np.divmod(order, top_k)
    return _Beams(
        totals[rows, order],
        parents,
        np.concatenate([beams.ids[rows, parents], grid_ids[rows, parents, ranks, None]], axis=2),
        np.concatenate([beams.token_scores[rows, parents], grid_scores[rows, parents, ranks, None]], axis=2),
    )


def _hopeless(
    candidates: _Beams, ended: NDArray[np.bool_], finished_totals: NDArray[np.float64], margins: Scores
) -> NDArray[np.bool_]:
    """`finished_totals` [sentences] is what the best finished hypothesis would total at this length."""
    leaders = np.where(ended, -np.inf, candidates.totals).max(axis=1)
    floors = np.maximum(leaders - margins, finished_totals - FINISHED_MARGIN)
    endings = candidates.ids[:, :, -SHARED_TOKENS:]
    alike = (endings[:, :, None] == endings[:, None]).all(axis=3)  # [sentences, candidates, candidates]
    follows_a_better = alike.argmax(axis=2) < np.arange(alike.shape[1])
    hopeless: NDArray[np.bool_] = follows_a_better | (candidates.totals < floors[:, None])
    hopeless[margins == UNPRUNED] = False
    return hopeless


def _survivors(candidates: _Beams, stopped: NDArray[np.bool_], width: int) -> _Beams:
    """The best candidates that go on, one to a lane."""
    lanes = np.argsort(stopped, axis=1, kind="stable")[:, :width]
    rows = np.arange(len(lanes))
    beams = candidates.take(rows, lanes)
    beams.totals[stopped[rows[:, None], lanes]] = -np.inf
    return beams


def _fill_gaps(going_on: NDArray[np.bool_]) -> Ids:
    """The sentences that go on, with the last moved into the gaps, so that most state stays put."""
    count = np.count_nonzero(going_on)
    kept = np.arange(count)
    kept[~going_on[:count]] = count + np.flatnonzero(going_on[count:])
    return kept
