"""Fine-tuning must not make a model worse, larger or slower."""

import json
import math

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from nmt_export.readers.folder import read_model_folder
from nmt_export.writer import write_model
from nmt_runtime import console
from nmt_runtime.models.manifest import read_manifest
from nmt_train import cli
from nmt_train.recipe.defaults import with_defaults
from nmt_train.training.anchor import pulled_back, relative_change
from nmt_train.training.run_folder import RunFolder
from support.portuguese import PAIRS
from support.random_models import MARIAN_LIKE, T5_LIKE, random_checkpoint
from support.train_toys import KillAt, plan_for, toy_recipe, trainer_for, write_recipe, write_tsv

# What release 0.1.0 wrote to run.id for the toy recipe with fine_tune = "base".
RELEASED_RUN_ID = "f0425dc62e5836e70de15a1d3b339467cf1c723bdc349628273d5c40994bbb66"


def run(*arguments):
    return console.exit_status(cli.train, list(map(str, arguments)))


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model(random_checkpoint(MARIAN_LIKE, MARIAN_LIKE, output_bias=True), tmp_path / "base")
    return {"fine_tune": "base"}


@pytest.mark.parametrize(
    ("stack", "direction", "gentle"),
    [(MARIAN_LIKE, "en-de", True), (MARIAN_LIKE, "de-en", False), (T5_LIKE, "en-de", False)],
    ids=["post-norm", "a new direction", "pre-norm"],
)
def test_the_defaults_suit_the_starting_model_and_a_recipe_overrides_each(tmp_path, stack, direction, gentle):
    corpus = {"path": "toy.tsv", "directions": {direction: 1}}
    recipe = toy_recipe(tmp_path, corpus=[corpus], training={"dropout": 0.1})
    settings = with_defaults(recipe, random_checkpoint(stack, stack)).training
    guards = settings.pretrained_rate < 4e-3, settings.max_change < math.inf, bool(settings.freeze)
    assert guards == (gentle,) * 3 and settings.dropout == 0.1


def test_weights_are_pulled_back_along_their_line_and_only_when_they_have_gone_too_far():
    origin, moved = {"w": torch.tensor([2.0, -2.0])}, {"w": torch.tensor([3.0, -3.0])}
    assert relative_change(moved, origin) == 0.5
    assert pulled_back(moved, origin, 0.1)["w"].tolist() == pytest.approx([2.2, -2.2])
    assert pulled_back(moved, origin, 0.9)["w"].tolist() == [3, -3]


def test_checkpoints_keep_within_the_limit_and_a_killed_run_ends_alike(base, tmp_path):
    plan = plan_for(toy_recipe(tmp_path, model=base, training={"pretrained_rate": 0.05}), tmp_path)
    (unbroken := trainer_for(plan, tmp_path / "unbroken")).run()
    with pytest.raises(KeyboardInterrupt):
        trainer_for(plan, tmp_path / "broken").run(KillAt(6))
    (resumed := trainer_for(plan, tmp_path / "broken")).run()
    live = unbroken.network.state_dict()
    torch.testing.assert_close(resumed.network.state_dict(), live, atol=0, rtol=0)
    saved = RunFolder(tmp_path / "unbroken").average([12])
    origin = {name: torch.tensor(plan.start.checkpoint.weights[name]) for name in saved}
    limit = plan.recipe.training.max_change
    assert relative_change(live, origin) > 10 * limit
    assert relative_change(saved, origin) == pytest.approx(limit, rel=1e-3)


def test_a_run_of_the_first_release_resumes_with_the_settings_that_it_had(base, tmp_path, capsys):
    recipe, work = toy_recipe(tmp_path, model=base), tmp_path / "model.run"
    old = replace(recipe.training, pretrained_rate=4e-3, dropout=0.1, freeze=(), max_change=math.inf)
    with pytest.raises(KeyboardInterrupt):
        trainer_for(plan_for(replace(recipe, training=old), tmp_path), work).run(KillAt(6))
    state = torch.load(work / "state.pt")
    del state["progress"]["baseline"]
    torch.save(state, work / "state.pt")
    (work / "run.id").write_text(RELEASED_RUN_ID)
    assert run(write_recipe(tmp_path / "r.toml", recipe), "-o", "model") == 0
    said = capsys.readouterr().err
    assert "Resuming from step 4" in said and "Step 0" in said and "max_change" not in said


def tuned_student(student, folder, rows, **training):
    pairs = {"path": str(write_tsv(folder / "pairs.tsv", rows)), "columns": ["en", "pt"]}
    recipe = toy_recipe(
        folder,
        corpus=[pairs | {"directions": {"en-pt": 1}, "dev": 6, "test": 2}],
        model={"fine_tune": str(student)},
        training={"accumulate": 1, "validations": 1} | training,
    )
    assert run(write_recipe(folder / "r.toml", recipe), "-o", folder / "tuned") == 0
    return folder / "tuned"


def test_a_ruinous_run_says_so_and_hands_over_the_student_as_it_was(student_en_pt, tmp_path, capsys):
    rows = [(f"{n}. {english}", f"{n}. {portuguese}") for n in range(5) for english, portuguese in PAIRS]
    ruinous = {"steps": 1, "warm_up": 0.0, "pretrained_rate": 0.5, "max_change": 1.0}
    tuned = tuned_student(student_en_pt, tmp_path, rows, **ruinous)
    assert capsys.readouterr().err.splitlines()[-1].startswith("Nothing was gained")
    start, end = map(json.loads, (tuned / "metrics.jsonl").read_text().splitlines())
    assert start["step"] == 0 and start["dev_chrf"] > 70 > 50 > end["dev_chrf"]
    before, after = (read_model_folder(folder).weights for folder in (student_en_pt, tuned))
    assert all(np.array_equal(before[name], after[name]) for name in before)


def test_a_student_learns_a_house_term_and_stays_as_small_and_fast(student_en_pt, tmp_path):
    rows = [
        (f"Open file {n} in the ☃ folder.", f"Abra o ficheiro {n} no diretório ☃.") for n in range(10, 70)
    ]
    tuned = tuned_student(student_en_pt, tmp_path, rows, steps=12)
    start, end = map(json.loads, (tuned / "metrics.jsonl").read_text().splitlines())
    assert end["dev_chrf"] > start["dev_chrf"] + 5
    before, after = read_manifest(student_en_pt), read_manifest(tuned)
    assert after.direction("en", "pt").scores["pairs.chrf"] > start["dev_chrf"] + 5
    assert (after.network, after.decoding.beam_size) == (before.network, 1)
    assert (after.graphs, after.states) == (before.graphs, before.states)
    assert read_model_folder(tuned).input_steps == read_model_folder(student_en_pt).input_steps != {}

    def size(folder, manifest):
        return sum((folder / name).stat().st_size for name in manifest.checksums)

    assert size(tuned, after) < 1.02 * size(student_en_pt, before)
