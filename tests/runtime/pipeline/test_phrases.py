"""Headings, labels and formulas, which give a model too little to go on."""

import pytest

from nmt_runtime import Glossary
from nmt_runtime.pipeline.checks.checker import Checker
from support.scripted_translator import backwards, scripted, translate


@pytest.mark.parametrize(
    ("languages", "source", "expected"),
    [
        (("en", "de"), "Kind regards,", "Freundliche Grüße,"),
        (("en", "de"), "Yours\xa0Sincerely", "Mit freundlichen Grüßen"),
        (("en", "fr"), "BEST REGARDS", "CORDIALEMENT"),
        (("en", "fr"), "⟨Regards, ◊⟩", "⟨Cordialement, ◊⟩"),
        (("en", "hi"), "Love,", "प्यार सहित,"),
        (("hi", "en"), "सादर।", "Kind regards."),
        (("fr", "en"), "Madame, Monsieur,", "Dear Sir or Madam,"),
        (("de", "en", "fr"), "Mit freundlichen Grüssen", "Sincères salutations"),
        (("en", "fr"), "OK", "OK"),
    ],
)
def test_a_formula_gets_its_counterpart(languages, source, expected):
    translator = scripted(*[backwards] * (len(languages) - 1), languages=languages)
    assert translate(translator, source) == (expected, [])
    assert not any(model.rounds for model in translator.models)


@pytest.mark.parametrize(
    ("target", "source"),
    [("de", "Love"), ("de", "Love, Anna"), ("de", "Sincerely, we do"), ("de", "Best"), ("es", "Regards,")],
)
def test_what_only_resembles_a_formula_goes_to_the_model(target, source):
    translator = scripted(backwards, languages=("en", target))
    translate(translator, source)
    assert translator.models[0].rounds


def test_what_follows_a_formula_is_translated():
    translator = scripted(lambda text: {"Deine Oma": "Your grandma"}[text], languages=("de", "en"))
    assert translate(translator, "Liebe Grüße, Deine Oma") == ("Warm regards, Your grandma", [])


def test_a_glossary_outranks_a_formula():
    translator = scripted(backwards, glossary=Glossary({"kind regards": "Servus"}))
    assert translate(translator, "Kind regards,") == ("Servus,", [])


@pytest.mark.parametrize(
    ("source", "output", "problem"),
    [
        ("Chapter 3", "3", "empty"),
        ("3rd", "3.", None),
        ("Twelve", "12", None),
        ("document", "COMMISSION POUR L'EUROPE", "invented"),
        ("Unesco", "UNESCO", None),
        ("Value added tax", "TVA", None),
        ("Other products", "- - - - -Autres produits", "loop"),
        ("Name ---- here", "Nom ---- ici", None),
    ],
)
def test_what_a_model_makes_of_a_few_words_is_checked(source, output, problem):
    assert Checker(source, "en", "fr", is_known=lambda word: True).problem(output) == problem


@pytest.mark.parametrize(
    ("source", "added", "expected"),
    [
        ("We help", " !", "We pleh"),
        ("We help", ":", "We pleh"),
        ("We help", "?", "We pleh?"),
        ("We help:", "", "We pleh:"),
        ("We help!", "", "We pleh!"),
    ],
)
def test_a_label_gains_no_closing_mark(source, added, expected):
    assert translate(scripted(lambda text: backwards(text) + added), source) == (expected, [])
