import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.engine.batching import MAX_BATCH_ROWS, MAX_BATCH_TOKENS, plan_batches, run_batches


@given(st.lists(st.integers(1, 512), max_size=400), st.integers(1, 64), st.integers(1, 8))
def test_batches_hold_each_sentence_once_longest_first_and_within_the_limits(lengths, lanes, workers):
    batches = plan_batches(lengths, lanes, workers)
    order = [index for batch in batches for index in batch]
    assert sorted(order) == list(range(len(lengths)))
    assert [lengths[index] for index in order] == sorted(lengths, reverse=True)
    for batch in batches:
        assert 0 < len(batch) * lanes <= MAX_BATCH_ROWS
        assert (len(batch) - 1) * lengths[batch[0]] < MAX_BATCH_TOKENS


def test_a_small_job_is_shared_between_the_workers():
    assert [len(batch) for batch in plan_batches([16] * 10, 4, 2)] == [5, 5]


def test_one_worker_takes_a_small_job_whole():
    assert len(plan_batches([50, 40, 30, 30, 20, 20, 10, 10], 4, 1)) == 1


def test_workers_run_side_by_side():
    barrier = threading.Barrier(2, timeout=60)
    results = run_batches([[0], [1]], lambda batch, abandoned: barrier.wait(), workers=2)
    assert sorted(result for _, result in results) == [0, 1]


def test_a_failure_stops_the_other_workers():
    started, told = threading.Event(), []

    def work(batch, abandoned):
        if batch == [0]:
            started.wait(60)
            raise MemoryError
        started.set()
        told.append(abandoned.wait(60))

    with pytest.raises(MemoryError):
        list(run_batches([[0], [1]], work, workers=2))
    assert told == [True]
