"""Capitals and title case, which models read badly, turned into the case that words usually have."""

import regex

from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.languages.scripts import WORD, word_set

_CASED_WORD = regex.compile(r"(?<![\p{L}\d])\p{Lu}[\p{L}\p{M}]*+(?:['’]\p{L}{1,2}\b)?(?!\d)")
_GRAMMAR = regex.compile(
    r"(?i:\b(?:an?|the|and|or|but|of|to|in|on|at|for|from|with|by|about|it|is|are|you|your|we|our|my|this|how"
    r"|why|what|when|not|can|do|I)\b)"
)
_CAPITALISED_RUN = regex.compile(
    rf"(?=\p{{Lu}}){_GRAMMAR.pattern}(?<=\p{{Ll}}|\bA)"
    rf"|\b\p{{Lu}}[\w'’]*+(?:[ -](?!{_GRAMMAR.pattern})\p{{Lu}}[\w'’]*+)*+"
)
_LABEL_LETTER = regex.compile(
    r"(?<=\b(?:Annex|Appendix|Block|Category|Class|Exhibit|Figure|Grade|Group|Hepatitis|Level|Model|Option|Part"
    r"|Phase|Plan|Schedule|Section|Series|Table|Team|Type|Unit|Vitamin|Zone) )A\b|A(?![\w'’]|\s\W?\w)"
)
# Common words that, with a capital, are often a person's or a product's name.
_ALSO_NAMES = word_set(
    """Access Acrobat Adobe Amazon Amber Android Angel Angular Apple Archer Autumn Baker Banks Barber Bell
    Bird Bishop Bootstrap Brook Brooks Butler Carpenter Chase Chrome Clay Cliff Cook Cross Crystal Daisy Dawn
    Discord Drew Edge Excel Explorer Express Faith Farmer Fields Fisher Flash Flask Flutter Ford Foster Fox
    Gap Gene Grace Grant Gray Guy Hall Holly Hope Hunt Hunter Joy Kindle Knight Lamb Lane Lily May Miles Mint
    Nest Next Node Notion Office Opera Oracle Orange Outlook Pages Penny Pixel Porter Prime Python Rain React
    Reed Rice Rich River Rivers Rose Ruby Rust Safari Sage Sandy Shell Signal Sketch Sky Slack Snow Spark
    Spring Square Steam Stripe Summer Surface Swift Switch Teams Threads Unity Vista Walker Ward Waters Wells
    Will Windows Winter Wolf Woods Word Young Zoom"""
)
_NAME_MARGIN = 0.9  # in log-probability; "bill" and "brown" are hardly likelier than "Bill" and "Brown"
_FIRST_WORD = regex.compile(r"Dear\b|\p{Lu}\p{Ll}{2,}+(?![\w'’-]|,?\s\p{Lu})")
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "ly", "e", "en", "n")
_SHOUT = regex.compile(r"(?<![\w'’])\p{Lu}[\p{Lu}'’]*+(?:,? \p{Lu}[\p{Lu}'’]*+(?!\w))++")
_TITLE = regex.compile(
    r"(?:^|(?<=: ))(?:[^\p{L}:]*+(?:\p{Lu}[\p{L}'’]*+|\p{Ll}{1,3}+\b|with\b|from\b))++[^\p{L}:]*+(?=:|$)"
)


def is_capitals(text: str) -> bool:
    return text.replace("ß", "").isupper() and not regex.search(r"\p{Lo}", text)


def capitals(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language == "tr" else text).upper()


def capitalised(text: str) -> str:
    return str(regex.sub(r"^(\p{P}*)(\p{Ll})", lambda match: match[1] + match[2].upper(), text))


class Casing:
    """Learns each word's usual case from a vocabulary, in which the usual form has the likelier pieces."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._processor = vocabulary.processor

    def _cost(self, word: str) -> tuple[bool, int, float]:
        ids = self._processor.encode(word)
        return self._processor.unk_id() in ids, len(ids), -sum(map(self._processor.get_score, ids))

    def is_known(self, word: str) -> bool:
        """Whether the vocabulary has the word whole, but for an ending."""
        _, *rest = self._processor.encode(word, out_type=str) or [""]
        return "".join(rest) in _ENDINGS

    def is_common(self, word: str) -> bool:
        """Whether the word is mostly written in lower case, unlike a name."""
        return self.is_known(word.lower()) and self._cost(word.lower()) <= self._cost(word.capitalize())

    def common_first_word(self, text: str) -> str | None:
        """The first word, if it clearly has its capital only for coming first."""
        if not (match := _FIRST_WORD.match(text)) or (word := str(match[0])) in _ALSO_NAMES:
            return None
        unknown, pieces, cost = self._cost(word)
        is_clear = self._cost(word.lower()) < (unknown, pieces, cost - _NAME_MARGIN) and self.is_known(
            word.lower()
        )
        return word if is_clear or word == "Dear" else None

    def _usual(self, word: str) -> str:
        stem, apostrophe, ending = word.replace("’", "'").partition("'")
        forms = [stem.lower(), stem.capitalize()]
        if stem == "I" or (
            len(stem) <= 5 and self._cost(stem)[1] <= min(self._cost(form)[1] for form in forms)
        ):
            forms = [stem] if stem == "I" else [*forms, stem]
        return min(forms, key=self._cost) + apostrophe + ending.lower()

    def from_capitals(self, text: str) -> str:
        return str(_CASED_WORD.sub(lambda word: self._usual(word[0]), text))

    def lowered(self, text: str) -> str:
        """With the capital taken off each common word but the first, unless it is part of a name."""

        def is_name(word: str) -> bool:
            return word == "I" or not (word.istitle() and (_GRAMMAR.fullmatch(word) or self.is_common(word)))

        def lower(run: regex.Match[str]) -> str:
            words = WORD.findall(run[0])
            if _LABEL_LETTER.match(text, run.start()) or any(
                is_name(word) for word in words if not word.islower()
            ):
                return str(run[0])
            return str(run[0].lower() if run.start() else run[0].capitalize())

        return str(_CAPITALISED_RUN.sub(lower, text))

    def from_titles(self, text: str) -> str:
        """Lower an English title, or one side of its colon. Two words alone may be a name."""

        def lower(title: regex.Match[str]) -> str:
            words = [word for word in WORD.findall(title[0]) if word.istitle()]
            is_title = len(words) > 2 or (
                len(words) == 2 and regex.search(rf"{_GRAMMAR.pattern}|ing\b", title[0])
            )
            return (
                capitalised(self.lowered(title[0])) if is_title and title[0][0].isupper() else str(title[0])
            )

        return _TITLE.sub(lower, text) if ":" in text or _TITLE.match(text) else text

    def shouts(self, text: str) -> list[tuple[int, int]]:
        """Runs of ordinary words in capitals, inside a sentence that is not."""
        return [
            run.span()
            for run in _SHOUT.finditer(text)
            if 2 * sum(len(word) > 1 and not self._usual(word).isupper() for word in WORD.findall(run[0]))
            > len(run[0].split())
        ]
