"""Sets the chat's doubt limit for a model on a third of some casual turns, and scores the mark on the rest.

    python benchmarks/chat_doubt.py en de --model starter-de-fr

chat_turns.tsv holds model-written turns, and translations of them that are model-labelled. One is wrong if
the listener would take another meaning from it, or none. A translation that has no label there is printed
and left out: add it to the file.
"""

import argparse
import csv
from pathlib import Path
from threading import Event
from typing import NamedTuple

import regex

from nmt_tui.conversation.interpreter import Interpreter, Request
from nmt_tui.conversation.library import Library
from nmt_tui.conversation.turns import other

TURNS = Path(__file__).with_name("chat_turns.tsv")
FALSE_ALARMS = 0.12  # on the turns that set the limit; a little under the aim, since they are few


class Sample(NamedTuple):
    wrong: bool
    marked: bool
    doubt: float  # infinite where a check failed


def words(text: str) -> str:
    return " ".join(regex.findall(r"\w+", text.casefold()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pair", nargs=2)
    parser.add_argument("--model", action="append", required=True)
    parser.add_argument("--speaker", help="only this language's turns")
    arguments = parser.parse_args()
    library, pair = Library(arguments.model), tuple(arguments.pair)
    interpreter = Interpreter(library.open(library.coverage(pair)))
    with TURNS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    labels = {(row["text"], words(row["translation"])): row["label"] == "wrong" for row in rows}
    rows = [row for row in rows if {row["from"], row["to"]} == set(pair)]
    parts: dict[str, list[Sample]] = {"set": [], "test": []}
    for part, speaker, text in dict.fromkeys((row["part"], row["from"], row["text"]) for row in rows):
        if arguments.speaker not in (None, speaker):
            continue
        turn = interpreter.interpret(Request(text=text, speaker=speaker, known=True), Event())
        assert turn.wording, turn.error
        wording = interpreter.check(turn, turn.wording, Event())
        if (wrong := labels.get((text, words(wording.text)))) is None:
            print(part, speaker, other(pair, speaker), text, wording.text, "?", sep="\t")
        else:
            doubt = float("inf") if wording.problems else interpreter.doubt(turn, wording)
            parts[part].append(Sample(wrong, wording.doubtful, doubt))
    right = sorted(each.doubt for each in parts["set"] if not each.wrong)
    print(f"The limit should be {right[int((1 - FALSE_ALARMS) * len(right))]:.2f}. At the present one:")
    for name, wrong in (("wrong", True), ("right", False)):
        marks = [each.marked for each in parts["test"] if each.wrong == wrong]
        print(f"{sum(marks)} of {len(marks)} {name} turns are marked ({sum(marks) / len(marks):.0%})")


if __name__ == "__main__":
    main()
