import json
import shutil
from pathlib import Path

import pytest

from nmt_export.install import installer
from nmt_runtime.models import store
from support.model_store import *  # noqa: F403
from support.toy_marian import change_json


def directions(name):
    return [f"{each.source}-{each.target}" for each in store.installed_model(name).manifest.directions]


def test_the_list_has_a_row_for_each_model_and_direction(models, put, starters, hub):
    assert json.loads(models("list", "--json")[1]) == []
    put("basic", "en-de", "en-ko", into=starters, phrasebook=True)
    put("t5-small", "en-de")
    keys = ("name", "source", "target", "status", "default", "phrasebook")
    assert [tuple(row[key] for key in keys) for row in json.loads(models("list", "--json")[1])] == [
        ("t5-small", "en", "de", "installed", True, False),
        ("basic", "en", "de", "starter", False, True),
        ("basic", "en", "ko", "starter", True, True),
    ]
    assert ["phrasebook grade" in line for line in models("list")[1].splitlines()] == [
        False,
        False,
        True,
        True,
    ]
    assert not hub.requests


def test_the_catalogue_says_what_is_not_known(models):
    lines = {line.split()[0]: line for line in models("list", "--available")[1].splitlines()}
    for word in ("estimate", "unverified", "untested"):
        assert word in lines["opus-mt-en-es"] and word not in lines["t5-small"]


def test_a_damaged_model_is_listed_as_such_and_can_be_replaced_or_removed(models, put):
    (put("t5-small", "en-de") / "source.spm").write_bytes(b"")
    assert "--force" in models("install", "t5-small")[2]
    (put("mine", "en-de") / "manifest.json").write_text("{")
    status, listed, said = models("list")
    assert status == 0 and "mine" not in listed and "models remove mine" in said
    assert (models("remove", "mine", "google-t5/t5-small")[0], store.installed_names()) == (0, [])


def test_a_folder_is_copied_and_replaced_only_by_force(models, put, tmp_path):
    first, second = put("mine", "en-de", into=tmp_path / "a"), put("mine", "en-fr", into=tmp_path / "b")
    assert models("install", first)[0] == 0
    status, _, said = models("install", second)
    assert (status, directions("mine")) == (1, ["en-de"]) and "--force" in said
    assert models("install", second, "--name", "other")[0] == models("install", second, "--force")[0] == 0
    shutil.rmtree(second)
    assert directions("mine") == directions("other") == ["en-fr"]


def test_a_checkpoint_folder_is_converted_and_a_borrowed_name_brings_no_check(models, trained_marian):
    checkpoint = shutil.copytree(trained_marian, "opus-mt-en-hi")
    assert models("install", checkpoint, "--from", "en", "--to", "hi", "--prefix", "")[0] == 0
    assert directions("opus-mt-en-hi") == ["en-hi"]


def test_nothing_but_a_model_is_ever_deleted(models, put, starters, tmp_path, nmt_home):
    (notes := store.model_folder("mine") / "notes.txt").parent.mkdir(parents=True)
    notes.write_text("keep")
    outside, starter = put("mine", "en-de", into=tmp_path), put("basic", "en-de", into=starters)
    assert models("install", outside, "--force")[0] == 1
    for name in ("mine", outside, "..", ".", "", "../models", nmt_home, "basic", "starter"):
        assert models("remove", name)[0] == 1
    store.model_folder("linked").symlink_to(outside)
    assert models("remove", "linked")[0] == 0
    assert notes.exists() and store.is_model_folder(outside) and store.is_model_folder(starter)


def test_a_model_s_own_words_cannot_command_the_terminal(models, put):
    change_json(put("mine", "en-de") / "manifest.json", provenance={"name": "mine", "licence": "\x1b[2J"})
    assert "\\x1b[2J" in models("list")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a model"),
        (["t5-smal"], "models list --available"),
        (["missing.nmtpack"], "is not a file"),
        (["en-en"], "both English"),
        (["en-sw"], "no model translates English to Swahili"),
        (["Swahili"], "no model translates English to Swahili"),
        (["English"], "name the other"),
        (["en-de-fr"], "is not a file, a language"),
        (["German-"], "is not a file, a language"),
        (["documents"], "neither a model nor a checkpoint"),
        (["t5-small", "--name", "mine"], "--name goes with"),
    ],
)
def test_a_bad_request_gets_one_line_and_no_download(models, hub, arguments, cause):
    Path("documents").mkdir()
    status, _, said = models("install", *arguments)
    assert status != 0 and cause in said and said.count("\n") == 1 and not hub.requests


@pytest.fixture
def asked(monkeypatch):
    """The models that would be downloaded, in order."""
    names = []
    monkeypatch.setattr(installer, "install_from_hub", lambda name, *_: names.append(name))
    return names


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("Japanese Portuguese", "en-ja ja-en en-pt pt-en"),
        ("hi DE", "en-hi hi-en en-de de-en"),
        ("English français", "en-fr fr-en"),
        ("pt-BR es-419", "en-pt pt-en en-es es-en"),
        ("zh-TW", "en-zh_hant zh_hant-en"),
        ("zh-Hant-en en-zh_hant", "zh_hant-en en-zh_hant"),
        ("Norwegian", "en-nb nb-en"),
        ("fr-CA", "en-fr fr-en"),
        ("fr-ca", "fr-en en-ca"),
        ("EN-DE English-Thai pt-BR-en", "en-de en-th pt-en"),
    ],
)
def test_a_language_brings_both_directions_and_a_region_is_no_direction(models, asked, arguments, expected):
    assert models("install", *arguments.split())[0] == 0
    assert asked == [f"firefox-{direction}" for direction in expected.split()]


def test_a_language_with_one_direction_gets_it_and_is_told_of_the_other(models, asked):
    status, _, said = models("install", "Tamil")
    assert (status, asked) == (0, ["firefox-en-ta"]) and "No model translates Tamil to English" in said


def test_a_direction_that_only_an_installed_model_serves_is_no_failure(models, put, asked):
    put("firefox-ta-en", "ta-en")
    status, _, said = models("install", "ta-en")
    assert (status, asked) == (0, []) and "firefox-ta-en translates Tamil to English already" in said


def test_a_student_of_format_1_is_listed_as_slower(models, put, request):
    put("mine", "en-fr")
    assert models("install", request.config.rootpath / "tests/data/student-format-1.nmtpack")[0] == 0
    _, table, said = models("list")
    assert [line.split()[0] for line in table.splitlines() if "slower than a fresh" in line] == [
        "released-student"
    ]
    assert "install --force" in said
