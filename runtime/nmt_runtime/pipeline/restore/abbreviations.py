"""Abbreviations, which a model would copy or take for a sentence's end, and times in words."""

from functools import lru_cache

import regex

from nmt_runtime.languages import Pattern
from nmt_runtime.pipeline.restore.rules import Rules, spelling_rules

_TITLE = Pattern(r"(?<![\w.])\p{Lu}\p{Ll}{1,4}\.(?= \p{Lu})")


def spelt_out(text: str, language: str) -> str:
    rules = spelling_rules(language)

    def in_full(match: regex.Match[str]) -> str:
        word = rules.in_full.get(match[0].lower(), match[0])
        return str(word.capitalize() if match[0][0].isupper() else word)

    if rules.ago_sign in text and rules.periods:
        text = rules.ago.sub(lambda ago: " " + rules.periods[ago["period"]][ago["one"] is None], text)
    for sign in rules.clock_signs:
        if sign in text:
            text = rules.clock.sub(lambda time: _in_figures(time, rules), text)
            break
    if "." not in text[:-1]:
        return text
    if rules.before_names:
        text = _TITLE.sub(lambda title: rules.before_names.get(title[0], title[0]), text)
    return str(_abbreviation(language).sub(in_full, text)) if rules.in_full else text


def _in_figures(time: regex.Match[str], rules: Rules) -> str:
    hours = {word: hour for hour, name in enumerate(rules.hours.split(), 1) for word in (name, str(hour))}
    hour, minutes = hours.get(time["hour"].lower()), rules.minutes.get((time["past"] or time["to"]).lower())
    if not hour or not minutes:
        return str(time[0])
    return f"{hour}:{minutes:02}" if time["past"] else f"{hour - 1 or 12}:{60 - minutes}"


@lru_cache(256)
def _abbreviation(language: str) -> regex.Pattern[str]:
    return regex.compile(r"(?i)(?<![\w.])\L<forms>(?=\s?:|\s\S)", forms=spelling_rules(language).in_full)
