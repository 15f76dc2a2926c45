"""What a corpus holds, and what was dropped from it."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import regex

from nmt_train.corpora.dataset import Bitext, Dataset

PERCENTILES = (50, 90, 99, 100)
COMMONEST = 8

_PUNCTUATION = regex.compile(r"^\p{P}+|(?<!\p{P})\p{P}+$")


def describe(dataset: Dataset) -> Iterator[str]:
    for bitext in dataset.corpora:
        yield from _describe_corpus(bitext)


def _describe_corpus(bitext: Bitext) -> Iterator[str]:
    kept, dropped = len(bitext.pairs), bitext.dropped
    name = f"{bitext.name} ({'-'.join(bitext.languages)})"
    yield f"{name}: {kept:,} pairs to train on, of {kept + dropped.total():,}"
    for reason, count in dropped.most_common():
        yield f"  left out {count:,}: {reason}"
    for side, language in enumerate(bitext.languages):
        yield from _describe_side(language, (pair[side] for pair in bitext.pairs))


def _describe_side(language: str, sentences: Iterable[str]) -> Iterator[str]:
    forms, lengths = Counter[str](), []
    for sentence in sentences:
        forms.update(found := sentence.lower().split())
        lengths.append(len(found))
    words = Counter[str]()
    while forms:
        form, count = forms.popitem()
        if word := _PUNCTUATION.sub("", form):
            words[word] += count
    marks = np.percentile(lengths, PERCENTILES, method="inverted_cdf")
    spread = ", ".join(f"{percent}%: {mark}" for percent, mark in zip(PERCENTILES, marks, strict=True))
    yield f"  {language}: {words.total():,} words, vocabulary {len(words):,}; length percentiles {spread}"
    commonest = ", ".join(f"{word} ({count:,})" for word, count in words.most_common(COMMONEST))
    yield f"  {language}: commonest words {commonest}"
