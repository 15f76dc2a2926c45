"""Marian's own files, whole and damaged, and the folders that hold them."""

import gzip
import json
import math
import struct
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_export.cli import export
from nmt_export.networks.description import sinusoids, weight_shapes
from nmt_export.readers import marian_files
from nmt_export.readers.folder import read_model_folder
from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.console import exit_status
from nmt_runtime.engine.model import Model
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import ModelError, NmtError
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import Direction, read_manifest
from support import marian_writer as marian
from support.toy_firefox import SIZE, toy_vocabularies

CONFIG = marian.student_config(8, SIZE, heads=2, hidden=12)
TENSORS = marian.random_tensors(CONFIG)
MODEL = marian.binary_model(CONFIG, TENSORS)
SHORTLIST = marian.binary_shortlist([[(i + 7) % SIZE] * (i % 2) for i in range(SIZE)], first=3)
MODEL_NAME, SHORTLIST_NAME = "model.ende.intgemm.alphas.bin", "lex.50.50.ende.s2t.bin"
EN_DE = [Pair("en", "de")]


def written(folder, model=MODEL, shortlist=SHORTLIST, *, split=False, **options):
    return marian.write_folder(folder, model, toy_vocabularies(split), shortlist, **options)


def patched(data, offset, value):
    return data[:offset] + struct.pack("<Q", value) + data[offset + 8 :]


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("decoder", ["rnn", "self-attention"])
def test_npz_is_read_exactly_and_binary_to_half_a_step(tmp_path, split, decoder):
    config = marian.student_config(8, SIZE, encoder=2, decoder=2, hidden=12, split=split)
    tensors = marian.random_tensors(config := config | {"transformer-decoder-autoreg": decoder})
    for write, steps in ((marian.npz_model, 0), (marian.binary_model, 0.501)):
        read = read_checkpoint(written(tmp_path / str(steps), write(config, tensors), split=split), EN_DE)
        assert (read.source_vocabulary != read.target_vocabulary) == split
        assert read.decoding.beam_size == (1 if decoder == "rnn" else 4)
        for name, found in marian.marian_tensors(config, read.weights).items():
            tolerance = steps * np.abs(tensors[name]).max() / 127 * marian.is_matrix(name)
            np.testing.assert_allclose(found, tensors[name], rtol=0, atol=tolerance)


def test_the_network_has_as_many_weights_as_mozilla_counts_in_a_tiny_model(tmp_path):
    """Its metadata.json for en-hi gives 16,907,062 parameters, of which 54 are scales for activations."""
    from nmt_export.readers.firefox import _Config, _network

    config = marian.student_config(256, 32000, encoder=6, decoder=2, heads=8, hidden=1536)
    network = _network(
        _Config(**{key.replace("-", "_"): config[key] for key in config if "ffn-depth" not in key})
    )
    assert sum(map(math.prod, weight_shapes(network).values())) == 16_907_062 - 54


def test_positions_end_on_marian_s_slowest_wave(tmp_path):
    stack = read_checkpoint(written(tmp_path)).network.decoder
    angles = [1, 1e-2, 1e-4]
    np.testing.assert_allclose(sinusoids(2, 6, stack)[1], [*np.sin(angles), *np.cos(angles)], rtol=1e-6)


def test_the_decoder_starts_from_zero_and_not_from_a_token(tmp_path):
    write_model(read_checkpoint(written(tmp_path / "files", shortlist=None)), tmp_path / "model")
    model = Model(tmp_path / "model")
    starts = (Direction(source="en", target="de", start_id=start) for start in (0, 300))
    first, second = (model.log_probs([301, 0], [each.start_id, 0], each) for each in starts)
    assert (first[0] == second[0]).all() and (first[1] != second[1]).any()


def test_int8_weights_are_kept_as_they_came_and_alone(tmp_path):
    write_model(read_checkpoint(written(tmp_path / "files", gzipped=True)), tmp_path / "first")
    manifest = write_model(read_model_folder(tmp_path / "first"), tmp_path / "second")
    assert manifest.checksums == read_manifest(tmp_path / "first").checksums
    (name,) = manifest.graphs["float32"].weights
    stored = safetensors.numpy.load_file(tmp_path / "second" / name)
    theirs = TENSORS["encoder_l1_ffn_W1"]
    expected = np.rint(theirs * np.float32(127 / np.abs(theirs).max()))
    safe = (np.abs(expected[::2] + expected[1::2]) <= 128).all(axis=0)
    assert 0 < safe.sum() < len(safe)
    np.testing.assert_array_equal(
        stored["encoder.layers.0.feed_forward.up.weight"][:, safe], expected[:, safe]
    )


@pytest.mark.parametrize("split", [False, True])
def test_each_matrix_gets_the_file_s_step_for_its_inputs(tmp_path, split):
    config = marian.student_config(8, SIZE, hidden=12, split=split)
    peaks = {"encoder_l1_ffn_W2": 3.0, "encoder_l1_self_Wk": 9.0, "Wemb": 5.0, "decoder_Wemb": 5.0}
    model = marian.binary_model(config, marian.random_tensors(config), lambda name: peaks.get(name, 8.0))
    read = read_checkpoint(written(tmp_path, model, split=split))
    assert {name: 127 * step for name, step in read.input_steps.items() if abs(127 * step - 8) > 0.01} == {
        "encoder.layers.0.feed_forward.down.weight": pytest.approx(3),
        "encoder.layers.0.self_attention.qkv.weight": pytest.approx(9),
        read.network.output_name: pytest.approx(5),
    }


def test_a_piece_lists_itself_and_its_entries_and_the_most_listed_ids_are_common(tmp_path):
    lists = marian.binary_shortlist([[383] if i < 9 else [(i + 7) % SIZE] * (i % 2) for i in range(SIZE)])
    read = read_checkpoint(written(tmp_path, shortlist=lists))
    assert (read.shortlist.entries(300), read.shortlist.entries(301)) == ([300], [301, 308])
    common = set(read.shortlist.common.tolist())
    assert {383, 16, read.target_vocabulary.end_id} <= common and common.isdisjoint([17, 308, 1])


def test_with_two_vocabularies_a_piece_is_copied_by_its_spelling(tmp_path):
    config = marian.student_config(8, SIZE, hidden=12, split=True)
    model, empty = marian.binary_model(config, marian.random_tensors(config)), [[]] * SIZE
    read = read_checkpoint(written(tmp_path, model, marian.binary_shortlist(empty, 1), split=True))
    there, here = read.source_vocabulary.ids["a"], read.target_vocabulary.ids["a"]
    assert there != here and read.shortlist.entries(there) == [here]


@settings(max_examples=60)
@given(st.text(max_size=12))
def test_text_is_cut_and_joined_as_sentencepiece_does_it_with_bytes_for_rare_characters(text):
    vocabulary = Vocabulary.from_sentencepiece(toy_vocabularies()[0])
    ids = vocabulary.processor.encode(f"the {text} 😀 <0x41> </s>")
    assert vocabulary.encode(f"the {text} 😀 <0x41> </s>") == ids and vocabulary.unknown_id not in ids
    expected = "".join(max(letter, " ") for letter in vocabulary.processor.decode(ids))
    assert vocabulary.decode([*ids, vocabulary.end_id]) == expected.replace("\ufffd", "⁇")


def test_stray_bytes_are_marked_unknown_and_break_no_line():
    vocabulary = Vocabulary.from_sentencepiece(toy_vocabularies()[0])
    assert vocabulary.decode(vocabulary.ids[piece] for piece in ("a", "<0x0A>", "<0xF0>", "a")) == "a ⁇a"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (MODEL_NAME, b"", "cut short"),
        (MODEL_NAME, MODEL[:-1], "cut short"),
        (MODEL_NAME, MODEL + b"x", "1 bytes more"),
        (MODEL_NAME, patched(MODEL, 0, 2), "version 2"),
        (MODEL_NAME, patched(MODEL, 8, 2**60), "cut short"),
        (MODEL_NAME, patched(MODEL, 24, 0x1801), "type 0x1801"),
        (MODEL_NAME, patched(MODEL, 40, 256), "cut short"),
        (MODEL_NAME, gzip.compress(MODEL)[:-9], "damaged"),
        (MODEL_NAME, b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (MODEL_NAME, marian.npz_model(CONFIG, TENSORS)[:-40], "not a Marian model"),
        (MODEL_NAME, marian.npz_model(CONFIG, {"Wemb": np.array([print])}), "not a Marian model"),
        (MODEL_NAME, marian.npz_model(CONFIG, TENSORS | {"Wemb": TENSORS["Wemb"][:, :4]}), "has shape"),
        (MODEL_NAME, marian.npz_model(CONFIG, TENSORS | {"Wpos": np.ones((4, 8))}), "'Wpos' has no place"),
        (MODEL_NAME, marian.npz_model(CONFIG | {"dec-depth": 2}, TENSORS), "lacks .*decoder_l2"),
        (MODEL_NAME, marian.npz_model(CONFIG | {"dec-cell": "gru"}, TENSORS), "not ssru"),
        (MODEL_NAME, marian.npz_model(CONFIG | {"type": "s2s"}, TENSORS), "unsupported.*s2s"),
        (MODEL_NAME, marian.npz_model(CONFIG | {"transformer-preprocess": "n"}, TENSORS), "preprocess"),
        (SHORTLIST_NAME, SHORTLIST[:-4], "cut short"),
        (SHORTLIST_NAME, patched(SHORTLIST, 0, 1), "not a binary shortlist"),
        (SHORTLIST_NAME, patched(SHORTLIST, 64, 2**63), "out of order"),
        (SHORTLIST_NAME, marian.binary_shortlist([[SIZE]]), "beyond the vocabulary"),
        (SHORTLIST_NAME, marian.binary_shortlist([[1]] * (SIZE + 1)), "another model"),
        ("vocab.ende.spm", b"", "vocab.ende.spm"),
        ("vocab.ende.spm", b"no model", "not a SentencePiece model"),
        ("vocab.ende.spm", marian.student_vocabulary(["a b c"], 265), "needs 384 pieces"),
        ("model.deen.intgemm.alphas.bin", MODEL, "keep one model in a folder"),
        ("srcvocab.ende.spm", b"", "both a srcvocab"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_fault_is_named(tmp_path, name, data, message):
    (written(tmp_path) / name).write_bytes(data)
    with pytest.raises(ModelError, match=message):
        read_checkpoint(tmp_path)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(marian_files, "MAX_UNPACKED_BYTES", len(MODEL) - 1)
    with pytest.raises(ModelError, match="unpacks to over"):
        read_checkpoint(written(tmp_path, gzipped=True))


@settings(max_examples=80)
@given(
    st.sampled_from(["bin", "npz", "lex"]), st.floats(0, 1), st.booleans(), st.binary(min_size=1, max_size=8)
)
def test_any_damage_gives_an_error_of_ours_or_a_usable_model(tmp_path_factory, kind, place, in_header, noise):
    name = SHORTLIST_NAME if kind == "lex" else MODEL_NAME
    data = {"bin": MODEL, "npz": marian.npz_model(CONFIG, TENSORS), "lex": SHORTLIST}[kind]
    start = int(place * (len(data) // 5 if in_header else len(data)))
    folder = written(tmp_path_factory.getbasetemp() / "fuzzed")
    (folder / name).write_bytes(data[:start] + noise + data[start + len(noise) :])
    with suppress(NmtError):
        read = read_checkpoint(folder)
        assert {name: each.shape for name, each in read.weights.items()} == weight_shapes(read.network)
        every = np.arange(SIZE)[None], np.array([SIZE]), np.zeros(SIZE, np.float32)
        assert read.shortlist.own_ids(*every).max() < SIZE


@pytest.mark.parametrize(
    ("model_name", "files", "direction"),
    [
        ("model.hien.intgemm.alphas.bin", {}, ("hi", "en")),
        ("model.enzh_hant.intgemm.alphas.bin", {}, ("en", "zh-Hant")),
        ("model.bin", {"metadata.json": {"sourceLanguage": "en", "targetLanguage": "ko"}}, ("en", "ko")),
        (
            "model.intgemm.alphas.bin",
            {"model_info.json": {"srcTags": {"cs": "Czech"}, "trgTag": "en"}},
            ("cs", "en"),
        ),
    ],
)
def test_the_direction_comes_from_the_metadata_or_the_model_s_name(tmp_path, model_name, files, direction):
    (written(tmp_path) / MODEL_NAME).rename(tmp_path / model_name)
    for name, value in files.items():
        (tmp_path / name).write_text(json.dumps(value))
    assert [(each.source, each.target) for each in read_checkpoint(tmp_path).directions] == [direction]


def test_export_asks_for_languages_that_nothing_states(tmp_path, capsys):
    arguments = [str(written(tmp_path / "files", marian.npz_model(CONFIG, TENSORS))), str(tmp_path / "out")]
    assert exit_status(export, arguments) == 1 and "--from and --to" in capsys.readouterr().err
    assert exit_status(export, [*arguments, "--from", "fi", "--to", "en"]) == 0
    assert read_manifest(tmp_path / "out").direction("fi", "en")
