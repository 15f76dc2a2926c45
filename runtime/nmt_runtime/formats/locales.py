"""What the language tag in a file says, and whether it must change."""

from functools import cache, lru_cache

from nmt_runtime.errors import InputError
from nmt_runtime.languages import get_language
from nmt_runtime.languages.tags import parse_tag, same_language

_RIGHT_TO_LEFT = frozenset(("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm"))


def names_language(tag: str, language: str | None) -> bool:
    """Whether a tag such as "en-GB", "eng" or "pt_BR" is a variety of the language."""
    return language is not None and _standard(tag).split("-")[0] == _standard(language).split("-")[0]


def names_target(tag: str, target: str | None) -> bool:
    """Whether the tag says all that the target does: "pt_BR" will do for "pt", but not "pt" for "pt-BR"."""
    if target is None:
        return False
    ours, wanted = _standard(tag), _standard(target)
    return ours == wanted or (wanted == get_language(wanted).for_models and same_language(ours, wanted))


@lru_cache(256)
def _standard(tag: str) -> str:
    try:
        standard = parse_tag(tag)
    except InputError:
        return "und"
    code, dash, rest = standard.partition("-")
    return (get_language(code).inherits or code) + dash + rest


@cache
def script_and_region(language: str) -> tuple[str, str]:
    """The likeliest ones, such as ("Kore", "KR") for Korean."""
    import langcodes

    full = langcodes.Language.get(language).maximize()
    return full.script or "", full.territory or ""


def is_right_to_left(tag: str) -> bool:
    language = get_language(tag)
    return language.right_to_left if language.scripts else script_and_region(tag)[0] in _RIGHT_TO_LEFT
