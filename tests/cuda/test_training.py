"""Training on a GPU, against the same run on the CPU."""

import pytest
import torch

from nmt_runtime import Translator, console
from nmt_train import cli
from nmt_train.corpora.dataset import load_dataset
from nmt_train.devices import World
from support.train_toys import (
    CPU,
    RECURRENT_KINDS,
    TINY,
    KillAt,
    plan_for,
    recurrent_recipe,
    toy_recipe,
    trainer_for,
    write_recipe,
)

pytestmark = pytest.mark.skipif(
    not torch.cuda.is_available(), reason="needs a GPU that PyTorch can use, and `pytest tests/cuda`"
)

CUDA = torch.device("cuda")
TRANSFORMERS = {
    "attention": ({}, {}),
    "ssru": ({"decoder": "ssru"}, {}),
    "cached": (
        {"encoder_layers": 2},
        {"freeze": ["encoder.[ep]*", "encoder.layers.0.*"], "cache_megabytes": 1},
    ),
}


def recipe_for(folder, kind, **training):
    if kind in RECURRENT_KINDS:
        return recurrent_recipe(folder, kind, training=training)
    model, settings = TRANSFORMERS[kind]
    return toy_recipe(folder, model=TINY | model, training=settings | training)


def finished(recipe, folder, name, world):
    trainer = trainer_for(plan_for(recipe, folder), folder / name, world)
    trainer.run()
    return trainer


@pytest.mark.parametrize("kind", [*TRANSFORMERS, *RECURRENT_KINDS])
def test_every_network_learns_as_it_does_on_the_cpu(tmp_path, kind):
    recipe = recipe_for(tmp_path, kind, dropout=0.0, learning_rate=0.01, steps=9)
    worlds = {"cpu": CPU, "float32": World(CUDA, False), "bfloat16": World(CUDA, True)}
    cpu, float32, bfloat16 = (
        [record.dev.loss for record in finished(recipe, tmp_path, *each).progress.records]
        for each in worlds.items()
    )
    assert cpu[-1] < 0.98 * cpu[0]
    assert float32 == pytest.approx(cpu, rel=0.005)
    assert bfloat16 == pytest.approx(cpu, rel=0.02)


@pytest.mark.parametrize("kind", ["attention", "linear"])
def test_a_killed_run_ends_as_an_unbroken_one_does_and_can_also_go_on_without_the_gpu(tmp_path, kind):
    recipe = recipe_for(tmp_path, kind, softmax_pieces=5, teacher_forcing=0.5, steps=9)
    world = World(CUDA, True)
    for name in ("broken", "moved"):
        with pytest.raises(KeyboardInterrupt):
            trainer_for(plan_for(recipe, tmp_path), tmp_path / name, world).run(KillAt(8))
    unbroken, resumed = (finished(recipe, tmp_path, name, world) for name in ("unbroken", "broken"))
    torch.testing.assert_close(resumed.choose().weights, unbroken.choose().weights, atol=1e-5, rtol=0)
    assert finished(recipe, tmp_path, "moved", CPU).progress.step == 9


def test_the_command_trains_on_the_gpu_and_writes_a_model_that_translates(tmp_path, capsys):
    settings = {"steps": 250, "accumulate": 1, "learning_rate": 0.01, "dropout": 0.0, "precision": "auto"}
    recipe = toy_recipe(tmp_path, training=settings)
    arguments = [str(write_recipe(tmp_path / "r.toml", recipe)), "-o", str(tmp_path / "model")]
    assert console.exit_status(cli.train, arguments) == 0
    assert " on cuda in " in capsys.readouterr().err
    (pairs,) = load_dataset(recipe, tmp_path).test
    translator = Translator.load("en", "de", model=str(tmp_path / "model"))
    found = [translator.translate(source).lower() for source in pairs.sources]
    assert sum(a == b for a, b in zip(found, pairs.targets, strict=True)) >= len(found) - 1
