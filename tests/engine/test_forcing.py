import numpy as np

from nmt_runtime.engine import forcing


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


def test_outputs_get_their_own_sums_and_a_rare_id_the_last_listed_score(monkeypatch):
    monkeypatch.setattr(forcing, "TOP_K", 2)
    table = np.array([[-1, -2, -9], [-7, -3, -4], [-5, -8, -6]], np.float32)
    outputs = [[1, 2, 0], [0, 1], [2]]
    assert forcing.force(TableDecoder(table, 3), outputs, start_id=0) == [-2 - 4 - 5, -1 - 2, -2]
