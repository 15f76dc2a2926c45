"""Reads one of our own model folders back, to export it again or to train on from it."""

from pathlib import Path

import msgspec
import safetensors.numpy

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Description
from nmt_export.networks.quantization import INPUT_STEP_SUFFIX, SCALE_SUFFIX, from_stored
from nmt_export.networks.weight_files import Tensors
from nmt_runtime.engine.shortlist import Shortlist
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import ModelError
from nmt_runtime.models.manifest import read_manifest, verify_files


def read_model_folder(folder: Path) -> Checkpoint:
    manifest = read_manifest(folder)
    verify_files(folder, manifest)
    try:
        network: Description = msgspec.convert(manifest.network, Description)
    except msgspec.ValidationError as error:
        raise ModelError(f"the network in {folder} is not one that this release can read: {error}") from error
    stored: Tensors = {}
    shortlist = manifest.graphs["int8"].shortlist
    for name in manifest.graphs["float32"].weights:
        stored |= safetensors.numpy.load_file(folder / name)
    return Checkpoint(
        provenance=manifest.provenance,
        network=network,
        weights=from_stored(stored),
        source_vocabulary=Vocabulary.read(folder, manifest.source_vocabulary),
        target_vocabulary=Vocabulary.read(folder, manifest.target_vocabulary),
        directions=manifest.directions,
        decoding=manifest.decoding,
        shortlist=Shortlist.read(folder / shortlist) if shortlist else None,
        input_steps={
            name: stored[name + INPUT_STEP_SUFFIX].item()
            for name in stored
            if name + INPUT_STEP_SUFFIX in stored
        },
        int8_scales={name: stored[name + SCALE_SUFFIX] for name in stored if name + SCALE_SUFFIX in stored},
    )
