"""Finds fluent output that owes nothing to its source.

Given "The room was dirty.", t5-small writes that the breakfast buffet was generous. Such a sentence is
nearly as likely with no source at all, whereas a translation is far likelier with its own.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nmt_runtime.manifest import Direction
from nmt_runtime.text.writing import spoken_length

if TYPE_CHECKING:
    from nmt_runtime.model import Candidate, Model

# A second pass is spent only on an output with a low mean log-probability, or for a fragment, which is what
# models stray from most, a middling one. The length checks catch a long invention, and one of a few letters
# gives too little evidence.
_LOW_SCORE, _MIDDLING_SCORE = -0.5, -0.4
_MOST_TOKENS, _FEWEST_LETTERS = 40, 16
_LONGEST_FRAGMENT = 32  # in characters
# In log-probability for each letter. With t5-small, inventions gain up to 0.4, and translations 0.5 or more.
# On a retry of a fragment, inventions have gained up to 0.9, and its translations mostly gain over 1.
LEAST_GAIN, CLEAR_GAIN = 0.45, 0.9


def is_suspect(candidate: "Candidate", source: str) -> bool:
    scores, low = candidate.token_scores, _MIDDLING_SCORE if _is_fragment(source) else _LOW_SCORE
    return (
        0 < len(scores) <= _MOST_TOKENS
        and len(candidate.text) >= _FEWEST_LETTERS
        and sum(scores) < low * len(scores)
    )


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
