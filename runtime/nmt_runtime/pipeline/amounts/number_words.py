"""Numbers that are written as words, and the words that multiply a figure."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import regex

from nmt_runtime.languages.scripts import UNSPACED, WORD

# For each language, what follows a figure to multiply it, by the power of ten. Longer words come first.
_SCALES = {
    "en": {12: r"trillions?|trn|tn\b", 9: r"billions?|bn?\b", 7: "crores?", 6: r"millions?|mn?\b",
           5: "lakhs?", 3: r"thousands?|k\b", 2: "hundreds?"},
    "de": {12: r"billion(?:en)?|bio\b", 9: r"milliarden?|mrd\b|mia\b", 6: r"million(?:en)?|mio\b|mill\b",
           3: r"tausend|tsd\b|k\b", 2: "hundert"},
    "fr": {12: "billions?|trillions?", 9: r"milliards?|mds?\b",
           6: r"millions?|mio\b|(?-i:m\b|M\b(?!\.\s\p{Lu}))", 3: r"mille\b|milliers?|k\b", 2: r"cents?\b"},
    "hi": {12: "ट्रिलियन", 11: "खरब", 9: "अरब|बिलियन", 7: "करोड\u093c?", 6: "मिलियन", 5: "लाख",
           3: "हज\u093c?ार", 2: r"सौ\b"},
    "ko": {12: "조", 8: "억", 4: "만", 3: "천", 2: "백"},
    "zh": {8: "亿|億", 4: "万|萬", 3: "千", 2: "百"},
    "ja": {12: "兆", 8: "億", 4: "万", 3: "千", 2: "百"},
    "ro": {12: r"trilio[an]\w*", 9: r"miliarde?|mld\b", 6: r"milio[an]\w*|mil\b", 3: r"mi[ie]\b",
           2: r"sut[ăe]\b"},
    "es": {12: r"bill[oó]n\w*", 6: r"mill[oó]n\w*", 3: r"mil\b"},
    "pt": {12: r"trilh\w+", 9: r"bilh\w+", 6: r"milh[ãõ]\w+", 3: r"mil\b"},
    "it": {9: "miliard[oi]", 6: "milion[ei]", 3: r"mila\b|mille\b"},
    "nl": {12: "biljoen", 9: "miljard", 6: "miljoen", 3: "duizend", 2: "honderd"},
    "ru": {12: r"триллион\w*|трлн", 9: r"миллиард\w*|млрд", 6: r"миллион\w*|млн", 3: r"тыс\w*"},
}  # fmt: skip
MONTHS = {
    language: {name: number for number, name in enumerate(names.split(), 1)}
    for language, names in {
        "en": "january february march april may june july august september october november december",
        "de": "januar februar märz april mai juni juli august september oktober november dezember",
        "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    }.items()
}
# Words that other languages may fairly turn into figures.
_LOOSE_WORDS = {
    "en": {"a": 1, "an": 1, "once": 1, "single": 1, "twice": 2, "both": 2, "double": 2, "couple": 2,
           "triple": 3, "decade": 10, "dozen": 12, "noon": 12, "midnight": 12, "fortnight": 14,
           "quarter": 15, "half": 30, "twenties": 20, "thirties": 30, "forties": 40, "fifties": 50,
           "sixties": 60, "seventies": 70, "eighties": 80, "nineties": 90}
    | {name: number for month, number in MONTHS["en"].items() for name in (month, month[:3])},
    "de": {"beide": 2, "doppel": 2, "dutzend": 12, "viertel": 15, "halb": 30, "jahrzehnt": 10}
    | {name: number for month, number in MONTHS["de"].items() for name in (month, month[:3])},
    "fr": {"second": 2, "dizaine": 10, "douzaine": 12, "midi": 12, "minuit": 12, "quart": 15, "demi": 30}
    | {"janv": 1, "févr": 2, "avr": 4, "juil": 7, "oct": 10, "nov": 11, "déc": 12} | MONTHS["fr"],
    "hi": {"दोनों": 2, "पांच": 5, "छः": 6, "छे": 6, "पंद्रह": 15, "दशक": 10, "दर्जन": 12,
           "साढ़े": 30, "आधा": 30, "आधे": 30, "सवा": 15, "प्रथम": 1, "द्वितीय": 2, "तृतीय": 3},
    "ko": {"첫": 1, "하루": 1, "이틀": 2, "사흘": 3, "나흘": 4, "열흘": 10, "스무": 20,
           "반": 30, "반에": 30, "반이": 30},
}  # fmt: skip
_END_OF_LOSS = r"\)(?<=\p{Sc}\([\d.,]+\))"  # as in "$(4.5) million"
_KOREAN_COUNTER = regex.compile("[개명번시살마월년일분초주달층원배권잔장대째만천백억]|\\b")
_WORD_START = regex.compile(r"(?<![\w'’])\p{L}|(?<=['’])\p{L}{2}|\p{Han}")
_LETTER = regex.compile(r"[\p{L}\p{M}]")
_JOINT = regex.compile(r"\s?(?:(?:and|und|et|de)\s?)?")
_GERMAN_SCALE = regex.compile("hundert|tausend")  # joined to the words round it
_ROMAN = regex.compile(r"\b(X{0,3})(IX|IV|V?I{0,3})(?<=[IVX])(?:e|ème|er)?\b")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


class Lexicon(NamedTuple):
    values: dict[str, int]
    cardinals: dict[str, int]  # from two up: "one" is too often an article or a pronoun
    longest: int


def knows_scales(language: str) -> bool:
    return language in _SCALES


@cache
def _scale_pattern(language: str) -> regex.Pattern[str]:
    words = "|".join(f"(?P<e{power}>{word})" for power, word in _SCALES.get(language, {}).items())
    return regex.compile(rf"(?:{_END_OF_LOSS})?[\s-]?(?:de\s)?(?:{words or '(?!)'})", regex.IGNORECASE)


def scale_at(text: str, position: int, language: str) -> tuple[int, int] | None:
    """The multiplier that stands at `position`, and where it ends."""
    match = _scale_pattern(language).match(text, position)
    return (10 ** int(str(match.lastgroup)[1:]), match.end()) if match else None


def scales_at(text: str, position: int, language: str) -> tuple[list[int], int]:
    """The multipliers that stand in a row from `position`, as in "lakh crore", and where they end."""
    scales = []
    while scale := scale_at(text, position, language):
        scales.append(scale[0])
        position = scale[1]
    return scales, position


def multiply(terms: list[Decimal], scale: int) -> None:
    """Apply a multiplier to the terms before it that are smaller, as in "two hundred five thousand"."""
    smaller = [terms.pop()] if terms else [Decimal(1)]
    while terms and terms[-1] < scale:
        smaller.append(terms.pop())
    terms.append(sum(smaller, Decimal()) * scale)


@cache
def lexicon(language: str) -> Lexicon:
    """The words for 0 to 99, from the Unicode CLDR's spelling rules."""
    from unicode_rbnf import FormatPurpose, RbnfEngine
    from unicode_rbnf.engine import RbnfError

    spelled: dict[FormatPurpose, dict[str, int]] = {FormatPurpose.CARDINAL: {}, FormatPurpose.ORDINAL: {}}
    for purpose, words in spelled.items():
        with suppress(ValueError, RbnfError):  # the language has no such rules
            engine = RbnfEngine.for_language(language)
            for number in range(100 if purpose is FormatPurpose.CARDINAL else 32):
                forms = engine.format_number(number, purpose).text_by_ruleset.values()
                words |= {_plain(form): number for form in forms if _LETTER.match(form)}
    cardinals = spelled[FormatPurpose.CARDINAL]
    values = _LOOSE_WORDS.get(language, {}) | spelled[FormatPurpose.ORDINAL] | cardinals
    plural = {word: number for word, number in cardinals.items() if number > 1}
    return Lexicon(values, plural, max(map(len, values), default=0))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("-", " ")


def spelled_numbers(text: str, language: str) -> Iterator[frozenset[Decimal]]:
    """What each run of number words, or Roman numeral, may stand for."""
    for tens, units in _ROMAN.findall(text):
        yield frozenset({Decimal(10 * len(tens) + _ROMAN_UNITS.index(units))})
    text, position = _plain(text), 0
    while start := _WORD_START.search(text, position):
        readings, end = _phrase_at(text, start.start(), language)
        position = max(end, start.start() + 1)
        if readings and _ends_well(text, start.start(), end, language):
            half_before = language == "de" and text.endswith("halb ", 0, start.start())  # "halb drei" is 2:30
            yield frozenset(each - half_before for each in readings)


def cardinal_phrases(text: str, language: str) -> Iterator[tuple[int, int, Decimal]]:
    """The start, end and value of each whole number of two or more, as in "three hundred and fifty"."""
    plain, cardinals, end = text.lower().replace("-", " "), lexicon(language).cardinals, 0
    if cardinals.keys().isdisjoint(WORD.findall(plain)) and not _GERMAN_SCALE.search(plain):
        return
    for word in WORD.finditer(plain):
        if word.start() >= end and (word[0] in cardinals or _GERMAN_SCALE.search(word[0])):
            readings, end = _phrase_at(plain, word.start(), language)
            if readings and not _LETTER.match(plain, end):
                yield word.start(), end, max(readings)


def _phrase_at(text: str, position: int, language: str) -> tuple[set[Decimal], int]:
    terms: list[Decimal] = []
    readings: set[Decimal] = set()
    after_scale = False
    while True:
        word = _word_at(text, _JOINT.match(text, position).end() if after_scale else position, language)
        if scale := scale_at(text, position, language):
            multiply(terms, scale[0])
            position, after_scale = scale[1], True
        elif word and (after_scale or not terms):
            terms.append(Decimal(word[0]))
            position, after_scale = word[1], False
        else:
            return readings, position
        readings.add(sum(terms, Decimal()))


def _word_at(text: str, position: int, language: str) -> tuple[int, int] | None:
    words = lexicon(language)
    for end in range(min(position + words.longest, len(text)), position, -1):
        if (value := words.values.get(text[position:end])) is not None:
            return value, end
    return None


def _ends_well(text: str, start: int, end: int, language: str) -> bool:
    """A long number word may begin a longer word, as in "dreijährig"; a short one would be found anywhere."""
    if language == "ko":
        return end - start > 1 or _KOREAN_COUNTER.match(text, end) is not None
    may_go_on = end - start > 3 and text[start:end] not in MONTHS.get(language, ())  # not "Marseille"
    return language in UNSPACED or may_go_on or not _LETTER.match(text, end)
