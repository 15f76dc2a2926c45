"""Whether a date is still the same date."""

from functools import cache

import regex

from nmt_runtime.text.number_words import MONTHS
from nmt_runtime.text.writing import WORD

DOTTED_DATE = regex.compile(r"\d\d?\.\d\d?\.(?:\d\d){1,2}")
_ANY_DOTTED_DATE = regex.compile(rf"(?<![\d.]){DOTTED_DATE.pattern}(?!\.?\d)")
_IN_FIGURES = regex.compile(r"\d+([./-]) ?\d+\1 ?\d+")
_OTHER_NAMES = {"de": {"jänner": 1, "feber": 2, "mrz": 3}, "fr": {"aout": 8, "fevrier": 2, "decembre": 12}}


@cache
def _months(language: str) -> dict[str, set[int]]:
    """What each name or abbreviation may stand for."""
    found: dict[str, set[int]] = {}
    for name, number in (MONTHS[language] | _OTHER_NAMES.get(language, {})).items():
        for form in (name, name[:3], name[:4]):
            found.setdefault(form, set()).add(number)
    return found


@cache
def _beside_a_figure(language: str) -> regex.Pattern[str]:
    if language == "en":  # where "may" and "march" are verbs
        pattern = r"\d(?:st|nd|rd|th)?\s(?:of\s)?(\L<names>)\b|\b(\L<names>)(?=\s\d|,\s\d{4})"
        return regex.compile(f"(?|{pattern})", names=[name.title() for name in MONTHS[language]])
    pattern = r"\d(?:\.|er)?\s(\L<names>)\b|\b(\L<names>)(?=\s\d)"
    return regex.compile(f"(?|{pattern})", names=list(MONTHS[language]))


def date_changed(text: str, output: str, source: str, target: str) -> bool:
    """Whether a dotted date fell apart, or a month beside a figure is lost."""
    if target not in MONTHS:
        return False
    names = (
        _beside_a_figure(source).findall(text if source == "en" else text.lower()) if source in MONTHS else []
    )
    names = [name for name in names if name.lower() not in output.lower()]  # it may be a person's
    is_dotted = _ANY_DOTTED_DATE.search(text) is not None
    if not (names or is_dotted):
        return False
    months = _months(target)
    theirs = {number for word in WORD.findall(output.lower()) for number in months.get(word, ())}
    is_named = bool(theirs) and {MONTHS[source][name.lower()] for name in names} <= theirs
    return not (is_named or _IN_FIGURES.search(output) or (names and "/" in output))
