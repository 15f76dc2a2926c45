"""Whether a translation has its source's amounts, however each language writes them.

What one side says must be certain, and the other side then gets the benefit of every doubt.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.lexicon import KEPT, NEVER_ADDED, SIGN, are_rivals
from nmt_runtime.languages.scripts import WORD
from nmt_runtime.pipeline.amounts.amount import Amount, Reading, Readings
from nmt_runtime.pipeline.amounts.figures import digits
from nmt_runtime.pipeline.amounts.words import cardinals, halves, spelled
from nmt_runtime.pipeline.placeholders import PLACEHOLDER

_MINUS = Pattern(r"(?<![\p{Latin}\d])[-−–－]\s?\p{Sc}?\d|\d-(?!\w)")
_DASH = Pattern(r"[\p{Pd}−]")
_BRACKETED = Pattern(r"[(（][^()\d]{0,9}\d|[-−]\p{Sc}?\d")
_DATE_IN_FIGURES = Pattern(r"\d([./-]) ?\d+\1 ?\d")
_DAY_BEFORE = Pattern(r"(?r)(?<![\d.,:])\d\d?[\p{L}.°]{0,3}\s(?:\p{L}{1,2}[\s']?)?")
_FIGURE_AFTER = Pattern(r"\.?\s\d|,\s\d{4}")
_SOME_HALF = Pattern(r"[.,]5(?!\d)|½|1/2|\d0|18")
_LETTER = Pattern(r" ?([a-z])(?![a-z])")
_IN_NAME = Pattern(r"(?<=\p{Latin})")
_MOST_ALIKE = 16  # figures of one value that are compared, which keeps the time linear
_DOLLAR_OF = Pattern(r"\b(AU?|CA?|NZ|HK|SG?|MX)\$\s?\d")


def numbers_changed(ours: Reading, theirs: Reading) -> bool:
    if not (ours.amounts or theirs.amounts or ours.terms):
        return _half_lost(ours, theirs)
    lost, added = _left_over(ours, theirs)
    if (lost and _unexplained(lost, theirs, added)) or (added and _unexplained(added, ours, lost)):
        return True
    if ours.amounts and (_sign_changed(ours, theirs) or _hour_changed(ours, theirs)):
        return True
    if not (ours.lexicon.known and theirs.lexicon.known):
        return False
    return _date_changed(ours, theirs, lost, added) or _word_changed(ours, theirs) or _half_lost(ours, theirs)


def _unmatched(ours: list[Readings], theirs: list[Readings]) -> tuple[list[int], list[int]]:
    """The places in each list that find no partner. Those with the fewest readings choose first."""
    waiting = defaultdict(list)
    for place in sorted(range(len(theirs)), key=lambda each: -len(theirs[each])):
        for reading in theirs[place]:
            waiting[reading].append(place)
    left, right = [], set(range(len(theirs)))
    for place in sorted(range(len(ours)), key=lambda each: len(ours[each])):
        queues = [waiting[reading] for reading in ours[place]]
        for queue in queues:
            while queue and queue[-1] not in right:
                queue.pop()
        if partners := [queue[-1] for queue in queues if queue]:
            right.remove(min(partners, key=lambda each: (len(theirs[each]), each)))
        else:
            left.append(place)
    return left, sorted(right)


def _left_over(ours: Reading, theirs: Reading) -> tuple[list[Readings], list[Readings]]:
    """The figures of each side that the other lacks, whole or in pieces."""
    sides = (ours.amounts, theirs.amounts)
    wanted, found = ([amount.readings for amount in side] for side in sides)
    if wanted == found:
        return [], []
    places = _unmatched(wanted, found)
    lost, added = (
        [piece for place in left for piece in side[place].pieces or (side[place].readings,)]
        for side, left in zip(sides, places, strict=True)
    )
    if not (ours.lexicon.known and theirs.lexicon.known):  # a multiplier may be among the unknown words
        lost, added = (
            [each | {digits(str(one)).strip("0") for one in each} for each in side] for side in (lost, added)
        )
    left, right = _unmatched(lost, added)
    return [lost[place] for place in left], [added[place] for place in right]


def _unexplained(figures: list[Readings], other: Reading, others_figures: list[Readings]) -> bool:
    """Whether some of these figures are not among the other side's words either."""
    if not other.lexicon.known:
        return bool(others_figures)
    return bool(_unmatched(figures, list(spelled(other)))[0])


def _sign_changed(ours: Reading, theirs: Reading) -> bool:
    signs = [amount.sign for amount in ours.amounts]
    negatives = signs.count("-") + len(list(ours.minus_words()))
    kept = negatives and len(_MINUS.findall(theirs.text)) + theirs.says("minus")
    if negatives > kept and theirs.lexicon.known:
        return True
    added = sum(amount.sign == "-" for amount in theirs.amounts)
    given = added > negatives and len(_DASH.findall(ours.text)) + ours.says("minus")
    if added > max(negatives, given) and ours.lexicon.known:
        return True
    if "+" in signs and "+" not in theirs.text and "or_more" in theirs.lexicon.cues:
        return not theirs.says("or_more")
    return "(" in signs and not _BRACKETED.search(theirs.text)


def _hour_changed(ours: Reading, theirs: Reading) -> bool:
    """As "10 at night" for "10 in the morning"."""
    wanted, found = ({each.hour for each in side.amounts if each.hour is not None} for side in (ours, theirs))
    return any((hour + 12) % 24 in found - wanted for hour in wanted - found if hour % 12)


def afternoon_lost(ours: Reading, theirs: Reading) -> bool:
    """Whether a "p.m." stands against a time that nothing in its sentence puts after noon."""
    hours = {each.hour for each in ours.amounts if each.period and each.hour and each.hour > 12}
    hours -= {each.hour for each in theirs.amounts}
    bare = {
        int(each.figure[:2].strip(".:")) + 12 for each in theirs.amounts if each.clock and not each.period
    }
    return theirs.lexicon.known and any(hour not in theirs.hours_told(hour) for hour in bare & hours)


def _missing_months(ours: Reading, theirs: Reading, figures: list[Readings]) -> Iterator[bool]:
    """For each month that the other side has less often, in words and `figures`: whether it is lost."""
    if not (ours.lexicon.months.may_be_in(ours.folded) and ours.months):
        return
    found = [(each.values("months", "short_months"), each.sure) for each in theirs.months]
    spare = Counter(number for numbers, sure in found if sure for number in numbers)
    hinted = {number for numbers, _ in found for number in numbers}
    in_figures, words = frozenset().union(*figures), set(WORD.findall(theirs.folded))
    missing: dict[frozenset[str], bool] = {}  # and whether it is spelt out in a date
    for term in ours.months:
        dated = _DAY_BEFORE.match(ours.folded, 0, term.start) or _FIGURE_AFTER.match(ours.folded, term.end)
        # Where months have a capital, "may" and "march" are other words.
        forms = (entry.form for entry in term.entries if entry.kind == "months")
        is_name = any(form[0].islower() or not ours.text[term.start].islower() for form in forms)
        numbers = term.values("months", "short_months")
        is_person = hinted.isdisjoint(numbers) and ours.folded[term.start : term.end] in words
        if (
            term.sure
            and (dated or is_name)
            and not is_person
            and in_figures.isdisjoint(map(Decimal, numbers))
        ):
            spare.subtract(numbers)
            if all(spare[number] < 0 for number in numbers):
                missing[numbers] = missing.get(numbers) or bool(dated and is_name)
    for numbers, in_date in missing.items():
        yield (
            in_date
            and hinted.isdisjoint(numbers)
            and not theirs.lexicon.months.resembles(theirs.folded, numbers)
        )


def _date_changed(ours: Reading, theirs: Reading, lost: list[Readings], added: list[Readings]) -> bool:
    """Whether a date has lost or gained its month, a month has become another, or a date fell apart."""
    if not (ours.amounts or any(term.values("months") for term in ours.terms)):
        return False
    gone, new = list(_missing_months(ours, theirs, added)), list(_missing_months(theirs, ours, lost))
    if any(gone + new) or (gone and new):
        return True
    if not any(amount.kind == "date" for amount in ours.amounts) or _DATE_IN_FIGURES.search(theirs.text):
        return False
    return not (any(term.sure for term in theirs.months) or theirs.says("month"))


def _all_values(side: Reading, *, whole: bool) -> set[Decimal | str]:
    """Unless `whole`, "three hundred and fifty" is also 3 and 300."""
    figures = (amount.readings.union(*amount.pieces) for amount in side.amounts)
    words = ({max(each)} if whole and each else each for each in spelled(side))
    return set[Decimal | str]().union(*figures, *words)


def _word_changed(ours: Reading, theirs: Reading) -> bool:
    """Whether one number word has given way to another. One alone may have become "both" or "a pair"."""
    wanted = {phrase.value for phrase in cardinals(ours)}
    found = wanted and {phrase.value for phrase in cardinals(theirs)}
    if not found or wanted == found:
        return False
    return bool(wanted - _all_values(theirs, whole=False) and found - wanted - _all_values(ours, whole=True))


def _half_lost(ours: Reading, theirs: Reading) -> bool:
    has_half = any(word in ours.folded for word in ours.lexicon.cues.get("half", "").split())
    if not (has_half and "half" in theirs.lexicon.cues and any(halves(ours, "and_a_half"))):
        return False
    text = theirs.folded
    if not ours.lexicon.patterns["only_a_half"].search(ours.folded):
        text = theirs.lexicon.patterns["only_a_half"].sub("", text)
    rest = Reading(text, theirs.language)
    says_half = any(theirs.lexicon.cue("half").inside_words(text)) or _SOME_HALF.search(text)
    return not says_half and _all_values(rest, whole=False).isdisjoint({18, 30})


def units_changed(ours: Reading, theirs: Reading) -> bool:
    partners = defaultdict(list)
    for amount in theirs.amounts:
        for reading in amount.readings:
            partners[reading].append(amount)
    for amount in ours.amounts:
        others = [other for reading in amount.readings for other in partners[reading][:_MOST_ALIKE]]
        if amount.units and _unit_changed(amount, others, ours, theirs):
            return True
    return _named_units_changed(ours, theirs) or ("$" in ours.text and _country_lost(ours, theirs))


def _unit_changed(amount: Amount, others: list[Amount], ours: Reading, theirs: Reading) -> bool:
    """`others` are the translation's figures of the same value."""
    units = amount.units
    if _IN_NAME.match(ours.text, amount.start) or any(units & other.units for other in others):
        return False
    letter = _LETTER.match(ours.folded, amount.end)
    letters = (_LETTER.match(theirs.folded, each.end) for each in others)
    if letter and any(each and each[1] == letter[1] for each in letters):
        return False
    may_multiply = amount.scale and amount.multiplier == 1
    if may_multiply and any(each.scale or each.value != amount.value for each in others):
        return False  # the letter was a multiplier
    if others and all(other.units for other in others):
        found = frozenset[str]().union(*(other.units for other in others))
        if are_rivals(units, found):
            return True
        is_year = len(amount.figure) == 4 and "year" in units | found  # as in "2010 dollars"
        if amount.unit and all(other.unit for other in others) and not is_year:
            return units.isdisjoint(theirs.mentioned) or found.isdisjoint(ours.mentioned)
    is_letter = amount.scale and amount.scale.start == amount.end
    must_stay = amount.unit and theirs.lexicon.known and (is_letter or units <= KEPT)
    return (
        bool(must_stay)
        and units.isdisjoint(theirs.mentioned)
        and not theirs.lexicon.measures.resembles(theirs.folded, units)
    )


def _unmentioned(side: Reading, other: Reading) -> dict[frozenset[str], bool]:
    """The units of one side that the other does not mention, and whether each is a currency's sign."""
    named: dict[frozenset[str], bool] = {}
    for term in side.terms:
        if term.sure and (units := term.values("units", "symbols")):
            named[units] = named.get(units) or bool(SIGN.search(side.text, term.start, term.end))
    alike = {term.values("units", "symbols") for term in other.terms} if named else ()
    return {each: named[each] for each in named if each not in alike and each.isdisjoint(other.mentioned)}


def _named_units_changed(ours: Reading, theirs: Reading) -> bool:
    """Alone, a name proves little: "livre" is also a book, and "pound" a verb."""
    lost = _unmentioned(ours, theirs)
    has_figures = bool(ours.amounts or PLACEHOLDER.search(ours.text))  # a placeholder may be a price
    if not (lost or has_figures or theirs.amounts or SIGN.search(theirs.text)):
        return False
    added = _unmentioned(theirs, ours)
    if any(are_rivals(old, new) for old in lost for new in added):
        return True
    if has_figures and theirs.lexicon.known and any(lost.values()):
        return True
    new = {each.units for each in theirs.amounts if each.unit} - {each.units for each in ours.amounts}
    suspects = (units for units in new.union(added if has_figures else ()) if units <= NEVER_ADDED)
    return ours.lexicon.known and (
        any(added.values()) or any(each.isdisjoint(ours.mentioned) for each in suspects)
    )


def _country_lost(ours: Reading, theirs: Reading) -> bool:
    """As "$20" for "AU$20"."""
    names = list(theirs.lexicon.entries("countries"))
    return bool(names) and not all(
        Pattern(rf"(?<!\p{{Latin}}){code}\w?(?:\s?\$|D\b)|\$\s?{code}").search(theirs.text)
        or any(each.value.startswith(code) and each.form[:4] in theirs.folded for each in names)
        for code in set(_DOLLAR_OF.findall(ours.text))
    )
