"""From a direction or a name to an installed model."""

import errno
import json
import re
import time
from pathlib import Path

import pytest
from huggingface_hub import constants
from safetensors.numpy import load, save

from nmt_export.cli import export
from nmt_export.install import installer as install
from nmt_export.install import setbacks
from nmt_export.install.known_answers import known_sentences
from nmt_runtime.cli.acquire import acquire_route, installer
from nmt_runtime.console import exit_status
from nmt_runtime.engine.model import Model
from nmt_runtime.errors import ModelError
from nmt_runtime.models import store
from nmt_runtime.models.manifest import read_manifest
from support.mock_hub import WEIGHTS

OPUS, T5 = "Helsinki-NLP/opus-mt-en-de", "google-t5/t5-small"


def acquired(*arguments, **options):
    return [leg.name for leg in acquire_route(*arguments, **options).legs]


def languages(source, target):
    return {"tokenizer_config.json": json.dumps({"source_lang": source, "target_lang": target}).encode()}


def nonsense(checkpoint):
    tensors = load((checkpoint / WEIGHTS).read_bytes())
    return {WEIGHTS: save(tensors | {"model.shared.weight": tensors["model.shared.weight"][::-1].copy()})}


def leftovers(home):
    return [*home.glob("downloads/*"), *home.glob("models/.*"), *Path(constants.HF_HUB_CACHE).iterdir()]


@pytest.fixture
def second_rank(hub, trained_marian, monkeypatch):
    """A model for English to German behind opus-mt-en-de, as t5-small is, but small enough for a test."""
    hub.serve(T5, trained_marian)
    t5 = install.catalogue.find_entry(T5)
    only_german = type(t5)(origin=T5, pairs=t5.pairs[:1], download_mb=1)
    entries = tuple(only_german if entry == t5 else entry for entry in install.catalogue.entries())
    monkeypatch.setattr(install.catalogue, "entries", lambda: entries)


def test_a_missing_model_is_installed_once_and_then_the_network_is_left_alone(
    hub, trained_marian, nmt_home, put, starters, capsys
):
    put("basic", "en-de", into=starters)
    hub.serve(OPUS, trained_marian)
    assert acquired("en", "de") == ["opus-mt-en-de"]
    output = capsys.readouterr()
    assert not output.out and " MB" in output.err and "CC-BY-4.0" in output.err and "Helsinki" in output.err
    provenance = store.installed_model(OPUS).manifest.provenance
    assert (provenance.origin, provenance.commit) == (OPUS, hub.commit)
    assert leftovers(nmt_home) == []
    hub.requests.clear()
    assert acquired("en", "de") == acquired("en", "de", [OPUS]) == ["opus-mt-en-de"]
    assert (hub.requests, capsys.readouterr().err) == ([], "")


def test_offline_never_asks(hub, put, starters):
    put("basic", "en-de", into=starters)
    assert acquired("en", "de", offline=True) == ["basic"]
    for arguments in (("en", "fr"), ("en", "de", ["t5-small"])):
        with pytest.raises(ModelError, match="models install"):
            acquire_route(*arguments, offline=True)
    assert acquired("en", "de", ["starter"]) == ["basic"]
    assert not hub.requests


def test_the_hub_s_own_offline_switch_is_obeyed_and_not_remembered(hub, put, starters, monkeypatch, nmt_home):
    put("basic", "en-de", into=starters)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (acquired("en", "de"), hub.requests, list(nmt_home.glob("setbacks/*"))) == (["basic"], [], [])


def test_a_refusal_takes_the_next_rank_for_good_until_an_install_asks(
    hub, second_rank, trained_marian, models, capsys
):
    assert acquired("en", "de") == ["t5-small"]
    assert "opus-mt-en-de was not installed: the hub refused it (HTTP 403)" in capsys.readouterr().err
    hub.serve(OPUS, trained_marian)
    assert acquired("en", "de") == ["t5-small"]
    assert models("install", "en-de")[0] == 0
    assert acquired("en", "de") == ["opus-mt-en-de"]


def test_nonsense_is_refused_with_its_reason(hub, second_rank, trained_marian, nmt_home, capsys):
    hub.serve(OPUS, trained_marian, **nonsense(trained_marian))
    assert acquired("en", "de") == store.installed_names() == ["t5-small"]
    said = capsys.readouterr().err
    assert "opus-mt-en-de was not installed: it failed the known-answer check" in said and "30 days" in said
    assert leftovers(nmt_home) == []


@pytest.mark.parametrize(
    ("status", "pause", "stated"),
    [(403, setbacks.REFUSED, "24 hours"), (503, setbacks.UNREACHABLE, "60 minutes")],
)
def test_a_failed_source_is_left_alone_for_the_stated_time(
    hub, put, starters, models, monkeypatch, capsys, status, pause, stated
):
    put("basic", "de-en", into=starters)
    hub.status_of_others, now = status, time.time()
    for later, requests in ((0, 1), (pause - 60, 1), (pause + 60, 2)):
        monkeypatch.setattr(time, "time", lambda later=later: now + later)
        assert (acquired("de", "en"), len(hub.requests)) == (["basic"], requests)
    said = re.sub("firefox-de-en was not installed.*", "", capsys.readouterr().err)
    assert (said.count(f"Not trying again for {stated}"), said.count("Falling back")) == (2, 3)
    assert (models("install", "opus-mt-de-en")[0], len(hub.requests)) == (1, 3)


def test_unreachable_servers_are_one_line_a_model(hub, put, starters, capsys):
    put("basic", "en-de", into=starters)
    hub.shutdown()
    hub.server_close()
    assert acquired("en", "de") == ["basic"]
    assert ["unreachable" in line for line in capsys.readouterr().err.splitlines()] == [True] * 3 + [False]


def test_a_broken_download_resumes_and_is_not_displaced_by_a_worse_model(
    hub, second_rank, trained_marian, models
):
    hub.serve(OPUS, trained_marian)
    hub.cuts = [5000, 0, 0]
    with pytest.raises(ModelError, match="models install en-de"):
        acquire_route("en", "de")
    assert "opus-mt-en-de is partly downloaded" in models("list")[2]
    assert (acquired("en", "de"), hub.weight_ranges[-1]) == (["opus-mt-en-de"], "bytes=5000-")


def test_a_pivot_installs_both_legs_and_one_install_serves_several_directions(hub, trained_marian):
    hub.serve("Helsinki-NLP/opus-mt-ROMANCE-en", trained_marian, **languages("ROMANCE", "en"))
    hub.serve("Helsinki-NLP/opus-mt-en-zlw", trained_marian, **languages("en", "zlw"))
    assert acquired("pt", "pl") == ["opus-mt-ROMANCE-en", "opus-mt-en-zlw"]
    hub.requests.clear()
    texts = known_sentences()["ro"]
    for leg in acquire_route("ro", "pl").legs:
        texts = [best.text for best, *_ in Model(leg.folder).translate(texts, leg.direction)]
    assert (texts, hub.requests) == (known_sentences()["pl"], [])


@pytest.mark.parametrize(
    "arguments", [("de", "sw"), ("de", "en", ["t5-small"]), ("en", "de", ["t5-small", "./typo"])]
)
def test_nothing_is_downloaded_that_could_not_serve(hub, arguments):
    with pytest.raises(ModelError):
        acquire_route(*arguments)
    assert not hub.requests


def test_a_hub_id_is_checked_by_checksums_alone_and_takes_the_asked_languages(hub, trained_marian):
    hub.serve(
        "someone/tuned",
        trained_marian,
        **nonsense(trained_marian),
        **languages(None, "de"),
        **{"README.md": b"---\nlicense: mit\n---"},
    )
    assert acquired("sv", "de", ["someone/tuned"]) == ["someone/tuned"]
    assert store.installed_model("someone/tuned").manifest.provenance.licence == "mit"


def test_given_directions_add_to_the_catalogue_s_and_are_never_dropped_in_silence(
    hub, trained_marian, models
):
    hub.serve(OPUS, trained_marian)
    polish = ("install", OPUS, "--from", "en", "--to", "pl")
    assert models("install", OPUS)[0] == 0
    status, _, said = models(*polish)
    assert status == 1 and "--force" in said
    assert "Installed opus-mt-en-de (en-de, en-pl)" in models(*polish, "--force")[2]


def test_a_hub_id_that_states_other_languages_is_not_relabelled(hub, trained_marian):
    hub.serve("someone/tuned", trained_marian)
    with pytest.raises(ModelError, match="does not translate Swedish to German, only en-de"):
        acquire_route("sv", "de", ["someone/tuned"])


def test_another_kind_of_model_is_refused_before_its_weights_are_fetched(hub, trained_marian, models):
    hub.serve("someone/bert", trained_marian, **{"config.json": b'{"model_type": "bert"}'})
    status, _, said = models("install", "someone/bert")
    assert (status, hub.weight_ranges) == (1, []) and "only T5 and Marian" in said


def test_export_takes_a_hub_id_and_keeps_no_checkpoint(hub, trained_marian, nmt_home):
    hub.serve("someone/tuned", trained_marian)
    assert exit_status(export, ["someone/tuned", "out"]) == 0
    assert (read_manifest(Path("out")).provenance.origin, leftovers(nmt_home)) == ("someone/tuned", [])


@pytest.mark.parametrize(
    ("fault", "status", "said", "downloads"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 1, "No space left", 0),
        (KeyboardInterrupt(), 130, "Interrupted", 1),
    ],
)
def test_a_full_disk_or_an_interrupt_leaves_the_old_model_whole(
    hub, trained_marian, put, models, monkeypatch, nmt_home, fault, status, said, downloads
):
    def fail(_folder):
        raise fault

    hub.serve(OPUS, trained_marian)
    folder = put("opus-mt-en-de", "en-de")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(install, "calibrate", fail)
    result = models("install", OPUS, "--force")
    assert result[0] == status and said in result[2].splitlines()[-1]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert leftovers(nmt_home) == [store.download_folder(OPUS)] * downloads
    assert not list(nmt_home.glob("setbacks/*"))


def test_an_interface_can_cancel_by_raising(hub, trained_marian):
    def cancel(event):
        if event.done:
            raise LookupError

    hub.serve(OPUS, trained_marian)
    with pytest.raises(LookupError):
        installer()("en", "de", cancel)
    assert store.installed_names() == []
    assert installer()("en", "de", [].append).legs[0].name == "opus-mt-en-de"
