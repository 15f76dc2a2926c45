"""Reads the amounts of one sentence."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Literal

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.lexicon import FAMILIES, SIGN, Table, Term, are_rivals, fold, get_lexicon
from nmt_runtime.pipeline.amounts.figures import CODE, FIGURE, digits, number_marks, plain, values
from nmt_runtime.pipeline.placeholders import CLOSES

Readings = frozenset[Decimal | str]

DIGIT = re.compile(r"\d")
_DIGITS = re.compile(r"\d+")
# Before a unit, as in "$(4.5) million". The characters of no width are typed by mistake.
_GAP = Pattern(rf"(?:\)(?<=\p{{Sc}}\([\d.,]+\))|\+)?[{CLOSES}\u200e\u200f]?\s?[\u200b\u200c]?")
_SHORT_GAP = Pattern(r"(?:(?<=\p{L}{2})\.)?\s?")
_UNIT_BEFORE = Pattern(r"(?r)(?:(?<!\p{L})R?\p{Sc}|\p{Sc}|%|\b(?:\p{Lu}\p{L}{1,2}\.?|\p{Lo}\p{M}\.))\s?\(?")
_RUNS_ON = Pattern(r"['’&]\p{L}|\.[\p{Ll}\p{Lo}]|-\d")
# After a price, as in "$40 m²", "$60 B&B", "$5 T-shirt" or the sizes in "S $18 M $20".
_OTHER_LETTER = Pattern(r"\p{L}++[²³&]|(?<=\s)(?:\p{L}++[-/]|\p{Lu}\b)")
_OWN_PRICE = Pattern(r"[\p{Sc}%]\d|(?<=\s)\p{Sc}\s\d(?<!\d\s\p{Sc}\s\d)")
_NEGATIVE = Pattern(r"(?r)(?<=^|[\s(=:])(?<!\d\s)[-−]\p{Sc}?")
_LOSS = Pattern(r"(?r)\(\p{Sc}|\p{Sc}\(")
_OR_MORE = Pattern(r"\+(?!\s?[\d\p{Sc}]|\w)")
_RANGE = Pattern(r"\S{0,3}\s?(?:[-–—~～〜/]|[\p{L}\p{M}]{1,5})\s?\p{Sc}?")
_LIST = Pattern(r"\s?[,–-]\s?|,?\s\p{L}{1,4}\s")
_TIME = re.compile(r"([01]?\d|2[0-4])(?:[.:](\d\d?))?(?::\d\d)?")
_MINUTES = re.compile(r"\s?[0-5]\d(?![\d.,:]?\d)")
_DATE = re.compile(r"\d\d?\.\d\d?\.(?:\d\d){1,2}")
_SEVERAL = re.compile(r"\d\d?\.\d\d|.* .*|\d\d?[,٫]\d\d?")  # also reads as a time, a date or a list
_PLAINLY_DECIMAL = re.compile(r"\d+,\d|0,\d+")
_SHORT_YEAR = Pattern(r"(?r)\d{4}\s?[-–/]\s?|['’]")  # as in 2013-14
_VERSION = re.compile(r"\d+\.\d\d?")
_NAME_BEFORE = Pattern(r"(?r)\p{Lu}\w{1,30}\s|#")
_WORD_BEFORE = Pattern(r"(?r)(?<![\p{L}.])\p{L}[\p{L}.°]{0,15}\s?")
_BEFORE_HOUR = Pattern(r"\s?(?:[\p{L}\p{M}]{1,3}\s)?")
_DEGREES = frozenset({"celsius", "fahrenheit"})
_MOST_MULTIPLIERS, _SHORTEST_IN_COMPOUND = 4, 5


@dataclass(slots=True, eq=False)
class Amount:
    start: int
    end: int  # of the figure
    stop: int  # of its multiplier and unit
    figure: str  # in ASCII digits
    value: Decimal | None  # before the multiplier
    kind: Literal["number", "time", "date", "decade", "label"] = "number"  # a label is a version or a code
    sign: str = ""  # "-", "+" for "18+", or "(" for the brackets of a loss
    multiplier: int = 1
    largest: int = 1  # of the multiplier's words
    scale: Term | None = None  # the first word of the multiplier, even where that may be something else
    units: frozenset[str] = frozenset()  # any one of them
    unit: Term | None = None  # None where the units are only likely, as for the start of a range
    hour: int | None = None  # on the 24-hour clock, where the half of the day is known
    clock: bool = False  # it has minutes, or a word such as "o'clock"
    period: Term | None = None  # such as "p.m."
    readings: Readings = frozenset()  # every value that it may stand for
    pieces: tuple[Readings, ...] = ()  # the other way to read it: as several numbers

    @property
    def unit_after(self) -> Term | None:
        return self.unit if self.unit and self.unit.start > self.start else None

    @property
    def is_price(self) -> bool:
        return bool(self.units) and self.units <= FAMILIES["money"]


class Reading:
    """One side of a translation. Nothing is read before it is asked for."""

    def __init__(self, text: str, language: str) -> None:
        self.text, self.language, self.lexicon = text, language, get_lexicon(language)
        self.amounts = self._amounts() if DIGIT.search(text) else []

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def terms(self) -> list[Term]:
        """Its months, currencies, measures and numbers in words."""
        table = self.lexicon.telling
        may_have_some = table.may_be_in(self.folded) or SIGN.search(self.text)
        return self.scan(table) if may_have_some else []

    @cached_property
    def months(self) -> list[Term]:
        return [term for term in self.scan(self.lexicon.months) if term.values("months", "short_months")]

    @cached_property
    def mentioned(self) -> set[str]:
        """Every unit that some word or sign in it could be."""
        return self._anywhere(self.lexicon.measures).union(*(amount.units for amount in self.amounts))

    def hours_told(self, hour: int) -> set[int]:
        """What an hour is on the 24-hour clock, by each part of the day that is named anywhere."""
        return {each for middle in self._parts_of_day for each in _hours(hour, middle)}

    @cached_property
    def _parts_of_day(self) -> set[float]:
        return set(map(float, self._anywhere(self.lexicon.periods)))

    def _anywhere(self, table: Table) -> set[str]:
        entries = [entry for term in self.scan(table) for entry in term.entries]
        return {entry.value for entry in (*entries, *table.inside_words(self.folded))}

    def scan(self, table: Table) -> list[Term]:
        return list(table.scan(self.text, self.folded))

    def at(self, table: Table, position: int) -> Term | None:
        return table.at(self.text, self.folded, position)

    def says(self, cue: str) -> int:
        return sum(cue in term.values("cues") for term in self.scan(self.lexicon.cue(cue)))

    def after(self, cue: str, position: int) -> Term | None:
        term = self.at(self.lexicon.cue(cue), position + self.folded.startswith(" ", position))
        return term if term and term.sure else None

    def minus_words(self) -> Iterator[tuple[int, int]]:
        """Where a word stands for the minus of a temperature."""
        starts = {amount.start for amount in self.amounts if amount.units & _DEGREES}
        words = self.lexicon.patterns["minus"].finditer(self.folded) if starts else ()
        return (word.span() for word in words if word.end() in starts)

    def _amounts(self) -> list[Amount]:
        found: list[Amount] = []
        for match in FIGURE.finditer(self.text):
            last = found[-1] if found else None
            if not last or match.start() >= last.stop:
                found.append(self._amount(match.start(), match.end(), last))
        for upper, lower in pairwise(reversed(found)):
            if self.is_range(lower, upper):
                _share(lower, upper)
            elif upper.value and self.text[lower.stop : upper.start] in ("", " ") and not lower.unit_after:
                inner = upper.value * upper.multiplier / upper.largest
                if inner < lower.multiplier < upper.largest:
                    lower.multiplier *= upper.largest  # the 만 of "2천500만" serves both figures
                    lower.largest, lower.readings = upper.largest, _scaled(lower.readings, {upper.largest})
        return _compounds(found, self.text)

    def is_range(self, lower: Amount, upper: Amount) -> bool:
        return lower.stop == lower.end and bool(_RANGE.fullmatch(self.text, lower.end, upper.start))

    def _amount(self, start: int, end: int, last: Amount | None) -> Amount:
        text, figure, marks = self.text, plain(self.text[start:end]), number_marks(self.language)
        own, other = (Decimal(figure), None) if figure.isdigit() else values(figure, self.language)
        amount = Amount(start, end, end, figure, other if own is None else own)
        gap = text, last.stop if last else 0, start
        before = _UNIT_BEFORE.match(*gap) or self.lexicon.patterns["unit_before"].match(*gap)
        if before and (term := self.at(self.lexicon.measures, before.start())):
            amount.units = term.values("symbols", "units") & (FAMILIES["money"] | {"percent"})
            amount.unit = term if amount.units else None
        elif last and last.is_price and self.is_range(last, amount):
            amount.units = last.units
        if _NEGATIVE.match(text, 0, start):
            amount.sign = "-"
        elif amount.units and _LOSS.match(text, 0, start) and ")" in text[end : end + 12]:
            amount.sign = "("
        elif _OR_MORE.match(text, end):
            amount.sign = "+"

        readings: set[Decimal | str] = set()
        if amount.value is not None:
            readings |= _whole(figure) if figure.isdigit() else {amount.value}
        is_group = own and other and other < own and figure.endswith("0")  # "3.500" is not three and a half
        if other is not None and not is_group and (self.lexicon.mixed_marks or not marks):
            readings.add(other)
        is_decimal = marks.startswith(",") and _PLAINLY_DECIMAL.fullmatch(figure)
        if not figure.isdigit() and (own is None or (not is_decimal and _SEVERAL.fullmatch(figure))):
            first, *rest = _DIGITS.findall(figure)
            amount.pieces = tuple(map(_whole, [first] if rest == ["00"] else [first, *rest]))
        amount.readings = frozenset(readings or {":".join(_DIGITS.findall(figure))})  # as in "2:11.60"
        self._read_measure(amount)
        self._read_kind(amount, last)
        if self.lexicon.right_to_left and amount.sign == "-" and not amount.units & _DEGREES:
            amount.sign = ""  # there, a dash is often typed on the far side of its space
        return amount

    def _measure_at(self, position: int) -> Term | None:
        """After any words such as "of" or "square"."""
        for _ in range(3):
            term, link = self.at(self.lexicon.measures, position), self.after("link", position)
            if not link or (term and term.end >= link.end):
                return None if _OWN_PRICE.match(self.text, position) else term
            position = _SHORT_GAP.match(self.folded, link.end).end()
        return None

    def _read_measure(self, amount: Amount) -> None:
        """Its multipliers and the unit after them."""
        term, doubtful = self._measure_at(_GAP.match(self.folded, amount.end).end()), False
        for _ in range(_MOST_MULTIPLIERS):
            scales = {10 ** int(power) for power in term.values("multipliers", "letters")} if term else ()
            if not (term and scales) or self.lexicon.patterns["no_multiplier"].match(self.folded, term.start):
                break
            following = self._measure_at(_SHORT_GAP.match(self.folded, term.end).end())
            is_sure = self._multiplies(term, amount, following)
            if amount.scale and not is_sure and not term.values("multipliers"):
                break
            amount.readings = _scaled(amount.readings, scales if is_sure else {1, *scales})
            amount.scale = amount.scale or term
            if doubtful := not is_sure:
                break
            amount.multiplier, amount.largest = amount.multiplier * max(scales), max(amount.largest, *scales)
            amount.stop, amount.pieces, term = term.end, (), following  # "1.25 million" is no time of day
        if term and not (amount.unit or (amount.units and doubtful)):
            self._read_unit(amount, term)

    def _read_unit(self, amount: Amount, term: Term) -> None:
        units = term.values("units", "symbols", *["glued"] * (term.start == amount.end))
        is_suffix = self.text[term.start - 1] == "-" and not term.values("units")  # as in an ordinal
        if units and term.sure and not (is_suffix or _RUNS_ON.match(self.text, term.end)):
            amount.units, amount.unit, amount.stop = units, term, term.end
            other = self.text.startswith("/", term.end) and self.at(self.lexicon.measures, term.end + 1)
            if other and are_rivals(units, other.values("units")):  # as in "100 yards/metres"
                amount.units |= other.values("units")
        elif term.end - term.start > (1 if term.sure else _SHORTEST_IN_COMPOUND):
            amount.units = units or amount.units

    def _multiplies(self, term: Term, amount: Amount, following: Term | None) -> bool:
        """A word does, unless it is also a unit. A letter needs a currency, and must be no part of a name."""
        text, is_unit = self.text, bool(term.values("units", "symbols"))
        if term.values("multipliers") and not is_unit:
            return term.sure
        if self.lexicon.patterns["multiplier"].match(self.folded, term.start):
            return True
        if amount.is_price:
            return not _OTHER_LETTER.match(text, term.start)
        if not (following and following.sure and following.values("units", "symbols") & FAMILIES["money"]):
            return False
        # "30m euros" is a price, and "a 7.5t Euro 6 lorry" is not.
        is_plural = self.folded[following.start : following.end].endswith(self.lexicon.endings)
        is_other = (is_unit or term.values("glued")) and text[amount.end : term.end] != "m"
        return bool(following.values("symbols")) or is_plural or not is_other

    def _read_kind(self, amount: Amount, last: Amount | None) -> None:
        text, figure = self.text, amount.figure
        if amount.multiplier > 1 or amount.is_price:
            return
        if _DATE.fullmatch(figure):
            amount.kind = "date"
        elif last and last.clock and last.stop > last.end and _MINUTES.fullmatch(text, last.stop, amount.end):
            amount.readings = frozenset() if figure == "00" else amount.readings
        elif (time := _TIME.fullmatch(figure)) and self._read_time(amount, int(time[1]), last):
            amount.kind = "time"
        elif not figure.isdigit() and not amount.units and self._is_label(amount, last):
            amount.kind = "label"
            amount.readings |= {digits(figure)}
        elif figure.isdigit() and len(figure) == 4 and self.after("clock", amount.end):  # as in "0230 UTC"
            amount.pieces = tuple(_whole(each) for each in (figure[:2], figure[2:]) if each != "00")
        elif figure.isdigit() and len(figure) == 4 and figure[3] == "0" and self.after("decade", amount.end):
            amount.kind = "decade"
        if len(figure) == 2 and figure.isdigit() and _SHORT_YEAR.match(text, 0, amount.start):
            amount.readings |= {Decimal("19" + figure), Decimal("20" + figure)}

    def _is_label(self, amount: Amount, last: Amount | None) -> bool:
        """As in "Python 3.11" or "sections 4.1 and 4.2", which must not become "3,11"."""
        text, start = self.text, amount.start
        if CODE.fullmatch(text, start, amount.end):
            return True
        if last and last.kind == "label" and _LIST.fullmatch(text, last.end, start):
            return True
        word = _WORD_BEFORE.match(self.folded, 0, start)
        if word and (term := self.at(self.lexicon.cue("label"), word.start())) and term.sure:
            return True
        return bool(_VERSION.fullmatch(amount.figure) and _NAME_BEFORE.match(text, 0, start))

    def _read_time(self, amount: Amount, hour: int, last: Amount | None) -> bool:
        lexicon, position = self.lexicon, amount.end
        word = self.after("clock", position)
        if word and (not amount.unit or amount.unit.end <= word.end):
            amount.stop = word.end
            position = (_MINUTES.match(self.text, word.end) or _SHORT_GAP.match(self.text, word.end)).end()
        elif amount.unit:
            word = None
        period = self.at(lexicon.periods, position + self.folded.startswith(" ", position))
        if lexicon.period_first and not (period and period.is_shared):
            start = max(amount.start - 24, last.stop if last else 0)
            terms = lexicon.periods.scan(self.text[start : amount.start], self.folded[start : amount.start])
            near = (
                one for one in terms if _BEFORE_HOUR.fullmatch(self.folded, start + one.end, amount.start)
            )
            period = next(near, None) if word or not amount.figure.isdigit() else None
        if period and period.sure and period.values("periods") and (word or not amount.unit):
            amount.period = period
        if not (word or amount.period or ":" in amount.figure):
            return False
        amount.clock, amount.unit = bool(word) or not amount.figure.isdigit(), None
        if amount.period or not amount.figure.isdigit():  # otherwise "5 heures" may still be five hours
            amount.units = frozenset()
        hours = {hour}
        if hour > 12 or hour == 0:
            amount.hour = hour % 24
        elif amount.period or (word and lexicon.twelve_hours):
            told = _hours(hour, float(min(amount.period.values("periods"))) if amount.period else math.nan)
            amount.hour = min(told) if len(told) == 1 else None
            hours |= told | {each or 24 for each in told}
        first = frozenset(map(Decimal, hours))
        if amount.figure.isdigit():
            amount.readings = first
        else:
            amount.pieces = (first, *amount.pieces[1:]) if amount.pieces else ()
        return True


def _hours(hour: int, middle: float) -> set[int]:
    """Of the two hours that look alike on a dial, the one in a part of the day, or both if unclear."""
    both = {hour % 12, hour % 12 + 12}
    reach = 6 if middle in (5.9, 17.9) else 5.5 if hour % 12 else 3  # "12 in the morning" may be either
    return {each for each in both if abs((each - middle + 12) % 24 - 12) <= reach} or both


def _whole(figure: str) -> Readings:
    is_code = figure[0] == "0" and len(figure) > 2  # so its zeros count
    return frozenset({figure if is_code else Decimal(figure)})


def _scaled(readings: Readings, scales: Collection[int]) -> Readings:
    return frozenset(one * scale if isinstance(one, Decimal) else one for one in readings for scale in scales)


def _share(lower: Amount, upper: Amount) -> None:
    """In "2 to 3 million" the multiplier may serve both, and in "2 to 5 pm" the half of the day."""
    if lower.value is not None and upper.value and upper.scale:
        scaled = (each for each in upper.readings if isinstance(each, Decimal))
        lower.readings |= {lower.value * (each / upper.value) for each in scaled}
    lower.units = lower.units or upper.units
    if upper.period and lower.hour is None and (time := _TIME.fullmatch(lower.figure)):
        later = {Decimal(time[1]) + 12}
        if lower.pieces:
            lower.pieces = (lower.pieces[0] | later, *lower.pieces[1:])
        else:
            lower.readings |= later


def _compounds(found: list[Amount], text: str) -> list[Amount]:
    """With each such as "1억 2천만" made one, and without the minutes of "15h00"."""
    joined: list[Amount] = []
    for amount in (each for each in found if each.readings):
        last = joined[-1] if joined else None
        rest = [each for each in amount.readings if isinstance(each, Decimal)]
        if (
            last
            and last.value is not None
            and not last.unit_after
            and text[last.stop : amount.start] in ("", " ")
            and 0 < max(rest, default=0) < last.multiplier
            and len(last.pieces) < _MOST_MULTIPLIERS
        ):
            last.pieces = (*(last.pieces or (last.readings,)), amount.readings)
            sums = (one + two for one in last.readings if isinstance(one, Decimal) for two in rest)
            last.readings, last.stop = frozenset(sums), amount.stop
            if not last.unit:
                last.units, last.unit = amount.units, amount.unit
        else:
            joined.append(amount)
    return joined
