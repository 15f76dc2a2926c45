"""One language's rules of spelling and case."""

import msgspec

from nmt_runtime.languages import Pattern, Words, rules_from


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`languages/data/spelling.toml` explains the fields."""

    in_full: dict[str, str]
    periods: dict[str, tuple[str, str]]
    ago: Pattern
    ago_sign: str
    before_names: dict[str, str]
    clock: Pattern
    clock_signs: tuple[str, ...]
    hours: str
    minutes: dict[str, int]
    native_capitals: str
    ordinal_marks: str
    degrees: Pattern
    special_capitals: dict[str, str]
    endings: Words
    always_capital: Words
    acronym: Pattern
    defined_term: Pattern
    never_names: Words
    also_names: Words
    grammar_words: Words
    title_ending: str
    label_letter: Pattern


spelling_rules = rules_from("spelling", Rules)
