"""Bergamot, which is Mozilla's own engine, as a whole process. The translation goes to standard output.

It runs under Python 3.10 with `pip install --no-deps bergamot==0.4.5`. Importing that package goes online, so
only its compiled module is loaded.
"""

import argparse
import importlib.util
import json
import os
import statistics
import sys
import sysconfig
import time
from pathlib import Path


def load_engine():
    (path,) = Path(sysconfig.get_path("platlib"), "bergamot").glob("_bergamot*.so")
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location("_bergamot", path))


def configuration(options: argparse.Namespace) -> str:
    (model,), (vocabulary,) = options.folder.glob("model*.bin"), options.folder.glob("*.spm")
    shortlists = [] if options.no_shortlist else [*map(str, options.folder.glob("lex*.bin"))]
    settings = {
        "models": [str(model)],
        "vocabs": [str(vocabulary)] * 2,
        "beam-size": 1,
        "gemm-precision": "int8shiftAlphaAll",
        "skip-cost": True,
        "mini-batch-words": options.batch_words,
        "max-length-break": 128,
        "max-length-factor": 1 if options.lengths else 2,
        "workspace": 128,
        "ssplit-mode": "sentence",
        "quiet": True,
    }
    return json.dumps(settings | ({"shortlist": [*shortlists, False]} if shortlists else {}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--batch-words", type=int, default=512)
    parser.add_argument("--lengths", action="store_true", help="stop at the source's length, and print that")
    parser.add_argument("--no-shortlist", action="store_true")
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--singly", action="store_true", help="print only the median seconds for one line")
    options = parser.parse_args()
    engine = load_engine()
    service = engine.Service(engine.ServiceConfig(numWorkers=options.workers))
    model = service.modelFromConfig(configuration(options))
    wanted = engine.ResponseOptions(qualityScores=False, alignment=False, HTML=False)

    def translate(lines: list[str]) -> list[str]:
        targets = [each.target for each in service.translate(model, engine.VectorString(lines), wanted)]
        return [str(each.numWords(0)) if options.lengths else each.text for each in targets]

    def seconds(line: str) -> float:
        started = time.perf_counter()
        translate([line])
        return time.perf_counter() - started

    lines = options.source.read_text("utf-8").removesuffix("\n").split("\n")
    outputs = [statistics.median(map(seconds, lines))] if options.singly else translate(lines)
    sys.stdout.buffer.write("".join(f"{line}\n" for line in outputs).encode())


if __name__ == "__main__":
    main()
