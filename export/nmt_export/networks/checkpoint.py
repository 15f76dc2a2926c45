"""Everything that a model folder is written from, whatever it was read from."""

from dataclasses import dataclass, field

from nmt_export.networks.description import Description, Weights
from nmt_runtime.engine.shortlist import Shortlist
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.models.manifest import Decoding, Direction, Provenance


@dataclass(frozen=True, slots=True, kw_only=True)
class Checkpoint:
    provenance: Provenance
    network: Description
    weights: Weights
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    directions: tuple[Direction, ...]
    decoding: Decoding
    shortlist: Shortlist | None = None
    # For matrices that were read as int8, each row's step. Storing them with the same one loses nothing.
    int8_scales: Weights = field(default_factory=dict)
    # For matrices whose inputs have a known range, the step at which int8 graphs round them. That is quicker
    # than a step for each row.
    input_steps: dict[str, float] = field(default_factory=dict)
