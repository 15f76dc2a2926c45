"""Marian's network and search, against transformers."""

import json
import math
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file
from transformers import GenerationConfig, MarianConfig, MarianMTModel, MarianTokenizer

from nmt_export.networks.description import sinusoids
from nmt_export.readers.registry import read_checkpoint
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import ModelError
from nmt_runtime.options import EngineOptions, SearchOptions
from support.parity import assert_same_log_probs, assert_same_search, exported, randomise
from support.random_models import MARIAN_LIKE
from support.toy_marian import (
    HELD_OUT,
    change_json,
    numbered,
    pieces_of,
    tiny_marian,
    write_json,
    write_tokenizer,
)

SOURCES, TARGETS = (list(side) for side in zip(*HELD_OUT, strict=True))
EMBEDDING_ALIASES = [
    "model.shared.weight",
    "model.encoder.embed_tokens.weight",
    "model.decoder.embed_tokens.weight",
    "lm_head.weight",
]


def test_the_trained_model_translates_unseen_sentences_in_both_precisions(checkpoint):
    model = exported(checkpoint)
    for each in (model, Model(model.folder, EngineOptions(device="cpu", threads=1))):
        assert [best.text for best, *_ in each.translate(SOURCES, each.manifest.directions[0])] == TARGETS


@pytest.mark.parametrize(("beams", "penalty"), [(1, 1.0), (4, 1.0), (4, 0.6)])
def test_search_on_the_trained_model(checkpoint, beams, penalty):
    """Scrambled input leaves the model unsure, so that the beam has choices to make."""
    scrambled = [" ".join(sorted(source.split())) for source in SOURCES[:5]]
    model, reference = exported(checkpoint), MarianMTModel.from_pretrained(checkpoint)
    found = assert_same_search(model, reference, SOURCES[:3] + scrambled, beams, 30, length_penalty=penalty)
    for best in found:
        assert best.ids[-1] == reference.config.eos_token_id
        assert best.score == pytest.approx(sum(best.token_scores) / len(best.ids) ** penalty, abs=1e-5)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {
            "activation_function": "relu",
            "encoder_layers": 3,
            "decoder_attention_heads": 2,
            "decoder_ffn_dim": 20,
        },
        {"activation_function": "gelu", "scale_embedding": False},
        {"tie_word_embeddings": False, "share_encoder_decoder_embeddings": False},
    ],
)
def test_layers_biases_and_logits(tmp_path, changes):
    folder = tmp_path / "marian"
    reference = randomise(tiny_marian(len(write_tokenizer(folder)), **changes))
    reference.save_pretrained(folder)
    assert_same_log_probs(exported(folder), reference, [*range(2, 60), 0], list(range(20, 83)))


def test_positions_are_sines_then_cosines_from_zero():
    expected = [[0, 0, 1, 1], [math.sin(1), math.sin(0.01), math.cos(1), math.cos(0.01)]]
    np.testing.assert_allclose(sinusoids(2, 4, MARIAN_LIKE), expected, atol=1e-7)


@pytest.mark.parametrize("renormalize", [False, True])
def test_pad_starts_the_output_and_is_never_written(tmp_path, renormalize):
    folder = tmp_path / "marian"
    reference = randomise(tiny_marian(len(write_tokenizer(folder))))
    pad = reference.config.pad_token_id
    reference.model.shared.weight.data[pad] = 0
    reference.final_logits_bias[0, pad] = 12  # so that it would win every step
    reference.generation_config.renormalize_logits = renormalize
    reference.save_pretrained(folder)
    model = exported(folder)
    assert (model.manifest.directions[0].start_id, model.manifest.decoding.renormalize) == (pad, renormalize)
    for beams in (1, 4):
        assert pad not in assert_same_search(model, reference, SOURCES[:1], beams, 6)[0].ids


def test_pad_is_banned_and_start_found_without_a_generation_config(checkpoint):
    (checkpoint / "generation_config.json").unlink()
    read = read_checkpoint(checkpoint)
    pad = len(read.target_vocabulary) - 1
    assert (read.decoding.banned_ids, read.directions[0].start_id) == ((pad,), pad)


def test_output_stops_at_the_last_position(tmp_path):
    folder = tmp_path / "marian"
    reference = randomise(tiny_marian(len(write_tokenizer(folder)), max_position_embeddings=16))
    reference.final_logits_bias[0, 0] = -50
    reference.save_pretrained(folder)
    model = exported(folder)
    ((best,),) = model.translate(SOURCES[:1], model.manifest.directions[0], SearchOptions(max_length=99))
    assert (len(best.ids), best.finished) == (15, False)


@pytest.mark.parametrize("alias", EMBEDDING_ALIASES)
def test_any_alias_of_the_embedding_serves_and_a_wrong_output_matrix_is_ignored(checkpoint, alias):
    tensors = load_file(checkpoint / "model.safetensors")
    assert [
        name for name in tensors if name in EMBEDDING_ALIASES or "positions" in name
    ] == EMBEDDING_ALIASES[:1]
    embedding = tensors.pop("model.shared.weight")
    save_file(
        tensors | {"lm_head.weight": embedding + 1} | {alias: embedding}, checkpoint / "model.safetensors"
    )
    read = read_checkpoint(checkpoint)
    np.testing.assert_array_equal(read.weights[read.network.output_name], embedding)


def test_absent_keys_mean_shared(checkpoint):
    config = json.loads((checkpoint / "config.json").read_text())
    for key in ("share_encoder_decoder_embeddings", "decoder_vocab_size", "tie_word_embeddings"):
        del config[key]
    write_json(checkpoint / "config.json", config)
    network = read_checkpoint(checkpoint).network
    assert network.output_name == network.embedding_name("decoder") == network.embedding_name("encoder")


def test_unshared_embeddings_and_separate_vocabularies(tmp_path):
    folder = tmp_path / "marian"
    write_tokenizer(folder)
    source, target = (numbered(pieces_of(folder / name)) for name in ("source.spm", "target.spm"))
    assert len(source) > len(target)
    write_json(folder / "vocab.json", source)
    write_json(folder / "target_vocab.json", target)
    change_json(folder / "tokenizer_config.json", separate_vocabs=True)
    pad = target["<pad>"]
    sizes = {"decoder_vocab_size": len(target), "pad_token_id": pad, "decoder_start_token_id": pad}
    reference = randomise(tiny_marian(len(source), share_encoder_decoder_embeddings=False, **sizes))
    assert reference.lm_head.weight is reference.model.decoder.embed_tokens.weight
    reference.save_pretrained(folder)

    model = exported(folder)
    ids = MarianTokenizer.from_pretrained(folder)(SOURCES[0], text_target=TARGETS[0])
    assert model.source_ids(SOURCES[0], model.manifest.directions[0]) == ids["input_ids"]
    assert model.target_vocabulary.decode(ids["labels"]) == TARGETS[0]
    assert_same_log_probs(model, reference, ids["input_ids"], ids["labels"])


def test_a_config_that_would_leave_layers_out_is_refused(tmp_path):
    tiny_marian(len(write_tokenizer(tmp_path))).save_pretrained(tmp_path)
    change_json(tmp_path / "config.json", decoder_layers=1)
    with pytest.raises(ModelError, match="more layers"):
        read_checkpoint(tmp_path)


def test_every_missing_weight_is_named_together(checkpoint):
    tensors = load_file(checkpoint / "model.safetensors")
    gone = ["model.encoder.layers.0.fc1.bias", "model.decoder.layers.0.encoder_attn.k_proj.weight"]
    save_file({name: tensors[name] for name in tensors.keys() - gone}, checkpoint / "model.safetensors")
    with pytest.raises(ModelError, match=f"lacks 2 of its weights: {', '.join(gone)}"):
        read_checkpoint(checkpoint)


@pytest.mark.parametrize(
    ("name", "text", "layers", "stored", "facts"),
    [
        ("en-hi", "Where is the station?", 6, torch.float32, ("swish", 61949, 0, 1, 512, True)),
        # Its layers are alike, and all twelve would take a gigabyte to write.
        ("tc-big-fr-en", "Où est la gare ?", 1, torch.float16, ("relu", 53016, 43311, 50387, 1024, False)),
    ],
)
def test_real_configs_with_seeded_weights(shared, tmp_path, name, text, layers, stored, facts):
    folder = tmp_path / name
    shutil.copytree(shared / f"data/opus-mt/opus-mt-{name}", folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    change_json(
        folder / "config.json", encoder_layers=layers, decoder_layers=layers, num_hidden_layers=layers
    )
    with torch.device("meta"):
        reference = MarianMTModel(MarianConfig.from_pretrained(folder))
    reference.to_empty(device="cpu").tie_weights()
    reference.generation_config = GenerationConfig.from_pretrained(folder)
    torch.save(
        randomise(reference).to(stored).state_dict(),
        folder / "pytorch_model.bin",
        _use_new_zipfile_serialization=stored == torch.float16,
    )
    positions = reference.float().model.encoder.embed_positions  # the file holds none that are of use
    positions.weight.data = positions.create_weight()
    reference.model.decoder.embed_positions = positions

    model = exported(folder)
    manifest, (direction,) = model.manifest, model.manifest.directions
    encoder, vocabulary = manifest.network["encoder"], model.target_vocabulary
    ids = (direction.start_id, vocabulary.end_id, vocabulary.unknown_id)
    assert (encoder["activation"], *ids, encoder["max_positions"], manifest.decoding.renormalize) == facts
    assert (manifest.decoding.banned_ids, manifest.decoding.max_target_tokens) == ((direction.start_id,), 511)
    assert name.endswith(f"{direction.source}-{direction.target}")
    assert_same_log_probs(
        model, reference, model.source_ids(text, direction), [7, 4321, 50000, vocabulary.end_id]
    )
    for beams in (1, 4):
        assert_same_search(model, reference, [text], beams, 4)
    shutil.rmtree(tmp_path)
