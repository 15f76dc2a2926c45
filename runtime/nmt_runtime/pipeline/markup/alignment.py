"""Puts pairs, such as emphasis and links, on the right words of a translation.

Tags inside a sentence spoil its translation, so it is translated without them. Each pair then goes to the
run of words that the model links to its own words, or that looks most like a separate translation of them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, product
from typing import NamedTuple

import regex

from nmt_runtime.languages import Language, Pattern
from nmt_runtime.languages.scripts import IDEOGRAPHS
from nmt_runtime.pipeline.markup.links import Links
from nmt_runtime.pipeline.placeholders import ATOM, ATOMS, TAG, Pair, nest

SURE = 0.6  # the likeness, from 0 to 1, at which a run of words is taken for the pair's own
_RECALL_WEIGHT = 2  # a pair that misses a word of its own is worse than one that takes in an article
_LEAST_SHARE = 0.4  # of a word that may begin or end a pair
_WHOLE_GLOSS_BONUS = 0.2  # keeps a phrase whole, of which only one word is linked strongly
_DISTANCE_COST = 0.1  # enough to choose between two places that hold the same word

_LETTER = rf"(?![{IDEOGRAPHS}])[\p{{L}}\p{{M}}\p{{N}}]"
_GROUPING = r"(?<=(?<!\d)\d{1,3})\s(?=\d{3}(?!\d))"  # the space in 1 250
_UNIT = Pattern(
    rf"[{ATOMS}{IDEOGRAPHS}]|(?:{_LETTER}|(?<=\d)[.,:](?=\d)|{_GROUPING}|(?<=\p{{L}})['’](?=\p{{L}}{{1,2}}\b))++"
)
_WORD_PART = Pattern(rf"(?:{_LETTER})*+")
_WORD_PART_BEFORE = Pattern(rf"(?r)(?:{_LETTER})*")
_SIGNS = Pattern(r"(?:\s?[%\p{Sc}]|[\p{P}\p{S}])*+")
_SIGN_OF_AMOUNT = Pattern(r"(?:\s?[%\p{Sc}](?!\d))?")
_SEPARATOR, _SYLLABLE = Pattern(r"[.,:\s]"), Pattern(r"\p{Hangul}")
_SIGNS_BEFORE = Pattern(r"(?r)[\p{P}\p{S}]*")


class _Place(NamedTuple):
    likeness: float
    first: int
    stop: int  # in units of the translation


class _Clues(NamedTuple):
    """What tells where one pair belongs."""

    glosses: Sequence[str]  # separate translations of its words
    shares: Sequence[float]  # of each unit, by the model's alignment; none without one


class Alignment:
    """Finds the pairs of one sentence in its translations."""

    def __init__(self, text: str, language: Language) -> None:
        self.plain: str = TAG.sub("", text)
        self._language, self._root = language, nest(text)
        self.pairs = list(self._root.descendants())

    def bounds(self, pair: Pair) -> tuple[int, int]:
        """The pair, widened to whole words."""
        start, end, text = pair.start, pair.end, self.plain
        if not self._language.attaching and start < end:
            start = _WORD_PART_BEFORE.match(text, 0, start).start() if text[start].isalpha() else start
            end = _WORD_PART.match(text, end).end() if text[end - 1].isalpha() else end
        return start, end

    def words(self, pair: Pair) -> str:
        start, end = self.bounds(pair)
        return self.plain[start:end]

    def is_whole(self, pair: Pair) -> bool:
        return len(_UNIT.findall(self.words(pair))) == len(_UNIT.findall(self.plain))

    def is_evident(self, translation: str, glosses: Mapping[Pair, Sequence[str]]) -> bool:
        """Whether each pair's gloss is in the translation just once, and has as many words as the pair."""
        units = _UNIT.findall(translation.casefold())
        for pair, (gloss, *_) in glosses.items():
            words = _UNIT.findall(gloss.casefold())
            found = sum(units[first : first + len(words)] == words for first in range(len(units)))
            if found != 1 or len(words) != len(self._spans(pair)):
                return False
        return True

    def mark(
        self, translation: str, glosses: Mapping[Pair, Sequence[str]], links: Links | None = None
    ) -> tuple[str | None, list[Pair]]:
        """The translation with every tag (None if it lacks the room), and the pairs that are a guess."""
        units = list(_UNIT.finditer(translation))
        spans, places = [unit.span() for unit in units], dict[Pair, _Place]()
        clues = {
            pair: _Clues(
                glosses.get(pair, ()), links.shares(spans, self._spans(pair)) if links and spans else ()
            )
            for pair in self.pairs
        }
        if not self._place(
            self._root, _Place(1, 0, len(units)), [_grams(unit[0]) for unit in units], clues, places
        ):
            return None, self.pairs
        marked = self._written(self._root, translation, 0, len(translation), units, places)
        return marked, [pair for pair in self.pairs if places[pair].likeness < SURE]

    def _spans(self, pair: Pair) -> list[tuple[int, int]]:
        return [unit.span() for unit in _UNIT.finditer(self.plain, *self.bounds(pair))]

    def _place(
        self,
        parent: Pair,
        room: _Place,
        units: list[list[str]],
        clues: Mapping[Pair, _Clues],
        places: dict[Pair, _Place],
    ) -> bool:
        """Place the parent's children side by side in its room, the surest first, and so on down."""
        options = {pair: self._options(pair, room, units, clues[pair]) for pair in parent.children}
        taken: list[_Place] = []
        for pair in sorted(
            options,
            key=lambda pair: (bool(pair.opening and pair.closing), -max(options[pair], default=(0,))[0]),
        ):
            free = (
                each
                for each in options[pair]
                if all(each.stop <= t.first or t.stop <= each.first for t in taken)
            )
            place = next(free, None)
            if place is None or not self._place(pair, place, units, clues, places):
                return False
            taken.append(place)
            places[pair] = place
        return True

    def _options(self, pair: Pair, room: _Place, units: list[list[str]], clues: _Clues) -> list[_Place]:
        """Runs of words inside the room, the likeliest first."""
        if self.is_whole(pair):
            return [_Place(1, room.first, room.stop)]
        if (pair.start, pair.end) == (0, 1) and len(self.words(pair)) > 1:  # a drop capital
            return [_Place(1, room.first, room.first + 1)]
        words, scale = self.words(pair), len(units) / len(self.plain)
        glosses, shares = clues
        likeness: dict[tuple[int, int], float] = {}
        for gloss in dict.fromkeys([words, *glosses, *self._with_borrowed_words(pair, units, glosses)]):
            for run, score in _likenesses(gloss, units, room, pair):
                likeness[run] = max(score, likeness.get(run, 0))
        if shares:
            likeness = _with_links(likeness, shares, room, pair)
        atoms = set(ATOM.findall(words))
        for first, stop in likeness if atoms else ():
            if not atoms.issubset(unit[0] for unit in units[first:stop]):
                likeness[first, stop] /= 2

        def merit(run: tuple[int, int]) -> float:
            distance = abs(run[0] - pair.start * scale) + abs(run[1] - pair.end * scale)
            return likeness[run] - _DISTANCE_COST * distance / len(units)

        return [_Place(likeness[run], *run) for run in sorted(likeness, key=merit, reverse=True)]

    def _with_borrowed_words(self, pair: Pair, units: list[list[str]], glosses: Sequence[str]) -> list[str]:
        """Each gloss, with those of the pair's own words that the translation has kept as they were."""
        elsewhere = set(_UNIT.findall(self.plain[: pair.start] + " " + self.plain[pair.end :]))
        own = (word for word in _UNIT.findall(self.words(pair)) if len(word) > 3 and word not in elsewhere)
        borrowed = [word for word in own if _grams(word) in units]
        return [
            " ".join([gloss, *(word for word in borrowed if word.casefold() not in gloss.casefold())])
            for gloss in glosses
        ]

    def _written(
        self,
        parent: Pair,
        text: str,
        start: int,
        end: int,
        units: list[regex.Match[str]],
        places: dict[Pair, _Place],
    ) -> str:
        pieces = []
        for pair in sorted(parent.children, key=lambda pair: places[pair].first):
            first, last = units[places[pair].first].start(), units[places[pair].stop - 1].end()
            first, last = self._with_signs(pair, text, first, last)
            first, last = max(first, start), min(last, end)
            inside = self._written(pair, text, first, last, units, places)
            pieces += [text[start:first], pair.opening, inside, pair.closing]
            start = last
        return "".join(pieces) + text[start:end]

    def _with_signs(self, pair: Pair, text: str, first: int, last: int) -> tuple[int, int]:
        """Take in punctuation on the sides where the pair had it. A drop capital stays one letter."""
        held, words = self.plain[pair.start : pair.end], self.words(pair)
        if len(held) == 1 < len(words) and words.startswith(held) and pair.closing:
            last = first + 1
        if not _UNIT.match(held):
            first = _SIGNS_BEFORE.match(text, 0, first).start()
        if regex.search(r"^\p{Sc}.*\d$|\d\s?[%\p{Sc}]$", held):
            last = _SIGN_OF_AMOUNT.match(text, last).end()
        elif not _UNIT.match(held[-1:]) or regex.match(r"\p{Sc}", held):
            last = _SIGNS.match(text, last).end()
        return (first if pair.opening else 0), (last if pair.closing else len(text))


def counterpart(split: Sequence[str], translation: str) -> str:
    """The words of `translation` that stand where the middle third of `split`, another translation, does."""
    left, middle, right, words = (_UNIT.findall(text.casefold()) for text in (*split, translation))
    blocks = SequenceMatcher(None, [*left, *middle, *right], words, autojunk=False).get_matching_blocks()
    same = {block.a + i: block.b + i for block in blocks for i in range(block.size)}
    # Only the words on either side can vouch for the place.
    start = same.get(len(left) - 1) if left else -1
    stop = same.get(len(left) + len(middle)) if right else len(words)
    if start is None or stop is None or stop - start - 1 > 2 * len(middle):
        return ""
    return " ".join(words[start + 1 : stop])


def _grams(unit: str) -> list[str]:
    """What a word is compared by: its runs of three letters, or of two syllables."""
    if ATOM.match(unit):
        return [unit] * 6
    padded = " " + _SEPARATOR.sub("", unit.casefold()) + " "
    size = 2 if _SYLLABLE.match(unit) else 3
    return [padded[i : i + size] for i in range(len(padded) - size + 1)]


def _f_score(shared: float, wanted: float, size: int) -> float:
    return (1 + _RECALL_WEIGHT) * shared / (_RECALL_WEIGHT * wanted + size)


def _with_links(
    likeness: dict[tuple[int, int], float], shares: Sequence[float], room: _Place, pair: Pair
) -> dict[tuple[int, int], float]:
    """An F-score against the linked words instead, unless no run is sure that way.

    A phrase that the translation has split takes in what lies between its parts, if that is little.
    """
    sums = [0, *accumulate(shares)]
    ends = [index for index in range(room.first, room.stop) if shares[index] >= _LEAST_SHARE]
    firsts = ends if pair.opening else [room.first]
    stops = [end + 1 for end in ends] if pair.closing else [room.stop]
    linked = {
        (first, stop): _f_score(sums[stop] - sums[first], max(sums[-1], 1), stop - first)
        for first, stop in (*likeness, *product(firsts, stops))
        if first < stop
    }
    if max(linked.values(), default=0) < SURE:
        return likeness
    return {run: score + _WHOLE_GLOSS_BONUS * (likeness.get(run) == 1) for run, score in linked.items()}


def _likenesses(
    gloss: str, units: list[list[str]], room: _Place, pair: Pair
) -> Iterator[tuple[tuple[int, int], float]]:
    """An F-score against the gloss, for each run of words that the pair could take."""
    words = _UNIT.findall(gloss)
    wanted = Counter(gram for word in words for gram in _grams(word))
    total, longest = wanted.total(), 2 * len(words) + 1
    firsts = range(room.first, room.stop) if pair.opening else [room.first]
    for first in firsts if pair.closing else range(max(room.first, room.stop - longest), room.stop):
        missing, shared, size = dict(wanted), 0, 0
        # A run that begins with a word that shares nothing is only wanted as a last resort.
        is_hopeless = pair.opening and pair.closing and wanted.keys().isdisjoint(units[first])
        for stop in range(first + 1, min(first + (1 if is_hopeless else longest), room.stop) + 1):
            for gram in units[stop - 1]:
                size += 1
                if missing.get(gram):
                    missing[gram] -= 1
                    shared += 1
            if pair.closing or stop == room.stop:
                score = _f_score(shared, total, size)
                in_compound = len(words) == stop - first == 1 and shared >= max(total - 1, 2)
                yield (first, stop), max(score, SURE * in_compound)
