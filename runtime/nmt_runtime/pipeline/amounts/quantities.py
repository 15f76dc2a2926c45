"""Whether each figure still counts the same thing, as when "$5 or 50 cents" must not become "5 $ ou 50 $"."""

from collections.abc import Sequence
from functools import cache

import regex

from nmt_runtime.languages.scripts import WELL_KNOWN, word_set
from nmt_runtime.pipeline.amounts.number_words import scales_at
from nmt_runtime.pipeline.amounts.numbers import Amount, Readings, amounts
from nmt_runtime.pipeline.amounts.units import CURRENCIES, MEASURES

# In lower case. These words are too common to say anything unless they follow a figure.
_SHARES = {
    "point": r"percentage.point|prozentpunkt|points? de pourcentage",
    "percent": r"%|per.?cent(?:age)?\b(?!.point)|prozent(?!punkt)|pour.?cent\b|p\. ?100|p\. ?c\b|v\. ?h\b",
    "permille": r"‰|(?:per|pro|pour|par).?mille",
}
_EVERYDAY = {
    "cent": r"(?:euro.?)?cents?\b|centimes?\b|¢",
    "degree": r"°|degrees?\b|grad\b|degrés?\b",
    "minute": r"min(?:ut|s?\b)",
    "hour": r"hours?\b|stunden?\b|std\b",  # "heures" is also the time of day
    "day": r"days?\b|tag(?:en?)?\b|jours?\b",
    "week": r"weeks?\b|wochen?\b|semaines?\b",
    "month": r"months?\b|monat(?:en?)?\b|mois\b",
    "year": r"years?\b|jahr(?:en?)?\b|ans\b|années\b",
    "tablespoon": r"tablespoon|tbsp|e(?:ss|ß)löffel|el\b|cuill\w+ à (?:soupe|table)",
    "teaspoon": r"teaspoon|tsp|teelöffel|tl\b|cuill\w+ à (?:café|thé)",
}
_UNITS = (
    _SHARES | _EVERYDAY | CURRENCIES | {name: forms for name, forms in MEASURES.items() if name != "spoon"}
)
# Not "livres", which are also books, nor "won".
_NEVER_DROPPED = word_set("dollar euro yen rupee franc percent permille degree")
_BEFORE = regex.compile(r"(?r)(?<!\d\s?|\p{L}(?=\p{L}))(?:\p{Sc}|usd|eur|gbp|chf)\s?")
_DOUBLED_SIGN = regex.compile(r"((\p{Sc})\d[\d.,]*+)\s?\2(?!\s?\d|\w)")
_JOINT = regex.compile(r"\.?(?:[\s-](?:de\s|d['’]|us-)?)?(?!\p{Sc}\s?\d)")


@cache
def _unit_pattern() -> regex.Pattern[str]:
    return regex.compile("|".join(f"(?P<{name}>{forms})" for name, forms in _UNITS.items()))


def _units_of(amount: Amount, text: str, language: str) -> set[str]:
    _, end = scales_at(text, amount.end, language)
    before, joint = _BEFORE.match(text, 0, amount.start), _JOINT.match(text, end)
    places = [place for place in (before and before.start(), joint and joint.end()) if place is not None]
    return {str(unit.lastgroup) for place in places if (unit := _unit_pattern().match(text, place))}


def _counted(found: Sequence[Amount], text: str, language: str) -> list[tuple[Readings, set[str]]]:
    """Each figure that is no part of a name, with the units on either side of it."""
    alone = (each for each in found if not text[each.start - 1 : each.start].isalpha())
    return [(each.readings, _units_of(each, text, language)) for each in alone]


def _mentions(text: str, unit: str) -> bool:
    return regex.search(_UNITS[unit], text) is not None


def without_doubled_signs(output: str, text: str) -> str:
    """Shown a stand-in for "AU$20", a model may put a sign of its own after it."""
    return output if _DOUBLED_SIGN.search(text) else str(_DOUBLED_SIGN.sub(r"\1", output))


def quantity_changed(text: str, output: str, wanted: Sequence[Amount], source: str, target: str) -> bool:
    """`wanted` are the amounts of `text`."""
    if source not in WELL_KNOWN or target not in WELL_KNOWN or len(text.lower()) != len(text):
        return False
    text, output = text.lower(), output.lower()
    ours, theirs = _counted(wanted, text, source), _counted(amounts(output, target), output, target)
    for readings, units in ours:
        alike = [found for others, found in theirs if readings & others]
        if units and alike and all(alike) and units.isdisjoint(set[str]().union(*alike)):
            return True
    added = {unit for _, units in theirs for unit in units if unit in _SHARES}
    if not all(_mentions(text, unit) for unit in added):
        return True
    needed = {unit for _, units in ours for unit in units & _NEVER_DROPPED}
    return not all(_mentions(output, unit) for unit in needed)
