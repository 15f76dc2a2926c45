"""A real server on a loopback port, with the real library over models that are Python functions."""

import threading
import time
import weakref
from dataclasses import replace

import httpx2
import msgspec
import pytest

from nmt_export.writer import write_model
from nmt_runtime.models import store
from nmt_runtime.models.manifest import MANIFEST_NAME, Direction, read_manifest
from nmt_runtime.options import EngineOptions
from nmt_runtime.server.listener import Server
from nmt_runtime.server.options import Limits, ServerOptions
from support.fake_model import FakeModel
from support.random_models import random_checkpoint
from support.scripted_translator import backwards

PATIENCE = 30  # seconds; only a failing test waits this long
GREETINGS = {"Good weather.": {"hi": "मौसम अच्छा है।", "ko": "파일을 보내 주세요."}}


class Models:
    """Installs manifests, and stands in for the engine behind them."""

    def __init__(self, manifest, starters):
        self._manifest, self._starters = manifest, starters
        self.batches = []
        self.loads = []
        self.alive = weakref.WeakSet()
        self.open = threading.Event()  # a batch with the word "wait" is held until this is set
        self.held = threading.Semaphore(0)

    def add(self, *directions, starter=False, phrasebook=False):
        for name in directions:
            folder = self._starters / name if starter else store.model_folder(name)
            folder.mkdir(parents=True)
            direction = Direction(source=name[:2], target=name[3:], start_id=1, phrasebook=phrasebook)
            manifest = msgspec.structs.replace(self._manifest, directions=(direction,))
            (folder / MANIFEST_NAME).write_bytes(msgspec.json.encode(manifest))

    def await_held(self):
        assert self.held.acquire(timeout=PATIENCE)

    def script(self, sentence, target):
        if "crash" in sentence:
            raise RuntimeError(sentence)
        if "mute" in sentence:
            return [""]
        text = GREETINGS.get(sentence, {}).get(target) or backwards(sentence)
        return [text, *(text.replace(" ", f" {word} ", 1) for word in ("ja", "so", "nun"))]

    def load(self, folder, options):
        self.loads.append(folder.name)
        (direction,) = read_manifest(folder).directions
        model = FakeModel(
            lambda sentence: self.script(sentence, direction.target),
            before_batch=self._hold,
            threads=options.threads or 1,
        )
        self.alive.add(model)
        return model

    def _hold(self, batch):
        self.batches.append(batch)
        if any("wait" in text for text in batch):
            self.held.release()
            assert self.open.wait(PATIENCE)


@pytest.fixture(scope="session")
def random_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random") / "model"
    write_model(random_checkpoint(), folder)
    return folder


@pytest.fixture
def models(random_model, monkeypatch, tmp_path_factory):
    starters = tmp_path_factory.mktemp("starters")
    models = Models(read_manifest(random_model), starters)
    monkeypatch.setattr(store, "starters_folder", lambda: starters)
    monkeypatch.setattr("nmt_runtime.engine.loading.Model", models.load)
    models.add("en-de", "de-en", "en-fr")
    models.add("en-hi", "en-ko", "ko-en", starter=True, phrasebook=True)
    return models


class Client(httpx2.Client):
    def __init__(self, server):
        super().__init__(base_url=server.url, trust_env=False, verify=False, timeout=PATIENCE)
        self.server, self.url, self.port = server, server.url, server.socket.getsockname()[1]

    def translate(self, q, source="en", target="de", **more):
        return self.post("/translate", json={"q": q, "source": source, "target": target, **more})

    def upload(self, name, content, source="en", target="de", **more):
        fields = {"source": source, "target": target, **more}
        return self.post("/translate_file", data=fields, files={"file": (name, content)})


@pytest.fixture
def serve(models, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    started = []

    def start(*, chosen=(), origins=(), workers=1, **limits):
        engine = EngineOptions(device="cpu", threads=workers)
        options = ServerOptions(
            models=chosen, origins=origins, engine=engine, limits=replace(Limits(), **limits)
        )
        server = Server(options, port=0)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        started.append((Client(server), thread))
        return started[-1][0]

    yield start
    models.open.set()
    for client, thread in started:
        client.close()
        client.server.should_exit = True
        thread.join(PATIENCE)
        assert not thread.is_alive()


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
