import json
import shutil

import pytest
import torch

from nmt_runtime import console
from nmt_runtime.models.manifest import read_manifest
from nmt_runtime.translator import Translator
from nmt_train import cli
from nmt_train.corpora.dataset import load_dataset
from nmt_train.training import loop, reports
from nmt_train.training.run_folder import RunFolder
from support.train_toys import toy_pairs, toy_recipe, write_recipe, write_tsv

LEARNING = {"steps": 250, "accumulate": 1, "batch_tokens": 300, "learning_rate": 0.01, "dropout": 0.0}


def run(*arguments):
    return console.exit_status(cli.train, list(map(str, arguments)))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    torch.set_num_threads(1)
    corpus = {"path": "toy.tsv", "columns": ["en", "de"], "directions": {"en-de": 1, "de-en": 1}}
    recipe = toy_recipe(folder, corpus=[corpus | {"credit": "A <b>toy</b>"}], training=LEARNING)
    assert run(write_recipe(folder / "r.toml", recipe), "-o", folder / "model") == 0
    return folder / "model", load_dataset(recipe, folder)


def test_a_toy_task_is_learnt_in_both_directions_and_the_runtime_translates_unseen_sentences(toy):
    folder, dataset = toy
    for pairs in dataset.test:
        translator = Translator.load(*pairs.direction.split("-"), model=str(folder))
        found = [translator.translate(source).lower() for source in pairs.sources]
        assert sum(a == b for a, b in zip(found, pairs.targets, strict=True)) >= 0.9 * len(found)


def test_the_folder_holds_scores_metrics_plots_and_a_card_and_the_checkpoints_are_gone(toy):
    folder, _ = toy
    assert read_manifest(folder).direction("en", "de").scores["toy.chrf"] > 90
    records = [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]
    assert records[-1]["dev_loss"] < records[0]["dev_loss"]
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "| en-de | toy |" in card and r"A \<b\>toy" in card
    assert not folder.with_name("model.run").exists()


def test_a_model_of_ours_is_fine_tuned_from_two_aligned_files_and_replaced_only_by_force(
    toy, tmp_path, capsys
):
    folder = shutil.copytree(toy[0], tmp_path / "model")
    files = [
        write_tsv(tmp_path / f"c.{code}", [[pair[n]] for pair in toy_pairs()])
        for n, code in enumerate(["en", "de"])
    ]
    arguments = [
        "--corpus",
        *files,
        "--from",
        "de",
        "--to",
        "English",
        "--fine-tune",
        folder,
        "--steps",
        2,
        "-o",
        folder,
    ]
    assert run(*arguments) == 1
    assert "--force replaces it" in capsys.readouterr().err
    assert run(*arguments, "--force") == 0
    (direction,) = read_manifest(folder).directions
    assert direction.source == "de" and direction.scores["c.chrf"] > 80


def test_a_corpus_and_two_languages_are_enough(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tsv(tmp_path / "my.tsv", [("en", "de"), *toy_pairs()[:12]])
    assert run("--corpus", "my.tsv", "--from", "en", "--to", "de", "--minutes", 1e-6) == 0
    assert read_manifest(tmp_path / "model-en-de").direction("en", "de")


def test_a_stopped_run_resumes_and_is_not_mistaken_for_another(tmp_path, monkeypatch, capsys):
    def stop(*_):
        raise KeyboardInterrupt

    recipe, output = write_recipe(tmp_path / "r.toml", toy_recipe(tmp_path)), tmp_path / "model"
    other = write_recipe(tmp_path / "other.toml", toy_recipe(tmp_path, seed=5))
    with monkeypatch.context() as patch:
        patch.setattr(reports.Reporter, "stepped", lambda _, progress, spent: progress.step == 6 and stop())
        assert run(recipe, "-o", output) == console.INTERRUPTED
    assert not output.exists()
    assert run(other, "-o", output) == 1
    assert "other settings or data" in capsys.readouterr().err
    assert run(recipe, "-o", output) == 0
    assert "Resuming from step 4" in capsys.readouterr().err


def test_a_diverging_run_names_the_cause_and_keeps_its_best_checkpoint(tmp_path, monkeypatch, capsys):
    step = loop.Optimizer.step

    def spoiling(optimizer, progress):
        step(optimizer, progress)
        if progress >= 0.5:
            optimizer._weights[0][0].data.fill_(torch.nan)

    monkeypatch.setattr(loop.Optimizer, "step", spoiling)
    assert run(write_recipe(tmp_path / "r.toml", toy_recipe(tmp_path)), "-o", tmp_path / "model") == 1
    message = capsys.readouterr().err.splitlines()[-1]
    assert "diverged at step 8: the loss is nan" in message and "(step 4)" in message
    assert read_manifest(tmp_path / "model.run/best").direction("en", "de")


def test_other_folders_and_running_runs_are_left_alone(tmp_path, capsys):
    recipe = write_recipe(tmp_path / "r.toml", toy_recipe(tmp_path))
    assert run(recipe, "-o", tmp_path, "--force") == 1
    assert run(recipe, "-o", tmp_path / "model", "--work", tmp_path, "--force") == 1
    with RunFolder(tmp_path / "model.run").claim("another", force=False):
        assert run(recipe, "-o", tmp_path / "model", "--force") == 1
    errors = capsys.readouterr().err
    assert all(
        cause in errors for cause in ("not a model folder", "not a training run's", "another run is using")
    )
    assert {path.name for path in tmp_path.iterdir()} == {"r.toml", "toy.tsv"}


def test_statistics_train_nothing(tmp_path, capsys):
    assert run(write_recipe(tmp_path / "r.toml", toy_recipe(tmp_path)), "--statistics") == 0
    assert "236 pairs to train on, of 252" in capsys.readouterr().out


@pytest.mark.parametrize("languages", [("en", "zh-TW"), ("zh-Hant", "en")])
def test_a_language_may_have_a_script(tmp_path, capsys, languages):
    corpus = write_tsv(tmp_path / "c.tsv", [(f"I have {n} books.", f"我有{n}本書。") for n in range(20)])
    arguments = ["--from", languages[0], "--to", languages[1], "--columns", "en,zh-Hant", "--statistics"]
    assert run("--corpus", corpus, *arguments) == 0
    assert "zh-Hant: " in capsys.readouterr().out
