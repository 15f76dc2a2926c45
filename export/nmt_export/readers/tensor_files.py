"""A checkpoint's tensors by name, whichever files hold them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which safetensors asks it for by name)
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from nmt_export.networks.description import Weights
from nmt_export.readers.config_files import read_json
from nmt_export.readers.torch_files import read_torch_file
from nmt_runtime.errors import ModelError
from nmt_runtime.models.manifest import FileName

Tensors = dict[str, NDArray[Any]]

INDEX_SUFFIX = ".index.json"
# Best first. An index lists the shards of a checkpoint that was saved in parts.
WEIGHT_FILES = tuple(
    name + suffix for name in ("model.safetensors", "pytorch_model.bin") for suffix in ("", INDEX_SUFFIX)
)


class _Index(Struct):
    weight_map: dict[str, FileName]


def best_weight_file(names: Collection[str]) -> str | None:
    return next((name for name in WEIGHT_FILES if name in names), None)


def shard_names(index: Path) -> list[str]:
    return sorted(set(read_json(index, _Index).weight_map.values()))


def read_tensors(folder: Path) -> Tensors:
    """Every tensor of the checkpoint in `folder`, in the type that it was saved in."""
    best = best_weight_file({path.name for path in folder.iterdir()})
    if best is None:
        raise ModelError(f"{folder} has no weights: neither model.safetensors nor pytorch_model.bin")
    read: Callable[[Path], Tensors] = load_file if ".safetensors" in best else read_torch_file
    tensors: Tensors = {}
    for name in shard_names(folder / best) if best.endswith(INDEX_SUFFIX) else [best]:
        path = folder / name
        try:
            with path.open("rb") as file:
                if file.read(24) == b"version https://git-lfs.":
                    raise ModelError(f"{path} is a Git LFS pointer, not the weights: run git lfs pull")
            tensors |= read(path)
        except OSError as error:
            raise ModelError(f"cannot read {path}: {error.strerror or error}") from error
        except (SafetensorError, TypeError, AttributeError) as error:  # the last two: a type that numpy lacks
            raise ModelError(f"{path} is damaged or unsupported: {error}") from error
    return tensors


def first_present(tensors: Tensors, *aliases: str) -> str:
    """The name under which a tied weight was saved. With none, the first, so that an error can name it."""
    return next((name for name in aliases if name in tensors), aliases[0])


def check_depth(tensors: Tensors, stack_name: str, layers: int) -> None:
    """Raise if a stack has more layers than its config says, since they would be left out in silence."""
    if any(name.startswith(f"{stack_name}.{layers}.") for name in tensors):
        raise ModelError(f"{stack_name} has more layers than the {layers} that config.json gives it")


def gather_weights(tensors: Tensors, sources: Mapping[str, Sequence[str]]) -> Weights:
    """Each of our weights, as the float32 concatenation of the rows of its source tensors."""
    needed = dict.fromkeys(name for names in sources.values() for name in names)
    if missing := [name for name in needed if name not in tensors]:
        raise ModelError(f"the checkpoint lacks {len(missing)} of its weights: {', '.join(missing)}")
    if quantised := [name for name in needed if "float" not in tensors[name].dtype.name]:
        raise ModelError(f"{quantised[0]} holds integers: export the checkpoint from before it was quantised")
    weights: Weights = {}
    for ours, names in sources.items():
        try:
            weights[ours] = np.concatenate([tensors[name].astype(np.float32, copy=False) for name in names])
        except ValueError as error:
            raise ModelError(f"the checkpoint's {', '.join(names)} have shapes that do not fit") from error
    return weights
