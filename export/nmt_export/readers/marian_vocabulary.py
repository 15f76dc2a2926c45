"""A Marian checkpoint's two vocabularies, and the directions that they serve."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from sentencepiece import SentencePieceProcessor

from nmt_export.readers.config_files import UnstatedLanguagesError, read_json, read_sentencepiece
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.languages import read_data
from nmt_runtime.languages.tags import parse_language, parse_tag
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import Direction, TokenId

_TARGET_TOKEN = re.compile(r">>\w+<<")
_MOST_MISSING = 0.1  # of a SentencePiece model's pieces; a healthy vocab.json lacks under one in a thousand


class _Config(Struct):
    source_lang: str | None = None
    target_lang: str | None = None
    separate_vocabs: bool = False


@dataclass(frozen=True, slots=True)
class MarianTokenizer:
    source: Vocabulary
    target: Vocabulary
    target_tokens: dict[str, int]  # such as ">>por<<"
    source_language: str | None  # None for a group of languages
    target_language: str | None

    def directions(self, pairs: Sequence[Pair], start_id: int) -> tuple[Direction, ...]:
        return tuple(
            Direction(
                source=pair.source,
                target=pair.target,
                start_id=start_id,
                prefix_ids=self._prefix(pair),
                varieties=self._varieties(pair.target),
            )
            for pair in pairs or self._stated_pairs()
        )

    def _stated_pairs(self) -> list[Pair]:
        targets = [self.target_language] if self.target_language else sorted(self._tokens_by_language())
        if not self.source_language or not targets:
            raise UnstatedLanguagesError
        return [Pair(self.source_language, target) for target in targets if target != self.source_language]

    def _tokens_by_language(self) -> dict[str, str]:
        """Where a language has several tokens: the plain one, or else the commonest, whose id is lowest."""
        tokens: dict[str, str] = {}
        for token in sorted(
            self.target_tokens,
            key=lambda each: (
                "_" in each or each[2:-2] in read_data("", "aliases"),
                self.target_tokens[each],
            ),
        ):
            if language := _language(token[2:-2]):
                tokens.setdefault(language, token)
        return tokens

    def _varieties(self, target: str) -> dict[str, tuple[int, ...]]:
        """Such as "pt-BR", for the token ">>pob<<" or ">>pt_BR<<"."""
        own = (token for token in self.target_tokens if _language(token[2:-2]) == target)
        tags = {parse_tag(token[2:-2]): (self.target_tokens[token],) for token in own}
        return {tag: ids for tag, ids in tags.items() if tag != target}

    def _prefix(self, pair: Pair) -> tuple[int, ...]:
        token = self._tokens_by_language().get(pair.target) if pair.prefix is None else pair.prefix
        if token in self.target_tokens:
            return (self.target_tokens[token],)
        if token == "" or (token is None and (not self.target_tokens or pair.target == self.target_language)):
            return ()
        raise ModelError(
            f"this checkpoint has no target token {token or f'for {pair.target}'}; "
            f"those that --prefix can name are: {' '.join(self.target_tokens) or 'none'}"
        )


def read_tokenizer(folder: Path, source_size: int, target_size: int, end_id: int) -> MarianTokenizer:
    config = read_json(folder / "tokenizer_config.json", _Config, optional=True)
    source_model, target_model = (read_sentencepiece(folder / name) for name in ("source.spm", "target.spm"))
    source_ids = target_ids = read_json(folder / "vocab.json", dict[str, TokenId])
    if config.separate_vocabs:
        target_ids = read_json(folder / "target_vocab.json", dict[str, TokenId])
    if not config.separate_vocabs and _holds_one_side_only(source_ids, source_model, target_model):
        source = Vocabulary.from_sentencepiece(source_model, source_size)
        target = Vocabulary.from_sentencepiece(target_model, target_size)
        source_ids = source.ids
    else:
        source = _vocabulary(source_model, source_ids, source_size, source_ids.get("</s>", end_id))
        target = _vocabulary(target_model, target_ids, target_size, end_id)
    tokens = {piece: number for piece, number in source_ids.items() if _TARGET_TOKEN.fullmatch(piece)}
    return MarianTokenizer(source, target, tokens, _single(config.source_lang), _single(config.target_lang))


def _holds_one_side_only(ids: dict[str, int], *models: bytes) -> bool:
    """Whether a model trained with two vocabularies was shipped with one of them as its joint vocab.json.

    Its network knows each side by that side's own SentencePiece ids. opus-mt-tc-big-en-ko is one such.
    """
    processors = [SentencePieceProcessor(model_proto=model) for model in models]
    sides = [processor.id_to_piece(list(range(len(processor)))) for processor in processors]
    missing = [sum(piece not in ids for piece in pieces) / len(pieces) for pieces in sides]
    # A joint vocabulary that was merely trimmed is still far larger than either side.
    return min(missing) <= _MOST_MISSING < max(missing) and len(ids) <= 1.01 * max(map(len, sides)) + 1


def _vocabulary(sentencepiece: bytes, ids: dict[str, int], size: int, end_id: int) -> Vocabulary:
    if "<unk>" not in ids or max(end_id, *ids.values()) >= size:
        raise ModelError(f"vocab.json does not fit a network of {size} pieces: it belongs to another model")
    pieces = [""] * size
    for piece, number in ids.items():
        if piece not in ("<s>", "</s>", "<pad>") and not _TARGET_TOKEN.fullmatch(piece):
            pieces[number] = piece
    return Vocabulary(sentencepiece, pieces, end_id=end_id, unknown_id=ids["<unk>"])


def _language(tag: str) -> str | None:
    try:
        return parse_language(tag)
    except InputError:
        return None


def _single(tag: str | None) -> str | None:
    """The language that a tag names. One with no two-letter code may be a group, as "roa" and "zlw" are."""
    language = _language(tag) if tag and re.fullmatch(r"[a-z]{2,3}(_[A-Z]\w+)?", tag) else None
    return language if language and len(language) == 2 else None
