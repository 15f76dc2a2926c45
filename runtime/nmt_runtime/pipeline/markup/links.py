"""Which words of a source each word of its translation comes from, by the model's own alignment."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from nmt_runtime.engine.protocol import Reading
from nmt_runtime.engine.vocabulary import WORD_START, Vocabulary
from nmt_runtime.languages import Pattern
from nmt_runtime.pipeline.attempts import Presenter
from nmt_runtime.pipeline.driver import Work, read
from nmt_runtime.pipeline.placeholders import ATOM, ATOMS, COUNT, Segment

Span = tuple[int, int]
_FULL_WORD = 4  # letters
_CHUNK = Pattern(rf"[{ATOMS}]|[^\s{ATOMS}]+")


class Pieces:
    """Masked text as a model's ids, and where in the text the middle of each lies."""

    def __init__(self, segment: Segment, vocabulary: Vocabulary) -> None:
        self.ids: list[int] = []
        middles: list[float] = []
        for chunk in _CHUNK.finditer(segment.text):
            shown, (start, end) = chunk[0], chunk.span()
            if ATOM.match(shown):
                shown = segment[shown].hint.strip(COUNT) or f"X{ord(shown) % 100}"
            ids = vocabulary.encode(shown)
            # A piece may be spelt otherwise than its text, so the pieces share the chunk by their lengths.
            lengths = [
                len(vocabulary.pieces[each].lstrip(WORD_START)) if vocabulary.byte_of(each) is None else 1 / 3
                for each in ids
            ]
            scale = (end - start) / (sum(lengths) or 1)
            middles += [
                start + (stop - each / 2) * scale
                for each, stop in zip(lengths, accumulate(lengths), strict=True)
            ]
            self.ids += ids
        self._middles = np.array(middles)

    def within(self, spans: Sequence[Span]) -> NDArray[np.bool_]:
        """[span, piece]"""
        bounds = np.array(spans).reshape(-1, 2)
        return (bounds[:, :1] <= self._middles) & (self._middles < bounds[:, 1:])


class Links:
    def __init__(self, source: Pieces, output: Pieces, alignment: NDArray[np.float32]) -> None:
        self._source, self._output, self._alignment = source, output, alignment

    def shares(self, outputs: Sequence[Span], sources: Sequence[Span]) -> list[float]:
        """How much of each word of the output, from 0 to 1, belongs to these words of the source.

        An article or a preposition that the source lacks looks at its noun, though less than the noun's own
        translation does. So a link counts for less beside a stronger one, or beside a much longer word's.
        """
        rows, columns = self._output.within(outputs), self._source.within(sources)
        links = rows @ self._alignment @ columns.T / np.maximum(rows.sum(axis=1, keepdims=True), 1)
        sizes = np.diff(outputs) / np.minimum([end - start for start, end in sources], _FULL_WORD)
        claims = links * np.minimum(sizes, 1)  # [output, source]
        weighted = links * (claims / claims.max(axis=0, initial=1e-6)) ** 3
        return list(weighted.sum(axis=1).tolist())


def read_all(
    presenter: Presenter, segment: Segment, translations: Iterable[str]
) -> Work[dict[str, tuple[Pieces, Pieces, Reading]]]:
    """The segment's pieces, and each translation's with its reading. Nothing, if one is too long to read."""
    model, direction, limits = presenter.model, presenter.direction, presenter.model.manifest.decoding
    source = Pieces(segment, model.source_vocabulary)
    outputs = {each: Pieces(segment.with_text(each), model.target_vocabulary) for each in translations}
    ids = [*direction.prefix_ids, *source.ids, model.source_vocabulary.end_id]
    pairs = [(ids, [*each.ids, model.target_vocabulary.end_id]) for each in outputs.values()]
    if len(ids) > limits.max_source_tokens or any(len(each) > limits.max_target_tokens for _, each in pairs):
        return {}
    readings = yield from read(model, direction, pairs)
    return {text: (source, outputs[text], reading) for text, reading in zip(outputs, readings, strict=True)}


def link(presenter: Presenter, segment: Segment, translations: Iterable[str]) -> Work[dict[str, Links]]:
    """By translation, where the model aligns."""
    found = (yield from read_all(presenter, segment, translations)) if presenter.model.aligns else {}
    return {
        text: Links(source, output, reading.alignment[:-1, len(presenter.direction.prefix_ids) : -1])
        for text, (source, output, reading) in found.items()
        if reading.alignment is not None
    }
