import shutil

import onnx
import pytest
import torch
from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

from nmt_export.readers.config_files import UnstatedLanguagesError
from nmt_export.readers.registry import read_checkpoint
from nmt_export.readers.t5_vocabulary import read_vocabulary
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import ModelError
from nmt_runtime.models.catalogue import Pair
from nmt_runtime.models.manifest import read_manifest
from support.parity import FLOAT, assert_same_log_probs, assert_same_search, exported, randomise
from support.toy_marian import TRAINING, change_json, word_model

SENTENCES = ["The library opens at nine.", "If it rains tomorrow, we will stay at home and cook."]
PAIR = Pair("en", "de", "")


@pytest.fixture(scope="module")
def real(t5_checkpoint, t5_small):
    return Model(t5_small, FLOAT), T5ForConditionalGeneration.from_pretrained(t5_checkpoint).eval()


def test_directions_and_prompts_match_the_tokenizer(real, t5_checkpoint):
    model, tokenizer = real[0], AutoTokenizer.from_pretrained(t5_checkpoint)
    names = {"de": "German", "fr": "French", "ro": "Romanian"}
    assert [(each.source, each.target) for each in model.manifest.directions] == [("en", to) for to in names]
    for direction in model.manifest.directions:
        prompted = f"translate English to {names[direction.target]}: {SENTENCES[1]}"
        assert model.source_ids(SENTENCES[1], direction) == tokenizer(prompted).input_ids


def test_a_tokenizer_saved_without_its_sentencepiece_model(real, t5_checkpoint, tmp_path):
    tokenizer, original = AutoTokenizer.from_pretrained(t5_checkpoint), real[0].source_vocabulary
    tokenizer.save_pretrained(tmp_path)
    assert not (tmp_path / "spiece.model").exists()
    rebuilt = read_vocabulary(tmp_path, len(original))
    assert (rebuilt.pieces, rebuilt.end_id, rebuilt.unknown_id) == (original.pieces, 1, 2)
    for text in (*SENTENCES, "  ﬁne\tＷｉｄｅ  Größe, 1,118.80 € 한 </s> <extra_id_0>"):
        assert rebuilt.encode(text) == original.encode(text)

    tokenizer.add_tokens(["Ä"])
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="added tokens"):
        read_vocabulary(tmp_path, len(original))


def test_real_log_probs_reach_the_farthest_position_bucket(real):
    model, reference = real
    source = model.source_ids(" ".join(SENTENCES * 7), model.manifest.directions[0])
    assert len(source) > 128
    target = model.target_vocabulary.encode("Die Bibliothek öffnet um neun Uhr. " * 3)
    assert_same_log_probs(model, reference, source, target, tolerance=1e-3)


@pytest.mark.parametrize(("beams", "target"), [(1, "fr"), (4, "de")])
def test_real_search(real, beams, target):
    model, reference = real
    found = assert_same_search(model, reference, SENTENCES, beams, 60, model.manifest.direction("en", target))
    assert all(best.finished for best in found)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_every_graph_has_the_types_and_shapes_that_it_declares(t5_small, precision):
    """The writer checks only a graph's form, which a wrong declaration passes."""
    graphs = read_manifest(t5_small).graphs[precision]
    for name in (graphs.encoder, graphs.decoder):
        onnx.checker.check_model(t5_small / name, full_check=True)


def tiny_t5(folder, untied=False, **changes):
    sizes = {"vocab_size": 40, "d_model": 24, "d_kv": 8, "d_ff": 40, "num_heads": 2, "num_layers": 2}
    config = T5Config(**sizes, decoder_start_token_id=0, tie_word_embeddings=not untied, **changes)
    model = T5ForConditionalGeneration(config)
    if untied:
        model.lm_head.weight = torch.nn.Parameter(torch.empty(40, 24))
    randomise(model).save_pretrained(folder)
    (folder / "spiece.model").write_bytes(word_model(source for source, _ in TRAINING))
    return model


@pytest.mark.parametrize(
    "changes",
    [
        {"num_decoder_layers": 1, "relative_attention_num_buckets": 8, "relative_attention_max_distance": 20},
        {"feed_forward_proj": "gated-gelu", "untied": True},
        {"feed_forward_proj": "gated-silu", "untied": True},
        {"feed_forward_proj": "gelu"},
    ],
)
def test_variants(tmp_path, changes):
    reference = tiny_t5(tmp_path / "t5", **changes)
    assert_same_log_probs(
        exported(tmp_path / "t5", [PAIR]), reference, list(range(3, 33)), list(range(5, 35))
    )


def test_both_ways_of_saying_that_the_output_is_unscaled(tmp_path):
    tiny_t5(tmp_path / "new", untied=True)
    old = shutil.copytree(tmp_path / "new", tmp_path / "old")
    change_json(tmp_path / "new/config.json", tie_word_embeddings=True, scale_decoder_outputs=False)
    change_json(old / "config.json", tie_word_embeddings=False, scale_decoder_outputs=None)
    for folder in (tmp_path / "new", old):
        network = read_checkpoint(folder, [PAIR]).network
        assert (network.tied_output, network.output_scale) == (False, 1.0)


def test_languages_and_prompt_are_never_guessed(tmp_path):
    tiny_t5(tmp_path)
    with pytest.raises(UnstatedLanguagesError, match="--from and --to"):
        read_checkpoint(tmp_path)
    with pytest.raises(ModelError, match="--prefix"):
        read_checkpoint(tmp_path, [Pair("en", "es")])
    read = read_checkpoint(tmp_path, [Pair("en", "es", "the cat ")])
    assert read.source_vocabulary.decode(read.directions[0].prefix_ids) == "the cat"
