"""Everything that a model folder is written from, whatever it was read from."""

from dataclasses import dataclass

from nmt_export.network import Transformer, Weights
from nmt_runtime.manifest import Decoding, Direction, Provenance
from nmt_runtime.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True, kw_only=True)
class Checkpoint:
    provenance: Provenance
    network: Transformer
    weights: Weights
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    directions: tuple[Direction, ...]
    decoding: Decoding
