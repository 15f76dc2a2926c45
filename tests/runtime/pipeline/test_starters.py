"""The whole pipeline on the bundled German and French starter."""

import re
from functools import cache
from pathlib import Path

import pytest

from nmt_runtime import Translator

STARTER = Path(__file__).parents[3] / "models" / "starter-de-fr"


@cache
def translator(target, source="en"):
    return Translator.load(source, target, model=STARTER)


@pytest.mark.parametrize(
    ("target", "source", "words"),
    [
        ("de", "I live in Austria.", "Österreich"),
        ("de", "He eats apples.", "Äpfel"),
        ("de", "The oil is hot.", "Öl"),
        ("de", "Mr Muñoz drove from Łódź to Plzeň.", "Muñoz Łódź Plzeň"),
        ("fr", "I eat eggs.", "œufs"),
        ("fr", "We are going home for Christmas.", "Noël"),
    ],
)
def test_it_spells_the_letters_that_t5_lacks(target, source, words):
    result = translator(target).translate_detailed(source)
    assert set(words.split()) <= set(result.text.rstrip(".!").split()) and not result.flags


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [("de", "Summary", "Zusammenfassung"), ("de", "Room 12", "Zimmer 12"), ("fr", "Help", "Aide")],
)
def test_it_translates_a_heading(target, source, expected):
    assert translator(target).translate(source) == expected


@pytest.mark.parametrize(
    ("direction", "source", "kept"),
    [
        ("en-de", "Windows 11", "Windows 11"),
        ("en-de", "Bishop, Anne", "Bishop, Anne"),
        ("en-de", "Dear John", "John"),
        ("de-en", "BIC: COBADEFFXXX", r"BIC: COBADEFFXXX$"),
        ("de-en", "Unsere BIC lautet DEUTDEDBBER.", r"BIC is DEUTDEDBBER\."),
        ("de-en", "IBAN: DE89 3704 0044 0532 0130 00", "IBAN: DE89 3704 0044 0532 0130 00"),
        ("de-en", "Der Preis beträgt 50 Euro zzgl. Versand.", "plus"),
        ("de-fr", "Die Wohnung kostet ca. 900 Euro inkl. Heizung.", "chauff"),
        ("fr-en", "Le salaire est de 50 k€ par an.", "50 thousand|50,000"),
        ("de-en", "Der Umsatz stieg auf 3,2 Mrd. €.", r"3\.2 billion"),
        ("en-de", "It is a $5m project.", "Millionen|Mio"),
        ("fr-en", "Ajoutez 20 mg de crème.", "20 mg"),
        ("en-de", "The value is 79 ms.", "79 ms"),
        ("en-de", "98 ℃, 79 µm, 62 ㎡", "79 µm"),
        ("fr-en", "Le loyer est de soixante-dix euros.", "70|seventy"),
    ],
)
def test_it_loses_no_name_code_or_amount(direction, source, kept):
    assert re.search(kept, translator(*reversed(direction.split("-"))).translate(source))
