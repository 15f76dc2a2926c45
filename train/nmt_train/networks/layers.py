"""The blocks of a Transformer layer."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nmt_export.networks.description import Stack
from nmt_train.networks.dropout import dropout

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": nn.functional.relu,
    "swish": nn.functional.silu,
    "gelu": nn.functional.gelu,
    "gelu_tanh": partial(nn.functional.gelu, approximate="tanh"),
}


class KeysValues(NamedTuple):
    keys: Tensor  # [batch, heads, length, head size]
    values: Tensor


Past = (
    KeysValues | Tensor
)  # what a decoder layer keeps of earlier steps: an SSRU's is its cell [batch, width]


class Memory(NamedTuple):
    """The source, as one decoder layer attends to it."""

    entries: KeysValues
    mask: Tensor  # [batch, 1, 1, source], added to the scores


def make_norm(stack: Stack, width: int) -> nn.Module:
    return (nn.LayerNorm if stack.norm == "layer" else nn.RMSNorm)(width, eps=stack.norm_epsilon)


class Attention(nn.Module):
    def __init__(self, stack: Stack, width: int) -> None:
        super().__init__()
        self.heads, self.head_size = stack.heads, stack.head_size
        self.inner = stack.heads * stack.head_size
        self.scale = stack.head_size**-0.5 if stack.scale_scores else 1.0
        self.out = nn.Linear(self.inner, width, stack.biases)

    def split(self, projected: Tensor) -> tuple[Tensor, ...]:
        """[batch, length, parts * inner] to `parts` tensors [batch, heads, length, head size]."""
        parts = projected.unflatten(2, (-1, self.heads, self.head_size))
        return tuple(part.transpose(1, 2).contiguous() for part in parts.unbind(2))

    def attend(self, queries: Tensor, entries: KeysValues, bias: Tensor) -> Tensor:
        # Written out, since on a CPU the fused kernel's bf16 backward pass is six times slower for sentences.
        scores = torch.add(bias, queries @ entries.keys.transpose(2, 3), alpha=self.scale)
        mixed = scores.softmax(-1).to(queries.dtype) @ entries.values  # [batch, heads, length, head size]
        output: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return output


class SelfAttention(Attention):
    def __init__(self, stack: Stack, width: int) -> None:
        super().__init__(stack, width)
        self.qkv = nn.Linear(width, 3 * self.inner, stack.biases)

    def forward(self, hidden: Tensor, bias: Tensor, past: KeysValues | None) -> tuple[Tensor, KeysValues]:
        queries, keys, values = self.split(self.qkv(hidden))
        if past is not None:
            keys, values = torch.cat([past.keys, keys], 2), torch.cat([past.values, values], 2)
        entries = KeysValues(keys, values)
        return self.attend(queries, entries, bias), entries


class Ssru(nn.Module):
    """The recurrence that `Stack.ssru` describes."""

    def __init__(self, stack: Stack, width: int) -> None:
        super().__init__()
        self.candidate = nn.Linear(width, width, bias=False)
        self.forget = nn.Linear(width, width, stack.biases)

    def forward(self, hidden: Tensor, cell: Tensor | None) -> tuple[Tensor, Tensor]:
        # In float32, since bf16's rounding would build up along the sentence.
        candidates, forgets = self.candidate(hidden).float(), self.forget(hidden).float().sigmoid()
        cell, cells = torch.zeros_like(candidates[:, 0]) if cell is None else cell, []
        for candidate, forget in zip(candidates.unbind(1), forgets.unbind(1), strict=True):
            cells.append(cell := torch.lerp(candidate, cell, forget))  # [batch, width]
        return torch.stack(cells, 1).relu(), cell


class CrossAttention(Attention):
    def __init__(self, stack: Stack, width: int) -> None:
        super().__init__(stack, width)
        self.query = nn.Linear(width, self.inner, stack.biases)
        self.kv = nn.Linear(width, 2 * self.inner, stack.biases)

    def remember(self, encoded: Tensor, mask: Tensor) -> Memory:
        return Memory(KeysValues(*self.split(self.kv(encoded))), mask)

    def forward(self, hidden: Tensor, memory: Memory) -> Tensor:
        (queries,) = self.split(self.query(hidden))
        return self.attend(queries, memory.entries, memory.mask)


class FeedForward(nn.Module):
    def __init__(self, stack: Stack, width: int) -> None:
        super().__init__()
        self.activation = ACTIVATIONS[stack.activation]
        self.up = nn.Linear(width, stack.feed_forward_width, stack.biases)
        self.gate = nn.Linear(width, stack.feed_forward_width, stack.biases) if stack.gated else None
        self.down = nn.Linear(stack.feed_forward_width, width, stack.biases)

    def forward(self, hidden: Tensor) -> Tensor:
        inner = self.up(hidden)
        inner = self.activation(inner) if self.gate is None else self.activation(self.gate(hidden)) * inner
        output: Tensor = self.down(inner)
        return output


class Layer(nn.Module):
    def __init__(self, stack: Stack, width: int, *, cross: bool) -> None:
        super().__init__()
        self.norm_first = stack.norm_first
        self.ssru = Ssru(stack, width) if stack.ssru else None
        if not stack.ssru:
            self.self_attention = SelfAttention(stack, width)
        self.self_norm = make_norm(stack, width)
        if cross:
            self.cross_attention, self.cross_norm = CrossAttention(stack, width), make_norm(stack, width)
        self.feed_forward, self.feed_forward_norm = FeedForward(stack, width), make_norm(stack, width)

    def forward(
        self,
        hidden: Tensor,
        bias: Tensor,
        dropout_rate: float = 0.0,
        memory: Memory | None = None,
        past: Past | None = None,
    ) -> tuple[Tensor, Past]:
        entered = self._enter(hidden, self.self_norm)
        update, entries = self.ssru(entered, past) if self.ssru else self.self_attention(entered, bias, past)
        hidden = self._leave(hidden + dropout(update, dropout_rate), self.self_norm)
        if memory is not None:
            update = self.cross_attention(self._enter(hidden, self.cross_norm), memory)
            hidden = self._leave(hidden + dropout(update, dropout_rate), self.cross_norm)
        update = self.feed_forward(self._enter(hidden, self.feed_forward_norm))
        return self._leave(hidden + dropout(update, dropout_rate), self.feed_forward_norm), entries

    def _enter(self, hidden: Tensor, norm: Callable[[Tensor], Tensor]) -> Tensor:
        return norm(hidden) if self.norm_first else hidden

    def _leave(self, hidden: Tensor, norm: Callable[[Tensor], Tensor]) -> Tensor:
        return hidden if self.norm_first else norm(hidden)
