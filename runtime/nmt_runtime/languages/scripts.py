"""What all languages share in the way they are written."""

import regex

# The marks that end a sentence, fit for the inside of a character class.
FULL_STOPS = ".．。।॥۔։።។။"
QUESTION_MARKS = "?？؟"
STOPS = f"{FULL_STOPS}{QUESTION_MARKS}!！…"
SCRIPT_STOPS = "".join(stop for stop in STOPS if stop not in ".．?!…")  # these have no other use
CLOSERS = r""""'”’»)\]」』）"""  # quotes and brackets, which may follow a stop

IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}"  # the inside of a character class
WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_PROSE = regex.compile(rf"\p{{L}}[\p{{L}}\p{{M}}]|[\p{{Hangul}}{IDEOGRAPHS}]")


def has_prose(text: str) -> bool:
    """Whether there is a word. Models invent text when they are given less."""
    return _PROSE.search(text) is not None
