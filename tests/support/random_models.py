"""Small model folders with seeded random weights, for tests that need an engine and no sense."""

import io
from functools import cache

import numpy as np
import sentencepiece

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Stack, Transformer, weight_shapes
from nmt_runtime.engine.shortlist import Shortlist
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.models.manifest import Decoding, Direction, Provenance

LETTERS = "abcdefghijklmnopqrstuvwxyz"

SIZES = {"layers": 2, "heads": 2, "head_size": 16, "feed_forward_width": 48}
T5_LIKE = Stack(**SIZES, norm="rms", norm_first=True, biases=False, scale_scores=False, positions="relative")
MARIAN_LIKE = Stack(**SIZES, activation="swish", embedding_scale=2.0)
BERT_LIKE = Stack(**SIZES, activation="gelu", positions="learned", embedding_norm=True)
GATED = Stack(**SIZES | {"heads": 4, "head_size": 4}, activation="gelu_tanh", gated=True, norm_first=True)
SSRU = Stack(**SIZES, ssru=True, sinusoid_endpoint=True, embedding_scale=2.0)
NETWORKS = {
    "t5": {"encoder": T5_LIKE, "decoder": T5_LIKE, "output_scale": 0.5},
    "marian": {"encoder": MARIAN_LIKE, "decoder": MARIAN_LIKE, "output_bias": True, "vocabulary_size": 1000},
    "ssru": {"encoder": MARIAN_LIKE, "decoder": SSRU, "zero_start": True},
    "mixed": {"encoder": BERT_LIKE, "decoder": GATED, "shared_embeddings": False, "tied_output": False},
}


@cache
def letter_vocabulary(size=0):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(LETTERS)]), model_writer=model, model_type="char", minloglevel=2
    )
    return Vocabulary.from_sentencepiece(model.getvalue(), size)


def random_shortlist(size, each):
    """Every list has the end token, and `each` ids for each source id."""
    targets = np.random.default_rng(0).integers(3, size, size * each, np.int32)
    return Shortlist(np.array([2], np.int32), np.arange(size + 1, dtype=np.int32) * each, targets)


def random_checkpoint(encoder=T5_LIKE, decoder=T5_LIKE, *, vocabulary_size=0, **options):
    vocabulary = letter_vocabulary(vocabulary_size)
    sizes = {"source_vocabulary_size": len(vocabulary), "target_vocabulary_size": len(vocabulary)}
    network = Transformer(width=32, encoder=encoder, decoder=decoder, **sizes, **options)
    random = np.random.default_rng(0)
    weights = {
        name: random.normal(name.endswith("norm.weight"), 0.2, shape).astype(np.float32)
        for name, shape in weight_shapes(network).items()
    }
    return Checkpoint(
        provenance=Provenance(name="random"),
        network=network,
        weights=weights,
        source_vocabulary=vocabulary,
        target_vocabulary=vocabulary,
        directions=(Direction(source="en", target="de", start_id=1),),
        decoding=Decoding(max_source_tokens=256, max_target_tokens=256),
    )
