"""Finds a denial that a translation has lost or gained."""

from functools import lru_cache

from nmt_runtime.languages import Pattern, read_data
from nmt_runtime.languages.scripts import QUESTION_MARKS

_QUESTION = Pattern(f"[{QUESTION_MARKS}]")
_START, _END = r"(?<![\p{L}\p{M}])", r"(?![\p{L}\p{M}])"


@lru_cache(256)
def _pattern(language: str, *fields: str) -> Pattern:
    """Some lists of `languages/data/negation.toml`, which explains them."""
    at_start, anywhere = list[str](), list[str]()
    for term in " ".join(read_data(language, "negation")[field] for field in fields).split():
        source = term.strip("*").replace("_", " ") + _END * (not term.endswith("*"))
        (anywhere if term.startswith("*") else at_start).append(source)
    return Pattern("|".join([f"{_START}(?:{'|'.join(at_start)})"] * bool(at_start) + anywhere))


def _has(text: str, language: str, *fields: str) -> bool:
    return _pattern(language, *fields).search(text.lower().replace("’", "'")) is not None


def negation_differs(text: str, output: str, source: str, target: str) -> bool:
    """Whether only one side has a plain denial, or an opposite such as "disagree". It may be harmless."""
    if not (_pattern(source, "plain") and _pattern(target, "plain")):
        return False
    return _has(text, source, "plain", "implied") != _has(output, target, "plain", "implied")


def negation_changed(text: str, output: str, source: str, target: str) -> bool:
    """Whether one side plainly denies, and nothing in the other could. Questions go either way."""
    if not (_pattern(source, "plain") and _pattern(target, "plain")):
        return False
    denies = _has(text, source, "plain")
    if denies == _has(output, target, "plain") or _QUESTION.search(text + output):
        return False
    other, language = (output, target) if denies else (text, source)
    return not _has(other, language, "implied", "possible")
