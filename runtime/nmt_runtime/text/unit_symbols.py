"""Whether a translation keeps the unit symbol after a figure. A model may turn 20 mg into 20 g."""

import regex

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
_LONE_LETTERS = {
    "m": rf"{_MILLIONS}|(?i:\w*m[eè]t|min)",
    "M": rf"{_MILLIONS}|(?i:mol|m[eé]ga)",
    "B": r"(?i:b\b|bn\b|billion|milliard|mrd|byte|octet)",
} | dict.fromkeys("kK", r"(?i:km?\b|kilo|kelvin|\w*tausend|tsd|thousand|mille)|\d\D?\d{3}")
_NAMED_IN = ("en", "de", "fr")
UNIT_SYMBOL = rf"\s?(?P<unit>{'|'.join(_FORMS)}|m|(?<=\d)[MBkK])(?![\w'’]|\.\w)".replace("µ", "[µμ]")
_FORMS |= _LONE_LETTERS
_AFTER_FIGURE = regex.compile(rf"\d{UNIT_SYMBOL}")


def symbol_lost(source: str, output: str, target: str) -> bool:
    if target not in _NAMED_IN:
        return False
    source, output = source.replace("μ", "µ"), output.replace("μ", "µ")  # Greek mu as the micro sign
    symbols = set(_AFTER_FIGURE.findall(source))
    return not all(regex.search(rf"(?<!\p{{L}})(?:{_FORMS[each]})", output) for each in symbols)
