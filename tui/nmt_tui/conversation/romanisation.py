"""Other scripts in Latin letters, spelt for reading aloud."""

import unicodedata
from collections.abc import Callable
from functools import partial

import regex

from nmt_runtime.languages import get_language
from nmt_runtime.languages.scripts import FULL_STOPS
from nmt_tui.conversation.customs import Customs, customs, languages_with

# Devanagari goes through ISO 15919, which writes every vowel that the script implies.
_SOUND = regex.compile(r"a[iu]|[kgcjṭḍtdpbṛ]h|k͟h|\X")
_VOWELS = {*"aāiīuūēōêôeo", "ai", "au", "r̥"}
_NASALISERS = frozenset(("ṁ", "m̐"))
_GLIDES = frozenset("yrv")


def romanise(text: str) -> str | None:
    """None where no word has a scheme. Everything else is left as it is."""
    spoken = text
    for language in sorted(languages_with("romanised")):
        for script in get_language(language).scripts & _SCHEMES.keys():
            spell = partial(_spell, _SCHEMES[script], customs(language))
            spoken = regex.sub(rf"\p{{{script}}}[\p{{{script}}}\u200c\u200d]*", spell, spoken)
    return None if spoken == text else str(regex.sub(f"[{FULL_STOPS}]", ".", spoken))


def _spell(scheme: Callable[[str, Customs], str], rules: Customs, word: regex.Match[str]) -> str:
    return rules.not_as_written.get(word[0]) or scheme(word[0], rules)


def _hangul(word: str, _: Customs) -> str:
    """The Revised Romanization, with its sound changes: 감사합니다 is gamsahamnida."""
    import koroman

    return str(koroman.romanize(word))


def _devanagari(word: str, rules: Customs) -> str:
    from indic_transliteration import sanscript

    letters = sanscript.transliterate(
        regex.sub("[\u200c\u200d]", "", word), sanscript.DEVANAGARI, sanscript.ISO
    )
    letters = regex.sub("ṁ(?=[pbm])", "m", letters.replace("jñ", "gy"))
    spelt = "".join(
        rules.spelling.get(sound, sound) for sound in _without_silent_vowels(_SOUND.findall(letters))
    )
    return "".join(each for each in unicodedata.normalize("NFD", spelt) if not unicodedata.combining(each))


def _without_silent_vowels(sounds: list[str]) -> list[str]:
    """Hindi drops the implied "a" at a word's end and between single consonants: samajhanā is samajhnā."""
    kinds = ["V" if sound in _VOWELS else "N" if sound in _NASALISERS else "C" for sound in sounds]
    after_cluster = kinds[-3:-1] == ["C", "C"] and sounds[-2] in _GLIDES  # as in mitra and svāsthya
    if sounds[-1:] == ["a"] and kinds.count("V") > 1 and not after_cluster:
        del sounds[-1], kinds[-1]
    for place in range(len(sounds) - 3, 1, -1):
        if sounds[place] == "a" and "".join(kinds[place - 2 : place + 3]) in ("VCVCV", "NCVCV"):
            del sounds[place], kinds[place]
    return sounds


_SCHEMES: dict[str, Callable[[str, Customs], str]] = {"Devanagari": _devanagari, "Hangul": _hangul}
