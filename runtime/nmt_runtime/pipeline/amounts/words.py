"""Numbers that are written as words."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.lexicon import Term
from nmt_runtime.pipeline.amounts.amount import Reading, Readings

_LETTER = Pattern(r"[\p{L}\p{M}]")
_ROMAN = Pattern(r"(?<!\p{Latin})(X{0,3})(IX|IV|V?I{0,3})(?<=[IVX])(?!\p{Lu})\p{Ll}{0,3}(?!\p{Latin})")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_LONGEST_PHRASE = 12  # in words
_SHORTEST_IN_COMPOUND = 4  # as in "dreijährig"; a shorter word would be found anywhere


class Phrase(NamedTuple):
    start: int
    end: int
    readings: frozenset[Decimal]  # "three hundred and fifty" is also 3 and 300

    @property
    def value(self) -> Decimal:
        return max(self.readings)


def _phrase_at(side: Reading, start: int) -> Phrase | None:
    text, folded, table = side.text, side.folded, side.lexicon.numbers
    terms: list[Decimal] = []
    readings: set[Decimal] = set()
    end, sure, adds = start, False, False
    for _ in range(_LONGEST_PHRASE):
        joint = side.after("and", end) if terms and terms[-1] >= 100 else None
        position = joint.end if joint else end
        word = table.at(text, folded, position + folded.startswith(" ", position), in_word=True)
        if not word or (terms and not word.sure and word.start > end and word.end - word.start < 4):
            break
        numbers = sorted(map(Decimal, word.values("cardinals", "numerals")))
        if powers := word.values("multipliers"):
            unit = terms and side.at(side.lexicon.measures, word.start)
            if unit and unit.values("units", "symbols"):  # "mil" may be miles
                break
            scale, smaller = 10 ** max(map(int, powers)), [terms.pop() if terms else Decimal(1)]
            while terms and terms[-1] < scale:  # as in "two hundred five thousand"
                smaller.append(terms.pop())
            terms.append(sum(smaller, Decimal()) * scale)
        elif not terms:
            terms.append(numbers[0])
            readings.update(numbers)
        elif adds and _completes(terms[-1], numbers[0], word):
            terms.append(numbers[0])
        else:
            break
        readings.add(sum(terms, Decimal()))
        end, sure, adds = word.end, word.sure, bool(word.values("cardinals", "multipliers"))
    is_word = sure or end - start >= _SHORTEST_IN_COMPOUND
    return Phrase(start, end, frozenset(readings)) if readings and is_word else None


def _completes(tens: Decimal, number: Decimal, word: Term) -> bool:
    """As "five" does "twenty" or "hundred"."""
    return (
        (number == 1 or bool(word.values("cardinals"))) and tens >= 20 and tens % 10 ** len(str(number)) == 0
    )


def phrases(side: Reading) -> Iterator[Phrase]:
    """Every run of words that may stand for a number."""
    end = 0
    for word in side.lexicon.word_start.finditer(side.folded, overlapped=True):
        if word.start() >= end and (phrase := _phrase_at(side, word.start())):
            end = phrase.end
            yield phrase


def cardinals(side: Reading) -> list[Phrase]:
    """The plain numbers of two or more. "One" is too often an article or a pronoun."""
    found: list[Phrase] = []
    for term in side.terms:
        if term.values("cardinals") and not (found and term.start < found[-1].end):
            phrase = _phrase_at(side, term.start)
            forms = {entry.form for entry in term.entries}
            is_listed = side.folded[term.start : term.end] in forms or (phrase and phrase.end > term.end)
            if phrase and is_listed and not _LETTER.match(side.folded, phrase.end):
                found.append(phrase)
    return found


def halves(side: Reading, pattern: str) -> Iterator[tuple[int, int, Decimal]]:
    """The start, end and whole number of each match of a pattern such as "two and a half"."""
    for match in side.lexicon.patterns[pattern].finditer(side.folded):
        word = match["whole"] or "1"
        term = side.lexicon.numbers.at(word, word, 0)
        if word.isdecimal() and len(word) < 4:
            yield match.start(), match.end(), Decimal(word)
        elif (
            term
            and term.end == len(word)
            and (numbers := term.values("cardinals") or term.values("numerals") & {"1"})
        ):
            yield match.start(), match.end(), Decimal(min(numbers))


def spelled(side: Reading) -> Iterator[Readings]:
    """What each word that is no figure may stand for, where the other side has a figure."""
    for tens, units in _ROMAN.findall(side.text):
        yield frozenset({Decimal(10 * len(tens) + _ROMAN_UNITS.index(units))})
    half_past = {end for _, end, _ in halves(side, "half_before")}  # "halb drei" is 2:30
    yield from (
        frozenset(each - (phrase.end in half_past) for each in phrase.readings) for phrase in phrases(side)
    )
    yield from (frozenset({whole + Decimal("0.5")}) for *_, whole in halves(side, "and_a_half"))
    for term in side.months:
        if term.sure:
            yield frozenset(map(Decimal, term.values("months", "short_months")))
    for amount in side.amounts:  # the 1990s are the 90s, in some languages of the 20th century
        if amount.kind == "decade":
            yield from (
                frozenset({Decimal(each)}) for each in (amount.figure[2:], int(amount.figure[:2]) + 1)
            )
        elif len(amount.figure) == 2 and amount.figure.endswith("0"):
            yield frozenset({Decimal("19" + amount.figure), Decimal("20" + amount.figure)})
