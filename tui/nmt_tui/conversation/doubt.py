"""Whether a translation deserves a second look. `benchmarks/chat_doubt.py` sets the thresholds."""

import math
import unicodedata
from functools import cache
from typing import Any

import regex

# Both measures run from 0 to 1 for any model, so a better model simply gets fewer marks.
THRESHOLD = 0.55
ONE_WAY_THRESHOLD = 0.66  # for the model's score alone, where nothing translates back

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def likeness(text: str, reference: str) -> float:
    """chrF from 0 to 1, blind to case and punctuation, and with Hangul spelt out in letters."""
    ours, theirs = (
        _NOT_LETTERS.sub("", unicodedata.normalize("NFD", each.casefold())) for each in (text, reference)
    )
    return 1.0 if ours == theirs else float(_chrf().sentence_score(ours, [theirs]).score) / 100


def confidence(original: str, score: float, back: str | None) -> float:
    """The mean of a token's probability and of how much of the original came back."""
    probability = math.exp(min(score, 0))
    return probability if back is None else (probability + likeness(back, original)) / 2


def is_doubtful(original: str, score: float, back: str | None) -> bool:
    return confidence(original, score, back) < (ONE_WAY_THRESHOLD if back is None else THRESHOLD)


@cache
def _chrf() -> Any:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF()
