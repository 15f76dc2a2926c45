"""The words that help to tell prose from what is not."""

from functools import lru_cache

import msgspec

from nmt_runtime.languages import Pattern, convert, read_data


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`languages/data/masking.toml` explains the fields."""

    singular_noun: Pattern
    after_day: Pattern
    particle: Pattern
    term_ending: Pattern
    prose_words: Pattern
    told_to_run: Pattern
    optional_ending: str
    capital_ending: str
    modifier_keys: str
    laughter: str


@lru_cache(256)
def masking_rules(language: str) -> Rules:
    return convert(read_data(language, "masking"), Rules)


ANY_LANGUAGE = masking_rules("")
