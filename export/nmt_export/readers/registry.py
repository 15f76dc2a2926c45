"""Reads a folder of any kind that we know into one Checkpoint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import validate_weights
from nmt_export.readers import marian, t5
from nmt_export.readers.config_files import read_json, read_licence
from nmt_export.readers.firefox import read_firefox
from nmt_export.readers.firefox_folder import holds_firefox_model
from nmt_export.readers.folder import read_model_folder
from nmt_runtime.errors import ModelError
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import MANIFEST_NAME, Provenance


@dataclass(frozen=True, slots=True)
class Family:
    read: Callable[[Path, Sequence[Pair], Provenance], Checkpoint]
    files: tuple[tuple[str, ...], ...]  # one of each group is needed, beside config.json and the weights
    optional_files: tuple[str, ...]


_FAMILIES = {
    "t5": Family(t5.read_t5, t5.FILES, t5.OPTIONAL_FILES),
    "marian": Family(marian.read_marian, marian.FILES, marian.OPTIONAL_FILES),
}


class _Config(Struct):
    model_type: str


def family_of(folder: Path) -> Family:
    name = read_json(folder / "config.json", _Config).model_type
    if name not in _FAMILIES:
        raise ModelError(f"it is a {name!r} model, and only T5 and Marian checkpoints can be converted")
    return _FAMILIES[name]


def read_checkpoint(
    folder: Path, pairs: Sequence[Pair] = (), provenance: Provenance | None = None
) -> Checkpoint:
    """Read a T5, Marian or Firefox model, or a model folder of ours, which keeps its directions and origin.

    `pairs` replaces the directions that a checkpoint states. Where it states none they are required.
    """
    if (folder / MANIFEST_NAME).exists() and not (folder / "config.json").exists():
        return read_model_folder(folder)
    provenance = provenance or Provenance(
        name=folder.resolve().name, licence=read_licence(folder) or "unknown"
    )
    is_firefox = holds_firefox_model(folder) and not (folder / "config.json").exists()
    checkpoint = (read_firefox if is_firefox else family_of(folder).read)(folder, pairs, provenance)
    validate_weights(checkpoint.network, checkpoint.weights)
    if any(each.start_id >= checkpoint.network.target_vocabulary_size for each in checkpoint.directions):
        raise ModelError(f"the start token in {folder / 'config.json'} is outside the vocabulary")
    return checkpoint
