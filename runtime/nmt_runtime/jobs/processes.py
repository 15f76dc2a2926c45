"""Shares a big job among worker processes, where one interpreter could not keep all the cores busy.

A student is so quick that the Python round it would hold the lock for too much of the time. Each worker has a
Translator of its own, and asks this process for the cache, so that the journal sees every batch as before.
"""

import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

from nmt_runtime.errors import NmtError
from nmt_runtime.passage import Passage, TranslatedPassage, plain_text
from nmt_runtime.pipeline.cache import Cache

if TYPE_CHECKING:
    from nmt_runtime.translator import Translator

# Less would be done before the workers had started, or could not be shared evenly.
FEWEST_CHARACTERS, FEWEST_PASSAGES = 150_000, 200
_THREADS_EACH, _MOST_WORKERS = 2, 4  # every worker holds the models again


class Workers:
    """Started when first needed. They end with `close`, or with this process."""

    def __init__(self, translator: "Translator") -> None:
        self._translator, self._threads = translator, translator.models[0].threads
        self._count = min(self._threads // _THREADS_EACH, _MOST_WORKERS)
        self._processes: list[subprocess.Popen[bytes]] = []
        self._inbox = queue.SimpleQueue[tuple[int, str, Any]]()

    def suit(self, passages: Sequence[Passage], characters: int) -> bool:
        translator = self._translator
        is_quick = all(
            model.precision == "int8" and (translator.search or model.search).beam_size == 1
            for model in translator.models
        )
        is_big = characters >= FEWEST_CHARACTERS and len(passages) >= FEWEST_PASSAGES
        return self._count > 1 and is_quick and is_big

    def translate(
        self, passages: Sequence[Passage], on_progress: Callable[[int], None], cache: Cache
    ) -> list[TranslatedPassage]:
        while len(self._processes) < self._count:
            self._start()
        owners = [hash(plain_text(each.parts)) % self._count for each in passages]  # repeats stay together
        for number in range(self._count):
            self._tell(
                number, [each for each, owner in zip(passages, owners, strict=True) if owner == number]
            )
        results: dict[int, Any] = {}
        while len(results) < self._count:
            with suppress(queue.Empty):  # Windows cannot interrupt a wait that has no timeout
                match self._inbox.get(timeout=0.5):
                    case number, "get", key:
                        self._tell(number, cache.get(key))
                    case _, "update", answers:
                        cache.update(answers)
                    case _, "progress", done:
                        on_progress(done)
                    case number, "done", translated:
                        results[number] = iter(translated)
                    case _, _, error:
                        raise error
        return [next(results[owner]) for owner in owners]

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            with suppress(OSError), process:
                pass

    def _start(self) -> None:
        # -P keeps the user's folder, which may hold any .py file, off the import path.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        number, translator = len(self._processes), self._translator
        self._processes.append(process)
        threading.Thread(target=self._listen, args=(number, process.stdout), daemon=True).start()
        engine = replace(translator.engine, device="cpu", threads=-(-self._threads // self._count))
        options = {"engine": engine, "search": translator.search, "glossary": translator.glossary}
        self._tell(number, (translator.route, options))

    def _tell(self, number: int, message: object) -> None:
        with suppress(OSError):  # its listener reports a worker that has died
            _send(self._processes[number].stdin, message)

    def _listen(self, number: int, stream: IO[bytes]) -> None:
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while True:
                kind, content = pickle.load(stream)
                self._inbox.put((number, kind, content))
        stopped = NmtError("a worker process stopped, perhaps for lack of memory: try --threads 3")
        self._inbox.put((number, "error", stopped))


class _ParentCache:
    def get(self, key: str) -> str | None:
        _send(sys.stdout.buffer, ("get", key))
        answer: str | None = pickle.load(sys.stdin.buffer)
        return answer

    def update(self, answers: Mapping[str, str]) -> None:
        _send(sys.stdout.buffer, ("update", dict(answers)))


def _send(stream: IO[bytes] | None, message: object) -> None:
    assert stream, "every worker has both pipes"
    stream.write(pickle.dumps(message))
    stream.flush()


def _work() -> None:
    from nmt_runtime.translator import Translator

    def report(done: int) -> None:
        _send(sys.stdout.buffer, ("progress", done))

    try:
        route, options = pickle.load(sys.stdin.buffer)
        translator = Translator(route, **options)
        while True:
            passages = pickle.load(sys.stdin.buffer)
            results = translator.translate_passages(passages, on_progress=report, cache=_ParentCache())
            _send(sys.stdout.buffer, ("done", results))
    except NmtError as error:
        _send(sys.stdout.buffer, ("error", error))


if __name__ == "__main__":
    sys.setswitchinterval(0.0005)  # as the command does
    _work()
