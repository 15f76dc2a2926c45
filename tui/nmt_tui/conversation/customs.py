"""What the chat knows of each language."""

from functools import cache

import msgspec

from nmt_runtime.languages import Pattern, Words, known_tags, read_data, rules_from
from nmt_tui.conversation.turns import Register


class Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    register: Register
    pattern: Pattern
    to_reader: Pattern | None = None


class Customs(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The runtime's `languages/data/chat.toml` explains the fields."""

    everyday: Words
    international: Words
    forms: tuple[Form, ...]
    level_word: Pattern
    you: Pattern
    romanised: bool
    spelling: dict[str, str]
    not_as_written: dict[str, str]


customs = rules_from("chat", Customs)


@cache
def languages_with(field: str) -> frozenset[str]:
    return frozenset(tag for tag in known_tags() if "-" not in tag and read_data(tag, "chat")[field])
