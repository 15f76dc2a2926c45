"""SentencePiece vocabularies: trained from a corpus, or cut down from or added to a pretrained one."""

import io
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sentencepiece import SentencePieceTrainer, sentencepiece_model_pb2

from nmt_runtime.engine.vocabulary import WORD_START, Vocabulary
from nmt_runtime.errors import InputError

_MODEL_PROTO = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]  # made as the module loads
_NORMAL = _MODEL_PROTO.SentencePiece.NORMAL
CONTROL_PIECES = 2  # unknown and end


def train_vocabulary(sample: Sequence[str], characters: Collection[str], kind: str, size: int) -> Vocabulary:
    """Up to `size` pieces learnt from `sample`, and more if that is what it takes to spell `characters`."""
    model = io.BytesIO()
    letters = {WORD_START, *characters, *unicodedata.normalize("NFKC", " ".join(characters))}
    try:
        SentencePieceTrainer.train(
            sentence_iterator=iter(sample),
            model_writer=model,
            model_type=kind,
            vocab_size=size if kind == "word" else max(size, len(letters) + CONTROL_PIECES),
            hard_vocab_limit=False,
            character_coverage=1.0,
            max_sentence_length=1 << 16,
            bos_id=-1,
            eos_id=1,
            num_threads=1,  # the pieces depend on the number of threads
            minloglevel=2,
        )
    except RuntimeError as error:
        raise InputError(f"cannot train a vocabulary: {str(error).rpartition('] ')[2] or error}") from error
    vocabulary = Vocabulary.from_sentencepiece(model.getvalue())
    return vocabulary if kind == "word" else extend(vocabulary, unknown_characters(vocabulary, characters))


def unknown_characters(vocabulary: Vocabulary, characters: Iterable[str]) -> list[str]:
    normalized = {letter for each in characters for letter in vocabulary.processor.normalize(each)}
    return sorted(letter for letter in normalized if vocabulary.unknown_id in vocabulary.encode(letter))


def extend(vocabulary: Vocabulary, pieces: Sequence[str]) -> Vocabulary:
    """Give `pieces` the next ids. No text produces an empty piece, so it can stand for a language."""
    model = _parse(vocabulary)
    known, lowest = {entry.piece for entry in model.pieces}, min(entry.score for entry in model.pieces)
    for piece in pieces:
        if piece and piece not in known:
            model.pieces.add(piece=piece, score=lowest)
    return vocabulary.changed(sentencepiece=model.SerializeToString(), pieces=[*vocabulary.pieces, *pieces])


def restrict(vocabulary: Vocabulary, ids: Sequence[int]) -> Vocabulary:
    """Keep only `ids`, numbered afresh in that order. Text is then cut into the pieces that are left."""
    model, pieces = _parse(vocabulary), [vocabulary.pieces[i] for i in ids]
    wanted = set(pieces)
    entries = [entry for entry in model.pieces if entry.type != _NORMAL or entry.piece in wanted]
    smaller = _parse(vocabulary)
    del smaller.pieces[:]
    smaller.pieces.extend(entries)
    return vocabulary.changed(
        sentencepiece=smaller.SerializeToString(),
        pieces=pieces,
        end_id=ids.index(vocabulary.end_id),
        unknown_id=ids.index(vocabulary.unknown_id),
    )


def count_pieces(vocabulary: Vocabulary, sentences: Iterable[str]) -> Counter[int]:
    return Counter(i for sentence in sentences for i in vocabulary.encode(sentence))


def spelling_ids(vocabulary: Vocabulary, characters: Iterable[str]) -> set[int]:
    """The ids without which some text made of `characters` could not be written and ended."""
    letters = {letter for each in characters for letter in vocabulary.processor.normalize(each)} | {
        WORD_START
    }
    spelt = {vocabulary.ids[letter] for letter in letters if letter in vocabulary.ids}
    spelt.update(i for i in range(len(vocabulary)) if vocabulary.byte_of(i) is not None)
    return spelt | {vocabulary.end_id, vocabulary.unknown_id}


def _parse(vocabulary: Vocabulary) -> Any:
    return _MODEL_PROTO.FromString(vocabulary.sentencepiece)
