"""Times the real `nmt-runtime chat` in a pseudo-terminal, from a key going in to text coming out.

    python benchmarks/chat_speed.py

First paint runs from the start of the process. A turn runs from Enter until its translation is drawn: "at
once" pastes the message and sends it with no time for a draft, and "drafted" waits for the draft first.
Linux and macOS.
"""

import argparse
import os
import pty
import select
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from threading import Event

from nmt_runtime.models import store
from nmt_runtime.settings import ChatSettings
from nmt_tui.conversation import storage
from nmt_tui.conversation.interpreter import Interpreter, Request
from nmt_tui.conversation.library import Library
from nmt_tui.conversation.phrases import say
from nmt_tui.conversation.turns import Turn, Wording

COMMAND = [sys.executable, "-c", "from nmt_runtime.cli.main import main; main()", "chat", "--offline"]
PATIENCE = 120  # seconds
TEN_WORDS = """\
Could you tell me where the nearest train station is?
I have had a bad headache since early this morning.
We would like a table for two near the window.
Please take this medicine twice a day after your meals.
My daughter lost her bag on the bus last night.
How much does a room cost for the whole week?
The doctor will see you in about half an hour.
Is there a bank that is open on Sunday morning?
She does not eat meat, but she really likes fish.
They told us to wait here until the rain stops.
What time does the last bus leave for the airport?
Our hotel is just across the street from the park.""".splitlines()


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def time(self, keys: str, awaited: str) -> float:
        """Milliseconds from these keys until that text is written."""
        output, started = b"", time.perf_counter()
        os.write(self._descriptor, keys.encode())
        while awaited.encode() not in output:
            if not (more := self._read(PATIENCE)):
                sys.exit(f"the chat never showed {awaited!r}")
            output += more
        return 1000 * (time.perf_counter() - started)

    def rest(self, seconds: float) -> None:
        """Until nothing has been drawn for that long."""
        while self._read(seconds):
            pass

    def _read(self, seconds: float) -> bytes:
        return (
            os.read(self._descriptor, 1 << 16)
            if select.select([self._descriptor], [], [], seconds)[0]
            else b""
        )


@contextmanager
def running(arguments: Sequence[str]) -> Iterator[tuple[Terminal, float]]:
    """The chat at 80 by 24, and the milliseconds until its first paint."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    started = time.perf_counter()
    process = subprocess.Popen(
        [*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    )
    os.close(theirs)
    try:
        terminal = Terminal(ours)
        terminal.time("", say("en", "prompt"))
        yield terminal, 1000 * (time.perf_counter() - started)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def pasted(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


def measure(
    arguments: Sequence[str], turns: Sequence[Turn], *, drafted: bool = False
) -> tuple[float, float, float]:
    """First paint, then the medians of a turn and of one key's echo."""
    with running(arguments) as (terminal, first_paint):
        terminal.time(pasted("Hello, my friend.") + "\r", "Hello, my friend.")
        terminal.rest(2)  # the models load meanwhile
        times, echoes = [], []
        for turn in turns:
            assert turn.wording, turn.error
            start = turn.wording.text[:20].rstrip()  # the rest may be on another row
            if drafted:
                terminal.time(pasted(turn.text), start)
                terminal.rest(0.1)
            times.append(terminal.time("\r" if drafted else pasted(turn.text) + "\r", start))
            terminal.rest(0.4)
            echoes.append(terminal.time("§", "§"))
            terminal.time("\x7f", say("en", "prompt"))
        return first_paint, median(times), median(echoes)


def history(folder: Path, language: str, count: int) -> list[str]:
    wording = Wording(text="what the model made of it", score=-0.2, checked=True, back="and what came back")
    turns = [
        Turn(text=f"Message {n} of an earlier talk.", speaker=("en", language)[n % 2], wording=wording)
        for n in range(count)
    ]
    path = folder / f"{count}.json"
    path.write_bytes(storage.encode(("en", language), turns))
    return ["--open", str(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--languages", nargs="+", default=["de", "fr", "hi", "ko"])
    parser.add_argument("--count", type=int, default=len(TEN_WORDS), help="turns for each median")
    parser.add_argument("--model", action="append", help="may be given twice; by default the starters")
    arguments = parser.parse_args()
    names, installed = arguments.model or ["starter"], store.home() / "models"
    library, model = Library(names), [part for name in names for part in ("--model", name)]
    expected = {}
    for language in arguments.languages:
        interpreter, politeness = (
            Interpreter(library.open(library.coverage(("en", language)))),
            ChatSettings().politeness,
        )
        requests = (
            Request(text=text, speaker="en", politeness=politeness) for text in TEN_WORDS[: arguments.count]
        )
        expected[language] = [interpreter.interpret(request, Event()) for request in requests]
    print("| Chat | First paint, ms | Turn at once, ms | Turn drafted, ms | Key, ms |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["NMT_HOME"], first = home, arguments.languages[0]
        Path(home, "models").symlink_to(installed)
        cases = [(f"en {language}", ["en", language], language) for language in arguments.languages]
        cases += [
            (f"en {first}, after {count:,} turns", history(Path(home), first, count), first)
            for count in (10, 1000)
        ]
        for name, opening, language in cases:
            cold = measure([*opening, *model], expected[language])
            warm = measure([*opening, *model], expected[language], drafted=True)
            print(
                f"| {name} | {max(cold[0], warm[0]):.0f} | {cold[1]:.0f} | {warm[1]:.0f} | {cold[2]:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
