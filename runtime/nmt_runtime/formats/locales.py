"""What formats need to know of a language: whether a tag names it, and how it is written."""

import re
from functools import cache, lru_cache

_RIGHT_TO_LEFT = frozenset(("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm"))


def names_language(tag: str, language: str | None) -> bool:
    """Whether a tag such as "en-GB", "eng" or "pt_BR" is a variety of the language."""
    return language is not None and _primary(tag) == _primary(language)


@lru_cache(256)
def _primary(tag: str) -> str:
    subtag = re.split(r"[-_@.]", tag.strip().lower())[0]
    if len(subtag) == 3 and subtag.isascii() and subtag.isalpha():
        import langcodes

        return langcodes.standardize_tag(subtag, macro=True)
    return "no" if subtag == "nb" else subtag


@cache
def script_and_region(language: str) -> tuple[str, str]:
    """The likeliest ones, such as ("Kore", "KR") for Korean."""
    import langcodes

    full = langcodes.Language.get(language).maximize()
    return full.script or "", full.territory or ""


def is_right_to_left(language: str) -> bool:
    return script_and_region(language)[0] in _RIGHT_TO_LEFT
