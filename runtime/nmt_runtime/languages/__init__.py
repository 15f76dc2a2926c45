"""What is true of each language, as data: tags, scripts and detection."""

from nmt_runtime.languages.language import (
    ENGLISH,
    Language,
    Words,
    convert,
    get_language,
    known_tags,
    read_data,
)

__all__ = ["ENGLISH", "Language", "Words", "convert", "get_language", "known_tags", "read_data"]
