"""Whether a text addresses its reader formally, told from pronouns and verb endings."""

import unicodedata
from collections.abc import Iterator

import regex

from nmt_tui.conversation.customs import Form, customs
from nmt_tui.conversation.turns import Address


def speaks_to_reader(text: str, language: str) -> bool:
    """Whether there is a "you". A sentence has a speech level whoever it is about."""
    rules = customs(language)
    return bool(rules.you.search(text)) or (not rules.level_word and find_address(text, language) is not None)


def find_address(text: str, language: str, *, to_reader: bool = False) -> Address | None:
    """None where the text has no form of address. `to_reader` says that its source has a "you"."""
    if not (forms := {form.name: form.register for form in _forms(text, language, to_reader)}):
        return None
    first, *rest = set(forms.values())
    return Address("mixed" if rest else first, "/".join(forms))


def _forms(text: str, language: str, to_reader: bool) -> Iterator[Form]:
    rules = customs(language)
    if not rules.level_word:
        yield from (
            form for form in rules.forms if ((to_reader and form.to_reader) or form.pattern).search(text)
        )
    for word in rules.level_word.findall(text):
        yield from [form for form in rules.forms if _ends(word, form)][:1]


def _ends(word: str, form: Form) -> bool:
    """In letters, since a syllable's last consonant is part of some endings."""
    ending, letters = (unicodedata.normalize("NFD", each) for each in (f"(?:{form.pattern.source})$", word))
    return regex.search(ending, letters) is not None
