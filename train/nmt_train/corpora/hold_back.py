"""Sentences kept out of training, so that a model's choice among their translations can be measured."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from nmt_runtime.errors import InputError
from nmt_train.corpora.cleaning import fingerprint, normalize
from nmt_train.corpora.tables import read_rows


def held_back(paths: Sequence[Path], count: int) -> dict[str, list[list[str]]]:
    """`count` sentences of the first column that every file translates in more than one way.

    Each maps to its translations in each file. They are the ones with the lowest hashes, so the choice
    depends on neither a seed nor the order of the files.
    """
    tables = []
    for path in paths:
        table = defaultdict[str, list[str]](list)
        for source, *others in read_rows(path):
            table[normalize(source)] += map(normalize, others[:1])
        tables.append(table)
    shared = [source for source in tables[0] if all(len(set(table.get(source, ()))) > 1 for table in tables)]
    if len(shared) < count:
        raise InputError(
            f"cannot hold back {count} sentences: {len(shared)} have several translations in each file"
        )
    return {source: [table[source] for table in tables] for source in sorted(shared, key=fingerprint)[:count]}
