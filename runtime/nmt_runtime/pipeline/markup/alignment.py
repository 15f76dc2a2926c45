"""Puts pairs, such as emphasis and links, on the right words of a translation.

Markers inside a sentence spoil its translation, so it is translated without them. Each pair then goes to the
run of words that looks most like a separate translation of its own words.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from nmt_runtime.languages.scripts import ATTACHING, IDEOGRAPHS
from nmt_runtime.pipeline.placeholders import ATOM, ATOMS, MARKER, is_opening

SURE = 0.6  # the likeness, from 0 to 1, at which a run of words is taken for the pair's own
_RECALL_WEIGHT = 2  # a pair that misses a word of its own is worse than one that takes in an article
_DISTANCE_COST = 0.1  # enough to choose between two places that hold the same word

_LETTER = rf"(?![{IDEOGRAPHS}])[\p{{L}}\p{{M}}\p{{N}}]"
_GROUPING = r"(?<=(?<!\d)\d{1,3})\s(?=\d{3}(?!\d))"  # the space in 1 250
_UNIT = regex.compile(
    rf"[{ATOMS}{IDEOGRAPHS}]|(?:{_LETTER}|(?<=\d)[.,:](?=\d)|{_GROUPING}|(?<=\p{{L}})['’](?=\p{{L}}{{1,2}}\b))++"
)
_WORD_PART = regex.compile(rf"(?:{_LETTER})*+")
_WORD_PART_BEFORE = regex.compile(rf"(?r)(?:{_LETTER})*")
_SIGNS = regex.compile(r"(?:\s?[%\p{Sc}]|[\p{P}\p{S}])*+")
_SIGN_OF_AMOUNT = regex.compile(r"(?:\s?[%\p{Sc}](?!\d))?")
_SIGNS_BEFORE = regex.compile(r"(?r)[\p{P}\p{S}]*")


@dataclass(slots=True, eq=False)
class Span:
    """The words of one pair. It has no opening marker, or no closing one, where it leaves the sentence."""

    opening: str
    closing: str
    start: int
    end: int
    children: list["Span"] = field(default_factory=list)


class _Place(NamedTuple):
    likeness: float
    first: int
    stop: int  # in units of the translation


class MarkedSentence:
    def __init__(self, text: str, language: str) -> None:
        self.plain: str = MARKER.sub("", text)
        self._language = language
        stack = [Span("", "", 0, len(self.plain))]
        for count, marker in enumerate(MARKER.finditer(text)):
            offset = marker.start() - count
            if is_opening(marker[0]):
                stack.append(Span(marker[0], "", offset, len(self.plain)))
                stack[-2].children.append(stack[-1])
            elif len(stack) > 1:
                stack[-1].closing, stack[-1].end = marker[0], offset
                stack.pop()
            else:
                stack[0].children = [Span("", marker[0], 0, offset, stack[0].children)]
        self._root = stack[0]
        self.spans = list(_descendants(self._root))

    def bounds(self, span: Span) -> tuple[int, int]:
        """The span, widened to whole words."""
        start, end, text = span.start, span.end, self.plain
        if self._language not in ATTACHING and start < end:
            start = _WORD_PART_BEFORE.match(text, 0, start).start() if text[start].isalpha() else start
            end = _WORD_PART.match(text, end).end() if text[end - 1].isalpha() else end
        return start, end

    def words(self, span: Span) -> str:
        start, end = self.bounds(span)
        return self.plain[start:end]

    def is_whole(self, span: Span) -> bool:
        return len(_UNIT.findall(self.words(span))) == len(_UNIT.findall(self.plain))

    def mark(self, translation: str, glosses: Mapping[Span, Sequence[str]]) -> tuple[str | None, list[Span]]:
        """The translation with every marker (None if it lacks the room), and the pairs that are a guess."""
        units = list(_UNIT.finditer(translation))
        places: dict[Span, _Place] = {}
        if not self._place(
            self._root, _Place(1, 0, len(units)), [_grams(unit[0]) for unit in units], glosses, places
        ):
            return None, self.spans
        marked = self._written(self._root, translation, 0, len(translation), units, places)
        return marked, [span for span in self.spans if places[span].likeness < SURE]

    def _place(
        self,
        parent: Span,
        room: _Place,
        units: list[list[str]],
        glosses: Mapping[Span, Sequence[str]],
        places: dict[Span, _Place],
    ) -> bool:
        """Place the parent's children side by side in its room, the surest first, and so on down."""
        options = {span: self._options(span, room, units, glosses.get(span, ())) for span in parent.children}
        taken: list[_Place] = []
        for span in sorted(
            options,
            key=lambda span: (bool(span.opening and span.closing), -max(options[span], default=(0,))[0]),
        ):
            free = (
                each
                for each in options[span]
                if all(each.stop <= t.first or t.stop <= each.first for t in taken)
            )
            place = next(free, None)
            if place is None or not self._place(span, place, units, glosses, places):
                return False
            taken.append(place)
            places[span] = place
        return True

    def _options(
        self, span: Span, room: _Place, units: list[list[str]], glosses: Sequence[str]
    ) -> list[_Place]:
        """Runs of words inside the room, the likeliest first."""
        if self.is_whole(span):
            return [_Place(1, room.first, room.stop)]
        if (span.start, span.end) == (0, 1) and len(self.words(span)) > 1:  # a drop capital
            return [_Place(1, room.first, room.first + 1)]
        words, scale = self.words(span), len(units) / len(self.plain)
        likeness: dict[tuple[int, int], float] = {}
        for gloss in dict.fromkeys([words, *glosses, *self._with_borrowed_words(span, units, glosses)]):
            for run, score in _likenesses(gloss, units, room, span):
                likeness[run] = max(score, likeness.get(run, 0))
        atoms = set(ATOM.findall(words))
        for first, stop in likeness if atoms else ():
            if not atoms.issubset(unit[0] for unit in units[first:stop]):
                likeness[first, stop] /= 2

        def merit(run: tuple[int, int]) -> float:
            distance = abs(run[0] - span.start * scale) + abs(run[1] - span.end * scale)
            return likeness[run] - _DISTANCE_COST * distance / len(units)

        return [_Place(likeness[run], *run) for run in sorted(likeness, key=merit, reverse=True)]

    def _with_borrowed_words(self, span: Span, units: list[list[str]], glosses: Sequence[str]) -> list[str]:
        """Each gloss, with those of the span's own words that the translation has kept as they were."""
        elsewhere = set(_UNIT.findall(self.plain[: span.start] + " " + self.plain[span.end :]))
        own = (word for word in _UNIT.findall(self.words(span)) if len(word) > 3 and word not in elsewhere)
        borrowed = [word for word in own if _grams(word) in units]
        return [
            " ".join([gloss, *(word for word in borrowed if word.casefold() not in gloss.casefold())])
            for gloss in glosses
        ]

    def _written(
        self,
        parent: Span,
        text: str,
        start: int,
        end: int,
        units: list[regex.Match[str]],
        places: dict[Span, _Place],
    ) -> str:
        pieces = []
        for span in sorted(parent.children, key=lambda span: places[span].first):
            first, last = units[places[span].first].start(), units[places[span].stop - 1].end()
            first, last = self._with_signs(span, text, first, last)
            first, last = max(first, start), min(last, end)
            inside = self._written(span, text, first, last, units, places)
            pieces += [text[start:first], span.opening, inside, span.closing]
            start = last
        return "".join(pieces) + text[start:end]

    def _with_signs(self, span: Span, text: str, first: int, last: int) -> tuple[int, int]:
        """Take in punctuation on the sides where the pair had it. A drop capital stays one letter."""
        held, words = self.plain[span.start : span.end], self.words(span)
        if len(held) == 1 < len(words) and words.startswith(held) and span.closing:
            last = first + 1
        if not _UNIT.match(held):
            first = _SIGNS_BEFORE.match(text, 0, first).start()
        if regex.search(r"^\p{Sc}.*\d$|\d\s?[%\p{Sc}]$", held):
            last = _SIGN_OF_AMOUNT.match(text, last).end()
        elif not _UNIT.match(held[-1:]) or regex.match(r"\p{Sc}", held):
            last = _SIGNS.match(text, last).end()
        return (first if span.opening else 0), (last if span.closing else len(text))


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


def _descendants(span: Span) -> Iterator[Span]:
    for child in span.children:
        yield child
        yield from _descendants(child)


def _grams(unit: str) -> list[str]:
    """What a word is compared by: its runs of three letters, or of two syllables."""
    if ATOM.match(unit):
        return [unit] * 6
    padded = " " + regex.sub(r"[.,:\s]", "", unit.casefold()) + " "
    size = 2 if regex.match(r"\p{Hangul}", unit) else 3
    return [padded[i : i + size] for i in range(len(padded) - size + 1)]


def _likenesses(
    gloss: str, units: list[list[str]], room: _Place, span: Span
) -> Iterator[tuple[tuple[int, int], float]]:
    """An F-score against the gloss, for each run of words that the span could take."""
    words = _UNIT.findall(gloss)
    wanted = Counter(gram for word in words for gram in _grams(word))
    total, longest = wanted.total(), 2 * len(words) + 1
    firsts = range(room.first, room.stop) if span.opening else [room.first]
    for first in firsts if span.closing else range(max(room.first, room.stop - longest), room.stop):
        missing, shared, size = dict(wanted), 0, 0
        # A run that begins with a word that shares nothing is only wanted as a last resort.
        is_hopeless = span.opening and span.closing and wanted.keys().isdisjoint(units[first])
        for stop in range(first + 1, min(first + (1 if is_hopeless else longest), room.stop) + 1):
            for gram in units[stop - 1]:
                size += 1
                if missing.get(gram):
                    missing[gram] -= 1
                    shared += 1
            if span.closing or stop == room.stop:
                score = (1 + _RECALL_WEIGHT) * shared / (_RECALL_WEIGHT * total + size)
                in_compound = len(words) == stop - first == 1 and shared >= max(total - 1, 2)
                yield (first, stop), max(score, SURE * in_compound)
