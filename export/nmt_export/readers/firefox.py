"""Reads a Transformer as Marian itself saves it, which the Firefox Translations models are."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Side, Stack, Transformer, Weights
from nmt_export.readers.config_files import Count, LayerCount
from nmt_export.readers.firefox_folder import find_files
from nmt_export.readers.marian_files import (
    MarianModel,
    MarianShortlist,
    read_model,
    read_shortlist,
    read_unpacked,
)
from nmt_export.readers.tensor_files import gather_weights
from nmt_runtime.engine.shortlist import Shortlist
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import ModelError
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import Decoding, Direction, Provenance
from nmt_runtime.options import DEFAULT_BEAM_SIZE

_CONFIG = "special:model.yml"
_MAX_SOURCE_TOKENS = 128  # where Firefox breaks a sentence
_COMMON_SHARE = 1 / 8  # of the vocabulary is on every sentence's list
_COMMON_MULTIPLE = 128


class _Config(Struct, kw_only=True, rename="kebab"):
    """Absent keys have Marian's defaults. A Literal holds the only values that we can run."""

    type: Literal["transformer"]
    dim_emb: Count
    dim_vocabs: tuple[Count, Count]
    enc_depth: LayerCount
    dec_depth: LayerCount
    transformer_heads: Count = 8
    transformer_dim_ffn: Count = 2048
    transformer_decoder_dim_ffn: int = 0  # 0: as in the encoder
    transformer_ffn_activation: Literal["relu", "swish"] = "swish"
    transformer_decoder_autoreg: Literal["self-attention", "rnn"] = "self-attention"
    dec_cell: str = "gru"
    tied_embeddings: bool = False
    tied_embeddings_src: bool = False
    tied_embeddings_all: bool = False
    output_omit_bias: bool = False
    right_left: bool = False
    transformer_preprocess: Literal[""] = ""
    transformer_postprocess: Literal["dan", "an"] = "dan"
    transformer_postprocess_emb: Literal["d", ""] = "d"
    transformer_postprocess_top: Literal[""] = ""


def read_firefox(folder: Path, pairs: Sequence[Pair], provenance: Provenance) -> Checkpoint:
    files = find_files(folder, pairs)
    model = read_model(files.model)
    try:
        network = _network(_config(model))
        sources = _sources(network, model)
        weights, int8_scales = _weights(sources, model)
    except ModelError as error:
        raise ModelError(f"{files.model} is damaged or unsupported: {error}") from error
    source = _vocabulary(files.source_vocabulary, network.source_vocabulary_size)
    target = _vocabulary(files.target_vocabulary, network.target_vocabulary_size)
    lexical = read_shortlist(files.shortlist, len(source), len(target)) if files.shortlist else None
    return Checkpoint(
        provenance=provenance,
        network=network,
        weights=weights,
        int8_scales=int8_scales,
        input_steps=_input_steps(sources, model, network.output_name),
        source_vocabulary=source,
        target_vocabulary=target,
        directions=tuple(
            Direction(source=pair.source, target=pair.target, start_id=target.end_id) for pair in files.pairs
        ),
        decoding=Decoding(
            max_source_tokens=_MAX_SOURCE_TOKENS,
            max_target_tokens=network.decoder.max_positions,
            banned_ids=(target.unknown_id,),
            renormalize=True,
            beam_size=1 if network.decoder.ssru else DEFAULT_BEAM_SIZE,  # students are distilled for greedy
        ),
        shortlist=_shortlist(lexical, source, target) if lexical else None,
    )


def _config(model: MarianModel) -> _Config:
    if _CONFIG not in model.tensors:
        raise ModelError(f"it has no {_CONFIG}")
    try:
        return msgspec.yaml.decode(model.tensors[_CONFIG].tobytes().rstrip(b"\0"), type=_Config)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ModelError(f"{_CONFIG}: {' '.join(str(error).split())}") from error


def _network(config: _Config) -> Transformer:
    ssru, width = config.transformer_decoder_autoreg == "rnn", config.dim_emb
    shared = config.tied_embeddings_all or config.tied_embeddings_src
    for fault, is_there in {
        f"its decoder's cell is {config.dec_cell!r}, not ssru": ssru and config.dec_cell != "ssru",
        "it writes from right to left": config.right_left,
        f"a width of {width} does not suit its heads or positions": width % config.transformer_heads
        or width % 2
        or width < 4,
        "its vocabularies share a table and differ in size": shared and len(set(config.dim_vocabs)) > 1,
    }.items():
        if is_there:
            raise ModelError(fault)
    encoder = Stack(
        layers=config.enc_depth,
        heads=config.transformer_heads,
        head_size=width // config.transformer_heads,
        feed_forward_width=config.transformer_dim_ffn,
        activation=config.transformer_ffn_activation,
        norm_epsilon=1e-6,
        embedding_scale=math.sqrt(width),
        sinusoid_endpoint=True,
    )
    hidden = config.transformer_decoder_dim_ffn or config.transformer_dim_ffn
    return Transformer(
        width=width,
        source_vocabulary_size=config.dim_vocabs[0],
        target_vocabulary_size=config.dim_vocabs[1],
        encoder=encoder,
        decoder=msgspec.structs.replace(
            encoder, layers=config.dec_depth, feed_forward_width=hidden, ssru=ssru
        ),
        shared_embeddings=shared,
        tied_output=config.tied_embeddings_all or config.tied_embeddings,
        output_bias=not config.output_omit_bias,
        zero_start=True,
        alignment_head=0 if ssru else None,  # students are trained with guided alignment
    )


def _sources(network: Transformer, model: MarianModel) -> dict[str, list[str]]:
    """Marian's names for the parts of each of our weights."""
    stacks = (*_stack_sources("encoder", network.encoder), *_stack_sources("decoder", network.decoder))
    return dict((*_table_sources(network, model), *stacks))


def _input_steps(sources: dict[str, list[str]], model: MarianModel, output: str) -> dict[str, float]:
    steps = dict(model.input_steps)
    if "none" in steps:  # the output layer, which has no name of its own once a shortlist has cut it down
        steps[sources[output][0]] = steps["none"]
    return {
        ours: max(steps[name] for name in names)
        for ours, names in sources.items()
        if all(name in steps for name in names)
    }


def _weights(sources: dict[str, list[str]], model: MarianModel) -> tuple[Weights, Weights]:
    """Our weights, and the step of each row of those that were int8."""
    used = {name for names in sources.values() for name in names}
    # Tied layers, learned positions and the like would otherwise be left out in silence.
    for name in sorted(model.tensors.keys() - used):
        if model.tensors[name].size > 1 and not name.startswith("special:"):
            raise ModelError(f"its tensor {name!r} has no place in the network that it describes")
    tensors = {}
    for name in used.intersection(model.tensors):
        tensor, has_token_rows = model.tensors[name], name.endswith(("Wemb", "_Wt"))
        tensors[name] = tensor if has_token_rows else tensor.T if "_W" in name[-3:] else tensor.reshape(-1)
    weights, steps = gather_weights(tensors, sources), model.int8_steps
    return weights, {
        ours: np.concatenate([np.full(len(tensors[name]), steps[name]) for name in names])
        for ours, names in sources.items()
        if all(name in steps for name in names)
    }


def _table_sources(network: Transformer, model: MarianModel) -> Iterator[tuple[str, list[str]]]:
    yield network.embedding_name("encoder"), ["Wemb" if network.shared_embeddings else "encoder_Wemb"]
    yield network.embedding_name("decoder"), ["Wemb" if network.shared_embeddings else "decoder_Wemb"]
    if not network.tied_output:
        older = "decoder_ff_logit_out_W"
        yield "output.weight", [older if older in model.tensors else "decoder_ff_logit_out_Wt"]
    if network.output_bias:
        yield "output.bias", ["decoder_ff_logit_out_b"]


def _stack_sources(side: Side, stack: Stack) -> Iterator[tuple[str, list[str]]]:
    # In Marian's names, * is W for a matrix and b for its bias.
    projections = {"feed_forward.up": ["ffn_*1"], "feed_forward.down": ["ffn_*2"]}
    norms = {"feed_forward_norm": "ffn_ffn", "self_norm": "rnn_ffn" if stack.ssru else "self_Wo"}
    if stack.ssru:
        projections |= {"ssru.candidate": ["rnn_*"], "ssru.forget": ["rnn_*f"]}
    else:
        projections["self_attention.qkv"] = ["self_*q", "self_*k", "self_*v"]
        projections["self_attention.out"] = ["self_*o"]
    if side == "decoder":
        projections["cross_attention.query"] = ["context_*q"]
        projections["cross_attention.kv"] = ["context_*k", "context_*v"]
        projections["cross_attention.out"] = ["context_*o"]
        norms["cross_norm"] = "context_Wo"
    for number in range(stack.layers):
        ours, theirs = f"{side}.layers.{number}", f"{side}_l{number + 1}"
        for name, parts in projections.items():
            yield f"{ours}.{name}.weight", [f"{theirs}_{part}".replace("*", "W") for part in parts]
            if name != "ssru.candidate":
                yield f"{ours}.{name}.bias", [f"{theirs}_{part}".replace("*", "b") for part in parts]
        for name, part in norms.items():
            yield f"{ours}.{name}.weight", [f"{theirs}_{part}_ln_scale"]
            yield f"{ours}.{name}.bias", [f"{theirs}_{part}_ln_bias"]


def _vocabulary(path: Path, size: int) -> Vocabulary:
    try:
        vocabulary = Vocabulary.from_sentencepiece(read_unpacked(path))
    except (RuntimeError, OSError, ValueError) as error:
        raise ModelError(f"{path} is damaged, or is not a SentencePiece model") from error
    if len(vocabulary) != size or vocabulary.end_id < 0:
        raise ModelError(
            f"{path} belongs to another model: this one needs {size} pieces, an end token among them, "
            f"and it has {len(vocabulary)}"
        )
    return vocabulary


def _shortlist(lexical: MarianShortlist, source: Vocabulary, target: Vocabulary) -> Shortlist:
    """Marian's lists, with each source piece itself, so that names can be copied."""
    # Ids are in order of frequency, in both languages together. The lists tell which are the target's.
    frequencies = np.repeat(1 / (np.arange(len(source)) + 20), np.diff(lexical.offsets))  # by Zipf's law
    merits = np.bincount(lexical.targets, frequencies, len(target)).astype(float)
    merits[target.end_id], merits[target.unknown_id] = np.inf, -np.inf
    count = math.ceil(len(target) * _COMMON_SHARE / _COMMON_MULTIPLE) * _COMMON_MULTIPLE
    common = np.sort(np.argsort(-merits, kind="stable")[: min(count, len(target) - 1)])
    copies = [target.ids.get(piece, target.end_id) for piece in source.pieces]
    sources = np.repeat(np.arange(len(source)), np.diff(lexical.offsets))
    return Shortlist.of_pairs(
        common, np.append(sources, np.arange(len(source))), np.append(lexical.targets, copies), len(source)
    )
