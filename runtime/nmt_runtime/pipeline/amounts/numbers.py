"""Whether a translation has its source's numbers, however each language writes them."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import regex

from nmt_runtime.languages.scripts import ATTACHING, DECIMAL_COMMA
from nmt_runtime.pipeline.amounts.dates import DOTTED_DATE, date_changed
from nmt_runtime.pipeline.amounts.halves import half_lost, halves_in_figures
from nmt_runtime.pipeline.amounts.number_words import (
    cardinal_phrases,
    knows_scales,
    multiply,
    scale_at,
    spelled_numbers,
)
from nmt_runtime.pipeline.amounts.signs import sign_changed
from nmt_runtime.pipeline.amounts.unit_symbols import UNIT_SYMBOL

Readings = frozenset[Decimal | str]

FIGURE = regex.compile(
    r"(?:\d{1,3}(?:[ \u00a0\u202f\u2009]\d{3}(?!\d))++|\d++|(?<![\w.])\.\d++)(?:[.,:'’٫٬]\d++)*+"
)
_DIGIT = regex.compile(r"\d")
_DIGITS = regex.compile(r"\d+")
_WITH_POINT = regex.compile(r"(?:[1-9]\d{0,2}(?:[,'’٬\s]\d{2,3})*[,'’٬\s]\d{3}|\d*)(?:[.٫]\d+)?")
_GROUPING = regex.compile(r"[^\d.]")
_SWAP_MARKS = str.maketrans(".,", ",.")
_COMPOUND = regex.compile(r"\d\d?\.\d\d|.*\s.*|\d\d?,\d\d?")  # also reads as a time, a date or a list
_HALF_DAY = regex.compile(
    r"(?:[.:]\d\d)?(?:\s?(?:-|–|to|and|or)\s?[\d.:]{1,5})?"
    r"\s?(?:[ap]\.?\s?m\b|o['’]clock|in the [ae]|at night|tonight|बजे|시)",
    regex.IGNORECASE,
)
_MORNING = regex.compile(r"(?i)(?<!12(?:[.:]\d\d)?)\s?a\.?\s?m\b")
_PLAINLY_DECIMAL = regex.compile(r"\d+,\d|0,\d+")  # in a language with a decimal comma
_RANGE = regex.compile(r"\s?(?:[-–~]|\p{L}{1,4}\s)\s?\p{Sc}?")
_DECADE = regex.compile(r"['’]?s\b|er|년대|\sके दशक")
_BEFORE_SHORT_YEAR = regex.compile(r"\d{4}[-–/]$|['’]$")
_LABEL = regex.compile(
    r"(?r)(?:\p{Lu}\w+|(?:version|section|chapter|figure|table|release|clause|paragraph|article|item|step|rule"
    r"|annex|appendix|exercise|equation)s?|\b(?:[Ff]ig|[Ss]ec|[Aa]rt|[Pp]ara|[Ee]q|[Vv]er)\.)\s|#"
)
_LIST_JOINT = regex.compile(r"\s?[,–-]\s?|,?\s(?:and|or|to|und|oder|bis|et|ou|à)\s")
_LAST_OF_LIST = regex.compile(r"\s(?:und|et)\s\d")  # as in "Klassen 5,6 und 7"
_MEASURE = regex.compile(rf"\s?(?:%|per ?cent|\p{{Sc}})|{UNIT_SYMBOL}")


@dataclass(frozen=True, slots=True)
class Amount:
    start: int
    end: int  # of the figure, before any multiplier
    figure: str  # in ASCII digits
    readings: Readings
    pieces: tuple[Readings, ...] = ()  # the other way to read it: as several numbers


def _value(figure: str, language: str) -> Decimal | None:
    """By the language's own marks or, where those make no number, by the others."""
    own, other = figure, figure.translate(_SWAP_MARKS)
    for spelling in (other, own) if language in DECIMAL_COMMA else (own, other):
        if _WITH_POINT.fullmatch(spelling):
            return Decimal(_GROUPING.sub("", spelling.replace("٫", ".")))
    return None


def _readings(digits: str, *, on_clock: bool) -> Readings:
    if digits[0] == "0" and len(digits) > 2:
        return frozenset({digits})  # a code, whose zeros count
    value = Decimal(digits)
    return frozenset({value, (value + 12) % 24, value + 12} if on_clock and value <= 12 else {value})


def _in_ascii(figure: str) -> str:
    return str(_DIGIT.sub(lambda each: str(unicodedata.digit(each[0])), figure))


def amounts(text: str, language: str) -> list[Amount]:
    found, position = [], 0
    while digit := _DIGIT.search(text, position):
        match = FIGURE.search(text, max(digit.start() - 1, position))
        figure = _in_ascii(match[0])
        on_clock = bool(_HALF_DAY.match(text, match.end())) and not _MORNING.match(text, match.end())
        value, position = _value(figure, language), match.end()
        readings, pieces = set[Decimal | str](), tuple[Readings, ...]()
        if figure.isdigit():
            readings |= _readings(figure, on_clock=on_clock) | _short_year(figure, match)
        elif value is None or _is_compound(figure, language):
            first, *rest = _DIGITS.findall(figure)
            rest = [] if rest == ["00"] else rest
            pieces = (
                _readings(first, on_clock=on_clock),
                *(_readings(each, on_clock=False) for each in rest),
            )
        if value is not None:
            scaled, position = _scaled(value, text, position, language)
            if scaled and value not in scaled:
                readings, pieces = scaled, ()  # "1.25 million" is no time of day
            else:
                readings = scaled | (readings or {value})
        found.append(Amount(match.start(), match.end(), figure, frozenset(readings or {figure}), pieces))
    return found


def _is_compound(figure: str, language: str) -> bool:
    is_decimal = language in DECIMAL_COMMA and _PLAINLY_DECIMAL.fullmatch(figure)
    return not is_decimal and _COMPOUND.fullmatch(figure) is not None


def _short_year(figure: str, match: regex.Match[str]) -> set[Decimal]:
    """The 90s are the 1990s, and 2013-14 ends in 2014."""
    before = match.string[max(match.start() - 5, 0) : match.start()]
    if len(figure) == 2 and (_DECADE.match(match.string, match.end()) or _BEFORE_SHORT_YEAR.search(before)):
        return {Decimal("19" + figure), Decimal("20" + figure)}
    if len(figure) == 4 and _DECADE.match(match.string, match.end()):
        return {Decimal(figure[2:])}
    return set()


def _scaled(value: Decimal, text: str, position: int, language: str) -> tuple[set[Decimal | str], int]:
    """The readings of a figure with the multipliers after it, as in "1억 2천만", and where those end."""
    terms, start = [value], position
    while scale := scale_at(text, position, language):
        multiply(terms, scale[0])
        position = scale[1]
        more = FIGURE.match(text, position + text.startswith(" ", position))
        if (
            more
            and language in {*ATTACHING, "hi"}
            and (rest := _value(more[0], language))
            and rest < scale[0]
        ):
            terms.append(rest)
            position = more.end()
    if position > start:
        may_be_a_unit = len(text[start:position].strip()) == 1  # "5m", or the particle in "5만"
        return {
            sum(terms, Decimal()),
            *([value] if may_be_a_unit and text[position - 1] not in "만억천백万亿億" else []),
        }, position
    # In "2 to 3 million" the multiplier serves both.
    joint = _RANGE.match(text, position)
    upper = joint and FIGURE.match(text, joint.end())
    scale = upper and scale_at(text, upper.end(), language)
    return ({value, value * scale[0]} if scale else set()), position


def _unmatched(ours: Iterable[Readings], theirs: Iterable[Readings]) -> tuple[list[Readings], list[Readings]]:
    left, right = [], sorted(theirs, key=len)
    for readings in sorted(ours, key=len):
        if partner := next((each for each in right if each & readings), None):
            right.remove(partner)
        else:
            left.append(readings)
    return left, right


def _in_pieces(left: list[Readings], found: list[Amount]) -> Iterator[Readings]:
    pieces = {amount.readings: amount.pieces for amount in found}
    for readings in left:
        yield from pieces[readings] or (readings,)


def localise(figure: str, source: str, target: str) -> str:
    """The figure in ASCII digits, with the target language's decimal mark and thousands separator."""
    figure = _in_ascii(figure)
    if (source in DECIMAL_COMMA) == (target in DECIMAL_COMMA) or _value(figure, source) is None:
        return figure
    swapped = figure.translate(_SWAP_MARKS)
    if _value(swapped, target) != _value(figure, source):
        return figure
    return swapped.replace(".", "\u00a0") if target == "fr" else swapped


class NumberCheck:
    """Holds a source sentence's numbers against translations of it."""

    def __init__(self, text: str, source: str, target: str) -> None:
        self._text, self._source, self._target = text, source, target
        self.amounts = amounts(text, source)

    def mend(self, output: str) -> str:
        """Put right a figure that has the source's digits but the wrong marks between them."""
        if all(amount.figure.isdigit() for amount in self.amounts):
            return output
        for theirs in reversed(amounts(output, self._target)):
            digits = _DIGITS.findall(theirs.figure)
            same = [ours for ours in self.amounts if "".join(_DIGITS.findall(ours.figure)) == "".join(digits)]
            if len({ours.figure for ours in same}) == 1 and (figure := self._mended(same[0], theirs, output)):
                output = output[: theirs.start] + figure + output[theirs.end :]
        return output

    def _mended(self, ours: Amount, theirs: Amount, output: str) -> str | None:
        if DOTTED_DATE.fullmatch(ours.figure):
            return ours.figure
        if ours.figure.isdigit() or _value(ours.figure, self._source) is None:
            return None
        if ours in self._labels:
            return ours.figure
        is_decimal = "." in ours.figure or (
            self._source in DECIMAL_COMMA
            and not ours.pieces
            and not _LAST_OF_LIST.match(self._text, ours.end)
        )
        if ours.figure == theirs.figure and "," in ours.figure and is_decimal:
            return localise(ours.figure, self._source, self._target)
        honest = any(each.readings & theirs.readings for each in self.amounts) or (
            ours.pieces and ":" in theirs.figure
        )
        return None if honest else localise(ours.figure, self._source, self._target)

    @cached_property
    def _labels(self) -> set[Amount]:
        """As in "Python 3.11" or "sections 4.1 and 4.2", which must not become "3,11"."""
        text, labels, last_end = self._text, set[Amount](), None
        for amount in self.amounts:
            continues = last_end is not None and _LIST_JOINT.fullmatch(text, last_end, amount.start)
            if (
                regex.fullmatch(r"\d+\.\d\d?", amount.figure)
                and (continues or _LABEL.match(text, 0, amount.start))
                and not (_MEASURE.match(text, amount.end) or _HALF_DAY.match(text, amount.end))
                and not scale_at(text, amount.end, self._source)
            ):
                labels.add(amount)
                last_end = amount.end
        return labels

    def changed(self, output: str) -> bool:
        found = amounts(output, self._target)
        lost, added = _unmatched((each.readings for each in self.amounts), (each.readings for each in found))
        if lost or added:
            lost, added = self._unexplained(lost, added, found, output)
        if lost or added or self._words_changed(output):
            return True
        text, source, target = self._text, self._source, self._target
        return half_lost(text, output, source, target) or (
            bool(self.amounts)
            and (sign_changed(text, output, target) or date_changed(text, output, source, target))
        )

    def _unexplained(
        self, lost: list[Readings], added: list[Readings], found: list[Amount], output: str
    ) -> tuple[list[Readings], list[Readings]]:
        """What is left once times and dates are read in pieces, and number words are counted."""
        if not (knows_scales(self._source) and knows_scales(self._target)):
            lost, added = _unmatched(_significant(self.amounts), _significant(found))
        else:
            lost, added = _unmatched(_in_pieces(lost, self.amounts), _in_pieces(added, found))
        if lost:
            lost = _unmatched(lost, _in_words(output, self._target))[0]
        if added:
            added = _unmatched(added, _in_words(self._text, self._source))[0]
        return lost, added

    def _words_changed(self, output: str) -> bool:
        """Whether one number word has given way to another. One alone may have become "both" or "a pair"."""
        if {self._source, self._target} & ATTACHING:
            return False
        ours = _cardinals(self._text, self._source)
        theirs = ours and _cardinals(output, self._target)
        if not theirs or ours == theirs:
            return False
        return bool(
            ours - _all_values(output, self._target)
            and theirs - _all_values(self._text, self._source, whole=True)
        )


def _in_words(text: str, language: str) -> Iterator[Readings]:
    yield from spelled_numbers(text, language)
    if (in_figures := halves_in_figures(text, language)) != text:
        written = {each.readings for each in amounts(text, language)}
        yield from (each.readings for each in amounts(in_figures, language) if each.readings not in written)


def _significant(found: list[Amount]) -> Iterator[Readings]:
    """For a language whose multipliers we cannot read: each number, or else its digits without the zeros."""
    for amount in found:
        for readings in amount.pieces if ":" in amount.figure else (amount.readings,):
            yield readings | {regex.sub(r"\D", "", str(each)).strip("0") for each in readings}


def _cardinals(text: str, language: str) -> set[Decimal]:
    return {value for *_, value in cardinal_phrases(text, language)}


def _all_values(text: str, language: str, *, whole: bool = False) -> set[Decimal | str]:
    """Unless `whole`, "three hundred and fifty" is also 3 and 300."""
    figures = (amount.readings.union(*amount.pieces) for amount in amounts(text, language))
    spelled = ({max(each)} if whole else each for each in spelled_numbers(text, language))
    return set[Decimal | str]().union(*figures, *spelled, _cardinals(text, language))
