"""A loaded model folder: sentences in, candidate translations out."""

import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nmt_runtime.engine.batching import plan_batches, run_batches, usable_cores
from nmt_runtime.engine.decoder import Network
from nmt_runtime.engine.forcing import force
from nmt_runtime.engine.search import Hypothesis, Scores, TokenRules, beam_search
from nmt_runtime.engine.sessions import choose_device
from nmt_runtime.engine.shortlist import MASKED
from nmt_runtime.errors import InputError
from nmt_runtime.manifest import Direction, read_manifest, verify_files
from nmt_runtime.options import EngineOptions, SearchOptions
from nmt_runtime.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    ids: tuple[int, ...]  # the end token included, when it was reached
    token_scores: tuple[float, ...]  # the log-probability of each id
    score: float  # their sum, under the length penalty
    finished: bool  # False when the length limit stopped it


class Model:
    """Safe to share between threads."""

    def __init__(self, folder: Path, options: EngineOptions | None = None) -> None:
        options = options or EngineOptions()
        self.folder = folder
        self.manifest = manifest = read_manifest(folder)
        self.device, self.precision = choose_device(options)
        self.threads = options.threads or (usable_cores() if self.device == "cpu" else 1)
        graphs = manifest.graphs[self.precision]
        source, target = manifest.source_vocabulary, manifest.target_vocabulary
        vocabulary_files = (source.sentencepiece, source.pieces, target.sentencepiece, target.pieces)
        verify_files(folder, manifest, (*vocabulary_files, *graphs.files))
        self.source_vocabulary = Vocabulary.read(folder, source)
        shared = source == target
        self.target_vocabulary = self.source_vocabulary if shared else Vocabulary.read(folder, target)
        self.network = Network(folder, graphs, manifest.states, self.device)
        self.search = SearchOptions(beam_size=manifest.decoding.beam_size)  # what it was made for

    def token_limit(self, direction: Direction) -> int:
        """The most tokens that one sentence may have."""
        return self.manifest.decoding.max_source_tokens - len(direction.prefix_ids) - 1

    def source_ids(self, sentence: str, direction: Direction) -> list[int]:
        ids = self.source_vocabulary.encode(sentence)
        if len(ids) > (limit := self.token_limit(direction)):
            raise InputError(f"a sentence of {len(ids)} tokens is over this model's limit of {limit}")
        return [*direction.prefix_ids, *ids, self.source_vocabulary.end_id]

    def translate(
        self,
        sentences: Sequence[str],
        direction: Direction,
        search: SearchOptions | None = None,
        *,
        on_batch: Callable[[list[int], list[list[Candidate]]], None] | None = None,
    ) -> list[list[Candidate]]:
        """Each sentence's `n_best` candidates, best first, exactly as the model writes them.

        `on_batch` gets the indices and candidates of each batch as it finishes, on the calling thread.
        """
        options = search or self.search
        sources = [self.source_ids(sentence, direction) for sentence in sentences]
        mask, rules = self._vocabulary_mask(direction), self._token_rules(direction)

        def search_batch(batch: list[int], abandoned: threading.Event) -> list[list[Hypothesis]]:
            decoder = self.network.encode([sources[index] for index in batch], options.beam_size, mask)
            limits = [self._max_length(len(sources[index]), options) for index in batch]
            return beam_search(decoder, limits, rules, options, abandoned.is_set)

        results: list[list[Candidate]] = [[] for _ in sources]
        batches = plan_batches([len(source) for source in sources], options.beam_size, self.threads)
        with closing(run_batches(batches, search_batch, self.threads)) as finished:
            for batch, found in finished:
                for index, hypotheses in zip(batch, found, strict=True):
                    results[index] = [self._candidate(each, sentences[index]) for each in hypotheses]
                if on_batch:
                    on_batch(batch, [results[index] for index in batch])
        return results

    def log_probs(self, source_ids: Sequence[int], target_ids: Sequence[int], direction: Direction) -> Scores:
        """The distribution [len(target_ids), vocabulary] from which each target id is to be drawn."""
        decoder = self.network.encode([source_ids], 1, self._vocabulary_mask(direction))
        table = np.full((len(target_ids), len(self.target_vocabulary)), -np.inf, np.float32)
        for row, previous in zip(table, (direction.start_id, *target_ids), strict=False):
            log_probs, ids = decoder.step(np.array([previous]), len(row))
            possible = np.isfinite(log_probs)
            row[ids[possible]] = log_probs[possible]
        return table

    def score_without_source(self, outputs: Sequence[Sequence[int]], direction: Direction) -> list[float]:
        """About how likely the model finds each sequence of ids, in log-probability, with an empty source."""
        empty, mask = self.source_ids("", direction), self._vocabulary_mask(direction)
        scores: dict[int, float] = {}
        for batch in plan_batches([len(ids) for ids in outputs], 1, 1):
            decoder = self.network.encode([empty] * len(batch), 1, mask)
            found = force(decoder, [outputs[index] for index in batch], direction.start_id)
            scores.update(zip(batch, found, strict=True))
        return [scores[index] for index in range(len(outputs))]

    def _max_length(self, source_length: int, options: SearchOptions) -> int:
        # Room for any honest translation, even into a script with short pieces, but not for a long loop.
        return min(options.max_length or 3 * source_length + 16, self.manifest.decoding.max_target_tokens)

    def _token_rules(self, direction: Direction) -> TokenRules:
        decoding = self.manifest.decoding
        banned = () if decoding.renormalize else decoding.banned_ids  # otherwise the mask bans them
        return TokenRules(
            start_id=direction.start_id, end_id=self.target_vocabulary.end_id, banned_ids=banned
        )

    def _vocabulary_mask(self, direction: Direction) -> Scores:
        mask = np.full(len(self.target_vocabulary), MASKED if direction.output_ranges else 0, np.float32)
        for start, stop in direction.output_ranges:
            mask[start:stop] = 0
        if self.manifest.decoding.renormalize:
            mask[list(self.manifest.decoding.banned_ids)] = MASKED
        return mask

    def _candidate(self, hypothesis: Hypothesis, source: str) -> Candidate:
        text = self.target_vocabulary.decode(hypothesis.ids)
        if cleanup := self.source_vocabulary.cleanup:
            text = cleanup.restore(text, source)
        return Candidate(text, hypothesis.ids, hypothesis.token_scores, hypothesis.score, hypothesis.finished)
