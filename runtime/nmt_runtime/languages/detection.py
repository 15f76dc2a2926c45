"""Which language a text is in, by py3langid's naive Bayes model over n-grams of bytes."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from nmt_runtime.languages.language import get_language, read_data
from nmt_runtime.languages.tags import parse_tag, written_forms

FOLDER = Path(__file__).with_name("identifier")
SAMPLE_CHARACTERS = 4000
_SURE_SHARE = 0.8  # of the candidates' probability
_PLAUSIBLE_SHARE = 0.4  # of all languages' probability
_PREFERENCE = 20
_RARE_WEIGHT = 0.1  # the identifier thinks Ligurian as likely as Italian, which misleads it on short texts
_NO_LANGUAGE = "zxx"
_NOT_WORDS = re.compile(r"://|\w[@/\\_=]\w|[{}<>]")


@dataclass(frozen=True, slots=True)
class Guess:
    language: str
    sure: bool


def detect_language(text: str, among: Iterable[str] | None = None) -> Guess | None:
    """As `detect`, but it takes languages by any of their names, and gives None for text without letters."""
    tags = list(map(parse_tag, [among] if isinstance(among, str) else among or ()))
    return detect(text, tags) if any(map(str.isalpha, text[:SAMPLE_CHARACTERS])) else None


def detect(text: str, among: Iterable[str] | None = None, *, prefer: Collection[str] = ()) -> Guess:
    """The likeliest language of the start of `text`.

    With `among`, the guess is one of those, and is unsure when the text looks like none of them.
    A language in `prefer` wins a close call, which makes the guess no surer.
    """
    weights = _weights(text := _words(text))
    allowed, preferred = list(among or ()), set(map(_label, prefer))
    labels = list(dict.fromkeys(map(_label, allowed))) or [each for each in weights if each != _NO_LANGUAGE]
    best = max(labels, key=weights.__getitem__)
    rivals = sum(weights[label] for label in labels)
    sure = weights[best] >= max(_SURE_SHARE * rivals, _PLAUSIBLE_SHARE * sum(weights.values()))
    if not sure:
        best = max(labels, key=lambda label: weights[label] * (_PREFERENCE if label in preferred else 1))
    varieties = [tag for tag in allowed if _label(tag) == best] or written_forms(best)
    return Guess(max(varieties, key=lambda tag: (_fit(text, tag), tag in prefer)), sure)


def _words(text: str) -> str:
    return " ".join(word for word in text[:SAMPLE_CHARACTERS].split() if not _NOT_WORDS.search(word))


def _weights(text: str) -> defaultdict[str, float]:
    """For each label, with the rare languages marked down."""
    common = common_languages() | {_NO_LANGUAGE}
    weights: defaultdict[str, float] = defaultdict(float)
    for label, probability in probabilities(text):
        weights[_label(label)] += probability * (1 if label in common else _RARE_WEIGHT)
    return weights


def shares(text: str, *tags: str) -> list[float]:
    """The probability that the text is in each language or a close neighbour of it.

    The first language gets any neighbour that they share, and whatever is no language at all.
    """
    weights = _weights(_words(text))
    weights[_label(tags[0])] += weights.pop(_NO_LANGUAGE)
    total, found = sum(weights.values()), []
    for label in map(_label, tags):
        found.append(sum(weights.pop(each, 0.0) for each in _with_neighbours(label)) / total)
    return found


@cache
def _with_neighbours(label: str) -> frozenset[str]:
    groups = map(str.split, read_data("", "detection")["neighbours"])
    return frozenset([label]).union(*(group for group in groups if label in group))


def can_detect(tag: str) -> bool:
    return _label(tag) in _model()[0]["labels"]


@cache
def common_languages() -> frozenset[str]:
    return frozenset(read_data("", "detection")["common"].split())


@lru_cache(512)
def _label(tag: str) -> str:
    code = tag.partition("-")[0]
    return str(read_data("", "detection")["same_as"].get(code, code))


def _fit(text: str, tag: str) -> int:
    """How many of the text's characters this form of a language is written with."""
    repertoire = get_language(tag).repertoire or "utf-8"
    return len(text.encode(repertoire, "ignore").decode(repertoire))


def probabilities(text: str) -> list[tuple[str, float]]:
    """For each of the model's labels. A language with two scripts has its label twice."""
    import numpy as np

    header, ngrams, starts, columns, steps = _model()
    data = unicodedata.normalize("NFC", text.lower() if text.isupper() else text).encode(errors="ignore")
    key = letters = np.frombuffer(data, np.uint8).astype(np.uint64)
    longest = np.full(len(data), -1)  # the n-gram that ends at each byte
    for back in range(1, header["longest"]):
        key = key[:-1] << np.uint64(8) | letters[back:]
        rows = ngrams.searchsorted(key) % len(ngrams)
        longest[back:] = np.where(ngrams[rows] == key, rows, longest[back:])
    counts = np.bincount(longest[longest >= 0])
    rows = counts.nonzero()[0]
    worth, sizes = np.log1p(counts[rows]), starts[rows + 1] - starts[rows]
    cells = np.repeat(starts[rows] - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())  # of those rows
    above = np.bincount(columns[cells], np.repeat(worth, sizes) * steps[cells], len(header["labels"]))
    scores = header["step"] * above + worth.sum() * np.array(header["floors"]) + header["priors"]
    odds = np.exp((scores - scores.max()) / len(data) ** 0.5) if len(rows) else np.ones(len(scores))
    return list(zip(header["labels"], (odds / odds.sum()).tolist(), strict=True))


@cache
def _model() -> tuple[Any, ...]:
    """A sparse matrix [n-gram, label] of weights, in steps above each label's floor."""
    import numpy as np

    names = ("ngrams", "starts", "columns", "steps")
    tables = (np.asarray(np.load(FOLDER / f"{name}.npy", mmap_mode="r")) for name in names)
    return json.loads((FOLDER / "header.json").read_bytes()), *tables
