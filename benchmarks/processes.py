"""Runs a whole process and measures it. Linux and macOS only."""

import os
import subprocess
import sys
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
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=stdout)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed with status {process.returncode}: {' '.join(map(str, command))}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started, peak_bytes / 1e6)
