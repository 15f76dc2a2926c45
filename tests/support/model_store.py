"""Fixtures for tests of the store: servers that begin by refusing all, no starters, and toy models."""

import shutil
import threading

import pytest
from huggingface_hub import constants
from msgspec.structs import replace

from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.cli.main import cli
from nmt_runtime.console import exit_status
from nmt_runtime.models import catalogue, store
from nmt_runtime.models.manifest import Provenance, read_manifest, write_manifest
from support.mock_hub import MockHub
from support.mock_mozilla import MockMozilla
from support.toy_marian import trained_marian  # noqa: F401


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path_factory):
    """The only hub that a test here, or a process that it starts, can see. It begins by refusing all."""
    server, cache = MockHub(), tmp_path_factory.mktemp("hub-cache")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name, value in {"ENDPOINT": server.url, "HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": False}.items():
        monkeypatch.setattr(constants, name, value)
    environment = {"HF_ENDPOINT": server.url, "HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "0"}
    for name, value in (environment | {"HF_TOKEN": "made-up", "no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def mozilla(monkeypatch):
    server = MockMozilla()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("NMT_FIREFOX_INDEX", f"{server.url}/db/models.json")
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture(autouse=True)
def starters(monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("starters")
    monkeypatch.setattr(store, "starters_folder", lambda: folder)
    return folder


@pytest.fixture(autouse=True)
def empty_working_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def toy_model(trained_marian, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("toy-model")
    write_model(read_checkpoint(trained_marian), folder)
    return folder


@pytest.fixture
def put(toy_model):
    """Write a model that claims the given directions, such as "en-de"; by default, into the store."""

    def put(name, *directions, into=None, phrasebook=False, **fields):
        folder = shutil.copytree(toy_model, into / name if into else store.model_folder(name))
        manifest, entry = read_manifest(folder), catalogue.find_entry(name)
        claimed = tuple(
            replace(manifest.directions[0], source=each[:2], target=each[3:], phrasebook=phrasebook, **fields)
            for each in directions
        )
        provenance = Provenance(name=name, origin=entry.origin if entry else "")
        write_manifest(folder, replace(manifest, provenance=provenance, directions=claimed))
        return folder

    return put


@pytest.fixture
def models(capsys):
    """Run `nmt-runtime models`, for its status, standard output and standard error."""

    def models(*arguments):
        capsys.readouterr()
        return exit_status(cli, ["models", *map(str, arguments)]), *capsys.readouterr()

    return models
