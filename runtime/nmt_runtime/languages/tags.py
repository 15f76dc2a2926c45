"""Language codes and names, as people type and read them."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from nmt_runtime.errors import InputError


class _Language(NamedTuple):
    name: str
    native_name: str
    code_page: str | None  # what Windows saves as "ANSI"; some languages have none


# The common languages are answered from here, since reading the full registry slows every start.
_COMMON = {
    "ar": _Language("Arabic", "العربية", "cp1256"),
    "bg": _Language("Bulgarian", "български", "cp1251"),
    "cs": _Language("Czech", "čeština", "cp1250"),
    "da": _Language("Danish", "dansk", "cp1252"),
    "de": _Language("German", "Deutsch", "cp1252"),
    "el": _Language("Greek", "Ελληνικά", "cp1253"),
    "en": _Language("English", "English", "cp1252"),
    "es": _Language("Spanish", "español", "cp1252"),
    "et": _Language("Estonian", "eesti", "cp1257"),
    "fa": _Language("Persian", "فارسی", "cp1256"),
    "fi": _Language("Finnish", "suomi", "cp1252"),
    "fr": _Language("French", "français", "cp1252"),
    "he": _Language("Hebrew", "עברית", "cp1255"),
    "hi": _Language("Hindi", "हिन्दी", None),
    "hr": _Language("Croatian", "hrvatski", "cp1250"),
    "hu": _Language("Hungarian", "magyar", "cp1250"),
    "id": _Language("Indonesian", "Bahasa Indonesia", "cp1252"),
    "it": _Language("Italian", "italiano", "cp1252"),
    "ja": _Language("Japanese", "日本語", "cp932"),
    "ko": _Language("Korean", "한국어", "cp949"),
    "lt": _Language("Lithuanian", "lietuvių", "cp1257"),
    "lv": _Language("Latvian", "latviešu", "cp1257"),
    "nl": _Language("Dutch", "Nederlands", "cp1252"),
    "no": _Language("Norwegian", "norsk", "cp1252"),
    "pl": _Language("Polish", "polski", "cp1250"),
    "pt": _Language("Portuguese", "português", "cp1252"),
    "ro": _Language("Romanian", "română", "cp1250"),
    "ru": _Language("Russian", "русский", "cp1251"),
    "sk": _Language("Slovak", "slovenčina", "cp1250"),
    "sl": _Language("Slovenian", "slovenščina", "cp1250"),
    "sv": _Language("Swedish", "svenska", "cp1252"),
    "th": _Language("Thai", "ไทย", "cp874"),
    "tr": _Language("Turkish", "Türkçe", "cp1254"),
    "uk": _Language("Ukrainian", "українська", "cp1251"),
    "vi": _Language("Vietnamese", "Tiếng Việt", "cp1258"),
    "zh": _Language("Chinese", "中文", "gbk"),
}
COMMON_LANGUAGES = frozenset(_COMMON)
CODE_PAGES = {code: language.code_page for code, language in _COMMON.items() if language.code_page}

# A tag such as "de-DE", or a locale such as "de_DE.UTF-8@euro".
_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{1,8})*(?:[.@][\w.@-]+)?")
_NO_LANGUAGE = {"und", "mul", "mis", "zxx"}


def parse_language(text: str) -> str:
    """The short code for "de", "DE", "deu", "de-DE", "German" or "Deutsch"."""
    typed = _fold(text)
    for code, language in _COMMON.items():
        if typed in (code, _fold(language.name), _fold(language.native_name)):
            return code
    tag = _TAG.fullmatch(typed)
    found = (_code_for_subtag(tag[1]) if tag else None) or _code_for_name(typed)
    if found is None or found in _NO_LANGUAGE:
        raise InputError(f"unknown language {text!r}: give a code such as de, or a name such as German")
    return found


def parse_target(text: str) -> str:
    """As `parse_language`, but a model writes only its language's usual script, so no other may be asked."""
    code, tag = parse_language(text), re.split("[.@]", text.strip())[0]
    if re.search("[-_]", tag):
        import langcodes

        usual = langcodes.Language.get(code).maximize().script
        if langcodes.tag_is_valid(tag) and (asked := langcodes.Language.get(tag).maximize().script) != usual:
            raise InputError(
                f"{text} asks for the script {asked}, and models for {code} write {usual}: give {code}, and "
                "name a model if one writes that script, as firefox-en-zh_hant does"
            )
    return code


def language_name(code: str) -> str:
    """The English name, or the code itself where there is none."""
    if code in _COMMON:
        return _COMMON[code].name
    return _registered_names().get(code, [code])[0]


def native_name(code: str) -> str:
    """What its own speakers call a common language, and the English name of any other."""
    return _COMMON[code].native_name if code in _COMMON else language_name(code)


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _code_for_subtag(subtag: str) -> str | None:
    if subtag in _COMMON:
        return subtag
    import langcodes

    if not langcodes.tag_is_valid(subtag):
        return None
    return langcodes.Language.get(subtag).prefer_macrolanguage().language


def _code_for_name(typed: str) -> str | None:
    codes = (code for code, names in _registered_names().items() if typed in map(_fold, names))
    code = next(codes, None)
    return code and _code_for_subtag(code)


@cache
def _registered_names() -> dict[str, list[str]]:
    """English names from the IANA registry that langcodes ships, which spares its large names package."""
    from langcodes.registry_parser import parse_registry

    return {
        entry["Subtag"]: [name.partition(" (")[0] for name in entry["Description"]]
        for entry in parse_registry()
        if entry.get("Type") == "language"
    }
