import numpy as np
import pytest
import torch

from nmt_export.networks.description import validate_weights
from nmt_export.writer import write_model
from nmt_runtime.errors import InputError
from nmt_train.initialise.minilm import SENTENCEPIECE_FILE
from nmt_train.initialise.trimming import trim
from nmt_train.networks.building import build_network
from nmt_train.recipe.schema import TrainingSettings
from nmt_train.training.batches import Encoder, collate
from support.random_models import MARIAN_LIKE, letter_vocabulary, random_checkpoint
from support.train_toys import CPU, TINY, plan_for, toy_pairs, toy_recipe, write_tsv

CORPUS = {"path": "toy.tsv", "columns": ["en", "de"], "directions": {"en-de": 1, "de-en": 1}}


def output_for(model, source, target):
    batch = collate([Encoder(model)(source, target, "de-en")], CPU.device)
    return build_network(model, TrainingSettings(), CPU).eval()(batch.source, batch.previous)


@pytest.mark.parametrize("kind", ["unigram", "bpe", "char"])
def test_no_character_of_the_corpus_is_unknown(tmp_path, kind):
    odd = [(f"letter {n}", "".join(chr(0xAC00 + 7 * n + k) for k in range(7))) for n in range(30)]
    odd += [("Œuf ½\xa0🙂", "क़\u200dष ﬁ"), ("dropped ☃", "")]
    write_tsv(tmp_path / "odd.tsv", toy_pairs() + odd)
    recipe = toy_recipe(
        tmp_path, corpus=[CORPUS | {"path": "odd.tsv"}], vocabulary={"kind": kind, "size": 50}
    )
    model = plan_for(recipe, tmp_path).start.checkpoint
    assert model.source_vocabulary.unknown_id not in model.source_vocabulary.encode(
        " ".join(map(" ".join, odd))
    )
    assert len({direction.start_id for direction in model.directions}) == 2


@pytest.fixture
def fine_tuning(tmp_path):
    write_model(base := random_checkpoint(MARIAN_LIKE, MARIAN_LIKE, output_bias=True), tmp_path / "base")
    write_tsv(tmp_path / "more.tsv", [(en, f"Ä {de}") for en, de in toy_pairs()])
    recipe = toy_recipe(
        tmp_path, corpus=[CORPUS | {"path": "more.tsv"}], model={"fine_tune": str(tmp_path / "base")}
    )
    return base, plan_for(recipe, tmp_path)


def test_fine_tuning_adds_letters_and_directions_and_keeps_the_rest(fine_tuning):
    base, plan = fine_tuning
    model, size = plan.start.checkpoint, len(base.target_vocabulary)
    validate_weights(model.network, model.weights)
    assert model.target_vocabulary.decode(model.target_vocabulary.encode("Ä rot")) == "Ä rot"
    assert {(each.source, each.prefix_ids) for each in model.directions} == {("en", ()), ("de", (size + 1,))}
    assert all(np.array_equal(model.weights[name][: len(old)], old) for name, old in base.weights.items())
    assert model.provenance.origin == "base"
    assert "Ä" in model.decoding.added_letters
    assert not set(model.decoding.added_letters) & base.target_vocabulary.ids.keys()


def test_an_unknown_starting_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a folder, an installed model or a hub id"):
        plan_for(toy_recipe(tmp_path, model={"fine_tune": "nothing"}), tmp_path)


def test_a_bert_encoder_is_imported_exactly(tmp_path):
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    bert = BertModel(BertConfig(vocab_size=40, initializer_range=0.2, **sizes)).eval()
    bert.save_pretrained(tmp_path / "bert")
    (tmp_path / "bert" / SENTENCEPIECE_FILE).write_bytes(letter_vocabulary().sentencepiece)
    recipe = toy_recipe(tmp_path, corpus=[CORPUS], model=TINY | {"encoder": str(tmp_path / "bert")})
    start = plan_for(recipe, tmp_path).start
    source = Encoder(start.checkpoint)("red dog", "", "en-de").source
    assert source == [0, *(i + 1 for i in letter_vocabulary().encode("red dog")), 2]

    network, outputs = build_network(start.checkpoint, TrainingSettings(), CPU).eval(), []
    network.encoder.layers[-1].register_forward_hook(lambda _, inputs, output: outputs.append(output[0]))
    network.begin(ids := torch.tensor([source]))
    torch.testing.assert_close(outputs[0], bert(ids).last_hidden_state, atol=1e-4, rtol=1e-4)
    assert {name.split(".")[0] for name in start.new} == {"decoder", "output"}


def test_synthetic_pairs_are_the_starting_models_translations(tmp_path, t5_small):
    rows = [("The house is small.", "x"), ("I like green apples.", "y")]
    write_tsv(tmp_path / "english.tsv", rows)
    synthetic = {
        "path": "english.tsv",
        "columns": ["en", "hi"],
        "directions": {"de-en": 1},
        "synthesize": "en-de",
    }
    recipe = toy_recipe(tmp_path, corpus=[synthetic, CORPUS], model={"fine_tune": str(t5_small)})
    plan = plan_for(recipe, tmp_path)
    made = plan.train[0]
    assert dict(zip(made.targets, made.sources, strict=True))["The house is small."] == "Das Haus ist klein."

    model = plan.start.checkpoint
    smaller = trim(model, plan.train, 500)
    validate_weights(smaller.network, smaller.weights)
    assert len(smaller.target_vocabulary) == 500
    pair = "Das Haus ist klein.", "The house is small."
    torch.testing.assert_close(output_for(smaller, *pair), output_for(model, *pair))
    assert (
        smaller.source_vocabulary.decode(smaller.source_vocabulary.encode("Unheard words")) == "Unheard words"
    )
