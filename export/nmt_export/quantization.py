"""How weights are stored: which matrices become int8, and which way round they lie."""

import numpy as np

from nmt_export.network import Weights
from nmt_export.weight_files import Tensors
from nmt_runtime.options import Precision

SCALE_SUFFIX = ".scale"


def is_table(name: str) -> bool:
    """Whether a matrix has a row for each token. Tables are stored as they are, for quick look-up."""
    return name.endswith("embedding.weight") or name == "output.weight"


def _is_projection(name: str, dimensions: int) -> bool:
    """Projections are stored transposed, [input, output], as MatMul takes them."""
    return dimensions == 2 and not is_table(name) and not name.endswith("positions.weight")


def is_quantized(name: str, dimensions: int) -> bool:
    return _is_projection(name, dimensions) or is_table(name)


def to_stored(weights: Weights, precision: Precision, known_scales: Weights) -> Tensors:
    stored: Tensors = {}
    for name, weight in weights.items():
        stored[name] = weight.astype(np.float32, copy=False)
        if precision == "int8" and is_quantized(name, weight.ndim):
            peaks = np.abs(stored[name]).max(axis=1)  # [output]
            scales = known_scales.get(name, np.where(peaks > 0, peaks / 127, 1).astype(np.float32))
            stored[name] = np.rint(stored[name] / scales[:, None]).astype(np.int8)
            stored[name + SCALE_SUFFIX] = scales
        if _is_projection(name, weight.ndim):
            stored[name] = stored[name].T
    return stored


def from_stored(stored: Tensors) -> Weights:
    weights: Weights = {}
    for name, tensor in stored.items():
        if name.endswith(SCALE_SUFFIX):
            continue
        weight = tensor.T if _is_projection(name, tensor.ndim) else tensor
        weights[name] = np.array(weight, dtype=np.float32, order="C")
        if name + SCALE_SUFFIX in stored:
            weights[name] *= stored[name + SCALE_SUFFIX][:, None]
    return weights
