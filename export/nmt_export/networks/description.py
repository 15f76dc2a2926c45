"""One description of a Transformer encoder-decoder, and the names and shapes of its weights.

Checkpoint readers and the trainer produce it; the graph builder consumes it. Matrices are [output, input].
"""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from nmt_export.networks.recurrent import Recurrent
from nmt_runtime.errors import ModelError

Weights = dict[str, NDArray[np.float32]]
Shape = tuple[int, ...]
Side = Literal["encoder", "decoder"]


class Stack(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    layers: int
    heads: int
    head_size: int
    feed_forward_width: int
    activation: Literal["relu", "swish", "gelu", "gelu_tanh"] = "relu"
    gated: bool = False  # down(activation(gate(x)) * up(x)) in place of down(activation(up(x)))
    norm: Literal["layer", "rms"] = "layer"  # an RMS norm has no bias
    norm_first: bool = False  # before each block and after the stack, or else after each residual sum
    norm_epsilon: float = 1e-5
    biases: bool = True  # on every projection in the layers
    scale_scores: bool = True  # by 1 / sqrt(head_size)
    embedding_scale: float = 1.0
    embedding_norm: bool = False  # after positions are added
    positions: Literal["sinusoidal", "learned", "relative"] = "sinusoidal"
    sinusoid_endpoint: bool = False  # the slowest wave's frequency is 1 / 10000, and not one step short of it
    max_positions: int = 512
    relative_buckets: int = 32
    relative_max_distance: int = 128
    # A decoder's simpler simple recurrent unit, in place of self-attention (Kim et al., 2019):
    # cell = f * cell + (1 - f) * candidate(x), with f = sigmoid(forget(x)). Its output is relu(cell).
    ssru: bool = False


class Transformer(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag="transformer"):
    width: int
    source_vocabulary_size: int
    target_vocabulary_size: int
    encoder: Stack
    decoder: Stack
    shared_embeddings: bool = True  # the decoder reads the encoder's table
    tied_output: bool = True  # the output projection is the decoder's table
    output_bias: bool = False
    output_scale: float = 1.0  # on the decoder's last hidden state
    zero_start: bool = False  # the decoder's first embedding is zero, whatever the start token
    alignment_head: int | None = None  # of the last layer's cross-attention, if it was trained to align words

    def stack(self, side: Side) -> Stack:
        return self.encoder if side == "encoder" else self.decoder

    def embedding_name(self, side: Side) -> str:
        return f"{'encoder' if self.shared_embeddings else side}.embedding.weight"

    @property
    def output_name(self) -> str:
        return self.embedding_name("decoder") if self.tied_output else "output.weight"


Description = Transformer | Recurrent


def weight_shapes(network: Description) -> dict[str, Shape]:
    if isinstance(network, Recurrent):
        return network.weight_shapes()
    shapes: dict[str, Shape] = {
        network.embedding_name("encoder"): (network.source_vocabulary_size, network.width),
        network.embedding_name("decoder"): (network.target_vocabulary_size, network.width),
        network.output_name: (network.target_vocabulary_size, network.width),
    }
    if network.output_bias:
        shapes["output.bias"] = (network.target_vocabulary_size,)
    shapes.update(_stack_shapes("encoder", network.encoder, network.width))
    shapes.update(_stack_shapes("decoder", network.decoder, network.width))
    return shapes


def _stack_shapes(side: Side, stack: Stack, width: int) -> Iterator[tuple[str, Shape]]:
    inner, hidden = stack.heads * stack.head_size, stack.feed_forward_width
    norms = ["self_norm", "feed_forward_norm"]
    recurrence = {"ssru.candidate": (width, width), "ssru.forget": (width, width)}
    attention = {
        "self_attention.qkv": (3 * inner, width),  # query rows, then key rows, then value rows
        "self_attention.out": (width, inner),
    }
    projections = {
        **(recurrence if stack.ssru else attention),
        "feed_forward.up": (hidden, width),
        "feed_forward.down": (width, hidden),
    }
    if stack.gated:
        projections["feed_forward.gate"] = (hidden, width)
    if side == "decoder":
        norms.append("cross_norm")
        projections["cross_attention.query"] = (inner, width)
        projections["cross_attention.kv"] = (2 * inner, width)
        projections["cross_attention.out"] = (width, inner)

    if stack.positions == "learned":
        yield f"{side}.positions.weight", (stack.max_positions, width)
    if stack.positions == "relative":
        yield f"{side}.positions.weight", (stack.relative_buckets, stack.heads)
    layers = [f"{side}.layers.{number}" for number in range(stack.layers)]
    for layer in layers:
        for name, shape in projections.items():
            yield f"{layer}.{name}.weight", shape
            if stack.biases and name != "ssru.candidate":
                yield f"{layer}.{name}.bias", shape[:1]
    norm_names = [f"{layer}.{name}" for layer in layers for name in norms]
    norm_names += [f"{side}.embedding_norm"] * stack.embedding_norm + [
        f"{side}.final_norm"
    ] * stack.norm_first
    for name in norm_names:
        yield f"{name}.weight", (width,)
        if stack.norm == "layer":
            yield f"{name}.bias", (width,)


def validate_weights(network: Description, weights: Weights) -> None:
    """Raise one ModelError that lists every weight that is missing, misshapen or not finite."""
    faults = []
    for name, shape in weight_shapes(network).items():
        if name not in weights:
            faults.append(f"{name} is missing")
        elif weights[name].shape != shape:
            faults.append(f"{name} has shape {weights[name].shape}, not {shape}")
        elif not np.isfinite(weights[name]).all():
            faults.append(f"{name} is not finite")
    if faults:
        raise ModelError(f"the weights do not fit the network: {'; '.join(faults)}")


def sinusoids(count: int, width: int, stack: Stack) -> NDArray[np.float32]:
    """Position vectors [count, width]: sines in the first half, cosines in the second."""
    exponents = np.arange(0, width, 2) / (width - 2 if stack.sinusoid_endpoint else width)
    angles = np.arange(count)[:, None] / 10000**exponents  # [count, width / 2]
    return np.concatenate([np.sin(angles), np.cos(angles[:, : width // 2])], axis=1).astype(np.float32)


def relative_buckets(offsets: NDArray[np.int64], stack: Stack, *, causal: bool) -> NDArray[np.int64]:
    """The bucket of each key position minus query position: exact when near, logarithmic when far."""
    count = stack.relative_buckets if causal else stack.relative_buckets // 2
    distances = np.maximum(-offsets, 0) if causal else np.abs(offsets)
    near = count // 2
    # In float32, as these models were trained: several distances lie exactly on a bucket's edge.
    growth = np.log(np.maximum(distances, near).astype(np.float32) / np.float32(near))
    spread = growth / np.float32(math.log(stack.relative_max_distance / near)) * np.float32(count - near)
    buckets = np.where(distances < near, distances, np.minimum(near + spread.astype(np.int64), count - 1))
    return buckets if causal else buckets + count * (offsets > 0)
