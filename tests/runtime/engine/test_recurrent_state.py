"""State that each hypothesis has to itself, on a toy recurrent decoder."""

import numpy as np
import pytest

from nmt_export.graphs.builder import FLOAT, INT64, Graph
from nmt_export.graphs.output import best_tokens, publish
from nmt_runtime.engine.decoder import Network
from nmt_runtime.engine.device_storage import DeviceStorage
from nmt_runtime.engine.search import TokenRules, beam_search
from nmt_runtime.models.manifest import Graphs, State
from nmt_runtime.options import SearchOptions

VOCABULARY, WIDTH, START, END = 7, 5, 1, 0
RANDOM = np.random.default_rng(3)
EMBEDDING, RECURRENCE, OUTPUT = (
    RANDOM.normal(size=shape).astype(np.float32)
    for shape in ((VOCABULARY, WIDTH), (WIDTH, WIDTH), (WIDTH, VOCABULARY))
)


@pytest.fixture
def network(tmp_path):
    encoder = Graph("encoder", {})
    first = encoder.op("Gather", encoder.input("tokens", INT64, ["sentences", "length"]), 0, axis=1)
    lengths = encoder.op("Cast", encoder.input("lengths", INT64, ["sentences"]), to=FLOAT)
    encoder.output("hidden", encoder.op("Gather", EMBEDDING, first), FLOAT, ["sentences", WIDTH])
    encoder.output(
        "context", encoder.op("Unsqueeze", encoder.op("Sin", lengths), [1]), FLOAT, ["sentences", 1]
    )

    decoder = Graph("decoder", {})
    op = decoder.op
    sentence_of_row = op("Gather", decoder.input("cells", INT64, ["rows", 2]), 0, axis=1)
    context = op("Gather", decoder.input("context", FLOAT, ["sentences", 1]), sentence_of_row)
    embedded = op("Gather", EMBEDDING, decoder.input("tokens", INT64, ["rows"]))
    carried = op("MatMul", decoder.input("hidden", FLOAT, ["rows", WIDTH]), RECURRENCE)
    hidden = op("Tanh", op("Sum", context, embedded, carried))
    publish(decoder, best_tokens(decoder, op("MatMul", hidden, OUTPUT), VOCABULARY))
    decoder.output("next.hidden", hidden, FLOAT, ["rows", WIDTH])

    for graph in (encoder, decoder):
        (tmp_path / graph.name).write_bytes(graph.to_model().SerializeToString())
    states = (State(name="context", kind="constant"), State(name="hidden", kind="per_hypothesis"))
    return Network(tmp_path, Graphs(encoder="encoder", decoder="decoder", weights=()), states, "cpu")


def rescore(source, ids):
    hidden, scores = EMBEDDING[source[0]], []
    for previous, token in zip((START, *ids), ids, strict=False):
        hidden = np.tanh(np.sin(len(source)) + EMBEDDING[previous] + hidden @ RECURRENCE)
        logits = hidden @ OUTPUT
        scores.append(logits[token] - np.log(np.exp(logits).sum()))
    return scores


@pytest.mark.parametrize("on_device", [False, True])
def test_each_hypothesis_carries_its_parents_state(network, on_device):
    if on_device:
        network.storage = DeviceStorage("cpu")
    sources = [[2], [3, 4], [4, 5, 6], [5, 1, 1, 1], [6, 2]]
    decoder = network.encode(sources, 3, np.zeros(VOCABULARY, np.float32))
    rules, options = TokenRules(start_id=START, end_id=END), SearchOptions(beam_size=3, n_best=3)
    found = beam_search(decoder, [3, 12, 5, 9, 7], rules, options)
    assert max(len(each.ids) for best in found for each in best) > 5
    for source, best in zip(sources, found, strict=True):
        assert len({each.ids for each in best}) == 3
        for each in best:
            assert each.token_scores == pytest.approx(rescore(source, each.ids), abs=1e-3)
