"""What the models themselves can tell of a translation, with no rule for any language."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

import numpy as np

from nmt_runtime.engine.protocol import TranslationModel
from nmt_runtime.engine.vocabulary import WORD_START, Vocabulary
from nmt_runtime.languages import get_language
from nmt_runtime.languages.scripts import WORD
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.driver import Work, read

Reverse = Callable[[], tuple[TranslationModel, Direction] | None]  # loads the opposite direction's model

# A piece's log-probability in its vocabulary. Nearly any word suggests the pieces that are commoner.
_COMMON, _RARE = -7.0, -8.5
_SHORTEST_CONTENT = 3  # letters
_LEAST_ATTENTION = 0.3  # summed over the output, for a source token that was translated
_SHORTEST_GAP, _FEWEST_LOST = 5, 2  # source tokens in a row that went nowhere, and the content among them


class Evidence:
    """The lexical table, the alignment and the reverse model of one direction. Any may be missing."""

    def __init__(self, model: TranslationModel, direction: Direction, reverse: Reverse) -> None:
        self._model, self._direction, self._load_reverse = model, direction, reverse
        self._is_source_content = cache(partial(_is_content, model.source_vocabulary, direction.source))
        self._is_target_content = cache(partial(_is_content, model.target_vocabulary, direction.target))
        self._has_table = model.suggestions(model.source_vocabulary.end_id) is not None

    @cached_property
    def _reverse(self) -> tuple[TranslationModel, Direction] | None:
        return self._load_reverse()

    def lost(self, source_ids: Sequence[int], output: str) -> list[int]:
        """The places of the source's content pieces of which nothing appears."""
        if not self._has_table:
            return []
        model, writes = self._model, self._model.target_vocabulary
        written = {each for each in writes.encode(output) if writes.processor.get_score(each) < _COMMON}
        return [
            place
            for place, each in enumerate(source_ids)
            if self._is_source_content(each)
            and written.isdisjoint(model.suggestions(each) or ())
            and model.source_vocabulary.pieces[each].lstrip(WORD_START) not in output
        ]

    def adds(self, source_ids: Sequence[int], output: str) -> bool:
        """Whether the output has a content piece that no piece of the source suggests."""
        if not self._has_table:
            return False
        added = set(filter(self._is_target_content, self._model.target_vocabulary.encode(output)))
        for each in source_ids[:-1]:
            added.difference_update((added and self._model.suggestions(each)) or ())
        return bool(added)

    def has_gap(self, source_ids: Sequence[int], output: str) -> Work[bool]:
        """Whether a stretch of the source has nothing in the output, by both the table and the alignment."""
        if len(lost := self.lost(source_ids, output)) < _FEWEST_LOST:
            return False
        pair = source_ids, _with_end(self._model.target_vocabulary, output)
        (reading,) = yield from read(self._model, self._direction, [pair])
        if reading.alignment is None:
            return False
        used = np.flatnonzero(reading.alignment.sum(axis=0)[:-1] >= _LEAST_ATTENTION)  # of [source]
        edges = np.array([-1, *used, len(source_ids) - 1])
        lengths, contents = np.diff(edges) - 1, np.diff(np.searchsorted(lost, edges))
        return bool(np.any((lengths >= _SHORTEST_GAP) & (contents >= _FEWEST_LOST)))

    def back_scores(self, text: str, outputs: Sequence[str]) -> Work[list[list[float]] | None]:
        """For each output, the log-probability of each token of `text` as its translation."""
        if self._reverse is None or not outputs:
            return None
        model, direction = self._reverse
        wanted, limit = _with_end(model.target_vocabulary, text), model.manifest.decoding
        pairs = [(model.source_ids(output, direction), wanted) for output in outputs]
        if len(wanted) > limit.max_target_tokens or any(
            len(ids) > limit.max_source_tokens for ids, _ in pairs
        ):
            return None
        return [each.token_scores for each in (yield from read(model, direction, pairs))]


def _with_end(vocabulary: Vocabulary, text: str) -> list[int]:
    return [*vocabulary.encode(text), vocabulary.end_id]


def _is_content(vocabulary: Vocabulary, language: str, number: int) -> bool:
    """A model with a lexical table keeps SentencePiece's own ids."""
    letters = vocabulary.pieces[number].lstrip(WORD_START)
    return (
        WORD.fullmatch(letters) is not None
        and get_language(language).spoken_length(letters) > _SHORTEST_CONTENT
        and vocabulary.processor.get_score(number) < _RARE
    )
