"""Reads T5 checkpoints: the original, and version 1.1 with its gated layers and untied output."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
from msgspec import Struct

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Side, Stack, Transformer
from nmt_export.readers.config_files import (
    Count,
    LayerCount,
    UnstatedLanguagesError,
    activation_named,
    read_json,
)
from nmt_export.readers.t5_vocabulary import SENTENCEPIECE, TOKENIZER, read_vocabulary
from nmt_export.readers.tensor_files import Tensors, check_depth, first_present, gather_weights, read_tensors
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import ModelError
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import Decoding, Direction, Provenance, TokenId

FILES = ((SENTENCEPIECE, TOKENIZER),)
OPTIONAL_FILES = (TOKENIZER,)

# T5 learnt that a long output ends here, and ends it even in mid-word. Short fine-tuning does not undo that.
_PRETRAINING_TARGET_TOKENS = 114


class _Task(Struct):
    prefix: str = ""


class _Config(Struct):
    """Absent keys have the values that transformers gives them."""

    vocab_size: Count = 32128
    d_model: Count = 512
    d_kv: Count = 64
    d_ff: Count = 2048
    num_heads: Count = 8
    num_layers: LayerCount = 6
    num_decoder_layers: LayerCount | None = None
    n_positions: Count = 512
    relative_attention_num_buckets: Count = 32
    relative_attention_max_distance: Count = 128
    layer_norm_epsilon: float = 1e-6
    feed_forward_proj: str = "relu"
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None  # transformers 5 saves this, and then always claims to tie
    decoder_start_token_id: TokenId | None = None
    task_specific_params: dict[str, _Task] | None = None


def read_t5(folder: Path, pairs: Sequence[Pair], provenance: Provenance) -> Checkpoint:
    config = read_json(folder / "config.json", _Config)
    vocabulary = read_vocabulary(folder, config.vocab_size)
    directions = _directions(config, vocabulary, pairs)
    tensors = read_tensors(folder)
    network = _network(config, tensors)
    sources = {"encoder.embedding.weight": [_embedding_name(tensors)]}
    if not network.tied_output:
        sources["output.weight"] = ["lm_head.weight"]
    for side in get_args(Side):
        check_depth(tensors, f"{side}.block", network.stack(side).layers)
        sources.update(_stack_sources(side, network.stack(side)))
    return Checkpoint(
        provenance=provenance,
        network=network,
        weights=gather_weights(tensors, sources),
        source_vocabulary=vocabulary,
        target_vocabulary=vocabulary,
        directions=directions,
        decoding=Decoding(
            max_source_tokens=config.n_positions,
            max_target_tokens=config.n_positions,
            stops_at=_PRETRAINING_TARGET_TOKENS,
        ),
    )


def _directions(config: _Config, vocabulary: Vocabulary, pairs: Sequence[Pair]) -> tuple[Direction, ...]:
    prompts = {
        (found[1], found[2]): task.prefix
        for name, task in (config.task_specific_params or {}).items()
        if (found := re.fullmatch(r"translation_([a-z]{2,3})_to_([a-z]{2,3})", name))
    }
    directions = []
    for pair in pairs or [Pair(*languages) for languages in prompts]:
        prompt = prompts.get((pair.source, pair.target)) if pair.prefix is None else pair.prefix
        if prompt is None:
            raise ModelError(
                f"this T5 checkpoint has no prompt for {pair.source}-{pair.target}: give the one "
                "that it was trained with, such as --prefix 'translate English to German:', or --prefix ''"
            )
        start_id, prefix_ids = config.decoder_start_token_id or 0, tuple(vocabulary.encode(prompt))
        directions.append(
            Direction(source=pair.source, target=pair.target, start_id=start_id, prefix_ids=prefix_ids)
        )
    if not directions:
        raise UnstatedLanguagesError
    return tuple(directions)


def _embedding_name(tensors: Tensors) -> str:
    return first_present(
        tensors,
        "shared.weight",
        "encoder.embed_tokens.weight",
        "decoder.embed_tokens.weight",
        "lm_head.weight",
    )


def _network(config: _Config, tensors: Tensors) -> Transformer:
    kind = config.feed_forward_proj
    activation = activation_named("gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-"))

    def stack(layers: int) -> Stack:
        return Stack(
            layers=layers,
            heads=config.num_heads,
            head_size=config.d_kv,
            feed_forward_width=config.d_ff,
            activation=activation,
            gated=kind.startswith("gated-"),
            norm="rms",
            norm_first=True,
            norm_epsilon=config.layer_norm_epsilon,
            biases=False,
            scale_scores=False,
            positions="relative",
            max_positions=config.n_positions,
            relative_buckets=config.relative_attention_num_buckets,
            relative_max_distance=config.relative_attention_max_distance,
        )

    output = tensors.get("lm_head.weight")
    tied = (
        config.tie_word_embeddings
        if output is None
        else np.array_equal(output, tensors[_embedding_name(tensors)])
    )
    scaled = config.tie_word_embeddings and config.scale_decoder_outputs is not False
    return Transformer(
        width=config.d_model,
        source_vocabulary_size=config.vocab_size,
        target_vocabulary_size=config.vocab_size,
        encoder=stack(config.num_layers),
        decoder=stack(config.num_decoder_layers or config.num_layers),
        tied_output=tied,
        output_scale=config.d_model**-0.5 if scaled else 1.0,
    )


def _stack_sources(side: Side, stack: Stack) -> Iterator[tuple[str, list[str]]]:
    feed_forward = 1 if side == "encoder" else 2
    layer = {
        "self_norm": ["0.layer_norm"],
        "self_attention.qkv": [f"0.SelfAttention.{part}" for part in "qkv"],
        "self_attention.out": ["0.SelfAttention.o"],
        "feed_forward_norm": [f"{feed_forward}.layer_norm"],
        "feed_forward.up": [f"{feed_forward}.DenseReluDense.{'wi_1' if stack.gated else 'wi'}"],
        "feed_forward.down": [f"{feed_forward}.DenseReluDense.wo"],
    }
    if stack.gated:
        layer["feed_forward.gate"] = [f"{feed_forward}.DenseReluDense.wi_0"]
    if side == "decoder":
        layer["cross_norm"] = ["1.layer_norm"]
        layer["cross_attention.query"] = ["1.EncDecAttention.q"]
        layer["cross_attention.kv"] = ["1.EncDecAttention.k", "1.EncDecAttention.v"]
        layer["cross_attention.out"] = ["1.EncDecAttention.o"]
    yield f"{side}.positions.weight", [f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    yield f"{side}.final_norm.weight", [f"{side}.final_layer_norm.weight"]
    for number in range(stack.layers):
        for ours, theirs in layer.items():
            yield (
                f"{side}.layers.{number}.{ours}.weight",
                [f"{side}.block.{number}.layer.{name}.weight" for name in theirs],
            )
