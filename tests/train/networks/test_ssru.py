"""Training a recurrent decoder from scratch, and fine-tuning a Firefox model."""

import numpy as np
import pytest
import safetensors.numpy
import torch

from nmt_export.readers.folder import read_model_folder
from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import InputError
from nmt_train.networks.layers import Ssru
from nmt_train.release.finishing import trained_model
from support.random_models import SSRU
from support.toy_firefox import toy_student  # noqa: F401
from support.train_toys import TINY, plan_for, toy_pairs, toy_recipe, trainer_for

LESSON = {"steps": 150, "accumulate": 1, "dropout": 0.0, "validations": 1}


def right_after_training(recipe, folder):
    plan = plan_for(recipe, folder)
    (trainer := trainer_for(plan, folder / "run")).run()
    write_model(trained_model(plan, trainer.choose()), folder / "model")
    model, (sources, targets) = Model(folder / "model"), zip(*toy_pairs()[:40], strict=True)
    found = model.translate(sources, model.manifest.directions[0])
    return sum(best.text == target for (best,), target in zip(found, targets, strict=True))


def test_the_cell_keeps_the_forget_gate_s_share():
    unit = Ssru(SSRU, 1)
    values = {"candidate.weight": [[2.0]], "forget.weight": [[0.0]], "forget.bias": [np.log(3)]}  # keeps 3/4
    unit.load_state_dict({name: torch.tensor(value) for name, value in values.items()})
    outputs, cell = unit(torch.tensor([[[4.0], [-7.0], [4.0]]]), None)
    assert [*outputs.flatten().tolist(), cell.item()] == pytest.approx([2, 0, 0.5, 0.5], abs=1e-6)


def test_a_recurrent_decoder_learns_from_scratch(tmp_path):
    recipe = toy_recipe(tmp_path, model=TINY | {"decoder": "ssru"}, training=LESSON | {"learning_rate": 1e-2})
    assert right_after_training(recipe, tmp_path) >= 32
    assert read_model_folder(tmp_path / "model").network.decoder.ssru


def test_a_firefox_model_learns_words_beyond_its_shortlist(tmp_path, toy_student):  # noqa: F811
    write_model(read_checkpoint(toy_student().write(tmp_path / "files")), tmp_path / "base")
    training = LESSON | {"steps": 250, "batch_tokens": 500, "pretrained_rate": 5e-2}
    training |= {"max_change": 1e9, "freeze": []}  # this is another language altogether
    recipe = toy_recipe(tmp_path, model={"fine_tune": str(tmp_path / "base")}, training=training)
    assert right_after_training(recipe, tmp_path) >= 20
    tuned = read_model_folder(tmp_path / "model")
    assert (tuned.shortlist, tuned.input_steps, tuned.decoding.beam_size) == (None, {}, 1)
    stored = safetensors.numpy.load_file(tmp_path / "model/weights.int8.1.safetensors")
    assert np.unique(stored["encoder.embedding.weight.scale"]).size > 1  # the base has one for the table


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"fine_tune": "firefox-en-de"}, "models install firefox-en-de"),
        ({"fine_tune": "t5-small", "decoder": "ssru"}, "keeps its own decoder"),
    ],
)
def test_what_cannot_be_started_from_is_refused(tmp_path, model, message):
    with pytest.raises(InputError, match=message):
        plan_for(toy_recipe(tmp_path, model=model), tmp_path)
