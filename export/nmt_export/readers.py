"""Reads a folder of any kind that we know into one Checkpoint."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from nmt_export.checkpoint import Checkpoint
from nmt_export.config_files import read_json
from nmt_export.network import validate_weights
from nmt_export.t5 import read_t5
from nmt_runtime.catalogue import Pair
from nmt_runtime.errors import ModelError
from nmt_runtime.manifest import MANIFEST_NAME, Provenance

_READERS = {"t5": read_t5}


class _Config(Struct):
    model_type: str


def read_checkpoint(
    folder: Path, pairs: Sequence[Pair] = (), provenance: Provenance | None = None
) -> Checkpoint:
    if (folder / MANIFEST_NAME).exists():
        from nmt_export.folder import read_model_folder

        return read_model_folder(folder)
    family = read_json(folder / "config.json", _Config).model_type
    if family not in _READERS:
        raise ModelError(f"{folder} holds a {family!r} model, and only T5 and Marian can be exported")
    checkpoint = _READERS[family](folder, pairs, provenance or Provenance(name=folder.resolve().name))
    validate_weights(checkpoint.network, checkpoint.weights)
    return checkpoint
