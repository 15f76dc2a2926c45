"""How languages are written."""

from functools import cache

import regex


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SCRIPTS = {
    "Arabic": "ar fa ps ur",
    "Armenian": "hy",
    "Bengali": "as bn",
    "Cyrillic": "be bg kk ky mk mn ru uk",
    "Devanagari": "hi mr ne sa",
    "Georgian": "ka",
    "Greek": "el",
    "Gujarati": "gu",
    "Han": "zh",
    "Han Hiragana Katakana": "ja",
    "Hangul": "ko",
    "Hebrew": "he yi",
    "Kannada": "kn",
    "Latin": "af az ca cs cy da de en es et eu fi fr ga gl hr hu id is it lt lv ms nb nl no pl pt ro sk sl "
    "sq sv sw tr vi",
    "Malayalam": "ml",
    "Tamil": "ta",
    "Telugu": "te",
    "Thai": "th",
}
WELL_KNOWN = frozenset({"en", "de", "fr"})  # the checks have their words for units, signs and months
UNSPACED = frozenset({"ja", "th", "zh"})
WITH_STOPS = word_set(" ".join(_SCRIPTS.values())) - {"th"}  # known to mark the end of a sentence
# Particles, or the next word, follow a name with no space between.
ATTACHING = UNSPACED | {"ko"}
DOTTED_ORDINALS = word_set("bs cs da de et fi hr hu is lv nb no pl sk sl sr tr")
DECIMAL_COMMA = DOTTED_ORDINALS | word_set("az be bg ca el es fr id it lt nl pt ro ru sq sv uk vi")

IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}"  # the inside of a character class
WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_PROSE = regex.compile(rf"\p{{L}}[\p{{L}}\p{{M}}]|[\p{{Hangul}}{IDEOGRAPHS}]")

# Letters of English that one character is worth.
_DENSE_SCRIPTS = (
    (regex.compile(r"\p{Hangul}"), 2.2),
    (regex.compile(r"\p{Han}"), 3.0),
    (regex.compile(r"[\p{Hiragana}\p{Katakana}]"), 1.3),
)
_WORDINESS = {"de": 1.18, "fr": 1.15, "es": 1.1, "it": 1.1, "nl": 1.1, "ro": 1.1, "ar": 0.85, "he": 0.8}
_NOT_SPOKEN = regex.compile(r"[\s\p{P}]+")


def has_prose(text: str) -> bool:
    """Whether there is a word. Models invent text when they are given less."""
    return _PROSE.search(text) is not None


@cache
def own_letter(language: str) -> regex.Pattern[str]:
    """Matches a letter of the language's script, or any letter where that is not known."""
    scripts = next((names for names, languages in _SCRIPTS.items() if language in languages.split()), "L")
    return regex.compile("[" + "".join(rf"\p{{{name}}}" for name in scripts.split()) + "]")


def spoken_length(text: str, language: str) -> float:
    """About how many letters the same would take in English."""
    length = float(len(_NOT_SPOKEN.sub("", text.replace(" ", ""))))  # with a fraction of the matches
    if language in ATTACHING:
        length += sum(len(script.findall(text)) * (worth - 1) for script, worth in _DENSE_SCRIPTS)
    return length / _WORDINESS.get(language, 1.0)
