"""One description of the classic recurrent networks, and the names and shapes of their weights.

A stack's weights have the names and the gate order of PyTorch's GRU and LSTM.
"""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

Cell = Literal["gru", "lstm"]
Attention = Literal["none", "dot", "linear", "bilinear"]


class Recurrent(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag="recurrent"):
    """An encoder, a decoder that starts from its last state, and a ReLU layer before the softmax.

    A position-wise network never reads its own output. Its decoder reads the encoder's last state at every
    position or, with no decoder, the encoder runs on over padding and each of its outputs gives a token.
    """

    source_vocabulary_size: int
    target_vocabulary_size: int
    cell: Cell
    width: int  # of a layer, whose two directions have half each
    embedding_width: int  # 0 feeds a source token's id as a number
    encoder_layers: int
    decoder_layers: int
    bidirectional: bool  # the encoder, and a position-wise decoder
    attention: Attention
    readout_width: int
    positions: int = 0  # how many a position-wise network emits; 0 in any other

    @property
    def gates(self) -> int:
        return 3 if self.cell == "gru" else 4

    @property
    def state_parts(self) -> tuple[str, ...]:
        return ("hidden",) if self.cell == "gru" else ("hidden", "cell")

    def directions(self, side: str) -> tuple[str, ...]:
        """What ends the name of each direction's weights."""
        return ("", "_reverse") if self.bidirectional and (side == "encoder" or self.positions) else ("",)

    def starting_layer(self, decoder_layer: int) -> int:
        """The encoder layer from whose last state a decoder layer starts."""
        return min(decoder_layer, self.encoder_layers - 1)

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        width, embedding, size = self.width, self.embedding_width, self.target_vocabulary_size
        shapes = dict(self._stack("encoder", self.encoder_layers, embedding or 1))
        shapes.update(self._stack("decoder", self.decoder_layers, width if self.positions else embedding))
        if embedding:
            shapes["encoder.embedding.weight"] = (self.source_vocabulary_size, embedding)
        if not self.positions:
            shapes["decoder.embedding.weight"] = (size, embedding)
        if self.attention in ("linear", "bilinear"):
            shapes["attention.keys.weight"] = (width, width)
        if self.attention == "linear":
            shapes |= {"attention.query.weight": (width, width), "attention.score.weight": (1, width)}
        return shapes | {
            "readout.weight": (self.readout_width, width if self.attention == "none" else 2 * width),
            "readout.bias": (self.readout_width,),
            "output.weight": (size, self.readout_width),
            "output.bias": (size,),
        }

    def _stack(self, side: str, layers: int, input_width: int) -> Iterator[tuple[str, tuple[int, ...]]]:
        units = self.width // len(self.directions(side))
        for layer in range(layers):
            for direction in self.directions(side):
                for source, columns in (("ih", self.width if layer else input_width), ("hh", units)):
                    yield f"{side}.rnn.weight_{source}_l{layer}{direction}", (self.gates * units, columns)
                    yield f"{side}.rnn.bias_{source}_l{layer}{direction}", (self.gates * units,)
