"""Who shares a batch, who waits for whom, and what stays in memory. A held batch stands for a slow one."""

import gc
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nmt_runtime.engine.model import Model
from nmt_runtime.models.manifest import Direction
from nmt_runtime.options import EngineOptions, SearchOptions
from nmt_runtime.server import lanes

WORDS = ["cat", "dog", "hen", "fox", "owl", "bee", "elk", "ant"]
LONG = "".join(f"Please wait for train number {number} to leave.\n\n" for number in range(100, 200))


@pytest.fixture
def threads(models):
    with ThreadPoolExecutor(16) as pool:
        yield pool
        models.open.set()


def waiting(client):
    return len(client.server.service._short_lane._calls)


def test_requests_that_arrive_together_share_a_batch(client, models, threads, until):
    first = threads.submit(client.translate, "Please wait.")
    models.await_held()
    kinds = [{}, {"alternatives": 2}, {"format": "html"}, {}] * 2
    asked = [
        threads.submit(client.translate, f"A {word}.", **kind)
        for word, kind in zip(WORDS, kinds, strict=True)
    ]
    other = threads.submit(client.translate, "A yak.", target="fr")
    until(lambda: waiting(client) == 9)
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


def test_a_lone_client_is_never_waited_for(client, monkeypatch):
    lane, timeouts = client.server.service._short_lane, []
    wait = lane._changed.wait
    monkeypatch.setattr(lane._changed, "wait", lambda timeout: timeouts.append(timeout) or wait(timeout))
    for q in (WORDS, "A cat.", "A dog."):
        assert client.translate(q).status_code == 200
    assert set(timeouts) == {None}


def test_a_crowd_that_was_just_answered_is_gathered_again(client, models, threads, until, monkeypatch):
    def two_requests(word):
        return [client.translate(text).status_code for text in (f"A {word}.", f"The {word}.")]

    # Each batch seems to take a minute, so the crowd has all the time that it needs to come back.
    clock, translate = [0], lanes._translate
    monkeypatch.setattr(lanes, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    monkeypatch.setattr(lanes, "_LONGEST_GATHERING", 30)
    monkeypatch.setattr(
        lanes, "_translate", lambda batch: (translate(batch), clock.insert(0, clock[0] + 60))[0]
    )
    first = threads.submit(lambda: (client.translate("Please wait."), two_requests("yak")))
    models.await_held()
    asked = [threads.submit(two_requests, word) for word in WORDS]
    until(lambda: waiting(client) == 8)
    models.open.set()
    assert [each.result() for each in asked] == [[200, 200]] * 8 and first.result()
    assert list(map(len, models.batches)) == [1, 9, 9]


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


def test_long_requests_take_turns(client, models, threads, until):
    first = threads.submit(client.translate, LONG)
    models.await_held()
    second = threads.submit(client.upload, "a.txt", b"Good day.", target="fr")
    until(lambda: len(client.server.service._long_lane._calls) == 2)
    models.open.set()
    assert first.result().status_code == second.result().status_code == 200
    assert models.batches.index(["Good day."]) == 2 < len(models.batches) - 1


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


def test_work_stops_when_its_client_goes(client, models, until):
    body = json.dumps({"q": LONG, "source": "en", "target": "de"})
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", client.port)) as connection:
        connection.sendall(f"POST /translate HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        models.await_held()
    lane = client.server.service._long_lane
    until(lane._calls[0].abandoned.is_set)
    models.open.set()
    until(lambda: not lane._calls and not lane._running)
    assert len(models.batches) == 1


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
    assert client.translate("Good morning.", target="hi").status_code == 200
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
    direction, lane = Direction(source="en", target="de", start_id=1), lanes.Lane("test", 2)
    calls = [
        (WORDS[start : start + 3], SearchOptions(beam_size=beam, n_best=best, max_length=5))
        for start, (beam, best) in enumerate([(4, 1), (4, 4), (2, 1), (4, 2), (4, 1)])
    ]

    def shared(call):
        requests, found = [model.request(text, direction, call[1]) for text in call[0]], {}
        view = lanes.LaneModel(model, lane, threading.Event())
        view.stream(requests, direction, lambda batch: found.update(batch) or ())
        return [found[request] for request in requests]

    def ids(found):
        return [[candidate.ids for candidate in beam] for beam in found]

    with ThreadPoolExecutor(len(calls)) as pool:
        found = list(pool.map(shared, calls))
    lane.close()
    assert list(map(ids, found)) == [
        ids(model.translate(texts, direction, search)) for texts, search in calls
    ]
