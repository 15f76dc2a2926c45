"""Reads Marian checkpoints, which the Opus-MT models are."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from msgspec import Struct

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Side, Stack, Transformer
from nmt_export.readers.config_files import Count, LayerCount, activation_named, read_json
from nmt_export.readers.marian_vocabulary import read_tokenizer
from nmt_export.readers.tensor_files import Tensors, check_depth, first_present, gather_weights, read_tensors
from nmt_runtime.errors import ModelError
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import Decoding, Provenance, TokenId

FILES = (("source.spm",), ("target.spm",), ("vocab.json",))
OPTIONAL_FILES = ("generation_config.json", "tokenizer_config.json", "target_vocab.json")

_MAX_LENGTH = 512  # what Opus-MT's tokenizers and searches allow, even where the positions go further
_BIAS = "final_logits_bias"


class _Generation(Struct, kw_only=True):
    """Kept in generation_config.json, and in config.json before that file existed."""

    decoder_start_token_id: TokenId | None = None
    bad_words_ids: list[list[TokenId]] | None = None
    renormalize_logits: bool | None = None


class _Config(_Generation, kw_only=True):
    """Absent keys have the values that transformers gives them."""

    vocab_size: Count = 58101
    decoder_vocab_size: Count | None = None
    d_model: Count = 1024
    encoder_layers: LayerCount = 12
    encoder_attention_heads: Count = 16
    encoder_ffn_dim: Count = 4096
    decoder_layers: LayerCount = 12
    decoder_attention_heads: Count = 16
    decoder_ffn_dim: Count = 4096
    activation_function: str = "gelu"
    scale_embedding: bool = False
    max_position_embeddings: Count = 1024
    share_encoder_decoder_embeddings: bool = True
    tie_word_embeddings: bool = True
    pad_token_id: TokenId = 58100
    eos_token_id: TokenId = 0


def read_marian(folder: Path, pairs: Sequence[Pair], provenance: Provenance) -> Checkpoint:
    config = read_json(folder / "config.json", _Config)
    generation = read_json(folder / "generation_config.json", _Generation, optional=True)
    network = _network(config)
    sizes = (network.source_vocabulary_size, network.target_vocabulary_size)
    tokenizer = read_tokenizer(folder, *sizes, config.eos_token_id)
    starts = (generation.decoder_start_token_id, config.decoder_start_token_id, config.pad_token_id)
    directions = tokenizer.directions(pairs, next(start for start in starts if start is not None))

    tensors = read_tensors(folder)
    if _BIAS in tensors:
        tensors[_BIAS] = tensors[_BIAS].reshape(-1)  # [1, vocabulary] -> [vocabulary]
    sources = _embedding_sources(network, tensors) | {"output.bias": [_BIAS]}
    for side in get_args(Side):
        check_depth(tensors, f"model.{side}.layers", network.stack(side).layers)
        sources.update(_stack_sources(side, network.stack(side)))
    return Checkpoint(
        provenance=provenance,
        network=network,
        weights=gather_weights(tensors, sources),
        source_vocabulary=tokenizer.source,
        target_vocabulary=tokenizer.target,
        directions=directions,
        decoding=_decoding(config, generation, network.target_vocabulary_size),
    )


def _network(config: _Config) -> Transformer:
    def stack(layers: int, heads: int, feed_forward_width: int) -> Stack:
        if config.d_model % heads:
            raise ModelError(f"a width of {config.d_model} cannot be shared among {heads} heads")
        return Stack(
            layers=layers,
            heads=heads,
            head_size=config.d_model // heads,
            feed_forward_width=feed_forward_width,
            activation=activation_named(config.activation_function),
            embedding_scale=math.sqrt(config.d_model) if config.scale_embedding else 1.0,
            max_positions=config.max_position_embeddings,
        )

    shared = config.share_encoder_decoder_embeddings
    return Transformer(
        width=config.d_model,
        source_vocabulary_size=config.vocab_size,
        target_vocabulary_size=config.vocab_size
        if shared
        else config.decoder_vocab_size or config.vocab_size,
        encoder=stack(config.encoder_layers, config.encoder_attention_heads, config.encoder_ffn_dim),
        decoder=stack(config.decoder_layers, config.decoder_attention_heads, config.decoder_ffn_dim),
        shared_embeddings=shared,
        tied_output=config.tie_word_embeddings,
        output_bias=True,
    )


def _decoding(config: _Config, generation: _Generation, vocabulary_size: int) -> Decoding:
    bad_words = generation.bad_words_ids or config.bad_words_ids or []
    banned = {config.pad_token_id, *(word[0] for word in bad_words if len(word) == 1)} - {config.eos_token_id}
    length = min(config.max_position_embeddings, _MAX_LENGTH)
    return Decoding(
        max_source_tokens=length,
        max_target_tokens=length - 1,  # the start token takes a position
        banned_ids=tuple(sorted(number for number in banned if number < vocabulary_size)),
        renormalize=bool(generation.renormalize_logits or config.renormalize_logits),
    )


def _embedding_sources(network: Transformer, tensors: Tensors) -> dict[str, list[str]]:
    encoder, decoder = (f"model.{side}.embed_tokens.weight" for side in ("encoder", "decoder"))
    # A tied output matrix is the last resort, since some published files hold a wrong one.
    output = ["lm_head.weight"] * network.tied_output
    if network.shared_embeddings:
        aliases = {"encoder.embedding.weight": ["model.shared.weight", encoder, decoder, *output]}
    else:
        aliases = {"encoder.embedding.weight": [encoder], "decoder.embedding.weight": [decoder, *output]}
    if not network.tied_output:
        aliases["output.weight"] = ["lm_head.weight"]
    return {ours: [first_present(tensors, *names)] for ours, names in aliases.items()}


def _stack_sources(side: Side, stack: Stack) -> Iterator[tuple[str, list[str]]]:
    layer = {
        "self_attention.qkv": [f"self_attn.{part}_proj" for part in "qkv"],
        "self_attention.out": ["self_attn.out_proj"],
        "self_norm": ["self_attn_layer_norm"],
        "feed_forward.up": ["fc1"],
        "feed_forward.down": ["fc2"],
        "feed_forward_norm": ["final_layer_norm"],
    }
    if side == "decoder":
        layer["cross_attention.query"] = ["encoder_attn.q_proj"]
        layer["cross_attention.kv"] = ["encoder_attn.k_proj", "encoder_attn.v_proj"]
        layer["cross_attention.out"] = ["encoder_attn.out_proj"]
        layer["cross_norm"] = ["encoder_attn_layer_norm"]
    for number in range(stack.layers):
        for ours, theirs in layer.items():
            for kind in ("weight", "bias"):
                names = [f"model.{side}.layers.{number}.{name}.{kind}" for name in theirs]
                yield f"{side}.layers.{number}.{ours}.{kind}", names
