"""Abbreviations that are spelt out for a model, which would copy them or take their stop for the end."""

import regex

from nmt_runtime.pipeline.placeholders import ATOMS

_IN_FULL = {
    "de": {
        "abzgl.": "abzüglich", "bspw.": "beispielsweise", "bzgl.": "bezüglich", "evtl.": "eventuell",
        "exkl.": "ohne", "ggf.": "gegebenenfalls", "inkl.": "einschließlich", "zzgl.": "plus",
    },
    "fr": {"c.-à-d.": "c'est-à-dire", "p. ex.": "par exemple", "tél.": "téléphone"},
}  # fmt: skip
_ABBREVIATION = {
    language: regex.compile(r"(?i)(?<![\w.])\L<forms>(?=\s?:|\s\S)", forms=forms)
    for language, forms in _IN_FULL.items()
}
_PERIODS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
# "500m ago" is a distance.
AGO = regex.compile(
    rf"(?<=[\d{ATOMS}])(?!(?<=\d{{3}})m\b)(?P<one>(?<=\b1))?(?P<period>\L<periods>)(?= ago\b)",
    periods=_PERIODS,
)


def spelt_out(text: str, language: str) -> str:
    if language == "en" and " ago" in text:
        return str(AGO.sub(lambda ago: f" {_PERIODS[ago['period']]}{'s' * (ago['one'] is None)}", text))

    def in_full(match: regex.Match[str]) -> str:
        word = _IN_FULL[language].get(match[0].lower(), match[0])
        return str(word.capitalize() if match[0][0].isupper() else word)

    return str(_ABBREVIATION[language].sub(in_full, text)) if language in _IN_FULL else text
