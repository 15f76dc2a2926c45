"""The words that help to tell prose from what is not."""

import msgspec

from nmt_runtime.languages import Pattern, rules_from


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


masking_rules = rules_from("masking", Rules)


ANY_LANGUAGE = masking_rules("")
