"""A loaded model folder: sentences in, translations out."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from nmt_runtime.engine.decoder import Network
from nmt_runtime.engine.lone import LONE_THREADS, Networks
from nmt_runtime.engine.protocol import Hypothesis, IdPair, OnBatch, Reading, Request
from nmt_runtime.engine.rescoring import read_pairs
from nmt_runtime.engine.scheduler import MAX_BATCH_TOKENS, schedule, usable_cores
from nmt_runtime.engine.search import (
    LIVE_MARGIN,
    NARROW_MARGIN,
    UNPRUNED,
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
_LISTED_BATCH_TOKENS = 3200  # each sentence also holds its own columns of the output layer


def _open_lone_network(folder: Path, manifest: Manifest) -> Network:
    network = Network(folder, manifest.graphs["int8"], manifest.states, "cpu", LONE_THREADS)
    if read_manifest(folder).checksums != manifest.checksums:
        raise ModelError(f"{folder} holds another model now")
    return network


class Model:
    """Follows `TranslationModel`, and is safe to share between threads."""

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
        self.aligns = self.network.aligns
        self.search = SearchOptions(beam_size=manifest.decoding.beam_size)  # what it was made for

    def token_limit(self, direction: Direction) -> int:
        """The most tokens that one sentence may have."""
        return self.manifest.decoding.max_source_tokens - len(direction.prefix_ids) - 1

    def source_ids(self, sentence: str, direction: Direction) -> list[int]:
        return [
            *direction.prefix_ids,
            *self.source_vocabulary.encode(sentence),
            self.source_vocabulary.end_id,
        ]

    def request(self, sentence: str, direction: Direction, search: SearchOptions | None = None) -> Request:
        return Request(sentence, self.source_ids(sentence, direction), search or self.search)

    def translate(
        self, sentences: Sequence[str], direction: Direction, search: SearchOptions | None = None
    ) -> list[list[Hypothesis]]:
        """Each sentence's `n_best` hypotheses, best first, exactly as the model writes them."""
        requests = {sentence: self.request(sentence, direction, search) for sentence in sentences}
        found: dict[Request, list[Hypothesis]] = {}
        self.stream([*requests.values()], direction, lambda batch: found.update(batch) or ())
        return [found[requests[sentence]] for sentence in sentences]

    def stream(self, requests: Sequence[Request], direction: Direction, on_batch: OnBatch) -> None:
        mask, rules = self._vocabulary_mask(direction), self._token_rules(direction)

        def checked(requests: Sequence[Request]) -> Sequence[Request]:
            longest, limit = max((len(each.ids) for each in requests), default=0), self.token_limit(direction)
            if (tokens := longest - len(direction.prefix_ids) - 1) > limit:
                raise InputError(f"a sentence of {tokens} tokens is over this model's limit of {limit}")
            return requests

        def search(batch: list[Request], abandoned: Callable[[], bool]) -> list[list[Hypothesis]]:
            wanted = [request.search.n_best for request in batch]
            options = replace(batch[0].search, n_best=max(wanted))
            decoder = network.encode([request.ids for request in batch], options.beam_size, mask)
            limits = [self._max_length(request.tokens, options) for request in batch]
            margins = [self._margin(request, direction) for request in batch]
            found = beam_search(decoder, limits, rules, options, abandoned, margins)
            return [hypotheses[:count] for hypotheses, count in zip(found, wanted, strict=True)]

        def deliver(beams: dict[Request, list[Hypothesis]]) -> Sequence[Request]:
            for request, beam in beams.items():
                for hypothesis in beam:
                    hypothesis.text = self._spell(hypothesis.ids, request.text)
            return checked(on_batch(beams))

        budget = _LISTED_BATCH_TOKENS if self.network.shortlist else MAX_BATCH_TOKENS
        with self._networks.lend(len(requests)) as network:
            schedule(checked(requests), (self, direction), search, deliver, self.threads, budget)

    def log_probs(self, source_ids: Sequence[int], target_ids: Sequence[int], direction: Direction) -> Scores:
        """The distribution [len(target_ids), vocabulary] from which each target id is to be drawn."""
        decoder = self.network.encode([source_ids], 1, self._vocabulary_mask(direction))
        table = np.full((len(target_ids), len(self.target_vocabulary)), -np.inf, np.float32)
        for row, previous in zip(table, (direction.start_id, *target_ids), strict=False):
            log_probs, ids = decoder.step(np.array([previous]), len(row))
            possible = np.isfinite(log_probs)
            row[ids[possible]] = log_probs[possible]
        return table

    def read(self, pairs: Sequence[IdPair], direction: Direction) -> list[Reading]:
        return read_pairs(self.network, pairs, direction.start_id, self._vocabulary_mask(direction))

    def suggestions(self, source_id: int) -> list[int] | None:
        return self.network.shortlist.entries(source_id) if self.network.shortlist else None

    def _margin(self, request: Request, direction: Direction) -> float:
        """float32 is the reference, and makes no approximation."""
        is_long = request.tokens - len(direction.prefix_ids) > _LONGEST_UNPRUNED
        if is_long and request.search.n_best == 1 and self.precision == "int8":
            return NARROW_MARGIN if request.narrow else LIVE_MARGIN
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

    def _spell(self, ids: Sequence[int], source: str) -> str:
        text, cleanup = self.target_vocabulary.decode(ids), self.source_vocabulary.cleanup
        return cleanup.restore(text, source) if cleanup else text
