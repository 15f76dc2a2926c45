"""The whole pipeline on the bundled German and French starter."""

from functools import cache
from pathlib import Path

import pytest

from nmt_runtime import Translator

STARTER = Path(__file__).parents[2] / "models" / "starter-de-fr"


@cache
def translator(target):
    return Translator.load("en", target, model=STARTER)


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
