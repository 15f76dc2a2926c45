"""What a hastily typed word may stand for. A vocabulary scores its pieces, so it serves as a dictionary."""

import math
import unicodedata
from collections import defaultdict
from functools import cached_property

import msgspec

from nmt_runtime.engine.vocabulary import WORD_START, Vocabulary
from nmt_runtime.languages import Pattern, rules_from
from nmt_runtime.pipeline.restore.casing import capitalised

# In log-probability, by the vocabulary's scores.
_CHANGE_COST = 0.5  # of new accents or a capital, so that what was typed wins a tie
_APOSTROPHE_COST = 1.5  # its own score is far too low, since it does not depend on the word before
_ELISION_COST = -1.0  # of one before a word: a vocabulary seldom cuts off a first letter for another reason
_RARE_NAME_COST = 3.0  # of a capital on a word that is no whole piece: pieces can spell anything
_DOUBT = 4.0  # a spelling this near the best is left for a model to judge
_LONGEST_WORD = 30  # letters


class Habits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`languages/data/casual.toml` explains the fields."""

    accents: str
    typed_as: dict[str, str]
    apostrophe: Pattern
    opening_question_mark: str
    sentence: Pattern
    question: Pattern
    in_context: tuple[tuple[Pattern, str], ...]
    slips: str
    short_forms: str


typing_habits = rules_from("casual", Habits)
Choices = list[tuple[float, str]]  # spellings, best first, with how much less likely each is than the best


def _table(entries: str) -> dict[str, list[str]]:
    pairs = (entry.replace("_", " ").split("=") for entry in entries.split())
    return {typed: meant.split("|") for typed, meant in pairs}


class Speller:
    def __init__(self, vocabulary: Vocabulary, habits: Habits) -> None:
        self._vocabulary, self._habits = vocabulary, habits
        slips = _table(habits.slips)
        self.slips = frozenset([*slips, *map(str.capitalize, slips)])
        self._listed = slips | _table(habits.short_forms)

    @cached_property
    def _accented(self) -> dict[str, list[str]]:
        """The pieces that have the language's accents, by each way of typing them without."""
        accents, found = self._habits.accents, defaultdict(list)
        letters = {letter for letter in accents + accents.upper() if not letter.isascii()}
        bare = {ord(letter): unicodedata.normalize("NFD", letter)[0] for letter in letters}
        spelt = bare.copy()
        for letter, typed in self._habits.typed_as.items():
            spelt[ord(letter)] = typed
            if not letter.upper().isascii():
                spelt[ord(letter.upper())] = typed.capitalize()
        for piece in self._vocabulary.pieces if accents else ():
            if not piece.isascii() and not letters.isdisjoint(piece):
                for typed in {piece.translate(bare), piece.translate(spelt)}:
                    found[typed].append(piece)
        return dict(found)

    def _piece_score(self, piece: str) -> float:
        processor = self._vocabulary.processor
        number = processor.piece_to_id(piece)
        return -math.inf if number == processor.unk_id() else float(processor.get_score(number))

    def _with_accents(self, word: str) -> set[str]:
        """The likeliest row of pieces that would be typed so, by Viterbi's search, and any single piece."""
        if not self._habits.accents:
            return set()
        word, best = WORD_START + word, [(0.0, "")]
        for end in range(1, len(word) + 1):
            best.append(
                max(
                    (score + self._piece_score(piece), text + piece)
                    for start, (score, text) in enumerate(best)
                    for piece in (word[start:end], *self._accented.get(word[start:end], ()))
                )
            )
        return {each[1:] for each in (best[-1][1], *self._accented.get(word, ()))}

    def _cost(self, form: str, typed: str) -> float:
        pieces = self._vocabulary.processor.encode(form, out_type=str)
        apostrophe = _ELISION_COST if "'" in form[:-2] else _APOSTROPHE_COST
        cost = sum(apostrophe if piece == "'" else -self._piece_score(piece) for piece in pieces)
        if form[0].isupper() != typed[0].isupper():
            cost += _CHANGE_COST + _RARE_NAME_COST * (len(pieces) > 1 and pieces[1] != "'")
        return cost + _CHANGE_COST * (form.lower() != typed.lower())

    def _is_whole(self, word: str) -> bool:
        """But for what an apostrophe joins to it."""
        return self._piece_score(WORD_START + max(word.split("'"), key=len)) > -math.inf

    def listed(self, word: str) -> Choices:
        meanings = self._listed.get(word[0].lower() + word[1:], ())
        return [(0.0, capitalised(each) if word[0].isupper() else each) for each in meanings]

    def guessed(self, word: str, *, may_be_name: bool) -> Choices:
        if len(word) > _LONGEST_WORD or word[1:] != word[1:].lower():
            return [(0.0, word)]
        forms = {word, word.capitalize()} if may_be_name and len(word) > 1 else {word}
        forms |= {self._habits.apostrophe.sub("'", form, count=1) for form in forms}
        forms |= {accented for form in forms for accented in self._with_accents(form)}
        ranked = sorted((self._cost(form, word), form) for form in forms)
        least, best = ranked[0]
        # A model copies a rare word, and would then find the copy to be the likeliest spelling.
        near = [
            (cost - least, form)
            for cost, form in ranked
            if cost - least < _DOUBT and (form == best or self._is_whole(form))
        ]
        return near or [(0.0, word)]  # it has a letter that the vocabulary lacks
