"""Puts right the slips in a translation's figures that leave no doubt of what was meant."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from nmt_runtime.languages import Pattern
from nmt_runtime.pipeline.amounts.amount import Amount, Reading
from nmt_runtime.pipeline.amounts.comparison import numbers_changed
from nmt_runtime.pipeline.amounts.figures import digits, localise, number_marks, plain, values
from nmt_runtime.pipeline.amounts.rewriting import Edit, edited

_FEWEST_DIGITS = 3  # with fewer, two figures that differ in one digit may be unrelated
_DOUBLED_SIGN = Pattern(r"(\p{Sc})\d[\d.,]*+(\s?\1)(?!\s?\d|\w)")
_HOUR = Pattern(r"([01]?\d|2[0-4])(?:[.:]\d\d?)?")
_MAY_BE_LABEL = Pattern(r"\d+\.\d\d?")


def mend(ours: Reading, theirs: Reading) -> Reading:
    for repair in (_wrong_digits, _marks, _hours, _doubled_signs) if ours.amounts else ():
        if (text := edited(theirs.text, repair(ours, theirs))) != theirs.text:
            theirs = Reading(text, theirs.language)
    return theirs


def _marks(ours: Reading, theirs: Reading) -> Iterator[Edit]:
    """For a figure that has the source's digits, but the wrong marks between them."""
    if all(amount.figure.isdigit() for amount in ours.amounts):
        return
    by_digits = defaultdict[str, dict[str, Amount]](dict)
    for amount in ours.amounts:
        by_digits[digits(amount.figure)].setdefault(amount.figure, amount)
    readings = frozenset().union(*(amount.readings for amount in ours.amounts))
    for found in theirs.amounts:
        if len(same := by_digits[digits(found.figure)]) != 1:
            continue
        (wanted,) = same.values()
        if wanted.kind in ("date", "label") and wanted.figure != found.figure:
            yield found.start, found.end, wanted.figure
        elif wanted.kind == "number" and wanted.value is not None and not wanted.figure.isdigit():
            is_wrong = readings.isdisjoint(found.readings) and not (wanted.pieces and ":" in found.figure)
            if is_wrong or _is_foreign(wanted, found, ours, theirs):
                yield found.start, found.end, localise(wanted.figure, ours.language, theirs.language)


def _is_foreign(wanted: Amount, found: Amount, ours: Reading, theirs: Reading) -> bool:
    """Whether the right number is written in another language's or region's format."""
    marks, own = number_marks(theirs.language), values(found.figure, theirs.language)[0]
    if not marks or found.kind == "time" or wanted.readings.isdisjoint(found.readings):
        return False
    if own == wanted.value:
        return not set(found.figure) <= set(f"0123456789 {plain(marks)}٫")
    if wanted.multiplier != found.multiplier and wanted.value not in values(found.figure, theirs.language):
        return False
    # Copied as it is, "10.30" may be a time, "2.5" a version, and the "5,6" of "5,6 and 7" a list.
    may_be_copied = wanted.pieces or _MAY_BE_LABEL.fullmatch(wanted.figure) or ours.after("and", wanted.end)
    return bool(found.figure != wanted.figure or wanted.units or wanted.scale or not may_be_copied)


def _by_dial(side: Reading) -> dict[int, list[tuple[Amount, int]]]:
    """Each figure that may be a time, with its hour as written, by where that stands on a 12-hour dial."""
    found = defaultdict(list)
    for amount in side.amounts:
        if not (amount.unit or amount.scale) and (time := _HOUR.fullmatch(amount.figure)):
            found[int(time[1]) % 12].append((amount, int(time[1])))
    return found


def _hours(ours: Reading, theirs: Reading) -> Iterator[Edit]:
    """A model guesses the half of the day when it goes between 12 and 24 hours."""
    if not any(amount.kind == "time" for amount in theirs.amounts):
        return
    sources = _by_dial(ours)
    # The start of "2 to 5 pm" would be left behind.
    ends = {high for low, high in pairwise(ours.amounts) if ours.is_range(low, high) and not low.period}
    for dial, times in _by_dial(theirs).items():
        given = [amount for amount, _ in sources[dial]]
        hours = [amount.hour for amount in given if amount.hour is not None]
        is_clear = len(hours) == len(given) == len(times)
        as_written = [written if each.hour is None else each.hour for each, written in times]
        if is_clear and sorted(hours) == sorted(each % 24 for each in as_written):
            hours = as_written  # right, in another order
        for place, (time, written) in enumerate(times):
            hour = hours[place] if is_clear else time.hour if written > 12 else None
            if time.period and time.period.is_shared:
                if hour is not None:
                    yield from _with_marker(time, written, hour, theirs)
                elif given and not hours and dial and _is_guess(time, ours):
                    yield _without_marker(time, given[0], theirs)
            elif is_clear and hour != written and time.clock and not theirs.lexicon.twelve_hours:
                in_words = time.period or (written <= 12 and hour in theirs.hours_told(written))
                if given[place].period and given[place] not in ends and not in_words:
                    yield time.start, time.start + len(_HOUR.fullmatch(time.figure)[1]), str(hour)


def _is_guess(time: Amount, ours: Reading) -> bool:
    """A bare hour may be in the morning, but "p.m." needs a word of the source."""
    told = ours.hours_told(time.hour or 0) or {(time.hour or 0) % 12}
    return ours.lexicon.known and time.hour not in told


def _with_marker(time: Amount, written: int, hour: int, side: Reading) -> Iterator[Edit]:
    assert time.period
    if written > 12:
        yield time.start, time.start + 2, str(hour % 12 or 12)
    half, start = "ap"[hour % 24 >= 12], time.period.start
    yield start, start + 1, half.upper() if side.text[start].isupper() else half


def _without_marker(time: Amount, given: Amount, side: Reading) -> Edit:
    assert time.period
    end = time.period.end
    is_abbreviated = "." in side.text[time.period.start : end] and side.text.startswith(".", end)
    end += is_abbreviated and end + 1 < len(side.text)  # the last stop also ends the sentence
    if side.text[end : end + 1].isdecimal():  # the minutes of "1h30"
        return time.end, end, ":"
    is_bare = time.figure.isdigit() and given.clock and not time.clock
    return (time.stop if time.clock else time.end), end, side.lexicon.full_hour * is_bare


def _doubled_signs(ours: Reading, theirs: Reading) -> Iterator[Edit]:
    """Shown a stand-in for "AU$20", a model may put a sign of its own after it."""
    if any(amount.is_price for amount in theirs.amounts) and not _DOUBLED_SIGN.search(ours.text):
        yield from ((match.start(2), match.end(2), "") for match in _DOUBLED_SIGN.finditer(theirs.text))


def _wrong_digits(ours: Reading, theirs: Reading) -> Iterator[Edit]:
    """For a figure that is one digit off, as in 223,000 for 283,000, if no other can be meant."""
    if all(amount.figure in theirs.text for amount in ours.amounts):
        return
    wanted, found = (Counter(digits(amount.figure) for amount in side.amounts) for side in (ours, theirs))
    pairs = product((wanted - found).elements(), (found - wanted).elements())
    near = [pair for pair in pairs if _differ_once(*pair)]
    uses = Counter(each for pair in near for each in pair)
    right = {new: old for old, new in near if uses[old] == uses[new] == 1 and new not in wanted}
    for amount in theirs.amounts if right and numbers_changed(ours, theirs) else ():
        places = (place for place in range(amount.start, amount.end) if theirs.text[place].isdecimal())
        for place, digit in zip(places, right.get(digits(amount.figure), ""), strict=False):
            zero = ord(theirs.text[place]) - int(theirs.text[place])  # of the output's own script
            yield place, place + 1, chr(zero + int(digit))


def _differ_once(one: str, other: str) -> bool:
    return len(one) == len(other) >= _FEWEST_DIGITS and sum(map(str.__ne__, one, other)) == 1
