import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.engine.ancestry import Ancestry
from nmt_runtime.engine.search import DEAD


@given(seed=st.integers(0, 10**6), lanes=st.integers(1, 5))
def test_each_lane_sees_exactly_its_own_history(seed, lanes):
    random = np.random.default_rng(seed)
    ancestry = Ancestry(3, lanes)
    histories = [[[]] + [None] * (lanes - 1) for _ in range(3)]
    buffers = [{} for _ in histories]
    for step in range(20):
        live = np.array([[history is not None for history in row] for row in histories])
        for (sentence, lane), (_, slot) in zip(np.argwhere(live), ancestry.append(live), strict=True):
            buffers[sentence][slot] = (step, lane)
            histories[sentence][lane] = [(step, lane), *histories[sentence][lane]]
        for sentence, lane in np.argwhere(live):
            distances = ancestry.distances[sentence, lane]
            seen = sorted(
                (distances[slot], buffers[sentence][slot]) for slot in np.flatnonzero(distances >= 0)
            )
            assert seen == list(enumerate(histories[sentence][lane]))
        parents = np.array([random.choice(np.flatnonzero(row), lanes) for row in live])
        parents[:, 1:][random.random((3, lanes - 1)) < 0.2] = DEAD
        ancestry.select(np.arange(3), parents)
        histories = [
            [None if parent == DEAD else row[parent] for parent in chosen]
            for row, chosen in zip(histories, parents, strict=True)
        ]


def test_slots_of_abandoned_hypotheses_are_used_again():
    ancestry = Ancestry(1, 4)
    for _ in range(40):
        ancestry.append(np.ones((1, 4), bool))
        ancestry.select(np.array([0]), np.zeros((1, 4), np.int64))
    assert ancestry.capacity == 48  # 39 shared slots and 4 new ones, padded; not 160
