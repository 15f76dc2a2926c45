"""Spells out the "m" of "$5m" and the "k" of "50 k€", which a model drops or takes for another multiplier."""

from functools import cache

import regex

from nmt_runtime.pipeline.placeholders import CLOSES

# Each word's short forms: those that mean nothing else after a figure, and those that need a currency.
_SHORT_FORMS = {
    "en": {
        "thousand": ("", "k K"),
        "lakh": ("lac lacs", ""),
        "million": ("mn mln", "m M mm MM Mn mil mio Mio"),
        "crore": ("", "cr Cr"),
        "billion": ("bn Bn BN bln", "b B bil"),
        "trillion": ("trn", "t T tn Tn TN tr"),
    },
    "de": {
        "Tausend": ("Tsd", "k K T"),
        "Millionen": ("Mio", "M Mill"),
        "Milliarden": ("Mrd", "Mia Md"),
        "Billionen": ("", "Bio"),
    },
    "fr": {"mille": ("", "k K"), "millions": ("Mio", "m M Mn"), "milliards": ("Mds Mrd Mrds", "G Md md mds")},
}
# A sign after a multiplier in full is seldom written, and a model stumbles over it.
_SIGNS_IN_FULL = {"de": {"€": "Euro", "$": "Dollar"}, "fr": {"€": "d'euros", "$": "de dollars"}}

_SIGN = r"(?:\p{Sc}|(?:USD|EUR|GBP|CHF|INR|JPY|CNY|CAD|AUD)(?!\p{L}))"
# In the plural, or after a German form, unlike the one in "a 40 t Euro 6 truck".
_NAME = (
    r"(?:d['’]|de\s|US[-\s])?(?:(?i:euros|dollars|pounds|franken|francs|livres|rupees|yen|yuan)\b"
    r"|(?<=\p{Lu}\p{L}{0,3}\.?\s|US[-\s])(?:Euro|Dollar|Pfund)(?![\w-]|\s\d\b))"
)
CURRENCY = rf"(?:{_SIGN}|{_NAME})"
_AFTER_PRICE = (
    rf"(?<=(?:{_SIGN}|\bRs\.?)\s?[\d.,]{{1,15}}(?:\s?(?:[-–]|to|bis|à)\s?[\d.,]{{1,15}})?[{CLOSES}]?)"
)
_ENDS = r"(?![\w²³&]|['’]\p{L}{2})"
# "20 Mio. Trainer Müller ist zufrieden" may be two sentences, so its stop has to stay.
_COUNTED = (
    "Mensch|Einwohner|Person|Kund|Nutzer|Besucher|Zuschauer|Mitglied|Beschäftigt|Haushalt|Kinder|Stück|Tonne|Jahr"
    "|Exemplar|Fahrzeug|Aktie|Liter|Kilo|Kubik|Quadrat|Hektar"
)
_NO_NEW_SENTENCE = rf"(?!\.\s(?!{_COUNTED})\p{{Lu}})"
_LETTER_AFTER_FIGURE = regex.compile(rf"\d[{CLOSES}]?\s?[A-Za-z]")


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    sure, priced = (" ".join(forms).split() for forms in zip(*_SHORT_FORMS[language].values(), strict=True))
    return regex.compile(
        rf"""(?<=\d[{CLOSES}]?) (?:
            \s? (?P<form>\L<sure>|\L<priced>) \.? (?: \s?(?P<sign>{_SIGN})(?!\s?\d) | (?=\s{_NAME}) )
          | \s? (?P<form>\L<sure>) {_ENDS} {_NO_NEW_SENTENCE}
            # After a space, a letter may be a size or begin "T-shirt", and "Bio" is also organic.
          | {_AFTER_PRICE} (?:\s(?=(?!Bio(?!\.))\w\w|[mk](?![-/])))? (?P<form>\L<priced>) {_ENDS}
        ) (?: (?(sign)(?!)) (?<=\p{{L}}{{2}}) \.(?=,|\s\S) )?""",
        regex.VERBOSE,
        sure=sure,
        priced=priced,
    )


def with_multipliers_in_full(text: str, language: str) -> str:
    if language not in _SHORT_FORMS or not _LETTER_AFTER_FIGURE.search(text):
        return text

    def in_full(match: regex.Match[str]) -> str:
        words = _SHORT_FORMS[language].items()
        word = next(word for word, forms in words if match["form"] in " ".join(forms).split())
        sign = match["sign"] or ""
        currency = sign if word == "mille" else _SIGNS_IN_FULL.get(language, {}).get(sign, sign)
        return f" {word} {currency}".rstrip()

    return str(_pattern(language).sub(in_full, text))
