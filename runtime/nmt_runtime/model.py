"""A loaded model folder: sentences in, candidate translations out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from nmt_runtime.engine.batching import BatchRunner
from nmt_runtime.engine.search import Hypothesis, TokenRules
from nmt_runtime.engine.sessions import Sessions, choose_device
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
        graphs = manifest.graphs[self.precision]
        source, target = manifest.source_vocabulary, manifest.target_vocabulary
        vocabulary_files = (source.sentencepiece, source.pieces, target.sentencepiece, target.pieces)
        verify_files(folder, manifest, (*vocabulary_files, graphs.encoder, graphs.decoder, *graphs.weights))
        self.source_vocabulary = Vocabulary.read(folder, source)
        shared = source == target
        self.target_vocabulary = self.source_vocabulary if shared else Vocabulary.read(folder, target)
        self.sessions = Sessions(folder, graphs, manifest.states, self.device)
        self._runner = BatchRunner(self.sessions, options.threads)

    def token_limit(self, direction: Direction) -> int:
        """The most tokens that one sentence may have."""
        return self.manifest.decoding.max_source_tokens - len(direction.prefix_ids) - 1

    def token_rules(self, direction: Direction) -> TokenRules:
        return TokenRules.of(direction, self.manifest.decoding, self.target_vocabulary)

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
        forced_prefixes: Sequence[Sequence[int]] | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> list[list[Candidate]]:
        """Each sentence's `n_best` candidates, best first, exactly as the model writes them.

        `forced_prefixes` gives target ids that each sentence's candidates must begin with.
        `on_progress` is told how many more sentences are done, on the calling thread.
        """
        sources = [self.source_ids(sentence, direction) for sentence in sentences]
        found = self._runner.run(
            sources, self.token_rules(direction), search or SearchOptions(), forced_prefixes, on_progress
        )
        return [[self._candidate(hypothesis) for hypothesis in best] for best in found]

    def _candidate(self, hypothesis: Hypothesis) -> Candidate:
        text = self.target_vocabulary.decode(hypothesis.ids)
        return Candidate(text, hypothesis.ids, hypothesis.token_scores, hypothesis.score, hypothesis.finished)
