"""Writes a model folder: validate, quantise, build the graphs, and describe it all in a manifest."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import onnx

from nmt_export.graphs import recurrent, transformer
from nmt_export.graphs.layers import build_saturation_probe
from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import validate_weights, weight_shapes
from nmt_export.networks.quantization import INPUT_STEP_SUFFIX, is_quantized, to_stored
from nmt_export.networks.recurrent import Recurrent
from nmt_export.networks.weight_files import StoredTensor, Tensors, write_weight_files
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import ModelError
from nmt_runtime.files import atomic_folder
from nmt_runtime.models.manifest import Graphs, Manifest, State, VocabularyFiles, checksum, write_manifest
from nmt_runtime.models.store import check_replaceable
from nmt_runtime.options import Precision

_PROBE = "saturation.int8.onnx"
_SHORTLIST = "shortlist.safetensors"


def write_model(
    checkpoint: Checkpoint, folder: Path, *, int8_only: bool = False, force: bool = False
) -> Manifest:
    """With `int8_only` the folder is a fifth of the size, and its float graphs dequantise as they load."""
    network, scales = checkpoint.network, checkpoint.int8_scales
    validate_weights(network, checkpoint.weights)
    _validate_vocabularies(checkpoint)
    check_replaceable(folder, force=force)
    weights = {name: checkpoint.weights[name] for name in weight_shapes(network)}
    # Float weights would add nothing to a model that came as int8.
    int8_only |= all(name in scales for name, weight in weights.items() if is_quantized(name, weight.ndim))

    steps = {
        name + INPUT_STEP_SUFFIX: np.array([step], np.float32)
        for name, step in checkpoint.input_steps.items()
    }
    if not _can_use_shortlist(checkpoint):
        checkpoint = replace(checkpoint, shortlist=None)

    with atomic_folder(folder, force=force) as staging:
        floats = int8 = _write_int8(staging, to_stored(weights, "int8", scales) | steps)
        if not int8_only:
            floats = write_weight_files(staging, "weights", to_stored(weights, "float32", {}) | steps)
        if checkpoint.shortlist:
            (staging / _SHORTLIST).write_bytes(checkpoint.shortlist.to_bytes())
        graphs: dict[Precision, Graphs] = {
            "int8": _write_graphs(staging, checkpoint, int8, "int8"),
            "float32": _write_graphs(staging, checkpoint, floats, "float32"),
        }
        source = target = _write_vocabulary(staging, "source", checkpoint.source_vocabulary)
        if checkpoint.target_vocabulary != checkpoint.source_vocabulary:
            target = _write_vocabulary(staging, "target", checkpoint.target_vocabulary)
        manifest = Manifest(
            provenance=checkpoint.provenance,
            directions=checkpoint.directions,
            network=msgspec.to_builtins(network),
            source_vocabulary=source,
            target_vocabulary=target,
            decoding=checkpoint.decoding,
            states=_states(checkpoint),
            graphs=graphs,
            checksums={path.name: checksum(path) for path in sorted(staging.iterdir())},
        )
        write_manifest(staging, manifest)
    return manifest


def _can_use_shortlist(checkpoint: Checkpoint) -> bool:
    """Its graph adds a bias at a fixed step, and knows nothing of a direction's own ids."""
    network = checkpoint.network
    return (
        not isinstance(network, Recurrent)
        and network.output_bias
        and network.output_name in checkpoint.input_steps
        and not any(direction.output_ranges for direction in checkpoint.directions)
    )


def _validate_vocabularies(checkpoint: Checkpoint) -> None:
    for side, vocabulary, size in (
        ("source", checkpoint.source_vocabulary, checkpoint.network.source_vocabulary_size),
        ("target", checkpoint.target_vocabulary, checkpoint.network.target_vocabulary_size),
    ):
        if len(vocabulary) != size:
            raise ModelError(
                f"the {side} vocabulary has {len(vocabulary)} pieces and the network {size}: "
                "it belongs to another model"
            )


def _write_int8(folder: Path, stored: Tensors) -> Mapping[str, StoredTensor]:
    (folder / _PROBE).write_bytes(build_saturation_probe().SerializeToString())
    return write_weight_files(folder, "weights.int8", stored)


def _states(checkpoint: Checkpoint) -> tuple[State, ...]:
    if isinstance(network := checkpoint.network, Recurrent):
        return recurrent.decoder_states(network)
    return transformer.decoder_states(network, shortlisted=checkpoint.shortlist is not None)


def _write_graphs(
    folder: Path, checkpoint: Checkpoint, stored: Mapping[str, StoredTensor], precision: Precision
) -> Graphs:
    network = checkpoint.network
    # float32 is the reference, and always scores the whole vocabulary.
    common = checkpoint.shortlist.common if checkpoint.shortlist and precision == "int8" else None
    suffix = ".int8.onnx" if precision == "int8" else ".onnx"
    weight_files = tuple(dict.fromkeys(tensor.file for tensor in stored.values()))
    graphs = Graphs(
        encoder=f"encoder{suffix}",
        decoder=f"decoder{suffix}",
        weights=weight_files,
        saturation_probe=_PROBE if precision == "int8" else None,
        shortlist=None if common is None else _SHORTLIST,
        equal_lengths=precision == "int8" and not isinstance(network, Recurrent),
    )
    if isinstance(network, Recurrent):
        encoder = recurrent.build_encoder(network, stored, precision)
        decoder = recurrent.build_decoder(network, stored, precision)
    else:
        encoder = transformer.build_encoder(network, stored, precision, common)
        decoder = transformer.build_decoder(network, stored, precision, common)
    for name, model in ((graphs.encoder, encoder), (graphs.decoder, decoder)):
        (folder / name).write_bytes(model.SerializeToString())
        onnx.checker.check_model(folder / name)
    return graphs


def _write_vocabulary(folder: Path, side: str, vocabulary: Vocabulary) -> VocabularyFiles:
    files = VocabularyFiles(
        sentencepiece=f"{side}.spm",
        pieces=f"{side}.pieces.json",
        end_id=vocabulary.end_id,
        unknown_id=vocabulary.unknown_id,
        cleanup=vocabulary.cleanup,
    )
    (folder / files.sentencepiece).write_bytes(vocabulary.sentencepiece)
    (folder / files.pieces).write_bytes(msgspec.json.encode(vocabulary.pieces))
    return files
