"""A loaded model folder: sentences in, candidate translations out."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nmt_runtime.engine.decoder import Network
from nmt_runtime.engine.lone import LONE_THREADS, Networks
from nmt_runtime.engine.rescoring import score_outputs
from nmt_runtime.engine.scheduler import run_batches, usable_cores
from nmt_runtime.engine.search import (
    LIVE_MARGIN,
    NARROW_MARGIN,
    UNPRUNED,
    Hypothesis,
    Scores,
    TokenRules,
    beam_search,
)
from nmt_runtime.engine.sessions import choose_device
from nmt_runtime.engine.shortlist import MASKED
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.models.manifest import Direction, Manifest, read_manifest, verify_files
from nmt_runtime.options import EngineOptions, SearchOptions

# In source tokens. A short sentence costs little to search in full, and one word may be all its meaning.
_LONGEST_UNPRUNED = 12


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    ids: tuple[int, ...]  # the end token included, when it was reached
    token_scores: tuple[float, ...]  # the log-probability of each id
    score: float  # their sum, under the length penalty
    finished: bool  # False when the length limit stopped it


class Request(NamedTuple):
    text: str
    search: SearchOptions
    narrow: bool = False  # where the search prunes, keep only its leader, in a batch of any beam

    @property
    def kind(self) -> Hashable:
        """Requests of one kind can share a batch. `n_best` need not agree."""
        return self.search.beam_size, self.search.length_penalty, self.search.max_length


OnBatch = Callable[[dict[Request, list[Candidate]]], Sequence[Request]]


class _Task:
    def __init__(self, request: Request, source: list[int]) -> None:
        self.request, self.source = request, source
        self.tokens, self.lanes, self.kind = len(source), request.search.beam_size, request.kind
        self.is_narrow = request.narrow and self.lanes > 1


def _open_lone_network(folder: Path, manifest: Manifest) -> Network:
    network = Network(folder, manifest.graphs["int8"], manifest.states, "cpu", LONE_THREADS)
    if read_manifest(folder).checksums != manifest.checksums:
        raise ModelError(f"{folder} holds another model now")
    return network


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
        small_files = (name for name in graphs.files if name not in graphs.weights)
        verify_files(folder, manifest, (*vocabulary_files, *small_files))
        # Weights are only numbers, so they can be checked while they load. If both fail, the check says why.
        with ThreadPoolExecutor(2) as pool:
            network = pool.submit(Network, folder, graphs, manifest.states, self.device)
            checked = pool.submit(verify_files, folder, manifest, graphs.weights)
            self.source_vocabulary = Vocabulary.read(folder, source)
            shared = source == target
            self.target_vocabulary = self.source_vocabulary if shared else Vocabulary.read(folder, target)
            self.source_vocabulary.encode("a")  # builds its tables while the graphs load
            checked.result()
            self.network = network.result()
        # Only int8 sums are the same however they are shared out.
        shares = self.precision == "int8" and self.threads >= LONE_THREADS
        opener = partial(_open_lone_network, folder.resolve(), manifest) if shares else None
        self._networks = Networks(self.network, opener)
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
        self, sentences: Sequence[str], direction: Direction, search: SearchOptions | None = None
    ) -> list[list[Candidate]]:
        """Each sentence's `n_best` candidates, best first, exactly as the model writes them."""
        return self.answer([Request(sentence, search or self.search) for sentence in sentences], direction)

    def answer(
        self, requests: Sequence[Request], direction: Direction, *, workers: int | None = None
    ) -> list[list[Candidate]]:
        """As `translate`, with a search for each sentence."""
        found: dict[Request, list[Candidate]] = {}

        def keep(batch: dict[Request, list[Candidate]]) -> Sequence[Request]:
            found.update(batch)
            return ()

        self.stream(list(dict.fromkeys(requests)), direction, keep, workers=workers)
        return [found[request] for request in requests]

    def stream(
        self,
        requests: Sequence[Request],
        direction: Direction,
        on_batch: OnBatch,
        *,
        workers: int | None = None,
    ) -> None:
        """Give `on_batch` the candidates of each batch as it finishes, on the calling thread.

        The requests that it returns join the batches that are still to run. `workers` batches run at once, by
        default one for each of the model's threads.
        """
        mask, rules = self._vocabulary_mask(direction), self._token_rules(direction)

        def tasks_for(requests: Sequence[Request]) -> list[_Task]:
            return [_Task(request, self.source_ids(request.text, direction)) for request in requests]

        def search(batch: list[_Task], abandoned: threading.Event) -> list[list[Hypothesis]]:
            wanted = [task.request.search.n_best for task in batch]
            options = replace(batch[0].request.search, n_best=max(wanted))
            decoder = network.encode([task.source for task in batch], options.beam_size, mask)
            limits = [self._max_length(task.tokens, options) for task in batch]
            margins = [self._margin(task, direction) for task in batch]
            found = beam_search(decoder, limits, rules, options, abandoned.is_set, margins)
            return [hypotheses[:count] for hypotheses, count in zip(found, wanted, strict=True)]

        def deliver(batch: list[_Task], found: list[list[Hypothesis]]) -> list[_Task]:
            candidates = {
                task.request: [self._candidate(each, task.request.text) for each in hypotheses]
                for task, hypotheses in zip(batch, found, strict=True)
            }
            return tasks_for(on_batch(candidates))

        with self._networks.lend(len(requests)) as network:
            run_batches(tasks_for(requests), search, deliver, workers or self.threads)

    def log_probs(self, source_ids: Sequence[int], target_ids: Sequence[int], direction: Direction) -> Scores:
        """The distribution [len(target_ids), vocabulary] from which each target id is to be drawn."""
        decoder = self.network.encode([source_ids], 1, self._vocabulary_mask(direction))
        table = np.full((len(target_ids), len(self.target_vocabulary)), -np.inf, np.float32)
        for row, previous in zip(table, (direction.start_id, *target_ids), strict=False):
            log_probs, ids = decoder.step(np.array([previous]), len(row))
            possible = np.isfinite(log_probs)
            row[ids[possible]] = log_probs[possible]
        return table

    def score_without_source(
        self, outputs: Sequence[Sequence[int]], direction: Direction
    ) -> list[list[float]]:
        """About the log-probability of each id of each output, given an empty source."""
        empty, mask = self.source_ids("", direction), self._vocabulary_mask(direction)
        return score_outputs(self.network, empty, outputs, direction.start_id, mask)

    def _margin(self, task: _Task, direction: Direction) -> float:
        """float32 is the reference, and makes no approximation."""
        is_long = task.tokens - len(direction.prefix_ids) > _LONGEST_UNPRUNED
        if is_long and task.request.search.n_best == 1 and self.precision == "int8":
            return NARROW_MARGIN if task.request.narrow else LIVE_MARGIN
        return UNPRUNED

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
