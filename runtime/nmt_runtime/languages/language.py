"""What is true of one language, read from its folder in `data/` when it is first asked for."""

import tomllib
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
import regex

DATA = Path(__file__).with_name("data")
ENGLISH = "en"  # the pivot between models, and the interface's fallback

T = TypeVar("T")
_NOT_SPOKEN = regex.compile(r"[\s\p{P}]+")


class Words(frozenset[str]):
    """A set that a data file writes as one string, with spaces between the words."""

    def __new__(cls, words: str) -> Self:
        return super().__new__(cls, words.split())


class Pattern:
    """A regular expression that is compiled when it is first used. An empty one matches nothing."""

    def __init__(self, source: str) -> None:
        self.source = source or "(?!)"

    def __bool__(self) -> bool:
        return self.source != "(?!)"

    def __getattr__(self, name: str) -> Any:
        self.__dict__[name] = member = getattr(regex.compile(self.source), name)
        return member


class Language(msgspec.Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """`data/language.toml` explains each field and gives its default."""

    tag: str
    name: str
    native_name: str
    varieties: str
    scripts: Words
    right_to_left: bool
    spaced: bool
    attaching: bool
    full_stop: str
    wide_marks: dict[str, str]
    quotes: tuple[str, str]
    dotted_ordinals: bool
    wordiness: float
    character_worth: dict[str, float]
    code_page: str
    plural_rule: str
    bleu_tokenizer: str
    probes: tuple[str, ...]
    repertoire: str
    inherits: str = ""
    own_models: str = ""

    @property
    def code(self) -> str:
        """The tag without its script or region."""
        return self.tag.partition("-")[0]

    @property
    def for_models(self) -> str:
        """The code under which models list it: a script may have models of its own, but a region has none."""
        return self.own_models or self.code

    @cached_property
    def letter(self) -> regex.Pattern[str]:
        """Matches a letter of the language's script, or any letter where that is not known."""
        return regex.compile("[" + "".join(rf"\p{{{name}}}" for name in sorted(self.scripts or "L")) + "]")

    @cached_property
    def _dense_scripts(self) -> list[tuple[regex.Pattern[str], float]]:
        return [(regex.compile(rf"\p{{{name}}}"), worth) for name, worth in self.character_worth.items()]

    def spoken_length(self, text: str) -> float:
        """About how many letters the same would take in English."""
        length = float(len(_NOT_SPOKEN.sub("", text.replace(" ", ""))))  # with a fraction of the matches
        for script, worth in self._dense_scripts:
            length += len(script.findall(text)) * (worth - 1)
        return length / self.wordiness

    def data(self, name: str) -> dict[str, Any]:
        """The language's file `name`.toml, as `read_data` gives it."""
        return read_data(self.tag, name)


@lru_cache(256)
def get_language(tag: str) -> Language:
    """The language of a tag such as "de", "pt-BR" or "zh-Hant". One with no folder gets the defaults."""
    return convert(read_data(tag, "language") | {"tag": tag}, Language)


def read_data(tag: str, name: str) -> dict[str, Any]:
    """The keys of each `name`.toml that applies: the shared one, the language's, then its variety's.

    A later key replaces an earlier one, and no file at all gives {}. The values are shared: never edit them.
    """
    return {key: value for folder in _folders(tag) for key, value in _read(folder, name).items()}


def convert(data: dict[str, Any], kind: type[T]) -> T:
    """Data as a checked record, whose `Words` and `Pattern` fields are written as strings."""
    return msgspec.convert(data, kind, dec_hook=lambda field_type, text: field_type(text))


def rules_from(name: str, kind: type[T]) -> Callable[[str], T]:
    """A cached look-up from a tag to its `name`.toml, as a record."""
    return lru_cache(256)(lambda tag: convert(read_data(tag, name), kind))


@cache
def known_tags() -> frozenset[str]:
    """The languages and varieties that have a folder."""
    return frozenset(entry.name for entry in DATA.iterdir() if not entry.suffix)


def _folders(tag: str) -> list[str]:
    subtags = tag.split("-")
    prefixes = ("-".join(subtags[: count + 1]) for count in range(len(subtags)))
    own = [prefix for prefix in prefixes if prefix in known_tags()]
    heirs = [index for index, folder in enumerate(own) if "inherits" in _read(folder, "language")]
    if not heirs:
        return ["", *own]
    return [*_folders(_read(own[heirs[-1]], "language")["inherits"]), *own[heirs[-1] :]]


@cache
def _read(folder: str, name: str) -> dict[str, Any]:
    path = DATA / folder / f"{name}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
