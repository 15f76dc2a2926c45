"""Puts right the half of the day, which a model guesses when it goes between 12 and 24 hours."""

import regex

_MARKER = r"(?P<space>\s?)(?P<half>[ap])(?P<rest>\.?\s?m\b\.?)"
_TIME = regex.compile(
    rf"(?i)(?<![\d:]|\d[.,])(?P<hour>[01]?\d|2[0-4])(?!\d)(?P<minutes>[.:]\d\d?(?!\d))?(?:{_MARKER})?"
)
_HAS_MARKER = regex.compile(rf"(?i)\d{_MARKER}")
_ON_THE_CLOCK = regex.compile(r"[.:]\d\d(?!\d)|\s?(?:Uhr|h\b|h\d|heure|बजे|시)")
_AFTER_BARE_HOUR = regex.compile(r"(?<=\d\s?(?:[-–]|to|and|or)\s?)")
_PM = r"(?<!\p{L})p\.?\s?m\b"
_LATE = {
    "de": regex.compile(rf"(?i)(?<!vor)mittag|abend|nacht|{_PM}"),
    "fr": regex.compile(rf"(?i)midi|soir|nuit|{_PM}"),
    "hi": regex.compile(rf"(?i)दोपहर|शाम|रात|सायं|अपराह्न|पी\.? ?एम|{_PM}"),
    "ko": regex.compile(rf"(?i)오후|저녁|밤|낮|{_PM}"),
}


def mend_times(output: str, text: str, source: str, target: str) -> str:
    if source == "en" and target in ("de", "fr") and _HAS_MARKER.search(text):
        return _on_24_hours(output, text, says_late=bool(_LATE[target].search(output)))
    if target == "en" and source in _LATE and _HAS_MARKER.search(output):
        return _on_12_hours(output, text, says_late=bool(_LATE[source].search(text)))
    return output


def _on_24_hours(output: str, text: str, *, says_late: bool) -> str:
    """As 14:30 for "2:30 p.m." and 6 for "6 a.m.", where no other figure can be meant."""
    for dial in range(12):
        ours, theirs = (
            [time for time in _TIME.finditer(each) if int(time["hour"]) % 12 == dial]
            for each in (text, output)
        )
        # The start of "2 to 5 pm" would be left behind.
        is_clear = all(time["half"] and not _AFTER_BARE_HOUR.match(text, time.start()) for time in ours)
        if not is_clear or len(ours) != len(theirs):
            continue
        wanted = [dial + 12 * (time["half"] in "pP") for time in ours]
        if sorted(wanted) == sorted(int(time["hour"]) % 24 for time in theirs):
            continue
        for hour, time in reversed(list(zip(wanted, theirs, strict=True))):
            in_words = time["half"] or (says_late and int(time["hour"]) <= 12)
            if _ON_THE_CLOCK.match(output, time.end("hour")) and not in_words:
                output = output[: time.start()] + str(hour) + output[time.end("hour") :]
    return output


def _on_12_hours(output: str, text: str, *, says_late: bool) -> str:
    """With no "p.m." that the source does not give, and no "a.m." for 20:00."""
    given = {int(time["hour"]): time for time in _TIME.finditer(text)}

    def mend(time: regex.Match[str]) -> str:
        if not time["half"]:
            return str(time[0])
        hour, minutes = int(time["hour"]), time["minutes"] or ""
        if 12 < hour < 24 or (0 < hour < 12 and hour not in given and hour + 12 in given):
            half = "P" if time["half"].isupper() else "p"
            return f"{hour % 12}{minutes}{time['space']}{half}{time['rest']}"
        if time["half"] in "aA" or says_late or hour == 12 or hour + 12 in given or hour not in given:
            return str(time[0])
        if output[time.end() : time.end() + 1].isdecimal():  # the minutes of "1h30"
            return f"{hour}:"
        is_full_hour = not minutes and _ON_THE_CLOCK.match(text, given[hour].end("hour"))
        stop = "." if time.end() == len(output) and output.endswith(".") else ""
        return str(time["hour"] + minutes + (" o'clock" if is_full_hour else "") + stop)

    return str(_TIME.sub(mend, output))
