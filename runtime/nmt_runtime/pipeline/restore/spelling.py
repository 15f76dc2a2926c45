"""Fits text to the characters that one model can read and write."""

import string
import unicodedata
from functools import cached_property

import regex

from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.languages.scripts import IDEOGRAPHS, own_letter
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.amounts.numbers import FIGURE, localise
from nmt_runtime.pipeline.placeholders import COUNT, SLOT, SLOTS, Hider
from nmt_runtime.pipeline.remedies.letters import foreign_letters, repair_letters

# Typography that says the same in plainer characters. It is folded only for a model that lacks it.
_PLAINER = {
    fancy: plain
    for fancies, plain in {
        "“”„‟«»「」『』《》″": '"', "‘’‚‛‹›ʼ′": "'", "‐‑‒–—―−": "-", "。।॥۔": ".", "、،·・": ",",
        "؟": "?", "؛": ";", "¿¡": "", "【〈": "(", "】〉": ")",
    }.items()
    for fancy in fancies
}  # fmt: skip
# Letters that Unicode does not decompose.
_BASE_LETTERS = str.maketrans(
    dict(zip("ŁłØøĐđÐðıĦħ", "LlOoDdDdiHh", strict=True))
    | {"Œ": "Oe", "œ": "oe", "Æ": "Ae", "æ": "ae", "Þ": "Th", "þ": "th", "ß": "ss", "⁄": "/"}
)
_NATIVE_CAPITALS = {"de": "ÄÖÜ", "fr": "ÀÂÇÈÊÔŒ", "ro": "ĂÂȘȚŞŢ", "es": "ÁÍÓÚÑ", "it": "ÀÈ", "pt": "ÀÁÓÚ"}
# Inside words these only guide typesetting, and SentencePiece would read some as spaces.
_INVISIBLE = regex.compile(
    r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]|(?<=\p{Devanagari})[\u200c\u200d]"
)
_ACCENT_AS_APOSTROPHE = regex.compile(r"(?<=\p{L})[´`](?=\p{Ll}{1,2}\b)")
_BAR_AS_DANDA = regex.compile(r"(?<=\p{Devanagari}) ?\|$")
_TILDE_RANGE = regex.compile(r"(?<=\d\p{Hangul}{0,2})[~～](?=\d)")
# SentencePiece would quietly turn "10²" into "102", and "™" into "TM".
_FLATTENED = r"\p{No}\p{Nl}™℠№℃℉ªº\u02b0-\u02b8\u2071\u207a-\u207f\u208a-\u209c\U0001d400-\U0001d7ff"
_FLATTENS = regex.compile(f"[{_FLATTENED}▁]")
_UNIT = regex.compile(
    rf"(?P<amount>[\p{{Sc}}<>≤≥~≈±§]\s?(?P<figure>{FIGURE.pattern})|(?P<figure>{FIGURE.pattern})\s?\p{{Sc}})"
    rf"|(?P<word>(?:(?![{IDEOGRAPHS}])[\p{{L}}\p{{M}}\d{_FLATTENED}])++)|[^\s{SLOTS}]"
)


class Alphabet:
    def __init__(self, source: Vocabulary, target: Vocabulary, direction: Direction, added: str = "") -> None:
        """Of the letters that were `added` to a model, it is trusted to read only its language's own."""
        self._source, self._target, self._direction = source, target, direction
        self._added = frozenset(added)
        foreign = foreign_letters(self._added, direction.source)
        self._unread_ids = {
            source.unknown_id,
            *(source.ids[letter] for letter in foreign & source.ids.keys()),
        }
        self._plain = frozenset(filter(self.can_read, string.printable))
        self._folds = {ord(fancy): plain for fancy, plain in _PLAINER.items() if not self.can_read(fancy)}

    @cached_property
    def _writable(self) -> frozenset[str]:
        ranges = self._direction.output_ranges or ((0, len(self._target)),)
        pieces = self._target.pieces
        return frozenset(
            "".join(
                pieces[i]
                for start, stop in ranges
                for i in range(start, stop)
                if i != self._target.unknown_id
            )
        ).difference(self._added)

    def can_read(self, text: str) -> bool:
        ids = self._source.encode(text)
        if not self._unread_ids.isdisjoint(ids) or _FLATTENS.search(text):
            return False
        # A model that falls back on bytes has learnt its own script's rare letters so, but not other signs.
        spelt = bytes(byte for byte in map(self._source.byte_of, ids) if byte is not None)
        return all(map(own_letter(self._direction.source).match, spelt.decode(errors="replace")))

    def can_write(self, text: str) -> bool:
        return self._writable.issuperset(text.replace(" ", ""))

    def can_copy(self, text: str) -> bool:
        return self.can_read(text) and self.can_write(text)

    def repair(self, output: str, shown: str) -> str:
        return repair_letters(output, shown, self._direction.target, self.can_write, self._added)

    def fold(self, text: str) -> str:
        if text.isascii() and "`" not in text and "~" not in text:
            return text
        text = _BAR_AS_DANDA.sub("।", _INVISIBLE.sub("", unicodedata.normalize("NFC", text)))
        text = _TILDE_RANGE.sub("-", _ACCENT_AS_APOSTROPHE.sub("'", text))
        return text.translate(self._folds)

    def hide_unreadable(self, text: str, hider: Hider) -> tuple[str, bool]:
        """Hide what the model cannot read. Also tells whether that took a word of the language itself."""
        if self._plain.issuperset(text) or self.can_read(SLOT.sub(" ", text)):
            return text, False
        lost_words = []

        def readable(unit: regex.Match[str]) -> str:
            if self.can_read(unit[0]):
                return str(unit[0])
            if unit["amount"]:
                figure = localise(unit["figure"], self._direction.source, self._direction.target)
                return hider.hide(unit[0].replace(unit["figure"], figure), COUNT)
            plainer = self._plainer(unit[0])
            if plainer and self._is_ordinary(unit[0]):
                return plainer
            if not plainer and own_letter(self._direction.source).match(unit[0]) and not unit[0][0].isupper():
                lost_words.append(unit[0])
            return hider.hide(unit[0], plainer)

        shown = hider.join_neighbours(_UNIT.sub(readable, text))
        # A vocabulary of whole words may have a word and a stop, but not the two together.
        return shown, bool(lost_words) or not self.can_read(SLOT.sub(" ", shown))

    def _plainer(self, word: str) -> str:
        """The word without the accents and raised signs that the model lacks, or "" if that is no help."""
        letters = []
        for index, letter in enumerate(word):
            native = index == 0 and letter in _NATIVE_CAPITALS.get(self._direction.source, "")
            bare = regex.sub(r"(?<=\p{Latin})\p{M}+|\u093c", "", unicodedata.normalize("NFKD", letter))
            forms = (letter, letter.lower() if native else letter, bare.translate(_BASE_LETTERS))
            letters.append("" if letter in "™℠" else next(filter(self.can_read, forms), letter))
        plainer = "".join(letters)
        return plainer if self.can_read(plainer) else ""

    def _is_ordinary(self, word: str) -> bool:
        """Whether the word is there to be translated, unlike a name, which must come back as it was."""
        if _FLATTENS.search(word) or not own_letter(self._direction.source).match(word):
            return False
        language = self._direction.source
        return not word[0].isupper() or word[0] in _NATIVE_CAPITALS.get(language, "") or "œ" in word
