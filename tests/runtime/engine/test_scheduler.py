"""Who shares a batch, and who waits for whom. A held batch stands for a slow one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.engine import scheduler
from nmt_runtime.engine.protocol import Request
from nmt_runtime.engine.scheduler import LONG_CALL_TOKENS, MAX_BATCH_ROWS, batch_size, schedule
from nmt_runtime.options import SearchOptions

PATIENCE = 30  # seconds; only a failing test waits this long


def asking(*lengths, lanes=4, text="", narrow=False):
    return [Request(text, [0] * length, SearchOptions(beam_size=lanes), narrow) for length in lengths]


class Bench:
    """Records each batch, and holds those with the text "hold" until `open` is set."""

    def __init__(self):
        self.batches, self.held, self.open = [], threading.Semaphore(0), threading.Event()
        self.threads = ThreadPoolExecutor(16)

    def search(self, batch, abandoned):
        self.batches.append(batch)
        if any(request.text == "hold" for request in batch):
            self.held.release()
            assert self.open.wait(PATIENCE)
        return [[request.tokens] for request in batch]

    def run(self, requests, on_batch=lambda batch: (), *, workers=1, key="model"):
        found = {}
        schedule(requests, key, self.search, lambda batch: found.update(batch) or on_batch(batch), workers)
        return found

    def hold(self, requests, **options):
        started = self.threads.submit(self.run, requests, **options)
        assert self.held.acquire(timeout=PATIENCE)
        return started

    def queue(self, requests, **options):
        """Start a call, and wait until its first heartbeat shows that it is waiting."""
        beat = threading.Event()
        started = self.threads.submit(self.run, requests, lambda _: beat.set() or (), **options)
        assert beat.wait(PATIENCE)
        return started

    @property
    def sizes(self):
        return list(map(len, self.batches))


@pytest.fixture
def bench():
    bench = Bench()
    yield bench
    bench.open.set()
    bench.threads.shutdown()


@given(st.lists(st.integers(1, 512), max_size=400), st.integers(1, 64))
def test_batches_hold_each_sentence_once_longest_first_and_within_the_limits(lengths, lanes):
    bench = Bench()
    bench.run(asking(*lengths, lanes=lanes))
    assert [request.tokens for batch in bench.batches for request in batch] == sorted(lengths, reverse=True)
    for batch in bench.batches:
        assert 0 < len(batch) * lanes <= MAX_BATCH_ROWS
        assert len(batch) <= batch_size(batch[0].tokens, batch[-1].tokens, lanes)


@given(
    st.lists(st.tuples(st.integers(1, 300), st.sampled_from([1, 4]), st.integers(0, 3)), max_size=60),
    st.sampled_from([1, 20]),
    st.integers(1, 4),
)
def test_every_request_and_retry_is_answered_once_on_the_calling_thread(wanted, copies, workers):
    def on_batch(batch):
        assert threading.current_thread() is threading.main_thread()
        return [Request(each.text[1:], each.ids, each.search) for each in batch if each.text]

    bench = Bench()
    requests = [
        asking(length, lanes=lanes, text="x" * retries)[0] for length, lanes, retries in wanted * copies
    ]
    found = bench.run(requests, on_batch, workers=workers)
    assert len(found) == sum(bench.sizes) == sum(len(request.text) + 1 for request in requests)
    assert all(answer == [request.tokens] for request, answer in found.items())
    assert all(len({request.kind for request in batch}) == 1 for batch in bench.batches)


def test_a_small_job_is_shared_between_workers_that_run_side_by_side(bench):
    job = bench.hold(asking(*[16] * 10, text="hold"), workers=2)
    assert bench.held.acquire(timeout=PATIENCE) and bench.sizes == [5, 5]
    bench.open.set()
    assert len(job.result()) == 10


def test_one_worker_takes_a_small_job_whole(bench):
    bench.run(asking(50, 40, 30, 30, 20, 20, 10, 10))
    assert bench.sizes == [8]


def test_one_long_retry_costs_its_batch_less_room_than_a_batch_of_long_sentences_has(bench):
    bench.run(asking(90, *[30] * 200))
    assert batch_size(90, 90, 4) < bench.sizes[0] < batch_size(30, 30, 4)


@pytest.mark.parametrize(("retries", "more"), [(0, 0), (2, 2), (30, 6)])
def test_a_few_narrow_retries_take_no_room_from_first_tries(bench, retries, more):
    bench.run(asking(*[30] * 200) + asking(*[30] * retries, narrow=True))
    assert bench.sizes[0] == batch_size(30, 30, 4) + more


def test_requests_of_another_kind_do_not_wait_for_the_end_of_a_job(bench):
    bench.run(asking(*[30] * 500, lanes=1) + asking(30))
    assert bench.sizes.index(1) == 1 < len(bench.sizes) - 2


def test_an_earlier_turn_goes_first_however_short(bench):
    early, late = asking(*[5] * 64), asking(*[30] * 9)
    for request in late:
        request.turn = 1
    bench.run(late + early)
    assert set(bench.batches[0]) == set(early)


def test_callers_that_wait_for_one_model_share_a_batch(bench):
    first = bench.hold(asking(5, text="hold"))
    others = [
        bench.queue(asking(length), key=key) for length, key in [(3, "a"), (4, "b"), (9, "a"), (6, "a")]
    ]
    bench.open.set()
    assert [[*each.result().values()] for each in (first, *others)] == [[[5]], [[3]], [[4]], [[9]], [[6]]]
    assert [[request.tokens for request in batch] for batch in bench.batches] == [[5], [9, 6, 3], [4]]


def test_long_calls_take_turns_and_never_hold_up_a_short_one(bench):
    first = bench.hold(asking(*[100] * 90, text="hold"))
    second = bench.queue(asking(LONG_CALL_TOKENS + 1), key="other")
    assert len(bench.run(asking(7, 7))) == 2 and not second.done()
    bench.open.set()
    assert (len(first.result()), len(second.result())) == (90, 1)
    assert bench.sizes.index(1) < len(bench.sizes) - 1


def test_a_crowd_that_was_just_answered_is_gathered_again_but_a_lone_caller_is_not(bench, monkeypatch):
    # Each batch seems to take a minute, so the crowd has all the time that it needs to come back.
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: 60 * len(bench.batches)))
    monkeypatch.setattr(scheduler, "LONGEST_GATHERING", PATIENCE)
    monkeypatch.setattr(
        scheduler, "_scheduler", cache(scheduler._scheduler.__wrapped__)
    )  # none keeps this clock

    def ask_twice(waiting):
        return [bench.run(asking(5), lambda _: waiting.set() or ()) for _ in range(2)]

    assert all(bench.run(asking(5)) for _ in range(2))
    first = bench.threads.submit(lambda: (bench.run(asking(5, text="hold")), ask_twice(threading.Event())))
    assert bench.held.acquire(timeout=PATIENCE)
    events = [threading.Event() for _ in range(8)]
    crowd = [bench.threads.submit(ask_twice, event) for event in events]
    assert all(event.wait(PATIENCE) for event in events)
    bench.open.set()
    assert all(each.result() for each in (first, *crowd))
    assert bench.sizes == [1, 1, 1, 9, 9]


def test_a_caller_that_gives_up_leaves_no_work_and_its_batch_is_told(bench):
    told, running, ended = [], threading.Event(), threading.Event()

    def search(batch, abandoned):
        running.set()
        assert bench.open.wait(PATIENCE)
        told.append(abandoned())
        ended.set()
        return [[] for _ in batch]

    def give_up(batch):
        assert running.wait(PATIENCE) and not batch
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        schedule(asking(*[100] * 90), "model", search, give_up, 1)
    bench.open.set()
    assert ended.wait(PATIENCE) and len(bench.run(asking(*[100] * 9))) == 9
    assert told == [True]


@pytest.mark.parametrize("lengths", [[9], [9, 8]])
def test_a_failure_is_raised_by_the_caller_and_harms_no_later_call(bench, lengths):
    def fail(batch, abandoned):
        raise MemoryError

    with pytest.raises(MemoryError):
        schedule(asking(*lengths), "model", fail, lambda _: (), 1)
    assert len(bench.run(asking(*lengths))) == len(lengths)
