import threading
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.engine.scheduler import MAX_BATCH_ROWS, Backlog, batch_size, run_batches


class Task(NamedTuple):
    tokens: int
    lanes: int = 4
    retries: int = 0
    is_narrow: bool = False

    @property
    def kind(self):
        return self.lanes


def batches_of(tasks, workers):
    backlog = Backlog(workers)
    backlog.add(tasks)
    return list(iter(backlog.take, []))


@given(st.lists(st.integers(1, 512), max_size=400), st.integers(1, 64), st.integers(1, 8))
def test_batches_hold_each_sentence_once_longest_first_and_within_the_limits(lengths, lanes, workers):
    batches = batches_of([Task(length, lanes) for length in lengths], workers)
    order, longest_first = [task.tokens for batch in batches for task in batch], sorted(lengths, reverse=True)
    assert order in (longest_first, longest_first[-128:] + longest_first[:-128])
    for batch in batches:
        assert 0 < len(batch) * lanes <= MAX_BATCH_ROWS
        assert len(batch) <= batch_size(max(batch).tokens, min(batch).tokens, lanes)


def test_a_small_job_is_shared_between_the_workers():
    assert [len(batch) for batch in batches_of([Task(16)] * 10, 2)] == [5, 5]


def test_one_worker_takes_a_small_job_whole():
    assert len(batches_of(map(Task, [50, 40, 30, 30, 20, 20, 10, 10]), 1)) == 1


def test_a_retry_rides_in_the_next_batch():
    backlog = Backlog(1)
    backlog.add([Task(30)] * 500)
    backlog.take()
    backlog.add([Task(9)])
    assert set(backlog.take()) == {Task(9), Task(30)}


def finished_in_turn(backlog):
    return [backlog.finish(batch) or batch for batch in iter(backlog.take, [])]


def test_a_long_job_holds_overlong_retries_until_near_its_end_and_begins_with_its_shortest():
    backlog, misfits = Backlog(1), {Task(90), Task(60), Task(20, lanes=1)}
    backlog.add([Task(30)] * 1000 + [Task(5)] * 20)
    backlog.add([Task(9), Task(32)])
    backlog.add(misfits)
    batches = finished_in_turn(backlog)
    assert set(batches[0]) == {Task(9), Task(30), Task(32)}
    assert all(Task(5) not in batch for batch in batches[3:])
    (place,) = [number for number, batch in enumerate(batches) if Task(90) in batch]
    assert Task(60) in batches[place] and 10 < place < len(batches) - 2
    assert [set(batch) for batch in batches[-2:]] == [{Task(30)}, {Task(20, lanes=1)}]
    assert sum(map(len, batches)) == 1025


def test_one_long_retry_costs_its_batch_less_room_than_a_batch_of_long_sentences_has():
    backlog = Backlog(1)
    backlog.add([Task(30)] * 200)
    backlog.add([Task(90)])
    assert batch_size(90, 90, 4) < len(backlog.take()) < batch_size(30, 30, 4)


@pytest.mark.parametrize(("retries", "more"), [(0, 0), (2, 2), (30, 6)])
def test_a_few_narrow_retries_take_no_room_from_first_tries(retries, more):
    backlog = Backlog(1)
    backlog.add([Task(30)] * 200)
    backlog.add([Task(30, is_narrow=True)] * retries)
    assert len(backlog.take()) == batch_size(30, 30, 4) + more


TASKS = st.builds(Task, st.integers(1, 300), st.sampled_from([1, 4]), st.integers(0, 3))


@given(st.lists(TASKS, max_size=60), st.sampled_from([1, 20]), st.integers(1, 4))
def test_every_task_and_retry_runs_once_and_kinds_never_mix(tasks, copies, workers):
    ran, tasks = [], tasks * copies

    def on_batch(batch, result):
        assert result == batch and len({task.kind for task in batch}) == 1
        assert threading.current_thread() is threading.main_thread()
        ran.extend(batch)
        return [task._replace(retries=task.retries - 1) for task in batch if task.retries]

    run_batches(tasks, lambda batch, abandoned: list(batch), on_batch, workers)
    assert sorted(ran) == sorted(task._replace(retries=n) for task in tasks for n in range(task.retries + 1))


def test_workers_run_side_by_side():
    barrier, places = threading.Barrier(2, timeout=60), []
    run_batches([Task(8), Task(8)], lambda *_: barrier.wait(), lambda _, place: places.append(place) or (), 2)
    assert sorted(places) == [0, 1]


def test_a_failure_stops_the_other_workers():
    started, told = threading.Event(), []

    def work(batch, abandoned):
        if batch == [Task(9)]:
            started.wait(60)
            raise MemoryError
        started.set()
        told.append(abandoned.wait(60))

    with pytest.raises(MemoryError):
        run_batches([Task(9), Task(8)], work, lambda *_: (), workers=2)
    assert told == [True]
