"""Ways of writing a source's amounts that a model gets wrong less often."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.lexicon import get_lexicon
from nmt_runtime.pipeline.amounts.amount import DIGIT, Amount, Reading
from nmt_runtime.pipeline.amounts.figures import localise, write
from nmt_runtime.pipeline.amounts.words import cardinals, halves
from nmt_runtime.pipeline.placeholders import CLOSES

Edit = tuple[int, int, str]

_SMALLEST_FIGURE = 11  # models know the words below it
_RARE_MULTIPLIERS = (10**5, 10**7, 10**12)  # lakh, crore and trillion
_COMMON_POWERS = (9, 6)
_LONGEST_SHORT_FORM = 4
_LETTER_AFTER_FIGURE = Pattern(rf"\d[{CLOSES}]?\s?\p{{L}}{{1,{_LONGEST_SHORT_FORM}}}(?!\p{{Ll}})")
_NEW_SENTENCE = Pattern(r"\.\s\p{Lu}")
_INNER_STOP = Pattern(r"(?<=\p{L}{2})\.(?=,|\s\S)")
_BEFORE_FIGURE = Pattern(r"(?r)(?:(?<![^\s(])[-−+])?(?:(?:\b\p{Lu}{1,2}(?=\$))?\p{Sc}\s?)?")
_AFTER_FIGURE = Pattern(r"\s?\p{Sc}(?!\d)|%|\+(?!\s?\d)|")
_JOINED = Pattern(r"(?r)-|\d\s?")
_IN_NAME = Pattern(r"(?r)\p{L}-")


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Of two edits that overlap, the earlier is made."""
    pieces, position = [], 0
    for start, end, replacement in sorted(edits):
        if start >= position:
            pieces += [text[position:start], replacement]
            position = end
    return "".join(pieces) + text[position:]


def with_multipliers_in_full(text: str, language: str) -> str:
    """With the "m" of "$5m" and the "k" of "50 k€" spelt out, since a model drops or mistakes them."""
    if not (DIGIT.search(text) and get_lexicon(language).in_full and _LETTER_AFTER_FIGURE.search(text)):
        return text
    side = Reading(text, language)
    return edited(text, (edit for amount in side.amounts for edit in _in_full(amount, side)))


def _in_full(amount: Amount, side: Reading) -> Iterator[Edit]:
    text, scale, unit, in_full = side.text, amount.scale, amount.unit_after, side.lexicon.in_full
    if not scale or amount.multiplier == 1 or scale.end - scale.start > _LONGEST_SHORT_FORM:
        return
    word = in_full.get(power := max(scale.values("multipliers", "letters"), key=int))
    if not word or word.lower() == side.folded[scale.start : scale.end]:
        return
    start, end = scale.start - text[scale.start - 1].isspace(), scale.end
    if unit and unit.values("symbols"):  # a sign after a multiplier in full is seldom written
        sign = text[unit.start : unit.end]
        yield start, unit.end, f" {word} {in_full.get(f'{sign}{power}') or in_full.get(sign, sign)}"
    # "20 Mio. Trainer Müller ist zufrieden" may be two sentences, so its stop has to stay.
    elif unit or not _NEW_SENTENCE.match(text, end) or side.at(side.lexicon.cue("counted"), end + 2):
        yield start, end + bool(_INNER_STOP.match(text, end)), f" {word}"


def half_hours_in_figures(text: str, language: str) -> str:
    """With a time such as "halb acht" as 7:30, which a model takes for half past eight."""
    patterns = get_lexicon(language).patterns
    if "half_before" not in patterns or not patterns["half_before"].search(text.lower()):
        return text
    times = [time for time in halves(Reading(text, language), "half_before") if 1 <= time[2] <= 12]
    return edited(text, ((start, end, f"{hour - 1 or 12}:30") for start, end, hour in times))


def in_plain_figures(text: str, language: str) -> str:
    """With "eighteen" as 18, and "8.5 crore" as 85 million."""
    side = Reading(text, language)
    if side.lexicon.attaching:
        return text
    edits = [(start, end, "-") for start, end in side.minus_words()]
    for start, end, whole in halves(side, "and_a_half"):
        edits.append((start, end, write(whole + Decimal("0.5"), language)))
    for amount in side.amounts:
        if amount.multiplier in _RARE_MULTIPLIERS and amount.value and not amount.pieces:
            end = len(text[: amount.unit_after.start].rstrip()) if amount.unit_after else amount.stop
            edits.append((amount.start, end, _in_common_words(amount.value * amount.multiplier, side)))
    for phrase in cardinals(side):
        is_apart = not (_JOINED.match(text, 0, phrase.start) or text.startswith("-", phrase.end))
        if (
            phrase.value >= _SMALLEST_FIGURE
            and is_apart
            and not any(each[0] == phrase.start for each in edits)
        ):
            edits.append((phrase.start, phrase.end, _in_common_words(phrase.value, side)))
    return edited(text, edits)


def _in_common_words(value: Decimal, side: Reading) -> str:
    """A model miscounts a long run of zeros."""
    for power in _COMMON_POWERS:
        if value >= 10**power and (word := side.lexicon.in_full.get(str(power))):
            return f"{write((value / 10**power).normalize(), side.language)} {word}"
    return write(value.normalize(), side.language)


def hide_amounts(text: str, source: str, target: str, hide: Callable[[str], str]) -> str:
    """`hide` is given each figure as the target writes it, with its signs and symbol."""
    side, position, edits = Reading(text, source), 0, []
    for amount in side.amounts:
        if _IN_NAME.match(text, 0, amount.start):
            continue
        start = _BEFORE_FIGURE.match(text, position, amount.start).start()
        position = _AFTER_FIGURE.match(text, amount.end).end()
        unit = amount.unit_after  # a symbol that all languages share is hidden with its figure
        if unit and unit.is_shared and not text[amount.end : unit.start].strip():
            position = unit.end
        figure = text[amount.start : amount.end]
        figure = localise(figure, source, target) if amount.kind == "number" else figure
        written = text[start : amount.start] + figure + text[amount.end : position]
        edits.append((start, position, hide(written)))
    return edited(text, edits)
