"""The second network, on which two cores share a sentence that comes alone."""

import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from nmt_export.writer import write_model
from nmt_runtime.engine.lone import Networks
from nmt_runtime.engine.model import Model
from nmt_runtime.options import EngineOptions, SearchOptions
from support.random_models import NETWORKS, listed_checkpoint, random_checkpoint
from support.train_toys import RECURRENT_KINDS, plan_for, recurrent_recipe

TWO = EngineOptions(precision="int8", threads=2)
SEARCH = SearchOptions(n_best=4, max_length=20)


def wait_for_opening():
    for thread in threading.enumerate():
        if thread.name.startswith("nmt-open"):
            thread.join()


def lent(networks, sentences):
    with networks.lend(sentences) as network:
        pass
    wait_for_opening()
    return network


def test_it_is_opened_once_after_two_lone_sentences_and_serves_only_those():
    opened = []
    networks = Networks("usual", lambda: opened.append(True) or "lone")
    assert [lent(networks, count) for count in (5, 2, 1, 3)] == ["usual"] * 4 and not opened
    assert [lent(networks, count) for count in (1, 1, 2, 1)] == ["usual", "lone", "usual", "lone"]
    with networks.lend(100):  # the other core is busy
        assert lent(networks, 1) == "usual"
    assert lent(networks, 1) == "lone" and len(opened) == 1


def test_no_sentence_waits_for_it():
    may_open = threading.Event()
    networks = Networks("usual", may_open.wait)
    try:
        for _ in range(4):
            with networks.lend(1) as network:
                assert network == "usual"
    finally:
        may_open.set()


def one_by_one(model, sentences):
    found = []
    for sentence in sentences:
        found += model.translate([sentence], model.manifest.directions[0], SEARCH)
        wait_for_opening()
    return found


def threads_for_one_sentence(model):
    return lent(model._networks, 1).decoder.get_session_options().intra_op_num_threads


def assert_sharing_changes_no_bit(folder, sentences):
    model = Model(folder, TWO)
    together = model.translate(sentences, model.manifest.directions[0], SEARCH)
    assert one_by_one(model, sentences * 2) == together * 2
    assert threads_for_one_sentence(model) == 2


@pytest.mark.parametrize("kind", [*NETWORKS, "listed", *RECURRENT_KINDS])
def test_every_network_gives_the_same_scores_to_the_bit(tmp_path, kind):
    sentences = ["red", "blue fish tree", "cat dog"]
    if kind in RECURRENT_KINDS:
        checkpoint = plan_for(recurrent_recipe(tmp_path, kind), tmp_path).start.checkpoint
    else:
        plain = NETWORKS.get(kind, {}) | {"vocabulary_size": 9000}
        checkpoint = listed_checkpoint(9000) if kind == "listed" else random_checkpoint(**plain)
        sentences.append("sun over the tree " * 13)
    write_model(checkpoint, tmp_path / "model")
    assert_sharing_changes_no_bit(tmp_path / "model", sentences)


def test_t5_small_gives_the_same_scores_to_the_bit(t5_small):
    assert_sharing_changes_no_bit(t5_small, ["Thank you.", "My sister has not yet read the book. " * 20])


@pytest.mark.parametrize("replaced", [False, True])
def test_a_model_that_was_removed_or_replaced_since_it_loaded_translates_as_before(tmp_path, replaced):
    checkpoint, folder = random_checkpoint(), tmp_path / "model"
    write_model(checkpoint, folder)
    model = Model(folder, TWO)
    before = one_by_one(model, ["some words"])
    shutil.rmtree(folder)
    if replaced:
        negated = {name: -weight for name, weight in checkpoint.weights.items()}
        write_model(replace(checkpoint, weights=negated), folder)
    assert one_by_one(model, ["some words"] * 3) == before * 3


@pytest.mark.parametrize(
    "options", [replace(TWO, threads=1), replace(TWO, device="cpu", precision="float32")]
)
def test_one_thread_or_float32_never_shares(tmp_path, options):
    write_model(random_checkpoint(), tmp_path)
    one_by_one(model := Model(tmp_path, options), "abc")
    assert threads_for_one_sentence(model) == 1


FORKING = """
import os, pathlib, signal, sys, threading
from nmt_runtime.engine.model import Model
from nmt_runtime.options import EngineOptions
model = Model(pathlib.Path(sys.argv[1]), EngineOptions(precision="int8", threads=2))
def translate():
    found = model.translate(["some words"], model.manifest.directions[0])
    [each.join() for each in threading.enumerate() if each.name.startswith("nmt-open")]
    return found
before = [translate() for _ in range(3)]
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
else:
    signal.alarm(20)  # so that a child which hangs is not left behind
assert [translate() for _ in range(3)] == before
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_translates_and_exits(tmp_path):
    write_model(random_checkpoint(), tmp_path)
    subprocess.run([sys.executable, "-c", FORKING, tmp_path], check=True)
