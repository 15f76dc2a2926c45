"""The plural rules of languages, as gettext writes them."""

import gettext
import re
from dataclasses import dataclass
from functools import lru_cache

_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20)"
_RULES = {
    "nplurals=1; plural=0;": "id ja jv km ko lo ms my th vi yue zh",
    "nplurals=2; plural=(n != 1);": "af az bg bn ca da de el en eo es et eu fi fo fy gl gu he hi hu it "
    "ka kk kn ky lb ml mn mr nb ne nl nn no pa ps pt so sq sv sw ta te tr ur uz",
    "nplurals=2; plural=(n > 1);": "am fa fil fr hy oc tl",
    "nplurals=2; plural=(n%10!=1 || n%100==11);": "is mk",
    f"nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : {_FEW} ? 1 : 2);": "be bs hr ru sr uk",
    f"nplurals=3; plural=(n==1 ? 0 : {_FEW} ? 1 : 2);": "pl",
    "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);": "cs sk",
    "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);": "ro",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2);": "lt",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);": "lv",
    "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);": "sl",
    "nplurals=4; plural=(n==1 ? 0 : n==2 ? 1 : n != 8 && n != 11 ? 2 : 3);": "cy",
    "nplurals=4; plural=(n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : n%100>10 && n%100<20 ? 2 : 3);": "mt",
    "nplurals=5; plural=(n==1 ? 0 : n==2 ? 1 : n>=3 && n<=6 ? 2 : n>=7 && n<=10 ? 3 : 4);": "ga",
    "nplurals=6; "
    "plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);": "ar",
}
_RULE_OF = {language: rule for rule, languages in _RULES.items() for language in languages.split()}
_HEADER = re.compile(r"\s*nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+);?\s*")
_COUNTS = (1, *range(2, 202), 0)


@dataclass(frozen=True, slots=True)
class PluralRule:
    header: str
    counts: tuple[tuple[int, ...], ...]  # for each form, some numbers that take it, the most telling first


def rule_for(language: str | None) -> PluralRule | None:
    return parse_rule(_RULE_OF.get((language or "").split("-")[0], ""))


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
