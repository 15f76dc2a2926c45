import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from nmt_export.networks.quantization import from_stored, to_stored

MATRICES = arrays(
    np.float32,
    st.tuples(st.integers(1, 4), st.integers(1, 9)),
    elements=st.integers(-5000, 5000).map(lambda number: number / 1024),
)


@pytest.mark.parametrize("name", ["up.weight", "output.weight"])
@given(matrix=MATRICES)
def test_no_two_neighbouring_products_overflow_16_bits(name, matrix):
    stored = to_stored({name: matrix}, "int8", {})
    by_output = (stored[name] if name == "output.weight" else stored[name].T).astype(int)
    for row in by_output:
        assert all(abs(255 * row[start : start + 2].sum()) < 2**15 for start in range(0, len(row), 2))
    errors = np.abs(from_stored(stored)[name] - matrix).max(axis=1)
    assert (errors <= 1.001 * np.abs(matrix).max(axis=1) / 127).all()


@pytest.mark.parametrize(
    ("row", "safe"),
    [([127, 1, 1, 127], True), ([1, 127, 127, 1, 127], True), ([0, 0, 127, 2], False), ([-65, -64], False)],
)
def test_a_row_that_came_as_int8_keeps_its_values_unless_it_could_saturate(row, safe):
    weights = {"up.weight": np.array([row, [9] * len(row)], np.float32)}
    stored = to_stored(weights, "int8", {"up.weight": np.ones(2, np.float32)})
    ours, neighbour = stored["up.weight"].T.tolist()
    assert (ours == row) == safe and neighbour == [9] * len(row)
    assert all(abs(sum(ours[start : start + 2])) <= 128 for start in range(0, len(row), 2))
    np.testing.assert_allclose(from_stored(stored)["up.weight"][0], row, atol=0.6)
