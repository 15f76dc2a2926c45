"""Remedies for a number that a model got wrong: the digit put right, or the number written more plainly."""

import unicodedata
from collections import Counter
from functools import cache

import regex

from nmt_runtime.text.number_words import lexicon, scale_at
from nmt_runtime.text.numbers import Amount, amounts, localise
from nmt_runtime.text.writing import ATTACHING

_FEWEST_DIGITS = 3  # with fewer, two figures that differ in one digit may be unrelated
_SMALLEST_FIGURE = 11  # models know the words below it
_REGIONAL_SCALES = (10**5, 10**7)  # lakh and crore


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
    """With "eighteen" as 18, and "8.5 crore" as 85,000,000."""
    if language in ATTACHING:
        return text
    for amount in reversed(amounts(text, language)):
        scales, end = [], amount.end
        while scale := scale_at(text, end, language):
            scales.append(scale[0])
            end = scale[1]
        if any(each in _REGIONAL_SCALES for each in scales) and not text[end : end + 1].isalpha():
            (value, *others) = amount.readings
            if not others:
                figure = localise(f"{value:,.0f}", "en", language)
                text = text[: amount.start] + figure + text[end:]
    values = lexicon(language).cardinals
    return str(_number_word(language).sub(lambda word: str(values[word[0].lower().replace("-", " ")]), text))


@cache
def _number_word(language: str) -> regex.Pattern[str]:
    words = [word for word, value in lexicon(language).cardinals.items() if value >= _SMALLEST_FIGURE]
    forms = {form for word in words for form in (word, word.replace(" ", "-"))}
    forms |= {form.capitalize() for form in forms}
    return regex.compile(r"(?<![\w-])\L<forms>(?![\w-])", forms=forms or {"\0"})
