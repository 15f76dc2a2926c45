"""Carries emphasis and links across: the marked words are translated alone, and sought in the translation."""

from collections.abc import Callable
from dataclasses import replace

import regex

from nmt_runtime.languages.scripts import has_prose, spoken_length
from nmt_runtime.pipeline.attempts import Presenter
from nmt_runtime.pipeline.driver import Ask, Work, together
from nmt_runtime.pipeline.markup.alignment import MarkedSentence, Span, counterpart
from nmt_runtime.pipeline.outcome import Alternative, Outcome
from nmt_runtime.pipeline.placeholders import Hider, Hints
from nmt_runtime.pipeline.remedies.quotations import QUOTATION

Translate = Callable[[str, Hints], Work[Outcome]]


class PairCarrier:
    def __init__(self, presenter: Presenter, sentence: Translate, phrase: Translate) -> None:
        """`sentence` gets the text without its pairs, and `phrase` words that cannot be shown as they are."""
        self._presenter, self._sentence, self._phrase = presenter, sentence, phrase
        self._source, self._target = presenter.source, presenter.target

    def unflagged(self, marked: str, hints: Hints) -> Work[Outcome | None]:
        """For pairs of our own, whose place is not worth a flag."""
        outcome = yield from self.aligned(MarkedSentence(marked, self._source), hints, thorough=False)
        if outcome is None or not outcome.translated:
            return None
        return replace(outcome, problems=tuple(each for each in outcome.problems if each != "markup"))

    def aligned(self, sentence: MarkedSentence, hints: Hints, *, thorough: bool) -> Work[Outcome | None]:
        """None if the translation has no room for the pairs."""
        spans = [span for span in sentence.spans if not sentence.is_whole(span)]
        works = [self._gloss(sentence.words(span), hints) for span in spans]
        outcome, *found = yield from together([self._sentence(sentence.plain, hints), *works])
        if not outcome.translated:
            return outcome
        glosses = {span: _texts(gloss) for span, gloss in zip(spans, found, strict=True)}
        text, unsure = sentence.mark(outcome.text, glosses)
        doubted = [span for span in unsure if span in glosses]
        more = yield from together(
            [self._more_glosses(sentence, span, hints, outcome.text, thorough) for span in doubted]
        )
        for tier in zip(*more, strict=True):
            if unsure:
                glosses |= {span: glosses[span] + texts for span, texts in zip(doubted, tier, strict=True)}
                text, unsure = sentence.mark(outcome.text, glosses)
        if text is None:
            return None
        others = ((sentence.mark(each.text, glosses), each.score) for each in outcome.alternatives)
        alternatives = tuple(
            Alternative(other, score) for (other, doubts), score in others if other and not doubts
        )
        return replace(outcome, text=text, alternatives=alternatives).flagged(*("markup",) * bool(unsure))

    def _gloss(self, words: str, hints: Hints, *, wide: bool = False) -> Work[Outcome]:
        """Rough translations, unchecked: they are only compared with."""
        attempt = self._presenter.first(words, hints)
        if not has_prose(words) or not self._presenter.fits(attempt.disguise.shown):
            return (yield from self._phrase(words, hints))
        (drafts,) = yield [Ask(attempt.disguise.shown, "wide" if wide else "usual")]
        best, *rest = (Alternative(self._presenter.read(attempt, each.text), each.score) for each in drafts)
        return Outcome(best.text, alternatives=tuple(rest))

    def _more_glosses(
        self, sentence: MarkedSentence, span: Span, hints: Hints, translation: str, wide: bool
    ) -> Work[list[list[str]]]:
        """What the words become alone and in quotes and, less to be trusted, between two stand-ins."""
        start, end = sentence.bounds(span)
        text, hider = sentence.plain, Hider(sentence.plain, hints)
        left, right = hider.hide("", "X1"), hider.hide("", "X2")
        unquoted = regex.sub('["“”„«»]', " ", text)
        ways = [
            text[start:end],
            f'{unquoted[:start]}"{unquoted[start:end]}"{unquoted[end:]}',
            f"{text[:start]} {left} {text[start:end]} {right} {text[end:]}",
        ]
        if not all(
            self._presenter.fits(self._presenter.first(way, hider.hints).disguise.shown) for way in ways
        ):
            return [[], []]
        alone, quoted, flanked = map(
            _texts, (yield from together([self._gloss(way, hider.hints, wide=wide) for way in ways]))
        )
        tiers, longest = [], 2 * spoken_length(text[start:end], self._source) + 8
        for splits in (
            map(QUOTATION.split, quoted),
            (regex.split(f"[{left}{right}]", each) for each in flanked),
        ):
            found = [split for split in splits if len(split) == 3]
            glosses = [words for split in found for words in (split[1], counterpart(split, translation))]
            tiers.append([words for words in glosses if spoken_length(words, self._target) <= longest])
        return [alone + tiers[0], tiers[1]]


def _texts(outcome: Outcome) -> list[str]:
    return [outcome.text, *(each.text for each in outcome.alternatives)]
