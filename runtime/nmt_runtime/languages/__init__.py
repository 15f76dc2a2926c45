"""What is true of each language, as data: tags, scripts and detection."""

from nmt_runtime.languages.language import (
    ENGLISH,
    Language,
    Pattern,
    Words,
    convert,
    get_language,
    known_tags,
    read_data,
    rules_from,
)

__all__ = [
    "ENGLISH",
    "Language",
    "Pattern",
    "Words",
    "convert",
    "get_language",
    "known_tags",
    "read_data",
    "rules_from",
]
