"""The clean-up with which some models were trained, and which they therefore need when they translate."""

import unicodedata

import regex
from msgspec import Struct

_NUMBER_TOKEN = "0"  # a figure itself, so the check on numbers catches one that could not be put back
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
_PUNCTUATION = regex.compile(r"(?!(?<=\p{L})')\p{P}")  # but for the apostrophes of "don't" and "l'eau"
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")  # in other scripts, marks are vowels


class Cleanup(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    lower_case: bool = False
    drop_punctuation: bool = False
    fold_accents: bool = False
    merge_numbers: bool = False

    def apply(self, text: str) -> str:
        if self.lower_case:
            text = text.lower()
        if self.fold_accents:
            text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
        if self.merge_numbers:
            text = _NUMBER.sub(_NUMBER_TOKEN, text)
        if self.drop_punctuation:
            text = " ".join(_PUNCTUATION.sub(" ", text.replace("’", "'")).split())
        return text

    def restore(self, output: str, source: str) -> str:
        """Put the source's number back. Of several, nothing tells which went where."""
        numbers = set(_NUMBER.findall(source)) if self.merge_numbers else set()
        return str(_NUMBER.sub(numbers.pop(), output)) if len(numbers) == 1 else output
