"""Which language a text is in."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from nmt_runtime.languages.tags import COMMON_LANGUAGES

SAMPLE_CHARACTERS = 4000
_SURE_SHARE = 0.8  # of the candidates' probability
_PLAUSIBLE_SHARE = 0.4  # of all languages' probability
_PREFERENCE = 20
_RARE_WEIGHT = 0.1  # the identifier thinks Ligurian as likely as Italian, which misleads it on short texts
_VARIETIES = {"pcm": "en", "yue": "zh", "wuu": "zh", "ary": "ar", "arz": "ar", "nn": "no", "tl": "fil"}
_NO_LANGUAGE = "zxx"
_NOT_WORDS = re.compile(r"://|\w[@/\\_=]\w|[{}<>]")


@dataclass(frozen=True, slots=True)
class Guess:
    language: str
    sure: bool


def detect(text: str, among: Iterable[str] | None = None, *, prefer: Collection[str] = ()) -> Guess:
    """The likeliest language of the start of `text`. The first call takes about a second.

    With `among`, the guess is one of those, and is unsure when the text looks like none of them.
    A language in `prefer` wins a close call, which makes the guess no surer.
    """
    words = [word for word in text[:SAMPLE_CHARACTERS].split() if not _NOT_WORDS.search(word)]
    weights: defaultdict[str, float] = defaultdict(float)
    for label, probability in _identifier().rank(" ".join(words)):
        weight = 1 if label in COMMON_LANGUAGES or label == _NO_LANGUAGE else _RARE_WEIGHT
        weights[_VARIETIES.get(label, label)] += probability * weight
    candidates = list(among or ()) or [language for language in weights if language != _NO_LANGUAGE]
    best = max(candidates, key=weights.__getitem__)
    rivals = sum(weights[language] for language in set(candidates))
    if weights[best] >= max(_SURE_SHARE * rivals, _PLAUSIBLE_SHARE * sum(weights.values())):
        return Guess(best, sure=True)
    favoured = max(candidates, key=lambda code: weights[code] * (_PREFERENCE if code in prefer else 1))
    return Guess(favoured, sure=False)


def unload() -> None:
    """Give back the identifier's memory, about 100 MB, until `detect` is next called."""
    _identifier.cache_clear()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
