"""Prints a corpus of interface messages, English<TAB>translation, from a folder of compiled gettext files.

    python benchmarks/interface_messages.py /usr/share/locale/pt_BR/LC_MESSAGES > messages.tsv

Only plain prose is kept: a few words on one line, with no placeholder, option or markup.
"""

import gettext
import re
import sys
from pathlib import Path

PROSE = re.compile(r"[^\W\d_][^%\\<>{}\[\]=_|$&\t\n]+")
WORDS = range(3, 26)


def main(folder: Path) -> None:
    pairs = {}
    for path in sorted(folder.glob("*.mo")):
        if path.name.startswith("iso"):  # lists of names
            continue
        with path.open("rb") as file:
            messages = gettext.GNUTranslations(file)._catalog
        for source, target in messages.items():
            if isinstance(source, str) and source != target and len(source.split()) in WORDS:
                sides = source.strip(), target.strip()
                if all(PROSE.fullmatch(side) and "  " not in side and " -" not in side for side in sides):
                    pairs.setdefault(*sides)
    for source, target in pairs.items():
        print(source, target, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
