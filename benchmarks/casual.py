"""Measures the chrF that casual typing costs.

    python benchmarks/casual.py PAIRS.tsv --from pt --to en [--model NAME] [--rows 1000:2000]

The file has English, a tab and the other language on each line. Each source is translated as it stands, and
again in lower case, without accents, apostrophes, commas or its last mark.

A translation of casual text gains no full stop, so there are two scores. "exact" compares it with the
reference as it is. "wording" first takes the opening capital and the closing mark off both, for tidy and
casual sources alike. Any other capital or mark counts in both.
"""

import argparse
import unicodedata
from pathlib import Path

import regex
from sacrebleu import CHRF

from nmt_runtime import Translator
from nmt_runtime.languages import ENGLISH
from nmt_runtime.languages.scripts import STOPS
from nmt_runtime.passage import Passage, plain_text


def casual(text: str) -> str:
    bare = regex.sub(r"(?<=\p{Latin})\p{M}+|['’]|,(?!\d)", "", unicodedata.normalize("NFD", text.lower()))
    return unicodedata.normalize("NFC", bare).rstrip(STOPS + " \u00a0\u202f")


def wording(text: str) -> str:
    return text[:1].lower() + text[1:].rstrip(STOPS + " \u00a0\u202f")


def scores(translator: Translator, sources: list[str], references: list[str]) -> tuple[float, float, float]:
    """Exact chrF, chrF of the wording, and the percentage of flagged sources."""
    results = translator.translate_passages([Passage((source,)) for source in sources])
    outputs = [plain_text(result.parts) for result in results]
    return (
        CHRF().corpus_score(outputs, [references]).score,
        CHRF().corpus_score(list(map(wording, outputs)), [list(map(wording, references))]).score,
        100 * sum(bool(result.flags) for result in results) / len(results),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--model")
    parser.add_argument("--rows", default=":", help="a slice of the file's lines")
    arguments = parser.parse_args()

    rows = slice(*(int(end) if end else None for end in arguments.rows.split(":")))
    pairs = [line.split("\t") for line in arguments.pairs.read_text("utf-8").splitlines()[rows]]
    side = int(arguments.source != ENGLISH)
    sources, references = [pair[side] for pair in pairs], [pair[1 - side] for pair in pairs]
    translator = Translator.load(arguments.source, arguments.target, model=arguments.model)
    tidy = scores(translator, sources, references)
    typed = scores(translator, list(map(casual, sources)), references)
    print(f"{len(pairs):<8} exact  wording  flagged")
    for name, (exact, words, flagged) in ("tidy", tidy), ("casual", typed):
        print(f"{name:<8} {exact:5.1f}  {words:7.1f}  {flagged:6.1f}%")
    print(f"{'lost':<8} {tidy[0] - typed[0]:5.1f}  {tidy[1] - typed[1]:7.1f}")


if __name__ == "__main__":
    main()
