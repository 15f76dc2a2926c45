"""How much of a job holds Python's lock, and what more cores would therefore give.

    python benchmarks/lock_share.py translate news.txt --from en --to pt --lines > /dev/null

The command first runs with one thread. All processor time outside onnxruntime's calls counts as holding the
lock, though numpy and SentencePiece give it up at times, so the share is an upper bound. The start counts as
serial, and the rest as a queue of threads for one lock, which is solved by mean value analysis.

It then runs with eight threads, and so with four worker processes. The processor time of those, and of
serving them, is shared out as if each had two cores. Their start, and the rest of the command's time, count
as serial. Both estimates leave out the limits of memory bandwidth, and idle cores at the end of a job.
Linux and macOS only.
"""

import os
import sys
import time
from contextlib import suppress

import nmt_runtime  # noqa: F401  (turns telemetry off)


def speed_up(share: float, cores: int) -> float:
    waiting = rate = 0.0
    for workers in range(1, cores + 1):
        at_lock = share * (1 + waiting)
        rate = workers / (at_lock + 1 - share)
        waiting = rate * at_lock
    return rate


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it, before numpy is imported
    import onnxruntime

    from nmt_runtime.cli.main import main as command
    from nmt_runtime.jobs.processes import Workers

    run, free, start = onnxruntime.InferenceSession.run_with_iobinding, [], []

    def timed(session: onnxruntime.InferenceSession, binding: onnxruntime.IOBinding) -> None:
        if not start:
            start.append(time.process_time())
        before = time.thread_time()
        run(session, binding)
        free.append(time.thread_time() - before)

    share_out, serving = Workers.translate, []

    def served(*given: object) -> object:
        before = time.process_time()
        results = share_out(*given)
        serving.append(time.process_time() - before)
        return results

    onnxruntime.InferenceSession.run_with_iobinding, Workers.translate = timed, served
    for threads in ("1", "8"):
        before, sys.argv = time.process_time(), [*sys.argv, "--threads", threads]
        with suppress(SystemExit):
            command()
        if threads == "1":
            whole, work = time.process_time(), time.process_time() - start[0]
    share, serial = 1 - sum(free) / work, time.process_time() - before - sum(serving) + 2 * start[0]
    workers = os.times().children_user + os.times().children_system + sum(serving) - 4 * start[0]
    one_process = whole / (start[0] + work / speed_up(share, 8))
    four_processes = whole / (serial + workers / 4 / speed_up(share, 2))
    print(f"Start {start[0]:.2f} s, then {work:.2f} s, of which {share:.1%} holds the lock.", file=sys.stderr)
    print(f"Eight cores would give {one_process:.1f} times one in a single process,", file=sys.stderr)
    print(f"and {four_processes:.1f} times with worker processes.", file=sys.stderr)


if __name__ == "__main__":
    main()
