"""Marian's tokenizer, its languages and its target tokens."""

import json
import shutil

import pytest
from sentencepiece import SentencePieceProcessor
from transformers import MarianTokenizer

from nmt_export.readers.config_files import UnstatedLanguagesError
from nmt_export.readers.marian_vocabulary import read_tokenizer
from nmt_export.readers.registry import read_checkpoint
from nmt_runtime.errors import ModelError
from nmt_runtime.models.catalogue import Pair
from support.parity import assert_same_log_probs, exported, randomise
from support.toy_marian import HELD_OUT, change_json, pieces_of, tiny_marian, write_json, write_tokenizer

REAL = {
    "en-hi": (61950, 0, "Hello, world!", [12110, 2, 319, 61]),
    "tc-big-fr-en": (53017, 43311, "Bonjour le monde !", [7869, 29025, 32333, 115]),
}


@pytest.fixture(scope="module", params=REAL)
def real(request, shared):
    folder, (size, end_id, *example) = shared / f"data/opus-mt/opus-mt-{request.param}", REAL[request.param]
    return read_tokenizer(folder, size, size, end_id), MarianTokenizer.from_pretrained(folder), example


def test_ids_come_from_vocab_json_and_not_from_sentencepiece(real):
    ours, theirs, (text, ids) = real
    assert ours.source.encode(text) == ids != ours.source.processor.encode(text)
    assert (ours.source.end_id, ours.source.unknown_id) == (theirs.eos_token_id, theirs.unk_token_id)


@pytest.mark.parametrize(
    "text",
    [
        "Don’t say “no” — l’eau… « oui » 。",  # punctuation is not normalised
        "a bell\x07 and a\u200bgap",
        "It costs 1,118.80 € in Zürich",
        "ﬁne Ｗｉｄｅ नमस्ते 한국",
        "a >> b",
    ],
)
def test_encoding_matches_transformers(real, text):
    ours, theirs, _ = real
    assert [*ours.source.encode(text), ours.source.end_id] == theirs(text).input_ids


def test_emoji_are_unknown_and_newlines_are_spaces(real):
    source = real[0].source
    assert source.encode("yes🦜")[-1] == source.unknown_id
    assert source.encode("one\ntwo") == source.encode("one two")


def test_typed_control_tokens_are_text(real):
    ours, theirs, _ = real
    controls = {theirs.eos_token_id, theirs.pad_token_id}
    assert controls <= set(theirs("a </s> b <pad>", add_special_tokens=False).input_ids)
    assert not controls & set(ours.source.encode("a </s> b <pad>"))


def test_decoding_joins_pieces_from_either_side(real):
    ours, theirs, (text, ids) = real
    assert ours.target.decode([*ids, ours.target.end_id]) == text
    spread = [number for number in range(5, len(ours.target) - 1, 97) if number != ours.target.unknown_id]
    assert ours.target.decode(spread).split() == theirs.decode(spread, skip_special_tokens=True).split()


def test_bare_angle_brackets_are_no_target_token(real):
    ours, theirs, _ = real
    assert ">>" in theirs.get_vocab()
    assert ours.target_tokens == {}


def tokenizer_with(folder, tokens, source="en", target="mul"):
    size = len(vocabulary := write_tokenizer(folder, tokens))
    write_json(folder / "tokenizer_config.json", {"source_lang": source, "target_lang": target})
    names = {number: piece for piece, number in vocabulary.items()}

    def prefixes(*pairs):
        directions = read_tokenizer(folder, size, size, 0).directions(pairs, 0)
        return {f"{each.source}-{each.target}": [names[i] for i in each.prefix_ids] for each in directions}

    return prefixes


def test_a_multilingual_model_serves_each_of_its_tokens(tmp_path):
    prefixes = tokenizer_with(tmp_path, [">>ara_Latn<<", ">>ara<<", ">>cmn_Hans<<", ">>por<<", ">>pob<<"])
    assert prefixes() == {"en-ar": [">>ara<<"], "en-pt": [">>por<<"], "en-zh": [">>cmn_Hans<<"]}
    assert prefixes(Pair("en", "pt", ">>pob<<")) == {"en-pt": [">>pob<<"]}
    for pair in (Pair("en", "fi"), Pair("en", "pl", ">>pol<<")):
        with pytest.raises(ModelError, match=r"no target token.*>>por<<"):
            prefixes(pair)


def test_a_variety_keeps_its_token_though_it_is_the_commoner(tmp_path):
    ids = write_tokenizer(tmp_path, [">>pob<<", ">>por<<", ">>fr_CA<<", ">>fr<<"])
    write_json(tmp_path / "tokenizer_config.json", {"source_lang": "en", "target_lang": "mul"})
    french, portuguese = read_tokenizer(tmp_path, len(ids), len(ids), 0).directions([], 0)
    assert (portuguese.prefix_ids, portuguese.varieties) == ((ids[">>por<<"],), {"pt-BR": (ids[">>pob<<"],)})
    assert french.varieties == {"fr-CA": (ids[">>fr_CA<<"],)}


def test_the_target_token_comes_first_as_in_transformers(checkpoint):
    model = exported(checkpoint, [Pair("en", "pl")])
    source = HELD_OUT[0][0]
    expected = MarianTokenizer.from_pretrained(checkpoint)(f">>pol<< {source}").input_ids
    assert model.source_ids(source, model.manifest.directions[0]) == expected


@pytest.mark.parametrize("source", ["ROMANCE", "roa", "fr+es", "en_el_es_fi", "mul", None])
def test_a_group_of_sources_must_be_spelled_out(tmp_path, source):
    prefixes = tokenizer_with(tmp_path, [], source, "eng")
    with pytest.raises(UnstatedLanguagesError):
        prefixes()
    assert prefixes(Pair("pt", "en"), Pair("ro", "en")) == {"pt-en": [], "ro-en": []}


@pytest.mark.parametrize("shipped", ["target.spm", "source.spm"])
def test_a_vocabulary_that_holds_one_side_only_is_set_aside(tmp_path, shipped):
    """As in opus-mt-tc-big-en-ko, whose network knows each side by SentencePiece's own ids."""
    folder = tmp_path / "marian"
    write_tokenizer(folder)
    pad = max(len(pieces_of(folder / name)) for name in ("source.spm", "target.spm"))
    write_json(
        folder / "vocab.json",
        {piece: i for i, piece in enumerate(pieces_of(folder / shipped))} | {"<pad>": pad},
    )
    reference = randomise(tiny_marian(pad + 1, eos_token_id=2))
    reference.save_pretrained(folder)

    model, (source, target) = exported(folder), HELD_OUT[0]
    source_ids = SentencePieceProcessor(model_file=str(folder / "source.spm")).encode(source, add_eos=True)
    target_ids = SentencePieceProcessor(model_file=str(folder / "target.spm")).encode(target, add_eos=True)
    assert model.source_ids(source, model.manifest.directions[0]) == source_ids
    assert model.target_vocabulary.decode(target_ids) == target
    assert model.manifest.decoding.banned_ids == (pad,)
    assert_same_log_probs(model, reference, source_ids, target_ids)


def test_the_repair_at_the_size_of_a_real_vocabulary(shared, tmp_path):
    for name in ("source.spm", "target.spm"):
        shutil.copyfile(shared / "data/opus-mt/opus-mt-en-hi" / name, tmp_path / name)
    write_json(
        tmp_path / "vocab.json", {p: i for i, p in enumerate([*pieces_of(tmp_path / "target.spm"), "<pad>"])}
    )
    source = read_tokenizer(tmp_path, 32001, 32001, 2).source
    assert source.encode("These are even numbers.") == source.processor.encode("These are even numbers.")


def test_a_joint_vocabulary_that_lacks_pieces_is_kept(checkpoint):
    vocabulary = json.loads((checkpoint / "vocab.json").read_text())
    dropped = set(pieces_of(checkpoint / "source.spm")[-20:]) - {"▁cat"} | {"▁dog"}
    write_json(checkpoint / "vocab.json", {p: number for p, number in vocabulary.items() if p not in dropped})
    assert read_checkpoint(checkpoint).source_vocabulary.encode("cat dog") == [vocabulary["▁cat"], 1]


def test_a_vocabulary_from_another_model_is_refused(checkpoint):
    change_json(checkpoint / "vocab.json", stranger=9999)
    with pytest.raises(ModelError, match="belongs to another model"):
        read_checkpoint(checkpoint)
