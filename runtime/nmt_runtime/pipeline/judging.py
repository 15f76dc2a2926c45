"""Asks the reverse model which spelling of a sentence was meant.

A model's confidence in its own translation cannot tell: it is surest of a word that it only copies.
"""

from collections.abc import Sequence

from nmt_runtime.pipeline.attempts import Attempt, Presenter, Searches
from nmt_runtime.pipeline.driver import Work, together
from nmt_runtime.pipeline.placeholders import TAG, Segment


def likelihoods(
    presenter: Presenter, searches: Searches, segment: Segment, spellings: Sequence[str]
) -> Work[list[float]]:
    """The log-probability of each spelling, as the way back from the first one's translation."""

    def readable(text: str) -> Attempt:
        copy, alphabet = segment.with_text(text), presenter.alphabet
        copy.text, _ = alphabet.hide_unreadable(TAG.sub("", alphabet.fold(text)), copy)
        return presenter.attempt(copy)

    attempts = list(map(readable, spellings))
    if not presenter.fits(attempts[0]):
        return []
    ((best, *_),) = yield [searches.request(attempts[0])]
    found = yield from together(
        [presenter.evidence.back_scores(each.shown, [best.text]) for each in attempts]
    )
    return [sum(each[0]) for each in found if each] if all(found) else []
