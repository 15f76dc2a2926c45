"""The interface's own words, in each person's language. A language without a file gets English."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from nmt_runtime.languages import ENGLISH, get_language

FOLDER = Path(__file__).parents[1] / "phrases"


def say(language: str, key: str, **values: object) -> str:
    return table(language)[key].format(**values)


def each(languages: Iterable[str], key: str, **values: object) -> list[str]:
    """The phrase once for every different way that these people read it."""
    return list(dict.fromkeys(say(language, key, **values) for language in languages))


def both(languages: Iterable[str], key: str, **values: object) -> str:
    return " · ".join(each(languages, key, **values))


@cache
def table(language: str) -> dict[str, str]:
    path = FOLDER / f"{get_language(language).for_models}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.exists() else table(ENGLISH)
