"""Repairs letters that a model cannot write, such as T5's "Ä" and "œ", from the rest of the word."""

import string
from collections.abc import Callable, Set
from functools import cache

import regex

from nmt_runtime.engine.vocabulary import UNKNOWN_MARK

_EVERYDAY = string.ascii_lowercase + string.digits + ".,;:!?'\"()-"
_OWN_LETTERS = {"en": "", "de": "äöüß", "fr": "àâæçéèêëîïôœùûüÿ", "ro": "ăâîșțşţ"}
# For each letter, the words in which it takes the place of "_". "<" and ">" are the ends of a word.
_WORDS = {
    "de": {
        "Ä": "<_(cht|g[äiy]|h[nr]|lte[rs]|mt|n[dg]|on(en)?>|pf|qu"
        "|r[agmz]|s[ot]h|st(en?>|chen|uar)|th|tna|tz|u[ßs]|xt|btis|ffch)",
        "Ö": "<_(de|dip|dn|f[ef]|hr[c]|ko|ku|l(?!te[rs])|re>|res|rt|se|st(err|l|ro)|tzi|z|PNV|VP|BB)",
        "é": "(Caf|Andr|Ren|Jos)_",
        "§": r"<_(?= ?\d)",
    },
    "fr": {
        "À": "<_>",
        "Ç": "<_a>",
        "Ê": "<_t(es|re)",
        "Â": "<_(g[eé]|me|ne)",
        "Ô": "<_t[eé]",
        "Œ": r"(?<=^|[.!?] )_(uvr|uf|il|dip)",
        "œ": "([cCsS]|[cC]h|[mM]|ranc)_ur|_uvr"
        "|<_(il|uf|sop|stro|cum|d[eè]m)|[bB]_uf|[vV]_u|[nN]_ud|[fF]_t(us|al)",
        "ë": "(No|Isra|Rapha|Micha|Jo|Ga)_l|Citro_n|(cano|[ai]igu|ambigu|exigu|contigu|Zo)_>",
        "ï": r"(?<=\w[aou]|[aA])_(?=[bcdefgklmnqrstv]|>)",
    },
    "ro": {
        "Ț": "<_(ar[aă]|ăr|in[eteuâ]|es[uă]|ig|ip)",
        "Ș": "<_(i>|i-|t[ie]|a[ipsn]|e[fda]|co|o[cafsr]|ir|om)",
        "Ă": "<_(sta|la|știa)",
    },
}
_DAMAGED_WORD = regex.compile(rf"(?<![\w{UNKNOWN_MARK}])\w*+{UNKNOWN_MARK}[\w{UNKNOWN_MARK}]*+")


@cache
def _rules(language: str) -> list[tuple[str, regex.Pattern[str]]]:
    edges = {"<": rf"(?<![\w{UNKNOWN_MARK}])", ">": r"(?!\w)", "_": rf"\K{UNKNOWN_MARK}"}
    return [
        (letter, regex.compile(regex.sub(r"(?<!\(\?)<|[>_]", lambda sign: edges[sign[0]], words)))
        for letter, words in _WORDS.get(language, {}).items()
    ]


def foreign_letters(letters: Set[str], language: str) -> frozenset[str]:
    """Those that the language is known not to be written with."""
    own = _OWN_LETTERS.get(language)
    return frozenset(
        () if own is None else (letter for letter in letters if letter.lower() not in own + _EVERYDAY)
    )


def repair_letters(
    output: str, source: str, language: str, can_write: Callable[[str], bool], added: Set[str] = frozenset()
) -> str:
    """Fill in the unknown pieces that a known word, or a word of the source, explains. Others stay.

    A model mixes up the rare letters that were `added` to it, so each counts as an unknown piece. Where
    nothing explains one, it stands if it belongs to the language or the source.
    """
    if UNKNOWN_MARK not in output and added.isdisjoint(output):
        return output
    used = added & set(output)
    foreign = foreign_letters(used, language)
    rare = foreign | (used & _WORDS.get(language, {}).keys())
    repaired = "".join(UNKNOWN_MARK if letter in rare else letter for letter in output)
    for letter, words in _rules(language):
        if not can_write(letter):
            repaired = words.sub(lambda match, letter=letter: letter + match[0][1:], repaired)
    strays = foreign - set(source)
    repaired = "".join(
        written if found == UNKNOWN_MARK and written not in strays else found
        for written, found in zip(output, repaired, strict=True)
    )
    return str(_DAMAGED_WORD.sub(lambda word: _from_source(word[0], source), repaired))


def _from_source(damaged: str, source: str) -> str:
    """A name such as "S⁇o", which the model meant to spell with its accent, is taken as the source has it."""
    if len(damaged.replace(UNKNOWN_MARK, "")) < 2:
        return damaged
    shape = r"\w{1,2}".join(map(regex.escape, damaged.split(UNKNOWN_MARK)))
    names = {
        word
        for word in regex.compile(rf"\b{shape}\b", cache_pattern=False).findall(source)
        if word[0].isupper()
    }
    return names.pop() if len(names) == 1 else damaged
