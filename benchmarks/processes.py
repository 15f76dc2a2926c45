"""Runs a whole process and measures it. Linux and macOS only."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

NMT_RUNTIME = [sys.executable, "-c", "from nmt_runtime.cli.main import main; main()"]


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    peak_megabytes: float


def measure(command: Sequence[str | Path], stdout: IO[bytes] | None = None) -> Cost:
    """A child's peak memory starts at its parent's, so a small process of this file stands between."""
    with tempfile.NamedTemporaryFile("r") as report:
        if status := subprocess.run(
            [sys.executable, __file__, report.name, *command], stdout=stdout
        ).returncode:
            sys.exit(f"failed with status {status}: {' '.join(map(str, command))}")
        return Cost(*map(float, report.read().split()))


def _watch(report: str, *command: str) -> int:
    started = time.perf_counter()
    status = subprocess.run(command).returncode
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    Path(report).write_text(f"{seconds} {peak * (1 if sys.platform == 'darwin' else 1024) / 1e6}")
    return status


if __name__ == "__main__":
    sys.exit(_watch(*sys.argv[1:]))
