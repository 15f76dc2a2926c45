"""Carries emphasis and links across: by translating the marked words alone, and by the model's alignment."""

from collections.abc import Callable
from itertools import chain

from msgspec.structs import replace

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.scripts import has_prose
from nmt_runtime.pipeline.attempts import Attempt, Presenter, Searches
from nmt_runtime.pipeline.driver import Work, together
from nmt_runtime.pipeline.markup.alignment import Alignment, counterpart
from nmt_runtime.pipeline.markup.links import link
from nmt_runtime.pipeline.outcome import Alternative, Outcome
from nmt_runtime.pipeline.placeholders import Pair, Segment

Translate = Callable[[Segment], Work[Outcome]]
_QUOTATION = Pattern(r'["“„«]\s?([^"“”„«»]*\p{L}[^"“”„«»]*?)\s?["”“»]')
_MOST_GLOSSED = 10  # times the sentence's length; the words of nested pairs are translated once for each
_WITHOUT_QUOTES = str.maketrans(dict.fromkeys('"“”„«»', " "))


class PairCarrier:
    """Translates one segment that has inline tags. Only if it is `thorough` is their place worth a flag."""

    def __init__(self, presenter: Presenter, searches: Searches, segment: Segment, *, thorough: bool) -> None:
        self._presenter, self._searches, self._thorough = presenter, searches, thorough
        self._alignment = Alignment(segment.text, presenter.languages[0])
        self._segment = segment.with_text(self._alignment.plain)

    def translate(self, sentence: Translate, phrase: Translate) -> Work[Outcome | None]:
        """None if the translation has no room for the pairs, or they nest too deep.

        `sentence` gets the text without its tags, and `phrase` words that cannot be shown as they are.
        """
        alignment = self._alignment
        pairs = [pair for pair in alignment.pairs if not alignment.is_whole(pair)]
        if sum(map(len, set(map(alignment.words, pairs)))) > _MOST_GLOSSED * len(alignment.plain):
            return None
        works = [self._words(self._segment.with_text(alignment.words(pair)), phrase) for pair in pairs]
        outcome, *found = yield from together([sentence(self._segment), *works])
        if not outcome.translated:
            return outcome
        glosses = {pair: _texts(gloss) for pair, gloss in zip(pairs, found, strict=True)}
        # An alignment costs as much as the translation did.
        unclear = (text for text in _texts(outcome) if not alignment.is_evident(text, glosses))
        links = yield from link(self._presenter, self._segment, unclear)
        text, unsure = alignment.mark(outcome.text, glosses, links.get(outcome.text))
        doubted = [pair for pair in unsure if pair in glosses]
        more = yield from together([self._more_glosses(pair, outcome.text) for pair in doubted])
        for tier in zip(*more, strict=True):
            if unsure:
                glosses |= {pair: glosses[pair] + texts for pair, texts in zip(doubted, tier, strict=True)}
                text, unsure = alignment.mark(outcome.text, glosses, links.get(outcome.text))
        if text is None:
            return None
        others = (
            (alignment.mark(each.text, glosses, links.get(each.text)), each.score)
            for each in outcome.alternatives
        )
        alternatives = tuple(
            Alternative(other, score) for (other, doubts), score in others if other and not doubts
        )
        outcome = replace(outcome, text=text, alternatives=alternatives)
        return outcome.flagged("markup") if unsure and self._thorough else outcome

    def _words(self, words: Segment, phrase: Translate) -> Work[Outcome]:
        attempt = self._presenter.attempt(words)
        return (
            self._gloss(attempt) if has_prose(words.text) and self._presenter.fits(attempt) else phrase(words)
        )

    def _gloss(self, attempt: Attempt, *, wide: bool = False) -> Work[Outcome]:
        """Rough translations, unchecked: they are only compared with."""
        (answer,) = yield [self._searches.request(attempt, wide=wide)]
        best, *rest = (Alternative(self._presenter.read(attempt, each.text), each.score) for each in answer)
        return Outcome(best.text, alternatives=tuple(rest))

    def _more_glosses(self, pair: Pair, translation: str) -> Work[list[list[str]]]:
        """What the words become alone and in quotes and, less to be trusted, between two stand-ins."""
        (start, end), (source, target) = self._alignment.bounds(pair), self._presenter.languages
        text, copy = self._segment.text, self._segment.with_text("")
        left, right, unquoted = copy.hide("", "X1"), copy.hide("", "X2"), text.translate(_WITHOUT_QUOTES)
        ways = [
            text[start:end],
            f'{unquoted[:start]}"{unquoted[start:end]}"{unquoted[end:]}',
            f"{text[:start]} {left} {text[start:end]} {right} {text[end:]}",
        ]
        attempts = [self._presenter.attempt(copy.with_text(way)) for way in ways]
        if not all(map(self._presenter.fits, attempts)):
            return [[], []]
        works = [self._gloss(attempt, wide=self._thorough) for attempt in attempts[not has_prose(ways[0]) :]]
        *alone, quoted, flanked = map(_texts, (yield from together(works)))
        tiers, longest = [], 2 * source.spoken_length(ways[0]) + 8
        for splits in (
            map(_QUOTATION.split, quoted),
            (each.replace(right, left).split(left) for each in flanked),
        ):
            found = [split for split in splits if len(split) == 3]
            glosses = [words for split in found for words in (split[1], counterpart(split, translation))]
            tiers.append([words for words in glosses if target.spoken_length(words) <= longest])
        return [[*chain(*alone), *tiers[0]], tiers[1]]


def _texts(outcome: Outcome) -> list[str]:
    return [outcome.text, *(each.text for each in outcome.alternatives)]
