"""How languages are written."""

import regex

from nmt_runtime.languages.language import get_language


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
# These sets, `own_letter` and `spoken_length` go once their last callers read a `Language`.
WELL_KNOWN = frozenset({"en", "de", "fr"})  # the checks have their words for units, signs and months
UNSPACED = frozenset({"ja", "th", "zh"})
WITH_STOPS = word_set(" ".join(_SCRIPTS.values())) - {"th"}  # known to mark the end of a sentence
# Particles, or the next word, follow a name with no space between.
ATTACHING = UNSPACED | {"ko"}
DOTTED_ORDINALS = word_set("bs cs da de et fi hr hu is lv nb no pl sk sl sr tr")
DECIMAL_COMMA = DOTTED_ORDINALS | word_set("az be bg ca el es fr id it lt nl pt ro ru sq sv uk vi")

# The marks that end a sentence, fit for the inside of a character class.
FULL_STOPS = ".．。।॥۔։።។။"
QUESTION_MARKS = "?？؟"
STOPS = f"{FULL_STOPS}{QUESTION_MARKS}!！…"
SCRIPT_STOPS = "".join(stop for stop in STOPS if stop not in ".．?!…")  # these have no other use
CLOSERS = r""""'”’»)\]」』）"""  # quotes and brackets, which may follow a stop

IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}"  # the inside of a character class
WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_PROSE = regex.compile(rf"\p{{L}}[\p{{L}}\p{{M}}]|[\p{{Hangul}}{IDEOGRAPHS}]")


def has_prose(text: str) -> bool:
    """Whether there is a word. Models invent text when they are given less."""
    return _PROSE.search(text) is not None


def own_letter(language: str) -> regex.Pattern[str]:
    return get_language(language).letter


def spoken_length(text: str, language: str) -> float:
    return get_language(language).spoken_length(text)
