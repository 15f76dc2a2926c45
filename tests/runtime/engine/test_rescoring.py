import numpy as np
import pytest

from nmt_export.writer import write_model
from nmt_runtime.engine import rescoring
from nmt_runtime.engine.model import Model
from nmt_runtime.options import EngineOptions
from support.random_models import MARIAN_LIKE, SSRU, T5_LIKE, random_checkpoint


class TableDecoder:
    """The next id depends on the last one alone, through `table` [previous, next]."""

    def __init__(self, table, rows):
        self.table, self.rows = table, rows

    def step(self, tokens, top_k):
        assert len(tokens) == self.rows
        ids = np.argsort(-self.table[tokens], axis=1)[:, :top_k]
        return np.take_along_axis(self.table[tokens], ids, axis=1), ids

    def select(self, sentences, parents):
        self.rows = len(sentences)


def test_outputs_get_their_own_scores_and_a_rare_id_the_last_listed_score(monkeypatch):
    monkeypatch.setattr(rescoring, "TOP_K", 2)
    table = np.array([[-1, -2, -9], [-7, -3, -4], [-5, -8, -6]], np.float32)
    outputs = [[1, 2, 0], [0, 1], [2]]
    assert rescoring.force(TableDecoder(table, 3), outputs, start_id=0) == [[-2, -4, -5], [-1, -2], [-2]]


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize(
    ("decoder", "zero_start", "at_once"),
    [(T5_LIKE, False, True), (MARIAN_LIKE, False, True), (MARIAN_LIKE, True, True), (SSRU, True, False)],
)
def test_outputs_score_as_they_do_alone_and_step_by_step(
    tmp_path, monkeypatch, precision, decoder, zero_start, at_once
):
    write_model(random_checkpoint(decoder=decoder, zero_start=zero_start), tmp_path)
    model = Model(tmp_path, EngineOptions(device="cpu", precision=precision))
    (direction,), size = model.manifest.directions, len(model.target_vocabulary)
    monkeypatch.setattr(rescoring, "TOP_K", size)
    random = np.random.default_rng(0)
    outputs = [random.integers(3, size, length).tolist() for length in (5, 1, 33, 17, 16, 30, 2, 33)]
    empty = model.source_ids("", direction)
    expected = [model.log_probs(empty, ids, direction)[np.arange(len(ids)), ids] for ids in outputs]
    assert model.network.reads_at_once == at_once
    assert model.score(empty, outputs, direction) == [pytest.approx(each, abs=1e-3) for each in expected]
