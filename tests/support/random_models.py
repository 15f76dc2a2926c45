"""Small model folders with seeded random weights, for tests that need an engine and no sense."""

import io
from dataclasses import replace
from functools import cache

import msgspec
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


def random_shortlist(size, each, common=3):
    """Every list has the first `common` ids, and `each` more for each source id."""
    targets = np.random.default_rng(0).integers(3, size, size * each, np.int32)
    return Shortlist(np.arange(common, dtype=np.int32), np.arange(size + 1, dtype=np.int32) * each, targets)


def listed_checkpoint(size, decoder=SSRU):
    """Like a student, with fixed steps and a shortlist. A few ids stand out, so that it is sometimes sure."""
    encoder = msgspec.structs.replace(MARIAN_LIKE, activation="relu")
    plain = random_checkpoint(encoder, decoder, vocabulary_size=size, output_bias=True, tied_output=False)
    plain.weights["output.weight"] *= np.random.default_rng(1).lognormal(0, 0.5, (size, 1)).astype(np.float32)
    steps = {name: 0.05 for name, weight in plain.weights.items() if weight.ndim == 2}
    return replace(plain, input_steps=steps, shortlist=random_shortlist(size, size // 50, common=size // 4))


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
