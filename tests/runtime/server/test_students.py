"""A LibreTranslate client against the real server, with real Firefox students behind it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from libretranslatepy import LibreTranslateAPI

from nmt_runtime import EngineOptions, Translator
from nmt_runtime.server.listener import Server
from nmt_runtime.server.options import ServerOptions
from support.portuguese import SENTENCES


@pytest.fixture
def api(portuguese, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Server(ServerOptions(engine=EngineOptions(device="cpu", threads=2)), port=0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield LibreTranslateAPI(server.url)
    server.should_exit = True
    thread.join(30)


def test_both_directions_are_served_and_portuguese_is_detected(api):
    assert "chaves" in api.translate("I forgot my keys in the kitchen.", "en", "pt")
    assert "school" in api.translate("As crianças não foram à escola por causa da chuva.", "auto", "en")


def test_requests_that_share_batches_get_what_the_library_gives_each_alone(api):
    with ThreadPoolExecutor(6) as clients:
        found = list(clients.map(lambda text: api.translate(text, "en", "pt"), SENTENCES["en"]))
    assert found == list(map(Translator.load("en", "pt").translate, SENTENCES["en"]))


def test_a_region_is_served_under_either_of_its_codes(api):
    assert "chaves" in api.translate("I forgot my keys in the kitchen.", "en", "pt-BR")
    assert "keys" in api.translate("Esqueci as minhas chaves na cozinha.", "pb", "en")
    assert api.translate("Esqueci as chaves na cozinha.", "auto", "pt-BR") == "Esqueci as chaves na cozinha."
