"""Finds fluent output that owes nothing to its source.

Given "The room was dirty.", t5-small writes that the breakfast buffet was generous. Such a sentence is
nearly as likely with no source at all, whereas a translation is far likelier with its own.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, compress
from operator import sub

from nmt_runtime.engine.protocol import Hypothesis, TranslationModel
from nmt_runtime.engine.vocabulary import WORD_START
from nmt_runtime.languages import Pattern, get_language
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.driver import Work, read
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


def is_suspect(candidate: Hypothesis, source: str) -> bool:
    low = next(score for longest, score in _LOW_SCORES if len(source) <= longest)
    low = _LOW_SCORE_OF_MANY if len(candidate.ids) > _MANY_TOKENS else low
    return candidate.finished and len(candidate.text) >= _FEWEST_LETTERS and candidate.score < low


def first_hallucination(
    model: TranslationModel, direction: Direction, text: str, shown: str, beam: Sequence[Hypothesis]
) -> Work[int]:
    """Its rank, or the beam's length. What a model ranks below one is usually a variation on it.

    Even a hallucination owes its lead, punctuation and length to the source, so those are left out.
    """
    suspects = {rank: each for rank, each in enumerate(beam) if is_suspect(each, shown)}
    if not suspects:
        return len(beam)
    sources = model.source_ids(shown, direction), model.source_ids("", direction)
    readings = yield from read(
        model, direction, [(ids, each.ids) for each in suspects.values() for ids in sources]
    )
    least = _LEAST_GAIN if len(text) > _LONGEST_FRAGMENT else _LEAST_GAIN_OF_FRAGMENT
    for (rank, each), prompted, alone in zip(suspects.items(), readings[::2], readings[1::2], strict=True):
        counted = _spell_words([model.target_vocabulary.pieces[number] for number in each.ids[:-1]])
        gain = sum(compress(map(sub, prompted.token_scores, alone.token_scores), counted))
        if gain < least * max(get_language(direction.target).spoken_length(LEAD.sub("", each.text)), 1):
            return rank
    return len(beam)


def _spell_words(pieces: Sequence[str]) -> list[bool]:
    lead = LEAD.match("".join(pieces).replace(WORD_START, " "))
    ends = accumulate(map(len, pieces))
    return [
        end > (lead.end() if lead else 0) and _WORDLIKE.search(piece) is not None
        for piece, end in zip(pieces, ends, strict=True)
    ]
