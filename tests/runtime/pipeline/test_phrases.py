"""Headings, labels and formulas, which give a model too little to go on."""

import pytest

from nmt_runtime import Glossary
from nmt_runtime.languages import get_language, read_data
from nmt_runtime.languages.language import DATA
from nmt_runtime.pipeline.checks.checker import Checker
from nmt_runtime.pipeline.memory import set_phrases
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
    [("de", "Love"), ("de", "Love, Anna"), ("de", "Sincerely, we do"), ("de", "Best"), ("eo", "Regards,")],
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


@pytest.mark.parametrize(
    ("languages", "source", "expected"),
    [
        (("pt", "en"), "nao", "No"),
        (("en", "pt"), "thank you", "Obrigado"),
        (("en", "de"), "youre welcome!", "Gern geschehen!"),
        (("en", "de"), "no thanks", "Nein, danke"),
        (("en", "pt"), "Thank you, Anna.", "Obrigado, Anna."),
        (("en", "pt"), "(Yes)", "(Sim)"),
        (("en", "pt"), "Save As...", "Salvar como..."),
        (("en", "pt-PT"), "Save as…", "Guardar como…"),
        (("en", "de"), "Open…", "Öffnen…"),
        (("en", "fr"), "Password:", "Mot de passe\xa0:"),
        (("en", "es"), "Good luck!", "¡Buena suerte!"),
        (("es", "en"), "¡Gracias!", "Thank you!"),
        (("en", "ja"), "Good evening.", "こんばんは。"),
        (("en", "hi"), "No.", "नहीं।"),
        (("en", "pt"), "Wed", "Qua."),
        (("pt", "en"), "qua.", "Wed"),
        (("sr", "en"), "Hvala.", "Thank you."),
        (("ko", "en", "de"), "일요일", "Sonntag"),
        (("fr", "en", "de"), "Ouvrir", "Öffnen"),  # which English could not have passed on
    ],
)
def test_a_set_phrase_needs_no_model(languages, source, expected):
    test_a_formula_gets_its_counterpart(languages, source, expected)


@pytest.mark.parametrize(
    ("language", "source"),
    [
        *(
            ("en", each)
            for each in ("Sun", "Open", "Back", "Help!", "help", "No?", "Monday, May 3", "No entry")
        ),
        *(("pt", each) for each in ("Segunda", "ter", "Boa noite.", "Claro")),
        ("de", "Bitte"),
        ("fr", "Mer"),
        ("ko", "일"),
        ("vi", "Dan"),
    ],
)
def test_a_word_with_other_senses_is_no_set_phrase(language, source):
    assert set_phrases(language, "it").recall(source) is None


def test_a_name_is_given_to_the_model_for_another_script():
    translator = scripted({"Anna.": "अन्ना।"}.get, languages=("en", "hi"))
    assert translate(translator, "Thank you, Anna.") == ("धन्यवाद, अन्ना।", [])


def test_other_genders_and_registers_are_alternatives():
    def wordings(target, text):
        result = scripted(backwards, languages=("en", target)).translate_detailed(text, alternatives=3)
        return [result.text, *(each.text for each in result.alternatives)]

    assert wordings("pt", "Thank you, Anna.") == ["Obrigado, Anna.", "Obrigada, Anna."]
    assert wordings("fr", "Excuse me.") == ["Excusez-moi.", "Excuse-moi."]


@pytest.mark.parametrize("tag", sorted(path.parent.name for path in DATA.glob("*/weekdays.toml")))
def test_each_language_lists_known_uses_in_its_own_script(tag):
    shared, own = read_data("", "phrases"), read_data(tag, "weekdays") | read_data(tag, "phrases")
    uses = own.keys() - shared.keys()
    assert uses <= set(" ".join(shared["uses"].values()).split())
    assert len(uses) >= 80
    assert all(get_language(tag).letter.match(own[use]) for use in uses - {"ok"})
