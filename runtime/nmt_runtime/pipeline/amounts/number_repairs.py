"""Remedies for a number that a model got wrong: the digit put right, or the number written more plainly."""

import unicodedata
from collections import Counter
from decimal import Decimal

from nmt_runtime.languages.scripts import ATTACHING
from nmt_runtime.pipeline.amounts.halves import halves_in_figures
from nmt_runtime.pipeline.amounts.number_words import cardinal_phrases, scales_at
from nmt_runtime.pipeline.amounts.numbers import Amount, amounts, localise
from nmt_runtime.pipeline.amounts.signs import MINUS_IN_WORDS

_FEWEST_DIGITS = 3  # with fewer, two figures that differ in one digit may be unrelated
_SMALLEST_FIGURE = 11  # models know the words below it
_RARE_SCALES = (10**5, 10**7, 10**12)  # lakh, crore and trillion
_COMMON_SCALES = {
    "en": ((10**9, "billion"), (10**6, "million")),
    "de": ((10**9, "Milliarden"),),
    "fr": ((10**9, "milliards"),),
}


def restore_digits(output: str, wanted: list[Amount], target: str) -> str:
    """Put right each figure that is one digit off, as in 223,000 for 283,000, if no other can be meant."""
    found = amounts(output, target)
    ours, theirs = Counter(map(_digits, wanted)), Counter(map(_digits, found))
    lost, added = list((ours - theirs).elements()), list((theirs - ours).elements())
    for amount in found:
        wrong = _digits(amount)
        near = [each for each in lost if _differ_once(each, wrong)]
        if wrong in ours or len(near) != 1 or sum(_differ_once(near[0], each) for each in added) != 1:
            continue
        places = [place for place in range(amount.start, amount.end) if output[place].isdecimal()]
        for place, digit in zip(places, near[0], strict=True):
            zero = ord(output[place]) - unicodedata.digit(output[place])  # of the output's own script
            output = output[:place] + chr(zero + int(digit)) + output[place + 1 :]
    return output


def _digits(amount: Amount) -> str:
    return "".join(filter(str.isdecimal, amount.figure))


def _differ_once(one: str, other: str) -> bool:
    if len(one) != len(other) or len(one) < _FEWEST_DIGITS:
        return False
    return sum(left != right for left, right in zip(one, other, strict=True)) == 1


def in_plain_figures(text: str, language: str) -> str:
    """With "eighteen" as 18, and "8.5 crore" as 85 million."""
    if language in ATTACHING:
        return text
    text = MINUS_IN_WORDS.sub("-", halves_in_figures(text, language))
    for amount in reversed(amounts(text, language)):
        scales, end = scales_at(text, amount.end, language)
        if any(each in _RARE_SCALES for each in scales) and not text[end : end + 1].isalpha():
            (value, *others) = amount.readings
            if not others and isinstance(value, Decimal):
                text = text[: amount.start] + _in_common_scales(value, language) + text[end:]
    # Lowering a Turkish capital would move the phrases' places.
    phrases = list(cardinal_phrases(text, language)) if len(text.lower()) == len(text) else []
    for start, end, value in reversed(phrases):
        if value >= _SMALLEST_FIGURE and "-" not in (text[start - 1 : start], text[end : end + 1]):
            text = text[:start] + _in_common_scales(value, language) + text[end:]
    return text


def _in_common_scales(value: Decimal, language: str) -> str:
    """A model miscounts a long run of zeros."""
    for scale, word in _COMMON_SCALES.get(language, ()):
        if value >= scale:
            return f"{localise(f'{(value / scale).normalize():,f}', 'en', language)} {word}"
    return localise(f"{value:,.0f}", "en", language)
