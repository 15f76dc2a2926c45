"""Abbreviations that are spelt out for a model, which would copy them or take their stop for the end."""

from functools import lru_cache

import regex

from nmt_runtime.pipeline.restore.rules import spelling_rules


def spelt_out(text: str, language: str) -> str:
    rules = spelling_rules(language)

    def in_full(match: regex.Match[str]) -> str:
        word = rules.in_full.get(match[0].lower(), match[0])
        return str(word.capitalize() if match[0][0].isupper() else word)

    if rules.ago_sign in text and rules.periods:
        text = rules.ago.sub(lambda ago: " " + rules.periods[ago["period"]][ago["one"] is None], text)
    return str(_abbreviation(language).sub(in_full, text)) if rules.in_full and "." in text[:-1] else text


@lru_cache(256)
def _abbreviation(language: str) -> regex.Pattern[str]:
    return regex.compile(r"(?i)(?<![\w.])\L<forms>(?=\s?:|\s\S)", forms=spelling_rules(language).in_full)
