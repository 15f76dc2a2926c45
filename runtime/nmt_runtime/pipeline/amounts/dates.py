"""Whether a date is still the same date."""

from functools import cache

import regex

from nmt_runtime.languages.scripts import WORD
from nmt_runtime.pipeline.amounts.number_words import MONTHS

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


def _dated_months(text: str, language: str) -> list[str]:
    """The names, in lower case, of the months that stand beside a figure."""
    if language not in MONTHS:
        return []
    return [
        name.lower()
        for name in _beside_a_figure(language).findall(text if language == "en" else text.lower())
    ]


def date_changed(text: str, output: str, source: str, target: str) -> bool:
    """Whether a dotted date fell apart, or a month beside a figure is lost."""
    if target not in MONTHS:
        return False
    output = output.lower()
    # One that comes through as it is may be a person's name.
    wanted = {MONTHS[source][name] for name in _dated_months(text, source) if name not in output}
    if not (wanted or _ANY_DOTTED_DATE.search(text)):
        return False
    months = _months(target)
    found = {number for word in WORD.findall(output) for number in months.get(word, ())}
    is_named = bool(found) and wanted <= found
    return not (is_named or _IN_FIGURES.search(output) or (wanted and "/" in output))
