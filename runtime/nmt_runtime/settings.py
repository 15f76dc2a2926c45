"""What the user has chosen, kept between runs."""

from pathlib import Path
from typing import Literal

import msgspec

from nmt_runtime.errors import InputError
from nmt_runtime.files import atomic_file
from nmt_runtime.languages.tags import parse_target
from nmt_runtime.models import store

FORMAT_VERSION = 1


class ChatSettings(msgspec.Struct, frozen=True, kw_only=True):
    languages: tuple[str, str] | None = None  # the last pair
    theme: Literal["dark", "light"] = "dark"
    politeness: Literal["formal", "informal"] | None = "formal"  # None takes the model's first choice
    offered: tuple[str, ...] = ()  # pairs, such as "de-en", for which a better model has been offered


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    target: str | None = None  # the language to translate into when none is named
    chat: ChatSettings = ChatSettings()


def path() -> Path:
    return store.home() / "settings.json"


def load() -> Settings:
    try:
        # People edit this file, and some editors add a byte order mark.
        settings = msgspec.json.decode(path().read_text("utf-8-sig"), type=Settings)
        if settings.format_version != FORMAT_VERSION:
            raise InputError(
                f"its format is {settings.format_version}, and this release reads {FORMAT_VERSION}"
            )
        return msgspec.structs.replace(settings, target=settings.target and parse_target(settings.target))
    except FileNotFoundError:
        return Settings()
    except (InputError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path()} cannot be used ({error}): mend or delete it") from error


def save(settings: Settings) -> None:
    path().parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path()) as file:
        file.write(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
