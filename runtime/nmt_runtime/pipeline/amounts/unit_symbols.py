"""Whether a translation keeps the unit symbol after a figure. A model may turn 20 mg into 20 g."""

import regex

from nmt_runtime.languages.scripts import WELL_KNOWN

_PREFIXES = {
    "n": "nano", "µ": "mi[ck]ro", "m": "milli", "c": "[cz]enti", "d": "d[eé][cz]i", "h": "he[ck]to", "": "",
    "k": "kilo", "M": "m[eé]ga", "G": "giga", "T": "t[eé]ra",
}  # fmt: skip
# Each unit's symbols, the prefixes that they take, and its name in English, German or French.
_UNITS = (
    ("g", ["µ", "m", "", "k"], "gramm?"),
    ("m", ["n", "µ", "m", "c", "k"], "m[eè]t"),
    ("l L", ["µ", "m", "c", "d", "h"], "lit"),
    ("s", ["n", "µ", "m"], "se[ck]"),
    ("W Wh", ["", "k", "M", "G", "T"], "watt"),
    ("V", ["m", "", "k"], "volt"),
    ("A Ah", ["m"], "amp"),
    ("Hz", ["", "k", "M", "G"], "hertz"),
    ("Pa", ["h", "k", "M"], "pascal"),
    ("J", ["k", "M"], "joule"),
    ("cal", ["k"], "[ck]alori"),
    ("bps bit/s", ["k", "M", "G"], "bit"),
    ("B o", ["k", "M", "G", "T"], "(?:byte|octet)"),
)
# What else may stand for a symbol: any spelling of it, or its name.
_FORMS = {
    prefix + symbol: rf"(?:{'|'.join(prefix + each for each in symbols.split())})(?!\p{{Ll}})"
    rf"|(?i:{_PREFIXES[prefix]}-?{name})"
    for symbols, prefixes, name in _UNITS
    for prefix in prefixes
    for symbol in symbols.split()
}
_FORMS["kg"] += r"|[Kk]ilos?\b"
_FORMS["rpm"] = "rpm|U/min|tr/min|Umdrehung|tours|revolutions"
_FORMS["IU"] = r"IU|UI|I\.? ?E\b|Einheit|unit"
del _FORMS["To"]  # as in "From 5 To 10"
# With no currency these may be units, multipliers or labels. Whichever they are, they cannot vanish.
_MILLIONS = r"(?i:m\b|mio\b|\w*million)|\d(?:\D?\d{3}){2}"
_METRES = r"(?i:m\b|\w*m[eè]t|min)"
_LONE_LETTERS = {
    "m": _METRES,
    "count": rf"{_MILLIONS}|{_METRES}",
    "t": r"(?i:t\b|\w*ton)",
    "M": rf"{_MILLIONS}|(?i:mol|m[eé]ga)",
    "B": r"(?i:b\b|bn\b|billion|milliard|mrd|byte|octet)",
} | dict.fromkeys("kK", r"(?i:km?\b|kilo|kelvin|\w*tausend|tsd|thousand|mille)|\d\D?\d{3}")
UNIT_SYMBOL = rf"\s?(?P<unit>{'|'.join(_FORMS)}|m|(?<=\d)[MBkKt])(?![\w'’]|\.\w)".replace("µ", "[µμ]")
_FORMS |= _LONE_LETTERS
# Only before a plural may "m" be millions.
_AFTER_FIGURE = regex.compile(
    rf"\d{UNIT_SYMBOL}(?P<counts>(?<=\dm)\s(?:of\b|(?:\w+\s)?(?:\w+[^\Wsui]s|people|children|(?:wo)?men|staff)\b))?"
)
_DOLLARS = {
    "A": "austral", "AU": "austral", "C": "[ck]anad", "CA": "[ck]anad", "NZ": "zealand|seel|zéland",
    "HK": "hong", "S": "singap", "SG": "singap", "NT": "ta[iï]wan", "MX": "mexi|peso", "R": "real|reais",
}  # fmt: skip
COUNTRY_OF_DOLLAR = rf"\b(?:{'|'.join(_DOLLARS)})(?=\$\s?\d)"
_COUNTRY = regex.compile(COUNTRY_OF_DOLLAR)


def symbol_lost(source: str, output: str, target: str) -> bool:
    if target not in WELL_KNOWN:
        return False
    source, output = source.replace("μ", "µ"), output.replace("μ", "µ")  # Greek mu as the micro sign
    forms = [_FORMS["count" if counts else symbol] for symbol, counts in _AFTER_FIGURE.findall(source)]
    forms += [
        rf"{code}\w{{0,2}}\s?\$|\$\s?{code}|{code}\w?D\b|(?i:\w*(?:{_DOLLARS[code]}))"
        for code in (_COUNTRY.findall(source) if "$" in source else ())
    ]
    return not all(regex.search(rf"(?<!\p{{L}})(?:{each})", output) for each in forms)
