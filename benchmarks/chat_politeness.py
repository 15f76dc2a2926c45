"""How often the chat gets the politeness it asks for, on the CoCoA sources held back from training.

    python benchmarks/chat_politeness.py DATA

DATA holds train/cocoa.en-xx.tsv.gz, where a source's formal translation comes before its informal one. An
output counts as formal if it has a word found only in the formal reference and none found only in the
informal one, and the other way about. So the judge is not the chat's own labelling, which the last column
tests on the references.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from threading import Event

from nmt_runtime.jobs.scoring import score
from nmt_runtime.languages.scripts import WORD
from nmt_train.corpora.hold_back import held_back
from nmt_tui.conversation.interpreter import BEAM, WIDE_BEAM, Interpreter, Request
from nmt_tui.conversation.library import Library
from nmt_tui.conversation.politeness import find_address, speaks_to_reader
from nmt_tui.conversation.turns import Register, Wording

LANGUAGES = ["de", "fr", "hi", "ko"]
HELD_BACK = 150  # as in the starters' recipes
REGISTERS: tuple[Register, ...] = ("formal", "informal")


def judge(output: str, references: Sequence[str]) -> Register | None:
    words, formal, informal = (set(WORD.findall(text)) for text in (output, references[0], references[-1]))
    has_formal, has_informal = bool(words & (formal - informal)), bool(words & (informal - formal))
    return None if has_formal == has_informal else REGISTERS[has_informal]


def translate(interpreter: Interpreter, text: str, politeness: Register | None) -> Wording:
    turn = interpreter.interpret(Request(text=text, speaker="en", known=True, politeness=politeness), Event())
    assert turn.wording, turn.error
    return turn.wording


def report(interpreter: Interpreter, language: str, cases: dict[str, list[str]]) -> None:
    for beam in (
        BEAM,
        WIDE_BEAM,
    ):  # together first, for speed: the turns then find them in the backend's memory
        interpreter.backend.translate("\n\n".join(cases), "en", beam, Event())
    plain = [translate(interpreter, text, None) for text in cases]
    for register, place in zip(REGISTERS, (0, -1), strict=True):
        asked = [translate(interpreter, text, register) for text in cases]
        references = [each[place] for each in cases.values()]
        cells = []
        for wordings in (plain, asked):
            judged = [judge(each.text, both) for each, both in zip(wordings, cases.values(), strict=True)]
            right, wrong = judged.count(register), len(judged) - judged.count(register) - judged.count(None)
            chrf = score([each.text for each in wordings], references, language).chrf
            cells.append(f"{right} / {wrong} / {chrf:.1f}")
        labels = (
            find_address(reference, language, to_reader=speaks_to_reader(text, "en"))
            for text, reference in zip(cases, references, strict=True)
        )
        labelled = sum(label is not None and label.register == register for label in labels)
        declined = sum(each.not_offered is not None for each in asked)
        print(f"| {language} | {register} | {cells[0]} | {cells[1]} | {declined} | {labelled} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=HELD_BACK)
    parser.add_argument("--languages", nargs="+", default=LANGUAGES, choices=LANGUAGES)
    parser.add_argument("--model", action="append")
    arguments = parser.parse_args()
    held = held_back([arguments.data / "train" / f"cocoa.en-{code}.tsv.gz" for code in LANGUAGES], HELD_BACK)
    sources, library = list(held)[: arguments.count], Library(arguments.model or ["starter"])
    print(f"Counts out of {len(sources)}; the two middle columns are right / wrong / chrF.\n")
    print("| Into | Wanted | Setting off | Setting on | Says it has none | References labelled right |")
    print("|---|---|---|---|---|---|")
    for language in arguments.languages:
        interpreter = Interpreter(library.open(library.coverage(("en", language))))
        report(interpreter, language, {text: held[text][LANGUAGES.index(language)] for text in sources})


if __name__ == "__main__":
    main()
