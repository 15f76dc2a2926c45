"""Halves that are written in words, which a model drops or takes for the whole."""

import regex

from nmt_runtime.languages.scripts import WELL_KNOWN, word_set
from nmt_runtime.pipeline.amounts.number_words import lexicon

_AND_A_HALF = {
    "en": regex.compile(r"(?i)(?<![\w.,-]|ty |dred |and )(?P<whole>\w+)[ -]and[ -]a[ -]half\b"),
    "de": regex.compile(r"(?i)\b(?:anderthalb|(?P<whole>\p{L}+?)(?:und)?einhalb)\b"),
    "fr": regex.compile(r"(?i)\b(?P<whole>\w+) et demie?\b"),
}
_ONE = word_set("one ein eins un une")
_HALF = regex.compile(
    r"(?i)half|halb|demi|[.,]5(?!\d)|½|1/2|\d0|18|thirty|dreißig|trente|eighteen|achtzehn|dix-huit"
)
_ONLY_A_HALF = regex.compile(r"(?i)(?<!and[ -]a?[ -]?|et )\b(?:half(?!.past)|demi)|\bhalbe")
_HALF_TO_THE_HOUR = regex.compile(
    r"(?<=\b(?i:um|bis|ab|gegen|von|vor|nach|seit|ist)\s(?:schon\s|erst\s|jetzt\s)?)halb\s(?!ein\b)(\w+)\b"
)


def _whole(word: str, language: str) -> int | None:
    if word.isdecimal() and len(word) < 4:
        return int(word)
    return 1 if word.lower() in _ONE else lexicon(language).cardinals.get(word.lower())


def half_lost(text: str, output: str, source: str, target: str) -> bool:
    may_have_one = ("hal" in text or "demi" in text) and {source, target} <= WELL_KNOWN
    wholes = [match["whole"] or "1" for match in _AND_A_HALF[source].finditer(text)] if may_have_one else []
    if not any(source == "fr" or _whole(each, source) for each in wholes):  # not "flour and a half teaspoon"
        return False
    return not _HALF.search(output if _ONLY_A_HALF.search(text) else _ONLY_A_HALF.sub("", output))


def halves_in_figures(text: str, language: str) -> str:
    """With "two and a half" as 2.5."""

    def in_figures(match: regex.Match[str]) -> str:
        whole = _whole(match["whole"] or "1", language)
        return str(match[0]) if whole is None else f"{whole}{'.' if language == 'en' else ','}5"

    return str(_AND_A_HALF[language].sub(in_figures, text)) if language in _AND_A_HALF else text


def half_hours_in_figures(text: str, language: str) -> str:
    """With the German "halb acht" as 7:30, which a model takes for half past eight."""

    def in_figures(match: regex.Match[str]) -> str:
        hour = _whole(match[1], language) or 0
        return f"{hour - 1 or 12}:30" if 1 <= hour <= 12 else str(match[0])

    return str(_HALF_TO_THE_HOUR.sub(in_figures, text)) if language == "de" and "halb " in text else text
