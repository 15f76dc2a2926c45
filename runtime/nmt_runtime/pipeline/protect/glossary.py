"""Terms that must be translated one way, or left alone."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping

from nmt_runtime.languages import Pattern, get_language
from nmt_runtime.languages.scripts import IDEOGRAPHS
from nmt_runtime.pipeline.protect.rules import masking_rules

_TERM_START = Pattern(rf"(?<![\w]|\w\.)\S|[{IDEOGRAPHS}\p{{Thai}}]|(?<=[{IDEOGRAPHS}])\S")
_WORD_GOES_ON = Pattern(r"(?<=\w)(?:\w|\.\p{Ll})")
_LATIN_WORD_GOES_ON = Pattern(r"(?<=[\p{Latin}\d])[\p{Latin}\d]")


class Glossary:
    """`terms` maps each term to its translation, or to None to leave it alone.

    A term in lower case matches in any case. One with a capital matches only as written, or all in capitals.
    """

    def __init__(self, terms: Mapping[str, str | None]) -> None:
        self.terms = {
            tidy_term(term): tidy_term(wanted or "") or None
            for term, wanted in terms.items()
            if tidy_term(term)
        }
        self._spellings = {unicodedata.normalize("NFD", term): term for term in self.terms}
        self._spellings |= {term.upper(): term for term in self.terms} | {term: term for term in self.terms}
        lengths = defaultdict(set)
        for spelling in self._spellings:
            lengths[spelling[0].lower()].add(len(spelling))
        self._lengths = {initial: sorted(each, reverse=True) for initial, each in lengths.items()}

    def _terms_at(self, text: str, start: int) -> Iterator[tuple[str, int]]:
        """Each term that begins here, longest first, and where it ends."""
        for length in self._lengths.get(text[start].lower(), ()):
            written = text[start : start + length].replace("\n", " ").replace("\u00a0", " ").replace("’", "'")
            if len(written) == length and (
                term := self._spellings.get(written) or self._spellings.get(written.lower())
            ):
                yield term, start + length

    def find(self, text: str, language: str) -> Iterator[tuple[int, int, str | None]]:
        """The range of each whole term in the text, and what must take its place."""
        position = 0
        while start := _TERM_START.search(text, position):
            position = start.end()
            for term, end in self._terms_at(text, start.start()):
                if _ends_word(text, end, language):
                    wanted, written = self.terms[term], text[start.start() : end]
                    yield (
                        start.start(),
                        end,
                        wanted.upper() if wanted and written.isupper() and written != term else wanted,
                    )
                    position = end
                    break

    def missed(self, masked: str, translation: str, language: str) -> bool:
        """Whether a plural or other form of a term, which `find` leaves, came out as some other word."""
        ending = masking_rules(language).term_ending
        for start in _TERM_START.finditer(masked):
            for term, end in self._terms_at(masked, start.start()):
                wanted = (self.terms[term] or term).lower()
                stem = wanted[: max(len(wanted) - 1, 3)]
                if len(term) > 3 and ending.match(masked, end) and stem not in translation.lower():
                    return True
        return False


def with_capital_of(source: str, term: str) -> str:
    """The term as it would begin a translation of this text. One such as "iPhone" stays as it is."""
    first = next(filter(str.isalnum, source), "")
    return term[0].title() + term[1:] if first.isupper() and term.split()[0].islower() else term


def tidy_term(term: str) -> str:
    return " ".join(
        unicodedata.normalize("NFC", term)
        .replace("\u200b", "")
        .replace("\ufeff", "")
        .replace("’", "'")
        .split()
    )


def _ends_word(text: str, end: int, language: str) -> bool:
    if not get_language(language).spaced:
        return not _LATIN_WORD_GOES_ON.match(text, end)
    return not _WORD_GOES_ON.match(text, end) or bool(masking_rules(language).particle.match(text, end))
