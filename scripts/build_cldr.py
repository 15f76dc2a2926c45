"""Writes what the checks on figures take from the Unicode CLDR: `python scripts/build_cldr.py`.

Each language with an `amounts.toml` gets a `cldr.json` beside it, in the same shape, and all share
`number_formats.json`. Needs Babel and unicode-rbnf, which the `test` extra installs.
"""

import cmath
import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from babel import Locale
from babel.core import get_cldr_version
from babel.localedata import locale_identifiers
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from nmt_runtime.languages import known_tags
from nmt_runtime.languages.language import DATA

CREDIT = f"From the Unicode CLDR {get_cldr_version()}, © Unicode, Inc., under the Unicode License v3"

Table = defaultdict[Any, set[str]]

# Our name for a unit, and CLDR's. An area or a speed counts as its length, since word order hides the rest.
UNITS = {
    "kilometre": "length-kilometer area-square-kilometer speed-kilometer-per-hour",
    "metre": "length-meter area-square-meter volume-cubic-meter",
    "centimetre": "length-centimeter area-square-centimeter",
    "millimetre": "length-millimeter",
    "micrometre": "length-micrometer",
    "nanometre": "length-nanometer",
    "mile": "length-mile area-square-mile speed-mile-per-hour length-nautical-mile",
    "yard": "length-yard",
    "foot": "length-foot area-square-foot",
    "inch": "length-inch",
    "hectare": "area-hectare",
    "acre": "area-acre",
    "tonne": "mass-tonne mass-ton",
    "kilogram": "mass-kilogram",
    "gram": "mass-gram",
    "milligram": "mass-milligram",
    "microgram": "mass-microgram",
    "pound": "mass-pound",
    "ounce": "mass-ounce volume-fluid-ounce",
    "hectolitre": "volume-hectoliter",
    "litre": "volume-liter",
    "decilitre": "volume-deciliter",
    "centilitre": "volume-centiliter",
    "millilitre": "volume-milliliter",
    "gallon": "volume-gallon",
    "cup": "volume-cup",
    "tablespoon": "volume-tablespoon",
    "teaspoon": "volume-teaspoon",
    "degree": "angle-degree temperature-generic",
    "celsius": "temperature-celsius",
    "fahrenheit": "temperature-fahrenheit",
    "kilocalorie": "energy-kilocalorie energy-calorie energy-foodcalorie",
    "kilojoule": "energy-kilojoule",
    "kilowatt": "power-kilowatt energy-kilowatt-hour",
    "percent": "concentr-percent",
    "permille": "concentr-permille",
} | {
    name: f"{kind}-{name}"
    for kind, names in {
        "duration": "nanosecond microsecond millisecond second minute hour day week month year",
        "digital": "byte kilobyte megabyte gigabyte terabyte kilobit megabit gigabit",
        "frequency": "hertz kilohertz megahertz gigahertz",
        "power": "watt megawatt gigawatt",
        "electric": "volt milliampere",
        "pressure": "hectopascal kilopascal megapascal",
    }.items()
    for name in names.split()
}
# CLDR says "US dollar" and "Canadian dollar". What the names of a family share is the word for "dollar".
CURRENCIES = {
    "dollar": "USD CAD AUD NZD SGD",
    "euro": "EUR",
    "pound": "GBP FKP GIP SHP",
    "yen": "JPY",
    "yuan": "CNY",
    "rupee": "INR PKR LKR NPR",
    "won": "KRW KPW",
    "franc": "CHF DJF BIF RWF",
    "rouble": "RUB BYN",
    "real": "BRL",
    "peso": "MXN ARS CLP COP",
    "crown": "SEK NOK DKK CZK ISK",
    "zloty": "PLN",
    "lira": "TRY",
    "hryvnia": "UAH",
    "forint": "HUF",
    "shekel": "ILS",
    "baht": "THB",
}
# Their shortest symbols are often everyday words, such as "with" and "from".
LIKE_WORDS = ("second", "minute", "hour", "day", "week", "month", "volt", "byte", "cup", "inch")
# English names that other languages write as they are. The second kind would mislead in the Latin script.
BORROWED = {"foot": "feet", "inch": "inch inches"}
BORROWED_BY_OTHER_SCRIPTS = {"foot": "foot"} | {
    unit: f"{name} {name}s"
    for unit in [
        "mile",
        "yard",
        "acre",
        "pound",
        "ounce",
        "gallon",
        "dollar",
        "euro",
        "metre",
        "kilometre",
        "litre",
    ]
    for name in [re.sub("tre$", "ter", unit)]
}
DOLLARS = ("AU", "CA", "NZ", "HK", "SG", "TW", "MX")
SPELLING_RULES = {"nb": ["no"], "sr": ["sr", "sr_Latn"], "zh": ["zh", "zh_Hant"], "pt": ["pt", "pt_PT"]}
OTHER_SCRIPTS = {"sr": ["sr_Latn"], "zh": ["zh_Hant"], "pt": ["pt_PT"]}


def tidy(form: str) -> str:
    """Without a pattern's number and quotes, invisible marks and a last full stop."""
    form = re.sub(r"\{0\}|['\u00ad\u200b\u200e\u200f]|\(.*\)", "", unicodedata.normalize("NFC", form))
    return "_".join(form.split()).strip(".॰\u200c_")


def months(locales: Iterable[Locale], width: str) -> Table:
    table: Table = defaultdict(set)
    for locale in locales:
        for context in ("format", "stand-alone"):
            for number, name in locale.months[context][width].items():
                name = re.sub(r"^(?:de |d’)", "", name)
                if not re.search(r"\d", name):
                    table[number].add(tidy(name))
    return table


def multipliers(locales: Iterable[Locale]) -> tuple[Table, Table]:
    """Words, and letters, by the power of ten."""
    words: Table = defaultdict(set)
    letters: Table = defaultdict(set)
    for locale in locales:
        for width in ("long", "short"):
            for patterns in locale.compact_decimal_formats[width].values():
                for size, pattern in patterns.items():
                    zeros, form = pattern.pattern.count("0"), tidy(pattern.pattern.replace("0", ""))
                    power = len(size) - zeros
                    if zeros and form and width == "long" and not (form.isascii() and len(form) <= 2):
                        words[power].add(form)
                    elif zeros and form and power in words and form not in words[power]:
                        (letters if len(form) <= 2 else words)[power].add(form)
    return words, letters


def units(locales: Iterable[Locale]) -> tuple[Table, Table]:
    """Names, and the symbols that the language has of its own."""
    names: Table = defaultdict(set)
    symbols: Table = defaultdict(set)
    for locale in locales:
        for unit, keys in UNITS.items():
            for key in keys.split():
                for width in ("long", "short"):
                    # Babel has no public way to list a unit's plural forms.
                    patterns = locale._data["unit_patterns"].get(key, {}).get(width, {})
                    for count, pattern in patterns.items():
                        form = tidy(pattern.partition("{0}")[2])
                        if count == "per" or not re.fullmatch(r"[^\W\d_²³][^/²³]*", form):
                            continue
                        if width == "long" and not (form.isascii() and len(form) == 1):
                            names[unit].add(form)
                        elif len(form) > 2 or not (form.isascii() or unit in LIKE_WORDS):
                            (symbols if len(form) <= 3 else names)[unit].add(form)
        for unit, codes in CURRENCIES.items():
            names[unit] |= currency_names(locale, codes.split())
    return names, symbols


def forms_of(locale: Locale, code: str) -> set[str]:
    names = {locale.currencies.get(code, ""), *locale._data["currency_names_plural"].get(code, {}).values()}
    return {tidy(name).lower() for name in names if name and name != code}


def currency_names(locale: Locale, codes: list[str]) -> set[str]:
    """The first one's full names, and the word in them that does not name its country."""
    full = forms_of(locale, codes[0])
    country = re.findall(r"[^\s-]{3,4}", locale.territories.get(codes[0][:2], "").lower())
    family = [{word for name in forms_of(locale, code) for word in re.split("[_-]", name)} for code in codes]
    if len(codes) == 1:
        heads = {word for word in family[0] if not (country and word.startswith(country[0][:2]))}
        return full | (heads if len({word[:2] for word in heads}) == 1 else set())
    counts = Counter(word for each in family for word in each if len(word) > 1)
    shared = {word for word, count in counts.items() if count == max(counts.values()) > 1}
    return full | {word for word in shared if len(shared) == 1 or not word.startswith(tuple(country))}


def countries(locales: Iterable[Locale]) -> Table:
    """How the name of each country with a dollar sign begins."""
    table: Table = defaultdict(set)
    for locale in locales:
        for code in DOLLARS:
            table[code].add(max(re.split(r"[\s-]", locale.territories[code].lower()), key=len)[:5])
    return table


def _span(start: int, end: int) -> list[float]:
    """A moment in each hour, a little before its middle, so that 12 a.m. falls in the night."""
    return [(start + step) % 24 + 0.4 for step in range((end - start) % 24)] or [start]


def periods(locales: Iterable[Locale]) -> tuple[Table, Table]:
    """What may stand by an hour, and all names for parts of the day, by the middle of their hours."""
    spans: dict[str, defaultdict[str, list[float]]] = {"format": defaultdict(list), "all": defaultdict(list)}
    for locale in locales:
        hours = {"am": _span(0, 12), "pm": _span(12, 24)}
        for name, (rule, *_) in locale.day_period_rules.get(None, {}).items():
            hours[name] = _span(*(rule.get(edge, rule.get("at")) // 3600 for edge in ("from", "before")))
        for context, widths in locale.day_periods.items():
            for width in ("wide", "abbreviated"):
                for name, form in widths[width].items():
                    form = tidy(form).lower()
                    if name in hours and form.replace("_", "") not in ("am", "pm", "a.m", "p.m"):
                        for each in {context, "all"} & spans.keys():
                            spans[each][form] += hours[name]
    tables: list[Table] = [defaultdict(set), defaultdict(set)]
    for table, forms in zip(tables, spans.values(), strict=True):
        for form, middles in forms.items():
            mean = sum(cmath.rect(1, hour / 24 * math.tau) for hour in set(middles))
            table[round(cmath.phase(mean) / math.tau * 24 % 24, 1)].add(form)
    return tables[0], tables[1]


def spellings(engine: RbnfEngine, number: int, purpose: FormatPurpose) -> Iterator[str]:
    with suppress(RbnfError, ValueError):  # the language has no such rules
        for rules, form in engine.format_number(number, purpose).text_by_ruleset.items():
            if not re.search("financial|days|year|verbose", rules) and not re.search(r"[\d;=<>→←$]", form):
                yield tidy(form.replace("-", " ")).lower()


def number_words(code: str) -> tuple[Table, Table]:
    """Cardinals from two up, and other words. One that is a ten followed by a unit is left to the parser."""
    cardinals: Table = defaultdict(set)
    others: Table = defaultdict(set)
    for name in SPELLING_RULES.get(code, [code]):
        if name not in RbnfEngine.get_supported_languages():
            continue
        engine = RbnfEngine.for_language(name)
        for number in (*range(100), *range(100, 1001, 100)):
            forms = set(spellings(engine, number, FormatPurpose.CARDINAL))
            if 20 < number < 100 and number % 10:
                tens, ones = cardinals[number // 10 * 10], cardinals[number % 10] | others[1]
                forms -= {ten + joint + one for ten in tens for one in ones for joint in ("", "_")}
            (cardinals if number > 1 else others)[number] |= forms
        for number in range(1, 32):
            others[number] |= shortest(set(spellings(engine, number, FormatPurpose.ORDINAL)))
    return cardinals, others


def shortest(forms: set[str]) -> set[str]:
    """One of each set of forms that differ only in their endings, since stems are matched."""
    return set({form[:-3] if len(form) > 7 else form: form for form in sorted(forms, key=by_length)}.values())


def by_length(form: str) -> tuple[int, str]:
    return -len(form), form


def language_data(code: str) -> dict[str, Any]:
    locales = [Locale.parse(name) for name in (code, *OTHER_SCRIPTS.get(code, ()))]
    regional = [
        Locale.parse(name) for name in locale_identifiers() if re.fullmatch(f"{code}_[A-Z]{{2}}", name)
    ]
    tables = {"months": months(locales + regional, "wide"), "short_months": months(locales, "abbreviated")}
    tables["multipliers"], tables["letters"] = multipliers(locales)
    tables["units"], tables["symbols"] = units(locales)
    is_latin = any("a" <= letter <= "z" for each in locales for letter in each.months["format"]["wide"][1])
    for unit, names in (*BORROWED.items(), *(() if is_latin else BORROWED_BY_OTHER_SCRIPTS.items())):
        tables["units"][unit].update(names.split())
    tables["periods"], tables["parts_of_day"] = periods(locales)
    tables["cardinals"], tables["numerals"] = number_words(code)
    tables["countries"] = countries(locales)
    return {"credit": CREDIT, "twelve_hours": "h" in locales[0].time_formats["short"].pattern} | {
        kind: {str(key): " ".join(sorted(forms - {""})) for key, forms in sorted(table.items()) if forms}
        for kind, table in tables.items()
    }


def number_formats() -> dict[str, str]:
    """The decimal mark and the thousands separator of each language, and of each region that differs."""

    def marks(name: str) -> str:
        symbols = Locale.parse(name).number_symbols["latn"]
        return str(symbols["decimal"] + re.sub(r"\s", "\u00a0", symbols["group"]))

    formats = {"credit": CREDIT}
    for name in sorted(locale_identifiers()):
        code, _, region = name.partition("_")
        is_region = re.fullmatch(r"[A-Z]{2}|\d{3}", region)
        if code in known_tags() and (not region or (is_region and marks(name) != marks(code))):
            formats[name.replace("_", "-")] = marks(name)
    return formats


def write(path: Path, data: dict[str, Any]) -> None:
    lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in data.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    write(DATA / "number_formats.json", number_formats())
    for source in sorted(DATA.glob("*/amounts.toml")):
        write(source.with_name("cldr.json"), language_data(source.parent.name))
