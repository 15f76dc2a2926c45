"""Capitals and title case, which models read badly, turned into the case that words usually have."""

import regex

from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.languages import Pattern
from nmt_runtime.languages.scripts import WORD
from nmt_runtime.pipeline.restore.rules import spelling_rules

_CASED_WORD = Pattern(r"(?<![\p{L}\d])\p{Lu}[\p{L}\p{M}]*+(?:['’]\p{L}{1,2}\b)?(?!\d)")
_NAME_MARGIN = 0.9  # in log-probability; "bill" and "brown" are hardly likelier than "Bill" and "Brown"
_FIRST_WORD = Pattern(r"\p{Lu}\p{Ll}{2,}+(?![\w'’-]|,?\s\p{Lu})")
_CASELESS, _SMALL_START = Pattern(r"\p{Lo}"), Pattern(r"^(\p{P}*)(\p{Ll})")
LETTERS_TO_A_PIECE = 2.5  # at least, in a word that a vocabulary has met
_TWO_CAPITALS = Pattern(r"\p{Lu}[,'’]? ?\p{Lu}")
_SHOUT = Pattern(r"(?<![\w'’])\p{Lu}[\p{Lu}'’]*+(?:,? \p{Lu}[\p{Lu}'’]*+(?!\w))++")


def is_capitals(text: str) -> bool:
    return text.replace("ß", "").isupper() and not _CASELESS.search(text)


def capitals(text: str, language: str) -> str:
    return text.translate(str.maketrans(spelling_rules(language).special_capitals)).upper()


def capitalised(text: str) -> str:
    return str(_SMALL_START.sub(lambda match: match[1] + match[2].upper(), text))


class Casing:
    """Learns each word's usual case from a vocabulary, in which the usual form has the likelier pieces."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._processor = vocabulary.processor
        self._rules = rules = spelling_rules(language)
        self._small_letters = {ord(capital): small for small, capital in rules.special_capitals.items()}
        grammar = rf"(?i:\b(?:{'|'.join(sorted(rules.grammar_words)) or '(?!)'})\b)"
        self._capitalised_run = Pattern(
            rf"(?=\p{{Lu}}){grammar}|\b\p{{Lu}}[\w'’]*+(?:[ -](?!{grammar})\p{{Lu}}[\w'’]*+)*+"
        )
        self._title = Pattern(
            rf"(?:^|(?<=: ))(?:[^\p{{L}}:]*+(?:\p{{Lu}}[\p{{L}}'’]*+|\p{{Ll}}{{1,3}}+\b|{grammar}))++"
            r"[^\p{L}:]*+(?=:|$)"
        )

    def _cost(self, word: str) -> tuple[bool, int, float]:
        ids = self._processor.encode(word)
        return self._processor.unk_id() in ids, len(ids), -sum(map(self._processor.get_score, ids))

    def is_known(self, word: str) -> bool:
        """Whether the vocabulary has the word whole, but for an ending."""
        _, *rest = self._processor.encode(word, out_type=str) or [""]
        return not rest or "".join(rest) in self._rules.endings

    def is_common(self, word: str) -> bool:
        """Whether the word is mostly written in lower case, unlike a name."""
        if word in self._rules.always_capital:
            return False
        return self.is_known(word.lower()) and self._cost(word.lower()) <= self._cost(word.capitalize())

    def is_name(self, word: str) -> bool:
        """Whether the word has a capital, and takes more pieces without."""
        return word.istitle() and self._cost(word)[:2] < self._cost(word.lower())[:2]

    def uncapitalised(self, text: str) -> str:
        """Without its first capital, unless the word is likelier with one."""
        word = WORD.match(text)
        if not word or not word[0].istitle() or word[0] in self._rules.always_capital:
            return text
        small = text[0].translate(self._small_letters).lower()
        is_name = self.is_known(word[0]) and self._cost(word[0]) < self._cost(small + word[0][1:])
        return text if is_name else small + text[1:]

    def common_first_word(self, text: str) -> str | None:
        """The first word, if it clearly has its capital only for coming first."""
        if (match := WORD.match(text)) and match[0] in self._rules.never_names:
            return str(match[0])
        if not (match := _FIRST_WORD.match(text)) or (word := str(match[0])) in self._rules.also_names:
            return None
        unknown, pieces, cost = self._cost(word)
        is_clear = self._cost(word.lower()) < (unknown, pieces, cost - _NAME_MARGIN) and self.is_known(
            word.lower()
        )
        return word if is_clear else None

    def _usual(self, word: str) -> str:
        stem, apostrophe, ending = word.replace("’", "'").partition("'")
        small = stem.translate(self._small_letters).lower()
        forms = [small, stem[0] + small[1:]]
        if stem in self._rules.always_capital:
            forms = [stem]
        elif len(stem) <= 5 and self._cost(stem)[1] <= min(self._cost(form)[1] for form in forms):
            forms.append(stem)
        return min(forms, key=self._cost) + apostrophe + ending.lower()

    def from_capitals(self, text: str) -> str:
        def usual(word: regex.Match[str]) -> str:
            return str(word[0] if self._rules.acronym.match(text, word.start()) else self._usual(word[0]))

        return str(_CASED_WORD.sub(usual, text))

    def lowered(self, text: str) -> str:
        """With the capital taken off each common word but the first, unless it is part of a name."""

        def is_name(word: str) -> bool:
            is_common = word.lower() in self._rules.grammar_words or self.is_common(word)
            return word in self._rules.always_capital or not (word.istitle() and is_common)

        def lower(run: regex.Match[str]) -> str:
            words = WORD.findall(run[0])
            if self._rules.label_letter.match(text, run.start()) or any(
                is_name(word) for word in words if not word.islower()
            ):
                return str(run[0])
            return str(run[0].lower() if run.start() else run[0].capitalize())

        return str(self._capitalised_run.sub(lower, text))

    def from_titles(self, text: str) -> str:
        """Lower a title, or one side of its colon. Two words alone may be a name."""
        rules = self._rules

        def lower(title: regex.Match[str]) -> str:
            words = [word for word in WORD.findall(title[0]) if word.istitle()]
            is_title = len(words) > 2 or (
                len(words) == 2
                and any(
                    each in rules.grammar_words or each.endswith(rules.title_ending)
                    for each in WORD.findall(title[0].lower())
                )
            )
            return (
                capitalised(self.lowered(title[0])) if is_title and title[0][0].isupper() else str(title[0])
            )

        # A title has a capital after its first letter.
        has_titles = (
            rules.grammar_words and not text[1:].islower() and (":" in text or self._title.match(text))
        )
        return str(self._title.sub(lower, text)) if has_titles else text

    def shouts(self, text: str) -> list[tuple[int, int]]:
        """Runs of ordinary words in capitals, and a contract's terms, inside a sentence that is not."""
        if text[1:].islower() or not _TWO_CAPITALS.search(text):
            return []
        runs = [
            run.span()
            for run in _SHOUT.finditer(text)
            if 2 * sum(len(word) > 1 and not self._usual(word).isupper() for word in WORD.findall(run[0]))
            > len(run[0].split())
        ]
        terms = [
            term.span()
            for term in self._rules.defined_term.finditer(text)
            if self._is_word(term[0]) and not any(start <= term.start() < end for start, end in runs)
        ]
        return sorted(runs + terms)

    def _is_word(self, capitals: str) -> bool:
        """An acronym takes no fewer pieces in lower case."""
        usual = self._usual(capitals)
        pieces = self._cost(usual)[1]
        return pieces < self._cost(capitals)[1] and pieces * LETTERS_TO_A_PIECE <= len(usual)
