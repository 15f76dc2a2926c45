"""Whether a figure keeps the sign that turns its meaning: a minus, the plus of "18+", a loss's brackets."""

import regex

from nmt_runtime.languages.scripts import WELL_KNOWN

_NEGATIVE = regex.compile(r"(?<=^|[\s(=:])(?<!\d\s)[-−]\p{Sc}?\d")
MINUS_IN_WORDS = regex.compile(
    r"(?i)\b(?<!\b(?:or|plus|ou|au|du|le)\s)(?:minus|moins)\s(?=[\d.,]+\s?(?:°|degr|grad))"
)
_MINUS_WORD = r"minus|moins(?!\sd[e'’])|menos|below|unter null|sous zéro|영하|마이너스|माइनस|शून्य से"
_BELOW_ZERO = regex.compile(rf"(?i)(?<!\w)[-−–]\s?\p{{Sc}}?\d|{_MINUS_WORD}")
_MAY_BE_BELOW_ZERO = regex.compile(rf"(?i)\p{{Pd}}|−|negat|négat|{_MINUS_WORD}")
_OR_MORE = regex.compile(r"\d\+(?!\s?[\d\p{Sc}]|\w)")
_OR_MORE_IN_WORDS = regex.compile(
    r"(?i)\+|plus|more|over|older|above|least|up\b|mehr|über|älter|\bab\b|mindest|au moins|partir|dès"
)
_LOSS = regex.compile(r"\(\p{Sc}\d[\d.,]*+(?:\s\p{L}{4,9})?\)|\p{Sc}\(\d")
_BRACKETED_FIGURE = regex.compile(r"\([^()\d]{0,9}\d|[-−]\p{Sc}?\d")


def sign_changed(text: str, output: str, target: str) -> bool:
    negatives = len(_NEGATIVE.findall(text)) + len(MINUS_IN_WORDS.findall(text))
    if negatives and negatives > len(_BELOW_ZERO.findall(output)):
        return True
    added = len(_NEGATIVE.findall(output))
    if added > negatives and added > len(_MAY_BE_BELOW_ZERO.findall(text)):
        return True
    if (
        "+" in text
        and target in WELL_KNOWN
        and _OR_MORE.search(text)
        and not _OR_MORE_IN_WORDS.search(output)
    ):
        return True
    return "(" in text and bool(_LOSS.search(text)) and not _BRACKETED_FIGURE.search(output)
