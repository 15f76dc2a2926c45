"""A T5 checkpoint's vocabulary: its SentencePiece model, or the tokenizer.json that was made from one."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from nmt_export.readers.config_files import read_json, read_sentencepiece
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import ModelError

SENTENCEPIECE = "spiece.model"
TOKENIZER = "tokenizer.json"  # all that transformers 5 saves


class _AddedToken(Struct):
    content: str
    special: bool = False


class _Additions(Struct):
    added_tokens: list[_AddedToken] = []


class _Normalizer(Struct):
    precompiled_charsmap: bytes | None = None
    normalizers: list["_Normalizer"] = []


class _Unigram(Struct):
    type: Literal["Unigram"]
    vocab: list[tuple[str, float]]
    byte_fallback: Literal[False] = False


class _Tokenizer(Struct):
    model: _Unigram
    normalizer: _Normalizer | None = None


def read_vocabulary(folder: Path, size: int) -> Vocabulary:
    added = read_json(folder / TOKENIZER, _Additions, optional=True).added_tokens
    # SentencePiece would never produce these, and the output would lose them without a trace.
    if words := [token.content for token in added if not token.special]:
        raise ModelError(f"the tokenizer has added tokens, such as {words[0]!r}, which are not supported")
    if (folder / SENTENCEPIECE).exists() or not (folder / TOKENIZER).exists():
        return Vocabulary.from_sentencepiece(read_sentencepiece(folder / SENTENCEPIECE), size)
    model = _as_sentencepiece(read_json(folder / TOKENIZER, _Tokenizer), {token.content for token in added})
    try:
        return Vocabulary.from_sentencepiece(model, size)
    except RuntimeError as error:
        raise ModelError(f"{folder / TOKENIZER} is not a T5 tokenizer") from error


def _as_sentencepiece(tokenizer: _Tokenizer, special: set[str]) -> bytes:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    model, kinds = ModelProto(), ModelProto.SentencePiece
    for piece, score in tokenizer.model.vocab:
        kind = kinds.UNKNOWN if piece == "<unk>" else kinds.CONTROL if piece in special else kinds.NORMAL
        model.pieces.add(piece=piece, score=score, type=kind)
    first = tokenizer.normalizer or _Normalizer()
    for step in (first, *first.normalizers):
        if step.precompiled_charsmap:
            model.normalizer_spec.precompiled_charsmap = step.precompiled_charsmap
    return bytes(model.SerializeToString())
