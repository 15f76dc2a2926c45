"""Tidies sentences, and drops the pairs that would teach a model nothing or the wrong thing."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

import regex

from nmt_runtime.languages import Pattern, read_data

Pair = tuple[str, str]

MAX_CHARACTERS = 2000
# In UTF-8 bytes, which even out scripts: a Hindi sentence has up to three times the bytes of its English.
MAX_LENGTH_RATIO = 6
LENGTH_SLACK = 12

# The joiners U+200C and U+200D are not here, since Persian and Indic spelling depends on them.
_INVISIBLE = regex.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_NOT_WORDS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_SPACE_BEFORE_MARK = regex.compile(r" (?=[,.](?: |$))")
_SENTENCE_START = regex.compile(r"(?<=^|[!?] |\w\w\. )\p{Ll}")


def normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@cache
def _restyling(language: str) -> list[tuple[Pattern, str]]:
    return [
        (Pattern(source), replacement) for source, replacement in read_data(language, "corpus")["restyling"]
    ]


def restyle(text: str, language: str) -> str:
    """Undo a corpus's tokenised spacing and lower-casing, so that a model does not learn to write them."""
    for pattern, replacement in _restyling(language):
        text = pattern.sub(replacement, text)
    return str(_SENTENCE_START.sub(lambda found: found[0].upper(), _SPACE_BEFORE_MARK.sub("", text)))


def fingerprint(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=12).digest()


def sentence_key(text: str) -> str:
    """The same for sentences that differ only in case, punctuation or spacing."""
    return _NOT_WORDS.sub("", text.casefold()) or text


def _fault(pair: Pair) -> str | None:
    if not all(pair):
        return "a side is empty"
    if max(map(len, pair)) > MAX_CHARACTERS:
        return f"over {MAX_CHARACTERS} characters"
    if "\ufffd" in pair[0] or "\ufffd" in pair[1]:
        return "damaged characters"
    shorter, longer = sorted(len(side.encode()) for side in pair)
    if longer > MAX_LENGTH_RATIO * (shorter + LENGTH_SLACK):
        return "lengths too different"
    if pair[0] == pair[1] and pair[0].count(" ") >= 3:
        return "not translated"
    return None


def clean(pairs: Iterable[Pair], dropped: Counter[str]) -> Iterator[Pair]:
    """The usable pairs, each once. The others are counted in `dropped`, by reason."""
    seen: set[Pair] = set()
    for first, second in pairs:
        pair = normalize(first), normalize(second)
        if reason := _fault(pair) or ("duplicate" if pair in seen else None):
            dropped[reason] += 1
        else:
            seen.add(pair)
            yield pair
