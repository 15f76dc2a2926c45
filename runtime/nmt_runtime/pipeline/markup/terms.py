"""Makes the words round a glossary term agree with it, as far as the model knows how.

Shown the required translation inside the source, a model copies it as it would a name, often after the wrong
article. Shown the source's own term, it minds the grammar, but of another word. So each way gives wordings
that hold the required term, and the one that is likeliest both ways is taken.
"""

import re
from collections.abc import Callable, Iterable

from nmt_runtime.passage import plain_text
from nmt_runtime.pipeline.attempts import Presenter
from nmt_runtime.pipeline.driver import Work
from nmt_runtime.pipeline.markup.links import read_all
from nmt_runtime.pipeline.outcome import Alternative, Outcome
from nmt_runtime.pipeline.placeholders import ATOM, CLOSE, OPEN, TAG, THING, Segment, fill
from nmt_runtime.pipeline.restore.casing import capitalised

_LEAST_FITTING_SCORE = -0.3  # the log-probability of a term's pieces together


def terms_of(segment: Segment) -> dict[str, str]:
    """The source's own words for each term's atom."""
    atoms = (each for each in ATOM.findall(segment.text) if segment[each].is_term)
    return {each: " ".join(plain_text(segment[each].source).split()) for each in atoms}


def fits_terms(presenter: Presenter, segment: Segment, outcome: Outcome) -> Work[bool]:
    """After an article that does not suit it, a model is slow even to copy a term."""
    if not outcome.translated or outcome.problems:
        return False
    spans = [(place, place + 1) for place in map(outcome.text.index, terms_of(segment))]
    found = yield from read_all(presenter, segment, [outcome.text])
    return all(
        min(output.within(spans) @ reading.token_scores[:-1]) > _LEAST_FITTING_SCORE
        for _, output, reading in found.values()
    )


def agreeing(
    presenter: Presenter,
    segment: Segment,
    beam: Outcome,
    carry_pairs: Callable[[Segment], Work[Outcome | None]],
) -> Work[Outcome]:
    """The best of the segment's `beam`, and of a translation in which the model's own terms are replaced."""
    terms = terms_of(segment)
    marked = fill(segment.text, {each: words.join(_tags(each)) for each, words in terms.items()})
    own = yield from carry_pairs(segment.with_text(marked))
    scores: dict[str, float] = {}
    if beam.translated and not beam.problems:
        # A shorter wording would win for what it leaves out.
        others = (each for each in beam.alternatives if each.text.count(" ") >= beam.text.count(" "))
        scores = {beam.text: beam.score} | {each.text: each.score for each in others}
    if own and own.translated and not own.problems:
        text = _replaced(own.text, terms)
        if not presenter.checker(segment.text).problem(text):  # a pair may have taken in a figure
            scores.setdefault(capitalised(text) if TAG.sub("", marked)[0].isupper() else text, own.score)
    if not scores:
        return beam
    totals = dict.fromkeys(scores, 0.0)
    for text in (segment.text, TAG.sub("", marked)) if len(scores) > 1 else ():
        for wording, (_, _, reading) in (
            yield from read_all(presenter, segment.with_text(text), scores)
        ).items():
            totals[wording] += sum(reading.token_scores)
    best, *rest = sorted(scores, key=totals.__getitem__, reverse=True)
    return Outcome(best, scores[best], alternatives=tuple(Alternative(each, scores[each]) for each in rest))


def _tags(atom: str) -> tuple[str, str]:
    number = ord(atom) - ord(THING)
    return chr(ord(OPEN) + number), chr(ord(CLOSE) + number)


def _replaced(text: str, atoms: Iterable[str]) -> str:
    for atom in atoms:
        text = re.sub(".*".join(_tags(atom)), atom, text)
    return text
