import itertools
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from nmt_train.devices import World
from nmt_train.recipe.schema import TrainingSettings
from nmt_train.training import loop
from nmt_train.training.optimizer import rate_share
from nmt_train.training.run_folder import RunFolder
from support.train_toys import KillAt, plan_for, toy_recipe, trainer_for, write_recipe


def trained(folder, world=None, **training):
    plan = plan_for(toy_recipe(folder, training=training), folder)
    trainer = trainer_for(plan, folder / "run", *filter(None, [world]))
    trainer.run()
    return trainer, plan


@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_killed_run_ends_with_the_same_weights(tmp_path, bfloat16):
    world = World(torch.device("cpu"), bfloat16)
    recipe = toy_recipe(
        tmp_path, noise={"casual": 0.5, "typos": 0.2}, training={"softmax_pieces": 5, "steps": 9}
    )
    unbroken = trainer_for(plan_for(recipe, tmp_path), tmp_path / "unbroken", world)
    unbroken.run()
    with pytest.raises(KeyboardInterrupt):
        trainer_for(plan_for(recipe, tmp_path), tmp_path / "broken", world).run(KillAt(8))
    resumed = trainer_for(plan_for(recipe, tmp_path), tmp_path / "broken", world)
    assert resumed.progress.step == 6
    resumed.run()
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), atol=0, rtol=0)
    torch.testing.assert_close(resumed.choose().weights, unbroken.choose().weights, atol=0, rtol=0)


def test_the_rate_rises_holds_and_falls():
    settings = TrainingSettings(warm_up=0.1, decay=0.5)
    shares = [rate_share(progress, settings) for progress in (0.05, 0.1, 0.5, 0.75, 1)]
    assert shares == pytest.approx([0.5, 1, 1, 0.5, 0.01])


def test_a_time_budget_ends_the_run_and_drives_the_schedule(tmp_path, monkeypatch):
    clock, seen = itertools.count(step=10), []
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(clock), process_time=lambda: 0))
    monkeypatch.setattr(loop.Optimizer, "step", lambda _, progress: seen.append(progress))
    trained(tmp_path, steps=None, minutes=1)
    assert seen == pytest.approx([n / 6 for n in range(6)])


def test_frozen_weights_stay_and_all_others_move(tmp_path):
    trainer, plan = trained(tmp_path, freeze=["encoder.layers.*"], steps=3)
    for name, weight in trainer.network.state_dict().items():
        same = torch.equal(weight, torch.from_numpy(plan.start.checkpoint.weights[name]))
        assert same == name.startswith("encoder.layers."), name


def test_a_run_stops_when_dev_stops_improving(tmp_path):
    trainer, _ = trained(tmp_path, learning_rate=1e-30, steps=40, validations=40, patience=2)
    assert trainer.progress.step == 3


def test_only_the_best_checkpoints_are_kept_and_they_can_be_averaged(tmp_path):
    trainer, _ = trained(tmp_path, steps=8, validations=4, average=2)
    folder, steps = RunFolder(tmp_path / "run"), [record.step for record in trainer.progress.best(2)]
    assert set(folder.path.glob("step-*.pt")) == set(map(folder.checkpoint_path, steps))
    first, second = (folder.average([step])["output.bias"] for step in steps)
    assert not torch.equal(first, second)
    torch.testing.assert_close(folder.average(steps)["output.bias"], (first + second) / 2)
    assert trainer.choose().chrf >= max(record.dev.chrf for record in trainer.progress.records)


def test_too_high_a_rate_is_reported_as_divergence(tmp_path):
    with pytest.raises(loop.DivergedError, match=r"diverged at step \d+: the (loss|gradient)"):
        trained(tmp_path, learning_rate=1000, steps=50)


def test_two_gloo_processes_train_as_one_with_twice_the_accumulation(tmp_path):
    settings = {"dropout": 0.0, "optimizer": "adamw", "steps": 6, "validations": 2}
    recipe = write_recipe(tmp_path / "r.toml", toy_recipe(tmp_path, training=settings | {"accumulate": 2}))
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    arguments = ["-m", "nmt_train", recipe, "-o", tmp_path / "model", "--work", tmp_path / "two"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, *launcher, *arguments], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("in 2 processes") == done.stderr.count("Wrote ") == 1

    alone, _ = trained(tmp_path, **settings, accumulate=4)
    progress, weights, _ = RunFolder(tmp_path / "two").load()
    assert progress.target_tokens == alone.progress.target_tokens
    assert progress.records[-1].loss == pytest.approx(alone.progress.records[-1].loss, rel=1e-4)
    # The keys' biases have no true gradient, so Adam moves them by rounding noise.
    for name, weight in alone.network.state_dict().items():
        if not name.endswith("kv.bias"):
            torch.testing.assert_close(weights[name], weight, atol=1e-4, rtol=0)
