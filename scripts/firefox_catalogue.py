"""Rewrites the catalogue's table of Firefox models from a copy of Mozilla's index, db/models.json.

python scripts/firefox_catalogue.py models.json
"""

import json
import sys
from pathlib import Path

from nmt_export.install.firefox_index import best_build, read_index
from nmt_export.install.known_answers import known_sentences
from nmt_runtime.models.catalogue import FIREFOX_TABLE

# Where the index's names for languages are not simply our codes.
CODES = {"zh_hant": ["zh-Hant"], "nb": ["nb", "no"]}
LISTED_TWICE = {"no": "nb"}
SHARED = {"hbs": ["bs", "hr", "sr"]}  # one model reads all three


def index_keys(listed: list[str]) -> dict[str, list[str]]:
    """For each model of ours, such as hr-en, every key under which the index may list a build of it."""
    keys: dict[str, list[str]] = {}
    for key in listed:
        source, target = key.split("-")
        if LISTED_TWICE.keys().isdisjoint([source, target]):
            for name in (f"{each}-{target}" for each in SHARED.get(source, [source])):
                keys[name] = list(dict.fromkeys([*keys.get(name, [name]), key]))
    return dict(sorted(keys.items()))


def table(data: bytes) -> str:
    index, rows = read_index(data), []
    for name, keys in index_keys(list(index.models)).items():
        if not (build := best_build(index, keys)):
            continue
        sources, targets = (CODES.get(side, [side]) for side in name.split("-"))
        if unknown := sorted({*sources, *targets} - known_sentences().keys()):
            if build.trial:
                continue
            sys.exit(f"{name} is released: add {unknown[0]} to known_answers.toml first")
        pairs = [[source, target] for source in sources for target in targets]
        rows.append({"index_keys": keys, "pairs": pairs, "model_bytes": build.size})
    credit = f"Derived by scripts/firefox_catalogue.py from Mozilla's model index of {index.generated[:10]}"
    lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)
    return f'{{"credit": {json.dumps(credit)}, "models": [\n{lines}\n]}}\n'


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python scripts/firefox_catalogue.py models.json")
    FIREFOX_TABLE.write_text(table(Path(sys.argv[1]).read_bytes()), encoding="utf-8", newline="\n")
