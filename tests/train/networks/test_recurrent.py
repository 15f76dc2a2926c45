import msgspec
import pytest
import torch

from nmt_export.networks.description import weight_shapes
from nmt_export.writer import write_model
from nmt_runtime import EngineOptions, SearchOptions, Translator, console
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import InputError
from nmt_runtime.models.cleanup import Cleanup
from nmt_runtime.models.manifest import read_manifest
from nmt_train import cli, heat_map
from nmt_train.corpora.dataset import load_dataset
from nmt_train.devices import World
from nmt_train.networks.building import build_network
from nmt_train.recipe.schema import TrainingSettings
from nmt_train.release.parity import check_parity
from nmt_train.training.batches import Encoder, collate
from nmt_train.training.objective import Objective
from nmt_tui.conversation.library import Library
from support.chat_fakes import chatting, in_event_loop
from support.train_toys import (
    CPU,
    RECURRENT_KINDS,
    WORDS,
    plan_for,
    recurrent_recipe,
    toy_pairs,
    toy_recipe,
    trainer_for,
    write_recipe,
    write_tsv,
)

LEARNING = {"accumulate": 1, "batch_tokens": 400, "learning_rate": 0.03, "dropout": 0.0}
ALL_CLEANUP = {"lower_case": True, "drop_punctuation": True, "fold_accents": True, "merge_numbers": True}


def batch_of(plan, count=12):
    pairs, encode = plan.train[0], Encoder(plan.start.checkpoint)
    return collate([encode(pairs.sources[n], pairs.targets[n], "en-de") for n in range(count)], CPU.device)


@pytest.mark.parametrize("kind", RECURRENT_KINDS)
def test_onnx_matches_pytorch_and_no_sentence_depends_on_its_batch(tmp_path, kind):
    plan = plan_for(recurrent_recipe(tmp_path, kind), tmp_path)
    start, folder = plan.start.checkpoint, tmp_path / "model"
    network = build_network(start, TrainingSettings(), CPU)
    assert {name: each.shape for name, each in network.state_dict().items()} == weight_shapes(start.network)
    write_model(start, folder)
    assert check_parity(start, folder, plan.dataset.dev).largest_difference < 1e-4
    model, sentences = Model(folder, EngineOptions(threads=1)), ["cat", *plan.train[0].sources[:6]]
    search, direction = SearchOptions(beam_size=3, n_best=3, max_length=6), start.directions[0]
    alone = [model.translate([sentence], direction, search)[0] for sentence in sentences]
    assert model.translate(sentences, direction, search) == alone


@pytest.mark.parametrize("kind", RECURRENT_KINDS)
def test_stepping_matches_the_whole_pass(tmp_path, kind):
    plan = plan_for(recurrent_recipe(tmp_path, kind), tmp_path)
    network, batch = build_network(plan.start.checkpoint, TrainingSettings(), CPU).eval(), batch_of(plan)
    whole, state = network(batch.source, batch.previous), network.begin(batch.source)
    for position, tokens in enumerate(batch.previous.T):
        hidden, state = network.step(tokens, state)
        torch.testing.assert_close(hidden, whole[:, position], atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("kind", RECURRENT_KINDS)
def test_each_kind_learns_to_translate_unseen_sentences(tmp_path, kind):
    steps = 250 if kind in ("repeat", "combined") else 70  # a repeated summary must also learn to count
    recipe = recurrent_recipe(tmp_path, kind, training=LEARNING | {"validations": 1, "steps": steps})
    if kind in ("plain", "embedding", "bidirectional", "repeat"):  # too weak to reorder words as well
        write_tsv(tmp_path / "toy.tsv", [(a, " ".join(b.split()[::-1])) for a, b in toy_pairs()])
    trainer = trainer_for(plan_for(recipe, tmp_path), tmp_path / "run")
    trainer.run()
    assert trainer.progress.records[-1].dev.accuracy > 0.8


@pytest.mark.parametrize("bfloat16", [False, True])
def test_without_teacher_forcing_the_decoder_reads_its_own_choices_and_still_learns(tmp_path, bfloat16):
    plan, world = plan_for(recurrent_recipe(tmp_path, "linear"), tmp_path), World(CPU.device, bfloat16)
    settings, batch = TrainingSettings(teacher_forcing=0.0, dropout=0.0), batch_of(plan)
    objective = Objective(network := build_network(plan.start.checkpoint, settings, world), settings, {})
    inputs = objective.sampled_inputs(batch)
    choices = torch.nn.functional.linear(network(batch.source, inputs), *network.output_layer()).argmax(2)
    assert torch.equal(inputs[:, 1:], choices[:, :-1]) and torch.equal(inputs[:, 0], batch.previous[:, 0])
    with world.autocast():
        objective(batch).smoothed.backward()
    assert all(weight.grad is not None and weight.grad.any() for weight in network.parameters())


def test_the_teacher_forcing_ratio_is_the_share_of_inputs_that_stay(tmp_path):
    plan = plan_for(recurrent_recipe(tmp_path, "none"), tmp_path)
    settings, batch = TrainingSettings(teacher_forcing=0.7), batch_of(plan, 200)
    network = build_network(plan.start.checkpoint, settings, CPU)
    network.output.bias.data[0] = 100  # it always chooses the unknown piece, which no reference has
    torch.manual_seed(0)
    inputs = Objective(network, settings, {}).sampled_inputs(batch)
    assert float((inputs == batch.previous)[:, 1:].float().mean()) == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize(
    ("option", "wanted"),
    [
        ("lower_case", "l’été, à 1,200.5 m: किताब 물!"),
        ("drop_punctuation", "L'Été à 1 200 5 m किताब 물"),
        ("fold_accents", "L’Ete, a 1,200.5 m: किताब 물!"),
        ("merge_numbers", "L’Été, à 0 m: किताब 물!"),
    ],
)
def test_each_clean_up_does_one_thing_and_only_once(option, wanted):
    cleanup = Cleanup(**{option: True})
    assert cleanup.apply("L’Été, à 1,200.5 m: किताब 물!") == wanted == cleanup.apply(wanted)


def test_rare_words_become_unknown_and_long_pairs_are_left_out(tmp_path):
    recipe = recurrent_recipe(tmp_path, "dot", vocabulary={"kind": "word", "min_count": 2}, max_words=2)
    rare = [(f"cat zebra{n}", f"katze gnu{n}") for n in range(30)]
    write_tsv(tmp_path / "toy.tsv", toy_pairs() + rare)
    plan = plan_for(recipe, tmp_path)
    assert plan.dataset.corpora[0].dropped["over 2 words"] == 7 * 6 * 5
    model = plan.start.checkpoint
    assert {piece[1:] for piece in model.source_vocabulary.pieces[2:]} == set(WORDS)
    assert model.target_vocabulary.unknown_id not in model.decoding.banned_ids


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"recurrent": {}, "model": {"width": 8}}, "either it or"),
        ({"recurrent": {"position_wise": True, "attention": "dot"}, "model": {}}, "no attention"),
        ({"recurrent": {"decoder_layers": 0}, "model": {}}, "only a position-wise"),
        ({"cleanup": {}, "model": {"fine_tune": "x"}}, "keeps its own"),
        ({"vocabulary": {"min_count": 3}}, "min_count needs"),
    ],
)
def test_settings_that_cannot_work_together_are_refused(tmp_path, sections, message):
    with pytest.raises(InputError, match=message):
        toy_recipe(tmp_path, **sections)


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    """Trained by the command, with every clean-up. "7" stands for any number."""
    folder = tmp_path_factory.mktemp("classic")
    torch.set_num_threads(1)
    recipe = recurrent_recipe(folder, "linear", cleanup=ALL_CLEANUP, training=LEARNING | {"steps": 150})
    rows = [(a.replace("sun", "7").title() + ".", b.replace("sonne", "7") + "!") for a, b in toy_pairs()]
    write_tsv(folder / "toy.tsv", rows)
    arguments = [str(write_recipe(folder / "r.toml", recipe)), "-o", str(folder / "model")]
    assert console.exit_status(cli.train, arguments) == 0
    return folder / "model"


def test_a_model_applies_its_own_clean_up_and_flags_what_that_loses(classic):
    assert read_manifest(classic).direction("en", "de").scores["toy.chrf"] > 90
    translator = Translator.load("en", "de", model=classic)
    assert translator.translate("Réd cat, 1500!") == "1500 katze rot"
    for text, kept in (("12 cat 34", ["12", "34"]), ("red zebra cat", ["zebra"])):
        result = translator.translate_detailed(text)
        assert result.flags and all(each in result.text for each in kept)


@in_event_loop
async def test_it_runs_in_the_chat(classic):
    async with chatting("en", "de", library=Library([str(classic)])) as chat:
        await chat.say("red fish tree")
        assert "baum fisch rot" in chat.screen


def test_the_heat_map_has_a_row_of_weights_for_each_token_written(classic, tmp_path):
    source, written, weights = heat_map.attention_of(classic, "Red dog tree.")
    assert (source, written) == (["red", "dog", "tree", "(end)"], ["baum", "hund", "rot", "(end)"])
    torch.testing.assert_close(weights.sum(1), torch.ones(4))
    arguments = [str(classic), "red $dog$", "-o", str(tmp_path / "a.png")]
    assert [console.exit_status(heat_map.plot, arguments) for _ in range(2)] == [0, 1]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_it_can_be_fine_tuned_but_not_to_a_new_direction(classic, tmp_path):
    recipe = toy_recipe(tmp_path, model={"fine_tune": str(classic)}, training={"steps": 3})
    trainer = trainer_for(plan_for(recipe, tmp_path), tmp_path / "run")
    trainer.run()
    assert trainer.progress.records[-1].accuracy > 0.6  # "sun" is new to it
    corpus = msgspec.structs.replace(recipe.corpus[0], directions={"de-en": 1})
    with pytest.raises(InputError, match="new direction"):
        plan_for(msgspec.structs.replace(recipe, corpus=(corpus,)), tmp_path)


def test_a_character_vocabulary_spells_every_word(tmp_path):
    recipe = recurrent_recipe(tmp_path, "bilinear", vocabulary={"kind": "char"})
    vocabulary = plan_for(recipe, tmp_path).start.checkpoint.target_vocabulary
    for text in load_dataset(recipe, tmp_path).test[0].targets:
        assert len(ids := vocabulary.encode(text)) == len(text) + 1 and vocabulary.decode(ids) == text
