"""Groups sentences of like length into batches, and runs one batch on each core."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from nmt_runtime.engine.ancestry import padded

Result = TypeVar("Result")

# Larger batches are no faster, and these two bound a worker's memory.
MAX_BATCH_TOKENS = 640
MAX_BATCH_ROWS = 256


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def plan_batches(lengths: Sequence[int], lanes: int, workers: int) -> list[list[int]]:
    """Indices into `lengths`, longest first, so that the workers run out of work together."""
    # A wider beam holds more state for each token.
    budget = MAX_BATCH_TOKENS * 4 // max(lanes, 4)
    if workers > 1:  # a small job still gives each worker something
        budget = min(budget, -(-sum(map(padded, lengths)) // workers))
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    batches, start = [], 0
    while start < len(order):
        size = max(1, min(-(-budget // padded(lengths[order[start]])), MAX_BATCH_ROWS // lanes))
        batches.append(order[start : start + size])
        start += size
    return batches


def run_batches(
    batches: Sequence[list[int]], work: Callable[[list[int], threading.Event], Result], workers: int
) -> Generator[tuple[list[int], Result], None, None]:
    """Yield each batch with its result as it finishes. The event tells `work` that nobody is waiting."""
    abandoned = threading.Event()
    if workers == 1 or len(batches) <= 1:
        for batch in batches:
            yield batch, work(batch, abandoned)
        return
    pool = ThreadPoolExecutor(workers, thread_name_prefix="nmt-batch")
    try:
        futures = {pool.submit(work, batch, abandoned): batch for batch in batches}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
