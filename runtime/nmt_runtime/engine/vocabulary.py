"""Text to token ids and back, for one side of a model."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import msgspec
from sentencepiece import SentencePieceProcessor

from nmt_runtime.models.cleanup import Cleanup
from nmt_runtime.models.manifest import VocabularyFiles

WORD_START = "▁"
UNKNOWN_MARK = "⁇"  # how an unknown piece reads in decoded text
_FIELDS = ("sentencepiece", "pieces", "end_id", "unknown_id", "cleanup")


class Vocabulary:
    """SentencePiece cuts the text, and `pieces` numbers it, since a network's ids may differ from its."""

    def __init__(
        self,
        sentencepiece: bytes,
        pieces: Sequence[str],
        *,
        end_id: int,
        unknown_id: int,
        cleanup: Cleanup | None = None,
    ) -> None:
        self.sentencepiece = sentencepiece  # the serialised model
        self.pieces = tuple(pieces)  # an id that stands for no text has the empty piece
        self.end_id = end_id
        self.unknown_id = unknown_id
        self.cleanup = cleanup

    @classmethod
    def from_sentencepiece(cls, sentencepiece: bytes, size: int = 0) -> Self:
        """Use SentencePiece's own ids, followed by spare ones up to `size`."""
        processor = SentencePieceProcessor(model_proto=sentencepiece)
        pieces = ["" if processor.is_control(i) else processor.id_to_piece(i) for i in range(len(processor))]
        pieces += [""] * (size - len(pieces))
        return cls(sentencepiece, pieces, end_id=processor.eos_id(), unknown_id=processor.unk_id())

    @classmethod
    def read(cls, folder: Path, files: VocabularyFiles) -> Self:
        return cls(
            (folder / files.sentencepiece).read_bytes(),
            msgspec.json.decode((folder / files.pieces).read_bytes(), type=list[str]),
            end_id=files.end_id,
            unknown_id=files.unknown_id,
            cleanup=files.cleanup,
        )

    def changed(self, **fields: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in _FIELDS} | fields)

    def __eq__(self, other: object) -> bool:
        fields = attrgetter(*_FIELDS)
        return isinstance(other, Vocabulary) and fields(self) == fields(other)

    def __hash__(self) -> int:
        return hash(self.sentencepiece)

    def __len__(self) -> int:
        return len(self.pieces)

    @cached_property
    def processor(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.sentencepiece)

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each piece that text can produce. A typed `</s>` is text, never the end token."""
        return {piece: i for i, piece in enumerate(self.pieces) if piece and i != self.end_id}

    @cached_property
    def _renumber(self) -> Callable[[int], int]:
        ids, piece_of, unknown_id = self.ids, self.processor.id_to_piece, self.unknown_id
        return cache(lambda number: ids.get(piece_of(number), unknown_id))

    def encode(self, text: str) -> list[int]:
        """The ids of `text`, without a prefix or end token."""
        numbers = self.processor.encode(text := self._cleaned(text))
        if self.processor.unk_id() not in numbers:
            return list(map(self._renumber, numbers))
        pieces = self.processor.encode(text, out_type=str)  # the network may have been given what it lacks
        return [self.ids.get(piece, self.unknown_id) for piece in pieces]

    def count(self, text: str) -> int:
        """How many ids `encode` gives, in half the time."""
        return len(self.processor.encode(self._cleaned(text)))

    def decode(self, ids: Iterable[int]) -> str:
        ids = [i for i in ids if i != self.end_id]
        text = "".join([self.pieces[i] for i in ids])
        if "<0x" in text or self.unknown_id in ids:
            text = b"".join(map(self._spelling, ids)).decode(errors="replace")
        return text.replace("\ufffd", UNKNOWN_MARK).replace(WORD_START, " ").strip()

    def byte_of(self, number: int) -> int | None:
        """The byte that an id stands for, in a vocabulary that spells rare characters in UTF-8."""
        piece = self.pieces[number]
        is_byte = piece.startswith("<0x") and self.processor.is_byte(self.processor.piece_to_id(piece))
        return int(piece[3:5], 16) if is_byte else None

    def _cleaned(self, text: str) -> str:
        return self.cleanup.apply(text) if self.cleanup else text

    def _spelling(self, number: int) -> bytes:
        if (byte := self.byte_of(number)) is None:
            return (UNKNOWN_MARK if number == self.unknown_id else self.pieces[number]).encode()
        # A control character, such as a line break, would pass for part of the document's layout.
        return bytes([max(byte, ord(" "))])
