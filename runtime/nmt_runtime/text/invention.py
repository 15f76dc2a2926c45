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

# A second pass is spent only on an output with a low mean log-probability. The length checks catch a long
# invention, and one of a few letters gives too little evidence.
_LOW_SCORE = -0.5
_MOST_TOKENS, _FEWEST_LETTERS = 40, 16
# In log-probability for each letter. With t5-small, inventions gain up to 0.4, and translations 0.5 or more.
_LEAST_GAIN = 0.45


def is_suspect(candidate: "Candidate") -> bool:
    scores = candidate.token_scores
    return (
        0 < len(scores) <= _MOST_TOKENS
        and len(candidate.text) >= _FEWEST_LETTERS
        and sum(scores) < _LOW_SCORE * len(scores)
    )


def find(candidates: Sequence["Candidate"], model: "Model", direction: Direction) -> set["Candidate"]:
    if not (suspects := list(filter(is_suspect, candidates))):
        return set()
    unprompted = model.score_without_source([each.ids for each in suspects], direction)
    return {
        each
        for each, alone in zip(suspects, unprompted, strict=True)
        if sum(each.token_scores) - alone < _LEAST_GAIN * spoken_length(each.text, direction.target)
    }
