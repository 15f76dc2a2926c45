"""How weights are stored: which matrices become int8, and which way round they lie."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmt_export.networks.description import Weights
from nmt_export.networks.weight_files import Tensors
from nmt_runtime.options import Precision

SCALE_SUFFIX = ".scale"
INPUT_STEP_SUFFIX = ".input_step"
# x86 without VNNI adds the products of each two inputs in 16 bits, and an activation may be 255.
SAFE_PAIR = 128


def is_table(name: str) -> bool:
    """Whether a matrix has a row for each token. Tables are stored as they are, for quick look-up."""
    return name.endswith("embedding.weight") or name == "output.weight"


def _is_projection(name: str, dimensions: int) -> bool:
    """Projections are stored transposed, [input, output], as MatMul takes them."""
    return dimensions == 2 and not is_table(name) and not name.endswith("positions.weight")


def is_quantized(name: str, dimensions: int) -> bool:
    return _is_projection(name, dimensions) or is_table(name)


def _widest_pairs(matrix: NDArray[Any]) -> NDArray[Any]:
    """[output, input] -> for each output, the most that weights 0 and 1, or 2 and 3 and so on, add up to."""
    sums = matrix[:, :-1:2].astype(np.float32) + matrix[:, 1::2]
    widest: NDArray[Any] = np.abs(sums).max(axis=1, initial=0)
    return widest


def _safe_scales(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """A little coarser than the largest weights need, so that every processor can use its fastest kernel."""
    peaks = np.maximum(np.abs(matrix).max(axis=1), _widest_pairs(matrix))  # [output]
    return np.where(peaks > 0, peaks / (SAFE_PAIR - 1), 1).astype(np.float32)  # rounding may add the 1


def _int8_scales(matrix: NDArray[np.float32], known: NDArray[np.float32] | None) -> NDArray[np.float32]:
    """A row that came as int8 keeps its values, unless it is one of the few that could saturate."""
    if known is None:
        return _safe_scales(matrix)
    values = np.rint(matrix / known[:, None])
    fits = (_widest_pairs(values) <= SAFE_PAIR) & (np.abs(values).max(axis=1) <= 127)
    return np.where(fits, known, _safe_scales(matrix))


def to_stored(weights: Weights, precision: Precision, known_scales: Weights) -> Tensors:
    stored: Tensors = {}
    for name, weight in weights.items():
        stored[name] = weight.astype(np.float32, copy=False)
        if precision == "int8" and is_quantized(name, weight.ndim):
            scales = _int8_scales(stored[name], known_scales.get(name))
            stored[name] = np.rint(stored[name] / scales[:, None]).astype(np.int8)
            stored[name + SCALE_SUFFIX] = scales
        if _is_projection(name, weight.ndim):
            stored[name] = stored[name].T
    return stored


def from_stored(stored: Tensors) -> Weights:
    weights: Weights = {}
    for name, tensor in stored.items():
        if name.endswith((SCALE_SUFFIX, INPUT_STEP_SUFFIX)):
            continue
        weight = tensor.T if _is_projection(name, tensor.ndim) else tensor
        weights[name] = np.array(weight, dtype=np.float32, order="C")
        if name + SCALE_SUFFIX in stored:
            weights[name] *= stored[name + SCALE_SUFFIX][:, None]
    return weights
