"""Text that is not in the language that it was said to be in."""

from collections.abc import Sequence
from operator import gt
from random import Random
from typing import Literal

from nmt_runtime.errors import InputError
from nmt_runtime.languages.detection import SAMPLE_CHARACTERS, can_detect, detect, shares
from nmt_runtime.languages.language import Pattern
from nmt_runtime.languages.scripts import IDEOGRAPHS, SCRIPT_STOPS, WORD
from nmt_runtime.languages.tags import language_name

# The identifier's probabilities. Leaving a sentence without a flag takes far more than flagging it.
_DOUBTFUL_SOURCE, _UNLIKELY_SOURCE = 0.015, 0.1
_SURE_TARGET, _SURE_ODDS = 0.3, 30
_LIKELY_TARGET, _LIKELY_ODDS = 0.1, 10

_LONGEST_PARTICLE = 3  # letters, as in "Vasco da Gama"

_CLAUSE_END = Pattern(r"""[,;:()"“”„«»–—，：「」]""")
_SENTENCE_END = Pattern(rf"[.!?]\s|[{SCRIPT_STOPS}]")
_UNSPACED = Pattern(rf"[{IDEOGRAPHS}\p{{Thai}}]{{5}}")
_LEAST_SENTENCES, _LEAST_BYTES = 2, 60  # of a file that can be refused
_GLANCE, _SURE_FILE = 300, 0.9  # the usual file shows in its first characters that it is right
_MOST_SENTENCES = 400  # that are looked at, spread over the file
_LEAST_OWN_SHARE = 0.05  # of a mixed file's characters


def other_language(sentence: str, source: str, target: str) -> Literal["target", "unknown"] | None:
    """None if it may well be in the source language, or is too short to tell."""
    if not (words := _telling_words(sentence)) or not can_detect(source):
        return None
    ours, theirs = shares(words, source, target)
    if theirs > max(_SURE_TARGET, _SURE_ODDS * ours):
        # It may only quote the target language, and then its own words must not be left in silence.
        clauses = filter(None, map(_telling_words, _CLAUSE_END.split(sentence)))
        return "unknown" if any(gt(*shares(each, source, target)) for each in clauses) else "target"
    if _DOUBTFUL_SOURCE <= ours < _UNLIKELY_SOURCE:  # then words with capitals may be nouns, and settle it
        ours = shares(sentence, source)[0]
    return "unknown" if ours < _DOUBTFUL_SOURCE or theirs > max(_LIKELY_TARGET, _LIKELY_ODDS * ours) else None


def check_language(texts: Sequence[str], source: str) -> None:
    """Refuse a file's prose if it is plainly in another language, with next to none in the source's."""
    start = " ".join(text[:_GLANCE] for text in texts[:_LEAST_BYTES])[:_GLANCE]
    if len(start.encode()) < _LEAST_BYTES or not can_detect(source) or shares(start, source)[0] > _SURE_FILE:
        return
    sentences = (each for text in _spread(texts) for each in _SENTENCE_END.split(text[:SAMPLE_CHARACTERS]))
    told = list(filter(None, map(_telling_words, _spread(list(sentences)))))
    whole = " ".join(told)
    if len(told) < _LEAST_SENTENCES or len(whole.encode()) < _LEAST_BYTES:
        return
    guess = detect(whole)
    ours, theirs = shares(whole, source, guess.language)
    if ours > _DOUBTFUL_SOURCE or theirs < _SURE_FILE:
        return
    own = (each for each in told if gt(*shares(each, source, guess.language)))
    if sum(map(len, own)) < _LEAST_OWN_SHARE * len(whole):
        seems, said = language_name(guess.language), language_name(source)
        raise InputError(f"the text seems to be {seems}, not {said}: name {guess.language} as its language")


def _spread(texts: Sequence[str]) -> Sequence[str]:
    """A seeded sample, since a fixed step would see only one side of a bilingual file."""
    return Random(0).sample(texts, _MOST_SENTENCES) if len(texts) > _MOST_SENTENCES else texts


def _telling_words(sentence: str) -> str:
    """Without the names, which are foreign in any language. One word tells nothing, unless it is a clause."""
    words = list(dict.fromkeys(WORD.findall(sentence.lower() if sentence.isupper() else sentence)))
    small = [word for word in words[1:] if not word[0].isupper()]
    is_name = 2 * len(small) < len(words) and all(len(word) <= _LONGEST_PARTICLE for word in small)
    words[1:] = [] if is_name else small
    return " ".join(words) if len(words) > 1 or _UNSPACED.search("".join(words)) else ""
