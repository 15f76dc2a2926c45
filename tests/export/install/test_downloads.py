"""Transfers, against a hub that cuts, stalls and corrupts them."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from huggingface_hub import constants

from nmt_export.install import transfer
from nmt_export.install.hub import fetch_checkpoint, fetch_snapshot
from nmt_export.install.setbacks import SourceError
from nmt_runtime.models import store
from support.mock_hub import WEIGHTS

HUB_ID = "Helsinki-NLP/opus-mt-en-de"
INSTALL = [sys.executable, "-c", "from nmt_runtime.cli.main import main; main()", "models", "install", HUB_ID]


@pytest.fixture
def files(hub, trained_marian):
    return hub.serve(HUB_ID, trained_marian)


def fetch(events=None):
    return fetch_snapshot(HUB_ID, Path("download"), [].append if events is None else events.append).folder


def test_only_what_is_read_is_fetched_and_all_from_one_commit(hub, files):
    needed = dict(files)
    files |= dict.fromkeys(["tf_model.h5", "rust_model.ot", "flax_model.msgpack", "pytorch_model.bin"], b"x")
    folder = fetch(events := [])
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == needed
    assert [path.split("/")[-2] for _, path, _ in hub.requests] == ["main"] + [hub.commit] * (
        len(hub.requests) - 1
    )
    total = sum(len(data) for name, data in needed.items() if name != "config.json")
    assert events[0].message.startswith(f"Downloading opus-mt-en-de: {total / 1e6:.1f} MB")
    assert (events[-1].done, events[-1].total) == (total, total)


def test_the_saved_token_goes_only_with_models_outside_the_catalogue(hub, files, trained_marian):
    fetch()
    assert {headers["Authorization"] for *_, headers in hub.requests} == {None}
    hub.serve("someone/private", trained_marian)
    fetch_checkpoint("someone/private")
    assert hub.requests[-1][2]["Authorization"] == "Bearer made-up"


def test_shards_are_fetched(hub, trained_marian):
    index = json.dumps({"weight_map": {"a": "one.bin", "b": "two.bin"}}).encode()
    shards = {WEIGHTS: None, "pytorch_model.bin.index.json": index, "one.bin": b"1", "two.bin": b"2"}
    expected = hub.serve(HUB_ID, trained_marian, **shards)
    assert {path.name: path.read_bytes() for path in fetch().iterdir()} == expected


def test_a_cut_transfer_carries_on(hub, files):
    hub.cuts = [1000, 0, 500, 500]
    assert (fetch() / WEIGHTS).read_bytes() == files[WEIGHTS]
    assert hub.weight_ranges == [None, "bytes=1000-", "bytes=1000-", "bytes=1500-", "bytes=2000-"]


def test_a_server_without_ranges_starts_again_but_not_for_ever(hub, files):
    hub.ranges, hub.cuts = False, [1000] * 3
    with pytest.raises(SourceError, match="broke off"):
        fetch()
    assert (fetch() / WEIGHTS).read_bytes() == files[WEIGHTS]


def test_parts_of_two_commits_are_never_joined(hub, files):
    hub.cuts = [1000, 0, 0]
    with pytest.raises(SourceError, match="broke off"):
        fetch()
    hub.commit = "b" * 40
    assert list(Path("download").iterdir()) != [fetch()] == list(Path("download").iterdir())
    assert hub.weight_ranges[-1] is None


def test_damage_is_caught_and_a_damaged_part_is_fetched_again(hub, files):
    hub.corrupt = True
    with pytest.raises(SourceError, match="arrived damaged"):
        fetch()
    hub.cuts = [1000, 0, 0]
    with pytest.raises(SourceError, match="broke off"):
        fetch()
    hub.corrupt = False
    assert (fetch() / WEIGHTS).read_bytes() == files[WEIGHTS]


def test_time_outs_are_our_own(hub, files, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**9)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    monkeypatch.setattr(transfer, "SILENCE_SECONDS", 1.5)
    hub.stall, hub.cuts = True, [1000]
    assert (fetch() / WEIGHTS).read_bytes() == files[WEIGHTS]
    monkeypatch.setattr(transfer, "FIRST_ANSWER_SECONDS", 0.05)
    hub.silent = True
    with pytest.raises(SourceError, match="did not answer in time"):
        fetch()


def test_the_hub_library_s_cache_is_read_in_place(hub, files, models):
    repository = Path(constants.HF_HUB_CACHE, "models--Helsinki-NLP--opus-mt-en-de")
    (snapshot := repository / "snapshots" / hub.commit).mkdir(parents=True)
    for name, data in files.items():
        (snapshot / name).write_bytes(data)
    assert models("install", HUB_ID)[0] == 0
    assert [method for method, *_ in hub.requests] == ["HEAD"]
    assert {path.name for path in snapshot.iterdir()} == set(files)


def test_a_checkpoint_for_training_is_fetched_once(hub, trained_marian):
    hub.serve("someone/encoder", trained_marian, **{"config.json": b'{"model_type": "bert"}'})
    folder = fetch_checkpoint("someone/encoder", ["source.spm"])
    assert {path.name for path in folder.iterdir()} == {"config.json", "source.spm", WEIGHTS}
    hub.requests.clear()
    assert (fetch_checkpoint("someone/encoder", ["source.spm"]), hub.requests) == (folder, [])


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_after_a_kill_two_processes_resume_and_install_once(hub, files, nmt_home):
    hub.stall, hub.cuts = True, [100_000]
    with subprocess.Popen(INSTALL, stderr=subprocess.DEVNULL) as killed:
        while not any(path.stat().st_size for path in nmt_home.rglob(f"{WEIGHTS}.partial")):
            assert killed.poll() is None
            time.sleep(0.05)
        killed.send_signal(signal.SIGKILL)
    kept = next(nmt_home.rglob(f"{WEIGHTS}.partial")).stat().st_size
    assert store.installed_names() == []

    both = [subprocess.Popen(INSTALL, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    said = "".join(process.communicate()[1] for process in both)
    assert [process.returncode for process in both] == [0, 0]
    assert (said.count("Installed opus-mt-en-de"), said.count("already installed")) == (1, 1)
    assert hub.weight_ranges == [None, f"bytes={kept}-"]
