"""Finds fluent output that owes nothing to its source.

Given "The room was dirty.", t5-small writes that the breakfast buffet was generous. Such a sentence is
nearly as likely with no source at all, whereas a translation is far likelier with its own.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, compress
from operator import sub

import regex

from nmt_runtime.engine.protocol import Hypothesis, TranslationModel
from nmt_runtime.engine.vocabulary import WORD_START
from nmt_runtime.languages.scripts import spoken_length
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.remedies.leads import LEAD

# A second pass is spent only on an output with a low mean log-probability. Models stray most from fragments,
# and do so with most confidence. An output of a few letters gives too little evidence.
_LONGEST_FRAGMENT = 32  # in characters
_LOW_SCORES = ((_LONGEST_FRAGMENT, -0.4), (64, -0.5), (math.inf, -0.6))  # by the length of the source
_MANY_TOKENS, _LOW_SCORE_OF_MANY = 40, -0.8
_FEWEST_LETTERS = 16
_WORDLIKE = regex.compile(r"[\p{L}\p{M}\d]")
# In log-probability for each letter. With t5-small, most inventions gain under 0.45, and translations over
# 0.5. In a fragment the two overlap, and a retry must clear that, since the model has strayed once already.
_LEAST_GAIN, _LEAST_GAIN_OF_FRAGMENT, CLEAR_GAIN = 0.45, 0.5, 0.65


def is_suspect(candidate: Hypothesis, source: str) -> bool:
    scores = candidate.token_scores
    low = next(score for longest, score in _LOW_SCORES if len(source) <= longest)
    low = _LOW_SCORE_OF_MANY if len(scores) > _MANY_TOKENS else low
    return candidate.finished and len(candidate.text) >= _FEWEST_LETTERS and sum(scores) < low * len(scores)


def least_gain(source: str, *, on_retry: bool = False) -> float:
    if len(source) > _LONGEST_FRAGMENT:
        return _LEAST_GAIN
    return CLEAR_GAIN if on_retry else _LEAST_GAIN_OF_FRAGMENT


def gains(suspects: Sequence[Hypothesis], model: TranslationModel, direction: Direction) -> list[float]:
    """How much likelier its source makes the words of each.

    Even an invention owes its lead, its punctuation and its length to the source, so those do not count.
    """
    unprompted = (
        model.score(model.source_ids("", direction), [each.ids for each in suspects], direction)
        if suspects
        else []
    )
    found = []
    for each, alone in zip(suspects, unprompted, strict=True):
        counted = _spell_words([model.target_vocabulary.pieces[number] for number in each.ids[:-1]])
        gain = sum(compress(map(sub, each.token_scores, alone), counted))
        found.append(gain / max(spoken_length(LEAD.sub("", each.text), direction.target), 1))
    return found


def _spell_words(pieces: Sequence[str]) -> list[bool]:
    lead = LEAD.match("".join(pieces).replace(WORD_START, " "))
    ends = accumulate(map(len, pieces))
    return [
        end > (lead.end() if lead else 0) and _WORDLIKE.search(piece) is not None
        for piece, end in zip(pieces, ends, strict=True)
    ]
