"""How much of a job holds Python's lock, and what more cores would therefore give.

    python benchmarks/lock_share.py translate news.txt --from en --to pt --lines > /dev/null

The command runs with one worker. All processor time outside onnxruntime's calls counts as holding the lock,
though numpy and SentencePiece give it up at times, so the share is an upper bound. The start, up to the first
batch, counts as serial. The rest is taken as a queue of workers for one lock, which is solved by mean value
analysis. The estimate leaves out the limits of memory bandwidth, and idle cores at the end of a job.
"""

import sys
import time

import nmt_runtime  # noqa: F401  (turns telemetry off)


def speed_up(share: float, cores: int) -> float:
    waiting = rate = 0.0
    for workers in range(1, cores + 1):
        at_lock = share * (1 + waiting)
        rate = workers / (at_lock + 1 - share)
        waiting = rate * at_lock
    return rate


def main() -> None:
    import onnxruntime

    from nmt_runtime.cli.main import main as command

    run, free, start = onnxruntime.InferenceSession.run_with_iobinding, [], []

    def timed(session: onnxruntime.InferenceSession, binding: onnxruntime.IOBinding) -> None:
        if not start:
            start.append(time.process_time())
        before = time.thread_time()
        run(session, binding)
        free.append(time.thread_time() - before)

    onnxruntime.InferenceSession.run_with_iobinding = timed
    sys.argv += ["--threads", "1"]
    try:
        command()
    finally:
        work = time.process_time() - start[0]
        share = 1 - sum(free) / work
        eight = (start[0] + work) / (start[0] + work / speed_up(share, 8))
        print(
            f"Start {start[0]:.2f} s, then {work:.2f} s, of which {share:.1%} holds the lock.",
            file=sys.stderr,
        )
        print(f"Eight cores would give {eight:.1f} times one.", file=sys.stderr)


if __name__ == "__main__":
    main()
