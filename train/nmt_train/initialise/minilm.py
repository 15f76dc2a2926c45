"""Reads multilingual MiniLM, a BERT encoder with XLM-R's vocabulary."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from nmt_export.networks.description import Stack, Weights
from nmt_export.readers.config_files import Count, LayerCount, read_json, read_sentencepiece
from nmt_export.readers.tensor_files import gather_weights, read_tensors
from nmt_runtime.engine.vocabulary import Vocabulary

SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
START_ID, END_ID, UNKNOWN_ID = 0, 2, 3
MAX_POSITIONS = 256  # of its 512: it was tuned on 128, and the table is stored in float32

_LAYER_PARTS = {
    "self_attention.qkv": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "self_attention.out": ["attention.output.dense"],
    "self_norm": ["attention.output.LayerNorm"],
    "feed_forward.up": ["intermediate.dense"],
    "feed_forward.down": ["output.dense"],
    "feed_forward_norm": ["output.LayerNorm"],
}


class _Config(Struct):
    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    hidden_size: Count
    intermediate_size: Count
    num_attention_heads: Count
    num_hidden_layers: LayerCount
    max_position_embeddings: Count
    layer_norm_eps: float


@dataclass(frozen=True, slots=True)
class PretrainedEncoder:
    width: int
    stack: Stack
    weights: Weights
    vocabulary: Vocabulary
    prefix_ids: tuple[int, ...]


def read_minilm(folder: Path) -> PretrainedEncoder:
    config = read_json(folder / "config.json", _Config)
    stack = Stack(
        layers=config.num_hidden_layers,
        heads=config.num_attention_heads,
        head_size=config.hidden_size // config.num_attention_heads,
        feed_forward_width=config.intermediate_size,
        activation="gelu",
        norm_epsilon=config.layer_norm_eps,
        embedding_norm=True,
        positions="learned",
        max_positions=min(config.max_position_embeddings, MAX_POSITIONS),
    )
    own = Vocabulary.from_sentencepiece(read_sentencepiece(folder / SENTENCEPIECE_FILE))
    # SentencePiece begins with unknown, start and end; the network with start, padding, end and unknown.
    pieces = ["", "", "", own.pieces[own.unknown_id], *own.pieces[3:]]
    vocabulary = Vocabulary(own.sentencepiece, pieces, end_id=END_ID, unknown_id=UNKNOWN_ID)
    return PretrainedEncoder(
        config.hidden_size, stack, _weights(folder, stack, len(pieces)), vocabulary, (START_ID,)
    )


def _weights(folder: Path, stack: Stack, vocabulary_size: int) -> Weights:
    sources = {
        "encoder.embedding.weight": ["embeddings.word_embeddings.weight"],
        "encoder.positions.weight": ["embeddings.position_embeddings.weight"],
        "segments": ["embeddings.token_type_embeddings.weight"],
    }
    for kind in ("weight", "bias"):
        sources[f"encoder.embedding_norm.{kind}"] = [f"embeddings.LayerNorm.{kind}"]
        for number in range(stack.layers):
            for ours, theirs in _LAYER_PARTS.items():
                names = [f"encoder.layer.{number}.{name}.{kind}" for name in theirs]
                sources[f"encoder.layers.{number}.{ours}.{kind}"] = names
    weights = gather_weights(read_tensors(folder), sources)
    weights["encoder.embedding.weight"] = weights["encoder.embedding.weight"][:vocabulary_size]
    # Every token is in the first segment, so that segment's vector can be folded into the positions.
    positions = weights["encoder.positions.weight"][: stack.max_positions]
    weights["encoder.positions.weight"] = positions + weights.pop("segments")[0]
    return weights
