"""Where masked text may be divided: between sentences, and inside one that is too much for a model."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import msgspec
import regex
import sentencex

from nmt_runtime.languages import Pattern, Words, get_language, rules_from
from nmt_runtime.languages.scripts import CLOSERS, IDEOGRAPHS, SCRIPT_STOPS, STOPS
from nmt_runtime.pipeline.placeholders import ATOM, ATOMS, CLOSES, PLACEHOLDERS, TAG


class _Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`languages/data/sentences.toml` explains the fields."""

    abbreviations: Words
    ambiguous: Words
    closing: Words
    whole_words: Words
    openers: Words
    titles: Words
    conjunctions: Words
    ends: Pattern
    continues: Pattern
    quotatives: Pattern
    clause_ends: Pattern


_rules = rules_from("sentences", _Rules)


# What closes a quotation in one language opens it in another, where a word follows at once.
_CLOSERS = rf"""(?P<closers>(?:[{CLOSERS}{CLOSES}]|[“«](?!\w)|\s[»›](?!\w))*+)"""
_STOP = Pattern(
    rf"""(?x)(?=[{STOPS}\s])(?:
        (?P<sure>(?:[{SCRIPT_STOPS}]|(?<![\d\p{{Latin}}])．|．(?=[{IDEOGRAPHS}])(?<!(?<!\S)\d+．)
          |(?<=[{IDEOGRAPHS}])[!?]++(?![!-~]*\w(?<=[!-~])))[{STOPS}]*+){_CLOSERS}
      | (?<![.!?…])(?P<stop>[.!?…]++){_CLOSERS}
        (?:[{PLACEHOLDERS}]*+(?=\s)|(?<=\p{{Hangul}}.)(?=\p{{Hangul}})|[{ATOMS}]++(?=\p{{Lu}}))
      | [\t\v\f\x85\u2028\u2029]++ | \ {{3,}}+ | \s(?=[|·•]\s))""",
)
_STOP_SIGN = re.compile(rf"[{STOPS}\t\v\f\x85\u2028\u2029|·•]")  # `re` skips to one many times faster
_LAST_WORD = Pattern(rf"(?r)[\w.{ATOMS}]{{0,30}}")
_NEXT_WORD = Pattern(rf"[^\w{ATOMS}]{{0,20}}+([\w{ATOMS}]{{1,30}})(\.?)")
_ORDINAL = Pattern(r"(?:\d\d?\.)?\d{1,3}|[IVX]+")
_INITIALS = Pattern(r"\p{LC}|(?:\X\.)+\X|(?:\p{L}{1,2}\.)+\p{L}{1,2}")
_ANY_CUTS = [Pattern(cut) for cut in (rf"(?<!\d)\s+|(?<=[{IDEOGRAPHS}])", r"\s+", r"(?=\P{M})")]
_LONGEST_QUOTATION = 300  # in characters


def sentence_ends(text: str, language: str) -> Iterator[int]:
    """The offsets between sentences, in no order. Those inside a quotation count: models drop them."""
    rules = _rules(language)
    if rules.ends:
        yield from (match.end() for match in rules.ends.finditer(text))
    sign = _STOP_SIGN.search(text, 0, len(text) - 1)
    start = 0 if "   " in text else max(sign.start() - 1, 0) if sign else None
    for match in () if start is None else _STOP.finditer(text, start):
        if match["closers"] is None:  # a gap in the layout
            yield match.end()
        elif _ends_sentence(match, language, rules):
            yield match.end() - _took_opening_quote(match)


def _took_opening_quote(match: regex.Match[str]) -> bool:
    """With no space after a stop, only counting tells whose a straight quote is."""
    text: str = match.string
    end: int = match.end()
    is_tight = text[end - 1] == '"' and text[end : end + 1].isalnum()
    return is_tight and text.count('"', max(end - _LONGEST_QUOTATION, 0), end) % 2 == 1


def _ends_sentence(match: regex.Match[str], language: str, rules: _Rules) -> bool:
    text = match.string
    rest = TAG.sub("", text[match.end() : match.end() + 60]).lstrip()
    quoted = bool(TAG.sub("", match["closers"]))
    if rules.continues.match(text, match.start()) or (
        quoted and (rest[:1] == "," or rules.quotatives.match(rest))
    ):
        return False
    if match["sure"]:
        return not _is_in_embedded_quotation(text, match.end(), rules)
    if not (following := _NEXT_WORD.match(rest)):
        return False
    after: str = following[1]
    before = _LAST_WORD.match(TAG.sub("", text[max(match.start() - 40, 0) : match.start()]))[0]
    if quoted and after[0].islower():
        return False
    if match["stop"] == ".":
        return quoted or _is_full_stop(before, after, after in rules.openers and not following[2], language)
    if match["stop"][-1] in "!?":
        return not (after[0].islower() and before[:1].isupper())  # as in "Yahoo! is"
    return after[0].isupper()


def _is_in_embedded_quotation(text: str, position: int, rules: _Rules) -> bool:
    """Whether the corner brackets round this place are followed by the rest of their own sentence."""
    close = text.find("」", position, position + _LONGEST_QUOTATION)
    return close >= 0 and "「" not in text[position:close] and bool(rules.quotatives.match(text, close + 1))


def _is_full_stop(before: str, after: str, opens: bool, language: str) -> bool:
    """`opens` says that the word after the stop is one that begins sentences."""
    rules, runs_on = _rules(language), after[0].islower() or after[0].isdigit()
    if not before or ATOM.match(before[-1]) or before in rules.whole_words:
        return True
    if before[-1].isdigit() or _ORDINAL.fullmatch(before):
        if get_language(language).dotted_ordinals:
            return opens if _ORDINAL.fullmatch(before) else not runs_on
        if before[-1].isdigit():
            return True
    if before.lstrip("0123456789") in rules.closing:
        return not runs_on
    if before in rules.titles or _is_listed(before, rules.abbreviations):
        return False
    if opens:
        return True
    if _is_listed(before, rules.ambiguous) or _INITIALS.fullmatch(before):
        return False
    # It knows many more abbreviations, though it takes some ordinary words for them too.
    # In some languages it ends nothing before a small letter or a figure, which suits only a short word.
    is_short = len(before) <= (4 if after[0].isdigit() else 7)
    following = ATOM.sub("Name", after) if is_short or not runs_on else "Name"
    return len(sentencex.segment(get_language(language).code, f"so {before}. {following} so")) > 1


def _is_listed(word: str, abbreviations: Words) -> bool:
    return word.lower() in abbreviations or word.lower().rpartition(".")[2] in abbreviations


def is_abbreviation(word: str, language: str) -> bool:
    """Whether a stop after the word belongs to it."""
    rules = _rules(language)
    return _is_listed(word, rules.abbreviations) or word.lower() in rules.ambiguous


def clause_cut(text: str, language: str) -> tuple[int, int] | None:
    """What lies between two clauses, as near the middle as the best kind of break allows."""
    return _middlemost(text, _clause_cuts(language), max(len(text) // 6, 8), in_brackets=False)


def any_cut(text: str) -> tuple[int, int]:
    """A cut between words, or failing that between characters."""
    return _middlemost(text, _ANY_CUTS, max(len(text) // 4, 1), in_brackets=True) or (len(text) // 2,) * 2


@lru_cache(256)
def _clause_cuts(language: str) -> list[Pattern]:
    """Places to cut, best first. Each matches what lies between the two pieces."""
    rules = _rules(language)
    conjunction = "|".join(sorted(rules.conjunctions)) or "(?!)"
    return [
        Pattern(rf"(?<=[{STOPS};:؛]['\"”’]?)\s+|(?<=[；：])|\s[-–—]+\s|—"),
        Pattern(r"(?<=,['\"”’]?)\s+|(?<=[，、،])\s*"),
        Pattern(rf"(?<!\s)\s++(?=(?:{conjunction})\s)|{rules.clause_ends.source}"),
    ]


def _middlemost(
    text: str, kinds: Sequence[Pattern], margin: int, *, in_brackets: bool
) -> tuple[int, int] | None:
    for kind in kinds:
        cuts = [
            (cut.start(), cut.end())
            for cut in kind.finditer(text)
            if margin <= cut.start() <= len(text) - margin
            and (in_brackets or text.count("(", 0, cut.start()) <= text.count(")", 0, cut.start()))
        ]
        if cuts:
            return min(cuts, key=lambda cut: abs(2 * cut[0] - len(text)))
    return None
