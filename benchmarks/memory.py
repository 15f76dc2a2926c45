"""Peak resident memory of a whole `nmt-runtime translate` process, on a short file and on a long one.

    python benchmarks/memory.py newstest2014.en --model google-t5/t5-small

Any other arguments go to `translate`. Linux and macOS only.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from processes import NMT_RUNTIME, measure


def different_lines(corpus: Sequence[str]) -> Iterator[str]:
    """The corpus again and again, each time with other words left out, so that no repeat saves any work."""
    seen: set[str] = set()
    for turn in itertools.count():
        before = len(seen)
        for words in map(str.split, corpus):
            line = " ".join(word for place, word in enumerate(words, 1) if place != turn)
            if line and line not in seen:
                seen.add(line)
                yield line
        if len(seen) == before:
            sys.exit(f"the corpus gives only {before:,} different lines")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("corpus", type=Path, help="UTF-8 text with one sentence to a line")
    parser.add_argument("--sizes", type=int, nargs="+", default=[3_000, 30_000], help="lines in each run")
    parser.add_argument("--from", dest="source", default="en")
    parser.add_argument("--to", dest="target", default="de")
    arguments, options = parser.parse_known_args()
    options += ["--from", arguments.source, "--to", arguments.target, "--offline"]
    corpus = arguments.corpus.read_text("utf-8").split("\n")

    print("| Lines | Peak MB | Seconds |\n|---|---|---|", flush=True)
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "source.txt")
            lines = itertools.islice(different_lines(corpus), size)
            source.write_text("".join(f"{line}\n" for line in lines), "utf-8")
            cost = measure([*NMT_RUNTIME, "translate", source, "-o", Path(folder, "out.txt"), *options])
        print(f"| {size:,} | {cost.peak_megabytes:.0f} | {cost.seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
