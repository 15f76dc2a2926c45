"""Language codes and names, as people type and read them."""

import re
import unicodedata
from functools import cache

from nmt_runtime.errors import InputError
from nmt_runtime.languages.language import get_language, known_tags, read_data

# A tag such as "de-DE", or a locale such as "de_DE.UTF-8@euro".
_TAG = re.compile(
    r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:[-_][a-z0-9]{1,8})*(?:[.@][\w.@-]+)?"
)
_NO_LANGUAGE = {"und", "mul", "mis", "zxx"}


def parse_tag(text: str) -> str:
    """The tag for "de", "DE", "deu", "German" or "Deutsch", with the script and region of "pt_br"."""
    typed = _fold(text)
    if alias := read_data("", "aliases").get(typed):
        return str(alias)
    if (parts := _TAG.fullmatch(typed)) and (code := _code_for_subtag(parts[1])):
        found: str | None = "-".join(filter(None, [code, (parts[2] or "").title(), (parts[3] or "").upper()]))
    else:
        found = code = _tag_for_name(typed)
    if found is None or code in _NO_LANGUAGE:
        raise InputError(f"unknown language {text!r}: give a code such as de, or a name such as German")
    return found


def parse_language(text: str) -> str:
    """The code under which models list it: "pt" for "pt-BR", but "zh-Hant" for "zh-TW"."""
    return get_language(parse_tag(text)).for_models


def parse_target(text: str) -> str:
    """As `parse_tag`, but a script that no model writes is refused."""
    tag = parse_tag(text)
    if "-" in tag and tag not in known_tags():
        import langcodes

        if not langcodes.tag_is_valid(tag):
            raise InputError(f"unknown script or region in {text!r}: give a tag such as pt-BR or zh-Hant")
        code = get_language(tag).for_models
        asked, usual = (langcodes.Language.get(each).maximize().script for each in (tag, code))
        if asked != usual:
            raise InputError(
                f"{text} asks for the script {asked}, and models for {code} write {usual}: give {code}"
            )
    return tag


def same_language(first: str, second: str) -> bool:
    """Whether no model could stand between the two, as none does between "pt" and "pt-BR"."""
    return get_language(first).for_models == get_language(second).for_models


def written_forms(tag: str) -> list[str]:
    """The codes under which models list the language in any script, the tag's own first."""
    language = get_language(tag)
    varieties = (get_language(each) for each in sorted(known_tags()) if each.startswith(f"{language.code}-"))
    return list(dict.fromkeys([language.for_models, language.code, *(each.for_models for each in varieties)]))


def language_name(tag: str) -> str:
    """The English name, or the code itself where there is none."""
    language = get_language(tag)
    return _qualified(language.name or _registered_names().get(language.code, [language.code])[0], tag)


def native_name(tag: str) -> str:
    """What its own speakers call a language, or else its English name."""
    name = get_language(tag).native_name
    return _qualified(name, tag) if name else language_name(tag)


def _qualified(name: str, tag: str) -> str:
    return name if "-" not in tag or tag in known_tags() else f"{name} ({tag})"


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _code_for_subtag(subtag: str) -> str | None:
    if subtag in known_tags():
        return subtag
    import langcodes

    if not langcodes.tag_is_valid(subtag):
        return None
    return langcodes.Language.get(subtag).prefer_macrolanguage().language


def _tag_for_name(typed: str) -> str | None:
    for language in sorted(map(get_language, known_tags()), key=lambda each: bool(each.inherits)):
        if typed in (_fold(language.name), _fold(language.native_name)):
            return language.tag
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
