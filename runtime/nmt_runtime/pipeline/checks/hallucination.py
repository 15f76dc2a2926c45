"""Finds fluent output that owes nothing to its source.

Given "The room was dirty.", t5-small writes that the breakfast buffet was generous. Such a sentence is
nearly as likely with no source at all, whereas a translation is far likelier with its own.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, compress, pairwise
from operator import sub

from nmt_runtime.engine.protocol import Hypothesis, Request, TranslationModel
from nmt_runtime.engine.vocabulary import WORD_START
from nmt_runtime.languages import Pattern, get_language
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.remedies.leads import LEAD

# A second pass is spent only on an output with a low mean log-probability. Models stray most from fragments,
# and do so with most confidence. An output of a few letters gives too little evidence.
_LONGEST_FRAGMENT = 32  # in characters
_LOW_SCORES = ((_LONGEST_FRAGMENT, -0.4), (64, -0.5), (math.inf, -0.6))  # by the length of the source
_MANY_TOKENS, _LOW_SCORE_OF_MANY = 40, -0.8
_FEWEST_LETTERS = 16
_WORDLIKE = Pattern(r"[\p{L}\p{M}\d]")
# In log-probability for each letter. With t5-small, most hallucinations gain under 0.45, and translations
# over 0.5. In a fragment the two overlap, and only a clear gain counts: a lead mends most of the others.
_LEAST_GAIN, _LEAST_GAIN_OF_FRAGMENT = 0.45, 0.7
_SUSPECTS_AT_ONCE = 8
_FAR_FROM_END = 400  # in requests, so that a retry still has batches to ride in


def is_suspect(candidate: Hypothesis, source: str) -> bool:
    scores = candidate.token_scores
    low = next(score for longest, score in _LOW_SCORES if len(source) <= longest)
    low = _LOW_SCORE_OF_MANY if len(scores) > _MANY_TOKENS else low
    return candidate.finished and len(candidate.text) >= _FEWEST_LETTERS and sum(scores) < low * len(scores)


def least_gain(source: str) -> float:
    return _LEAST_GAIN if len(source) > _LONGEST_FRAGMENT else _LEAST_GAIN_OF_FRAGMENT


class Screen:
    """Gives each suspect hypothesis its `gain`. That reads all the weights, so a long job saves them up."""

    def __init__(self, model: TranslationModel, direction: Direction) -> None:
        self._model, self._direction = model, direction
        self._held: dict[Request, list[Hypothesis]] = {}

    def __call__(
        self, batch: dict[Request, list[Hypothesis]], unanswered: int
    ) -> dict[Request, list[Hypothesis]]:
        """The answers that are ready, which may come from earlier batches."""
        batch = self._held | batch
        suspects = [
            (request, each)
            for request, beam in batch.items()
            for each in beam
            if is_suspect(each, request.text)
        ]
        if unanswered - len(batch) > _FAR_FROM_END and len(suspects) < _SUSPECTS_AT_ONCE:
            self._held = {request: batch[request] for request, _ in suspects}
            return {request: beam for request, beam in batch.items() if request not in self._held}
        self._held = {}
        if suspects:
            self._measure([each for _, each in suspects])
        for request, _ in suspects:  # what a model ranks below a hallucination is usually a variation on it
            for better, worse in pairwise(batch[request]):
                worse.gain = min(
                    (each.gain for each in (better, worse) if each.gain is not None), default=None
                )
        return batch

    def _measure(self, suspects: Sequence[Hypothesis]) -> None:
        """How much likelier its source makes the words of each, for each letter.

        Even a hallucination owes its lead, punctuation and length to the source, so those are left out.
        """
        model, direction = self._model, self._direction
        unprompted = model.read([(model.source_ids("", direction), each.ids) for each in suspects], direction)
        for each, alone in zip(suspects, unprompted, strict=True):
            counted = _spell_words([model.target_vocabulary.pieces[number] for number in each.ids[:-1]])
            gain = sum(compress(map(sub, each.token_scores, alone.token_scores), counted))
            each.gain = gain / max(get_language(direction.target).spoken_length(LEAD.sub("", each.text)), 1)


def _spell_words(pieces: Sequence[str]) -> list[bool]:
    lead = LEAD.match("".join(pieces).replace(WORD_START, " "))
    ends = accumulate(map(len, pieces))
    return [
        end > (lead.end() if lead else 0) and _WORDLIKE.search(piece) is not None
        for piece, end in zip(pieces, ends, strict=True)
    ]
