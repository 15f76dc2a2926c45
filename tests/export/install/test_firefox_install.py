"""Firefox models, from a mock of Mozilla's index or from a folder."""

import dataclasses
import gzip
import json
from pathlib import Path

import pytest

from nmt_export.cli import export
from nmt_export.install import firefox_index, installer, transfer
from nmt_runtime import SearchOptions, Translator
from nmt_runtime.cli import chat, serve
from nmt_runtime.cli.acquire import acquire_route
from nmt_runtime.cli.main import cli
from nmt_runtime.console import exit_status
from nmt_runtime.engine.model import Model
from nmt_runtime.models import catalogue, store
from nmt_runtime.models.manifest import read_manifest
from support import marian_writer as marian
from support.toy_firefox import KNOWN, SIZE, toy_student  # noqa: F401

pytestmark = pytest.mark.usefixtures("mozilla")
NAME, FILES = "firefox-en-de", "models/en-de/tiny/exported"


@pytest.fixture
def student(toy_student):  # noqa: F811
    return toy_student()


def acquired():
    return acquire_route("en", "de").legs[0].name


@pytest.mark.parametrize("split", [False, True])
def test_a_direction_gets_the_firefox_model_first(mozilla, hub, toy_student, nmt_home, capsys, split):  # noqa: F811
    build = mozilla.publish("en-de", toy_student(split))
    assert acquired() == NAME
    assert "Licence: MPL-2.0. Credit: Firefox Translations" in capsys.readouterr().err
    assert Translator.load("en", "de").translate(KNOWN[0][0]) == KNOWN[0][1]
    manifest = store.installed_model(NAME).manifest
    assert manifest.provenance.commit == build["files"]["model"]["uncompressedHash"]
    assert manifest.graphs["int8"].shortlist
    assert not list(nmt_home.glob("downloads/*"))
    assert not hub.requests and {headers["Authorization"] for *_, headers in mozilla.requests} == {None}


def nonsense(student):
    config = marian.student_config(64, SIZE)
    return dataclasses.replace(student, model=marian.binary_model(config, marian.random_tensors(config)))


def flipped(data):
    return data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]


# What to do to the server, given it and the model's entry in its index, and what the user is then told.
FAULTS = {
    "renamed key": (lambda m, b: m.index.update(base=m.index.pop("baseUrl")), "changed its form"),
    "models in a list": (lambda m, b: m.index.update(models=[b]), "changed its form"),
    "no status": (lambda m, b: b.pop("releaseStatus"), "changed its form"),
    "no hash": (lambda m, b: b["files"]["model"].update(uncompressedHash=None), "changed its form"),
    "no vocabulary": (lambda m, b: b["files"].pop("vocab"), "no vocabulary"),
    "not released": (lambda m, b: b.update(releaseStatus=None), "no released model for en-de"),
    "sign-in page": (lambda m, b: m.files.update({"db/models.json": b"<html>"}), "sign-in page"),
    "huge index": (lambda m, b: m.index.update(padding="x" * 10_000), "index is over"),
    "missing file": (lambda m, b: m.files.pop(f"{FILES}/vocab.gz"), "refused it (HTTP 404)"),
    "cut": (lambda m, b: m.cuts.extend([5000, 0, 0]), "broke off"),
    "wrong hash": (lambda m, b: b["files"]["model"].update(uncompressedHash="0" * 64), "fails its checksum"),
    "damaged vocabulary": (
        lambda m, b: m.files.update({(path := f"{FILES}/vocab.gz"): flipped(m.files[path])}),
        "vocab.spm.gz arrived damaged",
    ),
    "another vocabulary": (
        lambda m, b: m.files.update(
            {f"{FILES}/vocab.gz": gzip.compress(marian.student_vocabulary(["a"], 263))}
        ),
        "belongs to another model",
    ),
    "silent index": (lambda m, b: setattr(m, "silent_on", "models.json"), "did not answer in time"),
    "silent file": (lambda m, b: setattr(m, "silent_on", "model.gz"), "did not answer in time"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_is_explained_and_remembered_and_the_next_rank_is_taken(
    mozilla, student, hub, put, starters, monkeypatch, capsys, fault
):
    spoil, reason = FAULTS[fault]
    spoil(mozilla, mozilla.publish("en-de", student))
    put("basic", "en-de", into=starters)
    monkeypatch.setattr(firefox_index, "MAX_INDEX_BYTES", 10_000)
    if mozilla.silent_on:
        limit = "FIRST_ANSWER_SECONDS" if fault == "silent index" else "SILENCE_SECONDS"
        monkeypatch.setattr(transfer, limit, 0.2)
    assert acquired() == "basic"
    assert "opus-mt-en-de" in hub.requests[0][1]
    (line,) = (line for line in capsys.readouterr().err.splitlines() if line.startswith(f"{NAME} was not"))
    assert reason in line
    mozilla.requests.clear()
    assert (acquired(), mozilla.requests) == ("basic", [])


def test_nonsense_fails_the_known_answers_and_opus_mt_is_installed(
    mozilla, student, hub, trained_marian, capsys
):
    mozilla.publish("en-de", nonsense(student))
    hub.serve("Helsinki-NLP/opus-mt-en-de", trained_marian)
    assert [acquired()] == store.installed_names() == ["opus-mt-en-de"]
    assert f"{NAME} was not installed: it failed the known-answer check" in capsys.readouterr().err


def test_a_cut_download_is_resumed(mozilla, student, models):
    mozilla.publish("en-de", student)
    mozilla.cuts = [5000, 0, 0]
    assert (models("install", NAME)[0], models("install", NAME)[0]) == (1, 0)
    assert [headers["Range"] for _, path, headers in mozilla.requests if "model.gz" in path][
        -1
    ] == "bytes=5000-"


@pytest.mark.parametrize(
    ("name", "builds", "best"),
    [
        (
            NAME,
            [("en-de", "base", None), ("en-de", "base-memory", "Nightly"), ("en-de", "tiny", "Release")],
            2,
        ),
        (NAME, [("en-de", "tiny", "Release"), ("en-de", "base-memory", "Release")], 1),
        (NAME, [("en-de", "base", "Release Desktop"), ("en-de", "base-memory", "Release Android")], 1),
        (NAME, [("en-de", "base", None), ("en-de", "unheard-of", "Nightly")], 1),
        ("firefox-bs-en", [("bs-en", "tiny", "Release"), ("hbs-en", "base-memory", "Release")], 1),
        ("firefox-en-zh", [("en-zh_hant", "base-memory", "Release"), ("en-zh", "tiny", "Release")], 1),
    ],
)
def test_without_scores_a_released_build_of_the_usual_shape_is_chosen(mozilla, student, name, builds, best):
    mozilla.index["models"]["en-xx"] = "an oddity elsewhere"
    for key, architecture, status in builds:
        mozilla.publish(key, student, status=status, architecture=architecture)
    firefox_index.fetch_release(catalogue.find_entry(name), Path("download"), (events := []).append)
    assert {tuple(path.split("/")[1:3]) for _, path, _ in mozilla.requests[1:]} == {builds[best][:2]}
    assert ("Nightly" in events[0].message) == (builds[best][2] == "Nightly")


@pytest.mark.parametrize(
    ("small_score", "chosen"),
    [(0.87, "tiny"), (0.86, "tiny"), (0.859, "tiny"), (0.85, "base"), ("?", "base")],
)
def test_the_smaller_build_is_chosen_unless_the_larger_scores_better(mozilla, student, small_score, chosen):
    for architecture, status, size, score in [
        ("base", "Release Desktop", 60, 0.86),
        ("tiny", "Release Android", 17, small_score),
        ("base-memory", None, 10, 0.99),
    ]:
        build = mozilla.publish("en-de", student, status=status, architecture=architecture)
        build["files"]["model"]["uncompressedSize"] = size
        build["metrics"] = {"flores200-plus": {"comet22": score}}
    index = firefox_index.read_index(json.dumps(mozilla.index).encode())
    assert firefox_index.best_build(index, ["en-de"]).architecture == chosen


WAYS_IN = {
    "translate": acquired,
    "translate --model": lambda: acquire_route("en", "de", [NAME]),
    "a direction": lambda: exit_status(cli, ["models", "install", "en-de"]) == 0,
    "a name": lambda: exit_status(cli, ["models", "install", NAME]) == 0,
    "chat": lambda: chat.build_app(("en", "de"), (NAME,), None, offline=False),
    "serve": lambda: serve._download_named((NAME,)) is None,
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_the_reverse_is_installed_too(mozilla, student, monkeypatch, way):
    monkeypatch.setattr(installer, "check_known_answers", lambda _: None)  # the toy knows one direction
    mozilla.publish("en-de", student)
    mozilla.publish("de-en", student)
    assert WAYS_IN[way]()
    assert store.installed_names() == ["firefox-de-en", NAME]


@pytest.mark.parametrize("fault", ["unlisted", "nonsense", "in the way"])
def test_a_reverse_that_fails_costs_one_line_and_no_later_wait(mozilla, hub, student, models, fault):
    mozilla.publish("en-de", student)
    if fault != "unlisted":
        mozilla.publish("de-en", nonsense(student))
    if fault == "in the way":
        (store.model_folder("firefox-de-en") / "notes").mkdir(parents=True)
    status, _, said = models("install", "en-de")
    assert status == 0 and said.splitlines()[-1].startswith(f"{NAME} works, but its reverse is missing")
    assert store.installed_names() == [NAME] and not hub.requests
    mozilla.requests.clear()
    assert (acquired(), mozilla.requests) == (NAME, [])


def test_a_language_gets_the_direction_that_can_be_had_and_an_error_for_the_other(mozilla, student, models):
    mozilla.publish("en-de", student)
    status, _, said = models("install", "German")
    assert (status, store.installed_names()) == (1, [NAME]) and "no model for German to English" in said
    assert said.count("firefox-de-en was not installed") == 1


def test_a_lower_rank_is_kept_and_the_list_shows_the_better_one(mozilla, student, models, put):
    mozilla.publish("en-de", student)
    put("opus-mt-en-de", "en-de")
    put("mine", "en-fr")
    assert acquired() == "opus-mt-en-de"
    _, table, said = models("list", "--available")
    assert f"default, {NAME} is better" in table and f"models install {NAME}" in said
    assert [line.split()[2:] for line in table.splitlines() if line.startswith("firefox-en-hi ")] == [
        ["available", "17", "MB", "MPL-2.0", "untested", "with", "real", "weights"]
    ]
    assert [row["better"] for row in json.loads(models("list", "--json")[1])] == [None, NAME]
    assert not mozilla.requests
    assert (models("install", "en-de")[0], acquired()) == (0, NAME)
    assert "better" not in models("list")[1]


def test_a_folder_is_installed_and_a_pack_carries_its_shortlist(student, models):
    assert models("install", student.write(Path("tiny-ende"), gzipped=True))[0] == 0
    assert models("pack", "tiny-ende")[0] == models("install", "tiny-ende.nmtpack", "--name", "copy")[0] == 0
    assert Translator.load("en", "de", model="copy").translate(KNOWN[1][0]) == KNOWN[1][1]


def test_a_model_searches_as_it_was_made_to_unless_asked(mozilla, student, put, monkeypatch, capsys):
    def spy(model, requests, *others):
        beams.append(requests[0].search.beam_size)
        return stream(model, requests, *others)

    mozilla.publish("en-de", student)
    assert exit_status(export, [NAME, "out"]) == 0 and read_manifest(Path("out")).decoding.beam_size == 1
    Path("in.txt").write_text(KNOWN[0][0])
    beams, stream = [], Model.stream
    monkeypatch.setattr(Model, "stream", spy)
    command = ["translate", "in.txt", "--from", "en", "--to", "de", "--model", "out"]
    assert exit_status(cli, command) == exit_status(cli, [*command, "--beam", "3"]) == 0
    Translator.load("en", "de", model="out", search=SearchOptions(beam_size=2)).translate(KNOWN[0][0])
    Translator.load("en", "de", model="out").translate_detailed(KNOWN[0][0], alternatives=4)
    Translator.load("pt", "de", model=[put("first", "pt-en"), "out"]).translate("Onde fica a estação?")
    assert beams[:5] == [1, 3, 2, 5, 4] and 1 in beams[5:]
