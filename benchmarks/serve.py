"""Measures a real `nmt-runtime serve` on the loopback address, against the library in this process.

    python benchmarks/serve.py newstest2014.en --model t5-small

It exits with status 1 if a target is missed. The model must be installed. Linux and macOS only.
"""

import argparse
import itertools
import json
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import median
from urllib.parse import urlencode, urlsplit

from nmt_runtime import Passage, Translator
from processes import NMT_RUNTIME

THROUGHPUT_SHARE = 0.6
OVERHEAD_MS = 10
GROWTH_SHARE = 0.01  # what an allocator's own ups and downs may add
SLOWDOWN = 3  # of a short request beside a file, with which it shares the cores

NAMES = (
    "Tom Mary John Anna Paul Lisa Peter Sarah David Laura Mark Emma Frank Julia Simon Nina Max Eva Ben Kate"
)
VERBS = (
    "likes wants needs sells buys has loves hates makes finds takes brings sees gets keeps uses pays draws"
)
THINGS = (
    "tea milk bread water wine fish rice salt books music money time cars shoes cheese coffee sugar paper "
    "fruit meat beer cake soup eggs flowers gold wood oil"
)


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    measured: str
    target: str
    met: bool


@dataclass(frozen=True, slots=True)
class Server:
    pid: int
    url: str
    languages: dict[str, str]

    def connect(self) -> HTTPConnection:
        return HTTPConnection(urlsplit(self.url).netloc, timeout=120)

    def ask(self, connection: HTTPConnection, text: str) -> str | None:
        """The translation, or None for any failure."""
        body = json.dumps({"q": text, **self.languages}).encode()
        try:
            connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
            return json.load(connection.getresponse()).get("translatedText")
        except (OSError, HTTPException, ValueError):
            connection.close()
            return None

    def ask_once(self, text: str) -> str:
        """On a new connection, as the simplest clients do."""
        with closing(self.connect()) as connection:
            return self.ask(connection, text) or sys.exit("a request failed")

    def ask_all(self, texts: Sequence[str], clients: int) -> list[str | None]:
        """Each client sends its next sentence when it has the reply to its last."""
        own, connections = threading.local(), []

        def connect() -> None:
            own.connection = self.connect()
            connections.append(own.connection)

        with ThreadPoolExecutor(clients, initializer=connect) as pool:
            replies = list(pool.map(lambda text: self.ask(own.connection, text), texts))
        for connection in connections:
            connection.close()
        return replies

    def megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) * 1024 / 1e6


@contextmanager
def serving(models: Sequence[str], source: str = "en", target: str = "de") -> Iterator[Server]:
    command = [*NMT_RUNTIME, "serve", "--port", "0", "--offline", *(f"--model={name}" for name in models)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            for line in process.stderr:
                if line.startswith("Serving on "):
                    break
                sys.stderr.write(line)
            else:
                sys.exit("the server did not start")
            threading.Thread(target=sys.stderr.writelines, args=(process.stderr,), daemon=True).start()
            yield Server(process.pid, line.split()[2].rstrip(","), {"source": source, "target": target})
        finally:
            process.terminate()
            process.wait()


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def throughput(server: Server, library: Translator, lines: Sequence[str], clients: int) -> list[Figure]:
    """The file goes first and last, and its better time counts."""
    passages = [Passage((line,)) for line in lines]
    started = time.perf_counter()
    expected = ["".join(map(str, each.parts)) for each in library.translate_passages(passages)]
    between = time.perf_counter()
    replies = server.ask_all(lines, clients)
    served = len(lines) / (time.perf_counter() - between)
    again = milliseconds(partial(library.translate_passages, passages)) / 1000
    as_file = len(lines) / min(between - started, again)
    same = sum(reply == text for reply, text in zip(replies, expected, strict=True))
    measured = (
        f"{served / as_file:.0%}: {served:.1f} against {as_file:.1f} sentences a second; "
        f"{same} of {len(lines)} translations equal"
    )
    met = served >= THROUGHPUT_SHARE * as_file and None not in replies
    return [Figure(f"{clients} clients, against a file", measured, f"{THROUGHPUT_SHARE:.0%} or more", met)]


def overhead(server: Server, library: Translator, lines: Sequence[str]) -> list[Figure]:
    """Each sentence goes both ways in turn, and neither way is always first."""
    pairs = []
    for number, line in enumerate(lines):
        step = 1 if number % 2 else -1
        ways = [library.translate, server.ask_once][::step]
        pairs.append([milliseconds(partial(way, line)) for way in ways][::step])
    extra = median(served - direct for direct, served in pairs)
    measured = f"{extra:+.1f} ms on {median(direct for direct, _ in pairs):.0f} ms, median of {len(pairs)}"
    return [
        Figure("One client, against a library call", measured, f"under {OVERHEAD_MS} ms", extra < OVERHEAD_MS)
    ]


def short_sentences(count: int) -> list[str]:
    """10,080 different ones, so that anything kept for each sentence would show."""
    different = itertools.product(NAMES.split(), VERBS.split(), THINGS.split())
    return [f"{' '.join(words)}." for words in itertools.islice(itertools.cycle(different), count)]


def endurance(server: Server, lines: Sequence[str], clients: int) -> list[Figure]:
    """Growth is counted from the end of the first tenth, by when every thread and buffer exists."""
    tenth, errors, sizes = -(-len(lines) // 10), 0, []
    for start in range(0, len(lines), tenth):
        errors += server.ask_all(lines[start : start + tenth], clients).count(None)
        sizes.append(server.megabytes())
    growth = sizes[-1] - sizes[0]
    course = f"{growth:+.1f} MB; after each tenth: {', '.join(f'{size:.0f}' for size in sizes)}"
    return [
        Figure(f"Errors in {len(lines):,} requests", str(errors), "none", not errors),
        Figure(
            "Growth of resident memory", course, f"under {GROWTH_SHARE:.0%}", growth < GROWTH_SHARE * sizes[0]
        ),
    ]


def beside_a_file(server: Server, corpus: Sequence[str], lines: Sequence[str]) -> list[Figure]:
    """The requests start as the upload ends, so they meet its parsing too. The file is then given up."""
    alone = [milliseconds(partial(server.ask_once, line)) for line in lines]
    part = 'Content-Disposition: form-data; name="file"; filename="long.txt"\r\n\r\n' + "\n\n".join(corpus)
    with closing(server.connect()) as upload:
        upload.request(
            "POST",
            f"/translate_file?{urlencode(server.languages)}",
            f"--boundary\r\n{part}\r\n--boundary--\r\n".encode(),
            {"Content-Type": "multipart/form-data; boundary=boundary"},
        )
        beside = [milliseconds(partial(server.ask_once, line)) for line in lines]
        if select.select([upload.sock], [], [], 0)[0]:
            sys.exit(f"the file was answered ({upload.getresponse().status}) too soon: give a longer corpus")
    measured = (
        f"median {median(beside):.0f} ms, worst {max(beside):.0f}; "
        f"alone {median(alone):.0f} and {max(alone):.0f}"
    )
    name, met = (
        f"A short request beside a file of {len(corpus):,} lines",
        median(beside) < SLOWDOWN * median(alone),
    )
    return [Figure(name, measured, f"median under {SLOWDOWN} times", met)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="English text in UTF-8, with one sentence to a line")
    parser.add_argument("--to", dest="target", default="de")
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--sentences", type=int, default=500, help="for throughput; 0 leaves a part out")
    parser.add_argument("--singles", type=int, default=50, help="for the lone client")
    parser.add_argument("--requests", type=int, default=10_000, help="for errors and memory")
    parser.add_argument("--beside", type=int, default=40, help="short requests beside the file")
    given = parser.parse_args()
    corpus = list(dict.fromkeys(filter(None, map(str.strip, given.corpus.read_text("utf-8").split("\n")))))

    library = Translator.load("en", given.target, model=given.model)
    print(f"{library.route.describe()}, on {library.models[0].threads} threads, {given.corpus.name}\n")
    with serving(given.model, "en", given.target) as server:
        warm_up = corpus[-2 * given.clients :]
        library.translate("\n\n".join(warm_up))
        server.ask_all(warm_up, given.clients)
        parts = [
            (partial(overhead, server, library), corpus[: given.singles]),
            (partial(throughput, server, library, clients=given.clients), corpus[: given.sentences]),
            (partial(endurance, server, clients=given.clients), short_sentences(given.requests)),
            (partial(beside_a_file, server, corpus), short_sentences(given.beside)),
        ]
        print("| Figure | Measured | Target | Met |\n|---|---|---|---|", flush=True)
        missed = False
        for figure in (figure for measure, lines in parts if lines for figure in measure(lines)):
            verdict = "yes" if figure.met else "no"
            print(f"| {figure.name} | {figure.measured} | {figure.target} | {verdict} |", flush=True)
            missed = missed or not figure.met
    sys.exit(missed)


if __name__ == "__main__":
    main()
