"""The networks that `nmt_export.networks.recurrent.Recurrent` describes."""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from nmt_export.networks.recurrent import Recurrent
from nmt_train.networks.base import PADDING, Network, State
from nmt_train.networks.dropout import dropout

Carried = tuple[Tensor, ...]  # the hidden state and, in an LSTM, the cell: each [layers, batch, width]


class Memory(NamedTuple):
    keys: Tensor  # [batch, source, width]
    values: Tensor
    padding: Tensor  # [batch, source]


class Stack(nn.Module):
    """Recurrent layers, under an embedding table if they read tokens."""

    def __init__(self, description: Recurrent, side: str, dropout_rate: float) -> None:
        super().__init__()
        shapes, self._ways = description.weight_shapes(), len(description.directions(side))
        layers = description.encoder_layers if side == "encoder" else description.decoder_layers
        table = shapes.get(f"{side}.embedding.weight")
        self.embedding = nn.Embedding(table[0], table[1]) if table else None
        self._dropout_rate = dropout_rate
        self.rnn = (nn.GRU if description.cell == "gru" else nn.LSTM)(
            shapes[f"{side}.rnn.weight_ih_l0"][1],
            description.width // self._ways,
            layers,
            batch_first=True,
            dropout=dropout_rate if layers > 1 else 0.0,
            bidirectional=self._ways == 2,
        )

    def embed(self, ids: Tensor) -> Tensor:
        if self.embedding is None:
            return ids.clamp(min=0)[..., None].float()
        return dropout(self.embedding(ids.clamp(min=0)), self._dropout_rate * self.training)

    def forward(
        self, inputs: Tensor, lengths: Tensor | None = None, start: Carried | None = None
    ) -> tuple[Tensor, Carried]:
        """Map [batch, length, features] to [batch, length, width], and the last real input's state."""
        # In float32 under autocast too: rounding would build up from step to step, and blur a token's id.
        with torch.autocast(inputs.device.type, enabled=False):
            if lengths is None:
                outputs, last = self.rnn(inputs.float(), start[0] if start and len(start) == 1 else start)
            else:
                packed = pack_padded_sequence(inputs.float(), lengths, batch_first=True, enforce_sorted=False)
                packed, last = self.rnn(packed)
                outputs, _ = pad_packed_sequence(packed, batch_first=True, total_length=inputs.shape[1])
        parts = last if isinstance(last, tuple) else (last,)  # each [layers * directions, batch, units]
        return outputs, tuple(
            part.unflatten(0, (-1, self._ways)).transpose(1, 2).flatten(2) for part in parts
        )


class Attention(nn.Module):
    def __init__(self, kind: str, width: int) -> None:
        super().__init__()
        self.keys = nn.Identity() if kind == "dot" else nn.Linear(width, width, bias=False)
        self._additive = kind == "linear"
        if self._additive:
            self.query, self.score = nn.Linear(width, width, bias=False), nn.Linear(width, 1, bias=False)

    def forward(self, queries: Tensor, memory: Memory) -> Tensor:
        """The weights [batch, target, source] of queries [batch, target, width]."""
        if self._additive:
            scores = self.score((self.query(queries)[:, :, None] + memory.keys[:, None]).tanh())[..., 0]
        else:
            scores = queries @ memory.keys.mT
        weights: Tensor = scores.masked_fill(memory.padding[:, None], -torch.inf).softmax(2)
        return weights


class _RecurrentNetwork(Network[State]):
    def __init__(self, description: Recurrent, dropout_rate: float) -> None:
        super().__init__()
        self.description, self._dropout_rate = description, dropout_rate
        self.encoder = Stack(description, "encoder", dropout_rate)
        if description.decoder_layers:
            self.decoder = Stack(description, "decoder", dropout_rate)
        self.readout = nn.Linear(description.weight_shapes()["readout.weight"][1], description.readout_width)
        self.output = nn.Linear(description.readout_width, description.target_vocabulary_size)

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        return self.output.weight, self.output.bias

    def fused_parts(self, name: str) -> int:
        return self.description.gates if ".rnn." in name else 1

    def _encode(self, source: Tensor) -> tuple[Tensor, Carried]:
        encoded: tuple[Tensor, Carried] = self.encoder(
            self.encoder.embed(source), (source != PADDING).sum(1).cpu()
        )
        return encoded

    def _read_out(self, features: Tensor) -> Tensor:
        return torch.relu(self.readout(dropout(features, self._dropout_rate * self.training)))


class EncoderDecoder(_RecurrentNetwork[tuple[Carried, Memory]]):
    def __init__(self, description: Recurrent, dropout_rate: float) -> None:
        super().__init__(description, dropout_rate)
        kind = description.attention
        self.attention = None if kind == "none" else Attention(kind, description.width)

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._decode(previous, *self.begin(source))[0]

    def begin(self, source: Tensor) -> tuple[Carried, Memory]:
        values, last = self._encode(source)
        layers = list(map(self.description.starting_layer, range(self.description.decoder_layers)))
        keys = self.attention.keys(values) if self.attention else values
        return tuple(part[layers] for part in last), Memory(keys, values, source == PADDING)

    def step(self, tokens: Tensor, state: tuple[Carried, Memory]) -> tuple[Tensor, tuple[Carried, Memory]]:
        hidden, carried = self._decode(tokens[:, None], *state)
        return hidden[:, 0], (carried, state[1])

    def _decode(self, ids: Tensor, carried: Carried, memory: Memory) -> tuple[Tensor, Carried]:
        features, carried = self.decoder(self.decoder.embed(ids), start=carried)
        if self.attention:
            features = torch.cat([features, self.attention(features, memory) @ memory.values], dim=2)
        return self._read_out(features), carried


class PositionWise(_RecurrentNetwork[Tensor]):
    """Its state is the outputs [batch, positions, width] that are still to come."""

    def forward(self, source: Tensor, previous: Tensor) -> Tensor:
        return self._read_out(self.begin(source)[:, : previous.shape[1]])

    def begin(self, source: Tensor) -> Tensor:
        positions = self.description.positions
        if self.description.decoder_layers:
            summary = self._encode(source)[1][0][-1]  # [batch, width]
            outputs, _ = self.decoder(summary[:, None].expand(-1, positions, -1))
        else:
            padded = nn.functional.pad(source, (0, positions - source.shape[1]), value=PADDING)
            outputs, _ = self.encoder(self.encoder.embed(padded))
        return cast(Tensor, outputs)

    def step(self, tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        return self._read_out(state[:, 0]), state[:, 1:]
