"""The Transformer that `nmt_export.networks.description.Transformer` describes."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from nmt_export.networks.description import Side, Transformer, relative_buckets, sinusoids
from nmt_train.networks.base import PADDING, Network
from nmt_train.networks.dropout import dropout
from nmt_train.networks.frozen_cache import FrozenCache
from nmt_train.networks.layers import Layer, Memory, Past, make_norm

MASKED = -1e9


class DecoderState(NamedTuple):
    memories: list[Memory]  # one for each layer
    pasts: list[Past | None]
    position: int


def _padding_mask(source: Tensor) -> Tensor:
    return (source == PADDING)[:, None, None, :] * MASKED  # [batch, 1, 1, source]


class LayerStack(nn.Module):
    """The encoder or the decoder."""

    def __init__(self, description: Transformer, side: Side) -> None:
        super().__init__()
        self.stack = stack = description.stack(side)
        self.width = width = description.width
        self.causal = side == "decoder"
        self.zero_start = self.causal and description.zero_start
        if description.embedding_name(side).startswith(side):
            size = description.target_vocabulary_size if self.causal else description.source_vocabulary_size
            self.embedding = nn.Embedding(size, width)
        if stack.positions == "learned":
            self.positions = nn.Embedding(stack.max_positions, width)
        if stack.positions == "relative":
            self.positions = nn.Embedding(stack.relative_buckets, stack.heads)
        self.embedding_norm: Callable[[Tensor], Tensor] = (
            make_norm(stack, width) if stack.embedding_norm else nn.Identity()
        )
        self.layers = nn.ModuleList(Layer(stack, width, cross=self.causal) for _ in range(stack.layers))
        self.final_norm: Callable[[Tensor], Tensor] = (
            make_norm(stack, width) if stack.norm_first else nn.Identity()
        )

    def embed(self, ids: Tensor, table: Tensor, start: int = 0) -> Tensor:
        hidden = nn.functional.embedding(ids.clamp(min=0), table) * self.stack.embedding_scale
        stop = start + ids.shape[1]
        if self.zero_start:
            hidden = hidden * (torch.arange(start, stop, device=ids.device) > 0)[:, None]
        if self.stack.positions == "learned":
            hidden = hidden + self.positions.weight[start:stop]
        if self.stack.positions == "sinusoidal":
            hidden = hidden + torch.from_numpy(sinusoids(stop, self.width, self.stack)[start:]).to(ids.device)
        return self.embedding_norm(hidden)

    def position_bias(self, ids: Tensor, start: int = 0) -> Tensor:
        """What positions add to the self-attention scores: [heads or 1, queries, keys]."""
        keys = np.arange(start + ids.shape[1])
        offsets = keys[None, :] - keys[start:, None]  # [queries, keys]
        bias = torch.from_numpy((offsets > 0) & self.causal).to(ids.device)[None] * MASKED
        if self.stack.positions == "relative":
            buckets = torch.from_numpy(relative_buckets(offsets, self.stack, causal=self.causal))
            bias = bias + self.positions(buckets.to(ids.device)).permute(2, 0, 1)
        return bias


class TransformerNetwork(Network[DecoderState]):
    def __init__(
        self, description: Transformer, *, dropout_rate: float = 0.0, cache_megabytes: int = 0
    ) -> None:
        super().__init__()
        self.description = description
        self.dropout_rate = dropout_rate
        self.cache = FrozenCache(cache_megabytes) if cache_megabytes else None
        self.encoder = LayerStack(description, "encoder")
        self.decoder = LayerStack(description, "decoder")
        self.output = nn.ParameterDict()
        if not description.tied_output:
            self.output["weight"] = torch.empty(description.target_vocabulary_size, description.width)
        if description.output_bias:
            self.output["bias"] = torch.empty(description.target_vocabulary_size)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._decode(previous, self.begin(source))[0]

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        return self.get_parameter(self.description.output_name), self.output.get("bias")

    def begin(self, source: Tensor) -> DecoderState:
        encoded, mask = self._encode(source), _padding_mask(source)
        memories = [cast(Layer, each).cross_attention.remember(encoded, mask) for each in self.decoder.layers]
        return DecoderState(memories, [None] * len(memories), 0)

    def step(self, tokens: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
        hidden, state = self._decode(tokens[:, None], state)
        return hidden[:, 0], state

    def fused_parts(self, name: str) -> int:
        return {"qkv": 3, "kv": 2}.get(name.split(".")[-2], 1)

    @property
    def _rate(self) -> float:
        return self.dropout_rate if self.training else 0.0

    def _frozen_depth(self) -> int:
        """How many encoder layers lie below every weight that is being trained."""
        depth = len(self.encoder.layers)
        for name, weight in self.encoder.named_parameters():
            if weight.requires_grad and not name.startswith("final_norm"):
                depth = min(depth, int(name.split(".")[1]) if name.startswith("layers") else 0)
        return depth

    def _encode(self, source: Tensor) -> Tensor:
        encoder, depth = self.encoder, self._frozen_depth()
        position_bias = encoder.position_bias(source)

        def frozen_bottom(ids: Tensor) -> Tensor:
            hidden, bias = encoder.embed(ids, encoder.embedding.weight), position_bias + _padding_mask(ids)
            for layer in encoder.layers[:depth]:
                hidden, _ = layer(hidden, bias)
            return hidden

        hidden = self.cache.lookup(source, frozen_bottom) if self.cache and depth else frozen_bottom(source)
        hidden, bias = dropout(hidden, self._rate), position_bias + _padding_mask(source)
        for layer in encoder.layers[depth:]:
            hidden, _ = layer(hidden, bias, self._rate)
        return encoder.final_norm(hidden)

    def _decode(self, ids: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
        decoder, table = self.decoder, self.get_parameter(self.description.embedding_name("decoder"))
        hidden = dropout(decoder.embed(ids, table, state.position), self._rate)
        bias = decoder.position_bias(ids, state.position)
        pasts = []
        for layer, memory, past in zip(decoder.layers, state.memories, state.pasts, strict=True):
            hidden, entries = layer(hidden, bias, self._rate, memory, past)
            pasts.append(entries)
        hidden = decoder.final_norm(hidden) * self.description.output_scale
        return hidden, DecoderState(state.memories, pasts, state.position + ids.shape[1])
