"""Hindi and Korean in Latin letters, spelt for reading aloud."""

import unicodedata

import regex

ROMANISED_LANGUAGES = frozenset(("hi", "ko"))

_HANGUL = regex.compile(r"\p{Hangul}+")
_DEVANAGARI = regex.compile(r"\p{Devanagari}[\p{Devanagari}\u200c\u200d]*")

# The rest works on ISO 15919, which writes every vowel that the script implies.
_SOUND = regex.compile(r"a[iu]|[kgcjṭḍtdpbṛ]h|k͟h|\X")
_VOWELS = {*"aāiīuūēōêôeo", "ai", "au", "r̥"}
_NASALISERS = frozenset(("ṁ", "m̐"))
_GLIDES = frozenset("yrv")
_SPELLING = {
    "ā": "aa", "ī": "ee", "ū": "oo", "ē": "e", "ō": "o", "ê": "e", "ô": "o", "r̥": "ri", "c": "ch",
    "ch": "chh", "ś": "sh", "ṣ": "sh", "ṁ": "n", "m̐": "n",
}  # fmt: skip
_NOT_AS_WRITTEN = {"यह": "yeh", "वह": "voh", "छह": "chhe", "में": "mein"}


def romanise(text: str) -> str | None:
    """None where there is no Devanagari or Hangul. Everything else is left as it is."""
    spoken = _DEVANAGARI.sub(lambda word: _hindi(word[0]), _HANGUL.sub(lambda word: _korean(word[0]), text))
    return None if spoken == text else spoken.replace("।", ".").replace("॥", ".")


def _korean(word: str) -> str:
    """The Revised Romanization, with its sound changes: 감사합니다 is gamsahamnida."""
    import koroman

    return str(koroman.romanize(word))


def _hindi(word: str) -> str:
    from indic_transliteration import sanscript

    if word in _NOT_AS_WRITTEN:
        return _NOT_AS_WRITTEN[word]
    letters = sanscript.transliterate(
        regex.sub("[\u200c\u200d]", "", word), sanscript.DEVANAGARI, sanscript.ISO
    )
    letters = regex.sub("ṁ(?=[pbm])", "m", letters.replace("jñ", "gy"))
    spelt = "".join(_SPELLING.get(sound, sound) for sound in _without_silent_vowels(_SOUND.findall(letters)))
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
