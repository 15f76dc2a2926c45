"""Punctuation as a translation's language writes it, where models write the ASCII marks instead."""

import regex

from nmt_runtime.languages import ENGLISH, Pattern, get_language
from nmt_runtime.languages.scripts import CLOSERS, IDEOGRAPHS, SCRIPT_STOPS
from nmt_runtime.passage import Parts, plain_text
from nmt_runtime.pipeline.placeholders import ATOMS, TAGS
from nmt_runtime.pipeline.segment.sentences import is_abbreviation

_OWN = rf"[{IDEOGRAPHS}ー]"
_IS_OWN = Pattern(_OWN)
_AFTER_OWN = rf"(?<=(?:{_OWN}|[」』）》])[{CLOSERS}{TAGS}]{{0,4}}[!?]{{0,3}}\ ?)"
_BEFORE_OWN = rf"(?=\ ?[“「『（《{TAGS}]{{0,4}}{_OWN})"
_AT_END = rf"(?=[{TAGS}]*\Z)"
# A mark between two figures or Latin words has none of the language's letters beside it, and stays.
_MARK = Pattern(
    rf"""(?x) \ ?(?=[,;:!?.])(?:
        (?P<mark>[,;:!?]) (?: (?<={_AFTER_OWN}.) (?!//|\\) | {_BEFORE_OWN} | {_AT_END} )
      | (?P<mark>,) (?=\ ?[{ATOMS}]) (?<=[{ATOMS}],)
      | (?<!\.) (?P<mark>\.) (?: (?<={_AFTER_OWN}.) (?![\w.{ATOMS}]) | {_AT_END} )
    )\ ?"""
)
_BRACKETS = Pattern(rf" ?\((?=[^()]{{0,200}}{_OWN})([^()]{{1,200}}+)\) ?")
_LAST_WORD = Pattern(r"(?r)[A-Za-z.]{0,20}")
_SELF_SPACED = Pattern(rf"(?r)[{SCRIPT_STOPS}．，、；：」』）][{CLOSERS}{TAGS}]{{0,5}}")
_ONLY_SPACING = Pattern(rf"[{CLOSERS}]*(?: {{1,2}}| *\n\s*)[\"“(]*")  # a wider gap is part of a layout


def punctuated(text: str, language: str) -> str:
    """With the full-width marks of a language that has them. Code and addresses must still be masked."""
    marks = get_language(language).wide_marks
    if not marks or not _IS_OWN.search(text):
        return text

    def wide(match: regex.Match[str]) -> str:
        word = _LAST_WORD.match(text, 0, match.start())[0]
        is_own_stop = match["mark"] == "." and ("." in word or is_abbreviation(word, ENGLISH))
        return str(match[0]) if is_own_stop else marks[match["mark"]]

    return str(_BRACKETS.sub(r"（\1）", _MARK.sub(wide, text)))


def between_sentences(gap: Parts, before: str, source: str, target: str) -> Parts:
    """What stood between two sentences of the source, spaced for the translation that comes `before` it."""
    if get_language(target).wide_marks and _SELF_SPACED.match(before):
        if not _ONLY_SPACING.fullmatch(plain_text(gap)):
            return gap
        return tuple("".join(part.split()) if isinstance(part, str) else part for part in gap)
    return (*gap, " ") if get_language(source).attaching and not plain_text(gap) else gap
