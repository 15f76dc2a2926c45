"""Casual typing, made into the tidy sentence that a model was trained on."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.languages import Pattern, get_language, read_data
from nmt_runtime.pipeline.driver import Work
from nmt_runtime.pipeline.placeholders import PLACEHOLDER
from nmt_runtime.pipeline.restore.casing import capitalised
from nmt_runtime.pipeline.restore.words import Choices, Speller, typing_habits

# A word that is no part of a path, a contraction or an abbreviation. A lone letter may be a label or a unit.
_WORD = Pattern(
    r"""(?x) (?<![\w'’./\\@\#]|(?<!\p{L})-) (?!(?<=\d\ |["“(-])\p{L}\b|\p{L}[-)])
    (\p{L}[\p{L}\p{M}]*+) (?![\w'’/\\@]|\.\w)"""
)
_OPEN_END = Pattern(r"(?r)[\w\p{Co}]")
_MOST_DOUBTS = 6  # other spellings of a sentence that a model is asked about
_MODEL_WEIGHT = 2.0  # of its log-probability, against the vocabulary's
_LONGEST_LABEL = 3  # words; a label is translated worse with a stop
_LONGEST = 400  # characters

# The log-probability of each spelling of one sentence, or none if no model can tell.
Judge = Callable[[Sequence[str]], Work[list[float]]]


class Restored(Struct, frozen=True):
    text: str
    is_reworded: bool = False  # whether more has changed than capitals, commas and a full stop
    added_stop: bool = False
    stays_small: bool = False  # it may be a label, or go on from something else, and must gain no capital


class Restorer:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._habits, self._stop = typing_habits(language), get_language(language).full_stop
        self._speller, self._accents = Speller(vocabulary, self._habits), frozenset(self._habits.accents)
        self._conjunctions = read_data(language, "sentences")["conjunctions"].split()

    def may_be_casual(self, text: str) -> bool:
        """A quick look, which is all that tidy text pays for."""
        return len(text) <= _LONGEST and (self._is_hasty(text) or self._may_lack_accents(text))

    def _is_hasty(self, text: str) -> bool:
        first = text[0]
        if first.isupper() or not first.isalpha():
            return not self._speller.slips.isdisjoint(text.rstrip(".?!").replace(",", "").split())
        if first.islower():
            return text.split(None, 1)[0].islower()  # unlike "iPhone"
        return bool(_OPEN_END.match(text))  # its script has no capitals

    def _may_lack_accents(self, text: str) -> bool:
        """A phone adds the first capital by itself."""
        return bool(self._accents) and text[-1].isalpha() and text.isascii() and text[1:].islower()

    def restore(self, typed: str, judge: Judge) -> Work[Restored]:
        is_hasty, text = self._is_hasty(typed), typed
        for pattern, replacement in self._habits.in_context if is_hasty else ():
            text = pattern.sub(replacement, text)
        parts = _WORD.split(text)  # the words are at odd indices
        words = self._choices(parts[1::2], typed, is_hasty=is_hasty)
        parts[1::2] = [choices[0][1] for choices in words]
        others = ((gap, 2 * at + 1, form) for at, choices in enumerate(words) for gap, form in choices[1:])
        finished = self._finished if is_hasty else lambda text, typed: Restored(text, text != typed)
        if doubts := sorted(others)[:_MOST_DOUBTS]:
            spellings = [parts, *([*parts[:at], form, *parts[at + 1 :]] for _, at, form in doubts)]
            scores = yield from judge([finished("".join(each), typed).text for each in spellings])
            gains = (
                (_MODEL_WEIGHT * (score - scores[0]) - gap, at, form)
                for score, (gap, at, form) in zip(scores[1:], doubts, strict=False)
            )
            for gain, at, form in sorted(gains):
                parts[at] = form if gain > 0 else parts[at]
        return finished("".join(parts), typed)

    def _choices(self, words: list[str], typed: str, *, is_hasty: bool) -> list[Choices]:
        """Whoever typed a capital or a word with an accent has shown that they know where those go."""
        speller, own, no_capitals = self._speller, set(_WORD.findall(typed)), typed[1:].islower()

        def choices(index: int, word: str) -> Choices:
            if word in own and (listed := is_hasty and speller.listed(word)):
                return listed
            if word not in own or not self._accents.isdisjoint(word) or (index and word[0].isupper()):
                return [(0.0, word)]
            return speller.guessed(word, may_be_name=is_hasty and no_capitals and index > 0)

        return [choices(*each) for each in enumerate(words)]

    def _finished(self, text: str, typed: str) -> Restored:
        habits, small, is_open = self._habits, PLACEHOLDER.sub("", text).lower(), bool(_OPEN_END.match(text))
        is_respelt = text.lower().replace(",", "") != typed.lower().replace(",", "")
        if is_open and habits.question.search(small):
            return Restored(f"{habits.opening_question_mark}{capitalised(text)}?", is_reworded=True)
        is_sentence = bool(habits.sentence.search(small))
        words = typed.split()
        is_sentence = is_sentence or not self._speller.slips.isdisjoint(words)
        is_label = len(words) <= _LONGEST_LABEL if text[0].islower() else not text[0].isupper()
        if is_label and not is_sentence:
            return Restored(text, is_respelt)
        stop = self._stop if is_open else ""
        is_sentence = is_sentence or (is_respelt and len(words) == len(text.split()))  # labels are spelt well
        stays_small = typed[0].islower() and not (
            is_sentence and is_open and words[0] not in self._conjunctions
        )
        return Restored(capitalised(text) + stop, is_respelt, bool(stop), stays_small)
