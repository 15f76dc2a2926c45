"""How often the checks on figures flag a human translation, and how often they catch a planted fault.

    python benchmarks/check_figures.py FOLDER [--show]

FOLDER holds the same sentences in each language, line by line, as en.txt.gz, de.txt.gz and so on. Each is
checked against English both ways, as `nmt-runtime check` would.

Faults are planted in pairs that pass. A digit is changed on either side. A month, multiplier, currency or
unit is swapped on the English side, by this file's own lists, so the other language's words are the
translator's and owe nothing to the data under test.
"""

import argparse
import gzip
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from nmt_runtime.pipeline.checks.review import review

MONTHS = "January February March April May June July August September October November December"
# Where each kind of word is found, and the groups of words that are swapped for one another.
SWAPS = {
    "month": (r"(?<=\w )\b({})\b", [MONTHS]),
    "multiplier": (r"(?<=\d )({})\b", ["thousand million billion"]),
    "currency": (r"({})(?:(?<=\W)(?=\d)|(?<=s)\b)", ["$ € £ ¥", "dollars euros rupees"]),
    "unit": (
        r"(?:(?<=\d)|(?<=\d )|(?<=\d square )|(?<=\d sq ))({})\b",
        ["km miles", "kilometers miles", "kilometres miles", "mph kph", "m ft", "meters feet", "metres feet",
         "cm inches", "mm cm", "kg lbs", "pounds kilograms", "mg g", "hours minutes", "days weeks"],
    ),
}  # fmt: skip
KINDS = ("digit", *SWAPS)


def figures(text: str) -> Counter[str]:
    """Each figure's digits, in ASCII and without the marks between them."""
    text = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
    return Counter(re.findall(r"\d+", re.sub(r"(?<=\d)(?:[.,:٫٬](?=\d)|\s(?=\d{3}(?!\d)))", "", text)))


def flagged(source: str, translation: str, languages: tuple[str, str]) -> set[str]:
    return set(review(source, translation, *languages))


def with_another_digit(text: str, chance: random.Random) -> str:
    place = chance.choice([match.start() for match in re.finditer(r"\d", text)])
    value = unicodedata.decimal(text[place])
    other = chance.choice([digit for digit in range(1, 10) if digit != value])
    return text[:place] + chr(ord(text[place]) - value + other) + text[place + 1 :]


def swaps(english: str, chance: random.Random) -> Iterator[tuple[str, str]]:
    for kind, (pattern, groups) in SWAPS.items():
        for words in map(str.split, groups):
            for match in re.finditer(pattern.format("|".join(map(re.escape, words))), english):
                other = chance.choice([word for word in words if word != match[1]])
                yield kind, english[: match.start()] + other + english[match.end() :]


def measure(english: list[str], other: list[str], code: str, *, show: bool) -> dict[str, list[bool]]:
    chance = random.Random(0)
    results: dict[str, list[bool]] = {kind: [] for kind in ("false", "no figure", *KINDS)}

    def record(kind: str, texts: tuple[str, str], languages: tuple[str, str]) -> bool:
        # A digit inside a protected name or code is reported as a change to that.
        kinds = {"numbers", "units", "protected"} if kind == "digit" else {"numbers", "units"}
        found = flagged(*texts, languages) & kinds
        results[kind].append(bool(found))
        if show and bool(found) != (kind in KINDS):
            print(f"{kind} {'-'.join(languages)} {sorted(found)}\n  {texts[0]}\n  {texts[1]}")
        return bool(found)

    for ours, theirs in zip(english, other, strict=True):
        wanted = figures(ours)
        for step in (1, -1):
            texts, languages = (ours, theirs)[::step], ("en", code)[::step]
            if wanted == figures(theirs):
                record("false" if wanted else "no figure", texts, languages)
            swapped = list(swaps(ours, chance))
            if not (wanted or swapped) or flagged(*texts, languages) & {"numbers", "units", "protected"}:
                continue
            if wanted and wanted == figures(theirs):
                record("digit", (texts[0], with_another_digit(texts[1], chance)), languages)
            for kind, changed in swapped:
                record(kind, (changed, theirs)[::step], languages)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="*")
    parser.add_argument("--show", action="store_true", help="print each false flag and each miss")
    options = parser.parse_args()
    texts = {
        path.name.split(".")[0]: gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")
        for path in sorted(options.folder.glob("*.txt.gz"))
    }
    english = texts.pop("en")
    rows = {
        code: measure(english, texts[code], code, show=options.show) for code in options.languages or texts
    }
    kinds = ("false", "no figure", *KINDS)
    print("language", *(f"{kind:>11}" for kind in kinds))
    for code, results in rows.items():
        print(f"{code:8}", *(f"{sum(results[kind])}/{len(results[kind])}".rjust(11) for kind in kinds))
    for name, summary in (("mean", mean), ("lowest", min), ("highest", max)):
        shares = ([mean(row[kind]) for row in rows.values() if row[kind]] for kind in kinds)
        print(f"{name:8}", *(f"{summary(each):11.2%}" if each else "-".rjust(11) for each in shares))


if __name__ == "__main__":
    main()
