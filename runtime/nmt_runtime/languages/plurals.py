"""The plural rules of languages, as gettext writes them."""

import gettext
import re
from dataclasses import dataclass
from functools import lru_cache

from nmt_runtime.languages.language import get_language

_HEADER = re.compile(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+);?\s*")
_COUNTS = (1, *range(2, 202), 0)


@dataclass(frozen=True, slots=True)
class PluralRule:
    header: str
    counts: tuple[tuple[int, ...], ...]  # for each form, some numbers that take it, the most telling first


def rule_for(language: str | None) -> PluralRule | None:
    return parse_rule(get_language(language or "").plural_rule)


@lru_cache(64)
def parse_rule(header: str) -> PluralRule | None:
    """None for a rule that is missing or broken, such as a template's `nplurals=INTEGER`."""
    match = _HEADER.fullmatch(header)
    if not match:
        return None
    try:
        form_of = gettext.c2py(match[2])
        forms = [form_of(count) for count in _COUNTS]
    except (ValueError, ZeroDivisionError):
        return None
    total = int(match[1])
    if not set(forms) <= set(range(total)):
        return None
    counts = (
        tuple(count for count, taken in zip(_COUNTS, forms, strict=True) if taken == form)
        for form in range(total)
    )
    return PluralRule(header, tuple(counts))
