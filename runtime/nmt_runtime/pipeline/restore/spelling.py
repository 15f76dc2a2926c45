"""Fits text to the characters that one model can read and write."""

import math
import re
import string
import unicodedata
from functools import cached_property

import regex

from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.languages import Pattern, get_language
from nmt_runtime.languages.scripts import FULL_STOPS, IDEOGRAPHS
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.amounts import FIGURE, localise
from nmt_runtime.pipeline.placeholders import COUNT, PLACEHOLDER, PLACEHOLDERS, Segment
from nmt_runtime.pipeline.remedies.letters import foreign_letters, repair_letters
from nmt_runtime.pipeline.restore.casing import LETTERS_TO_A_PIECE, Casing, capitalised
from nmt_runtime.pipeline.restore.rules import spelling_rules

# Typography that says the same in plainer characters. It is folded only for a model that lacks it.
_PLAINER = {
    fancy: plain
    for fancies, plain in {
        "“”„‟«»「」『』《》″": '"', "‘’‚‛‹›ʼ′": "'", "‐‑‒–—―−": "-", FULL_STOPS: ".", "、،·・": ",",
        "؟": "?", "؛": ";", "¿¡": "", "【〈": "(", "】〉": ")",
    }.items()
    for fancy in fancies
}  # fmt: skip
# Letters that Unicode does not decompose.
_BASE_LETTERS = str.maketrans(
    dict(zip("ŁłØøĐđÐðıĦħ", "LlOoDdDdiHh", strict=True))
    | {"Œ": "Oe", "œ": "oe", "Æ": "Ae", "æ": "ae", "Þ": "Th", "þ": "th", "ß": "ss", "⁄": "/"}
)
# Inside words these only guide typesetting, and SentencePiece would read some as spaces.
_INVISIBLE = Pattern(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]|(?<=\p{Devanagari})[\u200c\u200d]")
_ACCENT_AS_APOSTROPHE = Pattern(r"(?<=\p{L})[´`](?=\p{Ll}{1,2}\b)")
_BAR_AS_DANDA = Pattern(r"(?<=\p{Devanagari}) ?\|$")
_TILDE_RANGE = Pattern(r"(?<=\d\p{Hangul}{0,2})[~～](?=\d)")
# SentencePiece would quietly turn "10²" into "102", and "™" into "TM".
_FLATTENED = r"\p{dt=super}\p{dt=sub}\p{dt=fraction}\p{dt=circle}\p{dt=font}\u2160-\u217f\u2474-\u249b№"
_FLATTENS = Pattern(f"[{_FLATTENED}▁]")
_CAPITALS = Pattern(r"(?<!\w)\p{Lu}\p{Lu}*+(?:[ '’-]\p{Lu}++(?!\w))*+(?!\w)|(?<!\w)(?![A-Z])\p{Lu}\p{Ll}++")
_MARKS = Pattern(r"(?<=\p{Latin})\p{M}+|\u093c")
_FLAT_ORDINAL = re.compile(r"[0-9]\.?[a-z]\b")
_UNIT = Pattern(
    rf"(?P<amount>[\p{{Sc}}<>≤≥~≈±§]\s?(?P<figure>{FIGURE.source})|(?P<figure>{FIGURE.source})\s?\p{{Sc}})"
    rf"|(?P<word>(?:(?![{IDEOGRAPHS}])[\p{{L}}\p{{M}}\d{_FLATTENED}])++)|[^\s{PLACEHOLDERS}]"
)


def _ordinal(marks: str) -> Pattern:
    return Pattern(marks and rf"(?:(?<!\d)\d++|\b[Nn])\.?[{marks}]")


def _raised(output: str, mark: str, shown: str) -> str:
    """A model writes "3º" as "3o". The "3a" of a seat is in the source too."""
    plain = unicodedata.normalize("NFKC", mark)
    return str(
        regex.sub(
            rf"(?<![\w.,])\d{{1,3}}\.?{plain}(?![\w-])",
            lambda word: word[0] if word[0] in shown.lower() else word[0][:-1] + mark,
            output,
        )
    )


class Alphabet:
    def __init__(self, source: Vocabulary, target: Vocabulary, direction: Direction, added: str = "") -> None:
        """Of the letters that were `added` to a model, it is trusted to read only its language's own."""
        self._source, self._target, self._direction = source, target, direction
        self._added = frozenset(added)
        self._letter, self._rules = get_language(direction.source).letter, spelling_rules(direction.source)
        self._casing = Casing(source, direction.source)
        self._ordinal = _ordinal(self._rules.ordinal_marks)
        foreign = foreign_letters(self._added, direction.source)
        self._unread_ids = {
            source.unknown_id,
            *(source.ids[letter] for letter in foreign & source.ids.keys()),
        }
        self._plain = set(filter(self.can_read, string.printable))  # grows with the characters that are met
        self._folds = {ord(fancy): plain for fancy, plain in _PLAINER.items() if not self.can_read(fancy)}
        self._folds |= {ord("℃"): "°C", ord("℉"): "°F"}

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
        if not self._unread_ids.isdisjoint(ids) or self._flattens(text):
            return False
        # A model that falls back on bytes has learnt its own script's rare letters so, but not other signs.
        spelt = bytes(byte for byte in map(self._source.byte_of, ids) if byte is not None)
        return all(map(self._letter.match, spelt.decode(errors="replace")))

    def _flattens(self, text: str) -> bool:
        """A model has met its own language's ordinals flattened, and reads "3o" as "3º"."""
        return not text.isascii() and bool(
            _FLATTENS.search(text) and _FLATTENS.search(self._ordinal.sub("", text))
        )

    def _pieces(self, word: str) -> float:
        """How many the word takes, which is without end if one of its letters has none."""
        ids = self._source.encode(word)
        is_spelt = self._unread_ids.isdisjoint(ids) and all(self._source.byte_of(i) is None for i in ids)
        return len(ids) if is_spelt else math.inf

    def _is_plain(self, character: str) -> bool:
        """Whether it has a piece of its own, so that no text needs tokenising for its sake."""
        if PLACEHOLDER.match(character) or (
            self._pieces(character) < math.inf and not self._flattens(character)
        ):
            self._plain.add(character)
        return character in self._plain

    def can_write(self, text: str) -> bool:
        return self._writable.issuperset(text.replace(" ", ""))

    def can_copy(self, text: str) -> bool:
        return self.can_read(text) and self.can_write(text)

    def repair(self, output: str, shown: str) -> str:
        if any(mark in shown for mark in self._rules.ordinal_marks):
            for ordinal in self._ordinal.findall(shown):  # one that was copied has been flattened
                flat = unicodedata.normalize("NFKC", ordinal)
                output = regex.sub(rf"\b{flat}\b", ordinal, output) if flat[0].isdigit() else output
        for mark in spelling_rules(self._direction.target).ordinal_marks:
            output = _raised(output, mark, shown) if _FLAT_ORDINAL.search(output) else output
        return output

    def fill_in_letters(self, output: str, shown: str) -> str:
        return repair_letters(output, shown, self._direction.target, self.can_write, self._added)

    def fold(self, text: str) -> str:
        if text.isascii() and "`" not in text and "~" not in text:
            return text
        text = _BAR_AS_DANDA.sub("।", _INVISIBLE.sub("", unicodedata.normalize("NFC", text)))
        text = _TILDE_RANGE.sub("-", _ACCENT_AS_APOSTROPHE.sub("'", text))
        return str(self._rules.degrees.sub("°", text)).translate(self._folds)

    def hide_unreadable(self, text: str, copy: Segment) -> tuple[str, bool]:
        """Hide what the model cannot read. Also tells whether that took a word of the language itself."""
        if self._plain.issuperset(text) or all(map(self._is_plain, set(text) - self._plain)):
            return text, False
        text = _CAPITALS.sub(self._in_readable_case, text)
        if self.can_read(PLACEHOLDER.sub(" ", text)):
            return text, False
        lost_words = []

        def readable(unit: regex.Match[str]) -> str:
            if self._plain.issuperset(unit[0]) or self.can_read(unit[0]):
                return str(unit[0])
            if unit["amount"]:
                figure = localise(unit["figure"], self._direction.source, self._direction.target)
                return copy.hide(unit[0].replace(unit["figure"], figure), COUNT)
            plainer = self._plainer(unit[0])
            if plainer and self._is_ordinary(unit[0]):
                return plainer
            if not plainer and self._letter.match(unit[0]) and not unit[0][0].isupper():
                lost_words.append(unit[0])
            return copy.hide(unit[0], plainer)

        shown = copy.join_neighbours(_UNIT.sub(readable, text))
        # A vocabulary of whole words may have a word and a stop, but not the two together.
        return shown, bool(lost_words) or not self.can_read(PLACEHOLDER.sub(" ", shown))

    def _in_readable_case(self, capitals: regex.Match[str]) -> str:
        """A vocabulary that lacks the "Ã" of "NÃO" knows "não". It does not know a name's "öbb"."""
        run: str = capitals[0]
        if run.isascii() or self._pieces(run) < math.inf:
            return run
        usual = self._casing.from_capitals(run)
        # One name makes a name of the whole run, as in "SÃO PAULO".
        titled = usual.title() if not usual.islower() else capitalised(usual) if not capitals.start() else ""
        most = max(len(usual) / LETTERS_TO_A_PIECE, 1)
        return next((form for form in (titled, usual) if form and self._pieces(form) <= most), run)

    def _plainer(self, word: str) -> str:
        """The word without the accents and raised signs that the model lacks, or "" if that is no help."""
        letters = []
        for index, letter in enumerate(word):
            native = index == 0 and letter in self._rules.native_capitals
            bare = _MARKS.sub("", unicodedata.normalize("NFKD", letter))
            forms = (letter, letter.lower() if native else letter, bare.translate(_BASE_LETTERS))
            letters.append("" if letter in "™℠" else next(filter(self.can_read, forms), letter))
        plainer = "".join(letters)
        return plainer if self.can_read(plainer) else ""

    def _is_ordinary(self, word: str) -> bool:
        """Whether the word is there to be translated, unlike a name, which must come back as it was."""
        if self._flattens(word) or not self._letter.match(word):
            return False
        return not word[0].isupper() or word[0] in self._rules.native_capitals or "œ" in word
