"""Prices, doses, dates and times through the real Firefox students."""

import re

import pytest

from nmt_runtime import Translator

CASES = {
    ("pt", "en"): {
        "Tome o remédio às 10 da noite.": r"10 ?p\.?m|night|evening",
        "A reunião começa às 9:30 na sala 12.": r"9:30(?! ?p\.?m)",
        "A Lei 10.931/04 foi alterada.": r"10\.931/04",
        "O CEP é 12.345-000.": r"12\.345-000",
        "A empresa faturou R$ 5 mi em março.": r"R\$ ?5 million.*March",
    },
    ("en", "pt-PT"): {
        "The bus leaves at 12:15 am.": r"\b0?0[:h]15",
        "The road is 1,250.5 km long.": r"1\s250,5 km",
        "Take 2.5 ml twice a day.": r"2,5 ml",
    },
}


@pytest.mark.parametrize("direction", CASES, ids="-".join)
def test_an_amount_comes_through_without_a_flag(portuguese, direction):
    translator = Translator.load(*direction)
    for text, wanted in CASES[direction].items():
        result = translator.translate_detailed(text)
        assert re.search(wanted, result.text) and not result.flags, result.text
