"""Abbreviations that are spelt out for a model, which would copy them or take their stop for the end."""

import regex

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


def spelt_out(text: str, language: str) -> str:
    def in_full(match: regex.Match[str]) -> str:
        word = _IN_FULL[language].get(match[0].lower(), match[0])
        return str(word.capitalize() if match[0][0].isupper() else word)

    return str(_ABBREVIATION[language].sub(in_full, text)) if language in _IN_FULL else text
