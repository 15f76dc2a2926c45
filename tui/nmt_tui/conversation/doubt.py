"""Whether a translation deserves a second look. `benchmarks/chat_doubt.py` sets the limits."""

import unicodedata
from functools import cache
from statistics import fmean
from typing import TYPE_CHECKING, Any

import regex

if TYPE_CHECKING:
    from nmt_runtime.translator import Translator

# For a manifest that names no limit. A student, which is a model with a shortlist, is far surer of itself.
_LIMIT, _LIMIT_OF_STUDENT = 1.33, 0.67
_SCORE_WEIGHT, _SCORE_WEIGHT_ALONE = 2, 3.5

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def doubt(score: float, lost: float | None) -> float:
    """From the model's own score, and the share of the message that is lost on the way back, if known."""
    if not score:  # a set phrase, or nothing to translate
        return 0
    return -_SCORE_WEIGHT_ALONE * score if lost is None else lost - _SCORE_WEIGHT * score


def limit(translator: "Translator") -> float:
    """The most doubt that passes without a mark."""
    limits = []
    for model, leg in zip(translator.models, translator.route.legs, strict=True):
        is_student = any(graphs.shortlist for graphs in model.manifest.graphs.values())
        limits.append(leg.direction.doubt_limit or (_LIMIT_OF_STUDENT if is_student else _LIMIT))
    return fmean(limits)


def unexplained(reverse: "Translator", text: str, translation: str) -> float | None:
    """How surprising the text is to the reverse model given its translation, against given nothing.

    That is near 0 where the translation says it all, and near 1 where it is no help. None if no single model
    can read the two.
    """
    model, direction = reverse.models[0], reverse.route.legs[0].direction
    vocabulary, most = model.target_vocabulary, model.manifest.decoding
    given, wanted = model.source_ids(translation, direction), [*vocabulary.encode(text), vocabulary.end_id]
    if len(reverse.models) > 1 or len(given) > most.max_source_tokens or len(wanted) > most.max_target_tokens:
        return None
    helped, alone = model.read([(given, wanted), (model.source_ids("", direction), wanted)], direction)
    return sum(helped.token_scores) / min(sum(alone.token_scores), -1)


def likeness(text: str, reference: str) -> float:
    """chrF from 0 to 1, blind to case and punctuation, and with Hangul spelt out in letters."""
    ours, theirs = (
        _NOT_LETTERS.sub("", unicodedata.normalize("NFD", each.casefold())) for each in (text, reference)
    )
    return 1.0 if ours == theirs else float(_chrf().sentence_score(ours, [theirs]).score) / 100


@cache
def _chrf() -> Any:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF()
