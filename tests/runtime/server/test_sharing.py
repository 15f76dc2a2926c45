"""Who shares a batch, who waits for whom, and what stays in memory. A held batch stands for a slow one."""

import gc
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from nmt_runtime.engine.model import Model
from nmt_runtime.models.manifest import Direction
from nmt_runtime.options import EngineOptions, SearchOptions
from support.fake_model import FakeModel

WORDS = ["cat", "dog", "hen", "fox", "owl", "bee", "elk", "ant"]
LONG = "".join(f"Please wait for train number {number} to leave.\n\n" for number in range(100, 200))


@pytest.fixture
def threads(models):
    with ThreadPoolExecutor(16) as pool:
        yield pool
        models.open.set()


@pytest.fixture
def queued(monkeypatch):
    """The calls to a model that have been told to wait, and those that have ended."""
    calls, stream = SimpleNamespace(waiting=set(), ended=[]), FakeModel.stream

    def watched(model, requests, direction, on_batch):
        call = object()
        try:
            stream(model, requests, direction, lambda batch: calls.waiting.add(call) or on_batch(batch))
        finally:
            calls.ended.append(call)

    monkeypatch.setattr(FakeModel, "stream", watched)
    return calls


def test_requests_that_arrive_together_share_a_batch(client, models, threads, until, queued):
    first = threads.submit(client.translate, "Please wait.")
    models.await_held()
    kinds = [{}, {"alternatives": 2}, {"format": "html"}, {}] * 2
    asked = [
        threads.submit(client.translate, f"A {word}.", **kind)
        for word, kind in zip(WORDS, kinds, strict=True)
    ]
    other = threads.submit(client.translate, "A yak.", target="fr")
    until(lambda: len(queued.waiting) == 9)
    models.open.set()
    replies = [each.result().json() for each in asked]
    assert [reply["translatedText"] for reply in replies] == [f"A {word[::-1]}." for word in WORDS]
    assert replies[1]["alternatives"] == ["A ja god.", "A so god."]
    assert first.result().status_code == other.result().status_code == 200
    assert sorted(map(len, models.batches)) == [1, 1, 8]


def test_sentences_of_unlike_length_share_a_batch(client, models):
    assert (
        client.translate([*WORDS, "This one is a good deal longer than all of the others."]).status_code
        == 200
    )
    assert list(map(len, models.batches)) == [9]


def test_one_request_is_spread_over_the_workers(serve, models, threads):
    reply = threads.submit(serve(workers=2).translate, [f"A {word} can wait." for word in WORDS])
    models.await_held()
    models.await_held()
    assert list(map(len, models.batches)) == [4, 4]
    models.open.set()
    assert reply.result().status_code == 200


@pytest.mark.parametrize("as_file", [True, False])
def test_long_work_does_not_hold_up_a_short_request(client, models, threads, as_file):
    long = (
        threads.submit(client.upload, "a.txt", LONG.encode())
        if as_file
        else threads.submit(client.translate, LONG)
    )
    models.await_held()
    assert client.translate("Good day.").json()["translatedText"] == "Good yad."
    assert not long.done()
    models.open.set()
    assert long.result().status_code == 200


def test_a_full_queue_gets_429_and_recovers(serve, models, threads):
    client = serve(short_requests=1, long_requests=1, files=1, workers=3)
    calls = [
        lambda: client.translate("Please wait."),
        lambda: client.translate("Please wait." + " " * 3000),
        lambda: client.upload("a.txt", b"Please wait."),
    ]
    held = []
    for call in calls:
        held.append(threads.submit(call))
        models.await_held()
        refusal = call()
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
        assert "the queue is full" in refusal.json()["error"]
    assert client.get("/languages").status_code == 200
    models.open.set()
    assert [each.result().status_code for each in held] == [call().status_code for call in calls] == [200] * 3


def test_work_stops_when_its_client_goes(client, models, until, queued):
    body = json.dumps({"q": LONG, "source": "en", "target": "de"})
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", client.port)) as connection:
        connection.sendall(f"POST /translate HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        models.await_held()
    until(lambda: queued.ended)
    models.open.set()
    assert client.translate(LONG.replace("wait", "look"), target="fr").status_code == 200
    assert sum("wait" in batch[0] for batch in models.batches) == 1


def test_stopping_answers_the_work_that_is_left(client, models, threads, until):
    long = threads.submit(client.translate, LONG)
    models.await_held()
    client.server.should_exit = True
    assert (long.result().status_code, long.result().json()) == (503, {"error": "the server is stopping"})


def test_the_model_used_longest_ago_is_unloaded(serve, models):
    client = serve(models=2)
    gc.disable()  # a model must go at once, and not when the collector next runs
    try:
        for source, target in (
            ("en", "de"),
            ("en", "fr"),
            ("en", "de"),
            ("de", "en"),
            ("en", "de"),
            ("de", "fr"),
        ):
            assert client.translate("Good day.", source, target).status_code == 200
            assert len(models.alive) <= 2
    finally:
        gc.enable()
    assert models.loads == ["en-de", "en-fr", "de-en", "en-fr"]


def test_long_work_leaves_a_model_for_short_requests(serve, models, threads):
    client = serve(models=3, workers=3)
    files = []
    for source, target in ("en", "de"), ("en", "fr"), ("de", "en"):
        files.append(threads.submit(client.upload, "a.txt", b"Please wait.", source, target))
        if len(files) < 3:
            models.await_held()
    assert client.translate("Good weather.", target="hi").status_code == 200
    assert "de-en" not in models.loads
    models.open.set()
    assert [each.result().status_code for each in files] == [200] * 3
    assert len(models.alive) <= 3


def test_requests_leave_no_objects_behind(client):
    def objects_after(numbers):
        for number in numbers:
            assert client.translate(f"I saw {number} cats.").status_code == 200
        gc.collect()
        return sum(
            type(each).__module__.startswith(("nmt_runtime", "starlette"))
            for each in gc.get_objects()
            if isinstance(type(each).__module__, str)
        )

    before = objects_after(range(10))
    assert objects_after(range(10, 110)) < before + 50


def test_a_shared_batch_gives_what_the_engine_gives_alone(random_model):
    model = Model(random_model, EngineOptions(threads=1))
    direction = Direction(source="en", target="de", start_id=1)
    calls = [
        (WORDS[start : start + 3], SearchOptions(beam_size=beam, n_best=best, max_length=5))
        for start, (beam, best) in enumerate([(4, 1), (4, 4), (2, 1), (4, 2), (4, 1)])
    ]

    with ThreadPoolExecutor(len(calls)) as pool:
        found = list(pool.map(lambda call: model.translate(call[0], direction, call[1]), calls))
    assert found == [model.translate(texts, direction, search) for texts, search in calls]
