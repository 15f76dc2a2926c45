"""A rough dictionary read off a corpus, good enough to find one word on both sides of a pair."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import regex

from nmt_runtime.languages import read_data
from nmt_train.corpora.cleaning import Pair

MIN_DICE = 0.4
MIN_MEETINGS = 3
MIN_LETTERS = 3  # in the longer of the two words: shorter ones are grammar
MAX_SHARE = 0.02  # a lower-case word in more of the sentences than this is grammar too

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CAPITALISED_INSIDE = regex.compile(r"(?<=\p{Ll} )\p{Lu}\p{Ll}{2,}")
_PARTICLES = frozenset(read_data("", "corpus")["particles"])

Span = tuple[int, int]


class Link(NamedTuple):
    """Where a word and its translation lie."""

    source: Span
    target: Span
    noun: bool  # a name, or capitalised in a language that capitalises nouns


def _words(text: str) -> dict[str, Span]:
    """The words that occur once. A word also counts without its particle."""
    found = [(match[0], match.start()) for match in _WORD.finditer(text)]
    found += [(word[:-1], start) for word, start in found if len(word) > 1 and word[-1] in _PARTICLES]
    counts = Counter(word for word, _ in found)
    return {word: (start, start + len(word)) for word, start in found if counts[word] == 1}


class Lexicon:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        sources, targets, meetings = Counter[str](), Counter[str](), Counter[Pair]()
        capitalised = Counter[str]()  # other than at the start of a sentence
        for source, target in pairs:
            source_words, target_words = _words(source), _words(target)
            sources.update(source_words.keys())
            targets.update(target_words.keys())
            meetings.update(product(source_words, target_words))
            capitalised.update(_CAPITALISED_INSIDE.findall(f"{source}\n{target}"))
        seen = sources + targets
        self._nouns = {word for word, count in capitalised.items() if count > 2 * seen[word.lower()]}
        self._translations: dict[str, dict[str, float]] = {}
        for (word, other), count in meetings.items():
            dice = 2 * count / (sources[word] + targets[other])
            if count < MIN_MEETINGS or dice < MIN_DICE or max(len(word), len(other)) < MIN_LETTERS:
                continue
            if self._is_noun(word, other) or max(sources[word], targets[other]) <= MAX_SHARE * len(pairs):
                self._translations.setdefault(word, {})[other] = dice

    def links(self, source: str, target: str) -> list[Link]:
        target_words, links = _words(target), []
        for word, span in _words(source).items():
            options = {
                other: dice
                for other, dice in self._translations.get(word, {}).items()
                if other in target_words
            }
            if word in target_words and (word.isdigit() or word.istitle()) and len(word) > 1:
                options[word] = 1.0
            if options:
                other = max(options, key=options.__getitem__)
                links.append(Link(span, target_words[other], self._is_noun(word, other)))
        return links

    def _is_noun(self, *words: str) -> bool:
        return any(word in self._nouns for word in words)
