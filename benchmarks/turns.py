"""Times jobs that differ by less than a shared host's speed drifts in a minute.

Each job has a process of its own, and they take short turns: one has every core while the others are stopped.
Its time is the sum of its turns, so a core that it leaves idle counts against it.
"""

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

TURN_SECONDS = 0.5

Prepare = Callable[[], Callable[[], Any]]  # does what is not to be timed, and returns the job


class Timed(NamedTuple):
    result: Any
    seconds: float
    processor_seconds: float


def _serve(prepare: Prepare, parent: Connection) -> None:
    job = prepare()
    parent.send("ready")
    parent.recv()
    start = time.process_time()
    result = job()
    parent.send(time.process_time() - start)
    parent.send(result)


def timed_in_turns(jobs: Sequence[Prepare]) -> list[Timed]:
    context, running = multiprocessing.get_context("spawn"), deque()
    seconds, timed = [0.0] * len(jobs), {}
    with ExitStack() as stack:
        for index, prepare in enumerate(jobs):
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(prepare, theirs))
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            theirs.close()  # so that a job's failure ends the wait for it
            ours.recv()
            os.kill(process.pid, signal.SIGSTOP)
            ours.send("go")
            running.append((index, process.pid, ours))
        while running:
            index, pid, child = running.popleft()
            start = time.perf_counter()
            os.kill(pid, signal.SIGCONT)
            finished = child.poll(TURN_SECONDS)
            seconds[index] += time.perf_counter() - start
            if finished:
                processor_seconds = child.recv()
                timed[index] = Timed(child.recv(), seconds[index], processor_seconds)
            else:
                os.kill(pid, signal.SIGSTOP)
                running.append((index, pid, child))
    return [timed[index] for index in range(len(jobs))]
