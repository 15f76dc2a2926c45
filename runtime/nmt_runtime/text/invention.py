"""Finds fluent output that owes nothing to its source.

Given "The room was dirty.", t5-small writes that the breakfast buffet was generous. Such a sentence is
nearly as likely with no source at all, whereas a translation is far likelier with its own.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from nmt_runtime.manifest import Direction
from nmt_runtime.text.writing import spoken_length

if TYPE_CHECKING:
    from nmt_runtime.model import Candidate, Model

# A second pass is spent only on an output with a low mean log-probability. Models stray most from fragments,
# and do so with most confidence. An output of a few letters gives too little evidence.
_LONGEST_FRAGMENT = 32  # in characters
_LOW_SCORES = ((_LONGEST_FRAGMENT, -0.4), (64, -0.5), (math.inf, -0.6))  # by the length of the source
_MANY_TOKENS, _LOW_SCORE_OF_MANY = 40, -0.8
_FEWEST_LETTERS = 16
# In log-probability for each letter. With t5-small, inventions gain up to 0.4, and translations 0.5 or more.
# On a retry of a fragment, inventions have gained up to 0.9, and its translations mostly gain over 1.
LEAST_GAIN, CLEAR_GAIN = 0.45, 0.9


def is_suspect(candidate: "Candidate", source: str) -> bool:
    scores = candidate.token_scores
    low = next(score for longest, score in _LOW_SCORES if len(source) <= longest)
    low = _LOW_SCORE_OF_MANY if len(scores) > _MANY_TOKENS else low
    return candidate.finished and len(candidate.text) >= _FEWEST_LETTERS and sum(scores) < low * len(scores)


def least_gain_on_retry(source: str) -> float:
    return CLEAR_GAIN if _is_fragment(source) else LEAST_GAIN


def gains(suspects: Sequence["Candidate"], model: "Model", direction: Direction) -> dict["Candidate", float]:
    """How much likelier its source makes each."""
    unprompted = model.score_without_source([each.ids for each in suspects], direction) if suspects else []
    return {
        each: (sum(each.token_scores) - alone) / max(spoken_length(each.text, direction.target), 1)
        for each, alone in zip(suspects, unprompted, strict=True)
    }


def _is_fragment(source: str) -> bool:
    return len(source) <= _LONGEST_FRAGMENT
